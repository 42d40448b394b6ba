"""Which workflows and tests the paths on a command line stand for."""

from __future__ import annotations

import os
from typing import Callable, Iterator

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import Setup
from maestroctl.system import git
from maestroctl.system.project import WORKFLOWS, Project, packs
from maestroctl.system.project.library import SUFFIXES, Library, is_workflow_name

_TEST_SUFFIXES = tuple(f".test{suffix}" for suffix in SUFFIXES)
_COMPANIONS = (f"/{CONFIG_FILE}", *_TEST_SUFFIXES)


def workflows(library: Library, paths: list[str]) -> tuple[list[str], list[str]]:
    """The workflows, each once, and the paths at which there is nothing.

    A glob or a hook also names the files around workflows. The config stands for all that read it, a test for none.
    """
    found = {path: list(_files(library, path)) for path in paths}
    if not paths or [CONFIG_FILE] in found.values():
        folders = _existing_homes(library.project)
        found[folders[0]] = [file for home in folders for file in _files(library, home)]
    files = dict.fromkeys(file for files in found.values() for file in files if not f"/{file}".endswith(_COMPANIONS))
    return list(files), [path for path, files in found.items() if not files]


def tests(library: Library, paths: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The test files, the workflows in the folders named, and the paths for which there is no test."""
    found = {path: list(_tests(library, path)) for path in paths or _existing_homes(library.project)}
    beside = [file for path in found for file in _walk(library, path, is_workflow_name)]
    files = dict.fromkeys(file for files in found.values() for file in files)
    fruitless = [path for path, files in found.items() if not files]
    return list(files), beside, fruitless if paths or not files else []


def _tests(library: Library, path: str) -> Iterator[str]:
    """A workflow stands for the test file of its name beside it."""
    if os.path.isdir(path):
        yield from _walk(library, path, lambda name: name.endswith(_TEST_SUFFIXES))
    elif file := library.find_typed(path):
        twins = [file] if file.endswith(_TEST_SUFFIXES) else [os.path.splitext(file)[0] + s for s in _TEST_SUFFIXES]
        yield from (twin for twin in twins if os.path.isfile(library.path(twin)))


def homes(project: Project) -> list[str]:
    """The folders of the project's workflows: its own, and that of each pack that came by `pack add`."""
    own = packs.own(project)
    added = (f"{folder}/workflows" for name, folder in packs.added(project).items() if name not in own)
    return list(filter(os.path.isdir, (project.path(WORKFLOWS), *added)))


def _existing_homes(project: Project) -> list[str]:
    if not (found := homes(project)):
        raise Setup("no_workflow", f"there is no {WORKFLOWS}/ here", "Name the workflows' folder, or give --root.")
    return found


def _files(library: Library, path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield from filter(None, [library.find_typed(path)])
    yield from _walk(library, path, is_workflow_name)


def _walk(library: Library, path: str, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    for folder, folders, names in os.walk(os.path.abspath(path)):
        hidden = ("runs", "local", "engine") if os.path.basename(folder) == ".maestro" else ()
        folders[:] = sorted(f for f in folders if f not in hidden and (f == ".maestro" or not f.startswith(".")))
        yield from (library.name_of(os.path.join(folder, name)) for name in sorted(names) if is_wanted(name))


def split_changes(project: Project, paths: list[str]) -> tuple[list[str], set[str]]:
    """The paths that say where the workflows are, and the real paths of the files that changed.

    pre-commit never passes a deleted file, though that breaks its callers, so git is asked for those.
    """
    changed = {path for path in paths if os.path.isfile(path) or (path.endswith(SUFFIXES) and not os.path.isdir(path))}
    deleted = git.staged_deletions(project.repository())
    return [path for path in paths if path not in changed], set(map(os.path.realpath, (*changed, *deleted)))
