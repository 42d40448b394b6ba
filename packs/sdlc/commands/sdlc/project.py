"""The project's files and config."""

from __future__ import annotations

import os
from hashlib import sha256
from typing import NamedTuple

from maestroctl import api

CONFIG = "maestro.config.yaml"
RUNS = ".maestro/runs"
MAP = "docs/codebase-map.md"  # in each repository
PUBLISHED = ".published.json"  # in each feature's folder of the archive


class Repository(NamedTuple):
    name: str
    path: str  # from the root

    @property
    def map(self) -> str:
        return os.path.normpath(f"{self.path}/{MAP}")


def repositories() -> list[Repository]:
    return [Repository(name, folder) for name, folder in api.repositories()]


def path(*parts: str) -> str:
    """Make a path from the root absolute."""
    return os.path.join(api.root(), *parts)


def read_bytes(file: str) -> bytes | None:
    """Read a file, which is named from the root or by an absolute path. None if it is missing."""
    try:
        with open(path(file), "rb") as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def text_hash(data: bytes) -> str:
    """Hash a text, so that a checkout which converts line ends changes nothing."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def has_hash(file: str, recorded: object) -> bool:
    """Whether a text file has a hash that a ledger holds. Those of format 1 are of the bytes as they lay."""
    data = read_bytes(file) if os.path.isfile(path(file)) else None
    if data is None or not isinstance(recorded, str):
        return False
    with_crlf = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    return recorded.rpartition(":")[2] in (text_hash(data), sha256(data).hexdigest(), sha256(with_crlf).hexdigest())


def bad_setting(name: str, expected: str) -> api.Setup:
    return api.Setup("bad_config", f"in {CONFIG}, `{name}` must be {expected}", f"Mend {CONFIG}.")
