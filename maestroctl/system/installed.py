"""Tell whether the packages and programs that a command may use have changed. No tree holds them."""

from __future__ import annotations

import glob
import os
import re
from contextlib import suppress
from hashlib import sha256
from typing import Collection, Iterable, Iterator, Mapping, NamedTuple

from maestroctl.system import caches
from maestroctl.system.redaction import is_env_file

_MARKS = ("pyvenv.cfg", "conda-meta", "autoload.php")  # a folder that holds one is a place of packages
_WRITTEN_BY_RUNS = re.compile(r"__pycache__|\.(cache|tmp|vite|vite-temp|vitest|lock)")
_LIBRARIES = ("lib/python*/*-packages", "lib/node_modules", "lib/ruby/gems/*/gems")  # beside a folder of programs
_IN_A_PROJECT = ("node_modules", ".venv/lib/python*/site-packages")
_ENVIRONMENTS = (  # under the home folder, those that a launcher finds without PATH
    *(".local", ".pyenv/versions/*", ".rbenv/versions/*", ".asdf/installs/*/*", ".local/share/mise/installs/*/*"),
    *(".cache/pypoetry/virtualenvs/*", "Library/Caches/pypoetry/virtualenvs/*", ".local/share/virtualenvs/*"),
)
_ABSOLUTE = re.compile(r"/[^\s'\"`;&|<>():=]+/bin(?=/)")


class Within(NamedTuple):
    """What is installed in a folder."""

    stamps: str  # differs after any write
    names: str  # is the same for two installs of the same packages
    changed_at: int  # the latest write, in nanoseconds


def within(folder: str, left_out: Collection[str]) -> Within:
    """Every file of its packages counts, so a patch by hand is seen too. So do its `.env` files."""
    stamps = {}
    for path in _installed_files(folder):
        with suppress(OSError):  # it has just gone, or is a link to nothing
            if (name := path[len(folder) + 1 :]) not in left_out:
                stamps[name] = os.stat(path).st_ctime_ns
    return Within(_digest(stamps.items()), _digest(stamps), max(stamps.values(), default=0))


def _installed_files(folder: str) -> Iterator[str]:
    for parent, inner, names in os.walk(folder):
        yield from (f"{parent}/{name}" for name in filter(is_env_file, names))
        for name, path in [(name, f"{parent}/{name}") for name in inner]:
            if name == "node_modules" or path.endswith("/vendor/bundle") or _has_a_mark(path):
                yield from _files_in(path)
            elif name not in (".git", ".maestro") and not caches.is_cache(path):
                continue
            inner.remove(name)


def _has_a_mark(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{mark}") for mark in _MARKS)


def _files_in(folder: str) -> Iterator[str]:
    for parent, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if not _WRITTEN_BY_RUNS.fullmatch(name)]
        yield from (f"{parent}/{name}" for name in names if not _WRITTEN_BY_RUNS.fullmatch(name))


def around(projects: Iterable[str], env: Mapping[str, str], command: str) -> str:
    """A stamp of the shared places of programs and packages. An installer adds or replaces an entry there."""
    programs = [*env.get("PATH", "").split(os.pathsep), *_ABSOLUTE.findall(command)]
    prefixes = {glob.escape(os.path.dirname(os.path.normpath(path))) for path in programs if os.path.isabs(path)}
    prefixes |= {glob.escape(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if env.get(name)}
    prefixes |= {f"{glob.escape(env['HOME'])}/{each}" for each in _ENVIRONMENTS if env.get("HOME")}
    patterns = [f"{prefix}/{each}" for prefix in prefixes for each in _LIBRARIES]
    patterns += [f"{glob.escape(folder)}/{each}" for folder in projects for each in _IN_A_PROJECT]
    places = {*filter(os.path.isabs, programs), *(place for pattern in patterns for place in glob.glob(pattern))}
    return _digest((place, os.stat(place).st_mtime_ns) for place in places if os.path.isdir(place))


def _digest(items: Iterable[str] | Iterable[tuple[str, int]]) -> str:
    return sha256(ascii(sorted(items)).encode()).hexdigest()
