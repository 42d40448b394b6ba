"""How much a model's context holds, as far as that is known."""

from __future__ import annotations

import math

_FULL = 0.8  # of the room. The rest is for the reply, and for the error of the estimate.


class Window:
    """How much the model's context can take.

    It counts in the bytes of a request, and learns from the service how many of them make a token.
    """

    def __init__(self, tokens: int) -> None:
        self._tokens = tokens
        self._bytes_per_token = 3.0
        self._least_refused = math.inf

    def measure(self, size: int, tokens: float) -> None:
        """Learn from a request that was taken. A service that cuts it in silence counts too few tokens."""
        if tokens > 0:
            self._bytes_per_token = min(max(size / tokens, 1), 5)

    def overflowed(self, size: int) -> None:
        self._least_refused = min(self._least_refused, size)

    def room(self, taken: int) -> float:
        """What is left beside `taken` bytes. There is always some, so that the service judges a long task."""
        whole = min(self._tokens * self._bytes_per_token, self._least_refused)
        return max(whole - taken, whole / 8) * _FULL
