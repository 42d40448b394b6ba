"""The files that a run needs beside its ledger. Its folder and the record have a copy each.

They are its pinned definitions, its large outputs, and its workflow if that was written for this run alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run import outputs
from maestroctl.errors import Setup
from maestroctl.system import files

if TYPE_CHECKING:
    from maestroctl.core.run.state import State
    from maestroctl.system.project.store import RunStore


def read_output(store: RunStore, folder: str, name: str) -> bytes:
    if data := _whole(store.copies_of(folder, name), name):
        return data
    hint = "Take it from git, or from the clone that wrote it. A run's folder must be committed whole."
    raise Setup("bad_ledger", f"{folder}/{name}, which holds a step's output, is missing or has been edited", hint)


def _whole(paths: list[str], name: str) -> bytes | None:
    """The first sound copy. A pinned definition is checked, and made again, by `verbs.pinning`."""
    copies = filter(None, map(files.read_bytes, paths))
    return next((data for data in copies if not name.startswith("outputs/") or outputs.is_whole(name, data)), None)


def save(store: RunStore, state: State, name: str, data: bytes) -> None:
    """Write both copies, before any ledger names them."""
    for path in store.copies_for_writing(state.folder, name):
        if files.read_bytes(path) != data:
            files.write_durably(path, data)


def save_own_workflow(store: RunStore, state: State) -> None:
    if (name := store.own_workflow(state)) and (data := files.read_bytes(store.project.path(state.workflow))):
        save(store, state, name, data)


def restore(store: RunStore, state: State, *, thorough: bool = False) -> list[str]:
    """Give the folder and the record each what only the other has. Returns what the folder had lacked.

    If `thorough`, a copy that has been edited is mended too.
    """
    in_folder, recorded = store.attached(state)
    restored = []
    for name in sorted(in_folder | recorded if thorough else in_folder ^ recorded):
        if data := _whole(store.copies_of(state.folder, name), name):
            for number, path in enumerate(store.copies_for_writing(state.folder, name)):
                if not _whole([path], name):
                    files.write_durably(path, data)
                    restored += [] if number else [name]
    return restored
