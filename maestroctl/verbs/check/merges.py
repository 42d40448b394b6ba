"""What `verify --commit` can say of a merge that no run has seen."""

from __future__ import annotations

from typing import Callable

from maestroctl.system import git
from maestroctl.system.trees import TreeStore
from maestroctl.wording import listed

MAX_MERGES = 10


def about(trees: TreeStore, revision: str, prover: Callable[[str], str | None]) -> str | None:
    """None unless it merges a commit that is proved. `prover` gives the run that proves a commit, if any does."""
    folder = trees.project.root
    tip = git.commit_of(folder, revision)
    if tip is None:
        return None
    merged: list[str] = []
    first = tip
    for parents in git.log(folder, "%P", "--first-parent", f"-{MAX_MERGES}", tip):
        own, (first, *others) = first, parents.split() or [first]
        if not others and _code(trees, own) != _code(trees, first):  # a commit of only a run's record is passed over
            first = own
            break
        merged += others
    runs = {commit[:12]: prover(commit) for commit in ([*merged[:MAX_MERGES], first] if merged else [])}
    proved = [commit for commit, slug in runs.items() if slug]
    if not proved:
        return None
    parts = [f"{commit} ({f'proved by `{slug}`' if slug else 'not proved'})" for commit, slug in runs.items()]
    return (
        f"{tip[:12]} comes of a merge, and no run has tested or approved the merged code. "
        f"It joins {listed(parts, len(parts))}. "
        f"Run your tests on it, and verify each branch by itself, as with --commit {proved[0]}"
    )


def _code(trees: TreeStore, commit: str) -> str | None:
    code = trees.of_commit(".", commit)
    return code.tree if code else None
