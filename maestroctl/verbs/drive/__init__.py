"""The verbs that a lead agent calls."""

from __future__ import annotations

from maestroctl.core.workflow.model import MODES
from maestroctl.record import FLAG, TEXT, WHOLE, Choice, ListOf, Number, field
from maestroctl.verbs.registry import JSON_LIST, JSON_OBJECT, OUTPUT, PROSE, OnRun, Serving, Verb, verb

_TELEMETRY = "What the worker used, as a JSON object: `cost_usd`, `input_tokens`, `output_tokens` and `model`."


class Answering(Serving):
    step: str = field(TEXT, "The step's path.")
    claim: str | None = field(TEXT, "The action's claim. With it, sending the same call again is safe.", default=None)


class InWords(Verb):
    """A verb that finds the slug, the workflow and the inputs in a person's words."""

    FOR_A_PERSON = True  # the words may resume any run, or change its mode
    POSITIONAL = "words"

    workflow: str | None = field(TEXT, "The workflow, if the words do not name it.", default=None)
    input: list[str] = field(ListOf(PROSE), "One more input, as NAME=VALUE.", default=[])
    force: bool = field(FLAG, "Start afresh, though a run has these words or this slug.", default=False)

    def inputs(self) -> list[tuple[str, str]]:
        words = getattr(self, "words", "")
        return [("the request", words if isinstance(words, str) else " ".join(words)), *super().inputs()]


@verb("begin", "frontends.cli.words:begin", "begin 'add a --json flag to export' --exec --terse")
class Begin(InWords, Serving):
    """Start or resume whatever a person's words ask for."""

    MCP = "writes"

    words: str = field(PROSE, "All that they said, unchanged. With none, it names the unfinished runs.", default="")
    slug: str = field(TEXT, "The run's name. Made up, if the words have none either.", default=None)
    mode: str | None = field(Choice(*MODES), "How much autopilot may answer (human).", default=None)


@verb("init", "verbs.drive.start:init", "init --slug crash --workflow fix --input bug='Empty carts crash' --exec")
class Init(Serving):
    """Start a run, or resume it."""

    MCP = "writes"
    RESUMES = True

    workflow: str | None = field(TEXT, "A file or a bare name. Not needed to resume.", default=None)
    input: list[str] = field(ListOf(PROSE), "An input, as NAME=VALUE. A list is written [a, b].", default=[])
    mode: str | None = field(
        Choice(*MODES), "How much autopilot may answer (human). A resume may change it.", default=None
    )
    force: bool = field(FLAG, "Start afresh. The old ledger is kept beside the new one.", default=False)


@verb("next", "verbs.drive.serve:next_", "next --slug crash --exec")
class Next(Serving):
    """Show what is due. Without --exec it starts nothing."""

    MCP = "writes"
    SHELL_ONLY = (*Serving.SHELL_ONLY, "sleep")

    peek: bool = field(FLAG, "Only look: run no script, and do not become the run's lead.", default=False)
    sleep: int = field(Number(least=0), "If the run sleeps, wait up to so many seconds for it to wake.", default=0)


@verb("signal", "verbs.drive.signals:signal", """signal --slug release --name ci --outputs '{"green": true}'""")
class Signal(OnRun):
    """Send a signal to a run's `wait`. One that comes early is kept. The run goes on when it is next driven."""

    MCP = "writes"

    name: str = field(TEXT, "The name in the wait's `signal`.")
    outputs: str | None = field(JSON_OBJECT, "A JSON object, which becomes the wait's outputs.", default=None)
    id: str | None = field(TEXT, "The sender's name for it. Each id counts once, whenever it comes.", default=None)


@verb(
    "complete", "verbs.drive.answer:complete", """complete --slug crash --step review --outputs '{"blocking": false}'"""
)
class Complete(Answering):
    """Record a step's result."""

    MCP = "writes"
    SHELL_ONLY = (*Answering.SHELL_ONLY, "exit_code", "stdout", "accept")
    PERSONS_FLAGS = ("accept",)

    step: str = field(TEXT, "The step's path. Not needed with a claim.", default=None)
    outputs: str | None = field(JSON_OBJECT, "A JSON object, or a worker's whole reply that ends in one.", default=None)
    unchanged: bool = field(FLAG, "The step's artifacts rightly needed no change.", default=False)
    accept: list[str] = field(
        ListOf(TEXT), "A file or folder beyond the step's `writes`, whose change is the person's own.", default=[]
    )
    telemetry: str | None = field(JSON_OBJECT, _TELEMETRY, default=None)
    exit_code: int | None = field(WHOLE, "For a script that was run elsewhere: how it ended.", default=None)
    stdout: str | None = field(OUTPUT, "For a script that was run elsewhere: what it printed.", default=None)


@verb(
    "complete-batch",
    "verbs.drive.answer:complete_batch",
    """complete-batch --slug crash --results '[{"step": "p[a]/x", "outputs": {}}, {"step": "p[b]/x", "fail": "no"}]'""",
)
class CompleteBatch(Serving):
    """Record several results. Each applies alone."""

    MCP = "writes"
    NOT_OK = 4

    results: str = field(JSON_LIST, "A JSON list of {step, claim, outputs} or {step, claim, fail}.")


@verb("run-script", "verbs.drive.serve:run_script", "run-script --slug crash --step test --claim c1-7")
class RunScript(Answering):
    """Run a script that was served, and go on as under --exec."""

    claim: str = field(TEXT, "The action's claim. Sending the same call again is safe.")


@verb("fail", "verbs.drive.answer:fail", "fail --slug crash --step fix --reason 'The worker timed out'")
class Fail(Answering):
    """Record that an attempt failed."""

    MCP = "writes"

    reason: str = field(PROSE, "Why. The next agent is told.")
    telemetry: str | None = field(JSON_OBJECT, _TELEMETRY, default=None)


@verb("gate-record", "verbs.drive.gate:gate_record", "gate-record --slug crash --step approval --option approve")
class GateRecord(Answering):
    """Record a person's choice at a gate."""

    MCP = "writes"
    FOR_A_PERSON = True

    option: str = field(PROSE, "The option's id.")
    input: str | None = field(PROSE, "The text that they typed.", default=None)
    resume: bool = field(FLAG, "List every pending worker, as `next` does.", default=False)


@verb(
    "gate-input-record",
    "verbs.drive.gate:gate_record",
    "gate-input-record --slug crash --step approval --input 'Add a test'",
)
class GateInputRecord(GateRecord):
    """Record the text that a chosen option asks for."""

    MCP = "writes"

    option: str = field(PROSE, "The option's id, if it is not the one already chosen.", default=None)
    input: str | None = field(PROSE, "The text that they typed.")
