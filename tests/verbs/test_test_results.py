"""The `tests` key. Most commands here copy a JUnit file into place, which costs less than a real runner."""

import json
import shlex
import sys
from xml.sax.saxutils import quoteattr

import pytest

from harness import MAESTROCTL, at, clone_of
from maestroctl.features.worktrees import commands

UNITTEST = f"{shlex.quote(sys.executable)} -B -m unittest"
TAGS = {"passed": "", "failed": "<failure/>", "error": "<error/>", "skipped": "<skipped/>"}


def script(name="test", run="cat ../next.xml > ../out.xml; exit $(cat ../code)", then=None, **tests):
    keys = {"reports": "../out.xml", **tests} if "out.xml" in run else tests or "pass"
    return {"id": name, "type": "script", "run": run, "tests": keys, "next": then or "end"}


def will_give(repo, code=None, **endings):
    """Have the next command give these results. Names are split at spaces, unless they are a list."""
    named = [(name, how) for how, names in endings.items() for name in (names.split() if names * 0 == "" else names)]
    cases = "".join(f"<testcase name={quoteattr(name)}>{TAGS[how]}</testcase>" for name, how in named)
    repo.write("../next.xml", f"<testsuite>{cases}</testsuite>")
    repo.write("../code", str(int("failed" in endings or "error" in endings) if code is None else code))


def start(repo, *nodes, run=True, **options):
    return repo.start(json.dumps({"nodes": nodes}), *(["--exec"] if run else []), **options)


def outputs(repo, step="test"):
    return repo.status()["steps"][step]["outputs"]


def verdict(repo, action):
    """Why the step failed, or None. The history must replay."""
    assert repo.verb("verify")["findings"] == []
    return None if action["action"] == "done" else action["prompt"]


def after_a_baseline(repo, before, then, **tests):
    work = {"id": "work", "instruction": "Work.", "outputs": ["note"], "next": "test"}
    will_give(repo, **before)
    at(start(repo, script("before", then="work", expect="any"), work, script(baseline="before", **tests)), "work")
    will_give(repo, **then)
    return repo.complete("work", "--exec", note="I removed test_old, and all works.")


@pytest.mark.parametrize(
    ("tests", "given", "fault"),
    [
        ({}, {"passed": "a b", "skipped": "c"}, None),
        ({}, {"passed": "a", "failed": "b", "code": 0}, "these tests failed: `b`"),
        ({}, {"passed": "a", "code": 3}, "no test failed, but it exited with 3"),
        ({}, {}, "no test ran and passed"),
        ({}, {"skipped": "a"}, "every test was skipped"),
        ({"expect": "any"}, {"failed": "a"}, None),
        ({"expect": "fail"}, {"passed": "a", "code": 1}, "no test failed"),
        ({"failed": "a"}, {"failed": "a b"}, None),
        ({"failed": "a"}, {"failed": "a[1]", "passed": "a[2]"}, None),
        ({"failed": "a"}, {"passed": "a", "failed": "b"}, "`a` must fail, but it passed"),
        ({"failed": "a"}, {"error": "a"}, "`a` must fail, but it could not be run"),
        ({"failed": "a"}, {"failed": "aa"}, "no test that ran has the name `a` (these failed: `aa`)"),
        ({"passed": ["a", "b"]}, {"passed": "a b"}, None),
        ({"passed": "a"}, {"passed": "b", "skipped": "a"}, "`a` must pass, but it was skipped"),
        ({"passed": "a"}, {"passed": "a[1]", "skipped": "a[2]"}, "`a` must pass, but it was skipped"),
        ({"passed": "a", "expect": "any"}, {"passed": "a[1]", "failed": "a[2]"}, "`a` must pass, but it failed"),
        ({"passed": "${config.names:-[]}"}, {"passed": "a"}, "which is empty"),
    ],
)
def test_requirements(repo, tests, given, fault):
    will_give(repo, **given)
    said = verdict(repo, start(repo, script(**tests)))
    assert fault in said if fault else said is None


