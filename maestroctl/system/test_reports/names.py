"""Tests' names: how they are kept steady, and which tests a name means as a person or an agent would write it."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Iterable, Iterator, Sequence

from maestroctl.system.test_reports.cases import Case, Report

_JOINTS = ("::", " > ", " \u203a ", " - ", ": ", ":", "#", ".", "/", "$", ">", " ")
_PARAMETERS = re.compile(r"([^\s\[({]+)[\[({].*[\])}]", re.DOTALL)
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?)$")
_ADDRESS = re.compile(r"(?<=[\w;])@[0-9a-f]{6,8}(?![\w.])|(?<= at )0x[0-9a-f]{6,}|0xc0[0-9a-f]{8}\b")
# Ways to write a name that its runner does not use, each with the runner's own.
_SPELLINGS = [
    (r"^[`'\"]([^`'\"]+)[`'\"]$", r"\1"),
    (r"^[`'\"]?(.+?)[`'\"]? (?:in |\()`?(\S+\.[a-z]{1,6})`?\)?$", r"\2::\1"),  # `test_add in tests/test_cart.py`
    (r"^\./", ""),
    (r"\(\)$| \(line \d+\)$", ""),
    (r"^(\w+) \(([\w.]+?)(?:\.\1)?\)$", r"\2.\1"),  # unittest's `test_add (module.Class)`
    (r"^(\w+)\(([\w.$]+\.[A-Z][\w$]*)\)$", r"\2.\1"),  # JUnit 4's `adds(package.Class)`
    (r"^(?:\S*/)?src/\w+/(?:java|kotlin|groovy|scala)/", ""),
    (r"\.(?:java|kt|groovy|scala)(?=[:# ]|$)|\.py(?=::)", ""),
    (r"^(\S+/)?[\w.-]+_test\.go(?:::|[:# ]| > )", r"\1"),
    (r"^(?:\S*/)?src/(?:lib|main)\.rs::|^crate::", ""),
    (r"^(?:\S*/)?(?:src|tests)/(\S+?)(?:/mod)?\.rs::", r"\1::"),
]


def find(report: Report, name: str) -> list[Case]:
    """The cases that a name means. Of the ways to read it, the strictest that finds any decides.

    Only whole parts of a name count, so `test_add` is not `test_add_all`, nor `adds` the test `never adds`.
    """
    cases, spellings = report.cases, _spellings(name.strip(), "go" in report.runners)
    return (
        [case for case in cases if case.name == name]
        or [case for case in cases if case.name in spellings]
        or [case for case in cases if _ends(spellings, case.parts)]
        or _in_group(cases, spellings)
        or _by_file_and_title(cases, spellings)
    )


def _in_group(cases: Sequence[Case], spellings: set[str]) -> list[Case]:
    groups = {case.parts[:length] for case in cases for length in range(1, len(case.parts))}
    named = {group for group in groups if _ends(spellings, group)}
    return [case for case in cases if any(case.parts[:length] in named for length in range(len(case.parts)))]


def _by_file_and_title(cases: Sequence[Case], spellings: set[str]) -> list[Case]:
    """A name may leave out the class between the two, if only one class can be meant."""
    found = [case for case in cases if case.file and _ends(spellings, (*case.file.split("/"), *case.parts[-1:]))]
    return found if len({case.parts[:-1] for case in found}) == 1 else []


def _spellings(name: str, has_go: bool) -> set[str]:
    spellings = {name}
    for pattern, replacement in _SPELLINGS:
        spellings.add(name := re.sub(pattern, replacement, name))
    if has_go:  # it writes a subtest's spaces so
        spellings.add(re.sub(r"(Test\w*/)(.*)", lambda found: found[1] + found[2].replace(" ", "_"), name))
    return spellings - {""}


def _ends(names: set[str], parts: Sequence[str]) -> bool:
    """Whether a name is the last of these parts, or several of the last with any runner's joints between them."""
    for part in reversed(parts):
        names = {name[: -len(form)] for form in _forms(part) for name in names if name.endswith(form)}
        if "" in names:
            return True
        if not (names := {name[: -len(joint)] for name in names for joint in _JOINTS if name.endswith(joint)}):
            break
    return False


@lru_cache(maxsize=1024)
def _forms(part: str) -> set[str]:
    """A part, also without its parameters or its file's ending."""
    bare = _PARAMETERS.fullmatch(part)
    return {part, bare[1] if bare else part, _SOURCE.sub("", part)} - {""}


def steadied(cases: Iterable[Case], cwd: str) -> Iterator[Case]:
    """The cases, less what differs from run to run in their names: the checkout's path, and addresses in memory."""
    folders = "|".join(re.escape(folder) for folder in sorted({cwd, os.path.realpath(cwd)}, key=len, reverse=True))
    checkout = re.compile(rf"(?<![\w./-])(?:{folders})(?![\w.-])")

    def steady(text: str) -> str:
        text = _ADDRESS.sub("", checkout.sub(".", text) if cwd.count("/") > 1 else text)
        return text.encode("utf-8", "backslashreplace").decode()  # a file's name may not be UTF-8

    for case in cases:
        if (name := steady(case.name)) != case.name:
            case = Case(name, case.status, case.file and steady(case.file), tuple(map(steady, case.parts)))
        yield case


def pytest_case(name: str, status: str) -> Case:
    address, bracket, parameters = name.partition("::")[2].partition("[")
    file, titles = name.partition("::")[0], address.split("::")
    titles[-1] += bracket + parameters
    return Case(name, status, file, (*file.split("/"), *filter(None, titles)))


def split_class(name: str) -> tuple[str, ...]:
    return tuple(re.split(r"[.$/]", name))


@lru_cache(maxsize=1024)
def from_folder(cwd: str, file: str | None) -> str | None:
    """A file's path from the command's folder, which is the same in every checkout."""
    if not (file and os.path.isabs(file)):
        return file or None
    if (path := os.path.relpath(file, cwd)).startswith("../"):
        return os.path.relpath(os.path.realpath(file), os.path.realpath(cwd))
    return path
