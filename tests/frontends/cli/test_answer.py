"""`answer`, on a terminal."""

import json
import shutil
import subprocess

import pytest

from maestroctl.system.project import Project, drivers
from maestroctl.system.project.workers import STARTED_BY
from terminals import Terminal

WORKFLOW = """
nodes:
  - {id: write, instruction: x, next: g}
  - id: g
    type: gate
    prompt: "Good? ${steps.write.outputs.summary:-}"
    shows: {Findings: "${steps.write.outputs.findings}"}
    options:
      - {id: approve, label: Approve, description: It is built next., to: end, approves: spec.md, RULES}
      - {id: revise, input: feedback, to: write}
      - {id: later, pause: true}
"""


@pytest.fixture
def answer(repo):
    opened = []

    def start(*words, **env):
        opened.append(Terminal(repo, "answer", *words, **env))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


def at_the_gate(repo, spec="The spec\n", rules="quorum: 1", **outputs):
    repo.git("init")
    repo.git("config", "user.email", "reviewer@example.com")
    repo.write("spec.md", spec)
    repo.start(WORKFLOW.replace("RULES", rules))
    repo.complete("write", **outputs)


def choices(repo):
    events = (json.loads(line[2:]) for line in repo.ledger.read_text().split("\nhistory:\n")[1].splitlines()[:-1])
    return [(event["option"], event["via"]) for event in events if event["event"] == "chose"]


def test_it_shows_the_file_and_the_descriptions_and_keeps_agents_text_as_text(repo, answer):
    trick = "\x1b]0;title\x07\x1b[2J\u202e"
    at_the_gate(repo, f"The spec{trick}\n", summary=trick, findings=[{"title": trick}])
    terminal = answer("s")
    terminal.expect(r"spec.md\n\| The spec\\x1b")
    terminal.answer("1. Approve: It is built next.", "1\n")
    terminal.expect("Recorded `approve` by reviewer@example.com, via terminal.\n`s` is done.")
    assert terminal.child.wait() == 0 and choices(repo) == [("approve", "terminal")]
    assert not any(part.encode() in terminal.raw for part in ("\x1b]", "\x1b[2J", "\u202e"))


def test_all_that_is_too_long_for_the_question_can_be_read(repo, answer):
    at_the_gate(repo, "".join(f"Line {n}\n" for n in range(300)), findings=[f"Finding {n} " * 9 for n in range(99)])
    terminal = answer()
    terminal.expect(r"\| - Finding 98")
    terminal.answer("more lines are left out", "?\n")
    terminal.expect(r"Line 299(?s:.*)Good\?")
    assert "To read all of it" not in terminal.screen


@pytest.mark.usefixtures("host_on_path")
def test_a_choice_is_recorded_only_with_its_text_and_then_it_says_that_nothing_runs(repo, answer):
    at_the_gate(repo)
    terminal = answer("s")
    terminal.answer("Good?", "revise\n")
    terminal.answer("Your feedback?", "\x04")
    terminal.expect("Left for later")
    assert terminal.child.wait() == 0 and choices(repo) == []
    terminal = answer("s")
    terminal.answer("Good?", "2\n")
    terminal.answer("Your feedback?", "Less $HOME\n")
    terminal.expect("is now at write. This has started nothing(?s:.*)/maestro s(?s:.*)run --slug s --runtime")
    assert "Less $HOME" in repo.verb("next")["prompt"]


def test_it_says_that_a_driver_goes_on(repo, answer):
    at_the_gate(repo)
    repo.choose("g", "revise", "More")
    with drivers.take(Project(str(repo.root)), "s"):
        answer("s").expect("Nothing waits for you.\nA driver is at work")


@pytest.mark.parametrize("meanwhile", ["an edit", "a new round"])
def test_it_cannot_answer_more_than_it_showed_and_holds_no_lock(repo, answer, meanwhile):
    at_the_gate(repo)
    terminal = answer("s")
    terminal.expect(r"Good\?(?s:.*)\n> \Z")
    if meanwhile == "a new round":
        repo.choose("g", "revise", "More")
        repo.complete("write")
    repo.write("spec.md", "Another spec\n")
    terminal.enter("1", "Another spec(?s:.*)Not recorded")
    assert ("approve", "terminal") not in choices(repo)
    terminal.answer("Good?", "1\n")
    terminal.expect("is done")


