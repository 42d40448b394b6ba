"""What comes before what, among tasks or milestones."""

from __future__ import annotations

from itertools import combinations
from typing import Iterator, Mapping, Sequence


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


def side_by_side(needs: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Each two of which neither waits for the other."""
    before = ancestors(needs)
    return ((a, b) for a, b in combinations(needs, 2) if a not in before[b] and b not in before[a])
