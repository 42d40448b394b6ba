"""What the real pytest and unittest give."""

import pytest
from sample_projects import Project, found, lines, results

FILE = "tests/test_calc.py::"
PYTEST = lines("""
    passed test_adds
    failed test_divides
    passed test_parses[a::b]
    failed test_parses[two words]
    passed test_parses[./tests/test_calc.py]
    skipped test_later
    skipped test_known_fault
    error test_stores
    error test_closes
    passed TestOuter::TestInner::test_adds
    passed test_runs_another_pytest
""")
UNITTEST = lines("""
    passed Calc.test_adds
    failed Calc.test_divides
    failed Calc.test_each
    skipped Calc.test_later
    skipped Calc.test_known_fault
    passed Calc.test_runs_another_suite
    error Store.test_stores
""")
ONE_TEST = {"test_one.py": "def test_one(): ...\n"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "python -m pytest -qq",
        "python -m pytest -qs --color=yes",
        "python -m pytest -p xdist.plugin -n 2",
        "PYTHONPATH=src python -m pytest -q --color=yes",
        "PYTHONPATH=src python -m pytest -p xdist.plugin -n 2",
    ],
)
def test_pytest_gives_each_test_and_nothing_that_a_test_prints_or_runs(tmp_path, command):
    pytest.importorskip("xdist")
    project = Project(tmp_path, "pytest")
    report = project.run(command)
    assert (results(report, FILE), report.runners, report.is_whole) == (PYTEST, ("pytest",), True)
    assert project.exit_code == 1


def test_the_users_own_options_reports_and_environment_stay(project):
    project.write(
        {
            "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml -p no:cacheprovider",
            "lib/sitecustomize.py": "IS_OWN = True",
            "test_own.py": (
                "import os, sitecustomize\n"
                "def test_left_out(): ...\n"
                "def test_sees():\n"
                "    assert sitecustomize.IS_OWN and 'maestro_test' not in str(os.environ).lower()\n"
                "    assert (os.environ['PYTHONPATH'], os.environ['PYTEST_ADDOPTS']) == ('lib', '-q -k sees')\n"
                "    assert not {'NODE_OPTIONS', 'GOFLAGS', 'TOX_OVERRIDE'} & set(os.environ)\n"
            ),
        }
    )
    before = project.files
    report = project.run("python -m pytest", PYTHONPATH="lib", PYTEST_ADDOPTS="-q -k sees")
    assert results(report) == ["passed test_own.py::test_sees"]
    assert project.output.startswith(". ")
    assert project.files == sorted([*before, "own.xml"])
    assert found(project.read(["own.xml"]), "test_own.py::test_sees") == ["test_own.test_sees"]


@pytest.mark.parametrize(
    "command",
    ["python -S -m pytest", "python -m pytest absent.py", "python -m pytest --co", "PYTHONPATH= python -m pytest -qq"],
)
def test_no_report_where_no_test_ran_or_none_can_be_read(project, command):
    project.write(ONE_TEST)
    assert project.run(command) is None


def test_no_tests_is_a_report_with_none(project):
    assert project.run("python -m pytest") == (("pytest",), (), True)


def test_a_file_that_cannot_be_imported_is_an_error_and_no_failed_test(project):
    project.write({**ONE_TEST, "test_broken.py": "import absent\ndef test_two(): ..."})
    report = project.run("python -m pytest")
    assert (results(report), report.is_whole) == (["error test_broken.py"], False)
    report = project.run("python -m unittest test_broken")
    assert (results(report), report.is_whole) == (["error test_broken"], False)


@pytest.mark.parametrize("runner", ["pytest -x", "unittest -f"])
@pytest.mark.parametrize(("body", "statuses"), [("1 / 0", ["passed", "failed"]), ("os._exit(0)", ["passed"])])
def test_a_run_that_is_cut_short_is_not_whole(project, runner, body, statuses):
    tests = "".join(f"    def test_{name}(self): {code}\n" for name, code in zip("abc", ["...", body, "..."]))
    project.write({"test_cut.py": f"import os, unittest\nclass Cut(unittest.TestCase):\n{tests}"})
    report = project.run(f"python -m {runner}")
    assert ([case.status for case in report.cases], report.is_whole) == (statuses, False)


def test_a_retried_test_counts_once_by_its_last_try(project):
    pytest.importorskip("pytest_rerunfailures")
    project.write({"test_flaky.py": "tries = []\ndef test_flaky():\n    tries.append(1)\n    assert tries == [1, 1]"})
    report = project.run("python -m pytest -p pytest_rerunfailures --reruns 2")
    assert (results(report), report.is_whole) == (["passed test_flaky.py::test_flaky"], True)


def test_a_subtest_that_is_skipped_or_fails_counts_for_its_test(project):
    body = "        for n in (1, 2, 3):\n            with self.subTest(n):\n                if n == 2: self.{}('')\n"
    tests = "".join(f"    def test_{call}(self):\n{body.format(call)}" for call in ("skipTest", "fail"))
    project.write({"test_sub.py": f"import unittest\nclass Sub(unittest.TestCase):\n{tests}"})
    assert results(project.run("python -m unittest"), "test_sub.Sub.") == ["failed test_fail", "passed test_skipTest"]
    assert "failed test_fail" in results(project.run("python -m pytest"), "test_sub.py::Sub::")


def test_tox_passes_the_hook_on_with_what_it_passed_before(project):
    project.needs("tox").write(ONE_TEST)
    settings = "skip_install = true\nallowlist_externals = *\npass_env = OWN\n"
    commands = "commands = sh -c 'test $OWN = 1 && {env:OUTER_PYTHON} -m pytest -qq'"
    project.write({"tox.ini": f"[testenv]\n{settings}{commands}"})
    tox = "tox --no-list-dependencies"  # where CI is set, it would ask pip, which this environment lacks
    report = project.run(f"OUTER_PYTHON=$(command -v python) {tox}", OWN="1", VIRTUALENV_NO_SEED="1")
    assert results(report) == ["passed test_one.py::test_one"]


@pytest.mark.parametrize(
    ("command", "module"),
    [
        ("-m unittest -v", "tests.test_calc."),
        ("-m unittest discover tests", "test_calc."),
        ("tests/*c.py", "test_calc."),
    ],
)
def test_unittest_gives_each_test(tmp_path, command, module):
    report = Project(tmp_path, "unittest").run(f"python {command}")
    assert (results(report, module), report.is_whole) == (UNITTEST, True)
    for name in ("tests/test_calc.py::Calc::test_each", "test_each (tests.test_calc.Calc)", "Calc.test_each"):
        assert found(report, name) == [f"{module}Calc.test_each"]


def test_several_runners_in_one_command_add_up_unless_one_is_not_read(tmp_path):
    project = Project(tmp_path, "unittest")
    project.write({"a/test_one.py": ONE_TEST["test_one.py"]})
    report = project.run("(cd a && python -m pytest); python -m unittest; printf '1..1\\nok 1 - lint\\n'")
    assert (report.runners, len(report.cases), report.is_whole) == (("pytest", "tap", "unittest"), 9, True)
    assert found(report, "test_one") == ["a/test_one.py::test_one"]
    assert project.run("python -m pytest a; python -E -m unittest") is None


def test_the_hooks_are_in_no_file_that_a_coverage_tool_would_measure(project):
    tracer = "sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))"
    run = "import unittest; unittest.TextTestRunner().run(unittest.FunctionTestCase(int))"
    report = project.run(f"python -c 'import sys; files = set(); {tracer}; {run}; print(*files)'")
    assert len(report.cases) == 1
    assert "runner.py" in project.output and "/hooks/" not in project.output
