"""Read the sums that `budget` keeps: for its gate, for `${run.cost_usd}` and for `status`."""

from __future__ import annotations

from maestroctl.core.run.state import Spending
from maestroctl.core.workflow import amounts
from maestroctl.core.workflow.amounts import ASSUMED, COST, MEASURES, STEPS, TIME
from maestroctl.record import Json
from maestroctl.wording import counted

UNPRICED = "unpriced"  # in place of a measure: the cost is not known


def limits(spending: Spending) -> dict[str, float]:
    return {key: max(limit, spending.granted.get(key, 0)) for key, limit in spending.budget.items() if key in MEASURES}


def used(spending: Spending) -> dict[str, float]:
    """Each measure's sum, with what is assumed for steps that reported no cost."""
    cost = spending.used.get(COST, 0) + spending.unpriced * spending.budget.get(ASSUMED, 0)
    return {COST: round(cost, 8), STEPS: spending.used.get(STEPS, 0), TIME: spending.used.get(TIME, 0)}


def known_cost(spending: Spending | None) -> float | None:
    """`${run.cost_usd}`. None while a step's cost is unknown, unless the workflow or a person has settled that."""
    spending = spending or Spending()
    is_settled = not spending.unpriced or ASSUMED in spending.budget or UNPRICED in spending.granted
    return used(spending)[COST] if is_settled else None


def summary(spending: Spending) -> dict[str, Json]:
    """For `status`."""
    counts = {"unpriced_steps": spending.unpriced, "cancelled_steps": spending.stopped}
    return {"spent": used(spending), "limits": limits(spending), **counts, "lines": told(spending)}


def told(spending: Spending) -> list[str]:
    """What has been spent, in phrases. Every cost that is unknown is named."""
    allowed, lines = limits(spending), []
    for measure, amount in used(spending).items():
        if measure == STEPS and measure in allowed:
            lines.append(f"{amount:,.0f} of {amounts.spelled(STEPS, allowed[STEPS])}")
        else:
            of = f" of {amounts.spelled(measure, allowed[measure])}" if measure in allowed else ""
            lines.append(amounts.spelled(measure, amount) + of)
    if spending.unpriced:
        assumed = spending.budget.get(ASSUMED)
        fate = "left out" if assumed is None else f"counted as {amounts.spelled(COST, assumed)} each"
        lines.append(f"{counted(spending.unpriced, 'agent step')} with no reported cost, {fate}")
    if spending.stopped:
        lines.append(f"{counted(spending.stopped, 'cancelled agent step')} with no reported cost, left out")
    return lines
