"""Which packs' code a flow calls, and a hash of each, for the run to pin."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from hashlib import sha256
from typing import Iterable, Iterator, Sequence

from maestroctl.core.workflow.commands import commands_of
from maestroctl.core.workflow.graph import scopes
from maestroctl.core.workflow.model import Flow, Workflow
from maestroctl.errors import Setup
from maestroctl.features.packs import manifest
from maestroctl.system import files
from maestroctl.system.project import Project, packs, variables
from maestroctl.system.project.library import Library

Run = Sequence[str]  # a line for the shell, or a program and its arguments

_ROOT_FLAG = r"""--root(?:=|\s+)(?:"[^"]*"|'[^']*'|[^\s"'])+\s+"""
# The first word after any way of starting the engine.
_CALL = re.compile(rf"""(?:\bmaestro(?:ctl(?:\.py)?)?|{variables.ENGINE}}}?)["']?\s+(?:{_ROOT_FLAG})?([\w-]+)""")
# A path into the caller's own pack, or into an added one: that pack's name, and the rest.
_PATH = re.compile(rf"""(?:{variables.PACK_DIR}}}?|{re.escape(packs.PACKS)}/([\w-]+))["']?/?([^\s"';&|<>()]*)""")


def hashes(flow: Flow, library: Library) -> dict[str, str]:
    """The hash of each pack that the flow calls. The library notes them among its sources."""
    found = {}
    for name, named in sorted(_reached(flow, library).items()):
        if folder := library.watch_code(name):
            code = packs.code_files(folder)
            inside = (file for file in named.difference(code) if not file.startswith("../"))
            others = sorted(file for file in inside if os.path.isfile(f"{folder}/{file}"))
            for file in others:
                with suppress(ValueError):  # a file that is no text is noted all the same
                    library.read(library.name_of(f"{folder}/{file}"))
            digest = sha256()
            for file in (*code, *others):
                text = (files.read_bytes(f"{folder}/{file}") or b"").replace(b"\r\n", b"\n")  # git may change those
                digest.update(f"{file}\0{len(text)}\0".encode(errors="surrogateescape") + text)
            found[name] = digest.hexdigest()[:16]
    return found


def _reached(flow: Flow, library: Library) -> dict[str, set[str]]:
    """The packs that the flow calls, and those that they call or require, each with the paths in it that are named."""
    project = library.project
    found: dict[str, set[str]] = {}
    waiting = [
        use
        for file, workflow in flow.workflows.items()
        for use in _uses(project, _runs(workflow), library.pack_of(file))
    ]
    while waiting:
        name, path = waiting.pop()
        if name not in found:
            found[name] = set()
            waiting += _uses_of_pack(project, name)
        found[name].add(os.path.normpath(path))
    return found


def _uses(project: Project, runs: Iterable[Run], own: str | None) -> Iterator[tuple[str, str]]:
    """Each pack that these commands use, with a path in it or an empty text. They belong to the pack `own`."""
    text = "\n".join(run if isinstance(run, str) else f"{' '.join(run)}\n{shlex.join(run)}" for run in runs)
    for word in set(_CALL.findall(text)):
        yield from ((name, "") for name in packs.answering_to(project, word))
    for name, path in _PATH.findall(text):
        if pack := name or own:
            yield pack, path


def _uses_of_pack(project: Project, name: str) -> list[tuple[str, str]]:
    """What a pack's manifest names. A faulty one names nothing, and its mending changes the hash."""
    if folder := packs.folder_of(project, name):
        with suppress(Setup):
            pack = manifest.load(folder)
            runs = [command.run for family in pack.families().values() for command in family.commands.values()]
            paths = [(name, word) for run in runs for word in run if "/" in word and not os.path.isabs(word)]
            return [*paths, *_uses(project, runs, name), *((other, "") for other in pack.requires.packs)]
    return []


def _runs(workflow: Workflow) -> list[Run]:
    return [each.run for scope in scopes(workflow) for node in scope.nodes.values() for each in commands_of(node)]
