"""Counts and long lists, as every message puts them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(counts: dict[str, int]) -> str:
    """Such as "1 error and 2 warnings". Empty if all are 0."""
    return " and ".join(counted(number, noun) for noun, number in counts.items() if number)


def first_few(items: Sequence[str], most: int) -> list[str]:
    """The first few items, and one more that says how many are left out."""
    more = len(items) - most
    return [*items[:most], f"and {more:,} more"] if more > 0 else list(items)


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(first_few(names, most))


def first_of(messages: Sequence[str]) -> str:
    return messages[0] + (f" (and {len(messages) - 1:,} more)" if len(messages) > 1 else "")
