"""The questions that get a person's answer to one waiting step. `run`, `answer` and the MCP server all ask these.

A dialogue is a generator: it yields each question, is sent what the person said, and returns their whole answer.
Nothing is recorded before that, so one that is broken off leaves the step as it was.
"""

from __future__ import annotations

from typing import Callable, Generator, NamedTuple, TypeVar

from maestroctl.core.run.actions import Section
from maestroctl.core.run.events import Chose
from maestroctl.core.run.showing import without_pointer
from maestroctl.core.workflow.model import SIGNED, TERMINAL
from maestroctl.headless.driver.contract import Option, Question
from maestroctl.record import Json
from maestroctl.verbs.answering.waiting import Waiting
from maestroctl.verbs.drive import Next
from maestroctl.verbs.session import Session

A = TypeVar("A")


class Choice(NamedTuple):
    option: str
    text: str | None
    via: str


def at_gate(waiting: Waiting, via: str) -> Generator[Question, str, Choice]:
    action, step = waiting.action, waiting.step
    if action["action"] == "ask_input":
        via = waiting.way_for(action["option"], via)
        return Choice(action["option"], (yield Question(step, action["prompt"], free=True)), via)
    offers = {offer["id"]: offer for offer in action["options"]}
    options = (Option(name, _joined(": ", offer["label"], offer["description"])) for name, offer in offers.items())
    chosen = yield Question(step, action["prompt"], tuple(options))
    via = waiting.way_for(chosen, via)
    wanted = offers[chosen]["input"]
    return Choice(chosen, (yield Question(step, f"Your {wanted}?", free=True)) if wanted else None, via)


def _in_interview(step: str, asked: Json) -> Generator[Question, str, dict[str, Json]]:
    ways = _ways_to_answer(asked)
    said = yield Question(step, _joined("\n", asked["title"], asked["prompt"], asked["why"]), tuple(ways), free=True)
    response = next((response for option, response in ways.items() if option.id == said), {"answer": said})
    return {"defer": (yield Question(step, "Why is it left open?", free=True))} if "defer" in response else response


def _ways_to_answer(asked: Json) -> dict[Option, dict[str, Json]]:
    ways: dict[Option, dict[str, Json]] = {}
    if asked["proposal"]:
        ways[Option("accept", f"{asked['proposal']} (proposed)")] = {"accept": True}
    for number, other in enumerate(asked["alternatives"], 1):
        ways[Option(f"option-{number}", _joined(": ", other["label"], other.get("tradeoff")))] = {"option": number}
    if asked["proposal"]:
        ways[Option("assume", "Go on with the proposal, unconfirmed")] = {"assume": True}
    return {**ways, Option("defer", "Leave it open"): {"defer": ""}}


def _joined(between: str, *texts: str | None) -> str:
    return between.join(filter(None, texts))


class LeftForLater(Exception):
    """The person gave no answer."""


def ask_and_record(
    waiting: Waiting, ask: Callable[[Question], str | None], via: str, key: str | None = None
) -> Chose | None:
    """Ask, and record the answer. Returns the event of a new choice. Raises LeftForLater, or Refused."""
    session = Session(waiting.session.context, Next(slug=waiting.slug, peek=True))
    if waiting.is_interview:
        asked = waiting.action.get("questions", [waiting.action])[0]
        response = _to_its_end(_in_interview(waiting.step, asked), ask)
        waiting.shown.decide(session, {asked["section"]: response}, [], TERMINAL if via == SIGNED else via)
        return None
    return waiting.shown.choose(session, *_to_its_end(at_gate(waiting, via), ask, tuple(waiting.papers())), key)


def _to_its_end(
    dialogue: Generator[Question, str, A], ask: Callable[[Question], str | None], papers: tuple[Section, ...] = ()
) -> A:
    question = next(dialogue)
    question = question._replace(text=without_pointer(question.text), papers=papers)
    while (said := ask(question)) is not None:
        try:
            question = dialogue.send(said)
        except StopIteration as end:
            answer: A = end.value
            return answer
    raise LeftForLater
