"""`stats`: what the project's ledgers say of each workflow. It works whatever has become of the workflow's files."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Callable

from maestroctl.core.run import ledger
from maestroctl.core.run.ledger.statistics import Way, WorkflowSums
from maestroctl.core.run.locations import find_location
from maestroctl.errors import Problem
from maestroctl.record import Json
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning

_CAUSES = {
    "check": "its check refused the work",
    "failure": "an attempt failed",
    "reset": "a person reset the run",
    "on_fail": "it failed",
    "on_timeout": "its time ran out",
    "on_exhausted": "it had used all its visits",
    "next": "its `next` leads back",
}


def stats(context: Context, verb: inspect.Stats) -> dict[str, Json]:
    sums, skipped = gather(context, meant_by(context, verb.workflow) if verb.workflow is not None else lambda _: True)
    if verb.workflow is not None and not sums:
        pinning.find_workflow(context, verb.workflow)  # raises, unless there is such a file
    return {"workflows": [report(context, name, sums[name]) for name in sorted(sums)], "skipped": skipped}


def gather(context: Context, is_wanted: Callable[[str], bool]) -> tuple[dict[str, WorkflowSums], list[Json]]:
    """The sums by workflow, and the runs that cannot be read."""
    sums: dict[str, WorkflowSums] = defaultdict(WorkflowSums)
    skipped: list[Json] = []
    for slug in slugs(context.project, or_lost=True):
        try:
            state = RunStore(context.project, slug).load()
            if is_wanted(state.workflow):
                state.steps.check_lines()  # a fault must show before anything is counted
                events = [ledger.event_of(line) for line in ledger.event_lines(state)]
                sums[state.workflow].add(state, events)
        except (Problem, OSError) as fault:
            skipped.append({"slug": slug, "reason": str(fault)})
    return sums, skipped


def meant_by(context: Context, typed: str) -> Callable[[str], bool]:
    """Whether a run's workflow is the one that was typed. Its file may have gone."""
    if found := Library(context.project).find_typed(typed):
        return lambda file: file == found
    return lambda file: typed in (file, os.path.splitext(os.path.basename(file))[0])


def report(context: Context, workflow: str, sums: WorkflowSums) -> dict[str, Json]:
    sent_back = []
    for cause, times in sums.causes.most_common():
        when = _condition(context, sums, cause)
        counts = {"times": times, "runs": sums.runs_with[cause]}
        sent_back.append({**cause._asdict(), "when": when, "why": when or _why(cause), **counts})
    return {"workflow": workflow, **sums.dump(), "sent_back": sent_back}


def _why(cause: Way) -> str:
    if cause.route:
        return f"route {cause.route}"
    if cause.option:
        return f"`{cause.option}` was chosen" + ("" if cause.by == "options" else f" at its `{cause.by}` gate")
    return _CAUSES.get(cause.by, cause.by)


def _condition(context: Context, sums: WorkflowSums, cause: Way) -> str | None:
    """That of the route, as a run that took it had pinned it."""
    if cause.route is None:
        return None
    slug, pin, path = sums.examples[cause]
    store = RunStore(context.project, slug)
    flow = pinning.read_pinned(store, store.find().state, pin)
    location = flow and find_location(flow, path)
    routes = getattr(location and location.node, "routes", [])[cause.route - 1 : cause.route]
    return " ".join(routes[0].when.split()) if routes and routes[0].when else None
