"""Every verb, declared once. Flags, help and the manual's reference all come from here.

A verb's docstring is its help, and its fields are its flags.
"""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, WHOLE, ListOf, Record, Text, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, ClassVar, TypeVar

    V = TypeVar("V", bound="Verb")

PROSE = Text("prose")  # may come from stdin or a file
OUTPUT = Text("output")  # the same, and need not be valid UTF-8
VERBS: dict[str, type[Verb]] = {}


class Verb(Record):
    NAME: ClassVar[str]
    HANDLER: ClassVar[str]  # "module:function", imported only when it is called
    EXAMPLE: ClassVar[str]
    POSITIONAL: ClassVar[str | None] = None  # the field that bare arguments go to
    NOT_OK: ClassVar[int] = 1  # the exit code for a reply with `ok: false`


def verb(name: str, handler: str, example: str) -> Callable[[type[V]], type[V]]:
    def register(cls: type[V]) -> type[V]:
        cls.NAME, cls.HANDLER, cls.EXAMPLE = name, handler, example
        VERBS[name] = cls
        return cls

    return register


class OnRun(Verb):
    slug: str = field(TEXT, "The run's name.")


class Serving(OnRun):
    """A verb that prints the next action."""

    exec: bool = field(FLAG, "Run each script that is due here, until something else is.", default=False)
    serial: bool = field(FLAG, "Serve only the first pending worker.", default=False)


class Answering(Serving):
    step: str = field(TEXT, "The step's path.")
    claim: str | None = field(TEXT, "The action's claim. With it, sending the same call again is safe.", default=None)


@verb("validate", "verbs.inspect:validate", "validate .maestro/workflows")
class Validate(Verb):
    """Check workflows, and report every finding with its position."""

    POSITIONAL = "paths"

    paths: list[str] = field(TEXTS, "Files, folders or bare names. The project's workflows, if none.", default=[])


@verb("init", "verbs.start:init", "init --slug crash --workflow fix --input bug='Empty carts crash' --exec")
class Init(Serving):
    """Start a run, or resume it."""

    workflow: str | None = field(TEXT, "A file or a bare name. Not needed to resume.", default=None)
    input: list[str] = field(ListOf(PROSE), "An input, as NAME=VALUE. A list is written [a, b].", default=[])
    force: bool = field(FLAG, "Start afresh. The old ledger is kept beside the new one.", default=False)


@verb("next", "verbs.serve:next_", "next --slug crash --exec")
class Next(Serving):
    """Show what is due. Without --exec it changes nothing."""

    peek: bool = field(FLAG, "Never run a script, even with --exec.", default=False)


@verb("complete", "verbs.answer:complete", """complete --slug crash --step review --outputs '{"blocking": false}'""")
class Complete(Answering):
    """Record a step's result."""

    outputs: str | None = field(PROSE, "A JSON object, or a worker's whole reply that ends in one.", default=None)
    unchanged: bool = field(FLAG, "The step's artifacts rightly needed no change.", default=False)
    telemetry: str | None = field(PROSE, "A JSON object of tokens and cost, kept as reported.", default=None)
    exit_code: int | None = field(WHOLE, "For a script that was run elsewhere: how it ended.", default=None)
    stdout: str | None = field(OUTPUT, "For a script that was run elsewhere: what it printed.", default=None)


@verb(
    "complete-batch",
    "verbs.answer:complete_batch",
    """complete-batch --slug crash --results '[{"step": "p[a]/x", "outputs": {}}, {"step": "p[b]/x", "fail": "no"}]'""",
)
class CompleteBatch(Serving):
    """Record several results. Each applies alone."""

    NOT_OK = 4

    results: str = field(PROSE, "A JSON list of {step, claim, outputs} or {step, claim, fail}.")


@verb("fail", "verbs.answer:fail", "fail --slug crash --step fix --reason 'The worker timed out'")
class Fail(Answering):
    """Record that an attempt failed."""

    reason: str = field(PROSE, "Why. The next agent is told.")


@verb("gate-record", "verbs.answer:gate_record", "gate-record --slug crash --step approval --option approve")
class GateRecord(Answering):
    """Record a person's choice at a gate."""

    option: str = field(PROSE, "The option's id.")
    input: str | None = field(PROSE, "The text that they typed.", default=None)
    resume: bool = field(FLAG, "List every pending worker, as `next` does.", default=False)


@verb(
    "gate-input-record",
    "verbs.answer:gate_record",
    "gate-input-record --slug crash --step approval --input 'Add a test'",
)
class GateInputRecord(GateRecord):
    """Record the text that a chosen option asks for."""

    option: str = field(PROSE, "The option's id, if it is not the one already chosen.", default=None)
    input: str | None = field(PROSE, "The text that they typed.")


class Repinning(Serving):
    input: list[str] = field(ListOf(PROSE), "An input that the edited workflow needs, as NAME=VALUE.", default=[])


@verb("reset", "verbs.rewind:reset", "reset --slug crash --step fix")
class Reset(Repinning):
    """Go back to a step that has run, or start over. History is kept."""

    step: str | None = field(TEXT, "The step to run again.", default=None)
    all: bool = field(FLAG, "Start over, with the workflow's files as they are now.", default=False)
    cascade: bool = field(FLAG, "Also reset all that ran after it. This always happens.", default=False)


@verb("rebase", "verbs.rewind:rebase", "rebase --slug crash --map review=code-review")
class Rebase(Repinning):
    """Carry a run on with its edited workflow."""

    map: list[str] = field(TEXTS, "A renamed step or branch, as OLD=NEW.", default=[])
    workflow: str | None = field(TEXT, "The workflow's new file or name, if it has moved.", default=None)


@verb("repair", "verbs.repair:repair", "repair --slug crash --theirs")
class Repair(OnRun):
    """Restore a damaged ledger from this machine's copy or from git."""

    ours: bool = field(FLAG, "Keep our side of a git conflict.", default=False)
    theirs: bool = field(FLAG, "Keep their side of a git conflict.", default=False)


@verb("note", "verbs.answer:note", "note --slug crash --text 'Keep the public API as it is'")
class Note(OnRun):
    """Leave a note that every later prompt lists."""

    text: str = field(PROSE, "The note.")
    step: str | None = field(TEXT, "The step that it is about.", default=None)


@verb("status", "verbs.status:status", "status --slug crash")
class Status(OnRun):
    """Show where a run stands, why, and what to type next."""

    json: bool = field(FLAG, "Print JSON.", default=False)


@verb("runs", "verbs.status:runs", "runs")
class Runs(Verb):
    """List the project's runs."""

    json: bool = field(FLAG, "Print JSON, also on a terminal.", default=False)


@verb("graph", "verbs.inspect:graph", "graph fix")
class Graph(Verb):
    """Print a workflow's nodes and edges as JSON."""

    POSITIONAL = "workflow"

    workflow: str = field(TEXT, "A file or a bare name.")


@verb("demo", "cli.demo:demo", "demo")
class Demo(Verb):
    """Watch `fix` mend a bug in a scratch repository. Needs no key or network."""
