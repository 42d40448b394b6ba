"""Durations such as `1h30m`, and arithmetic on the ledger's times, which are whole seconds in UTC.

Two such times compare as their texts do. `datetime` is not used, since the core may import nothing that reads a clock.
"""

from __future__ import annotations

MAX_SECONDS = 10**9  # some 31 years
EXPECTED = "a duration such as 90, 45s, 10m, 1h30m or 2d"

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MONTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def seconds(duration: str) -> int:
    """A bare number is seconds. Raises ValueError for any text that is no duration, or is over MAX_SECONDS."""
    rest, total = duration + "s" if duration.isdigit() else duration, 0
    for unit, size in _UNITS.items():
        count, found, after = rest.partition(unit)
        if found and count.isascii() and count.isdigit() and len(count) <= 10:
            rest, total = after, total + int(count) * size
    if rest or not duration or total > MAX_SECONDS:
        raise ValueError(EXPECTED)
    return total


def spelled(count: int) -> str:
    """So many seconds as a duration."""
    parts = []
    for unit, size in _UNITS.items():
        whole, count = divmod(count, size)
        parts += [f"{whole}{unit}"] if whole else []
    return "".join(parts) or "0s"


def after(time: str, count: int) -> str:
    """The time that is so many seconds later."""
    days, clock = divmod(_since_year_1(time) + count, _UNITS["d"])
    year, month = days // 366 + 1, 1
    while _days_before(year + 1, 1) <= days:
        year += 1
    while month < 12 and _days_before(year, month + 1) <= days:
        month += 1
    day = days - _days_before(year, month) + 1
    return f"{year:04}-{month:02}-{day:02}T{clock // 3600:02}:{clock // 60 % 60:02}:{clock % 60:02}Z"


def between(first: str, second: str) -> int:
    """The seconds from one time to another. Negative if the second is the earlier."""
    return _since_year_1(second) - _since_year_1(first)


def _since_year_1(time: str) -> int:
    year, month, day, hour, minute, second = int(time[:4]), *(int(time[at : at + 2]) for at in (5, 8, 11, 14, 17))
    return ((_days_before(year, month) + day - 1) * 24 + hour) * 3600 + minute * 60 + second


def _days_before(year: int, month: int) -> int:
    passed = year - (month <= 2)  # the years whose February is over
    return (year - 1) * 365 + passed // 4 - passed // 100 + passed // 400 + sum(_MONTHS[: month - 1])
