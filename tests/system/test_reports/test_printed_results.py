"""Results in a command's output. The real runners are in the test_real_ files, and these are their odder forms."""

import random
import tracemalloc

import pytest
from sample_projects import Project, lines, results

from maestroctl.system.test_reports import printed

GO = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.002s\n"
TOTALS = "test result: ok. {} passed; {} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
CARGO = f"running 1 test\ntest a ... ok\n\n{TOTALS.format(1, 0)}"
TAP = "TAP version 14\n1..2\nok 1 - a\nnot ok 2 - b\n"
PYTEST = "t.py::test_a PASSED    [ 50%]\nt.py::test_b FAILED    [100%]\n== 1 failed, 1 passed in 0.01s ==\n"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("output", "expected", "is_whole"),
    [
        (
            "1..3\nok 1 a # skip no net\nnot ok 2 b # TODO\nok 3 c \\# skip\n",
            "skipped a\nskipped b\npassed c # skip",
            True,
        ),
        ("ok 1\nok 2\n1..2\n", "passed test 1\npassed test 2", True),
        ("1..1\nnot ok 1 - a\n  ---\n  got: |\n    ok 2 - b\n  ...\n", "failed a", True),
        ("TAP version 14\n# Subtest: a\n    ok 1 - b\n    1..1\nok 1 - a\n1..1\n", "passed a > b", True),
        ("TAP version 14\n# Subtest: a\n    ok 1 - b\n    1..1\nnot ok 1 - a\n1..1\n", "passed a > b\nerror a", True),
        (
            "TAP version 13\n# adds\nok 1 is 2\n# parses\nnot ok 2 is 2\n\n1..2\n",
            "passed adds > is 2\nfailed parses > is 2",
            True,
        ),
        ("t/a.t .. \n1..1\nok 1 - a\nok\nFiles=1, Tests=1,  0 wallclock secs\n", "passed a", True),
        ("1..2\nok 1 - a\nBail out! no database\n", "passed a", False),
        ("1..2\nok 1 - a\n", "passed a", False),
        ("ok 1 - a\n1..2\n", "passed a", False),
        (GO + "=== RUN   TestB\n", "passed shop.TestA", False),
        (GO + "ok  \tother\t0.1s\n", "passed shop.TestA", False),
        (GO + "?   \tother\t[no test files]\n", "passed shop.TestA", True),
        ("=== RUN   TestA\nFAIL\tshop\t0.002s\n", "error shop.TestA", False),
        (GO.replace("PASS\nok  ", "PASS\nFAIL"), "passed shop.TestA\nerror shop", True),
        (
            GO.replace("\nPASS", "\n=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL"),
            "passed shop.TestA\nfailed shop.TestA",
            True,
        ),
        (
            "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0.00s)\n"
            "    --- SKIP: TestA/b (0.00s)\nPASS\nok  \ts\t0.1s",
            "skipped s.TestA\nskipped s.TestA/b",
            True,
        ),
        (GO.replace("---", f"{CARGO}{TAP}{PYTEST}---"), "passed shop.TestA", True),
        (f"running 1 test\n{CARGO}test outer ... ok\n{TOTALS.format(1, 0)}", "passed outer", True),
        (CARGO + "running 2 tests\ntest b ... ok\n", "passed a", False),
        (f"ok 1 is what a tool said\n{CARGO}", "passed a", True),
        (f"{GO}{CARGO}", "passed shop.TestA\npassed a", True),
        (
            PYTEST.replace("\n==", "\n!!!! stopping after 1 failures !!!!\n=="),
            "passed t.py::test_a\nfailed t.py::test_b",
            False,
        ),
    ],
)
def test_what_is_read(project, output, expected, is_whole):
    report = project.pretend(output)
    assert (results(report), report.is_whole) == (lines(expected), is_whole)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "python: No module named pytest\n",
        "ok 1 - nothing follows\n",
        "1..2\nok 1 - a\nok 1 - printed by a test\n",
        "ok  \tshop\t0.002s\n",
        "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.002s\n",
        CARGO.replace("\n\n", "\ntest imagined ... ok\n"),
        CARGO.replace("test a ... ok", "."),
        f"t.py::test_imagined PASSED\n{PYTEST}",
        "..  [100%]\n2 passed in 0.01s\n",
        f"{CARGO}3 examples, 0 failures\n",
        "Ran 3 tests in 0.001s\n\nOK\n",
    ],
)
def test_what_is_not_guessed(project, output):
    assert project.pretend(output) is None


@pytest.mark.parametrize("output", [GO, CARGO, TAP, PYTEST])
def test_colours_line_ends_and_the_stream_make_no_difference(project, output):
    plain = project.pretend(output)
    coloured = "\ufeff" + "".join(f"\x1b[32m{line[:2]}\x1b(B\x1b[m{line[2:]}\r\n" for line in output.splitlines())
    assert plain.cases
    assert project.pretend(coloured) == project.pretend(err=output) == plain


def test_no_mixture_of_runners_lines_breaks_the_readers(project):
    pieces = (GO + CARGO + TAP + PYTEST).splitlines()
    pieces += ["= FAILURES =", "failures:", "    a", "  ---", "  ...", "    ok 1", "=== PAUSE TestA", "1..0", "\0"]
    pieces += ['{"Action":"pass","Package":"a"}', '{"Action":"run","Package":[],"Test":1}', "   Doc-tests a"]
    chance = random.Random(1)
    for _ in range(500):
        project.logs[0].write_text("\n".join(chance.choices(pieces, k=12)))
        for run in printed.read([str(project.logs[0])]):
            assert {case.status for case in run.cases} <= {"passed", "failed", "error", "skipped"}


def test_lines_that_begin_results_and_never_end_are_each_read_a_few_times(project, monkeypatch):
    count, lines_of = [], printed.lines_of
    monkeypatch.setattr(printed, "lines_of", lambda file: (count.append(1) or line for line in lines_of(file)))
    assert project.pretend("=== RUN   TestA\nrunning 1 test\nok 1\nt.py::a PASSED\n" * 250) is None
    assert 1000 <= len(count) <= 6000


def test_a_huge_line_is_not_held_in_memory(project):
    project.pretend(GO.replace("---", "x" * 20_000_000 + "\n---"))
    tracemalloc.start()
    try:
        assert results(project.read()) == ["passed shop.TestA"]
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
