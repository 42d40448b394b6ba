"""The files that a classic ledger has hashes of, against what they are now."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator

from maestroctl.core.run.events import Caveat
from maestroctl.core.run.locations import find_sequence
from maestroctl.core.run.state import ROOT
from maestroctl.core.workflow.model import Flow
from maestroctl.features.classic.ledger import Ledger
from maestroctl.syntax import jsontext
from maestroctl.system import files
from maestroctl.system.project.library import Library


def hashes(old: Ledger, folder: str) -> dict[str, str]:
    pairs = [(old.workflow.file, old.workflow.sha256), *((row.workflow, row.sha256) for row in old.frames.values())]
    pairs.append((f"{folder}/{old.memory.snapshot}", old.memory.sha256))
    return {file: f"sha256:{digest}" for file, digest in pairs if digest}


def edited(library: Library, flow: Flow, old: Ledger) -> dict[str, str]:
    """Each frame whose workflow is not the one that the classic engine hashed, with its file."""
    found = {}
    for path, digest in {ROOT: old.workflow.sha256, **{path: row.sha256 for path, row in old.frames.items()}}.items():
        sequence = find_sequence(flow, path)
        if sequence and sequence.branch is None:
            file = getattr(sequence.owner.node, "file", "") if sequence.owner else flow.entry
            if not files.has_hash(library.path(file), digest):
                found[path] = file
    return found


def lessons(path: str, wanted: list[str]) -> dict[str, str] | None:
    """The lessons of a memory snapshot that a workflow reads. None if the file is no such thing."""
    try:
        snapshot = jsontext.decode(Path(path).read_text(encoding="utf-8-sig")) if os.path.isfile(path) else None
    except ValueError:
        return None
    knowledge = snapshot.get("knowledge") if isinstance(snapshot, dict) else None
    if not isinstance(knowledge, dict) or not all(isinstance(text, str) for text in knowledge.values()):
        return None
    return {domain: text for domain, text in knowledge.items() if text and (domain in wanted or "*" in wanted)}


def caveats(library: Library, flow: Flow, old: Ledger) -> Iterator[Caveat]:
    if library.name_of(library.path(old.workflow.file)) != flow.entry:
        yield Caveat(kind="moved", text=f"the run began in {old.workflow.file}, and goes on in {flow.entry}")
    for file in dict.fromkeys(edited(library, flow, old).values()):
        text = f"{file} has been edited since the classic engine hashed it. Steps are matched by id"
        yield Caveat(kind="edited", text=f"{text}, and the run goes on under the file as it is now")
    if old.gates is None:
        text = "the classic ledger has no `gates`, which comes last. If it was cut short, what stood at its end is lost"
        yield Caveat(kind="cut_short", text=text)
