"""Who waits in a run, and what is at work in it, at one moment."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from maestroctl.core.run import gates, node_types, occasions
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import PAUSED, RUNNING, WANTS, State
from maestroctl.core.workflow.model import Flow, Gate
from maestroctl.frontends.web.recording import Moment, Recording
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system.project import drivers
from maestroctl.verbs.inspect import activity, needs
from maestroctl.verbs.inspect.activity import Activity


class Standing(NamedTuple):
    steps: dict[str, Activity]
    needs: list[dict[str, Json]]  # the past has none, since nobody can answer it
    is_driven: bool

    def status(self, state: State) -> str:
        """The run's, as the list has it."""
        if state.status != RUNNING:
            return state.status
        if any(need["kind"] == needs.HALTED for need in self.needs):
            return needs.HALTED
        statuses = {each.status for each in self.steps.values()}
        return (
            activity.WAITING
            if self.needs or activity.WAITING in statuses
            else activity.liveliest(statuses or [RUNNING])
        )

    def rows(self, moment: Moment) -> Iterator[dict[str, Json]]:
        """The open steps, first those that need a person."""
        own = {need["step"]: need for need in self.needs if need["kind"] != PAUSED}
        for path, each in sorted(self.steps.items(), key=lambda row: row[1].status != activity.WAITING):
            need = own.get(path)
            question = need["why"] if need else moment.flow and _question(moment.flow, moment.state, path)
            yield {"step": path, **each._asdict(), "question": question, "need": need}


def now(recording: Recording, watched: object) -> Standing:
    context, state, found = recording.context, recording.state, recording.needs(watched)
    asking = [need.step for need in found if need.step and need.kind != PAUSED]
    steps = activity.of_run(context.project, state, asking, is_held=any(need.stops_all for need in found))
    return Standing(steps, [need.row(context) for need in found], drivers.is_driven(context.project, state.slug))


def then(state: State) -> Standing:
    """The past is not held against today's files and processes."""
    asking = [each.step for each in occasions.standing(state)] if state.status == RUNNING else []
    return Standing(activity.of_ledger(state, asking, is_held=state.status == PAUSED or bool(state.hold)), [], False)


def _question(flow: Flow, state: State, path: str) -> str | None:
    """What a step asks where that is no need: in the past, or behind a pause, a halt or a hold."""
    question = state.hold if state.hold and state.hold.step == path else state.questions.get(path)
    if question:
        return clip(gates.recovery_prompt(question), needs.MAX_WHY)
    attempt = state.attempts.get(path)
    if attempt is None or WANTS[attempt.wants].who != "person":
        return None
    location = location_at(flow, path)
    if isinstance(location.node, Gate):
        return clip(gates.prompt(state, location, location.node), needs.MAX_WHY)
    return clip(node_types.named(attempt.wants).prompt(attempt), needs.MAX_WHY)
