"""What one call of the driver may spend, and what it has spent."""

from __future__ import annotations

import threading
import time
from collections import Counter

from maestroctl.core.workflow import amounts
from maestroctl.core.workflow.amounts import COST, STEPS, TIME
from maestroctl.record import Json

_LEAST_SHARE = 1e-7  # dollars; less is an error of rounding


class Usage:
    """Sums of what was reported, under the names that the ledger has for them."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        self._sums = Counter(sums)
        self._lock = threading.Lock()

    def add(self, **amounts: float | None) -> None:
        with self._lock:
            self._sums.update({name: amount for name, amount in amounts.items() if amount is not None})

    def dump(self) -> dict[str, Json]:
        """`unpriced_steps` says what a cost leaves out, so it comes only with one."""
        with self._lock:
            shown = (name for name in self._sums if name != "unpriced_steps" or COST in self._sums)
            return {name: round(self._sums[name], 8) for name in shown}


class Budget:
    """The limits of `--max-cost`, `--max-time` and `--max-steps`. They are judged as a workflow's `budget` is."""

    def __init__(self, cost: float | None = None, seconds: float | None = None, steps: int | None = None) -> None:
        given = {COST: cost, TIME: seconds, STEPS: steps}
        self.limits = {measure: limit for measure, limit in given.items() if limit is not None}
        self.cost = cost
        self.usage = Usage()
        self.started = 0
        self.is_blind = False  # a worker has replied without a cost
        self._began = time.monotonic()
        self._shares: dict[str, float] = {}  # by claim: money that a turn under way may spend, and has not reported
        self._sharing = threading.Lock()

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def money_left(self) -> float | None:
        return None if self.cost is None else max(self.cost - self.usage.dump().get(COST, 0), 0)

    def take_share(self, claim: str, workers: int) -> float | None:
        """Set aside one of so many `workers`' part of the money that is free. None while others hold it all."""
        with self._sharing:
            free = (self.money_left() or 0) - sum(self._shares.values())
            if free < _LEAST_SHARE:
                return None if self._shares and self.money_left() else 0
            share = self._shares[claim] = free / max(workers - len(self._shares), 1)
            return share

    def return_share(self, claim: str) -> None:
        with self._sharing:
            self._shares.pop(claim, None)

    def lack_of_time(self) -> str | None:
        """Why nothing may go on."""
        return self._lack(workers=0)

    def lack_for_a_worker(self) -> str | None:
        """Why no further one may start."""
        is_blind = self.cost is not None and self.is_blind
        unknown = "the runtime reported no cost, so --max-cost cannot be kept" if is_blind else None
        return self._lack(workers=1) or unknown

    def _lack(self, workers: int) -> str | None:
        used = {**self.usage.dump(), STEPS: self.started, TIME: self.elapsed()}
        measure = amounts.first_spent(self.limits, used, workers)
        return measure and f"{amounts.described(measure, self.limits[measure])} is spent"
