"""What a run's state asks of people, and its end. `verbs/inspect/needs.py` adds what only the files show."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.state import PAUSED, RUNNING, WANTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import Outline, Question, State

RECOVERY = "recovery"


class Occasion:
    """A reason to tell a person. Its `id` is the same in every clone for as long as it stands, and is never reused."""

    def __init__(self, state: State, kind: str, name: object, step: str = "", question: Question | None = None) -> None:
        self.kind = kind  # RECOVERY, what an attempt wants, or the status of a run that is paused or over
        self.id = f"{state.id or state.epoch}-{kind}-{name}"
        self.step = step
        self.question = question


def standing(state: State, hold: Question | None = None) -> list[Occasion]:
    """Oldest first. An end, a pause or a hold hides all else. `hold` is one that the ledger does not have yet."""
    if state.is_over:
        return [Occasion(state, state.status, state.tick)]
    if state.status == PAUSED:
        choice = pausing(state)
        return [Occasion(state, PAUSED, choice.seq if choice else 0, getattr(choice, "step", ""))]
    if hold := state.hold or hold:
        return [Occasion(state, RECOVERY, hold.claim, hold.step, hold)]
    return [occasion for path in state.cursors if (occasion := _at(state, path))]


def may_stand(outline: Outline) -> bool:
    """False only if nothing is `standing`."""
    if outline.status != RUNNING or outline.hold or outline.questions:
        return True
    return any(WANTS[attempt.wants].who == "person" for _, attempt in outline.attempts.items())


def _at(state: State, path: str) -> Occasion | None:
    """A gate or an interview is one occasion for each visit, whatever claims it goes through. Each vote begins one."""
    if question := state.questions.get(path):
        return Occasion(state, RECOVERY, question.claim, path, question)
    attempt = state.attempts[path]
    if WANTS[attempt.wants].who != "person":
        return None
    latest_vote = [vote.seq for vote in state.steps[path].votes[-1:]]
    return Occasion(state, attempt.wants, "-".join(map(str, [attempt.order, *latest_vote])), path)


def pausing(state: State) -> Event | None:
    """The choice that paused the run. No other can have come since."""
    return _latest(state, '"event": "chose"', lambda event: event.event == "chose")


def raising(state: State, question: Question) -> Event | None:
    """The event that raised a recovery gate, or brought a hold into the ledger."""

    def raises(event: Event) -> bool:
        if event.hold and event.hold.claim == question.claim:
            return True
        return any((move.did, move.step, move.by) == ("ask", question.step, question.kind) for move in event.trace)

    return _latest(state, f'"{question.kind}"', raises)


def _latest(state: State, mark: str, is_it: Callable[[Event], bool]) -> Event | None:
    """Only lines that hold the mark are decoded."""
    events: Iterator[Event] = (ledger.event_of(line) for line in reversed(ledger.event_lines(state)) if mark in line)
    return next(filter(is_it, events), None)
