"""The two ways in which a verb that has a view also offers JSON."""

from __future__ import annotations

from maestroctl.record import FLAG, field
from maestroctl.verbs.table import Verb


class AsText(Verb):
    json: bool = field(FLAG, "Print JSON.", default=False)


class AsTextOnTerminal(Verb):
    JSON_WHEN_PIPED = True
    json: bool = field(FLAG, "Print JSON, also on a terminal.", default=False)
