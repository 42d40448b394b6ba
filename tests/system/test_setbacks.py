"""Git sets the ledger back, removes it, or brings another. The checkout's own record of the run holds against that."""

import errno
import json
import os
import shutil

import pytest

from harness import at, clone_of
from maestroctl.system.project import store

FLOW = """
    nodes:
      - {id: build, instruction: Work, next: approval}
      - {id: approval, type: gate, options: [{id: approve, to: release}, {id: reject, to: end}]}
      - {id: release, type: script, run: 'echo released >> ../releases', next: announce}
      - {id: announce, instruction: Tell}
"""
SETBACKS = {
    "reset": ["reset --hard"],
    "restore": ["checkout -- ."],
    "stash": ["stash -u"],
    "stash all": ["stash -a"],
    "another branch": ["commit -am later", "checkout -b other HEAD~"],
    "a branch without it": ["commit -am later", "checkout -b other HEAD~2"],
    "revert": ["commit -am later", "revert --no-edit HEAD"],
    "clean": ["rm -r --cached .maestro", "clean -ffdx"],
}


def commit(repo):
    repo.git("add", ".")
    repo.git("commit", "-m", "progress")


def releases(repo):
    return (repo.root.parent / "releases").read_text().split()


@pytest.fixture
def run(repo):
    """A run whose start is committed."""
    repo.git("init")
    repo.git("config", "pull.rebase", "false")
    repo.write("w.yaml", FLOW)
    commit(repo)
    repo.start(FLOW)
    commit(repo)
    return repo


def release(repo):
    repo.complete("build")
    return at(repo.choose("approval", "approve", None, "--exec"), "announce")


@pytest.mark.parametrize("kind", SETBACKS)
def test_the_run_goes_on_from_the_record(run, kind):
    served, text = release(run), run.ledger.read_bytes()
    for command in SETBACKS[kind]:
        run.git(*command.split())
    again = run.verb("next", "--exec")
    assert (again["claim"], releases(run), run.ledger.read_bytes()) == (served["claim"], ["released"], text)
    assert "put back" in again["notices"][0] and "notices" not in run.verb("next")
    assert run.answer(served, "{}")["action"] == "done" and run.verb("verify")["ok"]


@pytest.mark.parametrize("line", ["complete --step announce", "note --text x", "init", "rebase", "reset --all"])
def test_every_verb_that_drives_the_run_puts_it_back(run, line):
    release(run)
    shutil.rmtree(run.root / ".maestro")
    assert "put back" in run.verb(*line.split())["notices"][0]
    assert [choice["option"] for choice in run.verb("verify")["runs"][0]["choices"]] == ["approve"]


@pytest.mark.parametrize("kind", ["reset", "clean"])
def test_a_report_tells_of_the_record_and_writes_nothing(run, kind):
    release(run)
    for command in SETBACKS[kind]:
        run.git(*command.split())
    before = run.git("status", "--porcelain", "-uall")
    for line in ("status --json", "log --json", "explain --json", "next --peek"):
        reply = run.verb(*line.split())
        assert "announce" in json.dumps(reply) and "repair" in reply["notices"][0], line
    assert run.call("runs")["runs"][0]["active"] == ["announce"]
    assert [finding["rule"] for finding in run.verb("verify", code=1)["findings"]] == ["ledger"]
    everything = run.call("verify", "--all", code=int(kind == "reset"))
    assert everything["findings"] if kind == "reset" else "not verified" in everything["notices"][0]
    assert run.git("status", "--porcelain", "-uall") == before
    assert run.verb("repair")["repaired"] and run.verb("verify")["ok"]


def test_a_script_that_resets_the_checkout_cannot_pass_a_cap(run):
    loop = """
        nodes:
          - {id: lap, type: script, run: 'echo lap >> ../laps; git reset -q --hard; git clean -qfdx', max_visits: 3,
             routes: [{when: "${steps.lap.outputs.exit_code} == 0", to: lap}, {to: end}]}
    """
    run.write("loop.yaml", loop)
    commit(run)
    run.call("init", "--slug", "loop", "--workflow", "loop.yaml")
    commit(run)
    assert run.call("next", "--slug", "loop", "--exec")["synthesized"] == "exhausted"
    assert (run.root.parent / "laps").read_text().split() == ["lap"] * 3


def test_files_that_git_clean_took_from_beside_a_current_ledger_are_put_back(run):
    run.complete("build", report="long " * 5000)
    run.git("clean", "-fd")
    assert "put back" in run.verb("next")["notices"][0] and run.verb("verify")["ok"]


