"""What comes before what, among tasks or milestones."""

from __future__ import annotations

from typing import Mapping, Sequence


def ancestors(needs: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """All that each one waits for, directly or not."""
    before = {name: set(needed) for name, needed in needs.items()}
    for middle in before:
        for earlier in before.values():
            earlier |= before[middle] if middle in earlier else set()
    return before


def cycles(needs: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Each group whose members all wait for each other."""
    before = ancestors(needs)
    groups = (tuple(other for other in needs if other in before[name] and name in before[other]) for name in needs)
    return [list(group) for group in dict.fromkeys(groups) if group]


def describe(cycle: list[str]) -> str:
    names = ", ".join(f"`{name}`" for name in cycle)
    return f"`depends_on` has a cycle: {names} {'wait for each other' if cycle[1:] else 'waits for itself'}"
