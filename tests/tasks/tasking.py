"""Tasks as their users see them, and a terminal to type on."""

import fcntl
import json
import os
import re
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager

from driver.driving import AWAIT, PATIENCE, is_alive, until
from harness import MAESTROCTL

ECHO = 'echo "got $(tail -n 1)"'
# It starts a daemon, writes down both pids, and waits for the file `go`.
BLOCK = 'said=$(tail -n 1); setsid sleep 1000 >/dev/null 2>&1 & printf "%s\\n" $$ $! >>pids; await go; echo "got $said"'


def agent(repo, script):
    """The flags for an agent that is this shell script."""
    repo.write("agent.sh", AWAIT + script)
    return ["--command", "sh agent.sh"]


def submit(repo, *words, **env):
    return repo.call("task", "submit", *words, **env)["id"]


def view(repo, id):
    return repo.call("task", "view", id)


def at_rest(repo, id, status="completed"):
    task = until(lambda: (task := view(repo, id))["status"] not in ("queued", "running") and task)
    assert task["status"] == status, task
    return task


def pid_of(repo, id):
    return until(lambda: [e["pid"] for e in view(repo, id)["events"] if "pid" in e])[-1]


def texts(task, kind):
    return [event["text"] for event in task["events"] if event.get("kind", event["event"]) == kind]


def events_in(outcome):
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def all_gone(pids):
    return until(lambda: not any(map(is_alive, pids)))


def cancel_all(repo):
    for task in repo.call("task", "list")["tasks"]:
        if task["status"] in ("queued", "running"):
            repo.call("task", "cancel", task["id"])


class Terminal:
    """A pseudo-terminal, and as much of an emulator as the shell needs."""

    def __init__(self, repo, words, columns, env):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.columns, self.raw, self._matched = columns, b"", 0
        self.child = subprocess.Popen(
            [*MAESTROCTL, *words],
            cwd=repo.root,
            env={**os.environ, "TERM": "xterm", **env},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
        )

    def type(self, keys):
        os.write(self.master, keys.encode())

    def enter(self, line, then):
        self.type(f"{line}\r")
        return self.expect(then)

    def expect(self, pattern):
        """Wait for it, on the screen and after the start of the last match. `\\Z` is the end of the screen."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.compile(pattern).search(self.screen, self._matched)):
            assert time.monotonic() < deadline and self.child.poll() is None, self.screen
            if select.select([self.master], [], [], 0.1)[0]:
                self.raw += os.read(self.master, 2**16)
        self._matched = found.start()
        return found

    @property
    def screen(self):
        """With all that has scrolled off it."""
        rows, row, column = [""], 0, 0
        for count, order, letter in re.findall(
            r"\x1b\[([?0-9;]*)([A-Za-z])|(.)", self.raw.decode(errors="ignore"), re.S
        ):
            if letter == "\n" or (letter >= " " and column == self.columns):
                row, column = row + 1, 0
                rows += [""] * (row == len(rows))
            if letter >= " ":
                rows[row], column = rows[row][:column].ljust(column) + letter + rows[row][column + 1 :], column + 1
            elif letter == "\r":
                column = 0
            elif order in ("A", "C"):
                row, column = (row - int(count), column) if order == "A" else (row, column + int(count))
            elif order == "J":
                rows[row:] = [rows[row][:column]]
        return "\n".join(rows)

    def leave(self):
        self.type("\x04")
        return self.child.wait(PATIENCE)

    def hang_up(self):
        for descriptor in (self.master, self.slave):
            os.close(descriptor)
        self.master = None


@contextmanager
def terminal(repo, *words, columns=200, **env):
    opened = Terminal(repo, words, columns, env)
    try:
        yield opened
    finally:
        opened.child.kill()
        opened.child.wait()
        if opened.master is not None:
            opened.hang_up()
        cancel_all(repo)
