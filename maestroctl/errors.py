"""The ways in which a call can fail. Each class is one exit code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


class Problem(Exception):
    """A failure that the caller can act on.

    A hint writes commands as `maestroctl ...`, in backticks. The front end swaps in the way that this engine
    is really started, so a hint must not hold text that a user or an agent wrote.
    """

    exit_code = 2

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.lines: list[str] = []  # details, shown before the message

    def as_reply(self, hint: str) -> dict[str, object]:
        """The failure as JSON. `hint` is its own, as the front end spells it."""
        return {"ok": False, "error": {"code": self.code, "message": self.message, "hint": hint}}


class Invalid(Problem):
    """A workflow has findings, given here as the lines to show."""

    exit_code = 1

    def __init__(self, message: str, lines: list[str]) -> None:
        super().__init__("invalid_workflow", message, "Mend each error, then run the same command again.")
        self.lines = lines


class CheckFailed(Problem):
    """The work is not as it must be. The lines go back to whoever is to mend it."""

    exit_code = 1

    def __init__(self, message: str, lines: list[str] | None = None, hint: str = "") -> None:
        super().__init__("wanting", message, hint)
        self.lines = (lines or [])[:200]


class Usage(Problem):
    """The command line is wrong."""

    exit_code = 2


class Setup(Problem):
    """The run cannot be reached or started: its slug, inputs, workflow or ledger."""

    exit_code = 3


class Refused(Problem):
    """The run is sound, and its rules do not allow this."""

    exit_code = 4


class Interrupted(Problem):
    """A signal has ended the call."""

    exit_code = 130

    def __init__(self, hint: str) -> None:
        super().__init__("interrupted", "interrupted", hint)


def closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower()[:200], spellings, n=1)
    return spellings[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause that names the closest known word, or nothing."""
    meant = closest(word, known)
    return f"; did you mean `{meant}`?" if meant else ""
