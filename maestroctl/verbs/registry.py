"""What a verb is, and where each is declared. Flags, help, MCP tools and the manual's reference all come from that.

A verb's docstring is its help, and its fields are its flags. Groups are imported in turn, so that a lead agent's calls
declare only the first.
"""

from __future__ import annotations

from maestroctl.errors import Usage
from maestroctl.record import FLAG, TEXT, Number, Record, Text, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, ClassVar, Iterator, TypeVar

    from maestroctl.record import Json

    V = TypeVar("V", bound="Verb")

PROSE = Text("prose")  # may come from stdin or a file
OUTPUT = Text("output")  # the same, and need not be valid UTF-8
JSON_OBJECT, JSON_LIST = Text("prose"), Text("prose")  # prose that holds JSON. MCP also takes the value itself.
GROUPS = {  # the module that declares each, beside its handlers
    "verbs.drive": "Drive a run",
    "verbs.interview": "Answer an interview",
    "verbs.answering": "Answer for yourself",
    "verbs.inspect": "Look at runs",
    "verbs.repair": "Change a run's course",
    "headless.verbs": "Run without a lead agent",
    "headless.tasks.verbs": "Background tasks, and the shell",
    "headless.ci.verbs": "On a CI's runners",
    "verbs.worktrees": "Worktrees",
    "verbs.forge": "Issues and pull requests",
    "verbs.check": "Check workflows and runs",
    "verbs.knowledge": "The knowledge graph",
    "verbs.memory": "Lessons and codebase maps",
    "verbs.setup": "Get started",
    "verbs.packs": "Write and share packs",
}
# The verbs that `help` opens with.
COMMON = (
    *("install", "demo", "do", "answer", "doctor", "run", "runs", "status"),
    *("explain", "log", "validate", "test", "ui", "shell", "clean"),
)
_declared: dict[str, dict[str, type[Verb]]] = {}  # by module, then by name


class Verb(Record):
    NAME: ClassVar[str]
    HANDLER: ClassVar[str]  # "module:function", imported only when it is called
    EXAMPLE: ClassVar[str]
    POSITIONAL: ClassVar[str | None] = None  # the field that bare arguments go to
    NOT_OK: ClassVar[int] = 1  # the exit code for a reply with `ok: false`
    VIEW: ClassVar[str | None] = None  # "module:function" under `cli.views`, which turns the reply into text
    JSON_WHEN_PIPED: ClassVar[bool] = False
    PRINTS_TEXT: ClassVar[bool] = False  # it prints for people by itself, with no view
    PUBLIC: ClassVar[bool] = True  # `help --all` lists it
    MCP: ClassVar[str | None] = None  # offered as a tool that "reads" or "writes", or not at all
    SHELL_ONLY: ClassVar[tuple[str, ...]] = ("exec", "jobs", "json")  # the fields that its tool lacks
    # What a script, a worker or a subagent may not call. `verbs/people.py` decides by these.
    FOR_A_PERSON: ClassVar[bool] = False
    ALSO_A_STEP: ClassVar[bool] = False  # even so, a workflow may run it as a script, after the person has chosen
    HARMLESS_WITH: ClassVar[str | None] = None  # a flag without which it is a person's
    PERSONS_FLAGS: ClassVar[tuple[str, ...]] = ()  # beside --force, which always is one
    RESUMES: ClassVar[bool] = False  # it can end a pause or change a run's mode, and both are a person's

    @classmethod
    def persons_flags(cls) -> list[str]:
        return [name for name in ("force", *cls.PERSONS_FLAGS) if name in cls.FIELDS]

    @classmethod
    def tool_name(cls) -> str | None:
        """Its name over MCP, if it is offered there."""
        return cls.NAME.replace(" ", "-") if cls.MCP else None

    def inputs(self) -> list[tuple[str, str]]:
        """The texts that a run would keep as inputs, each after what a message calls it."""
        pairs = getattr(self, "input", None)
        return [(f"the input `{p.partition('=')[0][:60]}`", p) for p in pairs] if isinstance(pairs, list) else []

    def view(self, terminal: bool) -> str | None:
        """How to show the reply. None prints it as JSON."""
        return None if getattr(self, "json", False) or (self.JSON_WHEN_PIPED and not terminal) else self.VIEW

    @classmethod
    def misuse(cls, message: str) -> Usage:
        return Usage("usage", message, f"`maestroctl {cls.NAME} --help` shows how to use it.")

    def ends_with(self, reply: Json) -> int:
        return self.NOT_OK if reply.get("ok") is False else 0


class OnRun(Verb):
    slug: str = field(TEXT, "The run's name.")


class Serving(OnRun):
    """A verb that prints the next action."""

    exec: bool = field(FLAG, "Run each script that is due here, until something else is.", default=False)
    jobs: int | None = field(Number(least=1), "How many scripts may run at once (4).", default=None)
    serial: bool = field(FLAG, "Serve only the first pending worker.", default=False)
    terse: bool = field(FLAG, "Put workers' prompts in files, and print only what a lead acts on.", default=False)


class AsText(Verb):
    json: bool = field(FLAG, "Print JSON.", default=False)


class AsTextOnTerminal(Verb):
    JSON_WHEN_PIPED = True
    json: bool = field(FLAG, "Print JSON, also on a terminal.", default=False)


def verb(name: str, handler: str, example: str) -> Callable[[type[V]], type[V]]:
    def register(cls: type[V]) -> type[V]:
        cls.NAME, cls.HANDLER, cls.EXAMPLE = name, handler, example
        _declared.setdefault(cls.__module__, {})[name] = cls
        return cls

    return register


def groups() -> Iterator[tuple[str, dict[str, type[Verb]]]]:
    """Each group's title and verbs. A group is imported when it is reached."""
    for module, title in GROUPS.items():
        __import__(f"maestroctl.{module}")
        yield title, _declared[f"maestroctl.{module}"]


def find(name: str) -> type[Verb] | None:
    return next((verbs[name] for _, verbs in groups() if name in verbs), None)


def family(word: str) -> dict[str, type[Verb]]:
    """The verbs of two words that begin with this one."""
    return {name: cls for _, verbs in groups() for name, cls in verbs.items() if name.startswith(word + " ")}


def reserved_words() -> set[str]:
    """The first words that no pack may take."""
    return {"help", *(name.split()[0] for name in every())}


def every() -> dict[str, type[Verb]]:
    return {name: cls for _, verbs in groups() for name, cls in verbs.items()}
