"""The verbs that show runs. They only read."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, Number, field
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


@verb("explain", "verbs.explain:explain", "explain --slug crash --step fix")
class Explain(OnRun):
    """Say why a run is where it is: the route that matched, the cap, what was reset."""

    VIEW = "history:explain"

    step: str | None = field(TEXT, "Any step, also one that did not run. The active ones, if left out.", default=None)
    json: bool = field(FLAG, "Print JSON.", default=False)


@verb("log", "verbs.log:log", "log --slug crash")
class Log(OnRun):
    """Show a run's timeline, with durations and any reported cost."""

    VIEW = "history:log"

    json: bool = field(FLAG, "Print JSON.", default=False)


@verb("todo", "verbs.status:todo_", "todo --slug crash")
class Todo(OnRun):
    """Show a run's stage checklist."""

    VIEW = "status:todo"

    json: bool = field(FLAG, "Print JSON.", default=False)


@verb("ui", "web.server:ui", "ui --port 0")
class Ui(Verb):
    """Serve the visual builder and the live board to this machine, and print the address."""

    MCP = None

    port: int = field(Number(least=0), "The port (8422). 0 takes any free one.", default=8422)
    no_open: bool = field(FLAG, "Do not open a browser.", default=False)
