"""Which tests a name means. The cases come through the readers, from what each runner gives."""

import json

import pytest
from sample_projects import Project, found, results

from maestroctl.system import test_reports

HOOKED = {
    "pytest": {
        "tests/test_cart.py": [["test_add"], ["test_add_all"], ["K::test_sum"], ["test_parse[a.b]"], ["test_parse[1]"]],
        "tests/test_shop.py": [["test_add"], ["A::test_open"], ["B::test_open"]],
    },
    "unittest": {"tests/test_till.py": [["test_till", "Till", "test_pay"]]},
    "jest": {"src/cart.test.ts": [["cart", "adds"], ["cart", "never adds"], ["cart", "when empty", "costs 0.5"]]},
}
GO = "=== RUN   TestTax\n=== RUN   TestTax/no_rate\n--- PASS: TestTax (0.00s)\n--- PASS: TestTax/no_rate (0.00s)\n"
GO += "PASS\nok  \texample.com/shop/tax\t0.1s\n"
CARGO = "running 3 tests\ntest tests::pays ... ok\ntest bank::tests::pays ... ok\n"
CARGO += "test src/a.rs - Bank::new (line 9) ... ok\ntest result: ok. 3 passed; 0 failed; 0 ignored;\n"
JAVA = '<testsuite><testcase classname="com.shop.BagTest$Full" name="refuses()"/>'
JAVA += '<testcase classname="com.shop.BagTest" name="holds(int)[1]"/></testsuite>'

NAMES = {
    "tests/test_cart.py::test_add": "test_cart.py::test_add | ./tests/test_cart.py::test_add | tests.test_cart.test_add"
    " | `test_cart.py::test_add` | test_add in tests/test_cart.py | test_add (tests/test_cart.py)",
    "tests/test_cart.py::K::test_sum": "test_sum | K.test_sum | K | tests/test_cart.py::test_sum | test_sum()",
    "tests/test_cart.py::test_parse[a.b]": "test_parse[a.b]",
    "test_till.Till.test_pay": "tests.test_till.Till.test_pay | tests/test_till.py::Till::test_pay | tests/test_till.py"
    " | test_pay (test_till.Till.test_pay) | test_pay (test_till.Till)",
    "src/cart.test.ts > cart > adds": "adds | cart adds | cart \u203a adds | cart.test.ts: adds | 'adds'",
    "src/cart.test.ts > cart > when empty > costs 0.5": "costs 0.5 | cart when empty costs 0.5 | when empty",
    "example.com/shop/tax.TestTax": "TestTax | tax.TestTax | ./tax TestTax | tax/tax_test.go::TestTax",
    "example.com/shop/tax.TestTax/no_rate": "TestTax/no_rate | TestTax/no rate",
    "tests::pays": "crate::tests::pays | src/lib.rs::tests::pays",
    "bank::tests::pays": "src/bank.rs::tests::pays | src/bank/mod.rs::tests::pays",
    "src/a.rs - Bank::new": "src/a.rs - Bank::new (line 12) | Bank::new",
    "com.shop.BagTest$Full.refuses": "refuses | BagTest.Full#refuses | BagTest > Full > refuses()",
    "com.shop.BagTest.holds(int)[1]": "BagTest#holds | holds(com.shop.BagTest) | BagTest.java::holds"
    " | app/src/test/java/com/shop/BagTest.java#holds",
}


def run_hooked(project, runs):
    project.pretend()
    for runner, files in runs.items():
        tests = [(str(project.root / file), titles) for file in files for titles in files[file]]
        entries = [{"file": file, "titles": titles, "status": "passed"} for file, titles in tests]
        with open(f"{project.scratch}/journals/{runner}", "w") as journal:
            journal.writelines(f"{json.dumps(entry)}\n" for entry in [{"runner": runner}, *entries, {"is_whole": True}])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("names"))
    run_hooked(project, HOOKED)
    project.write({"go.mod": "", "Cargo.toml": "", "target/surefire-reports/TEST-a.xml": JAVA})
    project.logs[0].write_text(GO + CARGO + "\n[INFO] Running a\n")
    return project.read()


@pytest.mark.parametrize("test", NAMES)
def test_each_way_to_write_a_name_finds_just_that_test(report, test):
    names = [test, *NAMES[test].split(" | ")]
    assert {name: found(report, name) for name in names} == {name: [test] for name in names}


def test_a_name_may_mean_several(report):
    counts = {"test_add": 2, "test_parse": 2, "tests/test_shop.py": 3, "cart": 3, "BagTest": 2, "pays": 2}
    assert {name: len(found(report, name)) for name in counts} == counts


def test_no_name_finds_a_test_that_it_is_only_a_piece_of(report):
    wrong = "| add | test_ad | add_all | test_parse[2] | b] | 5 | costs | never | empty | Tax | TestTax/no | cart.py"
    wrong += " | other/test_cart.py::test_add | test_shop.py::test_sum | L::test_sum | shop > adds | OtherTest#holds"
    wrong += " | tests/test_shop.py::test_open | src/shop.rs::tests::pays | test_.* | ::"
    assert [name for name in wrong.split("|") if test_reports.find(report, name.strip())] == []


def test_names_are_the_same_in_two_checkouts_and_can_be_stored(tmp_path):
    for project in (Project(tmp_path / "one"), Project(tmp_path / "two")):
        titles = [[f"test_a[{project.root}/a.txt]"], [f"test_b[<Cart at {id(project):#014x}>]"], ["test_c[\udcff]"]]
        run_hooked(project, {"pytest": {"t.py": titles}})
        names = ["test_a[./a.txt]", "test_b[<Cart at >]", "test_c[\\udcff]"]
        assert results(project.read(), "t.py::") == [f"passed {name}" for name in names]


def test_beside_another_runner_a_tool_with_no_project_here_is_a_tests_output(tmp_path):
    project = Project(tmp_path)
    run_hooked(project, {"unittest": HOOKED["unittest"]})
    project.logs[0].write_text(GO + CARGO)
    assert project.read().runners == ("unittest",)
