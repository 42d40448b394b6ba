"""`verify`."""

import shutil
import sys

import pytest

from harness import Repo
from maestroctl.core.run import ledger

FLOW = f"""
    nodes:
      - {{id: build, instruction: x, artifact: plan.md, next: test}}
      - {{id: test, type: script, run: ["{sys.executable}", -c, pass], next: approval}}
      - id: approval
        type: gate
        options: [{{id: approve, to: ship, approves: plan.md}}, {{id: waive, to: end}}, {{id: reject, to: abort}}]
      - {{id: ship, type: script, run: [ship]}}
    policies: [{{step: ship, requires: approval.approve}}]
"""


@pytest.fixture
def asked(repo):
    repo.start(FLOW)
    repo.write("plan.md", "The plan")
    repo.complete("build", "--exec")
    return repo


@pytest.fixture
def shipped(asked):
    asked.choose("approval", "approve")
    asked.verb("complete", "--step", "ship", "--exit-code", "0")
    return asked


def findings(repo, *flags):
    outcome = repo.raw("verify", *(flags if "--all" in flags else ["--slug", "s", *flags]))
    found = [(finding["rule"], finding["message"]) for finding in outcome.json["findings"]]
    assert (outcome.code, outcome.json["ok"]) == (int(bool(found)), not found)
    return found


def rules(repo, *flags):
    return [rule for rule, _ in findings(repo, *flags)]


def forge(repo, old, new):
    """An edit with its checksum made right, as it reaches a clone that has no record of the run."""
    shutil.rmtree(repo.root / ".maestro/local/private", ignore_errors=True)
    body = repo.ledger.read_text().rpartition("checksum: ")[0]
    assert old in body
    body = body.replace(old, new)
    repo.ledger.write_bytes(b"".join(ledger.sealed(body.encode())))


def test_an_event_that_was_changed_breaks_the_chain(shipped):
    shipped.verb("note", "--text", "x")
    forge(shipped, '"observed": true', '"observed": false')
    assert "does not follow" in shipped.verb("verify", code=1)["findings"][0]["message"]


def test_tells_what_each_result_and_choice_rests_on(shipped):
    (run,) = shipped.verb("verify")["runs"]
    assert [(row["step"], row["kind"], row["source"]) for row in run["results"]] == [
        ("build", "agent", "reported"),
        ("test", "script", "observed"),
        ("ship", "script", "reported"),
    ]
    assert [(row["step"], row["option"], row["by"]) for row in run["choices"]] == [("approval", "approve", "person")]


def test_works_on_a_fresh_clone_and_writes_nothing(shipped, tmp_path):
    shipped.git("init")
    shipped.git("add", ".")
    shipped.git("commit", "--message", "The run")
    clone = Repo(tmp_path / "clone")
    shutil.rmtree(clone.root)
    shipped.git("clone", ".", clone.root)
    (clone.root / "w.yaml").unlink()
    before = sorted(clone.root.rglob("*"))
    assert findings(clone, "--require", "done", "--require", "approval.approve") == []
    assert clone.raw("log", "--slug", "s").code == clone.raw("explain", "--slug", "s").code == 0
    assert sorted(clone.root.rglob("*")) == before


def test_holds_across_resets_and_rebases(shipped):
    shipped.verb("reset", "--step", "test", "--exec")
    shipped.write("w.yaml", FLOW.replace("build", "draft"))
    shipped.verb("rebase", "--map", "build=draft")
    shipped.choose("approval", "approve")
    assert findings(shipped) == []
    shipped.verb("reset", "--all")
    assert findings(shipped) == []


@pytest.mark.parametrize(
    ("option", "requirement", "fault"),
    [
        ("approve", "approval.approve", None),
        ("approve", "test", None),
        ("approve", "done", "the run is running"),
        ("approve", "ship", "`ship` is running"),
        ("waive", "done", None),
        ("waive", "approval.approve", "`waive` was chosen, by person"),
        ("reject", "done", "the run is failed"),
        ("approve", "approval.approved", "did you mean `approve`?"),
        ("approve", "aproval.approve", "did you mean `approval`?"),
        ("approve", "test.approve", "`test` has no option `approve`"),
        ("approve", "", "no step"),
    ],
)
def test_require(asked, option, requirement, fault):
    asked.choose("approval", option)
    found = findings(asked, "--require", requirement)
    assert found == [] if fault is None else (found[0][0] == "require" and fault in found[0][1])


def test_an_approval_that_was_reset_no_longer_counts(shipped):
    shipped.verb("reset", "--step", "build")
    assert rules(shipped, "--require", "approval.approve") == ["require"]


