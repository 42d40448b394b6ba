"""The verbs for the worktrees that the engine makes, and for removing what finished runs have left."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, Number, field
from maestroctl.verbs.registry import JSON_OBJECT, PROSE, AsTextOnTerminal, Verb, verb


@verb("clean", "verbs.worktrees.handlers:clean", "clean --dry-run")
class Clean(AsTextOnTerminal):
    """Remove finished runs' worktrees, but never uncommitted or unmerged work."""

    VIEW = "summaries:clean"

    slug: str | None = field(TEXT, "Only this run's.", default=None)
    dry_run: bool = field(FLAG, "Only say what would be removed.", default=False)
    ignored: bool = field(FLAG, "Also remove ignored files that may be the only copy.", default=False)


@verb("prune", "verbs.worktrees.prune:prune", "prune --older-than 90d --dry-run")
class Prune(AsTextOnTerminal):
    """Remove old finished runs, but never work that exists nowhere else."""

    FOR_A_PERSON = True
    POSITIONAL = "slugs"
    VIEW = "summaries:prune"
    USUAL_AGE = "30d"

    slugs: list[str] = field(TEXTS, "Only these runs, of any age.", default=[])
    older_than: str | None = field(
        TEXT, f"How long ago a run must have ended, as 12h or 7d ({USUAL_AGE}).", default=None
    )
    dry_run: bool = field(FLAG, "Only say what would be removed.", default=False)
    ignored: bool = field(FLAG, "Also remove ignored files that may be the only copy.", default=False)
    uncommitted: bool = field(FLAG, "Also remove runs whose ledger is not committed as it stands.", default=False)


@verb("worktree merge", "verbs.worktrees.handlers:merge", "worktree merge")
class WorktreeMerge(Verb):
    """From inside a worktree: merge its branch into that of the worktree around it."""


@verb("commands", "verbs.worktrees.commands:commands", "commands --prove")
class Commands(AsTextOnTerminal):
    """Print a repository's commands: the config's, or else those that are detected."""

    POSITIONAL = "names"
    VIEW = "setup:commands"

    names: list[str] = field(TEXTS, "Only these, and fail if one is lacking.", default=[])
    repo: str | None = field(TEXT, "The repository. The one that you are in, if left out.", default=None)
    here: bool = field(FLAG, "Give them as they run in your checkout, and not in a new worktree.", default=False)
    prove: bool = field(FLAG, "Run them in a scratch worktree, and compare the tests with yours.", default=False)
    base: str | None = field(TEXT, "The commit to detect them in, and to prove them on (HEAD).", default=None)


@verb("worktree check", "verbs.worktrees.commands:check", "worktree check lint test")
class WorktreeCheck(Verb):
    """Run a repository's commands: on the commit of the worktree that you are in, or else in your checkout."""

    POSITIONAL = "names"

    names: list[str] = field(TEXTS, "The commands to run (setup build lint typecheck test).", default=[])
    commands: str | None = field(JSON_OBJECT, "Run these instead: a JSON object of names and commands.", default=None)
    repo: str | None = field(TEXT, "The repository. The one that you are in, if left out.", default=None)
    timeout: float | None = field(Number(whole=False, least=0.001), "Seconds for each (`timeout_s`).", default=None)
    reports: str | None = field(TEXT, "A folder to keep the tests' results in, pass or fail.", default=None)
    again: bool = field(FLAG, "Also run those that have passed on this code in this run.", default=False)


@verb("worktree commit", "verbs.worktrees.handlers:commit", "worktree commit --message 'Add the cart'")
class WorktreeCommit(Verb):
    """From inside a worktree: commit the changes to tracked files, and refuse new files that nobody has added."""

    message: str = field(PROSE, "The commit's message.")
    since: str | None = field(TEXT, "Where the work began. The commit last recorded, if left out.", default=None)
    require_new: bool = field(FLAG, "Fail if the branch has no commit on top of that.", default=False)


@verb("worktree show", "verbs.worktrees.handlers:show", "worktree show")
class WorktreeShow(Verb):
    """From inside a worktree: print its branch, its commit and what is uncommitted, and the same of its siblings."""

    POSITIONAL = "path"

    path: str = field(TEXT, "A folder of the worktree. The current one, if left out.", default=".")


@verb("worktree release", "verbs.worktrees.handlers:release", "worktree release")
class WorktreeRelease(Verb):
    """Have a worktree give up its branch, so that a person can check that out. One with uncommitted work keeps it."""

    POSITIONAL = "path"

    path: str = field(TEXT, "A folder of the worktree. The current one, if left out.", default=".")
