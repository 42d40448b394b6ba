"""The files around a workflow: those that it calls, and for a rename also its callers and all their tests."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Iterator

from maestroctl.frontends.web.calls import Given, call
from maestroctl.frontends.web.workflows import is_readable, is_test, is_workflow, version_of, yaml_files
from maestroctl.record import Json
from maestroctl.syntax import yaml
from maestroctl.system.project.library import Library
from maestroctl.verbs.context import Context

_NAMED = re.compile(r"""\bworkflow["']?: *["']?([^\s,}"']+)""")


@call("related")
def related(context: Context, given: Given) -> Json:
    """`names` are the subworkflows of the text that is being edited at `path`. With `callers`, more files are given,
    and those that a rename may change say what they are, as `follows`.
    """
    project, library, home = context.project, Library(context.project), given.need("path", str)
    calls = {name: library.find(name, home) for name in given.each("names", str)}
    found: dict[str, Json] = {home: {"path": home, "text": "", "calls": calls}}
    if given.maybe("callers", bool):
        own = [file for file in yaml_files(project) if is_test(project, file) or is_workflow(project, file)]
        found.update(_callers({file: entry for file in own if (entry := _entry(library, file))}, home))
    pending = list(found.values())
    while pending:
        for file in pending.pop()["calls"].values():
            if file and file not in found and is_readable(project, file) and (entry := _entry(library, file)):
                found[file] = entry
                pending.append(entry)
    return {"files": list(found.values())}


def _callers(entries: dict[str, Json], home: str) -> dict[str, Json]:
    callers_of: dict[str, list[str]] = {}
    for file, entry in entries.items():
        for called in entry["calls"].values():
            callers_of.setdefault(called, []).append(file)
    found, pending = {}, [home]
    while pending:
        for file in callers_of.pop(pending.pop(), ()):
            if file != home:
                found[file] = {**entries[file], "follows": "test" if _is_suite(file) else "caller"}
                pending.append(file)
    return dict(sorted(found.items()))


def _is_suite(file: str) -> bool:
    return os.path.splitext(file)[0].endswith(".test")


def _entry(library: Library, file: str) -> Json:
    with suppress(ValueError):
        if (text := library.read(file)) is not None:
            find = library.find_beside if _is_suite(file) else library.find
            calls = {name: find(name, file) for name in _workflows_named(text)}
            return {"path": file, "text": text, "version": version_of(text.encode()), "calls": calls}
    return None


def _workflows_named(text: str) -> list[str]:
    """A file that is no valid YAML is read as far as it can be, so that a rename does not pass it over in silence."""
    try:
        return list(_named_in(yaml.load(text))) if "workflow" in text else []
    except ValueError:
        return _NAMED.findall(text)


def _named_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("workflow"), (str, int, float)):
        yield str(value["workflow"])
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _named_in(item)
