"""What makes a plan hollow, and a review or a ruling unfit."""

import json
import os
import sys

import pytest
from stagehands import PACK, SPEC, blocks, finding, one_task, plan, run, task

from mishaps import call, capped

sys.path.append(str(PACK / "commands"))
from staged import reviews
from staged.plan import criteria_in, fingerprint, is_target, runs_of

TASK = "$.runs[0].tasks[0]"


def paths(repo, data, *flags, code=1):
    repo.write("plan.json", data if isinstance(data, bytes) else json.dumps(data))
    return [fault["path"] for fault in repo.call("staged", "check-plan", "plan.json", *flags, code=code)["faults"]]


def test_a_whole_plan_passes_as_people_save_it(repo):
    repo.write("spec.md", SPEC)
    text = json.dumps({**one_task(), "title": "Any other key"}, indent=2)
    assert paths(repo, ("\ufeff" + text.replace("\n", "\r\n")).encode(), code=0) == []


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("{}".encode("utf-16"), "not UTF-8"),
        ("{}".encode("utf-16-le"), "not UTF-8"),
        ('{"é": 1}'.encode("cp1252"), "not UTF-8"),
        ("{“runs”: []}".encode(), "curly quote"),
        ('{\xa0"runs": []}'.encode(), "non-breaking space"),
        (b"```json\n{}\n```\n", "code fence"),
    ],
)
def test_a_plan_that_cannot_be_read_is_named_with_the_cause(repo, saved, cause):
    repo.write("plan.json", saved)
    message = repo.call("staged", "check-plan", "plan.json", code=1)["error"]["message"]
    assert "plan.json" in message and cause in message


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_plan_of_8_gb(repo):
    repo.write("plan.json", "")
    os.truncate(repo.root / "plan.json", 8000 * 2**20)  # a hole, which takes no room
    outcome = call(repo, ["staged", "check-plan", "plan.json"], capped)
    assert outcome.code == 1 and "8 MB" in outcome.json["error"]["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_plan_of_millions_of_faults(repo):
    repo.write("plan.json", '{"runs": [' + "{}," * 2_700_000 + "{}]}")
    outcome = call(repo, ["staged", "check-plan", "plan.json"], capped)
    assert (outcome.code, len(outcome.json["faults"])) == (1, 1000) and "or more" in outcome.json["error"]["message"]


def test_every_fault_is_reported_at_once(repo):
    repo.write("spec.md", SPEC)
    bad = task("T001", "../x", "AC-02", depends_on=["T001"], open_questions=["Which?"], review_focus=[], objective=" ")
    bad["design_decision"] = bad.pop("design_decisions")
    data = plan(run("R001", ["AC-01", "AC-09"], bad, task("T001", "a")), run("R001", ["AC-01"], task("2", "b")))
    data["schema_version"], data["runs"][1]["main_gate_questions"] = 1, "Why?"
    own = "objective design_decisions review_focus depends_on[0] acceptance_criteria[0] target_files[0] open_questions"
    others = "acceptance_criteria[1] tasks[1].id", "main_gate_questions tasks[0].id run_id"
    assert sorted(paths(repo, data)) == sorted(
        ["$.schema_version", "$.runs", *(f"{TASK}.{key}" for key in own.split())]
        + [f"$.runs[{number}].{key}" for number, keys in enumerate(others) for key in keys.split()]
    )


@pytest.mark.parametrize(
    "file", ["/etc/x", "a/../../x", "~/x", "C:/x", "a\\b", "src/*.py", ".", "./", "", ".git/config"]
)
def test_a_target_is_a_plain_path_inside_the_project(repo, file):
    assert paths(repo, one_task(target_files=[file])) == [f"{TASK}.target_files[0]"]


@pytest.mark.parametrize("data", [[], {"runs": 3}, {"runs": [None, {"tasks": [7, {"id": [], "depends_on": [{}]}]}]}])
def test_a_malformed_plan_is_no_crash(repo, data):
    assert paths(repo, data)


def test_words_after_a_long_rule_are_not_hollow(repo):
    assert paths(repo, one_task(expected_evidence=["=" * 300 + " 3 passed"]), code=0) == []


@pytest.mark.parametrize(
    ("text", "code"), [("To be decided…", 1), (" — ", 1), ("xxx", 1), ("购物车", 0), ("TODO list", 0)]
)
def test_a_placeholder_is_hollow_but_words_in_any_script_are_not(repo, text, code):
    assert len(paths(repo, one_task(objective=text), code=code)) == code


def test_fingerprints_are_those_that_ledgers_of_format_1_hold():
    data = one_task(title='Café \x85\u2028 1e-07 "😀"\n', other="x")
    data["runs"][0].update(non_goals=["None"], architectural_invariants=None)
    (whole,) = runs_of(data)
    assert (fingerprint(whole), fingerprint(whole.tasks[0])) == ("1d805db9063fbcab", "7ab576db39d29806")


def test_the_schema_agrees():
    schema = json.loads((PACK / "schemas/staged-plan.schema.json").read_text())
    validator = pytest.importorskip("jsonschema").Draft202012Validator(schema)
    assert validator.is_valid(one_task())
    for hollow in ({"open_questions": ["Which?"]}, {"review_focus": []}, {"title": " "}, {"id": "1"}):
        assert not validator.is_valid(one_task(**hollow))


def test_criteria_are_found_in_any_usual_form_but_not_in_passing():
    text = "- AC-01: a\n1. **AC-2.1** b\n### AC-login-ok\n| AC-4 | c |\n- [ ] AC-5. d\nAs in AC-99, e\n"
    assert criteria_in(text) == ["AC-01", "AC-2.1", "AC-login-ok", "AC-4", "AC-5"]


def test_a_target_covers_itself_and_what_is_under_it():
    files = ["a.py", "a.pyc", "src/x/y", "src2/x", "../a.py"]
    assert [file for file in files if is_target(["./a.py", "src/"], file)] == ["a.py", "src/x/y"]


RULED = {"F1": {"ruling": "ACCEPT", "reason": "Yes"}, "F2": {"ruling": "REJECT", "reason": "No"}}
FROZEN = reviews.Freeze.of({"tree": "old", "findings": [finding(), finding("F2")], "rulings": {"rulings": RULED}})
ANSWERED = {"answers": {"F1": "resolved", "F2": "unresolved"}}
GRAVE = finding("F3", "critical", category="data_loss", introduced_by_fix=True)


@pytest.mark.parametrize(
    ("freeze", "fields", "faulty"),
    [
        (None, {"findings": [finding(severity="minor")]}, []),
        (None, {"tree": "other"}, ["$.tree"]),
        (None, {"findings": [finding()]}, ["$.verdict"]),
        (None, blocks(), ["$.verdict"]),
        (None, blocks(finding(), finding()), ["$.findings[1].id"]),
        (None, blocks(*(finding(f"F{n}") for n in range(6))), ["$.findings"]),
        (FROZEN, ANSWERED, []),
        (FROZEN, {"answers": {"F1": "unresolved", "F7": "resolved"}}, ["$.answers.F2", "$.answers.F7", "$.verdict"]),
        (FROZEN, {**ANSWERED, "findings": [finding("F1", "minor")]}, ["$.findings[0]"]),
        (FROZEN, blocks(GRAVE, **ANSWERED), []),
        (FROZEN, blocks({**GRAVE, "severity": "major"}, **ANSWERED), ["$.findings[0]"]),
        (FROZEN, blocks({**GRAVE, "category": "style"}, **ANSWERED), ["$.findings[0]"]),
        (FROZEN, blocks({**GRAVE, "introduced_by_fix": False}, **ANSWERED), ["$.findings[0]"]),
    ],
)
def test_a_review_keeps_the_rules(freeze, fields, faulty):
    review = reviews.Review.of({"tree": "t", "verdict": "PASS", "summary": "So.", "findings": [], **fields})
    assert [fault.path for fault in reviews.faults(review, "t", freeze)] == faulty


def test_each_finding_needs_a_ruling_and_a_critical_one_cannot_wait():
    rulings = reviews.rulings_of({"rulings": {id_: {"ruling": "DEFER", "reason": "x"} for id_ in ("F3", "F8")}})
    found = reviews.ruling_faults(rulings, list(map(reviews.Finding.of, [finding(), GRAVE])))
    assert [fault.path for fault in found] == ["$.rulings.F1", "$.rulings.F3", "$.rulings.F8"]
