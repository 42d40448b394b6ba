"""Who answers a gate: the person at the terminal, or a script when there is none."""

from __future__ import annotations

import select
import sys
from typing import Protocol

from maestroctl.frontends.cli.demo import transcript
from maestroctl.record import Json


class Person(Protocol):
    def choose(self, gate: Json) -> str:
        """The id of one of the gate's options."""

    def type_text(self, request: Json) -> str:
        """The text that the chosen option asks for."""


class AtTerminal:
    """Asks until it has an answer that the engine will take. Raises EOFError at Ctrl-D."""

    def choose(self, gate: Json) -> str:
        ids: list[str] = [option["id"] for option in gate["options"]]
        meanings = {word: id_ for number, id_ in enumerate(ids, 1) for word in (id_, str(number))}
        question = f"Your choice ({', '.join(ids)}):"
        while (entry := _read(question).lower()) not in meanings:
            question = f"Type a number from 1 to {len(ids)}, or one of {', '.join(ids)}:"
        return meanings[entry]

    def type_text(self, request: Json) -> str:
        question = f"Your {request['field']}:"
        while not (text := _read(question)):
            question = f"It cannot be empty. Your {request['field']}:"
        return text


class StandIn:
    def choose(self, gate: Json) -> str:
        """Choose at a gate. It never retries a failed step: scripted workers would fail the same way for ever."""
        option: str = "abort" if "synthesized" in gate else gate["options"][0]["id"]
        transcript.speak("script", [f"Stdin is not a terminal, so the script answers for you: {option}"])
        return option

    def type_text(self, request: Json) -> str:
        """It has nothing to say, which is as if the input had ended."""
        raise EOFError


def _read(question: str) -> str:
    transcript.prompt(question)
    # Python does not act on a Ctrl-C that comes just before a read until that read returns, so never block for long.
    while not select.select([sys.stdin], [], [], 0.2)[0]:
        pass
    line = sys.stdin.buffer.readline()
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip()
