"""The stage checklist. The stages are a workflow's subworkflow and parallel nodes, or the steps of a flat one."""

from __future__ import annotations

from maestroctl.core.run.locations import Sequence
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import DONE, ROOT, SKIPPED
from maestroctl.syntax.template import render_text
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import State
    from maestroctl.core.workflow.model import Flow

MAX_SERVED = 16  # an action carries only the stages around the active one


def is_all_changed_by(event: Event) -> bool:
    return hasattr(event, "pin") or any(move.did == "close" and move.step == ROOT for move in event.trace)


def moved_by(flow: Flow, event: Event) -> set[str]:
    """The stages whose status it may have changed."""
    stages = flow.workflow.stages and [*flow.workflow.stages, *flow.workflow.cleanups]
    moved = {move.step for move in event.trace if move.did in ("enter", "go", "reset") and "/" not in move.step}
    moved.update(name for move in event.trace if "/" not in move.step for name in move.steps)
    return moved.intersection(stages) if stages else moved


def checklist(flow: Flow, state: State, limit: int | None = None, only: set[str] | None = None) -> list[dict[str, str]]:
    stages, cursor = flow.workflow.stages or list(flow.workflow.nodes), state.frames[ROOT].cursor
    stages = [*stages, *flow.workflow.cleanups]
    start, stop = 0, len(stages)
    if limit and stop > limit:
        here = stages.index(cursor) if cursor in stages else sum(stage in state.steps for stage in stages)
        start = max(min(here - limit // 4, stop - limit), 0)
        stop = start + limit
    if only and stop - start == len(stages):  # else the lead's list may lack some
        stages = [stage for stage in stages if stage in only]
    values = Values(state, Sequence.root(flow))
    rows = []
    for stage in stages[start:stop]:
        step, label = state.steps.get(stage), flow.workflow.top_level[stage].label
        # In a run that is done, a stage that a loop has reset will not come again.
        status = "completed" if step and (step.status in (DONE, SKIPPED) or state.status == DONE) else "pending"
        content = clip(render_text(label or "", values), 100) or stage
        rows.append(
            {
                "content": content + (" (skipped)" if step and step.status == SKIPPED else ""),
                "status": "in_progress" if stage == cursor and not state.is_over else status,
            }
        )
    if start > 0:
        rows.insert(0, {"content": f"{start:,} earlier stages", "status": "completed"})
    if stop < len(stages):
        rows.append({"content": f"{len(stages) - stop:,} more stages", "status": "pending"})
    return rows
