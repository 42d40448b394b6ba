"""The documents in a run's folder: its steps' artifacts and its decision files. Git takes them with the ledger.

The record keeps each version that a step has left or a person has approved, by its hash.
"""

from __future__ import annotations

import os

from maestroctl.core.run.facts import is_hash
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.system import files
from maestroctl.system.project import Project
from maestroctl.system.project.disk import DiskFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from maestroctl.core.run.state import Proof, State
    from maestroctl.system.project.store import RunStore


def _in_the_folder(state: State, proofs: Iterable[Proof]) -> dict[str, str]:
    """Each file's hash, by the latest of the proofs that has one."""
    hashes = {file: sight for proof in sorted(proofs, key=lambda row: row.order) for file, sight in proof.files.items()}
    return {file: sight for file, sight in hashes.items() if _is_inside(state, file) and is_hash(sight)}


def _is_inside(state: State, file: str) -> bool:
    return file.startswith(f"{state.folder}/") and os.path.normpath(file) == file


def _name_of(sight: str) -> str:
    return "documents/" + "".join(filter(str.isalnum, sight))


def keep(store: RunStore, state: State, proofs: Iterable[Proof]) -> None:
    """The copies are not synced, so each is checked before it is used."""
    for file, sight in _in_the_folder(state, proofs).items():
        path = store.project.path(file)
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
            files.write_whole(store.journal.path_for_writing(_name_of(sight)), files.read_bytes(path) or b"")


def restore(store: RunStore, state: State) -> list[str]:
    """Put back those that are gone, or are an earlier version. One that somebody has edited is left. Returns them."""
    proofs = [proof for table in (state.artifacts, state.approvals) for _, proof in table.items()]
    earlier, disk = {sight for proof in proofs for sight in proof.before.values()}, DiskFiles(store.project)
    restored = []
    for file, sight in _in_the_folder(state, proofs).items():
        is_gone = not os.path.lexists(store.project.path(file))
        is_undone = disk.differs(file, sight) and (disk.look(file) in earlier or _copy_of(store, disk.look(file)))
        if (is_gone or is_undone) and (data := _copy_of(store, sight)):
            files.write_durably(store.project.path(file), data)
            restored.append(file)
    return restored + _restore_decisions(store, state) if state.decisions else restored


def version_of(store: RunStore, file: str, sight: str) -> bytes | None:
    """A file as it was when it had this hash, from the record or from a commit."""
    from hashlib import sha256

    from maestroctl.system import git

    committed = (data for _, data in git.committed(store.project.root, file))
    forms = ((data, form) for data in committed for form in (data, data.replace(b"\r\n", b"\n")))
    matching = (data for data, form in forms if sight == f"sha256:{sha256(form).hexdigest()}")
    return _copy_of(store, sight) or next(matching, None)


def _copy_of(store: RunStore, sight: str) -> bytes | None:
    homes = (home for home in store.journal.homes if is_hash(sight))
    sound = (home for home in homes if DiskFiles(Project(os.path.realpath(home))).look(_name_of(sight)) == sight)
    return next((files.read_bytes(f"{home}/{_name_of(sight)}") for home in sound), None)


def _restore_decisions(store: RunStore, state: State) -> list[str]:
    """An interview that is under way has no proof yet, and the ledger has all that its file holds."""
    from maestroctl.core.run import decisions  # brings in `json`

    restored = []
    for file in sorted({row.file for _, row in state.decisions.items() if _is_inside(state, row.file)}):
        text = (files.read_bytes(store.project.path(file)) or b"").decode("utf-8-sig", errors="replace")
        if decisions.lacks_one(text, state, file):
            files.write_durably(store.project.path(file), decisions.text_of(state, file).encode())
            restored.append(file)
    return restored
