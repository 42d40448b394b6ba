"""Policies at run time. `validate` has proved them for the graph; what is left is what people can do to a run.

They may not skip a required step. And `rebase` can put a run on a graph that it did not come by, so each guarded step
is checked again as it is entered.
"""

from __future__ import annotations

from maestroctl.run.sites import site_at
from maestroctl.run.state import CANCELLED, DONE, FINISHED, PENDING
from maestroctl.workflow.model import split_branch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.run.sites import Sequence, Site
    from maestroctl.run.state import State
    from maestroctl.workflow.model import Flow, Policy


def is_met(state: State, requirement: str) -> bool:
    """Whether a step stands as a success, or a person's choice stands. `requirement` is STEP or GATE.OPTION."""
    path, option = split(requirement)
    step = state.steps.get(path)
    if step is None or step.status != DONE:
        return False
    if step.type != "gate":
        return option is None
    return step.outputs["by"] == "person" and option in (None, step.outputs["choice"])


def split(requirement: str) -> tuple[str, str | None]:
    """An item's name and an option may hold dots. A node's id holds none."""
    folder, slash, last = requirement.rpartition("/")
    node_id, dot, option = last.partition(".")
    return folder + slash + node_id, option if dot else None


def unmet(state: State, site: Site) -> str | None:
    """The first requirement of this step that does not hold, with its whole path."""
    return next((requirement for requirement in _requirements(site) if not is_met(state, requirement)), None)


def broken(flow: Flow, state: State) -> Iterator[tuple[str, str]]:
    """Each step that is running or stands, with a requirement of its that does not hold."""
    for path, step in state.steps.items() if any(each.policies for each in flow.workflows.values()) else ():
        if step.status not in (PENDING, CANCELLED) and (requirement := unmet(state, site_at(flow, path))):
            yield path, requirement


def is_required(sequence: Sequence, path: str) -> bool:
    """Whether going on without this step or branch of the sequence would lose what a policy requires."""
    for policy, parts in _policies(sequence, path):
        if not _is_inside(policy.step, parts):
            for requirement in policy.requires:
                if _is_inside(split(requirement)[0], parts) or _is_at(split(requirement)[0], parts):
                    return True
    return False


def way_back(state: State, site: Site) -> Site:
    """Where to meet a step's requirement: at the required step if the run has passed it, else from the start."""
    requirement = split(unmet(state, site) or site.path)[0]
    shared = next(outer for outer in site.sequence.outward() if requirement.startswith(outer.prefix))
    node_id = split_branch(requirement[len(shared.prefix) :].split("/")[0])[0]
    step = state.steps.get(shared.prefix + node_id)
    return shared.site(node_id if step and step.status in FINISHED else shared.start)


def _requirements(site: Site) -> Iterator[str]:
    for policy, parts in _policies(site.sequence, site.path):
        if _is_at(policy.step, parts):
            above, guarded = site.path.split("/")[: -len(parts)], policy.step.split("/")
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


def _is_at(written: str, parts: list[str]) -> bool:
    *folders, last = written.split("/")
    return len(folders) == len(parts) - 1 and last == parts[-1] and all(map(_holds, folders, parts))


def _is_inside(written: str, parts: list[str]) -> bool:
    folders = written.split("/")[:-1]
    return len(folders) >= len(parts) and all(map(_holds, folders, parts))


def _holds(folder: str, part: str) -> bool:
    """A policy writes `p` for every item of a `for_each`, and the step `p` holds the branch `p[x]`."""
    return folder == part or folder == split_branch(part)[0] or split_branch(folder)[0] == part
