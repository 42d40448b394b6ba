"""The format of `maestro.yaml`. Every key is declared here and nowhere else."""

from __future__ import annotations

from maestroctl.core.workflow.model import SECONDS, WORD
from maestroctl.features.install.hosts import HOSTS
from maestroctl.record import FLAG, TEXT, Choice, ListOf, MapOf, Nested, Number, Record, Text, field

FILE = "maestro.yaml"
PHASES = DISCOVERY, BUILD, QUALITY = "discovery", "build", "quality"
REVIEWER = "code-reviewer"
ROLES = {
    "architect": DISCOVERY,
    "researcher": DISCOVERY,
    "ux-designer": DISCOVERY,
    "backend-engineer": BUILD,
    "frontend-engineer": BUILD,
    "devops-sre": BUILD,
    "qa-engineer": QUALITY,
    REVIEWER: QUALITY,
}
RUNTIME_OF = {"claude-code": "claude", "codex": "codex", "opencode": "opencode"}
TOOL_ALIASES = {"claude": "claude-code"}
NAME = Text(pattern="[a-z0-9][a-z0-9_-]{0,59}", expected="up to 60 lower-case letters, digits, - and _")
LINES = ListOf(TEXT, single=True)


class Member(Record):
    """One agent of the squad."""

    SHORTHAND = "role"

    role: str = field(WORD, "Its role. Its name, if left out.", default="")
    phase: str = field(Choice(*PHASES), "When it works. Each of the eight roles has a usual one.", default="")
    description: str = field(TEXT, "What it is to see to in this project. Its prompts have this.", default="")


class Task(Record):
    """A piece of the build, for the plan to start from."""

    SHORTHAND = "agent"

    name: str = field(TEXT, "What `depends_on` may call it.", default="")
    agent: str = field(TEXT, "Its builder. The plan chooses one, if left out.", default="")
    description: str = field(TEXT, "What it covers.", default="")
    depends_on: list[str] = field(LINES, "The tasks that come first, by name or by agent.", default=[])


class Discovery(Record):
    """The agents study the objective, and change nothing."""

    parallel: bool = field(FLAG, "Whether they work at once.", default=True)


class Synthesis(Record):
    """The orchestrator makes a plan of milestones."""

    approval: bool = field(FLAG, "Whether a person must approve it.", default=True)


class Build(Record):
    """The builders work through the plan."""

    parallel: bool = field(FLAG, "Whether independent milestones are built at once.", default=True)
    tasks: list[Task] = field(ListOf(Nested(Task)), "Where the plan starts from.", default=[])
    modules: list[Task] = field(ListOf(Nested(Task)), "Another name for `tasks`.", default=[])


class QualityGate(Record):
    """The commands run, and then the quality agents and the review judge the work."""

    commands: list[str] = field(LINES, "Shell commands, run from the root. Each must exit with 0.", default=[])
    timeout: float = field(SECONDS, "Seconds for each command.", default=900)
    on_failure: str = field(
        Choice("fix_and_retry", "ask"), "Send failures back to the builders, or ask first.", default="fix_and_retry"
    )
    max_retries: int = field(Number(least=0, most=100), "Rounds of fixes before a person is asked.", default=3)


class Phases(Record):
    """How each phase goes."""

    discovery: Discovery = field(Nested(Discovery), "The first phase.", default=Discovery())
    synthesis: Synthesis = field(Nested(Synthesis), "The second.", default=Synthesis())
    build: Build = field(Nested(Build), "The third.", default=Build())
    quality_gate: QualityGate = field(Nested(QualityGate), "The last.", default=QualityGate())
    quality: QualityGate | None = field(Nested(QualityGate), "Another name for `quality_gate`.", default=None)


class Squad(Record):
    """A Maestro squad."""

    name: str = field(TEXT, "The project's name.", default="")
    description: str = field(TEXT, "What the project is. Every prompt has this.", default="")
    tools: list[str] = field(
        ListOf(Choice(*HOSTS, *TOOL_ALIASES), single=True), "The hosts to write roles for and to run on.", default=[]
    )
    agents: dict[str, Member] = field(MapOf(Nested(Member), key=NAME, listable=True), "The team, by name.")
    workflow: Phases = field(Nested(Phases), "How each phase goes.", default=Phases())


ALIASES: dict[type[Record], dict[str, str]] = {Phases: {"quality": "quality_gate"}, Build: {"modules": "tasks"}}
