"""The core's questions that only a feature can answer. A feature is imported when its first question comes."""

from __future__ import annotations

import os

from maestroctl.errors import Problem, Setup
from maestroctl.run.state import DONE, WORKTREES
from maestroctl.syntax.template import Unusable
from maestroctl.system.disk import DiskFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.run.state import State, Worktree
    from maestroctl.system.project import Project
    from maestroctl.system.store import RunStore
    from maestroctl.workflow.model import Flow
    from maestroctl.workspace.checkout import Checkout


class ProjectFiles(DiskFiles):
    def answer(self, topic: str, *details: Any) -> str:
        if topic == "knowledge":
            return self._pack(*details)
        return self._set_aside(*details) if topic == "set aside" else self._of_a_worktree(topic, *details)

    def _pack(self, story: str, level: str | None) -> str:
        from maestroctl.knowledge.pack import for_prompt

        try:
            return for_prompt(self.project, story, level)
        except Problem as problem:  # working on without the project's rules would be a silent fault
            raise Unusable(f"the knowledge graph cannot be read: {problem.message}") from None

    def _set_aside(self, slug: str, rows: dict[str, Worktree]) -> str:
        from maestroctl.workspace import afresh

        afresh.set_aside(self.project, slug, rows)
        return ""

    def _of_a_worktree(self, topic: str, slug: str, name: str, row: Worktree, *rest: Any) -> str:
        from maestroctl.system.git_runner import GitFailed
        from maestroctl.workspace import worktrees
        from maestroctl.workspace.checkout import Checkout

        checkout = Checkout(self.project, slug, name)
        try:
            return worktrees.ensure(checkout, row, *rest) if topic == "worktree" else worktrees.note_head(checkout, row)
        except GitFailed as failure:
            raise Unusable(f"{failure.message}. {failure.hint}") from None


def set_aside_replaced(store: RunStore, workflow: str) -> None:
    """Set aside the work of the run that `init --force` replaces with one of this workflow.

    A finished run of another workflow is an earlier stage, whose branches the new run may build on.
    """
    from maestroctl.workspace import afresh

    try:
        old = store.load()
    except Setup:
        return afresh.set_aside(store.project, store.slug, None)
    is_earlier_stage = old.status == DONE and old.workflow != workflow
    rows = {name: row for name, row in old.worktrees.items() if not row.retired}
    return afresh.set_aside(store.project, store.slug, rows, keep_branches=is_earlier_stage)


def restore_worktrees(project: Project, flow: Flow, state: State, every: bool) -> None:
    """Rebuild those that this clone lacks. The run cannot go on without one that a waiting step is in."""
    from maestroctl.run.sites import find_site
    from maestroctl.workspace.checkout import Checkout

    sites = filter(None, (find_site(flow, path) for path in state.attempts))
    needed = {name for site in sites for name in site.worktrees(state)}
    _follow_start_over(project, state)
    home = project.path(WORKTREES, state.slug)
    present = set() if every or not os.path.isdir(home) else set(os.listdir(home))
    for name, row in state.worktrees.items():
        if row.commit and not row.retired and (name in needed or name not in present):
            checkout = Checkout(project, state.slug, name)
            if not checkout.is_as_recorded(row) and (cause := _restore(checkout, row)) and name in needed:
                hint = f"Then `maestroctl init --slug {state.slug}` resumes the run."
                raise Setup("no_worktree", f"the worktree {checkout.shown} cannot be rebuilt: {cause}", hint)


def _follow_start_over(project: Project, state: State) -> None:
    """Set aside the work that this clone has from before the run was started over in another."""
    from maestroctl.workspace.checkout import Checkout

    stamps = {name: Checkout(project, state.slug, name).stamp for name, row in state.worktrees.items() if row.retired}
    if rows := {name: state.worktrees[name] for name, stamp in stamps.items() if stamp and not stamp.get("retired")}:
        from maestroctl.workspace import afresh

        afresh.set_aside(project, state.slug, rows)


def _restore(checkout: Checkout, row: Worktree) -> str | None:
    """What has kept it from being rebuilt, if anything has."""
    from maestroctl.system.git_runner import GitFailed
    from maestroctl.workspace import worktrees

    try:
        worktrees.restore(checkout, row, [])
    except (Unusable, GitFailed) as fault:
        return str(fault)
    return None
