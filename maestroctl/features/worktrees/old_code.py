"""Try a checkout's new tests on its old code. That is done in a copy, since the checkout is the person's."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Sequence

from maestroctl.features.worktrees.commands import run_commands
from maestroctl.system import git, test_files
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.system.trees import Change, TreeStore, UnknownTree

# The copy borrows the checkout's packages, so a test command must install nothing.
_NO_INSTALLS = {"UV_NO_SYNC": "1", "PIP_DRY_RUN": "1", "npm_config_dry_run": "true"}


def idle_tests(
    project: Project,
    slug: str,
    folder: str,
    commands: Sequence[str],
    planned: Sequence[str],
    base: str | None,
    timeout: float,
) -> list[str]:
    """See `api.idle_tests`. In any doubt there are none, so that honest work is not sent back."""
    state = RunStore(project, slug).load()
    trees, folder = TreeStore(project, state.id or slug), os.path.realpath(project.path(folder))
    tested = sorted((step.order, step.tests.tree) for _, step in state.steps.items() if step.tests and step.tests.tree)
    old = base or (tested[0][1] if tested else None)
    if not (old and commands and git.commit_of(folder, "HEAD")) or any(folder in each for each in commands):
        return []
    try:
        changes = trees.changes(folder, old, trees.take(folder).tree)
    except UnknownTree:
        return []
    sources = [change.path for change in changes if change.new and test_files.is_source(change.path)]
    tests = list(filter(test_files.holds_tests, sources))
    others = [change for change in changes if not test_files.holds_tests(change.path)]
    code = [change.path for change in others if _is_code(change.path)] or list(filter(_is_code, planned))
    if not (tests and code):
        return []
    # New tests may need a new setting, unless that is all that the change is.
    undone = [change for change in others if not test_files.is_setting(change.path)] or others
    return tests if not undone or _pass_without(trees, folder, undone, code, commands, timeout) else []


def _is_code(path: str) -> bool:
    return test_files.is_source(path) and not (test_files.holds_tests(path) or test_files.is_setting(path))


def _pass_without(
    trees: TreeStore, source: str, undone: list[Change], code: list[str], commands: Sequence[str], timeout: float
) -> bool:
    """A pass counts only if they fail once the copy's `code` is spoiled. They may have reached the checkout's."""
    top, named = git.top_level(source), {f"test-{number}": text for number, text in enumerate(commands)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.path.normpath(f"{scratch}/code/{os.path.relpath(source, top)}")
        if Path(trees.project.root).resolve() in Path(scratch).resolve().parents:  # its results would be the step's
            return False
        try:
            _copy(top, f"{scratch}/code", {os.path.relpath(f"{source}/{change.path}", top) for change in undone})
            for change in undone:
                trees.copy_old_side(source, change, os.path.normpath(f"{folder}/{change.path}"))
        except OSError:  # as where a folder has taken the place of a file
            return False
        # These come before an editable install, which leads to the checkout's code.
        path = os.pathsep.join(filter(None, [folder, f"{folder}/src", os.environ.get("PYTHONPATH")]))
        env = {**_NO_INSTALLS, "PYTHONPATH": path}

        def pass_there() -> bool:
            results = run_commands(named, folder, f"{scratch}/logs", timeout=timeout, env=env, tests=named)
            return all(not result["failure"] and result["tests"]["tests_known"] for result in results)

        if not pass_there():
            return False
        _spoil(Path(scratch, "code").resolve(), {Path(folder, path).parent.resolve() for path in code})
        return not pass_there()


def _spoil(copy: Path, folders: set[Path]) -> None:
    """Make the code in these folders unreadable in any language. Nothing is written through a link."""
    for file in [file for folder in folders for file in folder.glob("*") if copy in file.parents]:
        if _is_code(str(file.relative_to(copy))) and file.is_file():
            file.unlink()
            file.write_text(")\n")


def _copy(top: str, copy: str, left_out: set[str]) -> None:
    """The repository's files, and of the ignored ones those that tests commonly need."""
    ignored = git.ignored(top)
    own = git.paths(top, "ls-files", "--cached", "--others", "--exclude-standard", "-z")
    for path in {*own, *filter(test_files.is_setting, ignored)} - left_out:
        if os.path.isfile(f"{top}/{path}") or os.path.islink(f"{top}/{path}"):
            os.makedirs(os.path.dirname(f"{copy}/{path}"), exist_ok=True)
            shutil.copy2(f"{top}/{path}", f"{copy}/{path}", follow_symlinks=False)
    for path in (path for path in ignored if not path.startswith(".maestro/")):
        if os.path.basename(path) == "node_modules" or os.path.isfile(f"{top}/{path}/pyvenv.cfg"):
            _borrow(f"{top}/{path}", f"{copy}/{path}")


def _borrow(packages: str, copy: str) -> None:
    """Link to each entry. One that is a link stays as it is, so a workspace's package leads to the copy's code."""
    os.makedirs(copy, exist_ok=True)
    for entry in list(os.scandir(packages)):
        if entry.name.startswith("@") and not entry.is_symlink():
            _borrow(entry.path, f"{copy}/{entry.name}")
        elif entry.name not in (".cache", ".vite"):
            os.symlink(os.readlink(entry) if entry.is_symlink() else entry.path, f"{copy}/{entry.name}")
