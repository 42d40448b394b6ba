"""Which git worktree a step works in.

`isolate` binds one to a step, or to each branch of a parallel step, when the first work inside it begins. A repository
and a branch name one worktree for the whole run, so a later lap or step finds its work there. Git is asked through
`Files`, so history replays without it.
"""

from __future__ import annotations

import re
import zlib
from typing import TYPE_CHECKING, Any

from maestroctl.core.run.locations import branch_path
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import RUNNING, WORKTREES, Worktree
from maestroctl.core.run.table import Index
from maestroctl.syntax import regex
from maestroctl.syntax.template import Unusable, render_strictly
from maestroctl.syntax.values import show

if TYPE_CHECKING:
    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import Frame, Origin, State, Step
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Isolation

_AT_WORK_IN = Index('"worktree": ', lambda frame: frame.worktree if frame.status == RUNNING else None)


def ensure(t: Transition, location: StepLocation) -> str | None:
    """Have each worktree around this step exist, outermost first. Names its own, if that lacks its `setup`.

    Raises Unusable.
    """
    state, outer, lacks_setup = t.state, None, False
    way = list(location.outward())[::-1]
    for owner, inner in zip(way, [*way[1:], None]):
        if isolation := getattr(owner.node, "isolate", None):
            branch = inner.sequence if inner and inner.sequence.branch is not None else None
            holder: Step | Frame = state.frames.edit(branch.path) if branch else state.steps.edit(owner.path)
            name = holder.worktree or _declare(t, isolation, owner, branch, outer)
            needs = _dependencies(state, owner, branch) if holder.worktree is None else []
            _choose_setup(state, name, isolation)
            lacks_setup = _make(t, name, needs)
            outer = holder.worktree = name
    return outer if lacks_setup else None


def _choose_setup(state: State, name: str, isolation: Isolation) -> None:
    """Choose the worktree's `setup`. That is done each time, since a rebase may have mended one that failed."""
    row = state.worktrees.edit(name)
    inherited = state.worktrees[row.within].setup if row.within else None
    row.setup = next((text for text in (isolation.setup, inherited) if text is not None), row.setup)


def _declare(
    t: Transition, isolation: Isolation, owner: StepLocation, branch: Sequence | None, outer: str | None
) -> str:
    state, values = t.state, Values(t.state, branch or owner.sequence)
    given = {
        key: render_strictly(getattr(isolation, key) or "", values, f"the worktree's `{key}`", filled=True)
        for key in ("repo", "branch", "base")
    }
    around = state.worktrees[outer] if outer else None
    repo = t.files.tidy(given["repo"].rstrip("/") or (around.repo if around else "."))
    if repo is None:
        raise Unusable(f"the worktree's `repo` must be inside the project, and {show(given['repo'])} is not")
    own = state.origin.branches if state.origin else {}
    name, name_of_branch = _names(state, repo, own.get(given["branch"], given["branch"]), (branch or owner).path)
    if branch and state.frames.keys_in(_AT_WORK_IN, name):
        raise Unusable(f"another branch is working on {name_of_branch}; give each its own, as with ${{item}}")
    if name not in state.worktrees or not state.worktrees[name].commit:
        within = outer if around and around.repo == repo else None
        base = given["base"] or (around.branch if around and within else "HEAD")
        if state.origin:
            base = _base_in_a_fork(state, state.origin, repo, name_of_branch, base)
        path = f"{WORKTREES}/{state.slug}/{name}"
        row = state.worktrees[name] = Worktree(repo=repo, path=path, branch=name_of_branch, base=base, within=within)
        inherited = around if around and within else row
        row.copy_files = inherited.copy_files if isolation.copy is None else isolation.copy
        if given["branch"] and not t.is_format_1:
            row.found_at = ""
    return name


def _base_in_a_fork(state: State, origin: Origin, repo: str, branch: str, base: str) -> str:
    """Where a new branch starts. The source's branches have moved on since, so none of them will do."""
    own = origin.branches.get(base, base)
    if any((row.repo, row.branch) == (repo, own) and row.commit for _, row in state.worktrees.items()):
        base = own
    else:
        base = origin.starts.get(f"{repo} {own}", base)
    return origin.starts.get(f"{repo} {branch}", base)


