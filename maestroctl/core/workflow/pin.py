"""A flow's meaning: a name for it, and in words how two meanings differ."""

from __future__ import annotations

from hashlib import sha256
from typing import Iterator

from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import Flow, Reporting
from maestroctl.record import Json
from maestroctl.syntax import jsontext


def _meaning(flow: Flow) -> dict[str, Json]:
    """What the author wrote. Inferences are left out, so a cleverer compiler does not halt anyone's run."""
    bare = Flow.load(flow.dump())
    for _, node in all_nodes(bare):
        if isinstance(node, Reporting):
            node.readings = {}
    for workflow in bare.workflows.values():
        workflow.stages = []
    bare.memory, bare.watches_code = [], False
    return bare.dump()


def pin_of(flow: Flow) -> str:
    return sha256(jsontext.encode(_meaning(flow), sort=True).encode()).hexdigest()[:16]


def changes(old: Flow, new: Flow) -> list[str]:
    before, after = _meaning(old), _meaning(new)
    files_before, files_after = before.pop("workflows"), after.pop("workflows")
    found = [f"{path[0]}: `{'.'.join(path[1:])}` {how}" if path[1:] else f"{path[0]} {how}"
             for path, how in _differences(files_before, files_after, [])]  # fmt: skip
    for section in ("config", "defaults", "models"):
        path = [] if section == "config" else [section]
        differences = _differences(before.get(section, {}), after.get(section, {}), path)
        found += [f"config: `{'.'.join(path)}` {how}" for path, how in differences]
    edited = (pack for pack, pinned in old.code.items() if new.code.get(pack) != pinned)
    return found + [f"the code of the pack `{pack}` changed" for pack in edited]


def _differences(old: Json, new: Json, path: list[str]) -> Iterator[tuple[list[str], str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if key in old and key in new:
                yield from _differences(old[key], new[key], [*path, key])
            else:
                yield [*path, key], "was removed" if key in old else "was added"
    elif jsontext.encode(old, sort=True) != jsontext.encode(new, sort=True):
        yield path, "changed"
