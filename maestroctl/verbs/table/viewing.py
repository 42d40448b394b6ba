"""The verbs that show runs. They only read."""

from __future__ import annotations

from maestroctl.record import FLAG, field
from maestroctl.verbs.table import OnRun, Verb, verb


@verb("status", "verbs.status:status", "status --slug crash")
class Status(OnRun):
    """Show where a run stands, why, and what to type next."""

    VIEW = "status:status"

    json: bool = field(FLAG, "Print JSON.", default=False)


@verb("runs", "verbs.status:runs", "runs")
class Runs(Verb):
    """List the project's runs."""

    VIEW, JSON_WHEN_PIPED = "status:runs", True

    json: bool = field(FLAG, "Print JSON, also on a terminal.", default=False)
