"""The workflow format. Every key is declared here and nowhere else."""

from __future__ import annotations

from maestroctl.record import (
    FLAG,
    OBJECT,
    TEXT,
    VALUE,
    Choice,
    FlagOr,
    Keyed,
    ListOf,
    LoadedOnUse,
    MapOf,
    Nested,
    Number,
    Record,
    Text,
    TextOrList,
    Value,
    Variant,
    cached_property,
    field,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Mapping

    from maestroctl.record import Json

END, ABORT, ASK, SKIP = "end", "abort", "ask", "skip"
STATUSES = ("pending", "running", "done", "failed", "skipped", "cancelled")
MODES = ("human", "design", "auto")
HUMAN = MODES[0]
CHOOSERS = PERSON, AUTOPILOT = "person", "autopilot"
WAYS = RELAYED, TERMINAL, BOARD, HOST, SIGNED = "relayed", "terminal", "board", "host", "signed"  # a choice comes by
RUNTIMES = ("claude", "codex", "opencode", "chat", "command")

CONFIG_FILE = "maestro.config.yaml"

MAX_FILE_BYTES = 8 * 2**20
MAX_NODES = 20_000
MAX_WORKFLOW_NESTING = 16
MAX_ITEMS = 10_000
MAX_QUESTIONS = 500
MAX_OUTPUT_BYTES = 2**20

ID = Text(pattern="[a-z0-9][a-z0-9_-]{0,127}", expected="up to 128 lower-case letters, digits, - and _")
WORD = Text(pattern="[A-Za-z0-9][A-Za-z0-9._-]{0,127}", expected="up to 128 letters, digits, ., - and _")
NAME = Text(pattern=r"""[^\s."'{}\[\]()$:=]{1,128}""", expected="one word, without dots, quotes, brackets, $, : or =")
VARIABLE = Text(pattern="[A-Za-z_][A-Za-z0-9_]*", expected="letters, digits and _, not starting with a digit")
TEMPLATE = Text("template")
TARGET = Text("target")
PATHS = ListOf(TEMPLATE, single=True)
TEMPLATED_VALUES = MapOf(Value("template"))
COMMAND = TextOrList(TEMPLATE)
POSITIVE = Number(least=1)
SECONDS = Number(whole=False, least=0.001, most=10**8)
DURATION = Text(  # `syntax.durations` reads it
    pattern="[0-9]{1,8}|(?=[0-9])(?:[0-9]{1,4}d)?(?:[0-9]{1,4}h)?(?:[0-9]{1,5}m)?(?:[0-9]{1,7}s)?",
    expected="a duration such as 90, 45s, 10m, 1h30m or 2d",
)
TEMPLATED_DURATION = Text("template", pattern=DURATION.pattern + r"|.*\$\{.*", expected=DURATION.expected)
BRIEF = Choice("none", "minimal", "full")
PRESENTATION = Choice("chat", "popup")
ENUM = ListOf(VALUE, filled=True)
JOIN = Text(pattern="all|any|settled|[1-9][0-9]{0,4}", expected="all, any, settled or a number of successes")
STDIN = Value("template")
NODE = Variant("node", "type", default="agent")


class Input(Record):
    """A value that a run is started with."""

    SHORTHAND = "type"

    type: str = field(Choice("string", "number", "boolean", "list"), "What kind of value it is.", default="string")
    required: bool = field(FLAG, "Whether it must be given, when it has no default.", default=False)
    default: Json = field(Value("template"), "The value when none is given. May use earlier inputs.", default=None)
    enum: list[Json] = field(ENUM, "The only values allowed.", default=[])
    description: str = field(TEXT, "What it is for.", default="")
    words: str = field(TEXT, "A regex for the words after the workflow's name that `begin` puts here.", default="")
    sentences: str = field(TEXT, "A regex for requests that mean this workflow without its name.", default="")
    not_words: str = field(TEXT, "A regex. Words in which it is found go to the default workflow.", default="")
    names_code: bool = field(FLAG, "It names code to read. If that changes, `begin` starts afresh.", default=False)


class Output(Record):
    """A field that a step must report."""

    SHORTHAND = "type"

    type: str | None = field(
        Choice("string", "number", "boolean", "list", "object"),
        "What kind of value it is. Left out, it follows from the conditions that read it.",
        default=None,
    )
    enum: list[Json] = field(ENUM, "The only values allowed.", default=[])
    description: str = field(TEXT, "What to put in it. The worker sees this.", default="")
    schema: Json = field(VALUE, "A JSON Schema that it must fit, or the path of one.", default=None)


class Artifact(Record):
    """A file that a step must leave."""

    SHORTHAND = "path"

    path: str = field(TEMPLATE, "From the root. A path that ends in / is a folder.")
    schema: Json = field(VALUE, "A JSON Schema that the file must fit, or the path of one.", default=None)

    @classmethod
    def load(cls, data: Json) -> Artifact:
        return cls(path=data) if isinstance(data, str) else cls(**data)

    def dump(self) -> Json:
        """One without a schema is stored as its path alone."""
        return self.path if self.schema is None else super().dump()


class Reading(Record):
    """How the rest of the workflow uses one output."""

    type: str | None = field(TEXT, "The type that its conditions call for.", default=None)
    values: list[Json] = field(ListOf(VALUE), "The literals that it is compared with.", default=[])
    iterated: bool = field(FLAG, "Whether a `for_each` takes it.", default=False)


class Route(Record):
    """A way out of a node."""

    when: str | None = field(Text("condition"), "The condition. The last route has none.", default=None)
    to: str = field(TARGET, "A node id, `end` or `abort`.")


class Tests(Record):
    """What a command's tests must show."""

    SHORTHAND = "expect"
    OUTPUTS: ClassVar[dict[str, str]] = {  # those that the engine gives its step, each with its type
        "tests_known": "boolean",
        "tests_summary": "string",
        "tests_passed": "number",
        "tests_failed": "number",
        "tests_errors": "number",
        "tests_skipped": "number",
        "failed_tests": "list",
        "skipped_tests": "list",
        "lost_tests": "list",
        "named_test_files": "list",
        "changed_test_files": "list",
        "rewritten_test_files": "list",
        "changed_test_settings": "list",
    }

    expect: str | None = field(
        Choice("pass", "fail", "no_worse", "any"), "How they must end. `pass`, or with `failed`, `fail`.", default=None
    )
    failed: list[str] = field(ListOf(TEMPLATE, single=True), "Tests that must have run and failed.", default=[])
    passed: list[str] = field(ListOf(TEMPLATE, single=True), "Tests that must have run and passed.", default=[])
    baseline: str | None = field(TEXT, "An earlier step. No test that passed there may be lost.", default=None)
    excused: list[str] = field(ListOf(TEMPLATE, single=True), "Text that names tests which may be lost.", default=[])
    reports: list[str] = field(PATHS, "Patterns of the JUnit XML or TAP files that it writes.", default=[])
    or_exit_code: bool = field(FLAG, "Whether the exit code will do where no results can be read.", default=False)
    is_baseline: bool = field(FLAG, "Whether a `baseline` names its step.", default=False, derived=True)

    @property
    def expected(self) -> str:
        return self.expect or ("fail" if self.failed else "pass")


class Check(Record):
    """A command that judges an agent's result."""

    run: str | list[str] = field(COMMAND, "An argv list, or a `sh -c` command.")
    stdin: Json = field(STDIN, "What it reads: text as it is, and any other value as JSON.", default=None)
    attempts: int = field(POSITIVE, "How often it may fail before the step does.", default=3)
    exclusive: str | None = field(TEMPLATE, "A name. Commands with the same one take turns, in all runs.", default=None)
    tests: Tests | None = field(Nested(Tests), "Read its tests' results, and judge by them.", default=None)
    timeout: float = field(SECONDS, "Seconds before it is ended.", default=300)


class Option(Record):
    """One answer to a gate."""

    id: str = field(WORD, "What `gate-record --option` takes.")
    label: str | None = field(TEMPLATE, "What the person sees. The id, if left out.", default=None)
    description: str | None = field(TEMPLATE, "More about the option.", default=None)
    to: str | None = field(TARGET, "A node id, `end` or `abort`. Required, unless the option pauses.", default=None)
    input: str | None = field(NAME, "Ask for text, and keep it as the output of this name.", default=None)
    pause: bool = field(FLAG, "Stop the run here until `init` resumes it.", default=False)
    approves: list[str] = field(PATHS, "Files that must not change while the choice stands.", default=[])
    approvers: list[str] = field(
        ListOf(TEMPLATE, single=True, filled=True), "Who may choose it, by git's `user.email`.", default=[]
    )
    quorum: int = field(POSITIVE, "How many different people must choose it.", default=1)
    via: list[str] = field(
        ListOf(Choice(*WAYS), single=True, filled=True), "The ways of answering that count.", default=[]
    )

    @property
    def is_restricted(self) -> bool:
        """Whether it asks for more than anybody's word."""
        return bool(self.approvers or self.via or self.quorum > 1)


class Knowledge(Record):
    """The story that picks an agent's pack from the knowledge graph."""

    SHORTHAND = "text"

    text: str = field(TEMPLATE, "The story. Steps with the same story and level get the same pack.")
    level: str | None = field(
        Choice("architecture", "implementation"), "Left out, `architecture` for an architect, else both.", default=None
    )


class Isolation(Record):
    """A git worktree to work in."""

    SHORTHAND = "kind"

    kind: str = field(Choice("worktree"), "What to make.", default="worktree")
    repo: str | None = field(TEMPLATE, "The repository, from the root.", default=None)
    branch: str | None = field(TEMPLATE, "The branch. One is named for the step, if left out.", default=None)
    base: str | None = field(TEMPLATE, "Where a new branch starts.", default=None)
    copy: list[str] | None = field(  # type: ignore[assignment]  # it hides a method that no flow has a use for
        ListOf(TEXT, single=True), "Ignored files to copy from your checkout, such as `.env`.", default=None
    )
    setup: str | None = field(TEXT, "A `sh -c` command that makes it ready for work.", default=None)


ISOLATION = Nested(Isolation)
WORKTREE_KEYS = ("path", "branch", "commit", "base", "repo")


class Binds(Record):
    """What a step's result stands for."""

    SHORTHAND = "kind"

    kind: str = field(Choice("tree"), "The code as it then was.", default="tree")
    anew: bool = field(
        FLAG, "The code is meant to have changed: from here on, only a policy relies on earlier results.", default=False
    )
    of: str | None = field(Choice("worktrees"), "Those worked in on its way, and not the checkout.", default=None)


BINDS = Nested(Binds)


class Auto(Record):
    """When the engine may answer in the person's place."""

    modes: list[str] = field(
        ListOf(Choice(*MODES[1:]), single=True, filled=True), "The modes in which it may.", default=list(MODES[1:])
    )
    when: list[str] = field(ListOf(Text("condition"), single=True), "Conditions that must all hold.", default=[])


class AutoChoice(Auto):
    """When the engine may choose in the person's place, and what."""

    option: str = field(WORD, "The option that it chooses.")


class Section(Record):
    """One fixed question of an interview."""

    id: str = field(WORD, "What `interview-record --section` takes.")
    title: str | None = field(TEMPLATE, "A heading. The id, if left out.", default=None)
    prompt: str | None = field(TEMPLATE, "The question. The title, if left out.", default=None)
    proposal: str | None = field(TEMPLATE, "The answer to suggest.", default=None)


class Discussion(Record):
    """Who helps the person to think a question over."""

    agent: str = field(TEMPLATE, "The role.", default="discussant")
    model: str | None = field(TEMPLATE, "The model.", default=None)
    inputs: dict[str, Json] = field(TEMPLATED_VALUES, "Values to list in its prompt.", default={})


class RetryDelay(Record):
    """How long to wait before a further attempt."""

    SHORTHAND = "first"

    first: str = field(DURATION, "The wait after the first failure.")
    factor: float = field(Number(whole=False, least=1, most=100), "How much longer each further one is.", default=2)
    max: str | None = field(DURATION, "The longest wait. An hour if left out, or else `first`.", default=None)


class Poll(Record):
    """A command that is run again and again, until it succeeds."""

    stdin = None

    run: str | list[str] = field(COMMAND, "An argv list, or a `sh -c` command.")
    every: str = field(TEMPLATED_DURATION, "The time between two tries.", default="30s")
    env: dict[str, str] = field(MapOf(TEMPLATE, key=VARIABLE), "Variables to add.", default={})
    cwd: str | None = field(TEMPLATE, "The folder to run in, from the root.", default=None)
    timeout: float = field(SECONDS, "Seconds before one try is ended.", default=60)


class Node(Record):
    HAS_OWN_MOVES = False  # whether it has a module in `run.node_types`
    FIXED_OUTPUTS: ClassVar[dict[str, str]] = {}  # those that the engine gives it, each with its type
    type: ClassVar[str]

    id: str = field(ID, "Unique in its sequence. Not `end`, `abort` or `ask`.")
    label: str | None = field(TEMPLATE, "A name for people.", default=None)
    say: str | None = field(TEMPLATE, "One progress line for the lead to print.", default=None)
    max_visits: int | None = field(POSITIVE, "How often it may be entered.", default=None)
    on_exhausted: str = field(TARGET, "Where to go past `max_visits`: a target, or `ask`.", default=ASK)
    keeps_history: bool = field(FLAG, "Whether a template reads its earlier visits.", default=False, derived=True)


class Routed(Node):
    """Every node but a gate: it can succeed and go on, or fail."""

    next: str | None = field(TARGET, "A node id, `end` or `abort`. With no `routes` either, `end`.", default=None)
    routes: list[Route] = field(ListOf(Nested(Route), filled=True), "Ways out. The first match wins.", default=[])
    on_fail: str | None = field(
        TARGET, "Where to go on failure: a target, `skip` or `ask` (the default).", default=None
    )
    skips: bool = field(FLAG, "Whether `on_fail` was `skip`. It is then the way on.", default=False, derived=True)

    @property
    def default_target(self) -> str:
        return self.routes[-1].to if self.routes else self.next or END


class Reporting(Routed):
    """A node whose outputs come from outside the engine."""

    outputs: dict[str, Output] = field(
        MapOf(Nested(Output), key=NAME, listable=True), "The fields that it must report.", default={}
    )
    readings: dict[str, Reading] = field(MapOf(Nested(Reading)), "By output.", default={}, derived=True)


class Work(Reporting):
    """A node that an agent or a script carries out."""

    artifact: list[Artifact] = field(
        ListOf(Nested(Artifact), single=True),
        "Files that it must leave. A path that ends in / is a folder.",
        default=[],
    )
    retries: int = field(Number(least=0), "Further attempts after a failure.", default=0)
    retry_delay: RetryDelay | None = field(Nested(RetryDelay), "A wait before each, which doubles.", default=None)
    isolate: Isolation | None = field(ISOLATION, "Work in a git worktree.", default=None)
    binds: Binds | None = field(BINDS, "`tree`: its result stands only for the code as it then was.", default=None)


@NODE.case("agent")
class Agent(Work):
    """Work for a model."""

    instruction: str = field(TEMPLATE, "What to do.")
    inputs: dict[str, Json] = field(TEMPLATED_VALUES, "Values to list in the prompt.", default={})
    skill: str | None = field(TEMPLATE, "A skill to use, by name.", default=None)
    agent: str | None = field(TEMPLATE, "The role that does the work.", default=None)
    model: str | None = field(TEMPLATE, "The model to use.", default=None)
    effort: str | None = field(TEMPLATE, "The reasoning effort to ask for.", default=None)
    runtime: str | None = field(Choice(*RUNTIMES), "Who does it under `run`. A lead says that it cannot.", default=None)
    execution: str = field(Choice("worker", "lead"), "A fresh worker, or the lead itself.", default="worker")
    fresh: bool | None = field(
        FLAG, "false: artifacts may stay as they were. true: not even with `--unchanged`.", default=None
    )
    writes: bool | list[str] = field(
        FlagOr(TEMPLATE), "The files that it may change: `false`, or patterns, with `!` to exclude.", default=True
    )
    check: list[Check] = field(ListOf(Nested(Check), single=True), "Commands that judge the result.", default=[])
    retries: int = field(Number(least=0), "Further attempts after a failure.", default=1)
    timeout: float = field(SECONDS, "Seconds that the lead should allow.", default=3600)
    brief: str | None = field(BRIEF, "How much the prompt says about the run.", default=None)
    knowledge: Knowledge | None = field(Nested(Knowledge), "Put a knowledge pack in the prompt.", default=None)


@NODE.case("script")
class Script(Work):
    """A command."""

    run: str | list[str] = field(COMMAND, "An argv list, or a `sh -c` command.")
    stdin: Json = field(STDIN, "What it reads: text as it is, and any other value as JSON.", default=None)
    env: dict[str, str] = field(MapOf(TEMPLATE, key=VARIABLE), "Variables to add.", default={})
    cwd: str | None = field(TEMPLATE, "The folder to run in, from the root.", default=None)
    timeout: float = field(SECONDS, "Seconds before it is ended.", default=300)
    once: bool = field(FLAG, "If it is cut off midway, ask a person before it is run again.", default=False)
    publishes: bool = field(
        FLAG, "While the run is at this step, it proves its code as if it were done.", default=False
    )
    exclusive: str | None = field(TEMPLATE, "A name. Commands with the same one take turns, in all runs.", default=None)
    tests: Tests | None = field(Nested(Tests), "Read its tests' results, and judge by them.", default=None)


@NODE.case("gate")
class Gate(Node):
    """A question for a person."""

    prompt: str | None = field(TEMPLATE, "The question. The label, if left out.", default=None)
    shows: dict[str, Json] = field(
        TEMPLATED_VALUES, "Values to show under the question, each after its heading.", default={}
    )
    options: Mapping[str, Option] = field(Keyed(Nested(Option)), "The only ways out.")
    binds: Binds | None = field(BINDS, "`tree`: the choice is only for the code that it showed.", default=None)
    auto: AutoChoice | None = field(Nested(AutoChoice), "Lets autopilot choose.", default=None)
    timeout: str | None = field(DURATION, "How long it waits for a choice.", default=None)
    on_timeout: str | None = field(TARGET, "Where to go after that. It is nobody's choice.", default=None)


@NODE.case("wait")
class Wait(Reporting):
    """Time to pass, or something to happen outside the run."""

    HAS_OWN_MOVES = True
    KINDS = ("for", "until", "signal", "runs")
    OF_RUNS: ClassVar[dict[str, str]] = {"statuses": "object", "all_done": "boolean"}  # the outputs, with their types

    vars()["for"] = field(TEMPLATED_DURATION, "How long to wait.", default=None)  # a keyword of Python
    until: Poll | None = field(Nested(Poll), "Wait until this command succeeds.", default=None)
    signal: str | None = field(TEMPLATE, "Wait for the signal of this name.", default=None)
    runs: list[str] = field(ListOf(TEMPLATE, single=True, filled=True), "Wait for these runs to end.", default=[])
    timeout: str | None = field(TEMPLATED_DURATION, "How long to wait at most.", default=None)
    on_timeout: str | None = field(TARGET, "Where to go after that. Left out, it is a failure.", default=None)

    @property
    def duration(self) -> str | None:
        """Its `for`."""
        return vars(self).get("for")


@NODE.case("interview")
class Interview(Routed):
    """Questions for a person, whose answers are kept as decisions."""

    HAS_OWN_MOVES = True
    FIXED_OUTPUTS: ClassVar[dict[str, str]] = {
        "context_path": "string",
        "confirmed_count": "number",
        "assumption_count": "number",
        "deferred_count": "number",
        "raised_count": "number",
        "all_accepted": "boolean",
        "direction_accepted": "boolean",
        "summary": "string",
    }

    artifact: str | None = field(TEMPLATE, "The decision file (`ID.json` in the run's folder).", default=None)
    sections: Mapping[str, Section] = field(Keyed(Nested(Section)), "Fixed questions.", default={})
    questions_artifact: str | None = field(TEMPLATE, "A JSON queue of questions that an agent wrote.", default=None)
    batch_size: int = field(POSITIVE, "How many questions to ask at once.", default=1)
    presentation: str = field(PRESENTATION, "How the lead should ask.", default="chat")
    context: Json = field(Value("template"), "Background for the lead.", default=None)
    skill: str | None = field(TEMPLATE, "A skill for the lead to use, by name.", default=None)
    discuss: Discussion = field(Nested(Discussion), "Who helps with a hard question.", default=Discussion())
    auto: Auto | None = field(Nested(Auto), "Lets autopilot assume proposals, and defer the rest.", default=None)


class Branch(Record):
    """One sequence of a parallel node."""

    id: str = field(ID, "Unique in its node.")
    start: str = field(TARGET, "The step to begin with. The first, if left out.", default="")
    steps: Mapping[str, Node] = field(Keyed(NODE), "Its nodes.")


@NODE.case("parallel")
class Parallel(Routed):
    """Sequences that run side by side: fixed `branches`, or `steps` once for each item of a list."""

    branches: Mapping[str, Branch] = field(Keyed(Nested(Branch)), "The fixed branches.", default={})
    for_each: Json = field(Value("template"), "A list, or one reference to a list.", default=None)
    steps: Mapping[str, Node] = field(Keyed(NODE), "The nodes that run for each item.", default={})
    start: str = field(TEXT, "The first of `steps`.", default="", derived=True)
    max_parallel: int | None = field(POSITIVE, "How many branches may be at work at once.", default=None)
    summary: list[str] | None = field(
        ListOf(TEXT), "Report on its branches together, with the latest of each of these outputs in each.", default=None
    )
    join: str = field(JOIN, "When to go on: `all`, `any`, `settled` (whatever happened) or N successes.", default="all")
    on_branch_fail: str = field(Choice("fail_all", "continue", "ask"), "What a failed branch does.", default="fail_all")
    standalone: bool = field(FLAG, "Each item that is done proves its own commit, apart from the run.", default=False)
    isolate: Isolation | None = field(ISOLATION, "Give each branch a git worktree.", default=None)

    @property
    def takes_turns(self) -> bool:
        """Whether each branch ends before the next begins, even if it waits for a person: they share their files."""
        return self.max_parallel == 1 and not self.isolate

    @property
    def enough(self) -> int | None:
        """The number of successes at which it goes on without the other branches, if there is one."""
        return 1 if self.join == "any" else int(self.join) if self.join.isdecimal() else None


@NODE.case("subworkflow")
class Subworkflow(Routed):
    """Another workflow, as one step."""

    workflow: str = field(TEXT, "A path from the root, a path beside this file, or a bare name.")
    inputs: dict[str, Json] = field(TEMPLATED_VALUES, "The child's inputs.", default={})
    isolate: Isolation | None = field(ISOLATION, "Run it in a git worktree.", default=None)
    file: str = field(TEXT, "The file that `workflow` stands for.", default="", derived=True)


class Defaults(Record):
    """What a node gets when it does not say."""

    model: str | None = field(TEMPLATE, "The model. With none named, the host chooses.", default=None)
    effort: str | None = field(TEMPLATE, "The reasoning effort.", default=None)
    agent: str | None = field(TEMPLATE, "The role (`general`).", default=None)
    max_visits: int | None = field(POSITIVE, "How often a node may be entered (10).", default=None)
    brief: str | None = field(BRIEF, "How much a prompt says about the run (`minimal`).", default=None)


BUILT_IN_DEFAULTS = Defaults(agent="general", max_visits=10, brief="minimal")


class Models(Record):
    """The `models` key of the config."""

    default: str | None = field(TEXT, "The model for steps that name none.", default=None)
    aliases: dict[str, str] = field(MapOf(TEXT), "Short names, and the models that they stand for.", default={})


class Policy(Record):
    """A rule that no run may break. `validate` proves it."""

    step: str = field(TEXT, "The step that it guards. It may be a path, such as `deliver/push`.")
    requires: list[str] = field(
        ListOf(TEXT, single=True, filled=True), "What must stand by then: GATE.OPTION, or a step that succeeded."
    )


class Budget(Record):
    """What a whole run may spend before a person is asked. A value may come from the inputs or the config."""

    cost_usd: str | None = field(TEMPLATE, "US dollars, as the agent steps report them.", default=None)
    steps: str | None = field(TEMPLATE, "Attempts of agent steps.", default=None)
    time: str | None = field(TEMPLATE, "Time with an agent or a script due, such as 2h.", default=None)
    assume_usd: str | None = field(TEMPLATE, "What an agent step that reports no cost counts as.", default=None)


class Workflow(Record):
    """A Maestro workflow."""

    version: int = field(Number(least=1, most=1), "The version of the format.", default=1)
    name: str = field(TEXT, "A short name. The file's, if left out.", default="")
    title: str = field(TEXT, "A name for people.", default="")
    description: str = field(TEXT, "What it is for.", default="")
    state: str = field(Choice("tracked", "local"), "Whether its runs are kept in git.", default="tracked")
    upgrade: str = field(
        Choice("resume", "restart"), "Where `upgrade-run` puts an unfinished classic run.", default="resume"
    )
    inputs: dict[str, Input] = field(MapOf(Nested(Input), key=NAME), "What a run is started with.", default={})
    defaults: Defaults = field(Nested(Defaults), "What a node gets when it does not say.", default=Defaults())
    start: str = field(TARGET, "The node to begin with. The first, if left out.", default="")
    nodes: Mapping[str, Node] = field(Keyed(NODE), "The steps.")
    vars()["finally"] = field(Keyed(NODE), "Clean-ups. They run in turn, however it ends.", default={})  # a keyword
    outputs: dict[str, Json] = field(MapOf(Value("template"), key=NAME), "What it gives at `end`.", default={})
    policies: list[Policy] = field(ListOf(Nested(Policy)), "Rules that no run may break.", default=[])
    budget: Budget | None = field(Nested(Budget), "What a run may spend before a person is asked.", default=None)
    stages: list[str] = field(ListOf(TEXT), "Its subworkflow and parallel nodes.", default=[], derived=True)

    @property
    def cleanups(self) -> Mapping[str, Node]:
        """The nodes of `finally`."""
        nodes: Mapping[str, Node] = getattr(self, "finally")
        return nodes

    @cached_property
    def top_level(self) -> Mapping[str, Node]:
        """Its nodes and then its clean-ups, which run in the same frame."""
        if not self.cleanups:
            return self.nodes
        names = {name: name for name in (*self.nodes, *self.cleanups)}
        return LoadedOnUse(names, lambda name: self.cleanups.get(name) or self.nodes[name])


class Flow(Record):
    """A compiled workflow with everything that it depends on: what a run pins."""

    entry: str = field(TEXT, "The file that a run begins in.")
    workflows: dict[str, Workflow] = field(MapOf(Nested(Workflow)), "That file and its subworkflows, by file.")
    config: dict[str, Json] = field(OBJECT, "The config values that their templates read.", default={})
    defaults: Defaults = field(Nested(Defaults), "The config defaults that they fall back on.", default=Defaults())
    models: Models = field(Nested(Models), "The config models that they can come to use.", default=Models())
    memory: list[str] = field(
        ListOf(TEXT), "The domains of memory that they read. `*` is any.", default=[], derived=True
    )
    code: dict[str, str] = field(MapOf(TEXT), "The hash of each pack whose code they call.", default={}, derived=True)
    early_durations: dict[str, str] = field(
        MapOf(TEXT), "The durations that are known at the start, each with its wait's id.", default={}, derived=True
    )
    counts_spending: bool = field(FLAG, "Whether it has a budget, or reads the cost.", default=False, derived=True)
    watches_code: bool = field(FLAG, "Whether a node has `binds` or `writes`.", default=False, derived=True)

    @property
    def workflow(self) -> Workflow:
        return self.workflows[self.entry]

    @property
    def has_policies(self) -> bool:
        return any(workflow.policies for workflow in self.workflows.values())

    @cached_property
    def has_cleanups(self) -> bool:
        return any(workflow.cleanups for workflow in self.workflows.values())


def tests_of(node: Node) -> Tests | None:
    """The `tests` of a script, or of the one check of an agent that has the key."""
    commands: list[Script | Check] = [node] if isinstance(node, Script) else getattr(node, "check", [])
    return next((command.tests for command in commands if command.tests), None)


def given_outputs(node: Node) -> dict[str, str]:
    """The outputs that the engine gives a step, each with its type."""
    if isinstance(node, Wait):
        return Wait.OF_RUNS if node.runs else {}
    of_a_script = {"exit_code": "number"} if isinstance(node, Script) else {}
    return {**node.FIXED_OUTPUTS, **of_a_script, **(Tests.OUTPUTS if tests_of(node) else {})}


def split_branch(part: str) -> tuple[str, str | None]:
    """`par[x]` as ("par", "x"), and any other path as (path, None)."""
    if not part.endswith("]"):
        return part, None
    head, _, branch = part[:-1].rpartition("[")
    return head, branch
