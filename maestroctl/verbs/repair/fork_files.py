"""Give a fork its own copies of the source's files, each as it was when the step began."""

from __future__ import annotations

import os
import re
import shutil
from typing import Iterator

from maestroctl.core.run.events import Event, Forked, Ran
from maestroctl.core.run.facts import MISSING, is_hash
from maestroctl.core.run.state import WORKTREES, State
from maestroctl.core.run.transitions.fork import mover
from maestroctl.errors import Setup
from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project, documents
from maestroctl.system.project.store import FORKING, RunStore
from maestroctl.wording import listed

_THE_ENGINES = re.compile(rf"state\.yaml[^/]*|(pinned|outputs)/[0-9a-f]{{16,}}\.json|{re.escape(FORKING)}")


def copy(store: RunStore, source: State, event: Forked, shared: list[Event], later: list[Event]) -> list[str]:
    """Returns what the fork's person should know.

    A file that no later event saw changed is taken as it is, so that what a person has since mended in it counts.
    """
    project, move, lost = store.project, mover(event), []
    homes = [path for path in event.paths if path.rpartition("/")[0] != f"{WORKTREES}/{source.slug}"]
    then, changed = _sights(shared, later, tuple(homes))
    decided = {row.file for _, row in source.decisions.items() if row.file.startswith(f"{source.folder}/")}
    folders = tuple(path for path in changed if path.endswith("/"))
    lost += [path for path in folders if is_hash(then[path])]
    for path in sorted({*_files_in(project, homes), *then} - decided):  # the event writes the decision files
        if path.endswith("/") or _THE_ENGINES.fullmatch(path.replace(f"{source.folder}/", "", 1)):
            continue
        is_as_then = path not in changed and not path.startswith(folders)
        if is_as_then and os.path.lexists(project.path(path)):
            _copy(project, path, move(path))
        elif is_hash(then.get(path, "")):
            if (data := documents.version_of(store, path, then[path])) is None:
                lost.append(path)
            else:
                _refuse_to_overwrite(project, move(path), data)
                files.write_durably(project.path(move(path)), data)
    _copy_logs(project, source.slug, event.slug, {each.claim for each in shared if isinstance(each, Ran)})
    return [f"this clone lacks {listed(sorted(lost), 12)} as it then was, so the fork has no copy"] if lost else []


def _sights(shared: list[Event], later: list[Event], homes: tuple[str, ...]) -> tuple[dict[str, str], set[str]]:
    """What each path was when the step began, and those that a later event saw otherwise."""
    inside = tuple(f"{home}/" for home in homes)

    def seen(events: list[Event]) -> Iterator[tuple[str, str]]:
        return (pair for event in events for pair in event.files.items() if f"{pair[0]}/".startswith(inside))

    then = dict(seen(shared))
    changed = {path for path, sight in seen(later) if then.setdefault(path, sight) != sight}
    return then, changed | {path for path, sight in then.items() if sight == MISSING}


def _files_in(project: Project, homes: list[str]) -> Iterator[str]:
    for home in homes:
        if os.path.isfile(project.path(home)):
            yield home
        for parent, folders, names in os.walk(project.path(home)):
            links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
            found = [*links, *(name for name in names if os.path.isfile(f"{parent}/{name}"))]
            yield from (home + f"{parent}/{name}"[len(project.path(home)) :] for name in found)


def _copy(project: Project, path: str, to: str) -> None:
    """A link to a file becomes a file, or a step of the fork would write through it into the source's."""
    old, new = project.path(path), project.path(to)
    if os.path.isfile(old):
        data = files.read_bytes(old) or b""
        _refuse_to_overwrite(project, to, data)
        files.write_durably(new, data, os.stat(old).st_mode & 0o777)
    elif os.path.islink(old) and not os.path.lexists(new):
        os.makedirs(os.path.dirname(new), exist_ok=True)
        os.symlink(os.readlink(old), new)


def _refuse_to_overwrite(project: Project, path: str, data: bytes) -> None:
    if files.read_bytes(project.path(path)) not in (None, data):
        message = f"the fork needs its own copy of a file at {path}, and another is there"
        raise Setup("slug_taken", message, "Move that away, or give another name as --as.")


def _copy_logs(project: Project, source: str, fork: str, claims: set[str | None]) -> None:
    """A prompt quotes the log of the script that sent the work back."""
    for name in files.names_in(project.path(LOCAL, "logs", source)):
        claim, _, kind = name.partition(".")
        if claim in claims and kind in ("out", "err"):
            shutil.copy(project.path(LOCAL, "logs", source, name), project.local_for_writing("logs", fork, name))
