"""`maestroctl demo`, as a real process: with no terminal, and with a person at one."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys

import pytest

from harness import CHECKOUT, MAESTROCTL
from maestroctl.frontends.cli.demo import workers

CHOICE = "Your choice (approve, revise, reject): "
# Takes its stdin as its controlling terminal, so that a typed Ctrl-C becomes a signal, then runs its arguments.
LOGIN = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])
"""


class Machine:
    """A current folder and a temporary folder, both of which the demo must leave empty."""

    def __init__(self, root):
        self.cwd, self.tmp = root / "here", root / "temporary files"
        self.cwd.mkdir()
        self.tmp.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.tmp), "TERM": "xterm", "NO_COLOR": "1"}

    def demo(self, command=MAESTROCTL, **env):
        env = {**self.env, **env}
        return subprocess.run([*command, "demo"], cwd=self.cwd, env=env, input="", capture_output=True, text=True)

    def leftovers(self):
        return [*self.cwd.iterdir(), *self.tmp.iterdir()]


class Terminal:
    def __init__(self, machine, **env):
        self.keyboard, device = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        argv = [sys.executable, "-c", LOGIN, *MAESTROCTL, "demo"]
        env = {**machine.env, **env}
        self.child = subprocess.Popen(argv, cwd=machine.cwd, env=env, start_new_session=True, **streams)
        os.close(device)
        self.received = b""

    @property
    def screen(self):
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def _receive(self):
        assert select.select([self.keyboard], [], [], 120)[0], f"the demo hangs after:\n{self.screen}"
        try:
            data = os.read(self.keyboard, 65536)
        except OSError:  # Linux's way to say that the other side has closed
            data = b""
        self.received += data
        return data

    def wait_for(self, prompt):
        start = len(self.received)
        while prompt.encode() not in self.received[start:]:
            assert self._receive(), f"the demo ended without {prompt!r}:\n{self.screen}"

    def answer(self, prompt, keys):
        self.wait_for(prompt)
        os.write(self.keyboard, keys.encode(errors="surrogateescape"))

    def finish(self):
        while self._receive():
            pass
        assert "Traceback" not in self.screen
        return self.child.wait()

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self.keyboard)


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    assert machine.leftovers() == []


@pytest.fixture
def open_terminal(machine, request):
    def open_(**env):
        terminal = Terminal(machine, **env)
        request.addfinalizer(terminal.close)
        return terminal

    return open_


def headings(transcript):
    return re.findall(r"^(reproduce|fix|revise|test|review|approval)  ", transcript, re.MULTILINE)


def test_tells_the_whole_story_without_a_terminal(machine):
    done = machine.demo([sys.executable, "-m", "maestroctl"], PYTHONPATH=str(CHECKOUT), NO_COLOR="")
    assert (done.returncode, done.stderr) == (0, "")
    assert headings(done.stdout) == ["reproduce", "fix", "test", "review", "fix", "test", "review", "approval"]
    story = [
        "Scripted workers stand in for the model",
        "ran the tests: 1 passed\n",
        "this very test fails: 1 passed, 1 failed",
        "ran the tests: 2 passed",
        "blocking: true",
        "ran the tests: 2 passed",
        "blocking: false",
        "2 files changed",
        "`test_no_cent_is_lost` passed",
        "the script answers for you: approve",
        "$ maestroctl status",
        "lost-cents: done",
        "choice=approve",
        "The scratch repository is removed.\n",
    ]
    assert re.search(".*".join(map(re.escape, story)) + r"\Z", done.stdout, re.DOTALL), done.stdout
    assert "\x1b" not in done.stdout
    assert max(map(len, done.stdout.partition("$ maestroctl status")[0].splitlines())) <= 80


