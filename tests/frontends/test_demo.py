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
    return re.findall(r"^([a-z]+)  ", transcript, re.MULTILINE)


def test_tells_the_whole_story_whatever_the_users_git_and_projects(machine, repo):
    repo.git("init")
    repo.write("hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    (repo.root / "hooks/pre-commit").chmod(0o755)
    repo.write(".config/git/ignore", "*.py\n")
    settings = f"[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[core]\nhooksPath = {repo.root}/hooks\n"
    repo.write(".gitconfig", settings + "[color]\nui = always\n[diff]\nnoprefix = true\n")
    repo.write(".maestro/workflows/change.yaml", "nodes: []\n")
    before = sorted(repo.root.rglob("*"))
    done = machine.demo(
        [sys.executable, "-m", "maestroctl"],
        PYTHONPATH=str(CHECKOUT),
        NO_COLOR="",
        TMPDIR=str(repo.root),
        HOME=str(repo.root),
        GIT_CONFIG_GLOBAL=str(repo.root / ".gitconfig"),
        GIT_DIR=str(repo.root / ".git"),
        GIT_INDEX_FILE=str(repo.root / "index"),
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert sorted(repo.root.rglob("*")) == before
    assert headings(done.stdout) == ["request", "start", "build", "review", "approval", "proof", "later"]
    story = [
        "Scripts stand in for the agents",
        "Baseline: 1 passed\n",
        "old code: 2 passed\n",
        "CAUGHT `test_no_cent_is_lost` must fail, but it passed",
        "old code: 1 passed, 1 failed\n",
        "Test: 2 passed\n",
        "CAUGHT `review` may not change bill.py",
        "the script answers for you: approve",
        "$ maestroctl verify --commit HEAD",
        "saw the code of ",
        "ok: 1 run, 0 findings",
        "$ maestroctl verify --commit HEAD",
        "It differs in bill.py",
        "failed: 1 run",
        "The scratch repository is removed.\n",
    ]
    assert re.search(".*".join(map(re.escape, story)) + r"\Z", done.stdout, re.DOTALL), done.stdout
    assert "\x1b" not in done.stdout and len(done.stdout.splitlines()) <= 70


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


def test_shows_only_what_happened(repo, monkeypatch):
    """With nobody careless, nobody is caught, and a later commit with the same code has the proof too."""
    implement = workers.implement

    def careful(repository, prompt):
        implement(repository, prompt)
        return implement(repository, "must fail, but it passed")

    monkeypatch.setitem(workers.BY_ROLE, "implementer", careful)
    monkeypatch.setattr(workers, "tidy", lambda repository: None)
    outcome = repo.raw("demo")
    assert outcome.code == 1 and "CAUGHT" not in outcome.stdout
    assert "The demo went wrong: `verify` accepted the later commit." in outcome.stdout


def test_a_person_mistypes_then_rejects(open_terminal):
    terminal = open_terminal()
    terminal.answer(CHOICE, "\n")
    for keys in ("4\n", "yes\udcff\n", " Reject \n"):
        terminal.answer("Type a number from 1 to 3", keys)
    assert terminal.finish() == 0
    assert "You rejected the change" in terminal.screen and "verify" not in terminal.screen
    assert "\x1b" not in terminal.screen


def test_a_person_asks_for_changes_then_approves(open_terminal):
    terminal = open_terminal(NO_COLOR="")
    terminal.answer(CHOICE, "revise\n")
    terminal.answer("Your feedback: ", "  \n")
    terminal.answer("It cannot be empty", "--don't assume $HOME, or `€`\n")
    terminal.answer(CHOICE, "1\n")
    assert terminal.finish() == 0
    assert "\x1b[32m+# TODO: --don't assume $HOME, or `€`" in terminal.screen
    assert "\x1b[32mok: 1 run" in terminal.screen and "answers for you" not in terminal.screen


def test_a_person_ends_the_input(open_terminal):
    terminal = open_terminal()
    terminal.answer(CHOICE, "\x04")
    assert terminal.finish() == 1
    assert terminal.screen.endswith("\nThe demo was stopped. The scratch repository is removed.\n")


@pytest.mark.parametrize("by_key", [True, False], ids=["ctrl-c", "terminated"])
def test_cleans_up_when_stopped_at_work(open_terminal, machine, by_key):
    terminal = open_terminal()
    terminal.wait_for("Fixed, and covered")
    assert machine.leftovers()
    if by_key:
        os.write(terminal.keyboard, b"\x03")
    else:
        terminal.child.send_signal(signal.SIGTERM)
    assert terminal.finish() == 1
    assert terminal.screen.endswith("\nThe demo was stopped. The scratch repository is removed.\n")
