"""`repair` and `init --force`, with real git repositories."""

import shutil

import pytest

from harness import at
from maestroctl.core.run import ledger

FLOW = """
    nodes:
      - {id: a, instruction: Work, next: b}
      - {id: b, instruction: Work, next: c}
      - {id: c, instruction: Work}
"""


def commit(repo):
    repo.git("add", ".")
    repo.git("commit", "-m", "progress")


def kept(repo):
    return sorted(path.read_bytes() for path in repo.ledger.parent.glob("state.yaml?*"))


def forget_local_files(repo):
    """As on another clone."""
    for folder in (".maestro/local", ".git/maestroctl"):
        shutil.rmtree(repo.root / folder, ignore_errors=True)


def is_kept(side, repo):
    """Whether the ledger is this one, and then the event that sets the other side aside."""
    before, now = (ledger.loads(text) for text in (side, repo.ledger.read_bytes()))
    *history, last = ledger.event_lines(now)
    same = (history, now.steps.lines()) == (ledger.event_lines(before), before.steps.lines())
    return same and '"event": "reconciled"' in last


@pytest.fixture
def run(repo):
    """A committed run at `a`, on the branch `ours`."""
    repo.git("init")
    repo.git("checkout", "-b", "ours")
    repo.start(FLOW)
    commit(repo)
    return repo


def diverge(repo):
    """Their side gets to `c`, with a note, and ours to `b`. Returns both ledgers."""
    repo.git("checkout", "-b", "theirs")
    repo.verb("note", "--text", "only theirs")
    repo.complete("a", by="them")
    repo.complete("b")
    commit(repo)
    theirs = repo.ledger.read_bytes()
    repo.git("checkout", "ours")
    forget_local_files(repo)
    repo.complete("a", by="us")
    commit(repo)
    return {"--ours": repo.ledger.read_bytes(), "--theirs": theirs}


@pytest.mark.parametrize("state", ["tracked", "local"])
def test_repair_needs_no_git(repo, state):
    repo.start(f"    state: {state}" + FLOW)
    repo.complete("a")
    [file] = repo.root.glob(".maestro/**/state.yaml")
    sound = file.read_bytes()
    file.write_text("oops")
    assert repo.verb("repair")["cursors"] == ["b"]
    assert file.read_bytes() == sound


def test_this_machines_ledger_wins_when_it_is_newer(run):
    run.complete("a")
    run.ledger.write_text("oops")
    assert "at b" in run.verb("repair")["message"]


def test_gits_ledger_wins_when_it_is_newer(run):
    run.git("clone", ".", "../mate")
    run.verb("complete", "--step", "a", cwd="../mate")
    run.git("-C", "../mate", "commit", "-am", "progress")
    run.git("pull", "../mate")
    run.ledger.write_text("oops")
    assert run.verb("repair")["cursors"] == ["b"]


def test_damaged_commits_are_passed_over(run):
    run.complete("a")
    commit(run)
    run.ledger.write_text("oops")
    commit(run)
    forget_local_files(run)
    assert run.verb("repair")["cursors"] == ["b"]


def test_the_root_may_lie_below_gits_top_level(repo):
    repo.git("init", "..")
    repo.start(FLOW)
    commit(repo)
    forget_local_files(repo)
    repo.ledger.write_text("oops")
    assert repo.verb("repair")["cursors"] == ["a"]


def test_a_deleted_run_comes_back(run):
    run.complete("a")
    shutil.rmtree(run.ledger.parent)
    assert run.verb("repair")["repaired"]
    at(run.complete("b"), "c")


def test_the_copy_that_the_first_release_kept_still_restores_a_run(run):
    run.complete("a")
    text = run.ledger.read_bytes()
    forget_local_files(run)
    run.write(".maestro/local/last/s.yaml", text)
    run.ledger.write_text("oops")
    assert run.verb("repair")["cursors"] == ["b"]


