"""What the driver does in a thread of its own. Here: running the scripts, and asking a person."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from maestroctl.errors import Refused
from maestroctl.headless.driver import keys
from maestroctl.headless.driver.contract import Option, Question, SetAside
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import GateRecord, RunScript, gate
from maestroctl.verbs.interview import InterviewRecord, answers
from maestroctl.verbs.session import Session
from maestroctl.verbs.session.scripts import Runner

if TYPE_CHECKING:
    from maestroctl.headless.driver.loop import Driver
    from maestroctl.record import Json
    from maestroctl.verbs.drive.agenda import Due


class Activity:
    def __init__(self, driver: Driver, due: Due) -> None:
        self.driver = driver
        self.due = due
        self.address: dict[str, Json] = {"slug": driver.slug, "step": due.step, "claim": due.claim}
        self.withdrawn = threading.Event()

    def run(self) -> None:
        """Do it, and record the result. Raises SetAside or a Problem."""
        raise NotImplementedError

    def withdraw(self) -> None:
        """Have `run` return soon. It does not wait for that."""
        self.withdrawn.set()


class Scripts(Activity):
    """Runs all the scripts that are due, as `run-script` does."""

    def run(self) -> None:
        shared = self.driver.context
        context = Context(shared.project, shared.program, lambda text: None)  # with a store of this thread's own
        session = Session(context, RunScript(**self.address))
        session.load()
        Runner(session, keys.environment_without(self.driver.runtime.KEYS), self.withdrawn).run_all()
        if not session.extras.ran:  # another process may have the script
            self.withdrawn.wait(0.2)


class Asking(Activity):
    """One question. A gate's text, or an interview's next question, is then due in its turn."""

    def __init__(self, driver: Driver, due: Due, action: Json) -> None:
        super().__init__(driver, due)
        self.action = action

    def run(self) -> None:
        ask = {"ask_gate": self._gate, "ask_input": self._text}.get(self.action["action"], self._interview)
        try:
            ask()
        except Refused as refusal:
            self.driver.report("notice", step=self.due.step, text=refusal.message)

    def _ask(self, text: str, options: list[Option], free: bool) -> str:
        said = self.driver.ask(Question(self.due.step, text, tuple(options), free), self.withdrawn)
        if said is None:
            raise SetAside("waits for a person")
        return said

    def _gate(self) -> None:
        options = [Option(o["id"], _joined(": ", o["label"], o["description"])) for o in self.action["options"]]
        chosen = self._ask(self.action["prompt"], options, free=False)
        self.driver.call(gate.gate_record, GateRecord(**self.address, option=chosen))

    def _text(self) -> None:
        text = self._ask(f"Your {self.action['field']}?", [], free=True)
        self.driver.call(gate.gate_record, GateRecord(**self.address, option=self.action["option"], input=text))

    def _interview(self) -> None:
        asked = self.action.get("questions", [self.action])[0]
        ways = _ways_to_answer(asked)
        text = _joined("\n", asked["title"], asked["prompt"], asked["why"])
        said = self._ask(text, list(ways), free=True)
        flags = next((flags for option, flags in ways.items() if option.id == said), {"answer": said})
        if "defer" in flags:
            flags = {"defer": self._ask("Why is it left open?", [], free=True)}
        self.driver.call(answers.record, InterviewRecord(**self.address, section=asked["section"], **flags))


def _ways_to_answer(asked: Json) -> dict[Option, dict[str, Json]]:
    """Each with its flags for `interview-record`."""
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
