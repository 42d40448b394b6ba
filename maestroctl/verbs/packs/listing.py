"""`pack list`."""

from __future__ import annotations

from contextlib import suppress

from maestroctl.errors import Setup
from maestroctl.features.packs import manifest
from maestroctl.features.sharing import locks
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.system.project import packs as homes
from maestroctl.verbs import packs
from maestroctl.verbs.context import Context


def listing(context: Context, verb: packs.List) -> dict[str, Json]:
    project = context.project
    rows = [_row(project, name) for name in locks.names(project)]
    return {"packs": rows, "own": list(homes.own(project)), "shipped": list(homes.shipped())}


def locked(name: str, version: str, lock: locks.Lock | None) -> dict[str, Json]:
    """The fields with which every reply names a pack."""
    values = {key: getattr(lock, key, "") or None for key in locks.Lock._fields}
    return {"name": name, "version": version or None, **values}


def _row(project: Project, name: str) -> dict[str, Json]:
    """A pack whose lock cannot be read has an `error`, and hides no other."""
    version = ""
    with suppress(Setup):
        version = manifest.load(project.path(locks.folder(name))).version
    try:
        lock, work = locks.read(project, name), locks.offered(project, name).unfinished
        matches = bool(lock and lock.hash == locks.content_hash(locks.files_now(project, name)))
        error = "a change to it was cut off, or its lock is lost; run that command again" if work or not lock else None
        found = {"matches": matches, "changed": locks.differences(project, name), "error": error}
    except Setup as problem:
        lock, found = None, {"matches": False, "changed": [], "error": problem.message}
    except OSError as problem:
        lock, found = None, {"matches": False, "changed": [], "error": f"{problem.filename}: {problem.strerror}"}
    return {**locked(name, version, lock), **found}