def test_a_decision_file_is_put_back_with_the_ledger(run):
    sections = "[{id: x, proposal: So.}, {id: y, proposal: Thus.}]"
    run.start(
        f"nodes: [{{id: i, type: interview, sections: {sections}, next: a}}, {{id: a, instruction: Work}}]", "--force"
    )
    second = run.answer(run.verb("next"), "", "--accept")
    commit(run)
    run.answer(second, "", "--accept")
    file = run.ledger.with_name("i.json")
    text = file.read_text()
    run.git("reset", "--hard")
    assert "Thus." not in file.read_text() and at(run.verb("next"), "a") and file.read_text() == text


@pytest.mark.parametrize(("option", "then"), [("redo", "write"), ("accept", "read")])
def test_an_artifact_that_git_has_set_back_is_not_passed_on_as_done(run, option, then):
    run.write("plan.md", "The old plan.")
    run.start(
        "nodes: [{id: write, instruction: Plan, artifact: plan.md, next: read}, {id: read, instruction: Read}]",
        "--force",
    )
    commit(run)
    run.write("plan.md", "The new plan.")
    run.complete("write")
    run.write("plan.md", "The new plan, as a person has edited it.")
    at(run.verb("next"), "read")
    run.git("reset", "--hard")
    gate = at(run.verb("next"), "write", "ask_gate")
    assert gate["synthesized"] == "missing" and "as it was before" in gate["prompt"]
    at(run.answer(gate, option), then, "run_agent")
    assert at(run.verb("next"), then, "run_agent") and run.verb("verify")["ok"]


def test_no_script_goes_on_from_an_artifact_that_git_has_set_back(run):
    run.write("plan.md", "The old plan.")
    first = "{id: write, instruction: Plan, artifact: plan.md, next: read}, {id: read, instruction: Read, next: ship}"
    run.start(f"nodes: [{first}, {{id: ship, type: script, run: 'true'}}]", "--force")
    commit(run)
    run.write("plan.md", "The new plan.")
    run.complete("write")
    run.git("reset", "--hard")
    reply = run.complete("read", "--exec")
    assert reply["synthesized"] == "missing" and "ran" not in reply


def test_the_documents_in_the_runs_folder_come_back_with_it(run):
    write = "{id: write, instruction: Plan, artifact: ['${run.dir}/plan.md', '${run.dir}/risks.md'], next: ok}"
    gate = "{id: ok, type: gate, options: [{id: go, to: work, approves: '${run.dir}/plan.md'}]}"
    run.start(f"nodes: [{write}, {gate}, {{id: work, instruction: Work}}]", "--force")
    commit(run)
    plan, risks = run.ledger.with_name("plan.md"), run.ledger.with_name("risks.md")
    plan.write_text("The plan.")
    risks.write_text("None.")
    run.complete("write")
    commit(run)
    plan.write_text("The plan, as the person has edited it.")
    run.choose("ok", "go")
    run.git("reset", "--hard")
    risks.write_text("An edit since.")
    at(run.verb("next"), "work")
    assert (plan.read_text(), risks.read_text()) == ("The plan, as the person has edited it.", "An edit since.")
    shutil.rmtree(run.ledger.parent)
    assert run.complete("work")["action"] == "done" and risks.read_text() == "None."


def test_a_call_that_another_branchs_workflow_refuses_leaves_the_way_back_open(run):
    run.git("checkout", "-b", "feature")
    run.start(FLOW.replace("Tell", "Say"), "--force")
    commit(run)
    run.git("checkout", "-")
    assert "switch back" in run.complete("build", code=3)["error"]["hint"]
    run.git("checkout", "feature")


@pytest.mark.parametrize("flag", ["", "-u"])
def test_one_script_may_stash_the_ledger_and_a_later_one_pop_it(run, flag):
    who = "-c user.name=test -c user.email=test@example.invalid"
    lines = ["true", f"git {who} stash {flag}", "true", "git stash pop"]
    nodes = [{"id": f"n{n}", "type": "script", "run": line, "next": f"n{n + 1}"} for n, line in enumerate(lines)]
    run.write("w.yaml", json.dumps({"nodes": [*nodes, {"id": "n4", "instruction": "Work"}]}))
    commit(run)
    slug = "t" if flag else "s"
    reply = at(run.call("init", "--slug", slug, "--workflow", "w.yaml", "--force", "--exec"), "n4")
    assert "put back" in reply["notices"][0] and run.call("verify", "--slug", slug)["runs"][0]["events"] == 5


