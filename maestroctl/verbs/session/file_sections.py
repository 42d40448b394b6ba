"""The sections of a gate about the files that are up for approval: their text, and what is new in them."""

from __future__ import annotations

from difflib import unified_diff
from itertools import islice
from typing import TYPE_CHECKING, Iterator, NamedTuple

from maestroctl.core.run.actions import Section
from maestroctl.verbs.session import last_look

if TYPE_CHECKING:
    from maestroctl.system.project.store import RunStore
    from maestroctl.verbs.session.last_look import Copy

MAX_COMPARED = 3000  # lines. Past that, difflib can take minutes.
LOST = "changed, and its earlier text is not here"


def texts(store: RunStore, paths: list[str]) -> Iterator[Section]:
    for path in paths:
        for file, entry in last_look.copy_of(store.project, path).items():
            lines = entry.get("text", "It is not shown here: open it yourself.").splitlines()
            yield Section(kind="file", title=file, lines=lines)


class Changed(NamedTuple):
    file: str
    how: str  # new, gone, changed, or LOST
    lines: list[str]  # of its diff. They have no `@@` if it was too long to compare.


def since(store: RunStore, seen: dict[str, str]) -> Section:
    lines = [line for file, how, lines in changes(store, seen) for line in (f"{file}: {how}", *lines)]
    return Section(kind="since", title="Files changed since you last looked", lines=lines)


def changes(store: RunStore, seen: dict[str, str]) -> Iterator[Changed]:
    """`seen` has the earlier hash of each path that has changed."""
    for path, sight in sorted(seen.items()):
        old = last_look.kept(store, path, sight)
        yield from [Changed(path, LOST, [])] if old is None else _compared(old, last_look.copy_of(store.project, path))


def _compared(old: Copy, new: Copy) -> Iterator[Changed]:
    for file in sorted(old.keys() | new.keys()):
        was, now = (copy.get(file, {"hash": "", "text": ""}) for copy in (old, new))
        if was["hash"] != now["hash"]:
            is_text = "text" in was and "text" in now
            lines = [*_hunks(was["text"].splitlines(), now["text"].splitlines())] if is_text else []
            yield Changed(file, "new" if file not in old else "gone" if file not in new else "changed", lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    if max(len(old), len(new)) <= MAX_COMPARED:
        yield from islice(unified_diff(old, new, n=1, lineterm=""), 2, None)
        return
    for sign, lines, others in (("-", old, {*new}), ("+", new, {*old})):
        yield from (sign + line for line in lines if line not in others)
