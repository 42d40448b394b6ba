"""On a terminal, the driver asks there."""

import json

import pytest
from driving import flags

from terminals import Terminal

WORKFLOW = """
nodes:
  - {id: a, instruction: x, next: g}
  - id: g
    type: gate
    prompt: "Good? ${steps.a.outputs.summary}"
    options: [{id: good, to: ask-me}, {id: revise, label: Ask for changes, input: feedback, to: a}]
  - id: ask-me
    type: interview
    batch_size: 3
    sections:
      - {id: one, title: One, prompt: First?, proposal: Red}
      - {id: two, title: Two, prompt: Second?, proposal: Green}
      - {id: three, title: Three, prompt: Third?}
"""
WORKER = r"""cat > prompt; await go; printf '%s' '{"summary": "\u001b]0;title\u0007"}'"""


@pytest.fixture
def terminal(repo):
    opened = Terminal(repo, *flags(repo, WORKFLOW, WORKER))
    opened.expect("running")  # the live part
    opened.type("1\n")  # typed ahead, and so no answer
    repo.write("go", "")
    yield opened
    opened.close()


def test_gates_and_interviews_are_asked(repo, terminal):
    terminal.answer("2. Ask for changes", "7\n")
    terminal.answer("Ctrl-D leaves it", "REVISE\n")
    terminal.answer("Your feedback?", "Less $HOME\n")
    terminal.answer("Good?", "1\n")
    terminal.answer("1. Red (proposed)", "1\n")
    terminal.answer("Second?", "Blue, I think\n")
    terminal.answer("Third?", "defer\n")
    terminal.answer("Why is it left open?", "Too early\n")
    terminal.expect("2 agent steps")
    assert terminal.child.wait() == 0 and "Less $HOME" in (repo.root / "prompt").read_text()
    decisions = json.dumps(json.loads((repo.root / ".maestro/runs/s/ask-me.json").read_text()))
    assert all(text in decisions for text in ("Red", "Blue, I think", "Too early"))
    assert b"\x1b]" not in terminal.raw


def test_the_end_of_input_parks(repo, terminal):
    terminal.answer("Good?", "\x04")
    terminal.expect("To go on")
    assert terminal.child.wait() == 5 and repo.status()["cursors"] == ["g"]


def test_a_question_that_is_answered_elsewhere_is_taken_back(repo, terminal):
    terminal.expect(r"Good\?")
    repo.choose("g", "good")
    terminal.expect(r"First\?")
    assert repo.status()["gates"][0]["option"] == "good"
