"""As much of a result as a model is given: its head and its tail, with keys hidden."""

from __future__ import annotations

from maestroctl.system import redaction

LIMIT = 25_000
_END = 12_000  # of each end. Both and a few notes fit the limit, so that nothing is cut twice.
_HELD = 4 * _END  # more than is shown, so that a key is still whole when it is hidden


class Excerpt:
    """A tool's result, cut to size. It takes text of any length in bounded memory."""

    def __init__(self, text: str = "") -> None:
        self._parts: list[str] = []
        self._size = self._dropped = 0
        self.add(text)

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._size > 4 * _HELD:
            whole = "".join(self._parts)
            self._dropped += self._size - 2 * _HELD
            self._parts, self._size = [whole[:_HELD], whole[-_HELD:]], 2 * _HELD

    def __str__(self) -> str:
        text = redaction.recordable("".join(self._parts))
        if len(text) <= LIMIT and not self._dropped:
            return text
        left_out = self._dropped + len(text) - 2 * _END
        return f"{text[:_END]}\n[{left_out:,} characters are left out]\n{text[-_END:]}"