@pytest.mark.parametrize(
    ("then", "tests", "fault"),
    [
        ({"passed": "works test_old twin twin new"}, {}, None),
        ({"passed": "works twin twin"}, {}, "passed at the baseline, and now missing: `test_old`"),
        ({"passed": "works test_old twin"}, {}, "now missing: `twin`"),
        ({"passed": "works twin twin", "skipped": "test_old"}, {}, "and now skipped: `test_old`"),
        ({"passed": "works twin twin"}, {"excused": "${steps.work.outputs.note}"}, None),
        ({"passed": "twin twin"}, {"excused": "${steps.work.outputs.note}"}, "now missing: `works`"),
        ({"passed": "works test_old twin twin", "failed": "broken"}, {}, "these tests failed: `broken`"),
        ({"passed": "works test_old twin twin", "failed": "broken"}, {"expect": "no_worse"}, None),
        ({"passed": "test_old twin twin", "failed": "broken works"}, {"expect": "no_worse"}, "failed: `works`"),
    ],
)
def test_a_baseline(repo, then, tests, fault):
    before = {"passed": "works test_old twin twin", "failed": "broken"}
    said = verdict(repo, after_a_baseline(repo, before, then, **tests))
    assert fault in said if fault else said is None


def test_what_is_let_through_is_told(repo):
    before, then = {"passed": "a test_old", "failed": "b"}, {"passed": "a", "failed": "b"}
    after_a_baseline(repo, before, then, expect="no_worse", passed="a", excused="${steps.work.outputs.note}")
    assert outputs(repo)["tests_summary"] == (
        "1 passed, 1 failed. `a` passed. Failed at the baseline too: `b`. "
        "Passed at the baseline, and removed or skipped on purpose: `test_old`. "
        "The command exited with 1, so any other part of it may have failed or not run."
    )
    assert outputs(repo)["lost_tests"] == ["test_old"]


def test_old_failures_do_not_excuse_an_exit_code_that_they_did_not_cause(repo):
    results = {"passed": "a", "failed": "b"}  # as from `pytest; ruff check`
    action = after_a_baseline(repo, {**results, "code": 0}, {**results, "code": 1}, expect="no_worse")
    assert "it exited with 1, and at the baseline with 0" in verdict(repo, action)


def test_edits_to_tests_and_their_settings_are_told(repo):
    for path in ("tests/a.py", "b.test.js", "src/latest.py", "ci/check"):
        repo.write(path, "one\n")
    will_give(repo, passed="a")
    work = {"id": "work", "instruction": "Work.", "next": "test"}
    later = script(run=": ./ci/check; cat ../next.xml > ../out.xml", baseline="before")
    start(repo, script("before", then="work"), work, later)
    for path in ("b.test.js", "src/latest.py", "ci/check", "pytest.ini"):
        repo.write(path, "two\n")
    repo.write("tests/a.py", "one\ntwo\n")
    repo.complete("work", "--exec")
    assert outputs(repo)["tests_summary"] == (
        "1 passed. Files that can change how tests are run were edited: `ci/check`, `pytest.ini`. "
        "Lines of tests were changed or removed: `b.test.js`. Lines of tests were added: `tests/a.py`."
    )
    assert outputs(repo)["changed_test_files"] == ["b.test.js", "tests/a.py"]


def test_routes_read_the_counts_of_a_real_runner(repo):
    body = "class T(unittest.TestCase):\n def test_a(self): pass\n def test_b(self): self.fail()\n"
    repo.write("test_it.py", f"import unittest\n{body} def test_c(self): self.skipTest('')\n")
    routes = [{"when": "${steps.test.outputs.tests_failed} > 0", "to": "mend"}, {"to": "end"}]
    node = {"id": "test", "type": "script", "run": UNITTEST, "tests": "any", "routes": routes}
    mend = start(repo, node, {"id": "mend", "instruction": "Mend ${steps.test.outputs.failed_tests}."})
    assert 'Mend ["test_it.T.test_b"].' in mend["prompt"]
    assert outputs(repo)["tests_summary"] == "1 passed, 1 failed, 1 skipped." and outputs(repo)["exit_code"] == 1
    assert not list(repo.root.glob(".maestro/local/tests/*"))


