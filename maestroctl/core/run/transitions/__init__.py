"""The working context of one `apply`: the new state, the trace so far, and the agenda of moves still to make."""

from __future__ import annotations

from maestroctl.core.run.events import Move
from maestroctl.core.run.state import RUNNING, Question
from maestroctl.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from maestroctl.core.run.events import Event
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import Sequence
    from maestroctl.core.run.state import Frame, State
    from maestroctl.core.workflow.model import Flow

MAX_MOVES = 100_000  # nested lists multiply, and each level is within its own limit


class TooManyMoves(Refused):
    def __init__(self) -> None:
        hint = "Use shorter `for_each` lists, or set `max_parallel` on the outer one."
        super().__init__("limit", f"going on would make more than {MAX_MOVES:,} moves at once", hint)


class Transition:
    def __init__(
        self, flow: Flow, state: State, event: Event, files: Files, overrun: TooManyMoves | None = None
    ) -> None:
        self.flow = flow
        self.state = state
        self.files = files
        self.at = event.at
        self.call = event.call or event.seq
        self.is_format_1 = not event.chain  # such an event is replayed under the rules that it was recorded by
        self.overrun = overrun  # what ended a first try at this event. This one takes the result, and enters no step
        self.trace: list[Move] = []
        self.entered: set[str] = set()
        self.laps = 0  # entries of steps that this same event had entered before
        self._agenda: list[tuple[str, Frame, Callable[[], None]]] = []
        self._moves = 0

    def record(self, did: str, step: str, **details: Any) -> None:
        self.trace.append(Move(did=did, step=step, **details))

    def ask(self, kind: str, path: str, reason: str) -> None:
        claim = self.state.next_claim()
        self.state.questions[path] = Question(kind=kind, step=path, claim=claim, reason=reason, order=self.state.tick)
        self.record("ask", path, by=kind, reason=reason if kind == "policy" else None)

    def count_moves(self, moves: int) -> None:
        self._moves += moves
        if self._moves > MAX_MOVES and not self.overrun:
            raise TooManyMoves

    def later(self, sequence: Sequence, move: Callable[[], None]) -> None:
        """Put a move of this sequence on the agenda. The newest goes first, so one branch settles at a time."""
        self.count_moves(1)
        self._agenda.append((sequence.path, self.state.frames.edit(sequence.path), move))

    def run_agenda(self) -> None:
        """Make the moves. One is dropped if its sequence has been stopped, or begun afresh, while it waited.

        A row that was edited before must be edited anew, to change it afterwards.
        """
        while True:
            while self._agenda:
                path, frame, move = self._agenda.pop()
                if self.state.frames.get(path) is frame and frame.status == RUNNING:
                    move()
            self.state.settle()
            if not (self._release_setups() or self.share_out_slots()):
                return

    def _release_setups(self) -> bool:
        if not self.state.worktrees:
            return False
        from maestroctl.core.run.transitions import setups

        return setups.release(self)

    def share_out_slots(self) -> bool:
        """Returns whether that may have put moves on the agenda."""
        state = self.state
        if self.is_format_1 or len(state.frames) == 1:
            return False
        may_rest = state.steps.has_any("queue") and (state.questions or state.waits_for("person"))
        if not (may_rest or any(map(state.steps.has_any, ("resting", "returning")))):
            return False
        from maestroctl.core.run.transitions import slots

        return slots.share_out(self)
