"""`binds: tree`: which code a result stands for, who relies on it, and whether that code is still there.

A binding is a git tree for each folder that its step worked in. A bound step relies on every binding on its way for
the same folder, and a step that a policy guards on those of the steps that it requires. While such a step has yet to
begin its work, code that differs raises the `stale` hold.
"""

from __future__ import annotations

import posixpath
from collections import Counter

from maestroctl.core.run import policies
from maestroctl.core.run.facts import MISSING
from maestroctl.core.run.locations import branch_path, location_at
from maestroctl.core.run.state import CANCELLED, DONE, WORK, Question
from maestroctl.core.workflow.model import Gate, split_branch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator

    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, Binding, Frame, State, Step
    from maestroctl.core.workflow.model import Flow

_MAX_NAMED = 5


def folders_of(flow: Flow, state: State, files: Files, location: StepLocation) -> list[str]:
    """The folders whose code a step is about: its worktree, else the checkout.

    A gate does no work of its own. Outside any worktree, it is about the work that has been done on its way.
    So is a step that binds `of: worktrees`.
    """
    if names := location.worktrees(state):
        return [state.worktrees[names[0]].path]
    binds = getattr(location.node, "binds", None)
    if isinstance(location.node, Gate) or (binds and binds.of):
        worked_in = (folder for folder in _worked_in(flow, state, location) if files.tree(state, folder) != MISSING)
        if found := sorted(worked_in):
            return found
    return files.repositories()


def _worked_in(flow: Flow, state: State, gate: StepLocation) -> set[str]:
    bound = {folder for step in _on_the_way(flow, state, gate.path) for folder in state.bindings[step].trees}
    holders: list[tuple[str, Step | Frame]] = []
    if state.worktrees:
        holders = [*state.steps.having("worktree"), *state.frames.having("worktree")]
    used = {row.worktree for path, row in holders if row.status == DONE and comes_before(path, gate.path)}
    inner = {row.path for _, row in state.worktrees.items() if row.within}  # their work has gone into the outer one
    return (bound | {state.worktrees[name].path for name in used if name}) - inner


def comes_before(finished: str, path: str) -> bool:
    """False if the two are in branches that run side by side."""
    for one, other in zip(finished.split("/"), path.split("/")):
        if one != other:
            return split_branch(one)[0] != split_branch(other)[0]
    return True


def _on_the_way(flow: Flow, state: State, path: str, among: Iterable[str] | None = None) -> list[str]:
    """The bound steps whose results count at this step."""
    steps = state.bindings if among is None else among
    return [step for step in steps if comes_before(step, path) and not _is_cancelled(flow, state, step)]


def _is_cancelled(flow: Flow, state: State, step: str) -> bool:
    around = location_at(flow, step).sequence.outward() if "[" in step else ()
    return any(state.frames[sequence.path].status == CANCELLED for sequence in around)


def _current(state: State, steps: list[str]) -> Iterator[tuple[str, str]]:
    """Each of these steps with each of its folders, unless one that it comes before has bound that folder anew."""
    renewals: Counter[tuple[str, str]] = Counter()  # by folder, and by each path that holds the step
    for step in sorted(steps, key=lambda step: -state.bindings[step].order):
        binding, holders = state.bindings[step], _holders(step)
        branches = [(split_branch(path)[0], path) for path in holders if path.endswith("]")]
        for folder in binding.trees:
            beside = sum(renewals[folder, parallel] - renewals[folder, own] for parallel, own in branches)
            if renewals[folder, ""] == beside:
                yield step, folder
            renewals.update((folder, path) for path in ["", *holders] if binding.anew)


def _holders(step: str) -> list[str]:
    """The path of a step, and of each step and branch that holds it."""
    return [step, *(step[:end] for end, char in enumerate(step) if char in "/[")]


def standing(flow: Flow, state: State) -> dict[str, Binding]:
    """The bindings that the run's outcome rests on, oldest first, each with only the folders that still count."""
    found: dict[str, Binding] = {}
    for step, folder in reversed([*_current(state, _on_the_way(flow, state, ""))]):
        if step not in found:
            found[step] = state.bindings[step].copy()
            found[step].trees = {}
        found[step].trees[folder] = state.bindings[step].trees[folder]
    return found


def relies(flow: Flow, location: StepLocation) -> bool:
    """Whether a step may rely on bound results."""
    binds = getattr(location.node, "binds", None)
    return flow.watches_code and bool(binds or (flow.has_policies and policies.is_guarded(location)))


def find_stale(
    flow: Flow, state: State, files: Files, only: str | None = None, *, thorough: bool = True
) -> Question | None:
    """The `stale` hold that the code calls for, if any. With `only`, for that step's attempt alone."""
    waiting = [(path, row) for path, row in state.attempts.having("relying") if only in (None, path)]
    waiting = waiting if thorough else _due_soon(state, waiting)
    if not waiting:
        return None
    search = _Search(flow, state, files)
    for path, attempt in sorted(waiting, key=lambda row: row[1].order):
        stale = search.relied_on_by(path, attempt)
        # What a script does to the code while it runs is judged when it ends.
        if stale and not (attempt.command and files.has_started(state, attempt.claim)):
            return _question(state, files, stale)
    return None


