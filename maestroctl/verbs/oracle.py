"""The core's questions that only a feature can answer. A feature is imported when its first question comes."""

from __future__ import annotations

from maestroctl.errors import Problem, Setup
from maestroctl.syntax.template import Unusable
from maestroctl.system.disk import DiskFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.run.state import State, Worktree
    from maestroctl.system.project import Project
    from maestroctl.workflow.model import Flow


class ProjectFiles(DiskFiles):
    def answer(self, topic: str, *details: Any) -> str:
        return self._pack(*details) if topic == "knowledge" else self._of_a_worktree(topic, *details)

    def _pack(self, story: str, level: str | None) -> str:
        from maestroctl.knowledge.pack import for_prompt

        try:
            return for_prompt(self.project, story, level)
        except Problem as problem:  # working on without the project's rules would be a silent fault
            raise Unusable(f"the knowledge graph cannot be read: {problem.message}") from None

    def _of_a_worktree(self, topic: str, slug: str, name: str, row: Worktree, *rest: Any) -> str:
        from maestroctl.system.git_runner import GitFailed
        from maestroctl.workspace.worktrees import Checkout

        checkout = Checkout(self.project, slug, name)
        try:
            return checkout.ensure(row, *rest) if topic == "worktree" else checkout.note_head(row)
        except GitFailed as failure:
            raise Unusable(f"{failure.message}. {failure.hint}") from None


def restore_worktrees(project: Project, flow: Flow, state: State, every: bool) -> None:
    """Rebuild those that this clone lacks. The run cannot go on without one that a waiting step is in."""
    from maestroctl.run.sites import find_site
    from maestroctl.workspace.worktrees import Checkout

    sites = filter(None, (find_site(flow, path) for path in state.attempts))
    needed = {name for site in sites for name in site.worktrees(state)}
    for name, row in state.worktrees.items():
        checkout = Checkout(project, state.slug, name)
        if row.commit and (every or name in needed) and not checkout.is_as_recorded(row):
            try:
                checkout.restore(row, row.base)
            except (Unusable, FileNotFoundError) as fault:
                if name in needed:
                    cause = f"there is no {row.repo}, or no git" if isinstance(fault, OSError) else fault
                    hint = f"Then `maestroctl init --slug {state.slug}` resumes the run."
                    raise Setup(
                        "no_worktree", f"the worktree {checkout.shown} cannot be rebuilt: {cause}", hint
                    ) from None
