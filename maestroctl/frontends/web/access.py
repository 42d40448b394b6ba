"""What the board's answers count as. That follows from who can read the token, which is whoever started `ui`."""

from __future__ import annotations

import os
from typing import NamedTuple

from maestroctl.core.workflow.model import BOARD, RELAYED
from maestroctl.frontends.cli import terminal
from maestroctl.system.project import leads


class Access(NamedTuple):
    via: str | None  # None if the board takes no answers
    notice: str | None = None


PERSONS = Access(BOARD)
READ_ONLY = Access(None, "This board takes no answers, since it was started with --read-only.")
SHARED = Access(
    RELAYED,
    "An agent or a program can read this board's address, so its answers are recorded as `relayed`. "
    "For `board`, start `maestroctl ui` in a terminal of your own.",
)


def of_this_process(read_only: bool) -> Access:
    if read_only:
        return READ_ONLY
    return PERSONS if os.isatty(terminal.OUT) and not leads.in_environment() else SHARED
