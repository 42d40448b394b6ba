"""The variables by which git ties its hooks to one repository and index.

Under them, git in any other checkout would write to the index of the commit that the person is making. So the engine
takes them out of its environment, and hands them on only to what runs in the checkout that it was called in.
"""

from __future__ import annotations

import os

from maestroctl.system.project import Project

VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"),
)

_by_checkout: dict[str, dict[str, str]] = {}


def take_variables() -> None:
    """Remove them from this process's environment, and remember them."""
    taken = {name: os.environ.pop(name) for name in VARIABLES if name in os.environ}
    if taken:
        checkout = _checkout_of(".")
        if "GIT_WORK_TREE" not in taken and os.path.exists(f"{checkout}/.git"):
            taken.pop("GIT_DIR", None)  # by itself, it makes git take any subfolder for the top level
        _by_checkout[checkout] = taken


def variables_for(folder: str) -> dict[str, str]:
    """What to give back to a process that starts in this folder."""
    return _by_checkout.get(_checkout_of(folder), {}) if _by_checkout else {}


def _checkout_of(folder: str) -> str:
    return Project(os.path.realpath(folder)).repository()
