"""The sections of a gate about the files that are up for approval: their text, and what is new in them."""

from __future__ import annotations

from difflib import unified_diff
from itertools import islice
from typing import TYPE_CHECKING, Iterator

from maestroctl.core.run.actions import Section
from maestroctl.verbs.session import last_look

if TYPE_CHECKING:
    from maestroctl.system.project.store import RunStore
    from maestroctl.verbs.session.last_look import Copy

MAX_COMPARED = 3000  # lines. Past that, difflib can take minutes.


def texts(store: RunStore, paths: list[str]) -> Iterator[Section]:
    for path in paths:
        for file, entry in last_look.copy_of(store.project, path).items():
            lines = entry.get("text", "It is not shown here: open it yourself.").splitlines()
            yield Section(kind="file", title=file, lines=lines)


def since(store: RunStore, seen: dict[str, str]) -> Section:
    """`seen` has the earlier hash of each path that has changed."""
    lines: list[str] = []
    for path, sight in sorted(seen.items()):
        old = last_look.kept(store, path, sight)
        new = last_look.copy_of(store.project, path)
        lines += [f"{path}: changed, and its earlier text is not here"] if old is None else _compared(old, new)
    return Section(kind="since", title="Files changed since you last looked", lines=lines)


def _compared(old: Copy, new: Copy) -> Iterator[str]:
    for file in sorted(old.keys() | new.keys()):
        was, now = (copy.get(file, {"hash": "", "text": ""}) for copy in (old, new))
        if was["hash"] != now["hash"]:
            yield f"{file}: {'new' if file not in old else 'gone' if file not in new else 'changed'}"
            if "text" in was and "text" in now:
                yield from _hunks(was["text"].splitlines(), now["text"].splitlines())


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    if max(len(old), len(new)) <= MAX_COMPARED:
        yield from islice(unified_diff(old, new, n=1, lineterm=""), 2, None)
        return
    for sign, lines, others in (("-", old, {*new}), ("+", new, {*old})):
        yield from (sign + line for line in lines if line not in others)
