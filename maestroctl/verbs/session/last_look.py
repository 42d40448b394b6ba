"""What the person in this checkout had before them when they last chose, so that a gate can show what is new.

.maestro/local/cache/<slug>.seen    `files`: the hash of each path that was up for approval; `trees`: each folder's code
.maestro/local/seen/<slug>/         a copy of each of those paths

It is one person's, and an approved file may be one that git ignores, so none of it goes into the run's folder.
"""

from __future__ import annotations

import os
from contextlib import suppress

from maestroctl.core.run import ledger
from maestroctl.core.run.facts import is_there
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.transitions import prepare
from maestroctl.core.workflow.model import Gate
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL
from maestroctl.system.project.disk import DiskFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict

    from maestroctl.core.run.events import Chose
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.system.project import Project
    from maestroctl.system.project.store import RunStore
    from maestroctl.verbs.session import Session

    Copy = Dict[str, Dict[str, str]]  # by file: its `hash`, and its `text` if that may be shown

MAX_COPIED = 2**20  # characters of one path


def note(session: Session, before: State, event: Chose) -> None:
    """Note what a choice was made on. `before` is the state that it found."""
    if session.state is before:  # a call that was sent again
        return
    seen, disk = session.last_look(), DiskFiles(session.context.project)
    paths, trees = [*seen.get("files", ())], {}
    recovery = getattr(ledger.latest(session.state), "recovery", None)
    if recovery is None:
        paths += up_for_approval(before, location_at(session.flow, event.step), disk)
        trees = before.attempts[event.step].trees
    elif (recovery, event.option) != ("changed", "accept"):  # after `review`, the gate is to show the same difference
        return
    if _still_waits(before, session.state, event.step):  # whoever votes next here is to see the same difference
        paths = [path for path in paths if path not in seen.get("files", ())]
        trees = {**trees, **seen.get("trees", {})}
    sights = {path: disk.look(path) for path in paths}
    for path, sight in sights.items():
        if sight != seen.get("files", {}).get(path):
            _keep(session.store, path, sight, copy_of(disk.project, path))
    if sights or trees:
        now = {"files": {**seen.get("files", {}), **sights}, "trees": {**seen.get("trees", {}), **trees}}
        session.store.cache("seen", {"run": [before.id, before.epoch], **now})


def _still_waits(before: State, after: State, step: str) -> bool:
    was, now = before.attempts.get(step), after.attempts.get(step)
    return bool(was and now and was.order == now.order)


def up_for_approval(state: State, location: StepLocation, disk: Files) -> list[str]:
    """The paths that any of a gate's options would approve, as far as they exist."""
    found: list[str] = []
    for option in location.node.options.values() if isinstance(location.node, Gate) else ():
        with suppress(Unusable):
            found += prepare.paths(option.approves, Values(state, location.sequence), disk, "`approves`")
    return [path for path in dict.fromkeys(found) if is_there(disk.look(path))]


def copy_of(project: Project, path: str) -> Copy:
    """A file, or the files in a folder, as they are now and without their secrets."""
    disk, secrets, room = DiskFiles(project), redaction.Secrets(), MAX_COPIED
    walked = os.walk(project.path(path)) if path.endswith("/") and is_there(disk.look(path)) else ()
    inside = [os.path.relpath(f"{parent}/{name}", project.root) for parent, _, names in walked for name in names]
    copy: Copy = {}
    for file in sorted(inside if path.endswith("/") else [path]):
        if is_there(disk.look(file)):
            entry = copy[os.fsencode(file).decode(errors="replace")] = {"hash": disk.look(file)}
            text = disk.read(file) if room > 0 and not holds_settings(file) else None
            if text is not None and "\0" not in text:
                entry["text"], room = secrets.redact(text), room - len(text)
    return copy


def holds_settings(file: str) -> bool:
    """Whether it is a `.env` file. A secret that has since been taken out of one could not be redacted."""
    return redaction.is_env_file(os.path.basename(file))


def kept(store: RunStore, path: str, sight: str) -> Copy | None:
    """The copy of a path that had this hash, unless it has been lost."""
    try:
        stored = jsontext.decode((files.read_bytes(store.project.path(LOCAL, *_place(store, path))) or b"").decode())
    except (OSError, ValueError):
        return None
    return stored["files"] if stored.get("hash") == sight else None


def _keep(store: RunStore, path: str, sight: str, copy: Copy) -> None:
    with suppress(OSError):  # the choice is recorded, and must not seem to have failed
        data = jsontext.encode({"hash": sight, "files": copy}).encode()
        files.write_whole(store.project.local_for_writing(*_place(store, path)), data, 0o600)


def _place(store: RunStore, path: str) -> tuple[str, ...]:
    return "seen", store.slug, f"{files.fingerprint(os.fsencode(path))}.json"
