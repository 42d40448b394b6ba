"""The person at the terminal. Questions go to stderr, and answers are lines of stdin."""

from __future__ import annotations

import os
import select
import termios
from contextlib import suppress
from threading import Event

from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.headless.progress import Progress
from maestroctl.frontends.cli.terminal import ERR, paint, printable
from maestroctl.headless.driver.contract import Question


class AtTerminal:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.has_left = False

    def ask(self, question: Question, withdrawn: Event) -> str | None:
        if self.has_left:
            return None
        with self.progress.standing_back(), suppress(OSError, termios.error):  # the terminal has hung up
            termios.tcflush(0, termios.TCIFLUSH)  # what was typed before the question is no answer to it
            terminal.write("\n".join(shown(question)), ERR)
            while (typed := self._read(withdrawn)) is not None:
                if answer := meant(question, typed):
                    return answer
                terminal.write(f"{_how(question)} Ctrl-D leaves it for later.", ERR)
            terminal.write("", ERR)
        return None

    def _read(self, withdrawn: Event) -> str | None:
        terminal.write("> ", ERR, end="")
        typed = b""
        while not typed.endswith(b"\n") or select.select([0], [], [], 0)[0]:  # a paste has several lines
            if withdrawn.is_set():
                return None
            if select.select([0], [], [], 0.1)[0]:
                if not (more := os.read(0, 4096)):
                    self.has_left = True
                    return None
                typed += more
        return typed.decode(errors="replace").strip()


def shown(question: Question) -> list[str]:
    text = [printable(row.expandtabs()) for row in question.text.strip().split("\n")]
    options = [f"  {number}. {printable(option.label)}" for number, option in enumerate(question.options, 1)]
    title = paint(printable(f"{question.step} asks:"), "bold", ERR)
    if options:
        options.append(paint(_how(question), "dim", ERR))
    return ["", title, *text, *options]


def meant(question: Question, typed: str) -> str | None:
    """An option's id, for its number or its id. A number that is no option's is taken for a slip."""
    ids = {word: option.id for n, option in enumerate(question.options, 1) for word in (option.id.lower(), str(n))}
    is_text = question.free and not (question.options and typed.isdigit())
    return ids.get(typed.lower()) or (typed if is_text else None)


def _how(question: Question) -> str:
    ways = [f"a number from 1 to {len(question.options)}"] if question.options else []
    if question.free:
        ways.append("your own words")
    return f"Type {', or '.join(ways)}."
