"""Where the shell's lines come from, and its output goes."""

from __future__ import annotations

import codecs
import os
import select
import signal
import termios
import time
from collections import deque
from contextlib import ExitStack, contextmanager, suppress
from typing import Callable, Iterator, NamedTuple

from maestroctl.errors import Usage
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.terminal import ERR, OUT, paint, printable
from maestroctl.frontends.shell import editor
from maestroctl.frontends.shell.editor import History
from maestroctl.system.project import Project

IN = 0
_MARK_PASTES, _STOP_MARKING_PASTES = "\x1b[?2004h", "\x1b[?2004l"
_INPUT_FLAGS, _LOCAL_FLAGS, _CONTROLS = 0, 3, 6


class TypedLine(NamedTuple):
    text: str
    begun: float  # when its first key was pressed


class Console:
    """Whole lines: from a pipe, or from a terminal on which nothing can be drawn."""

    def __init__(self) -> None:
        self.is_person = os.isatty(IN)
        self._unread = b""
        self._prompted: str | None = None
        self._quiet_since = 0.0  # when no line was last waiting. In a pipe, any line may have been written at once.
        self.is_interrupted = False

    def pause(self, seconds: float) -> None:
        """Ctrl-C is raised only here and in `read`, so that it cannot cut a command in half."""
        time.sleep(0 if self.is_interrupted else seconds)
        if self.is_interrupted:
            self.is_interrupted, self._prompted = False, None
            raise KeyboardInterrupt

    def read(self, prompt: str, seconds: float, complete: Callable[[str], list[str]]) -> TypedLine | None:
        """Read a line. None if no line is finished in so long. Raises EOFError and KeyboardInterrupt."""
        self.pause(0)
        if self.is_person and not self._unread and not select.select([IN], [], [], 0)[0]:
            self._quiet_since = time.monotonic()
        if self.is_person and self._prompted != prompt:
            terminal.write(("\n" if self._prompted else "") + prompt, ERR, end="")
            self._prompted = prompt
        while b"\n" not in self._unread:
            more = _available(seconds)
            if more is None:
                return None
            if not more and not self._unread:
                raise EOFError
            self._unread += more.replace(b"\r", b"\n") or b"\n"  # an empty line means nothing
        data, _, self._unread = self._unread.partition(b"\n")
        self._prompted = None
        try:
            return TypedLine(data.decode("utf-8-sig"), self._quiet_since)
        except UnicodeDecodeError:
            raise Usage("bad_text", "a line is not UTF-8", "Save or send it as UTF-8.") from None

    @contextmanager
    def standing_back(self) -> Iterator[None]:
        """While something else reads whole lines from the terminal."""
        yield

    def show(self, rows: list[str], *, aside: bool = False) -> None:
        """What is `aside` is no result: progress, a hint or a fault."""
        if rows and self._prompted:
            terminal.write("", ERR)
            self._prompted = None
        if rows:
            terminal.write("\n".join(rows), ERR if aside else OUT)


