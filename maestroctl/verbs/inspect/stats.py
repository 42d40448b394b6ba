"""`stats`: what the project's ledgers say of each workflow. It works whatever has become of the workflow's files."""

from __future__ import annotations

import os
from collections import defaultdict

from maestroctl.core.run import ledger
from maestroctl.core.run.ledger.statistics import Cause, WorkflowSums
from maestroctl.core.run.locations import find_location
from maestroctl.errors import Problem
from maestroctl.record import Json
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning


def stats(context: Context, verb: inspect.Stats) -> dict[str, Json]:
    file = verb.workflow and Library(context.project).find_typed(verb.workflow)
    sums: dict[str, WorkflowSums] = defaultdict(WorkflowSums)
    skipped = []
    for slug in slugs(context.project, or_lost=True):
        try:
            state = RunStore(context.project, slug).load()
            if verb.workflow is None or (state.workflow == file if file else _is_named(state.workflow, verb.workflow)):
                state.steps.check_lines()  # a fault must show before anything is counted
                events = [ledger.event_of(line) for line in ledger.event_lines(state)]
                sums[state.workflow].add(state, events)
        except (Problem, OSError) as fault:
            skipped.append({"slug": slug, "reason": str(fault)})
    if verb.workflow is not None and not sums:
        pinning.find_workflow(context, verb.workflow)  # raises, unless there is such a file
    return {"workflows": [_report(context, name, sums[name]) for name in sorted(sums)], "skipped": skipped}


def _is_named(file: str, typed: str) -> bool:
    """For a workflow whose file has gone."""
    return typed in (file, os.path.splitext(os.path.basename(file))[0])


def _report(context: Context, workflow: str, sums: WorkflowSums) -> dict[str, Json]:
    sent_back = [
        {**cause._asdict(), "when": _condition(context, sums, cause), "times": times, "runs": sums.runs_with[cause]}
        for cause, times in sums.causes.most_common()
    ]
    return {"workflow": workflow, **sums.dump(), "sent_back": sent_back}


def _condition(context: Context, sums: WorkflowSums, cause: Cause) -> str | None:
    """That of the route, as a run that took it had pinned it."""
    if cause.route is None:
        return None
    slug, pin, path = sums.examples[cause]
    store = RunStore(context.project, slug)
    flow = pinning.read_pinned(store, store.find().state, pin)
    location = flow and find_location(flow, path)
    routes = getattr(location and location.node, "routes", [])[cause.route - 1 : cause.route]
    return " ".join(routes[0].when.split()) if routes and routes[0].when else None
