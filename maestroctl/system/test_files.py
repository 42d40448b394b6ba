"""Tell the files that hold tests, those that decide how tests are run, and an edit that cuts a test short."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Iterable

_FOLDERS = {"test", "tests", "spec", "specs", "e2e", "testdata", "fixtures", "__tests__", "__mocks__", "__snapshots__"}
_TEST = re.compile(r"(?i:(^|[._-])(tests?|spec)[._-])|^Test[A-Z]|[a-z0-9](Tests?|Spec|IT)\.\w+$|\.(t|bats|snap)$")
_RETURN = re.compile(r"\breturn\b")
_OPENS_A_FUNCTION = re.compile(r"\b(def|fn|func|function|void)\b|=>|^\s*(@|#\[)")
_SOURCE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|swift|c|cc|cpp|h|hpp)$")
# Programs and flags that compile, check or test the source files after them. None of those files is a runner.
_READERS = """
    compileall py_compile pytest py.test unittest doctest mypy pyright flake8 pylint ruff black isort
    tsc eslint prettier --check vet build gofmt rustc rubocop javac cc c++ gcc g++ clang clang++
"""
_LOADS = ("-c", "--config", "-p", "--plugin", "-r", "--require", "--import")
_SETTINGS = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg tox.ini noxfile.py .coveragerc
    sitecustomize.py usercustomize.py pytest.py unittest.py
    package.json .npmrc jest.* vitest.* vite.config.* .mocharc* .taprc ava.config.* karma.conf.* playwright.config.*
    setupTests.* babel.config.* .babelrc* deno.json* bunfig.toml
    go.mod go.work Cargo.toml nextest.toml build.rs
    pom.xml maven.config mvnw build.gradle* settings.gradle* gradle.properties gradlew junit-platform.properties
    .rspec Rakefile phpunit.xml* composer.json CMakeLists.txt *.runsettings
    Makefile makefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml
    maestro.config.yaml .gitignore .gitattributes .env .env.*
"""


def holds_tests(path: str) -> bool:
    *folders, name = path.split("/")
    return not _FOLDERS.isdisjoint(folder.lower() for folder in folders) or bool(_TEST.search(name))


def is_setting(path: str) -> bool:
    name = posixpath.basename(path)
    return path.endswith(".cargo/config.toml") or any(fnmatchcase(name, pattern) for pattern in _SETTINGS.split())


def named_in(command: Iterable[str]) -> set[str]:
    """The words of a command as paths, since one may be the script that runs the tests. Its subjects are left out."""
    named, readers = set(), _READERS.split()
    for part in (part for text in command for part in re.split(r"""['"`;&|<>()\n]|\\n""", text)):
        words, is_read = part.replace("=", " ").split(), False
        for before, word in zip(["", *words], words):
            if not (is_read and is_source(word) and before not in _LOADS):
                named.add(posixpath.normpath(word))
            is_read = is_read or (posixpath.basename(word) in readers and before != "cd")
    return named


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def returns_early(patch: str) -> bool:
    """Whether a diff puts lines that end in a `return` before old lines of the same block."""
    added: list[str] = []
    for line in patch.splitlines():
        if line.startswith("+"):
            added += [line[1:]] if line[1:].strip() else []
        elif line.strip():
            is_same_block = added and line.startswith(" ") and 0 < _indent(added[0]) == _indent(line[1:])
            if is_same_block and not _OPENS_A_FUNCTION.search(added[0]) and any(map(_RETURN.search, added[-2:])):
                return True
            added = []
    return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
