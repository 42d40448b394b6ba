"""The project's copy of the builder's unsaved work, since a browser's own storage is for one port only.

An entry is `{key, draft, by, at}`: the browser `by` has put `draft` there at its time `at`. With no `draft`, the work
has been saved or discarded, which a browser that still holds it must learn.
"""

from __future__ import annotations

import json
import secrets
import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from maestroctl.frontends.web.calls import Given, call
from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context

_FOLDER = "ui/unsaved"
_shelving = threading.Lock()


@call("shelf")
def shelf(context: Context, given: Given) -> Json:
    names = {file.name for folder in context.project.private_paths(_FOLDER) for file in Path(folder).glob("*.json")}
    return {"entries": [entry for name in sorted(names) if (entry := _read(context.project, name))]}


@call("shelve")
def shelve(context: Context, given: Given) -> Json:
    """`seen` is the `at` of the entry that the browser knows. Another browser's later work is kept as a copy."""
    project, key, by = context.project, given.need("key", str), given.need("by", str)
    draft = given.maybe("draft", dict)
    if draft is not None:
        for part in ("name", "text"):
            Given(draft).need(part, str)
    entry = {"key": key, "draft": draft, "by": by, "at": given.need("at", int)}
    with _shelving:
        present = _read(project, _name(key))
        if present and present["draft"] and present["by"] != by and present["at"] != given.maybe("seen", int):
            if not draft:
                return {}
            if present["draft"]["text"] != draft["text"]:
                _write(project, _set_aside(present))
        _write(project, entry)
    return {}


def _set_aside(entry: Json) -> Json:
    """The same text, as a draft that belongs to no file."""
    own, name = secrets.token_hex(4), f"{Path(entry['draft']['name']).stem}-mine.yaml"
    draft = {"id": own, "name": name, "base": {"text": ""}, "text": entry["draft"]["text"]}
    return {**entry, "key": f"draft:{own}", "draft": draft}


def _name(key: str) -> str:
    return f"{sha256(key.encode()).hexdigest()}.json"


def _read(project: Project, name: str) -> Json:
    """Read one entry. None if there is no such entry, or it is damaged. A browser that has it then sends it again."""
    copies = [file for file in map(Path, project.private_paths(_FOLDER, name)) if file.is_file()]
    with suppress(ValueError):
        return json.loads(max(copies, key=lambda file: file.stat().st_mtime_ns).read_bytes()) if copies else None
    return None


def _write(project: Project, entry: Json) -> None:
    files.write_whole(project.private_for_writing(_FOLDER, _name(entry["key"])), json.dumps(entry).encode(), 0o600)
