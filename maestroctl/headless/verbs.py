"""The verbs with which Maestro leads a run itself."""

from __future__ import annotations

from maestroctl.core.workflow.model import MODES, RUNTIMES
from maestroctl.record import FLAG, TEXT, TEXTS, Choice, Json, ListOf, Number, Text, field
from maestroctl.verbs.drive import InWords
from maestroctl.verbs.registry import PROSE, AsText, OnRun, Verb, verb

PARKED_EXIT = 5


class WithRuntime(Verb):
    runtime: str | None = field(Choice(*RUNTIMES), f"Who does the agent steps: {', '.join(RUNTIMES)}.", default=None)
    command: str | None = field(Text(), "For the runtime `command`: a shell command that reads stdin.", default=None)
    model: str | None = field(TEXT, "The model for steps that name none.", default=None)
    allow: list[str] = field(TEXTS, "A tool that needs no approval, such as `exec`. Also `a,b`, or `all`.", default=[])
    host_arg: list[str] = field(TEXTS, "One more argument for the host's program.", default=[])


class Driven(WithRuntime):
    """A verb that drives a run, and ends with its last event."""

    VIEW = "status:ending"

    jobs: int = field(Number(least=1), "How many workers, and how many scripts, may run at once (4).", default=4)
    max_cost: float | None = field(Number(whole=False, least=0), "Park after so many US dollars.", default=None)
    max_time: str | None = field(TEXT, "Park after so long: seconds, or such as 20m or 2h.", default=None)
    max_steps: int | None = field(Number(least=0), "Park after so many agent steps.", default=None)
    max_sleep: str | None = field(TEXT, "Park a run that would sleep for longer (30m). 0 never sleeps.", default=None)
    mode: str | None = field(Choice(*MODES), "How much autopilot may answer (human).", default=None)
    json: bool = field(FLAG, "Print each event as a line of JSON.", default=False)

    def ends_with(self, reply: Json) -> int:
        return PARKED_EXIT if reply["event"] == "parked" else super().ends_with(reply)


@verb("do", "frontends.cli.words:do", "do 'add a --json flag to export' --runtime claude --allow exec")
class Do(InWords, Driven):
    """Do what your words ask for: make a change, fix a bug, review, ship, or resume a run. It ends as `run` does."""

    words: list[str] = field(ListOf(PROSE), "What you want. With none, it names the unfinished runs.", default=[])
    slug: str | None = field(TEXT, "The run's name. Made up, if the words have none either.", default=None)


@verb(
    "run",
    "frontends.cli.headless:run",
    "run fix --slug crash --runtime claude --allow exec --input bug='Empty carts crash'",
)
class Run(OnRun, Driven):
    """Start a run or resume it, and drive it with no lead agent. Exits with 0 if done, 1 if failed, 5 if parked."""

    RESUMES = True
    POSITIONAL = "workflow"

    workflow: str | None = field(TEXT, "A file or a bare name. Not needed to resume.", default=None)
    input: list[str] = field(ListOf(PROSE), "An input, as NAME=VALUE.", default=[])
    force: bool = field(FLAG, "Start afresh. The old ledger is kept beside the new one.", default=False)


@verb("roles", "headless.driver.roles:listing", "roles")
class Roles(Verb):
    """List the roles that a step's `agent` may name, and whether each may write."""


@verb("trust", "frontends.cli.headless.trusting:trust", "trust plugins/notes")
class Trust(AsText):
    """Show what the repository's plugins and MCP servers would run, and ask whether they may."""

    FOR_A_PERSON = True
    POSITIONAL = "names"
    VIEW = "sharing:trust"

    names: list[str] = field(TEXTS, "A name or a hash that it has shown. All, if left out.", default=[])
    yes: bool = field(FLAG, "Trust them as they are now, without asking.", default=False)
    forget: bool = field(FLAG, "Take back every answer about this project.", default=False)
