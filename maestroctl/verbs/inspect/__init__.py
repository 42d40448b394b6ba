"""The verbs that show runs. They only read."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, Number, field
from maestroctl.verbs.registry import AsText, AsTextOnTerminal, OnRun, Verb, verb


@verb("status", "verbs.inspect.status:status", "status --slug crash")
class Status(OnRun, AsText):
    """Show where a run stands, why, and what to type next."""

    MCP = "reads"
    VIEW = "status:status"


@verb("runs", "verbs.inspect.runs:runs", "runs")
class Runs(AsTextOnTerminal):
    """List the project's runs."""

    MCP = "reads"
    VIEW = "status:runs"

    waiting: bool = field(FLAG, "Only those that need a person, with why and since when, oldest first.", default=False)
    due: bool = field(FLAG, "Only those that a call would now move: a time, a signal or a poll is due.", default=False)

    def view(self, terminal: bool) -> str | None:
        return super().view(terminal) and ("status:waiting" if self.waiting else self.VIEW)


@verb("explain", "verbs.inspect.explain:explain", "explain --slug crash --step fix")
class Explain(OnRun, AsText):
    """Say why a run is where it is: the route that matched, the cap, what was reset."""

    MCP = "reads"
    VIEW = "history:explain"

    step: str | None = field(TEXT, "Any step, also one that did not run. The active ones, if left out.", default=None)


@verb("log", "verbs.inspect.log:log", "log --slug crash")
class Log(OnRun, AsText):
    """Show a run's timeline, with durations and any reported cost."""

    MCP = "reads"
    VIEW = "history:log"

    outputs: bool = field(FLAG, "With --json, give each event the outputs that it recorded.", default=False)


@verb("stats", "verbs.inspect.stats:stats", "stats fix")
class Stats(AsText):
    """Sum up the project's runs: each step's first-pass rate, laps, time and cost, and what sends work back."""

    MCP = "reads"
    POSITIONAL = "workflow"
    VIEW = "stats:stats"

    workflow: str | None = field(TEXT, "A file or a bare name. All, if left out.", default=None)


@verb("provenance", "verbs.inspect.provenance:provenance", "provenance docs/plan.md")
class Provenance(Verb):
    """Say who has approved a file or a folder's files, and which scripts left them as they now are."""

    MCP = "reads"
    POSITIONAL = "path"

    path: str = field(TEXT, "A file or a folder, from the root.")


@verb("todo", "verbs.inspect.status:todo_", "todo --slug crash")
class Todo(OnRun, AsText):
    """Show a run's stage checklist."""

    MCP = "reads"
    VIEW = "status:todo"


@verb("ui", "frontends.web.server:ui", "ui --port 0")
class Ui(Verb):
    """Serve the visual builder and the live board to this machine, and print the address."""

    HARMLESS_WITH = "read_only"  # whoever starts it can read its token, and answer with that

    port: int = field(Number(least=0), "The port (8422). 0 takes any free one.", default=8422)
    no_open: bool = field(FLAG, "Do not open a browser.", default=False)
    read_only: bool = field(FLAG, "Take no answers on the board. The builder still saves.", default=False)
