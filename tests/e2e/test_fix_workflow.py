"""The shipped `fix` workflow, down each of its paths. Its scripts really run, with a runner that is not read.

tests/e2e/careless/ has it with one that is.
"""

import json
import sys

import pytest

from harness import CHECKOUT, at
from maestroctl.syntax import yaml

REPRODUCED = {"test": "test_carts", "cause": "An empty list has no first item."}
TESTS = """
    echo ran >> ../runs.log
    if [ -e new_test ] && [ ! -e mended ]; then
      echo "not ok 7 - empty cart"
      echo "IndexError in cart.py" >&2
      exit 1
    fi
    echo '{"valid": false}'
"""


def init(repo, test_command="sh tests.sh"):
    repo.write("tests.sh", TESTS)
    inputs = ["--input", "bug=Empty carts crash", "--input", f"test_command={test_command}"]
    return repo.verb("init", "--workflow", "fix", "--exec", *inputs)


def start(repo, **options):
    return at(init(repo, **options), "reproduce", "run_agent")


def report(repo, action, **outputs):
    return repo.answer(action, json.dumps(outputs))


def to_fix(repo, **options):
    action = start(repo, **options)
    repo.write("new_test", "")
    return at(report(repo, action, **REPRODUCED), "fix", "run_agent")


def mend(repo, action, summary="Check for an empty cart."):
    repo.write("mended", "")
    return report(repo, at(action, "fix", "run_agent"), summary=summary)


def review(repo, action, findings=""):
    return report(repo, at(action, "review", "run_agent"), blocking=bool(findings), findings=findings)


def to_approval(repo, **options):
    return at(review(repo, mend(repo, to_fix(repo, **options))), "approval", "ask_gate")


def options(gate):
    return [option["id"] for option in gate["options"]]


def test_has_no_findings(repo):
    report = repo.call("validate", "fix")
    assert (report["ok"], report["errors"], report["warnings"]) == (True, 0, 0)


def test_with_no_test_command_the_repositorys_is_used_and_no_agent_works_without_one(repo):
    gate = at(repo.verb("init", "--workflow", "fix", "--exec", "--input", "bug=It crashes"), "commands", "ask_gate")
    assert "none was detected" in gate["prompt"]
    repo.write("Makefile", "test:\n\t@true\n")
    again = repo.verb("init", "--force", "--workflow", "fix", "--exec", "--input", "bug=It crashes")
    assert "test command: make test" in at(again, "reproduce", "run_agent")["prompt"]


def test_approve(repo):
    fix = to_fix(repo)
    assert fix["ran"] == [{"step": "reproduce", "exit_code": 1}]
    assert all(text in fix["prompt"] for text in ["Empty carts crash", "sh tests.sh", *REPRODUCED.values()])
    reviewer = mend(repo, fix)
    assert reviewer["ran"] == [{"step": "test", "exit_code": 0}]
    assert reviewer["agent_type"] == "reviewer" and "Check for an empty cart." in reviewer["prompt"]
    gate = at(review(repo, reviewer), "approval", "ask_gate")
    assert options(gate) == ["approve", "revise", "reject"]
    assert "Change: Check for an empty cart.\nNew test: test_carts\nReview: done." in gate["prompt"]
    assert "only the exit code is known" in gate["prompt"]
    done = repo.answer(gate, "approve")
    assert "Commit it" in done["outputs"].pop("next")
    assert (done["action"], done["outputs"]) == ("done", {"test": "test_carts", "summary": "Check for an empty cart."})
    assert (repo.root.parent / "runs.log").read_text() == "ran\n" * 3


def test_the_test_command_is_shell_text(repo):
    to_approval(repo, test_command="""NAME='a "b"'; echo "$NAME" >> ../names.log && sh tests.sh # all of them""")
    assert (repo.root.parent / "names.log").read_text() == 'a "b"\n' * 3


def test_passing_tests_are_no_reproduction(repo):
    again = at(report(repo, start(repo), **REPRODUCED), "reproduce", "run_agent")
    assert "it exited with 0, so no test failed" in again["prompt"]
    repo.write("new_test", "")
    fix = at(report(repo, again, **REPRODUCED), "fix", "run_agent")
    assert "no test failed" not in fix["prompt"]


def test_a_bug_that_is_never_reproduced_cannot_be_skipped(repo):
    action = start(repo)
    for _ in range(3):
        action = report(repo, at(action, "reproduce", "run_agent"), **REPRODUCED)
    assert at(action, "reproduce", "ask_gate")["synthesized"] == "fail"
    assert options(action) == ["retry", "abort"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-runner", "a program or a module is missing"),
        (f"{sys.executable} -m no_pytest", "No module named no_pytest"),
    ],
    ids=["program", "module"],
)
def test_a_missing_runner_comes_to_a_person_before_any_work(repo, command, said):
    gate = at(init(repo, command), "baseline", "ask_gate")
    assert said in gate["prompt"] and options(gate) == ["retry", "skip", "abort"]


def test_an_import_error_is_no_reproduction(repo):
    repo.write("check.py", "")
    action = start(repo, test_command=f"{sys.executable} check.py")
    repo.write("check.py", "import no_such_module")
    assert "ran no test" in at(report(repo, action, **REPRODUCED), "reproduce", "run_agent")["prompt"]


def test_tests_that_fail_already_stop_nothing_and_the_gate_shows_it(repo):
    repo.write("new_test", "")
    assert "baseline: only the exit code is known (1)" in to_approval(repo)["prompt"]


