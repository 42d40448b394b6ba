"""What a run proves of its code: which steps must have seen it, and what a reviewer should know besides."""

from __future__ import annotations

from typing import TYPE_CHECKING, Collection, Iterator, NamedTuple

from maestroctl.core.run import bindings, ledger, tested
from maestroctl.core.run.events import Completed, Ran
from maestroctl.core.run.locations import Sequence, StepLocation, find_location, is_within
from maestroctl.core.run.state import DONE, FAILED, FINISHED, RUNNING, SKIPPED
from maestroctl.core.workflow.analysis.detours import reached_without
from maestroctl.core.workflow.model import ABORT, END, Gate, Parallel, Subworkflow, split_branch

if TYPE_CHECKING:
    from maestroctl.core.run.state import Frame, State, Step
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json

_YES, _NO = ("approve", "accept"), ("reject", "decline", "deny", "refuse", "discard", "abandon")
_WHY_UNBOUND = {FAILED: "it failed", SKIPPED: "it was skipped", DONE: "it ran before a rebase gave it `binds`"}


class Seen(NamedTuple):
    """The code that one step's result stands for, in one folder."""

    step: str
    folder: str
    repository: str  # from the root. It is the folder, unless that is a worktree
    tree: str  # empty if the code changed under the step


def is_final(flow: Flow, state: State) -> bool:
    """Whether the run has done all that vouches for its code: it is done, or only at steps that publish that code."""
    active = [find_location(flow, path) for path in state.cursors] if state.status == RUNNING and not state.hold else []
    publishing = (location and getattr(location.node, "publishes", False) for location in active)
    return state.status == DONE or (bool(active) and all(publishing))


def all_seen(state: State) -> list[Seen]:
    """Every binding of the run, oldest first."""
    repositories = {row.path: row.repo for _, row in state.worktrees.items()}
    rows = sorted(state.bindings.items(), key=lambda pair: pair[1].order)
    return [
        Seen(step, folder, repositories.get(folder, folder), tree)
        for step, binding in rows
        for folder, tree in binding.trees.items()
    ]


def required(flow: Flow, state: State, repository: str, tree: str | None) -> list[Seen]:
    """The standing bindings that a commit of this repository must agree with, if that commit has this tree.

    A run may have worked in several folders of it. Then left out are the bindings of the checkout from before the work
    moved to a worktree, and those of worktrees that made other branches beside the commit's.
    """
    found = _standing(flow, state, repository)
    in_worktrees = [each for each in found if each.folder != repository]
    if not in_worktrees:
        return found
    folder = ([each for each in in_worktrees if each.tree == tree] or in_worktrees)[-1].folder
    own = [each for each in found if each.folder == folder]
    steps = {each.step for each in own}  # a gate among them may have shown other folders as well
    others = [each for each in found[found.index(in_worktrees[0]) :] if each.step not in steps]
    return own + [each for each in others if all(bindings.comes_before(each.step, step) for step in steps)]


def _standing(flow: Flow, state: State, repository: str) -> list[Seen]:
    """Oldest first. A worktree inside another has only a part of the work, and `anew` reaches across folders."""
    standing = bindings.standing(flow, state)
    inner = {row.path for _, row in state.worktrees.items() if row.within}
    found: list[Seen] = []
    for seen in all_seen(state):
        binding = standing.get(seen.step)
        if binding and seen.folder in binding.trees and seen.repository == repository and seen.folder not in inner:
            if binding.anew:
                found = [
                    each for each in found if each.step == seen.step or not bindings.comes_before(each.step, seen.step)
                ]
            found.append(seen)
    return found


def own_item(state: State, needed: list[Seen]) -> str | None:
    """The item of a `for_each` that made this code in a worktree of its own, and holds all that vouch for it."""
    folders = {seen.folder for seen in needed}
    names = {name for name, row in state.worktrees.items() if row.path in folders and row.commit != row.base}
    holders: list[tuple[str, Step | Frame]] = [*state.steps.having("worktree"), *state.frames.having("worktree")]
    paths = [path for path, row in holders if row.worktree in names]
    first = paths[0] if paths else ""
    for item in (first[: end + 1] for end, char in reversed([*enumerate(first)]) if char == "]"):
        holds_all = all(is_within(path, item) for path in [*paths, *(seen.step for seen in needed)])
        if holds_all and state.steps[parallel_of(item)].iterates:
            return item
    return None


def stands_alone(flow: Flow, item: str | None) -> bool:
    """Whether an item is a piece of work by itself, so that nothing else in the run can vouch for it or undo it."""
    location = find_location(flow, parallel_of(item)) if item else None
    return bool(location and isinstance(location.node, Parallel) and location.node.standalone)


def is_beside(path: str, item: str | None) -> bool:
    """Whether a step lies in another item of the same `for_each`."""
    return item is not None and path.startswith(f"{parallel_of(item)}[") and not is_within(path, item)


def parallel_of(item: str) -> str:
    around, slash, last = item.rpartition("/")
    return around + slash + split_branch(last)[0]