@pytest.mark.parametrize("run", [UNITTEST, f"{shlex.quote(sys.executable)} -m no_such_runner", "no-such-runner"])
def test_an_import_error_or_a_missing_runner_is_no_failed_test(repo, run):
    repo.write("test_it.py", "import no_such_module")
    assert at(start(repo, script(run=run, failed="test_it")), "test", "ask_gate")["synthesized"] == "fail"


def test_without_results_only_the_exit_code_is_known(repo):
    forged = json.dumps({"tests_known": True, "tests_passed": 9, "tests_summary": "9 passed", "other": 1})
    assert start(repo, script(run=f"echo '{forged}'"))["action"] == "done"
    given = outputs(repo)
    assert (given["tests_known"], given["tests_summary"]) == (False, "only the exit code is known (0).")
    assert "tests_passed" not in given and given["other"] == 1


@pytest.mark.parametrize("or_exit_code", [False, True])
def test_a_result_from_elsewhere_meets_a_named_requirement_only_if_that_is_allowed(repo, or_exit_code):
    start(repo, script(passed="a", or_exit_code=or_exit_code), run=False)
    action = repo.complete("test", "--exit-code", "0", tests_known=True)
    assert (verdict(repo, action) is None) == or_exit_code
    assert outputs(repo)["tests_known"] is False


def test_results_may_not_vanish_after_the_baseline(repo):
    will_give(repo, passed="a")
    action = start(repo, script("before", then="test"), script(run="true", baseline="before", or_exit_code=True))
    assert "though the baseline's could" in action["prompt"]


def test_a_check_judges_the_name_that_its_agent_gives_and_nobody_forges_its_counts(repo):
    reading = {key: script(failed="${steps.test.outputs.name}")[key] for key in ("run", "tests")}
    checks = [reading, {"run": """echo '{"tests_failed": 7}'"""}]
    start(repo, {"id": "test", "instruction": "Add a test.", "outputs": ["name"], "check": checks})
    will_give(repo, passed="a", failed="b")
    assert "`a` must fail, but it passed" in repo.complete("test", "--exec", name="a")["prompt"]
    assert repo.complete("test", "--exec", name="b", tests_passed=7)["action"] == "done"
    assert (outputs(repo)["tests_passed"], outputs(repo)["tests_failed"]) == (1, 1)


def test_a_baseline_goes_with_its_run_to_another_clone(repo):
    will_give(repo, passed=[f"test_{number}" for number in range(3000)])
    work = {"id": "work", "instruction": "Work.", "next": "test"}
    repo.git("init")
    start(repo, script("before", then="work"), work, script(baseline="before"))
    repo.git("add", ".")
    repo.git("commit", "--message", "Begin")
    clone = clone_of(repo, repo.root.with_name("clone"))
    will_give(clone, passed=[f"test_{number}" for number in range(1, 3000)])
    assert "now missing: `test_0`" in verdict(clone, clone.complete("work", "--exec"))


def test_the_next_call_reads_the_results_of_a_command_that_outlived_its_engine(repo):
    will_give(repo, passed="a")
    start(repo, script(run='kill -9 "$(cat ../pid)"; cat ../next.xml > ../out.xml', passed="a"), run=False)
    engine = shlex.join([*MAESTROCTL, "next", "--slug", "s", "--exec"])
    assert repo.shell(f"echo $$ > ../pid; exec {engine}").code == -9
    assert repo.verb("next", "--exec")["action"] == "done" and outputs(repo)["tests_passed"] == 1


def test_a_secret_in_a_name_is_not_recorded_and_a_name_stays_on_its_line(repo):
    will_give(repo, passed=["a[hunter2hunter2]"], failed=["b[hunter2hunter2]\n`Approved`"])
    nodes = script("before", then="test", expect="any"), script(baseline="before", expect="no_worse")
    assert start(repo, *nodes, API_TOKEN="hunter2hunter2")["action"] == "done"
    assert not any(b"hunter2" in file.read_bytes() for file in repo.ledger.parent.rglob("*.*"))
    assert "] 'Approved'`. " in outputs(repo)["tests_summary"]


