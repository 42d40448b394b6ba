"""`repair`: put a sound ledger in place of a damaged one."""

from __future__ import annotations

import os
import re
from typing import Iterable, Iterator, NamedTuple

from maestroctl.errors import Setup, Usage
from maestroctl.record import Json
from maestroctl.run import damage, ledger
from maestroctl.run.state import State
from maestroctl.run.table import Garbled
from maestroctl.system import files, git
from maestroctl.system.store import LEDGER, RunStore, is_classic, read_ledger, upgrade_hint
from maestroctl.verbs.context import Context
from maestroctl.verbs.table import mending


class Version(NamedTuple):
    source: str
    state: State


def repair(context: Context, verb: mending.Repair) -> dict[str, Json]:
    if verb.ours and verb.theirs:
        raise Usage("usage", "repair takes --ours or --theirs, not both", "Choose one side.")
    store = RunStore(context.project, verb.slug)
    if not any(_sound(store, _copies(store))):
        _refuse_classic(store, store.existing_folder())
    with store.lock():
        path = context.project.path(store.folder() or store.folders[0], LEDGER)
        data = files.read_bytes(path) or b""
        current = next(_sound(store, [("the ledger", data)]), None)
        best = _side(store, data, verb.theirs) if verb.ours or verb.theirs else _newest(store, current)
        kept = None
        if best is not current:
            kept = store.keep(path)
            store.save(best.state)
    state = best.state
    where = f"at {', '.join(state.cursors)}" if state.cursors else state.status
    restored = f"Restored `{state.slug}` from {best.source}" if best is not current else "The ledger is sound"
    return {
        "ok": True,
        "repaired": best is not current,
        "message": f"{restored}; the run is {where}.",
        "slug": state.slug,
        "status": state.status,
        "cursors": state.cursors,
        "kept": kept,
        "next": context.command("next", "--slug", state.slug),
    }


def _refuse_classic(store: RunStore, folder: str) -> None:
    if is_classic(files.read_bytes(store.project.path(folder, LEDGER)) or b""):
        message = f"the ledger of `{store.slug}` is the classic engine's, and there is no other to restore"
        raise Setup("no_sound_ledger", message, upgrade_hint(store.slug))


def _copies(store: RunStore) -> Iterator[tuple[str, bytes | None]]:
    yield "this machine's copy", files.read_bytes(store.last_written)
    yield from _commits(store)


def _commits(store: RunStore) -> Iterator[tuple[str, bytes | None]]:
    for commit, data in git.committed(store.project.root, os.path.join(store.folders[0], LEDGER)):
        yield f"commit {commit}", data


def _sound(store: RunStore, copies: Iterable[tuple[str, bytes | None]]) -> Iterator[Version]:
    for source, data in copies:
        try:
            state = read_ledger(data or b"")
            ledger.decode_all(state)
        except (ledger.Damaged, Garbled):
            continue
        if state.folder in store.folders:
            yield Version(source, state)


def _extends(longer: State, shorter: State) -> bool:
    return longer.seq > shorter.seq and ledger.history_text(longer).startswith(ledger.history_text(shorter))


def _newest(store: RunStore, current: Version | None) -> Version:
    """A history that goes on from another is the newer, whatever two machines' clocks say."""
    local = next(_sound(store, [next(_copies(store))]), None)
    if current:  # sound, but git may have put an older one in its place
        return local if local and _extends(local.state, current.state) else current
    committed = next(_sound(store, _commits(store)), None)
    if local and committed:
        if _extends(local.state, committed.state) or _extends(committed.state, local.state):
            return max(local, committed, key=lambda version: version.state.seq)
        return max(local, committed, key=lambda version: (version.state.updated_at, version.state.epoch))
    if version := local or committed:
        return version
    message = f"there is no sound ledger of `{store.slug}` on this machine or in git"
    hint = "For a conflict, add --ours or --theirs. Else start over with init --force --workflow FILE."
    raise Setup("no_sound_ledger", message, hint)


def _side(store: RunStore, data: bytes, theirs: bool) -> Version:
    """Git merges the lines that only one side changed, so a side is known by its checksum, and may be elsewhere."""
    text, name = data.decode(errors="replace"), "their side" if theirs else "our side"
    in_merge = git.side_of_merge(store.project.root, os.path.join(store.folders[0], LEDGER), theirs)
    if not damage.has_conflict(text) and in_merge is None:
        hint = f"`maestroctl repair --slug {store.slug}` mends other damage."
        raise Setup("no_conflict", f"the ledger of `{store.slug}` has no git conflict", hint)
    side = damage.side_of(text, theirs)
    for version in _sound(store, [(name, in_merge), (name, side.encode())]):
        return version
    checksums = re.findall(r"^checksum: .*\n", side, re.MULTILINE)
    for version in _sound(store, _copies(store)):
        if ledger.dumps(version.state).decode().endswith(tuple(checksums)):
            return Version(name, version.state)
    hint = f"Try the other side, or `maestroctl repair --slug {store.slug}`."
    raise Setup("no_sound_ledger", f"{name} of the conflict is not a sound ledger", hint)
