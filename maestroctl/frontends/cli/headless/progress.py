"""The driver's events, as they happen: a line for each, and on a terminal what is running below them."""

from __future__ import annotations

import os
import threading
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.terminal import ERR, paint, printable
from maestroctl.frontends.cli.views.layout import duration, line, usage
from maestroctl.frontends.cli.views.status import question
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.wording import first_few

MAX_ROWS = 8
_ENDINGS = ("finished", "step_failed", "stopped", "set_aside", "ran")
_WHILE_ASLEEP = (
    "Answer from another terminal, and the run goes on at once. With `--max-sleep 0` it parks instead of waiting here."
)
_STYLES = {"done": "green", "failed": "red", "mending": "yellow", "waiting": "yellow"}


class Progress:
    """On stderr."""

    def __init__(self) -> None:
        self.has_begun = False
        self._is_live = os.isatty(ERR) and os.environ.get("TERM") != "dumb"
        self._running: dict[str, tuple[str, float, str]] = {}  # by claim: the step, its start, and its latest doing
        self._held: list[str] | None = None  # lines that wait while a question is on the screen
        self._rows = 0  # of the live part, as it stands on the screen
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Progress:
        if self._is_live:
            threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
            self._running.clear()
            self._draw([])

    def show(self, event: Json) -> None:
        with self._lock:
            self.has_begun = True
            self._follow(event)
            if said := _said(event):
                word, text = said
                self._draw([f"{paint(word.ljust(9), _STYLES.get(word, 'dim'), ERR)} {line(text, 400)}"])
            if event["event"] == "summary":
                self._draw(["", *map(printable, event["lines"])])
            for row in event.get("waiting", []):
                self._draw(["", *question(row), "", _WHILE_ASLEEP])

    @contextmanager
    def standing_back(self) -> Iterator[None]:
        with self._lock:
            self._held = []
            self._draw([])
        try:
            yield
        finally:
            with self._lock:
                held, self._held = self._held, None
                self._draw(held)

    def _follow(self, event: Json) -> None:
        kind, claim = event["event"], event.get("claim")
        if kind in ("started", "script"):
            self._running[claim] = event["step"], time.monotonic(), ""
        elif kind == "activity" and event["kind"] != "result" and claim in self._running:
            self._running[claim] = *self._running[claim][:2], event["text"]
        elif kind in _ENDINGS:
            self._running.pop(claim, None)

    def _tick(self) -> None:
        while not self._closed.wait(0.25):
            with self._lock:
                self._draw([])

    def _draw(self, lines: list[str]) -> None:
        if self._held is not None:
            self._held += lines
            lines = []
        rows = self._live_rows() if self._is_live and self._held is None else []
        text = (f"\x1b[{self._rows}F\x1b[J" if self._rows else "") + "".join(f"{row}\n" for row in [*lines, *rows])
        self._rows = len(rows)
        with suppress(OSError):  # with no stderr, the work must still go on
            terminal.write(text, ERR, end="")

    def _live_rows(self) -> list[str]:
        """A row that wrapped could not be taken back, so wide characters are left out."""
        try:
            width = (os.get_terminal_size(ERR).columns or 80) - 11
        except OSError:
            return []
        texts = [f"{step}, {duration(time.monotonic() - at)}  {doing}" for step, at, doing in self._running.values()]
        narrow = ("".join(c if c < "\u1100" else "?" for c in text[: 4 * width]) for text in first_few(texts, MAX_ROWS))
        return [f"{paint('running  ', 'cyan', ERR)} {line(text, max(width, 5))}" for text in narrow]


class JsonLines(Progress):
    """On stdout."""

    def show(self, event: Json) -> None:
        self.has_begun = True
        terminal.write(jsontext.encode(event))


def _said(event: Json) -> tuple[str, str] | None:
    """A word, and the rest of the line."""
    kind, step = event["event"], event.get("step")
    if kind == "driving":
        return "new run" if event["created"] else "resuming", ", with ".join(
            filter(None, [event["slug"], event["runtime"]])
        )
    if kind == "started":
        return "started", f"{step} ({', '.join(filter(None, [event['role'], event.get('runtime'), event['model']]))})"
    if kind == "finished":
        return "done", f"{step} ({', '.join(filter(None, [duration(event['seconds']), usage(event)]))})"
    if kind == "ran":
        which = "setup" if event.get("setup") else "its check" if event["check"] else "script"
        what, fault = f"{step} ({which})", event["fault"]
        if "tests" in event and not fault:
            return "done", f"{what}: {event['tests']}"
        failed = fault or event["exit_code"]
        return ("failed", f"{what}: {fault or f'exited with {failed}'}") if failed else ("done", what)
    if kind == "sleeping":
        return "waiting", event["reason"]
    if kind == "woke":
        return ("failed", f"{step}: {event['reason']}") if event["reason"] else ("done", f"{step} (wait)")
    if kind == "autopilot":
        return "autopilot", f"{step}: {event['option'] or 'assumed the proposals'}"
    if kind == "notice" or (kind, event.get("kind")) == ("activity", "notice"):
        return "note", f"{step}: {event['text']}"
    if kind == "stopped":
        return "stopped", step
    word = {"step_failed": "failed", "mending": "mending"}.get(kind)
    return (word, f"{step}: {event['reason']}") if word else None
