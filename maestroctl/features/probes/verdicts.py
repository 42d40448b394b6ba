"""Hold what was recorded of a probe's workers against its route."""

from __future__ import annotations

import operator
from typing import Callable, Iterator, NamedTuple

from maestroctl.features.probes.records import Recorder, Worker
from maestroctl.features.probes.wanted import Route

VERIFIED, UNVERIFIED, MISMATCH = "verified", "unverified", "mismatch"
_WORST_FIRST = (MISMATCH, UNVERIFIED, VERIFIED)


class Verdict(NamedTuple):
    status: str
    detail: str


def worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))


def judge(recorder: Recorder, version: str, role: str, route: Route, workers: list[Worker]) -> Verdict:
    """Every worker that had the probe must pass, so a second try does not hide the first."""
    if not workers:
        return Verdict(UNVERIFIED, f"{recorder.TITLE} has recorded no subagent with this probe")
    if faults := [fault for worker in workers for fault in _faults(recorder, version, role, route, worker)]:
        status = worst(faults).status
        return Verdict(status, "; ".join(dict.fromkeys(fault.detail for fault in faults if fault.status == status)))
    model, effort = workers[0].turns[0]
    ran_on = f"{model} at {effort} effort" if effort else model
    return Verdict(VERIFIED, f"ran on {ran_on}, in a fresh context")


def _faults(recorder: Recorder, version: str, role: str, route: Route, worker: Worker) -> Iterator[Verdict]:
    if not worker.is_fresh:  # its record then has the lead's turns too
        yield Verdict(MISMATCH, "it inherited the lead's conversation")
        return
    if worker.role != role:
        yield Verdict(UNVERIFIED, f"it was not started as `{role}`, so that role's file was not tried")
    if worker.version != version:
        yield Verdict(UNVERIFIED, f"its record is not from {recorder.TITLE} {version}")
    if not worker.is_whole:
        yield Verdict(UNVERIFIED, "its record is too long to be a probe's")
    if not (worker.has_answered and worker.turns):
        yield Verdict(UNVERIFIED, "no finished turn of it is recorded")
    for turn in worker.turns:
        if turn.model is None:
            yield Verdict(UNVERIFIED, "its model is not recorded")
        if turn.effort is None and route.effort:
            yield Verdict(UNVERIFIED, "its effort is not recorded")
        yield from _difference("model", turn.model, route.model, recorder.is_model)
        yield from _difference("effort", turn.effort, route.effort, operator.eq)


def _difference(
    what: str, recorded: str | None, wanted: str | None, is_same: Callable[[str, str], bool]
) -> Iterator[Verdict]:
    if recorded and wanted and not is_same(recorded, wanted):
        yield Verdict(MISMATCH, f"its {what} was {recorded}, not {wanted}")
