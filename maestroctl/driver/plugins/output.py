"""What a tool prints, as the model may have it."""

from __future__ import annotations

from maestroctl.driver import keys

MAX_END = 12_000  # characters of the head, and of the tail
_KEPT = 2 * MAX_END  # more than is shown, so that no secret is cut in two before it is hidden


class Output:
    """It holds little, however much is added."""

    def __init__(self, text: str = "") -> None:
        self._head = self._tail = ""
        self._length = 0
        self.add(text)

    def add(self, text: str) -> None:
        room = _KEPT - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-_KEPT:]
        self._length += len(text)

    def __str__(self) -> str:
        text = keys.hidden(self._head + self._tail)
        if self._length <= _KEPT:
            return text
        return f"{text[:MAX_END]}\n[{self._length - _KEPT:,} characters are left out]\n{text[-MAX_END:]}"
