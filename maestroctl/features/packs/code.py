"""Which packs' code a flow calls, and a hash of each, for the run to pin."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import TYPE_CHECKING, Iterator

from maestroctl.core.workflow.graph import scopes
from maestroctl.core.workflow.model import Agent, Script
from maestroctl.system import files
from maestroctl.system.project import packs, variables

if TYPE_CHECKING:
    from maestroctl.core.workflow.model import Flow, Workflow
    from maestroctl.system.project.library import Library

# The word after any way of starting the engine, or the name in a path to an added pack.
_NAMED = re.compile(
    rf"""(?:\bmaestro(?:ctl(?:\.py)?)?|{variables.ENGINE}}}?)["']?\s+([\w-]+)|{re.escape(packs.PACKS)}/([\w-]+)"""
)


def hashes(flow: Flow, library: Library) -> dict[str, str]:
    """The hash of each pack that the flow calls. The library notes them among its sources."""
    found = {}
    for name in sorted(_called(flow, library)):
        if folder := library.watch_code(name):
            digest = sha256()
            for file in packs.code_files(folder):
                text = (files.read_bytes(f"{folder}/{file}") or b"").replace(b"\r\n", b"\n")  # git may change those
                digest.update(f"{file}\0{len(text)}\0".encode(errors="surrogateescape") + text)
            found[name] = digest.hexdigest()[:16]
    return found


def _called(flow: Flow, library: Library) -> set[str]:
    names, words = set(), set()
    for file, workflow in flow.workflows.items():
        text = "\n".join(_commands(workflow))
        words |= {word or name for word, name in _NAMED.findall(text)}
        if variables.PACK_DIR in text and (own := library.pack_of(file)):
            names.add(own)
    return names.union(*(packs.answering_to(library.project, word) for word in words))


def _commands(workflow: Workflow) -> Iterator[str]:
    for node in (node for scope in scopes(workflow) for node in scope.nodes.values()):
        runs = [node.run] if isinstance(node, Script) else []
        for run in [check.run for check in node.check] if isinstance(node, Agent) else runs:
            yield run if isinstance(run, str) else " ".join(run)
