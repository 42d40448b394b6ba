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
# Beside each of these files, its tool builds into that folder.
BUILD_FOLDERS = {"pom.xml": "target", "build.gradle": "build", "build.gradle.kts": "build"}


def is_cache(path: str) -> bool:
    folder, name = os.path.split(path)
    signs = [f"{path}/{mark}" for mark in MARKS]
    signs += (f"{folder}/{maker}" for maker, built in BUILD_FOLDERS.items() if built == name)
    return name in NAMES or name.endswith(SUFFIXES) or any(map(os.path.isfile, signs))
