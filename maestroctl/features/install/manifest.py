"""`.maestro/workflow-manifest.json`: what was chosen, and what was offered.

Users commit it, so its format must last. A new key needs a new FORMAT only if dropping it would do harm.
"""

from __future__ import annotations

import json

from maestroctl.errors import Setup
from maestroctl.features.install.ci import ABOVE_THE_PROJECT
from maestroctl.record import FLAG, TEXT, TEXTS, VALUE, Json, ListOf, MapOf, Nested, Record, Shape, field

MANIFEST = ".maestro/workflow-manifest.json"
FORMAT = 1
_FORMAT_KEY = "maestro_manifest"  # the classic installer has a file of the same name, without this key


class Entry(Record):
    """One thing of ours in a host's settings."""

    file: str = field(TEXT, "The settings file.")
    keys: list[str] = field(TEXTS, "The way to it.")
    value: Json = field(VALUE, "What we put there.")
    runs: str = field(TEXT, "For a hook: `keys` lead to a list, and ours is the item that runs this.", default="")

    @property
    def place(self) -> tuple[str, ...]:
        return self.file, *self.keys, self.runs

    def __str__(self) -> str:
        return f"{self.file}: {'.'.join(self.keys)}"


class Manifest(Record):
    version: str = field(TEXT, "The engine's.", default="")
    unfinished: str = field(TEXT, "The work that is under way, or was cut off.", default="")
    hosts: list[str] = field(TEXTS, "Chosen.", default=[])
    packs: list[str] = field(TEXTS, "Chosen.", default=[])
    declined_packs: list[str] = field(TEXTS, "Uninstalled, so not to come back as a default.", default=[])
    stacks: list[str] = field(TEXTS, "Chosen.", default=[])
    some_stacks: bool = field(FLAG, "Stacks were named, so none is added unasked.", default=False)
    hooks: bool = field(FLAG, "Chosen.", default=False)
    mcp: bool = field(FLAG, "Chosen.", default=False)
    ci: str = field(TEXT, "Chosen.", default="")
    engine: str = field(TEXT, "The digest of the engine, where that is a folder and no archive.", default="")
    files: dict[str, list[str]] = field(MapOf(TEXTS), "The digests offered for each path, latest last.", default={})
    settings: list[Entry] = field(ListOf(Nested(Entry)), "The entries offered.", default=[])
    made: list[str] = field(TEXTS, "Settings files that were not there before.", default=[])
    classic: list[str] = field(TEXTS, "What is left of a classic install: files, and skills' folders.", default=[])

    def but(self, **values: Json) -> Manifest:
        return Manifest(**{**vars(self), **values})

    def text(self) -> bytes:
        """The manifest as JSON, with one line for each file, so that two branches' changes merge."""
        rows = [f"{json.dumps(key)}: {_laid_out(value)}" for key, value in {_FORMAT_KEY: FORMAT, **self.dump()}.items()]
        return ("{\n  " + ",\n  ".join(rows) + "\n}\n").encode()


def _laid_out(value: Json) -> str:
    if isinstance(value, dict):
        rows = [f"{json.dumps(key)}: {json.dumps(item)}" for key, item in sorted(value.items())]
        return "{\n    " + ",\n    ".join(rows) + "\n  }"
    if isinstance(value, list) and len(json.dumps(value)) > 100:
        return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
    return json.dumps(value)


def read(data: bytes) -> Manifest | None:
    """Read a manifest. None if it is not ours. Raises Setup if it is ours and cannot be used."""
    if f'"{_FORMAT_KEY}"'.encode() not in data:
        return None
    try:
        values = json.loads(data.decode("utf-8-sig"))
        if values[_FORMAT_KEY] > FORMAT:
            raise Setup("newer_install", f"{MANIFEST} was written by a newer Maestro", "Use that version, or a later.")
        _check(Nested(Manifest), values, "it")
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise damaged("it has merge conflict marks" if b"\n<<<<<<<" in data else str(error)) from None
    manifest = Manifest.load({key: values[key] for key in Manifest.FIELDS if key in values})
    inside = [path for path in manifest.files if not ABOVE_THE_PROJECT.fullmatch(path)]
    for path in (*inside, *manifest.made, *manifest.classic, *(entry.file for entry in manifest.settings)):
        if "\0" in path or {"", ".", ".."} & set(path.split("/")):
            raise damaged(f"{path!r} is no path inside the project")
    return manifest


def damaged(cause: str) -> Setup:
    hint = "Restore it with git, taking either side of a conflict. Or delete it: then edited files count as your own."
    return Setup("bad_manifest", f"{MANIFEST} cannot be read: {cause}", hint)


def _check(shape: Shape, value: Json, name: str) -> None:
    kind = {TEXT: str, FLAG: bool}.get(shape, list if isinstance(shape, ListOf) else dict)
    if shape is not VALUE and (type(value) is not kind or (name == "`keys`" and not value)):
        raise ValueError(f"{name} holds a value of the wrong kind")
    if isinstance(shape, Nested):
        for key, declared in shape.record.FIELDS.items():
            if key in value or declared.required:
                _check(declared.shape, value.get(key), f"`{key}`")
    elif isinstance(shape, (ListOf, MapOf)):
        for item in value.values() if isinstance(value, dict) else value:
            _check(shape.item, item, name)
