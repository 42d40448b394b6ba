"""The verbs for the worktrees that the engine makes."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, field
from maestroctl.verbs.registry import AsTextOnTerminal, Verb, verb


@verb("clean", "verbs.worktrees.handlers:clean", "clean --dry-run")
class Clean(AsTextOnTerminal):
    """Remove finished runs' worktrees, but never uncommitted or unmerged work."""

    VIEW = "summaries:clean"

    slug: str | None = field(TEXT, "Only this run's.", default=None)
    dry_run: bool = field(FLAG, "Only say what would be removed.", default=False)
    ignored: bool = field(FLAG, "Also remove ignored files that may be the only copy.", default=False)


@verb("worktree merge", "verbs.worktrees.handlers:merge", "worktree merge")
class WorktreeMerge(Verb):
    """From inside a worktree: merge its branch into that of the worktree around it."""