class Screen(Console):
    """Output goes above the line that is being typed, which is then drawn again."""

    def __init__(self, history: History) -> None:
        super().__init__()
        self._editor = editor.Editor(history)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._keys: deque[tuple[str, float]] = deque()
        self._partial = ""  # the start of a key's sequence
        self._begun = 0.0
        self._drawn: editor.Layout | None = None
        self._cooked = termios.tcgetattr(IN)

    def take_over(self) -> None:
        """Ctrl-C then comes as a key."""
        raw = termios.tcgetattr(IN)
        raw[_INPUT_FLAGS] &= ~termios.ICRNL
        raw[_LOCAL_FLAGS] &= ~(termios.ICANON | termios.ECHO | termios.ISIG | termios.IEXTEN)
        raw[_CONTROLS][termios.VMIN], raw[_CONTROLS][termios.VTIME] = 1, 0
        termios.tcsetattr(IN, termios.TCSANOW, raw)
        _put(_MARK_PASTES)

    def give_back(self) -> None:
        with suppress(termios.error):  # it has hung up
            _put(self._erased() + _STOP_MARKING_PASTES)
            termios.tcsetattr(IN, termios.TCSANOW, self._cooked)

    @contextmanager
    def standing_back(self) -> Iterator[None]:
        self.give_back()
        try:
            yield
        finally:
            self.take_over()

    def terminate(self, number: int, _: object) -> None:
        self.give_back()
        os._exit(128 + number)

    def read(self, prompt: str, seconds: float, complete: Callable[[str], list[str]]) -> TypedLine | None:
        self.pause(0)
        self._draw(prompt)
        if not self._keys and not self._listen(seconds):
            raise EOFError
        while self._keys:
            key, pressed = self._keys.popleft()
            self._begun = self._begun if self._editor.text else pressed
            if key in ("\r", "\n"):
                return TypedLine(self._finish(prompt, "", keep=True), self._begun)
            self._press(key, prompt, complete)
        return None

    def show(self, rows: list[str], *, aside: bool = False) -> None:
        if rows:
            _put(self._erased() + "".join(f"{row}\n" for row in rows))
            self._listen(0)  # so that what was typed before these rows is known to be so

    def _press(self, key: str, prompt: str, complete: Callable[[str], list[str]]) -> None:
        if key == editor.control("C"):
            self._finish(prompt, "^C", keep=False)
            raise KeyboardInterrupt
        if key == editor.control("D") and not self._editor.text:
            raise EOFError
        if key == editor.control("Z"):
            self.give_back()
            os.kill(0, signal.SIGTSTP)
            self.take_over()
        elif key == editor.control("L"):
            _put(self._erased() + "\x1b[H\x1b[2J")
        elif key == "\t":
            choices = self._editor.complete(complete)
            self.show([printable("  ".join(choices))] if choices else [])
        else:
            self._editor.press(key)

    def _finish(self, prompt: str, mark: str, *, keep: bool) -> str:
        text = self._editor.take(keep=keep)
        rows = "\n".join(printable(row.expandtabs()) for row in text.split("\n"))
        _put(f"{self._erased()}{paint(prompt, 'bold')}{rows}{mark}\n")
        return text

    def _listen(self, seconds: float) -> bool:
        """Whether the terminal is still there."""
        data = _available(seconds)
        if data is None and seconds and not self._partial.startswith(editor.PASTE):
            self._partial = ""  # Escape alone
        keys, self._partial = editor.keys_in(self._partial + self._decoder.decode(data or b""))
        self._keys += ((key, time.monotonic()) for key in keys)
        return data != b""

    def _draw(self, prompt: str) -> None:
        layout = self._editor.layout(prompt, *_size())
        if layout != self._drawn:
            text = "\n".join(layout.rows).replace(prompt, paint(prompt, "bold"), 1)
            to_the_cursor = _moved(len(layout.rows) - 1 - layout.row, "A") + _moved(layout.column, "C")
            _put(f"{self._erased()}{text}\r{to_the_cursor}")
            self._drawn = layout

    def _erased(self) -> str:
        drawn, self._drawn = self._drawn, None
        return f"\r{_moved(drawn.row, 'A')}\x1b[J" if drawn else ""


def _moved(cells: int, direction: str) -> str:
    return f"\x1b[{cells}{direction}" if cells else ""


def _put(text: str) -> None:
    with suppress(OSError):  # it has hung up, as the next read finds
        terminal.write(text, end="")


def _size() -> tuple[int, int]:
    with suppress(OSError):
        columns, rows = os.get_terminal_size(OUT)
        return columns or 80, rows or 24
    return 80, 24


def _available(seconds: float) -> bytes | None:
    """Read what has been typed. Empty at the end of the input."""
    try:
        return os.read(IN, 2**16) if select.select([IN], [], [], seconds)[0] else None
    except OSError:
        return b""


@contextmanager
def opened(project: Project, *, plain: bool = False) -> Iterator[Console]:
    can_draw = not plain and os.isatty(IN) and os.isatty(OUT) and os.environ.get("TERM") != "dumb"
    console = Screen(History(project)) if can_draw else Console()

    def interrupt(*_: object) -> None:
        console.is_interrupted = True

    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, interrupt))
        if isinstance(console, Screen):
            signal.signal(signal.SIGTERM, console.terminate)
            stack.callback(console.give_back)
            console.take_over()
        yield console
