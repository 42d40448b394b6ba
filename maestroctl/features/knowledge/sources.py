"""The files that a project's knowledge comes from: its own graph, and those that the config includes."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.system.project.library import Library
from maestroctl.system.project.settings import bad_setting, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.system.project import Project

GRAPH = ".maestro/knowledge.dot"


def included(project: Project) -> list[str]:
    """Each as a path from the root, or an absolute one."""
    section = setting(project, "knowledge")
    if section is not None and not isinstance(section, dict):
        raise bad_setting("knowledge", "a mapping")
    listed = (section or {}).get("include")
    files = [] if listed is None else listed if isinstance(listed, list) else [listed]
    if not all(isinstance(file, str) and file and "\0" not in file for file in files):
        raise bad_setting("knowledge.include", "a list of paths")
    return list(dict.fromkeys(os.path.normpath(os.path.expanduser(file)) for file in files))


def text_of(library: Library, file: str) -> str | None:
    """Read a graph's file.

    None if there is no such file. Raises ValueError, with the cause, if it is not readable text.
    """
    text = library.read(file)
    if text is None and os.path.lexists(library.path(file)):
        raise ValueError("it is a folder or a broken link, not a file")
    return text


class NoGraph(Setup):
    def __init__(self) -> None:
        super().__init__("no_graph", f"there is no {GRAPH}", "`maestroctl knowledge init` writes one to start from.")