@pytest.mark.parametrize("kind", ["reset", "a branch without it"])
def test_the_copy_that_the_first_release_kept_is_the_record_until_there_is_one(run, kind):
    release(run)
    run.write(".maestro/local/last/s.yaml", run.ledger.read_bytes())
    shutil.rmtree(run.root / ".git/maestroctl")
    for command in SETBACKS[kind]:
        run.git(*command.split())
    assert run.raw("init", "--slug", "s", "--workflow", "w.yaml").json.get("step") in ("announce", None)
    at(run.verb("next", "--exec"), "announce")
    assert releases(run) == ["released"]


def test_a_local_runs_outputs_do_not_come_back_beside_a_tracked_one(run):
    run.start("    state: local" + FLOW, "--force")
    run.complete("build", report="private " * 5000)
    run.start(FLOW, "--force")
    run.verb("next")
    assert not run.ledger.with_name("outputs").exists()


def test_an_empty_journal_is_no_run_and_can_be_forgotten(run):
    shutil.rmtree(run.ledger.parent)
    journal_of(run).write_bytes(b"")
    assert run.call("runs")["runs"] == [] and run.verb("next", code=3)["error"]["code"] == "no_run"
    run.verb("repair", "--forget")


def test_a_local_run_outlasts_git_clean(run):
    run.write("w.yaml", "    state: local" + FLOW)
    commit(run)
    run.verb("init", "--force")
    release(run)
    run.git("clean", "-fdx")
    at(run.verb("next"), "announce")
    assert ".maestro/local" not in run.git("status", "--porcelain", "-uall")


def test_a_project_in_a_subfolder_is_still_found_after_git_clean(run):
    run.write("apps/web/w.yaml", FLOW)
    commit(run)
    run.verb("init", "--workflow", "w.yaml", "--root", ".", cwd="apps/web")
    run.verb("complete", "--step", "build", cwd="apps/web")
    run.git("clean", "-fdx")
    at(run.verb("next", cwd="apps/web"), "approval")
    at(run.verb("next"), "build")


def test_each_linked_worktree_has_a_record_of_its_own(run):
    run.git("worktree", "add", "../other")
    run.verb("complete", "--step", "build", cwd="../other")
    run.git("-C", "../other", "reset", "--hard")
    at(run.verb("next", cwd="../other"), "approval")
    at(run.verb("next"), "build")


@pytest.mark.parametrize("verb", [["init", "--workflow", "w.yaml"], ["run", "w.yaml", "--command", "true"]], ids=str)
def test_a_slug_whose_ledger_is_gone_is_not_begun_anew_unasked(run, verb):
    run.answer(release(run), "{}")
    shutil.rmtree(run.ledger.parent)
    error = run.raw(*verb, "--slug", "s")
    assert error.code == 3 and "repair --slug s" in error.stderr and "--force" in error.stderr
    assert not run.ledger.exists() and run.call("runs")["runs"] == []


def test_force_begins_it_anew_and_keeps_what_the_record_had(run):
    old = release(run)
    text = run.ledger.read_bytes()
    shutil.rmtree(run.ledger.parent)
    at(run.start(FLOW, "--force"), "build")
    assert [path.read_bytes() for path in run.ledger.parent.glob("state.yaml?*")] == [text]
    assert release(run)["claim"] != old["claim"]


def test_a_run_can_be_forgotten_once_its_ledger_is_gone(run):
    assert run.verb("repair", "--forget", code=3)["error"]["code"] == "has_ledger"
    shutil.rmtree(run.ledger.parent)
    run.verb("repair", "--forget")
    assert run.call("runs")["runs"] == [] and run.start(FLOW)["created"]


def test_git_does_not_bring_back_a_run_that_force_replaced(run):
    run.complete("build")
    commit(run)
    run.start(FLOW, "--force")
    new = run.start(FLOW, "--force")
    run.git("reset", "--hard")
    assert run.verb("next")["claim"] == new["claim"]


@pytest.fixture
def mate(run, tmp_path):
    return clone_of(run, tmp_path / "mate")


def pull(repo, source, *flags):
    commit(source)
    repo.git("pull", *flags, source.root, check=False)


def test_a_teammates_progress_is_taken_and_then_held(run, mate):
    release(mate)
    pull(run, mate)
    assert "notices" not in at(run.verb("next"), "announce")
    run.git("reset", "--hard", "HEAD~")
    at(run.verb("next", "--exec"), "announce")
    assert releases(run) == ["released"]


