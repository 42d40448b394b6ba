"""The person at the terminal. Questions go to stderr, and answers are lines of stdin."""

from __future__ import annotations

import os
import select
import termios
from contextlib import suppress
from threading import Event

from maestroctl.core.workflow.model import RELAYED, TERMINAL
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.headless.progress import Progress
from maestroctl.frontends.cli.terminal import ERR, paint, printable
from maestroctl.headless.driver.contract import Question
from maestroctl.system.project import leads

MAX_UNASKED = 200  # lines of a question's papers
_FOR_ALL = "?"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def way_of_this_terminal() -> str:
    """What is typed into a terminal that an agent's host has opened is that agent's word."""
    return RELAYED if leads.in_environment() else TERMINAL


class AtTerminal:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.has_left = False

    def ask(self, question: Question, withdrawn: Event) -> str | None:
        if self.has_left:
            return None
        with self.progress.standing_back(), suppress(OSError, termios.error):  # the terminal has hung up
            termios.tcflush(0, termios.TCIFLUSH)  # what was typed before the question is no answer to it
            terminal.write("\n".join([*_papers(question, MAX_UNASKED), *shown(question)]), ERR)
            while (typed := self._read(withdrawn)) is not None:
                if typed == _FOR_ALL and question.papers:
                    terminal.write("\n".join([*_papers(question, None), *shown(question)]), ERR)
                elif answer := meant(question, typed):
                    return answer
                else:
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


def _papers(question: Question, most: int | None) -> list[str]:
    """Each line stands behind a rule, so that no file's text can pass for the question."""
    rows = []
    for paper in question.papers:
        styles = {} if paper.kind in ("file", "value") else _DIFF_STYLES
        rows += [("", ""), (paper.title, "bold"), *((f"| {line}", styles.get(line[:1], "")) for line in paper.lines)]
    texts = [(printable(text.expandtabs()), style) for text, style in rows[:most]]
    if len(texts) < len(rows):
        texts.append((f"{len(rows) - len(texts):,} more lines are left out.", "yellow"))
    return [paint(text, style, ERR) if style else text for text, style in texts]


def shown(question: Question) -> list[str]:
    text = [printable(row.expandtabs()) for row in question.text.strip().split("\n")]
    options = [f"  {number}. {printable(option.label)}" for number, option in enumerate(question.options, 1)]
    title = paint(printable(f"{question.step} asks:"), "bold", ERR)
    if options:
        options = ["", *options, paint(_how(question), "dim", ERR)]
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
    if sum(len(paper.lines) + 2 for paper in question.papers) > MAX_UNASKED:
        ways.append(f"{_FOR_ALL} to see all that there is to read")
    return f"Type {', or '.join(ways)}."