def _due_soon(state: State, waiting: list[tuple[str, Attempt]]) -> list[tuple[str, Attempt]]:
    """Less the gates of resting branches whose turn has not come, or each event would look at all their code.

    An answer to one is still refused if its code has changed.
    """
    resting = {branch_path(path, name) for path, step in state.steps.having("resting") for name in step.resting}
    if not resting:
        return waiting
    gates = sorted((row.order, path) for path, row in waiting if row.wants == "gate")
    later = [path for _, path in gates if not resting.isdisjoint(_holders(path))]
    has_work = bool(state.attempts.count(WORK))
    put_off = set(later if has_work else later[1:])
    return [(path, row) for path, row in waiting if path not in put_off]


class _Stale:
    """A result, a step that relies on it, and a folder whose code is not what that result was for."""

    def __init__(self, step: str, relier: str, folder: str, trees: list[str]) -> None:
        self.step, self.relier, self.folder, self.trees = step, relier, folder, trees


class _Search:
    """One look at the code. A folder is taken only if a result depends on it."""

    def __init__(self, flow: Flow, state: State, files: Files) -> None:
        self.flow, self.state, self.files = flow, state, files
        self._bound: dict[str, list[str]] = {}
        self._differing: dict[str, dict[str, list[str]]] = {}
        self._inside: dict[str, list[str]] = {}
        for step, binding in state.bindings.items():
            for folder in binding.trees:
                self._bound.setdefault(folder, []).append(step)
            for path in _holders(step) if flow.has_policies else ():
                self._inside.setdefault(path, []).append(step)

    def relied_on_by(self, path: str, attempt: Attempt) -> list[_Stale]:
        found = []
        for relier in attempt.relying:
            for step, folder in self._relied_on(location_at(self.flow, relier), attempt):
                if trees := self._differences(folder).get(step):
                    found.append(_Stale(step, relier, folder, trees))
        for folder, shown in attempt.trees.items() if attempt.wants == "gate" else ():
            if (now := self.files.tree(self.state, folder)) not in ("", shown):
                found.append(_Stale(path, path, folder, [shown, now]))
        return found

    def _relied_on(self, location: StepLocation, attempt: Attempt) -> Iterator[tuple[str, str]]:
        binds = getattr(location.node, "binds", None)
        for folder in filter(self._differences, attempt.trees if binds and not binds.anew else ()):
            steps = _on_the_way(self.flow, self.state, location.path, self._bound[folder])
            yield from (pair for pair in _current(self.state, steps) if pair[1] == folder)
        for required in policies.required_paths(self.state, location) if self._inside else ():
            yield from _current(self.state, _on_the_way(self.flow, self.state, "", self._inside.get(required, [])))

    def _differences(self, folder: str) -> dict[str, list[str]]:
        """The old and the new tree, for each step whose result is not for this folder's code as it is now."""
        if folder not in self._differing:
            found = self._differing[folder] = {}
            for step in self._bound.get(folder, ()):
                binding = self.state.bindings[step]
                if folder in binding.unsettled:
                    found[step] = binding.unsettled[folder]
                elif (now := self.files.tree(self.state, folder)) not in ("", binding.trees[folder]):
                    found[step] = [binding.trees[folder], now]
        return self._differing[folder]


def _question(state: State, files: Files, stale: list[_Stale]) -> Question:
    stale.sort(key=lambda each: state.steps[each.step].order)
    first = stale[0]
    step, steps = first.step, [*dict.fromkeys(each.step for each in stale)]
    differing = (
        {} if first.trees[1] == MISSING else files.changes(state, first.folder, first.trees, most=_MAX_NAMED + 1)
    )
    names = [*(differing or ())]
    what = f" ({first.folder} is gone)" if first.trees[1] == MISSING else _in_brackets(names)
    if step not in state.bindings:
        reason = f"the code has changed since `{step}` showed it{what}"
    elif first.folder in state.bindings[step].unsettled:
        reason = (
            f"the code changed while `{step}` was at work{what}, and `{first.relier}` relies on that result. "
            "If the step writes those files itself, have git ignore them, or declare them as its artifacts"
        )
    else:
        reason = f"the code has changed since `{step}` saw it{what}, and `{first.relier}` relies on that result"
        if maker := _later_maker(state, first, names):
            reason += (
                f". `{maker}` made that as its artifact, and may again after `redo`. To end this, have git ignore it, "
                "keep it in the run's folder, or make it before the first bound step"
            )
    if differing is None:
        reason += ". This clone never had that code: if it was not committed, pushed and pulled, do that first"
    compared = {each.folder: each.trees for each in stale if each.step == step}
    return Question(kind="stale", step=step, claim=claim_of(state, step), reason=reason, compared=compared, steps=steps)


def _in_brackets(names: list[str]) -> str:
    return f" ({', '.join(names[:_MAX_NAMED])}{' and more' if names[_MAX_NAMED:] else ''})" if names else ""


def _later_maker(state: State, stale: _Stale, names: list[str]) -> str | None:
    """A step after the stale one that has all these files as its artifacts."""
    paths = [posixpath.normpath(f"{stale.folder}/{name}") + "/" for name in names]
    for step, proof in state.artifacts.items() if paths else ():
        own = tuple(file.rstrip("/") + "/" for file in proof.files)
        if proof.order > state.steps[stale.step].order and all(path.startswith(own) for path in paths):
            return step
    return None


def claim_of(state: State, step: str) -> str:
    row = state.steps[step]
    return f"c{state.epoch}-{row.order}-stale{row.rechecks + 1}"


def is_open(state: State, question: Question) -> bool:
    """Whether a `stale` hold is unanswered, and still about a result or a gate that somebody waits on."""
    stands = question.step in state.bindings or question.step in state.attempts
    return stands and claim_of(state, question.step) == question.claim and bool(state.attempts.having("relying"))