def test_a_teammates_new_run_is_taken_and_named(run, mate):
    new = mate.start(FLOW, "--force")
    pull(run, mate)
    taken = run.verb("next")
    assert taken["claim"] == new["claim"] and "begun anew elsewhere" in taken["notices"][0]


def test_a_new_run_that_knows_nothing_of_our_progress_has_diverged(run, mate):
    release(run)
    mate.start(FLOW, "--force")
    run.git("reset", "--hard")
    pull(run, mate)
    assert "different runs" in run.verb("next", code=3)["error"]["message"]


@pytest.fixture(params=["git took theirs", "git conflict"])
def diverged(request, run, mate):
    """We have released, and they have rejected."""
    release(run)
    mate.complete("build", by="them")
    mate.choose("approval", "reject")
    commit(run) if request.param == "git conflict" else run.git("reset", "--hard")
    pull(run, mate)
    return run


def test_divergence_stops_every_verb_and_shows_both_sides(diverged):
    text = diverged.ledger.read_bytes()
    for line in ("next --exec", "init", "complete --step announce", "note --text x", "status", "log", "repair"):
        error = diverged.verb(*line.split(), code=3)["error"]
        ours, theirs = error["message"].split("--ours")[1].split("--theirs")
        assert "`release`" in ours and "`approval.approve`" in ours, line
        assert "`release`" not in theirs and "`approval.reject`" in theirs, line
        assert "--ours" in error["hint"] and "--theirs" in error["hint"]
    assert not diverged.verb("verify", code=1)["ok"] and diverged.ledger.read_bytes() == text


def test_the_losing_side_is_named_and_stays_in_the_log(diverged):
    repaired = diverged.verb("repair", "--theirs")
    assert repaired["dropped"] == {"events": 3, "scripts": ["release"], "choices": ["approval.approve"]}
    assert repaired["status"] == "done" and "`release`" in repaired["message"]
    log = diverged.raw("log", "--slug", "s").stdout
    assert "release script exited with 0" in log and "approval a person chose approve" in log
    assert [choice["option"] for choice in diverged.verb("verify")["runs"][0]["choices"]] == ["reject"]
    diverged.verb("verify", "--require", "approval.approve", code=1)


def test_the_clone_that_lost_takes_the_repair_and_is_told(diverged, mate):
    diverged.verb("repair", "--ours")
    pull(mate, diverged)
    assert "`approval.reject`" in at(mate.verb("next"), "announce")["notices"][0]
    mate.git("reset", "--hard", "ORIG_HEAD")
    at(mate.verb("next"), "announce")


def test_it_is_told_also_if_it_takes_the_repair_by_repairing(diverged, mate):
    diverged.verb("repair", "--ours")
    pull(mate, diverged)
    mate.ledger.write_text("oops")
    assert mate.verb("repair")["dropped"]["choices"] == ["approval.reject"]


def test_a_claim_that_both_sides_issued_answers_for_neither(run, mate):
    ours, theirs = run.complete("build", by="us"), mate.complete("build", by="them")
    assert ours["claim"] == theirs["claim"]
    run.git("reset", "--hard")
    pull(run, mate)
    run.verb("repair", "--theirs")
    assert run.answer(ours, "approve", code=4)["error"]["code"] == "stale_claim"
    assert run.answer(run.verb("next"), "reject")["action"] == "done" and run.verb("verify")["ok"]


def test_a_wrong_choice_can_be_taken_back(run, mate):
    release(run)
    commit(run)
    mate.complete("build", by="them")
    pull(run, mate)
    run.verb("repair", "--theirs")
    run.git("reset", "--hard")
    assert run.verb("repair", "--theirs")["cursors"] == ["announce"] and run.verb("verify")["ok"]


def test_a_new_run_does_not_win_over_events_that_it_never_saw(run, mate):
    mate.complete("build")
    for _ in range(2):
        run.verb("note", "--text", "Ours.")
    run.start(FLOW, "--force")
    commit(run)
    pull(run, mate)
    run.verb("repair", code=3)
    assert run.verb("repair", "--ours")["dropped"]["events"] == 2


def test_a_conflict_in_which_one_side_has_it_all_needs_no_choice(run):
    run.complete("build")
    run.git("stash")
    run.choose("approval", "approve")
    commit(run)
    run.git("stash", "pop", check=False)
    assert "--ours" not in run.verb("next", code=3)["error"]["hint"]
    assert "dropped" not in (repaired := run.verb("repair")) and repaired["cursors"] == ["release"]