def branch_in_a_fork(branch: str, source: str, fork: str) -> str:
    """A fork's name for a branch of its source: what the same step would name it there, and never the same."""
    run = re.escape(_as_word(source))
    if given := re.fullmatch(rf"maestro(?:ctl)?/{run}(?:-\d+(?:-[0-9a-f]{{4}})?)?/([\w-]+)(?:\.\d+)?", branch):
        return f"maestro/{_as_word(fork)}/{given[1]}"
    if named := re.fullmatch(rf"(.*)(?<![A-Za-z0-9]){re.escape(source)}(?![A-Za-z0-9])(.*)", branch):
        return named[1] + fork + named[2]
    return f"{branch}-{fork}"


def name_of(state: State, repo: str, branch: str, suffix: str = "") -> str:
    """The name of the worktree that is on this branch."""
    return f"{_as_word(branch.rpartition('/')[2])[:40]}-{_sum(f'{state.epoch}{suffix} {repo} {branch}')}"


def _names(state: State, repo: str, named: str, path: str) -> tuple[str, str]:
    """The names of a worktree and of its branch. After a start over, the engine gives none of them again."""
    run = state.slug if state.epoch <= 1 or state.origin else f"{state.slug}-{state.epoch}"
    suffix, number = "", 1
    while True:
        branch = named or f"maestro/{_as_word(run)}/{_as_word(path)}{suffix}"
        name = name_of(state, repo, branch, suffix)
        if name not in state.worktrees or not state.worktrees[name].retired:
            return name, branch
        number += 1
        suffix = f".{number}"


def _as_word(text: str) -> str:
    """Fit for a git ref and a folder. Two texts never share one."""
    word = regex("[^A-Za-z0-9_-]+").sub("-", text).strip("-")[:80]
    return word if word == text else f"{word}-{_sum(text)[:4]}"


def _sum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _dependencies(state: State, owner: StepLocation, branch: Sequence | None) -> list[Worktree]:
    needs = state.frames[branch.path].needs if branch else []
    names = (state.frames[branch_path(owner.path, need)].worktree for need in needs)
    return [state.worktrees[name] for name in names if name]


def _make(t: Transition, name: str, needs: list[Worktree]) -> bool:
    """Have the worktree exist, with the work of those that it needs. Returns whether it lacks its `setup`."""
    row = t.state.worktrees.edit(name)
    return t.files.make_worktree(t.state.slug, name, row, [need.commit for need in needs if need.repo == row.repo])


def plan_setup(t: Transition, location: StepLocation) -> dict[str, Any] | None:
    """Have the step's worktrees exist. The fields of a setup's attempt, if its own lacks that. Raises Unusable."""
    name = ensure(t, location)
    if name is None:
        return None
    if any(
        row.setup == name and row.command and path != location.path for path, row in t.state.attempts.having("setup")
    ):
        return {"wants": "script", "setup": name}
    return {
        "wants": "script",
        "setup": name,
        "command": t.files.setup_command(t.state.slug, name, t.state.worktrees[name]),
    }


def note_commits(t: Transition, location: StepLocation) -> str | None:
    """Work has ended in a worktree. It may have committed there, or merged into one around it.

    Returns what is wrong with the step's own worktree, such as work that is not on its branch.
    """
    fault = None
    for depth, name in enumerate(location.worktrees(t.state)):
        try:
            t.state.worktrees.edit(name).commit = t.files.worktree_head(t.state.slug, name, t.state.worktrees[name])
        except Unusable as found:
            if depth == 0 and not t.is_format_1:
                fault = str(found)
    return fault


def set_aside(t: Transition) -> None:
    """The run starts over, and so gets new worktrees. The work in the old ones is kept."""
    rows = {name: row for name, row in t.state.worktrees.items() if not row.retired}
    if rows and not t.is_format_1:
        t.files.set_aside(t.state.slug, rows)
        for name in rows:
            t.state.worktrees.edit(name).retired = True
