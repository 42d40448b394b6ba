"""What a run leaves in the project when it ends: its worktrees go, and its record stays."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from maestroctl.core.run.state import ROOT
from maestroctl.errors import Setup
from maestroctl.syntax import jsontext
from maestroctl.system import git, lock
from maestroctl.system.project import TRACKED_RUNS, running
from maestroctl.system.project.settings import bad_setting, setting
from maestroctl.wording import listed

if TYPE_CHECKING:
    from maestroctl.core.run.state import State
    from maestroctl.verbs.session import Session


def remove_worktrees(session: Session) -> None:
    """Trouble with this must not cost the call its reply, so it only leads to a notice."""
    project, slug = session.context.project, session.store.slug
    try:
        kept = _remove_worktrees(session)
    except (Setup, OSError) as problem:
        kept = [str(problem)]
    if kept:
        cure = f"`maestroctl clean {slug}` tries again."
        project.notify(f"The run is over, and not all of its worktrees could be removed: {listed(kept, 3)}. {cure}")


def _remove_worktrees(session: Session) -> list[str]:
    from maestroctl.features.worktrees import cleaning
    from maestroctl.features.worktrees.checkout import checkouts_of

    project, state = session.context.project, session.state
    keeps = setting(project, "keep_worktrees")
    if not isinstance(keeps, (bool, type(None))):
        raise bad_setting("keep_worktrees", "true or false")
    named, current = _what_it_points_to(state), {name for name, row in state.worktrees.items() if not row.retired}
    spare = [each for each in checkouts_of(project, state.slug) if each.name in current and each.shown not in named]
    if keeps or not spare:
        return []
    stopped = (state.steps.get(path) for path in session.extras.cancelled)
    was_at_work = any(not step or step.type not in ("gate", "interview") for step in stopped)
    if was_at_work or any(lock.is_named_held(project, name) for name in running.names(project, state.slug)):
        return ["a step that was stopped may still be at work"]
    return [f"{each.shown} stays, since {why}" for each, why in cleaning.remove_folders(session.store, spare).items()]


def _what_it_points_to(state: State) -> str:
    """A worktree that is named here is part of the run's result, which a person or `verify` will look for."""
    root = state.frames[ROOT]
    files = [[*proof.files] for table in (state.artifacts, state.approvals) for _, proof in table.items()]
    return jsontext.encode([root.outputs, root.reason, files])


def about_the_record(session: Session) -> list[str]:
    """Say what the untracked folder is, until the person has committed a run or has ignored them."""
    root, folder = session.context.project.root, session.state.folder
    try:
        is_in_git = folder.startswith(TRACKED_RUNS) and os.path.exists(f"{session.context.project.repository()}/.git")
        is_new = is_in_git and git.paths(root, "ls-files", "--others", "--exclude-standard", "-z", "--", folder)
        if not is_new or git.paths(root, "ls-files", "-z", "--", TRACKED_RUNS):
            return []
    except Setup:  # of git, which the run may not need
        return []
    return [f"The run's record is {folder}/. Commit it, so that `verify` can prove this work in any clone."]
