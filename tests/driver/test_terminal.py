"""On a terminal, the driver asks there."""

import json
import os
import pty
import select
import subprocess

import pytest
from driving import PATIENCE, flags

from harness import MAESTROCTL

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


class Terminal:
    def __init__(self, repo, *words):
        self.keyboard, device = pty.openpty()
        streams, env = dict.fromkeys(("stdin", "stdout", "stderr"), device), {**os.environ, "TERM": "xterm"}
        self.driver = subprocess.Popen([*MAESTROCTL, *words], cwd=repo.root, env=env, **streams)
        os.close(device)
        self.screen, self.read = "", 0

    def expect(self, text):
        while (found := self.screen.find(text, self.read)) < 0:
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self.keyboard, 4096).decode()
        self.read = found + len(text)

    def answer(self, question, typed):
        self.expect(question)
        self.expect("> ")
        os.write(self.keyboard, typed.encode())


@pytest.fixture
def terminal(repo):
    opened = Terminal(repo, *flags(repo, WORKFLOW, WORKER))
    opened.expect("running")  # the live part
    os.write(opened.keyboard, b"1\n")  # typed ahead, and so no answer
    repo.write("go", "")
    yield opened
    opened.driver.kill()
    opened.driver.wait()
    os.close(opened.keyboard)


def test_gates_and_interviews_are_asked(repo, terminal):
    terminal.answer("2. Ask for changes", "7\n")
    terminal.answer("a number from 1 to 2", "REVISE\n")
    terminal.answer("Your feedback?", "Less $HOME\n")
    terminal.answer("Good?", "1\n")
    terminal.answer("1. Red (proposed)", "1\n")
    terminal.answer("Second?", "Blue, I think\n")
    terminal.answer("Third?", "defer\n")
    terminal.answer("Why is it left open?", "Too early\n")
    terminal.expect("2 agent steps")
    assert terminal.driver.wait() == 0 and "Less $HOME" in (repo.root / "prompt").read_text()
    decisions = json.dumps(json.loads((repo.root / ".maestro/runs/s/ask-me.json").read_text()))
    assert all(text in decisions for text in ("Red", "Blue, I think", "Too early"))
    assert "\x1b]" not in terminal.screen


def test_the_end_of_input_parks(repo, terminal):
    terminal.answer("Good?", "\x04")
    terminal.expect("To go on")
    assert terminal.driver.wait() == 5 and repo.status()["cursors"] == ["g"]


def test_a_question_that_is_answered_elsewhere_is_taken_back(repo, terminal):
    terminal.expect("Good?")
    repo.choose("g", "good")
    terminal.expect("First?")
    assert repo.status()["gates"][0]["option"] == "good"
