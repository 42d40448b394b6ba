"""Tests' names: which tests a name means, as a person or an agent would write it."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Sequence

from maestroctl.system.test_reports.cases import Case, Report

_JOINTS = ("::", " > ", " \u203a ", " - ", ": ", ":", "#", ".", "/", "$", ">", " ")
_PARAMETERS = re.compile(r"([^\s\[(]+)[\[(].*[\])]", re.DOTALL)
_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?)$")


def find(report: Report, name: str) -> list[Case]:
    """The cases that a name means: those with just that name, else those whose name ends so, else those in that group.

    Only whole parts of a name count, so `test_add` is not `test_add_all`, nor `adds` the test `never adds`.
    """
    if exact := [case for case in report.cases if case.name == name]:
        return exact
    name = name.strip()
    tests = [case for case in report.cases if _ends(name, case.parts)]
    return tests or [case for case in report.cases if any(_ends(name, case.parts[:n]) for n in range(len(case.parts)))]


def _ends(name: str, parts: Sequence[str]) -> bool:
    """Whether the name is the last of these parts, or several of the last with any runner's joints between them."""
    rests = {name}
    for part in reversed(parts):
        rests = {rest[: -len(form)] for rest in rests for form in _forms(part) if rest.endswith(form)}
        if "" in rests:
            return True
        if not (rests := {rest[: -len(joint)] for rest in rests for joint in _JOINTS if rest.endswith(joint)} - {""}):
            break
    return False


@lru_cache(maxsize=1024)
def _forms(part: str) -> set[str]:
    bare = _PARAMETERS.fullmatch(part)
    return {part, bare[1] if bare else part, _SOURCE.sub("", part)} - {""}


def steps(file: str | None) -> list[str]:
    return file.split("/") if file else []


@lru_cache(maxsize=1024)
def from_folder(cwd: str, file: str | None) -> str | None:
    """A file's path from the command's folder, which is the same in every checkout."""
    if not (file and os.path.isabs(file)):
        return file or None
    if (path := os.path.relpath(file, cwd)).startswith("../"):
        return os.path.relpath(os.path.realpath(file), os.path.realpath(cwd))
    return path