def test_repair_keeps_each_file_that_it_replaces(run):
    for damage in ("first", "second"):
        run.ledger.write_text(damage)
        assert (run.root / run.verb("repair")["kept"]).read_text() == damage
    assert kept(run) == [b"first", b"second"]


def test_repair_leaves_a_sound_ledger_alone(run):
    assert run.verb("repair")["repaired"] is False
    assert run.git("status", "--porcelain") == ""


def test_with_no_sound_copy_nothing_is_touched(repo):
    repo.start(FLOW)
    forget_local_files(repo)
    repo.ledger.write_text("oops")
    assert "--force" in repo.verb("repair", code=3)["error"]["hint"]
    assert (repo.ledger.read_text(), kept(repo)) == ("oops", [])


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
@pytest.mark.parametrize("setting", ["merge.conflictStyle=merge", "merge.conflictStyle=diff3", "core.autocrlf=true"])
@pytest.mark.parametrize("committed", [False, True], ids=["merging", "markers committed"])
def test_a_side_of_a_conflict_comes_back_whole(run, side, setting, committed):
    ledgers = diverge(run)
    run.git("-c", setting, "merge", "theirs", check=False)
    if committed:
        commit(run)
        forget_local_files(run)
    conflict = run.ledger.read_bytes()
    assert side in run.verb("next", code=3)["error"]["hint"]
    assert run.verb("repair", side)["cursors"] == (["b"] if side == "--ours" else ["c"])
    assert is_kept(ledgers[side], run) and kept(run) == [conflict] and run.verb("verify")["ok"]


def test_the_other_side_can_still_be_chosen(run):
    ledgers = diverge(run)
    run.git("merge", "theirs", check=False)
    run.verb("repair", "--theirs")
    run.verb("repair", "--ours")
    assert is_kept(ledgers["--ours"], run)


def test_a_conflict_from_the_stash(run):
    run.complete("a", by="stash")
    stashed = run.ledger.read_bytes()
    run.git("stash")
    forget_local_files(run)
    run.verb("note", "--text", "meanwhile")
    commit(run)
    run.git("stash", "pop", check=False)
    run.verb("repair", "--theirs")
    assert is_kept(stashed, run)


def test_a_side_needs_a_conflict(run):
    run.verb("repair", "--theirs", code=3)
    run.verb("repair", "--ours", "--theirs", code=2)


@pytest.mark.parametrize("damage", [None, "", "version: 1\nslug: s\n", "format: 3\n"])
def test_force_starts_afresh_and_keeps_the_old_ledger(run, damage):
    run.complete("a")
    sound = run.ledger.read_bytes()
    if damage is not None:
        run.ledger.write_text(damage)
    old = run.ledger.read_bytes()
    assert at(run.start(FLOW, "--force"), "a")["created"]
    assert kept(run) == sorted({old, sound})


def test_a_claim_from_before_force_is_refused(run):
    old = run.verb("next")
    run.start(FLOW, "--force")
    run.answer(old, "{}", code=4)


def test_a_refused_force_changes_nothing(run):
    run.start(FLOW, "--force", "--input", "unknown=1", code=3)
    assert run.git("status", "--porcelain") == ""


def test_repair_does_not_undo_force(run):
    run.complete("a")
    commit(run)
    run.start(FLOW, "--force")
    run.ledger.write_text("oops")
    assert run.verb("repair")["cursors"] == ["a"]


def test_force_may_move_a_run_out_of_git(run):
    run.complete("a")
    run.start("    state: local" + FLOW, "--force")
    assert not run.ledger.exists()
    at(run.verb("next"), "a")


def test_force_on_an_unreadable_ledger_works_or_asks_for_the_workflow(run):
    run.ledger.write_text("version: 1\nslug: s\n")
    assert "init --force" in run.verb("next", code=3)["error"]["hint"]
    outcome = run.raw("init", "--slug", "s", "--force")
    assert outcome.code == 0 or "--workflow" in outcome.json["error"]["hint"]
