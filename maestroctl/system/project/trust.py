"""Which code of a repository the user has agreed to run, by the hash of its content.

Each answer is one small file in the user's own state folder, where no repository can put one.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import time
from contextlib import suppress
from typing import Iterable, Iterator, NamedTuple

from maestroctl.system import files
from maestroctl.system.project import Project

TRUSTED, DECLINED, NEW = "trusted", "declined", "new"
_NEVER_RUN = (".git", ".maestro", ".DS_Store")
_SETTLED_NS = 2 * 10**9  # a file that changed more lately could change again under the same timestamp
_known: dict[tuple[str, tuple[int, ...]], str] = {}


class Code(NamedTuple):
    """What one question is about."""

    name: str
    runs: list[str]  # each command, as the person is shown it
    settings: list[str]  # all else that decides what those do
    files: dict[str, str]  # the hash of each, by its name

    @property
    def hash(self) -> str:
        return hashlib.sha256(ascii([*self[:3], sorted(self.files.items())]).encode()).hexdigest()


def users_folder(variable: str, default: str) -> str:
    """Maestro's folder under an XDG base folder. The specification has a relative one ignored."""
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "maestro")


class Answers:
    """What a person has said about trusting code.

    They hold for one project, since the same command, such as `make serve`, runs other code in another.
    """

    def __init__(self, project: Project) -> None:
        key = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:32]
        self._folder = os.path.join(users_folder("XDG_STATE_HOME", "~/.local/state"), "trust", key)

    def about(self, code: Code) -> str:
        with suppress(OSError):
            answer = (files.read_bytes(os.path.join(self._folder, code.hash)) or b"").decode(errors="replace").strip()
            return answer if answer in (TRUSTED, DECLINED) else NEW
        return NEW

    def untrusted(self, codes: list[Code]) -> list[str]:
        return [code.name for code in codes if self.about(code) != TRUSTED]

    def record(self, code: Code, answer: str) -> None:
        files.write_durably(os.path.join(self._folder, code.hash), f"{answer}\n".encode(), 0o600)

    def forget(self) -> None:
        """Drop the answers, also those about earlier versions."""
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def hashes(paths: Iterable[str], within: list[str]) -> dict[str, str]:
    """The hash of each of these files, and of each file under these folders.

    A link is followed as long as it stays `within` these folders. Of any other, only where it leads counts.
    """
    seen: set[str] = set()
    return {file: digest for path in paths for file, digest in _walk(path, within, seen)}


def _walk(top: str, within: list[str], seen: set[str]) -> Iterator[tuple[str, str]]:
    ahead = [top]
    while ahead:
        path = ahead.pop()
        real = os.path.realpath(path)
        try:
            if not any(is_within(real, folder) for folder in within):
                yield path, f"a link to {real}"
            elif os.path.isfile(real):
                yield path, _of_file(real)
            elif real in seen and path != top:
                yield path, f"a link to {os.path.relpath(real, within[0])}"
            elif os.path.isdir(real):
                seen.add(real)
                ahead += [os.path.join(path, name) for name in sorted(os.listdir(real)) if name not in _NEVER_RUN]
        except OSError:
            yield path, "unreadable"


def _of_file(path: str) -> str:
    stat = files.stat_of(path) or (0,)
    if known := _known.get((path, stat)):
        return known
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            digest.update(chunk)
    if time.time_ns() - stat[-1] > _SETTLED_NS:
        _known[path, stat] = digest.hexdigest()
    return digest.hexdigest()
