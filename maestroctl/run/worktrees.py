"""Which git worktree a step works in.

`isolate` binds one to a step, or to each branch of a parallel step, when the first work inside it begins. A repository
and a branch name one worktree for the whole run, so a later lap or step finds its work there. Git is asked through
`Files.consult`, so history replays without it.
"""

from __future__ import annotations

import posixpath
import zlib
from typing import TYPE_CHECKING

from maestroctl.run.lookup import Values
from maestroctl.run.sites import branch_path
from maestroctl.run.state import RUNNING, WORKTREES, Worktree
from maestroctl.syntax import regex
from maestroctl.syntax.template import Unusable, render_strictly
from maestroctl.syntax.values import show

if TYPE_CHECKING:
    from maestroctl.run.sites import Sequence, Site
    from maestroctl.run.state import Frame, State, Step
    from maestroctl.run.transition import Transition
    from maestroctl.workflow.model import Isolation


def ensure(t: Transition, site: Site) -> None:
    """Have each worktree around this step exist, outermost first. Raises Unusable."""
    state, outer = t.state, None
    way = list(site.outward())[::-1]
    for owner, inner in zip(way, [*way[1:], None]):
        if isolation := getattr(owner.node, "isolate", None):
            branch = inner.sequence if inner and inner.sequence.branch is not None else None
            holder: Step | Frame = state.frames.edit(branch.path) if branch else state.steps.edit(owner.path)
            name = holder.worktree or _declare(t, isolation, owner, branch, outer)
            needs = _dependencies(state, owner, branch) if holder.worktree is None else []
            outer = _make(t, name, needs)
            holder.worktree = name


def _declare(t: Transition, isolation: Isolation, owner: Site, branch: Sequence | None, outer: str | None) -> str:
    state, values = t.state, Values(t.state, branch or owner.sequence)
    given = {
        key: render_strictly(getattr(isolation, key) or "", values, f"the worktree's `{key}`", filled=True)
        for key in ("repo", "branch", "base")
    }
    around = state.worktrees[outer] if outer else None
    repo = t.files.tidy(given["repo"].rstrip("/") or (around.repo if around else "."))
    if repo is None:
        raise Unusable(f"the worktree's `repo` must be inside the project, and {show(given['repo'])} is not")
    run = state.slug + f"-{state.epoch}" * (state.epoch > 1)
    name_of_branch = given["branch"] or f"maestro/{_as_word(run)}/{_as_word((branch or owner).path)}"
    name = f"{_as_word(name_of_branch.rpartition('/')[2])[:40]}-{_sum(f'{state.epoch} {repo} {name_of_branch}')}"
    if branch and any(row.worktree == name and row.status == RUNNING for _, row in state.frames.items()):
        raise Unusable(f"another branch is working on {name_of_branch}; give each its own, as with ${{item}}")
    if name not in state.worktrees or not state.worktrees[name].commit:
        within = outer if around and around.repo == repo else None
        base = given["base"] or (around.branch if around and within else "HEAD")
        path = f"{WORKTREES}/{state.slug}/{name}"
        state.worktrees[name] = Worktree(repo=repo, path=path, branch=name_of_branch, base=base, within=within)
    return name


def _as_word(text: str) -> str:
    """Fit for a git ref and a folder. Two texts never share one."""
    word = regex("[^A-Za-z0-9_-]+").sub("-", text).strip("-")[:80]
    return word if word == text else f"{word}-{_sum(text)[:4]}"


def _sum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _dependencies(state: State, owner: Site, branch: Sequence | None) -> list[Worktree]:
    needs = state.frames[branch.path].needs if branch else []
    names = (state.frames[branch_path(owner.path, need)].worktree for need in needs)
    return [state.worktrees[name] for name in names if name]


def _make(t: Transition, name: str, needs: list[Worktree]) -> str:
    row = t.state.worktrees.edit(name)
    commits = [need.commit for need in needs if need.repo == row.repo]
    base, row.commit, folder = t.files.consult("worktree", t.state.slug, name, row, commits).split(" ", 2)
    row.base, row.path = base, posixpath.normpath(f"{WORKTREES}/{t.state.slug}/{name}/{folder}")
    return name


def note_commits(t: Transition, site: Site) -> None:
    """Work has ended in a worktree. It may have committed there, or merged into one around it."""
    for name in site.worktrees(t.state):
        try:
            t.state.worktrees.edit(name).commit = t.files.consult("commit", t.state.slug, name, t.state.worktrees[name])
        except Unusable:  # it has been removed; the next step that needs it will say so
            continue
