"""The files that tools leave behind and can make again. Where git does not track them, they are nobody's work."""

from __future__ import annotations

import os

NAMES = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".eggs", ".coverage"),
    *("node_modules", ".next", ".nuxt", ".turbo", ".parcel-cache", ".eslintcache", ".gradle", ".DS_Store"),
    *(".hypothesis", ".nyc_output"),
)
SUFFIXES = (".pyc", ".egg-info", ".tsbuildinfo")
MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")  # a folder that holds one is a cache, or a virtual environment


def is_cache(path: str) -> bool:
    name = os.path.basename(path)
    return name in NAMES or name.endswith(SUFFIXES) or any(os.path.isfile(f"{path}/{mark}") for mark in MARKS)
