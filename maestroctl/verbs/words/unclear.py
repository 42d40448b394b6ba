"""The refusal with which doubtful words are put back to the person."""

from __future__ import annotations

from maestroctl.errors import Setup


class Unclear(Setup):
    """Its message holds a question for the person."""

    def __init__(self, message: str, code: str = "unclear") -> None:
        super().__init__(code, message, "Nothing was started. Send the call again as the person says.")
