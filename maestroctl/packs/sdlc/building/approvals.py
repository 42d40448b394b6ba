"""What the ledgers vouch for. A stage that runs alone is another run than the one that approved or tested the work."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.core.run.state import State
from maestroctl.core.workflow.model import PERSON
from maestroctl.errors import Setup
from maestroctl.system import files
from maestroctl.system.project import LEDGER, Project
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import RunStore, slugs


def runs_about(project: Project, folder: str) -> Iterator[State]:
    """Those whose ledgers name a file in this folder. A damaged ledger vouches for nothing."""
    for store in (RunStore(project, slug) for slug in slugs(project)):
        copies = (
            project.path(store.existing_folder(), LEDGER),
            *store.journal.paths,
        )  # git may have set the ledger back
        if any(f"{folder}/".encode() in (files.read_bytes(copy) or b"") for copy in copies):
            try:
                yield store.load()
            except Setup:
                continue


def lack_of_approval(project: Project, folder: str, documents: list[str]) -> str:
    """Empty if one standing choice of a person approves all these files as they now are. Else why none does."""
    disk, doubt = DiskFiles(project), "no person has approved it as a whole"
    for state in runs_about(project, folder):
        for gate, proof in state.approvals.items():
            covers = (any(_is_under(document, path) for path in proof.files) for document in documents)
            if all(covers) and state.steps[gate].outputs.get("by") == PERSON:
                changed = [path for path, seen in proof.files.items() if disk.differs(path, seen)]
                if not changed:
                    return ""
                doubt = f"{', '.join(changed)} changed after it was approved"
    return doubt


def _is_under(file: str, approved: str) -> bool:
    return file == approved or (approved.endswith("/") and file.startswith(approved))


def was_left_by(project: Project, folder: str, file: str, script: str) -> bool:
    """Whether a script step of this id has succeeded, and left the file as it now is."""
    events = (event for state in runs_about(project, folder) for event in ledger.events(state))
    successes = (
        event for event in events if isinstance(event, Ran) and event.exit_code == 0 and event.kind == "script"
    )
    left = {event.files[file] for event in successes if event.step.rpartition("/")[2] == script and file in event.files}
    disk = DiskFiles(project)
    return any(not disk.differs(file, seen) for seen in left)