def test_does_not_depend_on_the_users_git_or_touch_their_repository(machine, repo):
    repo.git("init")
    repo.write("hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    (repo.root / "hooks/pre-commit").chmod(0o755)
    repo.write(".config/git/ignore", "*.py\n")
    settings = f"[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[core]\nhooksPath = {repo.root}/hooks\n"
    repo.write(".gitconfig", settings + "[color]\nui = always\n[diff]\nnoprefix = true\n")
    before = sorted(repo.root.rglob("*"))
    done = machine.demo(
        HOME=str(repo.root),
        GIT_CONFIG_GLOBAL=str(repo.root / ".gitconfig"),
        GIT_DIR=str(repo.root / ".git"),
        GIT_INDEX_FILE=str(repo.root / "index"),
    )
    assert done.returncode == 0, done
    assert "edited bill.py" in done.stdout
    assert sorted(repo.root.rglob("*")) == before


def test_leaves_alone_a_project_that_holds_the_temporary_folder(machine, repo):
    repo.write(".maestro/workflows/fix.yaml", "nodes: []\n")
    before = sorted(repo.root.rglob("*"))
    done = machine.demo(TMPDIR=str(repo.root))
    assert done.returncode == 0, done
    assert sorted(repo.root.rglob("*")) == before


def test_says_that_git_is_missing(machine):
    done = machine.demo(PATH=str(machine.cwd))
    assert done.returncode == 3
    assert json.loads(done.stdout)["error"]["code"] == "no_git"
    assert "the demo needs git" in done.stderr and "Install git" in done.stderr


def test_says_what_a_broken_git_said(machine, repo):
    repo.write("git", "#!/bin/sh\necho 'no developer tools were found' >&2; exit 1\n")
    (repo.root / "git").chmod(0o755)
    done = machine.demo(PATH=f"{repo.root}{os.pathsep}{os.path.dirname(shutil.which('sh'))}")
    assert done.returncode == 3
    assert "failed: no developer tools were found" in done.stderr


def test_fails_when_the_workers_do_not_do_their_job(repo, monkeypatch):
    monkeypatch.setitem(workers.BY_STEP, "fix", lambda repository, prompt: {"summary": "Nothing."})
    outcome = repo.raw("demo")
    assert outcome.code == 1
    assert "ran the tests: 1 passed, 1 failed" in outcome.stdout and "2 passed" not in outcome.stdout
    assert "The demo went wrong" in outcome.stdout


def test_a_person_approves(open_terminal):
    terminal = open_terminal(NO_COLOR="")
    terminal.answer(CHOICE, "1\n")
    assert terminal.finish() == 0
    assert "\x1b[32m2 passed" in terminal.screen and "\x1b[32mdone" in terminal.screen
    assert "choice=approve" in terminal.screen and "answers for you" not in terminal.screen


def test_a_person_mistypes_then_rejects(open_terminal):
    terminal = open_terminal()
    terminal.answer(CHOICE, "\n")
    for keys in ("4\n", "yes\udcff\n", " Reject \n"):
        terminal.answer("Type a number from 1 to 3", keys)
    assert terminal.finish() == 0
    assert "lost-cents: failed" in terminal.screen and "You rejected the fix" in terminal.screen
    assert "\x1b" not in terminal.screen


def test_a_person_asks_for_changes_twice(open_terminal):
    terminal = open_terminal()
    terminal.answer(CHOICE, "revise\n")
    terminal.answer("Your feedback: ", "  \n")
    terminal.answer("It cannot be empty", "Don't assume $HOME, or `€`\n")
    terminal.answer(CHOICE, "2\n")
    terminal.answer("Your feedback: ", "--refuse 0 people\n")
    terminal.answer(CHOICE, "approve\n")
    assert terminal.finish() == 0
    assert re.findall(r"(?m)^ +\+# TODO: (.*)", terminal.screen) == ["Don't assume $HOME, or `€`", "--refuse 0 people"]
    assert headings(terminal.screen)[7:] == ["approval", *["revise", "test", "review", "approval"] * 2]
    assert "lost-cents: done" in terminal.screen


@pytest.mark.parametrize("key", ["\x03", "\x04"], ids=["ctrl-c", "ctrl-d"])
@pytest.mark.parametrize("at_the_text", [False, True])
def test_a_person_stops_it(open_terminal, key, at_the_text):
    terminal = open_terminal()
    if at_the_text:
        terminal.answer(CHOICE, "2\n")
    terminal.answer("Your feedback: " if at_the_text else CHOICE, key)
    assert terminal.finish() == 1
    assert terminal.screen.endswith("\nThe demo was stopped. The scratch repository is removed.\n")


def test_cleans_up_when_terminated(open_terminal, machine):
    terminal = open_terminal()
    terminal.wait_for(CHOICE)
    assert machine.leftovers()
    terminal.child.send_signal(signal.SIGTERM)
    assert terminal.finish() == 1
    assert machine.leftovers() == []