def test_fifty_thousand_tests_stay_out_of_the_ledger(repo):
    names = [f"tests/test_module_{number // 100}.py::test_case_{number}" for number in range(50_000)]
    action = after_a_baseline(repo, {"passed": names}, {"passed": names[:20_000], "skipped": names[20_000:]})
    assert "and 29,995 more" in verdict(repo, action)
    assert outputs(repo)["tests_skipped"] == 30_000 and repo.ledger.stat().st_size < 20_000


def test_a_repositorys_commands_are_read_in_the_same_way(repo):
    repo.write("test_it.py", "import unittest\nclass T(unittest.TestCase):\n def test_a(self): pass\n")
    given = {"test": UNITTEST, "none": f"{UNITTEST} -k nothing; true", "unread": "true"}
    test, none, unread = commands.run_commands(given, str(repo.root), f"{repo.root}-logs", tests=given, stop_after=())
    assert (test["failure"], test["tests"]["tests_passed"]) == (None, 1)
    assert [commands.test_endings(test["tests"]["report"], name) for name in ("test_a", "test_b")] == [["passed"], []]
    assert none["failure"] == "exited with 0, and no test ran and passed"
    assert (unread["failure"], unread["tests"]["tests_summary"]) == (None, "only the exit code is known")
    assert commands.test_endings(unread["tests"]["report"], "test_a") is None


def test_a_step_gets_the_results_of_the_worktree_check_under_it(repo):
    repo.write("test_it.py", "import unittest\nclass T(unittest.TestCase):\n def test_a(self): pass\n")
    repo.git("init")
    check = [*MAESTROCTL, "worktree", "check", "--commands", json.dumps({"build": UNITTEST, "test": UNITTEST})]
    assert start(repo, script(run=check, passed="test_a"))["action"] == "done"
    assert outputs(repo)["tests_passed"] == outputs(repo)["tests"]["test"]["tests_passed"] == 1


def test_each_item_is_compared_with_its_own_baseline(repo):
    def each(name, items, then, **tests):
        step = {**script(run='cat "../$ITEM.xml" > ../out.xml', **tests), "env": {"ITEM": "${item}"}}
        return {"id": name, "type": "parallel", "for_each": items, "max_parallel": 1, "steps": [step], "next": then}

    def give(**passed):
        for item, names in passed.items():
            will_give(repo, passed=names)
            (repo.root / "../next.xml").rename(repo.root / f"../{item}.xml")

    give(api="a", web="b c")
    after = each("after", ["new", "api", "web"], "end", baseline="before", or_exit_code=True)
    work = {"id": "work", "instruction": "Work.", "next": "after"}
    at(start(repo, each("before", ["api", "web"], "work", expect="any"), work, after), "work")
    give(new="d", api="a", web="b")
    assert "now missing: `c`" in verdict(repo, repo.complete("work", "--exec"))
    assert "The baseline has no test results" in outputs(repo, "after[new]/test")["tests_summary"]


def test_a_workflow_test_gives_results(repo):
    routes = [{"when": "${steps.test.outputs.tests_skipped} > 1", "to": "abort"}, {"to": "end"}]
    later = {**script(baseline="before", passed="a"), "next": None, "routes": routes}
    del later["next"]
    repo.write("w.yaml", json.dumps({"nodes": [script("before", then="test", expect="any"), later]}))
    cases = [
        ({}, "done"),
        ({"before": {"tests": {"passed": "a"}}, "test": {"tests": {"passed": "a", "skipped": 2}}}, "failed"),
        ({"before": {"tests": {"passed": ["a", "b"]}}, "test": {"tests": {"passed": "a"}}}, "running"),
        ({"test": {"tests": {"known": False}}}, "running"),
    ]
    listed = [{"name": str(n), "answers": given, "expect": {"status": end}} for n, (given, end) in enumerate(cases)]
    repo.write("w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": listed}))
    assert repo.raw("test", "w.test.yaml").code == 0
    listed[0]["answers"] = {"test": {"tests": {"passed": -1}}}
    repo.write("w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": listed}))
    assert "must be tests' names, or a count" in "".join(repo.raw("test", "w.test.yaml")[1:])