def test_a_hold_is_not_accepted_for_files_that_have_changed_again(repo, answer):
    repo.write("spec.md", "One\n")
    repo.start("nodes: [{id: g, type: gate, options: [{id: ok, to: a, approves: spec.md}]}, {id: a, instruction: x}]")
    repo.choose("g", "ok")
    repo.write("spec.md", "Two\n")
    terminal = answer("s")
    terminal.expect(r"\+Two(?s:.*)\n> \Z")
    repo.write("spec.md", "Three\n")
    terminal.enter("accept", "Not recorded")
    terminal.answer("+Three", "accept\n")
    terminal.expect("A lead was served a")
    assert choices(repo) == [("ok", "relayed"), ("accept", "terminal")]


def test_with_no_slug_it_goes_through_all_runs_and_past_a_damaged_one(repo, answer):
    repo.start("nodes: [{id: a, instruction: x, retries: 0}]")
    repo.fail("a")
    repo.write("i.yaml", "nodes: [{id: i, type: interview, sections: [{id: one, proposal: Red}, {id: two}]}]")
    repo.call("init", "--slug", "talk", "--workflow", "i.yaml")
    repo.write(".maestro/runs/broken/state.yaml", "format: 2\nslug: [")
    terminal = answer()
    terminal.expect("`broken` cannot be asked")
    terminal.answer("2. talk: i", "2\n")
    terminal.answer("1. Red (proposed)", "1\n")
    terminal.answer("two", "Blue\n")
    terminal.expect("`talk` is done")
    terminal.answer("`a` failed: boom", "abort\n")
    terminal.expect("`s` has failed")
    assert terminal.child.wait() == 0
    assert [row["answer"] for row in repo.call("status", "--slug", "talk", "--json")["decisions"]] == ["Red", "Blue"]


def test_one_vote_is_asked_for_once(repo, answer):
    at_the_gate(repo, rules="quorum: 2")
    terminal = answer("s")
    terminal.answer("Good?", "1\n")
    terminal.expect("It needs 1 more vote(?s:.*)waits for a person at g")
    assert terminal.child.wait() == 0


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_it_signs_what_counts_only_with_a_signature(repo, answer, tmp_path):
    at_the_gate(repo, rules="via: signed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingkey", str(tmp_path / "key"))
    terminal = answer("s")
    terminal.answer("Good?", "1\n")
    terminal.expect("via signed")
    assert choices(repo) == [("approve", "signed")]


def test_it_is_refused_to_a_pipe_a_worker_and_an_agents_terminal(repo, answer):
    at_the_gate(repo)
    assert repo.call("answer", "s", stdin="1\n", code=3)["error"]["code"] == "no_terminal"
    for env in ({STARTED_BY: f"{repo.root}\n"}, {"CODEX_SESSION_ID": "one", "CODEX_THREAD_ID": "one"}):
        terminal = answer("s", **env)
        terminal.expect("is for a person")
        assert terminal.child.wait() == 4


@pytest.mark.parametrize(("env", "via"), [({}, "terminal"), ({"CLAUDE_CODE_SESSION_ID": "one"}, "relayed")])
def test_run_asks_in_the_same_way(repo, env, via):
    at_the_gate(repo)
    terminal = Terminal(repo, "run", "--slug", "s", "--command", "true", **env)
    terminal.answer("| The spec", "1\n")
    terminal.expect("s: done")
    terminal.close()
    assert choices(repo) == [("approve", via)]


def test_run_asks_again_about_code_that_changed_under_its_question_and_parks_after_a_vote(repo):
    repo.git("init")
    repo.git("config", "user.email", "reviewer@example.com")
    repo.write("w.yaml", "nodes: [{id: g, type: gate, binds: tree, options: [{id: ok, to: end, quorum: 2}]}]")
    terminal = Terminal(repo, "run", "w.yaml", "--slug", "s")
    terminal.expect(r"1\. ok(?s:.*)\n> \Z")
    repo.write("late.py", "Unseen\n")
    terminal.type("1\n")
    terminal.answer("+Unseen", "redo\n")
    terminal.answer("| +Unseen", "1\n")
    terminal.expect("waits for 1 more vote")
    assert terminal.child.wait() == 5 and choices(repo) == [("redo", "terminal"), ("ok", "terminal")]
    terminal.close()


def test_it_says_that_there_is_no_key_before_it_asks(repo, answer):
    at_the_gate(repo)
    terminal = answer("s", "--sign")
    terminal.expect("no SSH signing key")
    assert terminal.child.wait() == 3
