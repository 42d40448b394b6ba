"""The verbs that show runs. They only read."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, Number, field
from maestroctl.verbs.table import OnRun, Verb, verb
from maestroctl.verbs.table.showing import AsText, AsTextOnTerminal


@verb("status", "verbs.status:status", "status --slug crash")
class Status(OnRun, AsText):
    """Show where a run stands, why, and what to type next."""

    VIEW = "status:status"


@verb("runs", "verbs.status:runs", "runs")
class Runs(AsTextOnTerminal):
    """List the project's runs."""

    VIEW = "status:runs"


@verb("explain", "verbs.explain:explain", "explain --slug crash --step fix")
class Explain(OnRun, AsText):
    """Say why a run is where it is: the route that matched, the cap, what was reset."""

    VIEW = "history:explain"

    step: str | None = field(TEXT, "Any step, also one that did not run. The active ones, if left out.", default=None)


@verb("log", "verbs.log:log", "log --slug crash")
class Log(OnRun, AsText):
    """Show a run's timeline, with durations and any reported cost."""

    VIEW = "history:log"


@verb("todo", "verbs.status:todo_", "todo --slug crash")
class Todo(OnRun, AsText):
    """Show a run's stage checklist."""

    VIEW = "status:todo"


@verb("ui", "web.server:ui", "ui --port 0")
class Ui(Verb):
    """Serve the visual builder and the live board to this machine, and print the address."""

    MCP = None

    port: int = field(Number(least=0), "The port (8422). 0 takes any free one.", default=8422)
    no_open: bool = field(FLAG, "Do not open a browser.", default=False)