def test_an_approved_file_must_keep_its_hash(shipped):
    shipped.write("plan.md", "Another plan")
    assert findings(shipped) == [("approval", "plan.md, which `approval` approved, has changed")]
    (shipped.root / "plan.md").unlink()
    assert findings(shipped) == [("approval", "plan.md, which `approval` approved, is missing")]


def test_all_leaves_alone_the_files_of_finished_runs_only(asked):
    asked.choose("approval", "approve")
    asked.write("plan.md", "Another plan")
    assert rules(asked, "--all") == ["approval"]
    asked.write("plan.md", "The plan")
    asked.verb("complete", "--step", "ship", "--exit-code", "0")
    asked.write("plan.md", "Later work")
    assert rules(asked, "--all") == []


def test_all_goes_on_past_a_damaged_ledger(shipped):
    shipped.call("init", "--slug", "t", "--workflow", "w.yaml")
    shipped.ledger.write_text(shipped.ledger.read_text().replace('"approve"', '"reject"'))
    report = shipped.call("verify", "--all", code=1)
    assert [(run["slug"], run["ok"]) for run in report["runs"]] == [("s", False), ("t", True)]
    assert rules(shipped) == ["ledger"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"choice": "waive"', '"choice": "approve"', ["replay"]),
        ('"option": "waive"', '"option": "approve"', ["replay"]),
        ('"option": "waive"', '"option": "none"', ["replay"]),
        ('"seq": 3', '"seq": 4', ["replay"]),
        ('"event": "ran"', '"event": "flew"', ["ledger"]),
        ('  "test": {', '  "ship": {', ["replay", "policy"]),
    ],
)
def test_a_forged_ledger_is_found_out(asked, old, new, expected):
    asked.choose("approval", "waive")
    forge(asked, old, new)
    assert rules(asked) == expected


@pytest.mark.parametrize("edit", [lambda text: "", lambda text: text.replace('"to": "abort"', '"to": "end"')])
def test_a_pinned_definition_must_be_what_was_pinned(shipped, edit):
    (pinned,) = (shipped.ledger.parent / "pinned").iterdir()
    pinned.write_text(edit(pinned.read_text()))
    assert rules(shipped) == ["replay"]


def test_a_policy_that_came_after_its_step_ran_did_not_hold(repo):
    nodes = "{id: ship, instruction: x, next: z}, {id: z, instruction: x}]\n"
    repo.start(f"nodes: [{nodes}")
    repo.complete("ship")
    repo.write(
        "w.yaml", f"nodes: [{{id: t, instruction: x, next: ship}}, {nodes}policies: [{{step: ship, requires: t}}]"
    )
    repo.verb("rebase")
    assert findings(repo) == [("policy", "`ship` requires `t`, and ran without it")]


def test_no_run_is_no_pass_for_a_merge_check(repo):
    assert rules(repo, "--all") == []
    assert rules(repo, "--all", "--require", "done") == ["require"]
    repo.verb("verify", code=3)


@pytest.mark.parametrize("flags", [[], ["--all", "--slug", "s"]])
def test_takes_one_run_or_all(repo, flags):
    repo.call("verify", *flags, code=2)


def test_an_approval_that_came_after_its_step_did_not_hold(repo):
    def workflow(order):
        after = dict(zip(order, [*order[1:], "end"]))
        nodes = [f"{{id: {name}, instruction: x, next: {after[name]}}}" for name in ("ship", "z")]
        nodes.append(f"{{id: g, type: gate, options: [{{id: ok, to: {after['g']}}}]}}")
        return f"start: {order[0]}\nnodes: [{', '.join(nodes)}]\n"

    repo.start(workflow(["ship", "g", "z"]))
    repo.complete("ship")
    repo.choose("g", "ok")
    repo.write("w.yaml", workflow(["g", "ship", "z"]) + "policies: [{step: ship, requires: g.ok}]")
    repo.verb("rebase")
    assert rules(repo) == ["policy"]


def test_all_notices_a_ledger_that_was_deleted(shipped):
    shipped.ledger.unlink()
    assert rules(shipped, "--all") == ["ledger"]


def test_an_approval_whose_files_were_accepted_as_gone_is_reported(asked):
    asked.choose("approval", "approve")
    (asked.root / "plan.md").unlink()
    gate = asked.verb("next")
    assert gate["prompt"].startswith("plan.md, which `approval` approved, is gone.")
    assert "gone" in next(option for option in gate["options"] if option["id"] == "accept")["description"]
    asked.choose("approval", "accept")
    assert findings(asked, "--require", "approval.approve") == [
        ("approval", "plan.md, which `approval` approved, was accepted as gone"),
        ("require", "--require approval.approve: plan.md, which it approved, was accepted as gone"),
    ]
    asked.write("plan.md", "Another plan")
    asked.verb("reset", "--step", "approval")
    asked.choose("approval", "approve")
    assert findings(asked, "--require", "approval.approve") == []
