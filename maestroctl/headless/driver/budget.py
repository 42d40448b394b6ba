"""What one call of the driver may spend, and what it has spent."""

from __future__ import annotations

import threading
import time
from collections import Counter

from maestroctl.record import Json
from maestroctl.wording import counted


class Usage:
    """Sums of what was reported, under the names that the ledger has for them."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        self._sums = Counter(sums)
        self._lock = threading.Lock()

    def add(self, **amounts: float | None) -> None:
        with self._lock:
            self._sums.update({name: amount for name, amount in amounts.items() if amount is not None})

    def dump(self) -> dict[str, Json]:
        with self._lock:
            return {name: round(amount, 8) for name, amount in self._sums.items()}


class Budget:
    def __init__(self, cost: float | None = None, seconds: float | None = None, steps: int | None = None) -> None:
        self.cost, self.seconds, self.steps = cost, seconds, steps
        self.usage = Usage()
        self.started = 0
        self.is_blind = False  # a worker has replied without a cost
        self._began = time.monotonic()

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def money_left(self) -> float | None:
        return None if self.cost is None else max(self.cost - self.usage.dump().get("cost_usd", 0), 0)

    def lack_of_time(self) -> str | None:
        """Why nothing may go on."""
        spent = self.seconds is not None and self.elapsed() >= self.seconds
        return f"the time budget of {self.seconds:g} s is spent" if spent else None

    def lack_for_a_worker(self) -> str | None:
        """Why no further one may start."""
        if self.steps is not None and self.started >= self.steps:
            return f"the budget of {counted(self.steps, 'agent step')} is spent"
        if self.cost is not None and self.is_blind:
            return "the runtime reported no cost, so --max-cost cannot be kept"
        return f"the cost budget of ${self.cost:g} is spent" if self.money_left() == 0 else None
