"""Writing to stdout and stderr. Text from agents and files passes through `printable` first."""

from __future__ import annotations

import os

from maestroctl import Deferred

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.system import redaction
else:
    redaction = Deferred("system.redaction")  # most calls of a hook write nothing

OUT, ERR = 1, 2
relays: dict[int, Callable[[bytes], None]] = {}  # by stream: what takes its output for the time being
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Controls, and the marks that reorder or break a line.
_UNSAFE = (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))


def printable(text: str) -> str:
    """One line, in which a control character shows as its escape."""
    return text if text.isprintable() else text.translate({code: ascii(chr(code))[1:-1] for code in _UNSAFE})


def paint(text: str, style: str, stream: int = OUT) -> str:
    wanted = os.isatty(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if wanted and text else text


def write(text: str, stream: int = OUT, end: str = "\n") -> None:
    """Write text, with its secrets redacted."""
    write_as_is(redaction.redact(text), stream, end)


def write_as_is(text: str, stream: int = OUT, end: str = "\n") -> None:
    """UTF-8 whatever the locale."""
    data = (text + end).encode(errors="backslashreplace")
    if relay := relays.get(stream):
        relay(data)
    else:
        send(data, stream)


def send(whole: bytes, stream: int) -> None:
    """Unbuffered. A reader that has gone away is no failure of the call."""
    data = memoryview(whole)
    try:
        while data:
            try:
                data = data[os.write(stream, data) :]
            except BlockingIOError:  # Node hands its children non-blocking pipes
                import select

                select.select([], [stream], [])
    except BrokenPipeError:
        pass


def tell(line: str) -> None:
    """A finding or a line of progress."""
    line = printable(redaction.redact(line))
    for level, style in ((" error:", "red"), (" warning:", "yellow")):
        line = line.replace(level, paint(level, style, ERR), 1)
    try:
        write_as_is(line, ERR)
    except OSError:  # with no stderr, the work must still go on
        pass
