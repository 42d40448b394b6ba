"""A repository's folders as a fresh worktree would have them, less those that hold other people's code."""

from __future__ import annotations

import json
import posixpath
from contextlib import suppress
from typing import Callable, Iterator, TypeVar
from xml.etree import ElementTree

from maestroctl.features.stacks.sources import Source
from maestroctl.record import Json
from maestroctl.syntax import toml, yaml

T = TypeVar("T")

MAX_DEPTH = 6  # src/main/resources/db/migration, in a subfolder
MAX_FOLDERS = 5000
MAX_BYTES = 2**23
_VENDORED = {"node_modules", "bower_components", "vendor", "third_party", "third-party", "Pods", "venv"}
_MADE = {"build", "dist", "target", "__pycache__"}
_FOR_SHOW = {"docs", "example", "examples", "samples", "fixtures", "__fixtures__", "testdata"}
PASSED_OVER = _VENDORED | _MADE | _FOR_SHOW


class Broken(Exception):
    """A manifest that cannot be read."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(f"{file} is passed over: {reason}")


class Folder:
    def __init__(self, source: Source, path: str = ".", parent: Folder | None = None) -> None:
        self.source = source
        self.path = path  # from the repository's top
        self.name = posixpath.basename(path)
        self.parent = parent
        self.files: set[str] = set()
        self.children: dict[str, Folder] = {}

    def path_of(self, name: str) -> str:
        return posixpath.normpath(f"{self.path}/{name}")

    def path_to(self, lower: Folder) -> str:
        return lower.path if self.parent is None else lower.path[len(self.path) + 1 :]

    def first(self, *names: str) -> str | None:
        """The first of these files that is here."""
        return next((name for name in names if name in self.files), None)

    def above(self) -> Iterator[Folder]:
        """The folders above this one, nearest first."""
        if self.parent:
            yield self.parent
            yield from self.parent.above()

    def is_under(self, test: Callable[[Folder], bool]) -> bool:
        """Whether a folder above passes a test. One whose manifest is broken does not."""
        for top in self.above():
            with suppress(Broken):
                if test(top):
                    return True
        return False

    def and_below(self) -> list[Folder]:
        """The folders below this one, shallowest first."""
        folders = [self]
        for folder in folders:
            folders += folder.children.values()
        return folders

    def is_executable(self, name: str) -> bool:
        return self.source.is_executable(self.path_of(name))

    def text(self, *names: str) -> str:
        """Those of these files that are here, to search in."""
        return "\n".join(self._read(name, _decoded) for name in names if name in self.files)

    def json(self, name: str) -> dict[str, Json]:
        return self._mapping(name, json.loads)

    def toml(self, name: str) -> dict[str, Json]:
        return self._mapping(name, toml.load)

    def yaml(self, name: str) -> dict[str, Json]:
        return self._mapping(name, yaml.load)

    def xml(self, name: str) -> ElementTree.Element:
        return self._read(name, ElementTree.fromstring)

    def _mapping(self, name: str, load: Callable[[str], Json]) -> dict[str, Json]:
        value = self._read(name, lambda data: load(_decoded(data))) if name in self.files else None
        if not isinstance(value, (dict, type(None))):
            raise Broken(self.path_of(name), "it holds no mapping")
        return value or {}

    def _read(self, name: str, parse: Callable[[bytes], T]) -> T:
        try:
            data = self.source.read(self.path_of(name), MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError("it is over 8 MB")
            return parse(data)
        except (OSError, ValueError, LookupError, RecursionError, ElementTree.ParseError) as error:
            raise Broken(self.path_of(name), getattr(error, "strerror", None) or str(error)) from None


def _decoded(data: bytes) -> str:
    """Decode a manifest. PowerShell's `pip freeze > requirements.txt` writes UTF-16."""
    return yaml.normalize(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace"))


def walk(source: Source, notes: list[str]) -> list[Folder]:
    """List the folders, shallowest first, so that the limit costs the deepest."""
    folders, is_cut = [Folder(source)], False
    for folder in folders:
        try:
            files, children = (sorted(filter(str.isprintable, names)) for names in source.listing(folder.path))
        except OSError as error:
            notes.append(f"{folder.path}/ is passed over: {error.strerror}")
            continue
        folder.files.update(files)
        for name in children:
            if name in PASSED_OVER or name.startswith(".") or folder.path_of(name).count("/") >= MAX_DEPTH:
                continue
            if len(folders) == MAX_FOLDERS:
                is_cut = True
                continue
            folder.children[name] = Folder(source, folder.path_of(name), folder)
            folders.append(folder.children[name])
    if is_cut:
        notes.append(f"Only the first {MAX_FOLDERS:,} folders were read.")
    return folders