def test_damage_does_not_hide_a_divergence(diverged):
    diverged.git("checkout", "--theirs", ".", check=False)
    diverged.git("commit", "-am", "theirs", check=False)
    diverged.ledger.write_text("oops")
    assert diverged.verb("repair", code=3)["error"]["code"] == "diverged"


def test_a_sandbox_that_cannot_write_in_git_shares_the_run_with_a_terminal(run, monkeypatch):
    def refusing(path, flags, *rest, real=os.open, **more):
        if f"{run.root}/.git/" in str(path) and flags & (os.O_WRONLY | os.O_RDWR):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, flags, *rest, **more)

    def sandboxed(*args):
        with monkeypatch.context() as patch:
            patch.setattr(os, "open", refusing)
            return run.verb(*args)

    sandboxed("complete", "--step", "build")
    run.git("reset", "--hard")
    run.git("clean", "-fdx")
    at(sandboxed("next"), "approval")
    run.choose("approval", "approve")
    sandboxed("next", "--exec")
    run.git("stash", "-a")
    at(run.verb("next", "--exec"), "announce")
    assert releases(run) == ["released"] and "private" not in run.git("status", "--porcelain", "-uall")


def journal_of(repo):
    (path,) = repo.root.glob(".git/maestroctl/**/s/journal")
    return path


def test_a_write_to_the_journal_that_was_cut_off_anywhere_loses_nothing_before_it(run):
    first, earlier = run.ledger.read_bytes(), journal_of(run).stat().st_size
    run.complete("build")
    middle, whole = journal_of(run).stat().st_size, run.ledger.read_bytes()
    run.verb("note", "--text", "cut off")
    data = journal_of(run).read_bytes()
    assert earlier < middle < len(data)
    for size in range(middle, data.rindex(b"tip: "), 17):
        journal_of(run).write_bytes(data[:size])
        run.ledger.write_bytes(first)
        at(run.verb("next"), "approval")
        assert run.ledger.read_bytes() == whole


def test_a_damaged_journal_is_no_silent_loss(run):
    release(run)
    journal_of(run).write_bytes(journal_of(run).read_bytes().replace(b'"approve"', b'"appr0ve"'))
    run.git("reset", "--hard")
    assert "is damaged" in run.verb("next")["notices"][0]


def test_the_journal_stays_in_proportion_to_the_ledger(run):
    items = [f"item-{number:060}" for number in range(100)]
    node = {"id": "p", "type": "parallel", "for_each": items, "max_parallel": 1}
    run.start(json.dumps({"nodes": [{**node, "steps": [{"id": "w", "instruction": "Work"}]}]}), "--force")
    sizes = []
    for item in items:
        run.complete(f"p[{item}]/w")
        sizes.append(journal_of(run).stat().st_size)
    text = run.ledger.read_bytes()
    assert sizes != sorted(sizes) and max(sizes) < 5 * len(text) + 2**18
    run.ledger.unlink()
    assert run.verb("next")["action"] == "done" and run.ledger.read_bytes() == text


SCRIPTS = """
    nodes:
      - {id: a, type: script, run: 'true', next: b}
      - {id: b, type: script, run: 'true', next: c}
      - {id: c, type: script, run: 'cp .maestro/runs/s/state.yaml ../seen; %s', next: d}
      - {id: d, instruction: Work}
"""


@pytest.mark.parametrize(("limit", "seen"), [(store.ALWAYS_CURRENT, "seq: 3"), (10, "seq: 1")])
def test_a_large_ledger_is_written_when_the_call_ends(run, monkeypatch, limit, seen):
    monkeypatch.setattr(store, "ALWAYS_CURRENT", limit)
    run.write("w.yaml", SCRIPTS % "maestroctl status --slug s --json > ../status")
    reply = run.verb("init", "--force", "--exec", PATH=run.path_with_the_command())
    assert seen in (run.root.parent / "seen").read_text() and "seq: 4" in run.ledger.read_text()
    status = json.loads((run.root.parent / "status").read_text())
    assert status["cursors"] == ["c"] and "notices" not in status and "notices" not in reply


def test_a_large_ledger_that_a_script_removes_is_put_back(run, monkeypatch):
    monkeypatch.setattr(store, "ALWAYS_CURRENT", 10)
    run.write("w.yaml", SCRIPTS % "rm -r .maestro/runs")
    assert "put back" in run.verb("init", "--force", "--exec")["notices"][0]
    assert run.verb("verify")["runs"][0]["events"] == 4
