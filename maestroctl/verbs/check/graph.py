"""`graph`: a workflow's nodes and edges, and where a run stands on them."""

from __future__ import annotations

import os

from maestroctl.core.run.state import State
from maestroctl.core.workflow.model import Flow
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore
from maestroctl.verbs import check
from maestroctl.verbs.check.outline import Outline
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning


def graph(context: Context, verb: check.Graph) -> dict[str, Json]:
    flow, state = _subject(context, verb)
    file = os.path.basename(Library(context.project).path(flow.entry))
    return {
        "name": flow.workflow.name or os.path.splitext(file)[0],
        **({"slug": state.slug, "status": state.status} if state else {}),
        "start": flow.workflow.start,
        **Outline(state, expand=verb.expand, branches=verb.format != "json").of(flow),
    }


def _subject(context: Context, verb: check.Graph) -> tuple[Flow, State | None]:
    if verb.slug is not None:
        return _pinned(context, verb.slug, verb.workflow)
    if verb.workflow is None:
        raise verb.misuse("graph needs a workflow or --slug")
    return pinning.compile_file(context, pinning.find_workflow(context, verb.workflow)).flow, None


def _pinned(context: Context, slug: str, named: str | None) -> tuple[Flow, State]:
    store = RunStore(context.project, slug)
    state = store.load()
    if named is not None and state.workflow not in (named, Library(context.project).find_typed(named)):
        message = f"`{slug}` is a run of {state.workflow}, not of {show(named)}"
        raise Setup("other_workflow", message, "With --slug, the workflow can be left out.")
    return pinning.read_pinned(store, state) or pinning.verify(context, store, state), state
