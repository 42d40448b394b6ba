"""The files that tools leave behind and can make again. Where git does not track them, they are nobody's work."""

from __future__ import annotations

import os

NAMES = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".eggs", ".coverage"),
    *("node_modules", ".next", ".nuxt", ".turbo", ".parcel-cache", ".eslintcache", ".gradle", ".DS_Store"),
    *(".hypothesis", ".nyc_output", "htmlcov", ".phpunit.result.cache", ".phpunit.cache"),
)
SUFFIXES = (".pyc", ".egg-info", ".tsbuildinfo")
MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")  # a folder that holds one is a cache, or a virtual environment
# A folder of one of these names may be source. It is a tool's output if one of these paths from it is a file.
OUTPUT_FOLDERS = {
    "target": ("../pom.xml",),
    "build": ("../build.gradle", "../build.gradle.kts"),
    "coverage": ("coverage-final.json", "lcov.info", "prettify.css", ".resultset.json"),
}


def is_cache(path: str) -> bool:
    name = os.path.basename(path)
    signs = (f"{path}/{sign}" for sign in (*MARKS, *OUTPUT_FOLDERS.get(name, ())))
    return name in NAMES or name.endswith(SUFFIXES) or any(map(os.path.isfile, signs))
