"""What the demo shows: a heading for each step, and under it who did what."""

from __future__ import annotations

import os
from itertools import dropwhile

from maestroctl.core.run import showing
from maestroctl.core.run.events import Ran
from maestroctl.core.run.state import Tested
from maestroctl.core.run.tested.telling import counts_line
from maestroctl.frontends.cli.terminal import ERR, paint, printable, write
from maestroctl.record import Json
from maestroctl.syntax.values import as_text
from maestroctl.verbs import registry

_MARGIN = 11  # the column of the speakers' names
_SHOWN_FLAGS = ("--workflow", "--step")


def opening(bug: str) -> None:
    write(paint("Maestro demo", "bold") + ": the `fix` workflow mends a bug in a scratch git repository.")
    write("Scripted workers stand in for the model. The engine and the tests are real.")
    write("The lead only relays: each call to the engine tells it what to do next.")
    heading("bug", bug)


def gap() -> None:
    write("")


def heading(step: str, text: str) -> None:
    write(f"\n{paint(step, 'bold')}{' ' * max(_MARGIN - len(step), 1)}{printable(text)}")


def speak(speaker: str, lines: list[str]) -> None:
    """The lines are printable already, and may be painted."""
    for line in lines:
        write((paint(_margin(speaker), "cyan") + line).rstrip())
        speaker = ""


def _margin(speaker: str) -> str:
    return f"  {speaker}".ljust(_MARGIN) if speaker else " " * _MARGIN


def call(argv: list[str]) -> None:
    """The verb and what it is about. The whole command would fill two lines."""
    verb, *words = dropwhile(lambda word: not registry.find(word), argv)
    flags = [f"{flag} {value}" for flag, value in zip(words, words[1:]) if flag in _SHOWN_FLAGS]
    speak("lead", [paint(" ".join(["maestroctl", verb, *flags, "..."]), "dim")])


def command(arguments: list[str]) -> None:
    write("\n" + paint(" ".join(["$ maestroctl", *arguments]), "bold"))


def work(diff: str, outputs: dict[str, Json]) -> None:
    lines = []
    for line in map(printable, diff.split("\n")):
        if line.startswith("+++ b/"):
            lines.append(f"edited {line.partition('/')[2]}")
        elif line.startswith(("+", "-")) and not line.startswith("--- a/") and line[1:]:
            lines.append(paint(line, "green" if line[0] == "+" else "red"))
    lines += [printable(f"{name}: {as_text(value)}") for name, value in outputs.items() if value != ""]
    speak("worker", lines)


def script(event: Ran) -> None:
    if not event.check:
        heading(event.step, "A script step: no model has a say in its result.")
    what = "checked that this very test fails" if event.check else "ran the tests"
    speak("engine", [f"{what}: {paint(counts_line(event.tests or Tested()), 'red' if event.exit_code else 'green')}"])


def question(gate: Json) -> None:
    heading(gate["step"], "A gate: the run waits for a person.")
    lines = [line for line in showing.without_pointer(gate["prompt"]).split("\n") if line]
    for number, option in enumerate(gate["options"], 1):
        lines.append(f"  {number}. {option['label']}" + (f": {option['description']}" if option["description"] else ""))
    for line in lines:
        write(f"  {paint('|', 'yellow')} {printable(line)}")


def prompt(text: str) -> None:
    """On stderr, so that it is seen even when the transcript goes to a file."""
    os.write(ERR, f"{paint(_margin('you'), 'yellow', ERR)}{text} ".encode())
