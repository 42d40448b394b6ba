"""Pick from a long history the few events that `status` tells of, and decode no others.

Lines are picked by their text, which an output can imitate. So each function may give more events than it promises.
Large outputs are left as their files' names.
"""

from __future__ import annotations

import re
from typing import Iterable

from maestroctl.core.run import ledger
from maestroctl.core.run.events import EVENT, Chose, Event, Forked, Pinning, Reconciled
from maestroctl.core.run.state import State

_TURNS = [word for word, kind in EVENT.records.items() if issubclass(kind, (Chose, Forked, Pinning, Reconciled))]
_MARKS = (f'"event": "(?:{"|".join(_TURNS)})"', '"did": "auto"', '"unused_runtime": ')


def turning_points(state: State) -> list[Event]:
    """What `narration.choices` and `cautions` read, such as choices, changes of the workflow, forks and repairs."""
    text = b"".join(state.history)
    starts = {text.rfind(b"\n", 0, found.start()) + 1 for mark in _MARKS for found in re.finditer(mark.encode(), text)}
    events = [ledger.event_of(text[at : text.index(b"\n", at)].decode(errors="replace")) for at in sorted(starts)]
    forked_at = max((event.seq for event in events if isinstance(event, Forked)), default=0)
    if any(isinstance(event, Chose) and event.seq < forked_at for event in events):  # any event may have undone it
        return list(map(ledger.event_of, ledger.event_lines(state)))
    return events


def about(state: State, steps: Iterable[str]) -> list[Event]:
    """What `narration.accounts` reads to say why the run is at these steps: all on each since it was last entered."""
    left, found = set(steps), []
    for line in ledger.latest_lines(state):
        if not left:
            break
        if '"renames": ' in line:  # they may have had other names before it
            return list(map(ledger.event_of, ledger.event_lines(state)))
        named = (rest.partition('"')[0] for rest in line.split('"step": "')[1:])
        if '"event": "upgraded"' in line or not left.isdisjoint(named):
            found.append(ledger.event_of(line))
            left.difference_update(move.step for move in found[-1].trace if move.did == "enter")
    return found[::-1]