def test_failing_tests_go_back_to_the_fixer_with_their_output(repo):
    again = at(report(repo, to_fix(repo), summary="A guess."), "fix", "run_agent")
    assert again["ran"] == [{"step": "test", "exit_code": 1}]
    assert "not ok 7 - empty cart" in again["prompt"] and "IndexError in cart.py" in again["prompt"]
    assert "IndexError" not in repo.ledger.read_text()
    assert "IndexError" not in at(mend(repo, again), "review")["prompt"]


def test_tests_that_keep_failing_come_to_a_person(repo):
    action = to_fix(repo)
    for _ in range(5):
        action = report(repo, at(action, "fix", "run_agent"), summary="A guess.")
    assert at(action, "fix", "ask_gate")["synthesized"] == "exhausted"
    assert "review" not in repo.status()["steps"]
    assert repo.answer(action, "abort")["action"] == "failed"


def test_the_approval_shows_each_open_finding_with_its_place(repo):
    findings = [{"file": "cart.py", "line": 3, "severity": "minor", "text": "Name the zero."}]
    gate = report(repo, mend(repo, to_fix(repo)), blocking=False, findings=findings)
    [shown] = [each["lines"] for each in at(gate, "approval")["shows"] if each["title"] == "Open findings"]
    assert len(shown) == 1 and "cart.py:3" in shown[0] and "Name the zero." in shown[0]


def test_findings_reach_the_fixer_and_the_next_review(repo):
    fix = review(repo, mend(repo, to_fix(repo)), "cart.py:3 hides the error")
    assert "review findings: cart.py:3 hides the error" in fix["prompt"]
    reviewer = mend(repo, fix, "Raise a clear error.")
    assert reviewer["ran"] == [{"step": "test", "exit_code": 0}]
    assert "earlier findings: cart.py:3 hides the error" in reviewer["prompt"]
    gate = at(review(repo, reviewer), "approval", "ask_gate")
    assert "Raise a clear error." in gate["prompt"] and "hides the error" not in gate["prompt"]


def test_the_review_loop_is_bounded(repo):
    action = mend(repo, to_fix(repo))
    for _ in range(3):
        action = mend(repo, review(repo, action, "Still wrong."))
    assert at(action, "review", "ask_gate")["synthesized"] == "exhausted"
    assert "approval" not in repo.status()["steps"]
    at(review(repo, repo.answer(action, "continue")), "approval", "ask_gate")


def test_revise_is_fixed_tested_and_reviewed_again(repo):
    request = at(repo.answer(to_approval(repo), "revise"), "approval", "ask_input")
    fix = repo.answer(request, "Log it as well.")
    assert "Log it as well." in fix["prompt"]
    reviewer = report(repo, at(fix, "revise", "run_agent"), summary="Check, and log.")
    assert reviewer["ran"] == [{"step": "test", "exit_code": 0}]
    assert "Log it as well." in reviewer["prompt"]
    assert repo.answer(review(repo, reviewer), "approve")["outputs"]["summary"] == "Check, and log."


def test_a_wish_about_the_new_test_is_one_ordinary_revision(repo):
    repo.git("init")
    action = start(repo)
    for path in ("new_test", "tests/test_carts.sh"):
        repo.write(path, "empty\n")
    fixer = report(repo, action, **REPRODUCED)
    assert "!/tests/test_carts.sh" in fixer["prompt"]
    gate = review(repo, mend(repo, fixer))
    reviser = repo.answer(repo.answer(gate, "revise"), "Try a negative price too.")
    repo.write("tests/test_carts.sh", "empty\nnegative\n")
    fixer = review(repo, report(repo, reviser, summary="With a negative price."), "Name it.")
    gate = at(review(repo, mend(repo, fixer, "All of it, named.")), "approval", "ask_gate")
    assert "Change: All of it, named." in gate["prompt"] and "accepted as their own" not in gate["prompt"]


def test_reject_ends_the_run_and_keeps_the_change(repo):
    assert repo.answer(to_approval(repo), "reject")["action"] == "failed"
    assert repo.status()["status"] == "failed"
    assert (repo.root / "mended").exists()


def test_the_gate_says_that_the_review_was_skipped(repo):
    at(mend(repo, to_fix(repo)), "review")
    repo.fail("review")
    gate = at(repo.answer(repo.fail("review"), "skip"), "approval", "ask_gate")
    assert "Review: skipped." in gate["prompt"]


def test_a_run_that_has_had_no_baseline_goes_on_and_says_so(repo):
    shipped = yaml.load((CHECKOUT / "workflows/fix.yaml").read_text())
    nodes = [{"id": "reproduce", "instruction": "x", "next": "fix"}, {"id": "fix", "instruction": "x"}]
    repo.write("tests.sh", TESTS)
    given = ["--input", "bug=x", "--input", "test_command=sh tests.sh"]
    repo.start(json.dumps({"inputs": shipped["inputs"], "nodes": nodes}), *given)
    repo.complete("reproduce", **REPRODUCED)
    repo.write("w.yaml", (CHECKOUT / "workflows/fix.yaml").read_text())
    repo.verb("rebase")
    gate = at(review(repo, mend(repo, repo.verb("next", "--exec"))), "approval", "ask_gate")
    assert "Whether tests or their settings were edited is not known" in gate["prompt"]
