"""maestroctl on a terminal of its own."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

from harness import MAESTROCTL
from headless.driver.driving import PATIENCE


class Terminal:
    """A pseudo-terminal, and as much of an emulator as the shell and the driver need."""

    def __init__(self, repo, *words, program=MAESTROCTL, columns=200, **env):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.columns, self.raw, self._matched = columns, b"", 0
        self.child = subprocess.Popen(
            [*program, *words],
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

    def answer(self, question, keys):
        self.expect(re.escape(question) + r"(?s:.*)\n> \Z")
        self.type(keys)

    def expect(self, pattern):
        """Wait for it, on the screen and after the start of the last match. `\\Z` is the end of the screen."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.compile(pattern).search(self.screen, self._matched)):
            is_running = self.child.poll() is None
            if is_readable := select.select([self.master], [], [], 0.1)[0]:
                self.raw += os.read(self.master, 2**16)
            assert time.monotonic() < deadline and (is_running or is_readable), self.screen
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
                row, column = (row - int(count or 1), column) if order == "A" else (row, column + int(count or 1))
            elif order == "F":
                row, column = row - int(count), 0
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

    def close(self):
        self.child.kill()
        self.child.wait()
        if self.master is not None:
            self.hang_up()
