"""`provenance`: search all runs' ledgers for who approved a file, and which script left it as it now is.

A workflow that is started alone has its own ledger, so the proof of earlier work may be in another.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.core.run.state import State
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system import files
from maestroctl.system.project import LEDGER, Project
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context


def provenance(context: Context, verb: inspect.Provenance) -> dict[str, Json]:
    project, disk = context.project, DiskFiles(context.project)
    path = project.relative(os.path.abspath(project.path(verb.path)))
    if verb.path.endswith("/") or os.path.isdir(project.path(path)):
        path += "/"
    runs = list(_runs_about(project, path))
    return {
        "path": path,
        "runs": [state.slug for state in runs],
        "approvals": [row for state in runs for row in _approvals(state, path, disk)],
        "scripts": [row for state in runs for row in _scripts(state, path, disk)],
    }


def _runs_about(project: Project, path: str) -> Iterator[State]:
    """Load the runs whose ledgers name the path, or a folder around it. A damaged ledger proves nothing."""
    around = [path[: end + 1] for end, char in enumerate(path) if char == "/"]
    signs = [sign.encode() for sign in (jsontext.encode(path)[1:-1], *map(jsontext.encode, around))]
    for store in (RunStore(project, slug) for slug in slugs(project)):
        # Git may have set the ledger back, so the record is searched too.
        copies = (project.path(store.existing_folder(), LEDGER), *store.journal.paths)
        if any(sign in data for data in filter(None, map(files.read_bytes, copies)) for sign in signs):
            with suppress(Setup):
                yield store.load()


def _overlap(one: str, other: str) -> bool:
    return one == other or any(a.endswith("/") and b.startswith(a) for a, b in ((one, other), (other, one)))


def _approvals(state: State, path: str, disk: DiskFiles) -> Iterator[dict[str, Json]]:
    for gate, proof in state.approvals.items():
        if any(_overlap(path, file) for file in proof.files):
            said = state.steps[gate].outputs
            changed = [file for file, seen in proof.files.items() if disk.differs(file, seen)]
            chosen = {"slug": state.slug, "step": gate, "choice": said.get("choice"), "by": said.get("by")}
            yield {**chosen, "files": list(proof.files), "changed": changed}


def _scripts(state: State, path: str, disk: DiskFiles) -> Iterator[dict[str, Json]]:
    for event in ledger.events(state):
        if isinstance(event, Ran) and event.kind == "script" and event.exit_code == 0:
            for file, seen in event.files.items():
                if _overlap(path, file) and seen.startswith("sha256:") and not disk.differs(file, seen):
                    yield {"slug": state.slug, "step": event.step, "seq": event.seq, "file": file}