def passed_over(flow: Flow, state: State) -> Iterator[tuple[str, str]]:
    """Each bound step that the run has gone past with no binding, and why, unless the code was bound anew after it."""
    renewals = [(path, row.order) for path, row in state.bindings.having("anew")]
    for path, step in state.steps.items():
        location = find_location(flow, path) if step.status in FINISHED and path not in state.bindings else None
        later = (other for other, order in renewals if order > step.order and bindings.comes_before(path, other))
        if location and getattr(location.node, "binds", None) and not any(later):
            yield path, _WHY_UNBOUND[step.status]
        for sequence in _given_up(state, location) if location else ():
            after = [other for other, order in renewals if order > step.order and not is_within(other, path)]
            if not any(bindings.comes_before(path, other) for other in after):
                why = f"`{sequence.path}` was given up before it"
                yield from ((inner, why) for inner in _bound_and_unfinished(state, sequence))


def refusals(flow: Flow, state: State, vouching: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Each gate whose standing choice may turn the code down, with the choice and why it does not count.

    `vouching` are the steps that must have seen the code. There, a choice that could mean either is no approval.
    """
    for path, step in state.steps.items():
        location = find_location(flow, path) if (step.type, step.status) == ("gate", DONE) else None
        if location and isinstance(gate := location.node, Gate):
            choice = step.outputs["choice"]
            goes_to = gate.options[choice].to if choice in gate.options else None
            if path not in vouching:
                is_no = goes_to == END and choice.startswith(_NO)
            else:
                is_no = choice.startswith(_NO) or goes_to == ABORT
                is_no = is_no or ("approve" in gate.options and not choice.startswith(_YES))
            if is_no:
                yield path, choice, "which is no approval"
            elif path in vouching and (others := _rivals(location, gate, choice)):
                why = f"which is no approval by itself, since `{others[0]}` would have let the run finish too"
                yield path, choice, f"{why}. If it is one, add --require {path}.{choice}"


def _rivals(location: StepLocation, gate: Gate, choice: str) -> list[str]:
    """The other options that could as well be the gate's approval. None, if the workflow says that this one is."""
    workflow = location.sequence.workflow
    required = {requirement for policy in workflow.policies for requirement in policy.requires}
    own_path = location.path[len(_of_the_file(location).prefix) :]
    if choice.startswith(_YES) or f"{own_path}.{choice}" in required:
        return []
    others = (option for option in gate.options.values() if option.id != choice and not option.id.startswith(_NO))
    nodes = location.sequence.nodes
    return [option.id for option in others if option.to and END in reached_without(nodes, gate.id, option.to)]


def _of_the_file(location: StepLocation) -> Sequence:
    return next(sequence for sequence in location.sequence.outward() if sequence.branch is None)


def _given_up(state: State, location: StepLocation) -> list[Sequence]:
    """The sequences in a finished step that did not come to their end. A race that was won does not need its losers."""
    node, step = location.node, state.steps[location.path]
    if step.status == DONE and not (step.branches and isinstance(node, Parallel) and node.enough is None):
        return []
    frames = ((sequence, state.frames.get(sequence.path)) for sequence in _inside(location, step.branches))
    return [sequence for sequence, frame in frames if not frame or frame.status not in FINISHED or frame.reason]


def _inside(location: StepLocation, branches: list[str]) -> list[Sequence]:
    """`*` stands for the items of a `for_each` that never had any."""
    node = location.node
    if isinstance(node, Parallel):
        return [location.enter(branch) for branch in branches or node.branches or ["*"]]
    return [location.enter()] if isinstance(node, Subworkflow) else []


def _bound_and_unfinished(state: State, sequence: Sequence) -> Iterator[str]:
    for location in map(sequence.location, sequence.nodes):
        step = state.steps.get(location.path)
        if step is None or step.status not in FINISHED:
            yield from [location.path] if getattr(location.node, "binds", None) else ()
            for inner in _inside(location, step.branches if step else []):
                yield from _bound_and_unfinished(state, inner)


def facts(state: State) -> dict[str, list[dict[str, Json]]]:
    """The tests, the choices that stand, and each place where a person let the run depart from its workflow."""
    events = ledger.events(state)
    steps = sorted(state.steps.items(), key=lambda pair: pair[1].order)
    observed = {event.step: event.observed for event in events if isinstance(event, Ran) and not event.setup}
    accepted = [(event.step, file) for event in events if isinstance(event, Completed) for file in event.accept]
    accepted += [(path, file) for path, step in steps for file in step.accepted]
    return {
        "tests": [
            {"step": path, "summary": summary, "observed": observed.get(path, False)}
            for path, summary in tested.summaries(state).items()
        ],
        "gates": [_standing_choice(state, path) for path, step in steps if (step.type, step.status) == ("gate", DONE)],
        "accepted": [{"step": step, "file": file} for step, file in dict.fromkeys(accepted)],
        "unfinished": [
            {"step": path, "status": step.status, "reason": step.reason}
            for path, step in steps
            if step.status in (FAILED, SKIPPED)
        ],
    }


def _standing_choice(state: State, gate: str) -> dict[str, Json]:
    step = state.steps[gate]
    return {
        "step": gate,
        "option": step.outputs["choice"],
        "by": step.outputs["by"],
        "votes": [{"seq": vote.seq, "who": vote.who, "via": vote.via} for vote in step.votes],
        "files": [*state.approvals[gate].files] if gate in state.approvals else [],
    }
