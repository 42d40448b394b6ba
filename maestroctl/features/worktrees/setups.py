"""Keep track of a worktree's `setup`: whether it is due, and what it has made. Others run it."""

from __future__ import annotations

import os

from maestroctl.core.run.state import Command, Worktree
from maestroctl.features.worktrees import dependencies, litter
from maestroctl.features.worktrees.checkout import SERVED, Checkout
from maestroctl.features.worktrees.preparing import recipe_of
from maestroctl.system import git
from maestroctl.system.git_runner import run
from maestroctl.system.trees.selection import note_litter
from maestroctl.wording import listed


def is_lacking(checkout: Checkout, row: Worktree) -> bool:
    if checkout.stamp.get("setup_is") and not recipe_of(checkout, row).setup:
        checkout.note(setup_is=None)
    return bool(checkout.stamp.get("setup_is"))


def serve(checkout: Checkout, row: Worktree) -> str:
    """The answer is `TIMEOUT COMMAND`."""
    recipe = recipe_of(checkout, row)
    note_start(checkout)
    checkout.note(setup_is=SERVED)
    return f"{recipe.timeout} {recipe.setup}"


def accept(checkout: Checkout, row: Worktree, command: Command) -> str:
    """The served one has passed. That counts for nothing if the worktree has been rebuilt since it was served."""
    if checkout.stamp.get("setup_is") == SERVED:
        note_pass(checkout, command.argv[-1])
    return ""


def is_current(checkout: Checkout, command: str) -> bool:
    """Whether it has passed on this commit or on one with the same dependencies, and what it made is there."""
    last = checkout.stamp.get("setup", {})
    passed, then = last.get("done", ("", ""))
    has_passed = passed == command and (
        then == git.commit_of(checkout.folder, "HEAD") or dependencies.are_the_same(checkout.folder, command, then)
    )
    return has_passed and all(os.path.lexists(f"{checkout.folder}/{path}") for path in last["made"])


def note_start(checkout: Checkout) -> None:
    """Note the files that are not its doing, unless a try that did not pass has done so."""
    if "others" not in checkout.stamp.get("setup", {}):
        left = litter.LeftBySetup(checkout)
        others = sorted(path for path in litter.not_in_git(checkout.folder) if not left.has_made(path))
        checkout.note(setup={"others": others, "edited": _edited(checkout)})


def _edited(checkout: Checkout) -> list[str]:
    return git.paths(checkout.folder, "diff", "--name-only", "--no-renames", "--ignore-submodules", "-z")


def _undo_edits(checkout: Checkout) -> None:
    """What it did to tracked files is nobody's work. Left there, it would be committed, or would stop a merge."""
    before = checkout.stamp["setup"].get("edited", ())
    if edited := [path for path in _edited(checkout) if path not in before]:
        run(checkout.folder, "checkout-index", "--force", "-u", "-z", "--stdin", stdin=os.fsencode("\0".join(edited)))
        shown = listed([git.shown(path) for path in edited])
        checkout.project.notify(f"`setup` changed files that git tracks in {checkout.shown}. That was undone: {shown}.")


def note_pass(checkout: Checkout, command: str) -> None:
    _undo_edits(checkout)
    made = sorted(litter.not_in_git(checkout.folder).difference(checkout.stamp["setup"]["others"]))
    if own := checkout.git_folder:
        note_litter(own, made)
    done, link = [command, git.commit_of(checkout.folder, "HEAD")], f"{checkout.folder}/.git"
    os.utime(link)  # for the time by the disk's own clock
    checkout.note(setup={"done": done, "made": made, "ended": os.stat(link).st_ctime_ns}, setup_is=None)
