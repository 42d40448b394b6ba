"""The files that a ledger names: pinned definitions and large outputs. The folder and the record have a copy each."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from maestroctl.errors import Setup
from maestroctl.run import ledger, outputs
from maestroctl.system import files

if TYPE_CHECKING:
    from maestroctl.run.state import State
    from maestroctl.system.store import RunStore


def read_output(store: RunStore, folder: str, name: str) -> bytes:
    if data := _whole_output(store.copies_of(folder, name), name):
        return data
    hint = "Take it from git, or from the clone that wrote it. A run's folder must be committed whole."
    raise Setup("bad_ledger", f"{folder}/{name}, which holds a step's output, is missing or has been edited", hint)


def _whole_output(paths: list[str], name: str) -> bytes | None:
    return next((data for data in map(files.read_bytes, paths) if data and outputs.is_whole(name, data)), None)


def save(store: RunStore, state: State, name: str, data: bytes) -> None:
    """Write both copies, before any ledger names them."""
    for path in store.copies_for_writing(state.folder, name):
        if files.read_bytes(path) != data:
            files.write_durably(path, data)


def restore(store: RunStore, state: State) -> list[str]:
    """Give the folder and the record each what only the other has. Returns what the folder had lacked."""
    restored = []
    for name in ledger.file_names(state):
        paths = store.copies_of(state.folder, name)
        is_output = name.startswith("outputs/")  # a pinned definition is checked, and made again, by `verbs.pinning`
        data = _whole_output(paths, name) if is_output else next(filter(None, map(files.read_bytes, paths)), None)
        for path in store.copies_for_writing(state.folder, name) if data else ():
            if data and (files.read_bytes(path) != data if is_output else not os.path.exists(path)):
                files.write_durably(path, data)
                restored += [name] if path == paths[0] else []
    return restored
