"""What the demo shows: a heading for each step, and under it who did what."""

from __future__ import annotations

import os

from maestroctl.core.run.events import Ran
from maestroctl.core.run.tested.telling import counts_line
from maestroctl.frontends.cli.terminal import ERR, paint, printable, write
from maestroctl.record import Json

_MARGIN = 11  # the column of the speakers' names


def opening() -> None:
    write(paint("Maestro demo", "bold") + ": one change in a scratch git repository, from request to proof.")
    write("Scripts stand in for the agents, and they are careless on purpose.")
    write("The engine, the tests and the proof are real.")


def request(words: str) -> None:
    heading("request", f"/maestro {words}")


def heading(step: str, text: str) -> None:
    write(f"\n{paint(step, 'bold')}{' ' * max(_MARGIN - len(step), 1)}{printable(text)}")


def speak(speaker: str, lines: list[str]) -> None:
    """The lines are printable already, and may be painted."""
    for line in lines:
        write((paint(_margin(speaker), "cyan") + line).rstrip())
        speaker = ""


def _margin(speaker: str) -> str:
    return f"  {speaker}".ljust(_MARGIN) if speaker else " " * _MARGIN


def command(arguments: list[str]) -> None:
    write("  " + paint(" ".join(["$ maestroctl", *arguments]), "bold"))


def report(text: str, exit_code: int) -> None:
    """What `verify` printed. Where it has findings, the evidence above them has been shown before."""
    _, title, findings = text.partition("Findings\n")
    *lines, verdict = filter(None, (title + findings or text).splitlines())
    for line in lines:
        write(f"  {printable(line)}")
    write("  " + paint(printable(verdict), "red" if exit_code else "green"))


def work(diff: str, words: str = "") -> None:
    lines = []
    for line in map(printable, diff.split("\n")):
        if line.startswith("+++ b/"):
            lines.append(f"edited {line.partition('/')[2]}")
        elif line.startswith(("+", "-")) and not line.startswith("--- a/") and line[1:]:
            lines.append(paint(line, "green" if line[0] == "+" else "red"))
    speak("worker", [*lines, f'"{words}"'] if words else lines)


def script(label: str, event: Ran) -> None:
    """A script is shown if it ran tests, or if the engine did not accept its result."""
    if event.tests:
        speak("engine", [f"{printable(label)}: {counts_line(event.tests)}"])
    for move in event.trace:
        if move.did == "finish" and move.status == "failed":
            caught(move.reason or "")


def caught(reason: str) -> None:
    speak("engine", [paint(f"CAUGHT {printable(reason)}", "red")])


def question(gate: Json) -> None:
    """The gate's own text goes on with the diff and the tests, which have just been shown."""
    heading(gate["step"], gate["prompt"].partition("\n")[0])
    speak(
        "", ["   ".join(f"{number}. {printable(option['label'])}" for number, option in enumerate(gate["options"], 1))]
    )


def prompt(text: str) -> None:
    """On stderr, so that it is seen even when the transcript goes to a file."""
    os.write(ERR, f"{paint(_margin('you'), 'yellow', ERR)}{text} ".encode())
