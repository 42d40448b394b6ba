"""The amounts that a budget is in: how they are typed, how they are shown, and when one is spent.

A workflow's `budget` and the flags of `run` are both mappings from these measures to numbers.
"""

from __future__ import annotations

from maestroctl.syntax import durations
from maestroctl.wording import counted

MEASURES = COST, STEPS, TIME = "cost_usd", "steps", "time"
ASSUMED = "assume_usd"
NO_LIMIT = "none"
_DOLLARS = "US dollars, such as 5 or 0.25"
EXPECTED = {COST: _DOLLARS, ASSUMED: _DOLLARS, STEPS: "a whole number", TIME: durations.EXPECTED}


def parse(key: str, text: str) -> float:
    """The amount for a key of `budget`. Raises ValueError, with what is expected."""
    if key == TIME:
        return durations.seconds(text)
    digits = text if key == STEPS else text.replace(".", "", 1)
    if not (digits.isascii() and digits.isdigit() and float(text) <= 10**9):
        raise ValueError(EXPECTED[key])
    return int(text) if key == STEPS else float(text)


def spelled(measure: str, amount: float) -> str:
    if measure == STEPS:
        return counted(int(amount), "agent step")
    if measure == TIME:
        return durations.spelled(int(amount)) if amount == int(amount) else f"{amount:g} s"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def first_spent(limits: dict[str, float], used: dict[str, float], workers: int) -> str | None:
    """The measure that leaves no room for so many more workers. With none, only time can be lacking."""
    for measure in MEASURES if workers else (TIME,):
        left = limits.get(measure, float("inf")) - used.get(measure, 0)
        if left < workers if measure == STEPS else left <= 0:
            return measure
    return None


def described(measure: str, limit: float) -> str:
    kind = {COST: "cost ", STEPS: "", TIME: "time "}[measure]
    return f"the {kind}budget of {spelled(measure, limit)}"
