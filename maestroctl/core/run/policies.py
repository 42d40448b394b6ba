"""Policies at run time. `validate` has proved them for the graph; what is left is what people can do to a run.

They may not skip a required step. And `rebase` can put a run on a graph that it did not come by, so each guarded step
is checked again as it is entered.
"""

from __future__ import annotations

from maestroctl.core.run.locations import branch_path, location_at
from maestroctl.core.run.state import CANCELLED, DONE, FAILED, FINISHED, PENDING
from maestroctl.core.workflow.model import PERSON, split_branch
from maestroctl.core.workflow.requirements import forbids_skipping, names, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.workflow.model import Flow, Policy


def is_met(state: State, requirement: str, before: int | None = None) -> bool:
    """Whether a success or a person's choice stands, in every item where a `for_each` is meant, since before a tick."""
    path, option = split(requirement)
    paths = _in_every_item(state, path)
    return paths is not None and all(_stands(state.steps.get(each), option, before) for each in paths)


def _in_every_item(state: State, path: str) -> list[str] | None:
    """The steps that a policy's path means. None while a `for_each` on the way has not succeeded."""
    *folders, last = path.split("/")
    prefixes = [""]
    for folder in folders:
        inside = [_sequences(state, prefix + folder) for prefix in prefixes]
        if None in inside:
            return None
        prefixes = [prefix for each in inside for prefix in each or ()]
    return [prefix + last for prefix in prefixes]


def _sequences(state: State, path: str) -> list[str] | None:
    step = state.steps.get(path)
    if step is None or not step.iterates:
        return [path + "/"]
    return [branch_path(path, name) + "/" for name in step.branches] if step.status == DONE else None


def _stands(step: Step | None, option: str | None, before: int | None) -> bool:
    if step is None or step.status != DONE or (before is not None and step.order > before):
        return False
    if step.type != "gate":
        return option is None
    return step.outputs["by"] == PERSON and option in (None, step.outputs["choice"])


def unmet(state: State, location: StepLocation, before: int | None = None, *, is_format_1: bool = False) -> str | None:
    """The first requirement of this step that does not hold, with its whole path."""
    for requirement in _requirements(location):
        if not is_met(state, requirement, before) or (not is_format_1 and _is_lost(state, requirement, location)):
            return requirement
    return None


def _is_lost(state: State, requirement: str, guarded: StepLocation) -> bool:
    """Whether a required step lies in a branch that went on to fail, or was cancelled. Inside it, the step counts."""
    paths = _in_every_item(state, split(requirement)[0]) or ()
    around = (path[: end + 1] for path in paths for end, char in enumerate(path) if char == "]")
    others = (branch for branch in around if not guarded.path.startswith(branch))
    return any(state.frames[branch].status in (FAILED, CANCELLED) for branch in others)


def is_guarded(location: StepLocation) -> bool:
    return any(_requirements(location))


def required_paths(state: State, location: StepLocation) -> list[str]:
    """The steps that policies require of this one."""
    return [path for each in _requirements(location) for path in _in_every_item(state, split(each)[0]) or ()]


def broken(flow: Flow, state: State) -> Iterator[tuple[str, str]]:
    """Each step that is running or stands, with a requirement that did not hold when it began."""
    for path, step in state.steps.items() if flow.has_policies else ():
        if step.status not in (PENDING, CANCELLED) and (
            requirement := unmet(state, location_at(flow, path), step.order, is_format_1=not state.id)
        ):
            yield path, requirement


def may_skip(sequence: Sequence, path: str) -> bool:
    """Whether every policy lets a person skip this step or branch of the sequence."""
    return not any(forbids_skipping(policy, parts) for policy, parts in _policies(sequence, path))


def is_required(location: StepLocation) -> bool:
    around = _policies(location.sequence, location.path)
    return any(names(split(requirement)[0], parts) for policy, parts in around for requirement in policy.requires)


def way_back(state: State, location: StepLocation) -> StepLocation:
    """Where to meet a step's requirement: at the required step if the run has passed it, else from the start."""
    requirement = split(unmet(state, location) or location.path)[0]
    shared = next(outer for outer in location.sequence.outward() if requirement.startswith(outer.prefix))
    node_id = split_branch(requirement[len(shared.prefix) :].split("/")[0])[0]
    step = state.steps.get(shared.prefix + node_id)
    return shared.location(node_id if step and step.status in FINISHED else shared.start)


def _requirements(location: StepLocation) -> Iterator[str]:
    for policy, parts in _policies(location.sequence, location.path):
        if names(policy.step, parts):
            above, guarded = location.path.split("/")[: -len(parts)], policy.step.split("/")
            for requirement in policy.requires:
                required, shared = requirement.split("/"), 0
                while shared + 1 < min(len(required), len(guarded)) and required[shared] == guarded[shared]:
                    shared += 1
                yield "/".join([*above, *parts[:shared], *required[shared:]])  # in the same item of a `for_each`


def _policies(sequence: Sequence, path: str) -> Iterator[tuple[Policy, list[str]]]:
    """The policies of each file around a path, with the path as seen from that file."""
    for outer in sequence.outward():
        for policy in outer.workflow.policies if outer.branch is None else ():
            yield policy, path[len(outer.prefix) :].split("/")
