"""The snapshot of a run: all that `apply` and `next_action` know, and all that a ledger holds."""

from __future__ import annotations

from maestroctl.core.run.table import Index, RunFiles, Table
from maestroctl.core.workflow.model import HUMAN, MODES, STATUSES, WAYS, WORKTREE_KEYS
from maestroctl.record import (
    FLAG,
    OBJECT,
    TEXT,
    TEXTS,
    VALUE,
    WHOLE,
    Choice,
    ListOf,
    MapOf,
    Nested,
    Number,
    Record,
    Text,
    field,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator, Union

    from maestroctl.core.run.transitions.line_up import LineUp
    from maestroctl.record import Json

    Chunk = Union[bytes, memoryview]  # of a ledger's text

PENDING, RUNNING, DONE, FAILED, SKIPPED, CANCELLED = STATUSES
PAUSED = "paused"
FINISHED = (DONE, FAILED, SKIPPED)
MEMORY = "memory"
WORKTREES = ".maestro/local/worktrees"
ROOT = "."  # the top level's frame
MAX_SLUG = 160
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"

STATUS = Choice(*STATUSES)
ENDS = (DONE, FAILED, CANCELLED)  # of a run
RUN_STATUS = Choice(RUNNING, PAUSED, *ENDS)
RECOVERY = Choice(
    "fail", "exhausted", "branch_fail", "missing", "changed", "policy", "interrupted", "stale", "writes", "budget"
)
HASHES = MapOf(TEXT)
MODE = Choice(*MODES)
WAY = Choice(*WAYS)
TEXT_OR_NULL = Text(nullable=True)


def is_slug(text: str) -> bool:
    return 0 < len(text) <= MAX_SLUG and text[0] in _LETTERS and not text.strip(_LETTERS + "._-") and ".." not in text


class HoldsOutputs(Record):
    """A row or an event whose large outputs may be stored in files. Only its line in the ledger has this field."""

    stored: list[list[Json]] = field(
        ListOf(ListOf(VALUE)), "The places that hold a file's name in place of a large output.", default=[]
    )


class Result(Record):
    """What a step gave on a visit that has been reset since."""

    status: str = field(STATUS, "How the visit ended.")
    outputs: dict[str, Json] = field(OBJECT, "Its outputs.", default={})
    carried: int | None = field(WHOLE, "The tick of the return that left it readable everywhere.", default=None)


class Earlier(HoldsOutputs):
    """A visit in a step's `history`. It is a row of its own, so that a lap neither reads nor writes those before it."""

    outputs: dict[str, Json] = field(OBJECT, "Its outputs.", default={})


class Vote(Record):
    """One person's choice at a gate."""

    seq: int = field(WHOLE, "The event that records it.")
    option: str = field(TEXT, "The option.")
    who: str | None = field(TEXT, "Git's `user.email`, if it had one.", default=None)
    via: str = field(WAY, "The way that it came by.")
    subject: str | None = field(TEXT, "The hash of what it is for, as in its event.", default=None)
    input: str | None = field(TEXT, "The text that was typed, while the vote goes on.", default=None)


class Tested(Record):
    """What is known of the tests that one command ran. Each list holds only the first few names."""

    known: bool = field(FLAG, "Whether their results were read. If not, only the exit code is known.", default=False)
    counts: dict[str, int] = field(MapOf(WHOLE), "How many ended in each way, and how many were lost.", default={})
    names: dict[str, list[str]] = field(MapOf(TEXTS), "Which tests those are, but for the passed.", default={})
    is_partial: bool = field(FLAG, "Whether the runner stopped early, or could not load some.", default=False)
    named: list[list[str]] = field(ListOf(TEXTS), "How the tests of each required name ended, in turn.", default=[])
    files: list[str] = field(TEXTS, "The test files that hold those.", default=[])
    tree: str | None = field(TEXT, "In a step's row: the code that they ran on.", default=None)
    changed: dict[str, str] | None = field(
        MapOf(TEXT), "The files of tests and their settings that differ from the baseline's, and how.", default=None
    )
    claim: str = field(TEXT, "In a step's row: the attempt that ran them.", default="")
    summary: str = field(TEXT, "In a step's row: all this in a line for people.", default="")


class Step(HoldsOutputs):
    """A node at one path."""

    type: str = field(TEXT, "The node's type.")
    status: str = field(STATUS, "Where its latest visit stands. `pending` after a reset.")
    visits: int = field(WHOLE, "How often it has been entered.", default=0)
    spent: int = field(WHOLE, "The entries that count against its cap.", default=0)
    era: int = field(WHOLE, "The frame's era when `spent` was counted. In a later one, nothing is spent.", default=0)
    order: int = field(WHOLE, "The tick at which the visit began.", default=0)
    call: int = field(WHOLE, "The call that began the visit.", default=0)
    started_at: str = field(TEXT, "When the visit began.", default="")
    ended_at: str = field(TEXT, "When it ended.", default="")
    outputs: dict[str, Json] = field(OBJECT, "The visit's outputs.", default={})
    previous: Result | None = field(Nested(Result), "The result that a reset set aside.", default=None)
    history: list[str] | None = field(
        TEXTS, "Its earlier visits that succeeded, as keys of `earlier`, if a template reads them.", default=None
    )
    log: str | None = field(TEXT, "The claim of its latest script, check or setup, which names the logs.", default=None)
    reason: str = field(TEXT, "Why it failed, or was skipped or cancelled.", default="")
    chose: bool = field(FLAG, "Whether it left by `routes`, an option or `on_fail`.", default=False)
    baseline: dict[str, str] = field(HASHES, "Its artifacts as they were when the visit began.", default={})
    unchanged: bool = field(FLAG, "Whether its artifacts were accepted as they had been.", default=False)
    said: str | None = field(TEXT, "A gate's latest typed text, as a key of `feedback`.", default=None)
    votes: list[Vote] = field(ListOf(Nested(Vote)), "A gate's latest votes, all for one option.", default=[])
    told: list[str] = field(TEXTS, "The typed texts that reset it, as keys of `feedback`.", default=[])
    branches: list[str] = field(TEXTS, "A parallel step's branches, in order.", default=[])
    iterates: bool = field(FLAG, "Whether they are the items of a `for_each`.", default=False)
    queue: list[str] = field(TEXTS, "Those that have not started.", default=[])
    running: int = field(WHOLE, "How many are running.", default=0)
    resting: list[str] = field(TEXTS, "Those of them that wait for people, and hold no slot.", default=[])
    returning: list[str] = field(TEXTS, "Those that have been answered, and wait for a slot, in turn.", default=[])
    successes: int = field(WHOLE, "How many have succeeded, where `join` is a number.", default=0)
    stopping: str | None = field(
        Choice("join", "cancel"), "What is to end it, once the clean-ups inside it have run.", default=None
    )
    worktree: str | None = field(TEXT, "The name of its own worktree.", default=None)
    accepted: list[str] = field(TEXTS, "Files beyond its `writes` whose change a person has accepted.", default=[])
    rechecks: int = field(WHOLE, "How often a person has been asked about it at a `stale` gate.", default=0)
    tests: Tested | None = field(Nested(Tested), "What its latest command with `tests` showed.", default=None)

    line_up: LineUp | None = None  # follows from its `queue` and their frames, and so is not stored

    @classmethod
    def load(cls, data: dict[str, Json]) -> Step:
        """A reset leaves a finished step's whole row under `previous`, which saves writing it anew."""
        if "type" not in data.get("previous", ()):
            return super().load(data)
        step = super().load(data["previous"])
        step.set_aside()
        return step

    def set_aside(self) -> None:
        """Make it pending. Its result stays readable as the previous one."""
        if self.status in FINISHED:
            self.previous = Result(status=self.status, outputs=self.outputs)
        self.status, self.outputs, self.reason, self.chose, self.unchanged = PENDING, {}, "", False, False
        self.votes = []

    def fields_once_reset(self) -> str:
        """What is written beside that row, for those who read the ledger with other tools."""
        return f'"status": "{PENDING}", "type": "{self.type}", "visits": {self.visits}'


class Ending(Record):
    """How a sequence's work has ended. That counts once its clean-ups have run, and those inside it."""

    status: str = field(STATUS, "The status that it is to have.")
    reason: str = field(TEXT, "Why it failed or was cancelled.", default="")
    aborted: bool = field(FLAG, "Whether a person's choice failed it.", default=False)
    cleaning: bool = field(FLAG, "Whether its own clean-ups have begun.", default=False)


class Return(Record):
    """A person's wish to go back to a step, which waits for clean-ups."""

    step: str = field(TEXT, "The step.")
    told: list[str] = field(TEXTS, "What they typed, as keys of `feedback`.", default=[])
    renew: bool = field(FLAG, "Whether caps start afresh.", default=False)


class Frame(HoldsOutputs):
    """One sequence of steps: the top level, a subworkflow or a branch."""

    status: str = field(STATUS, "Where it stands.")
    cursor: str | None = field(TEXT, "The node that it is at, or stopped at.", default=None)
    last: str | None = field(TEXT, "The node that finished last.", default=None)
    inputs: dict[str, Json] = field(OBJECT, "A workflow's inputs.", default={})
    item: Json = field(VALUE, "A `for_each` branch's item.", default=None)
    needs: list[str] = field(TEXTS, "The branches that must succeed first.", default=[])
    outputs: dict[str, Json] = field(OBJECT, "What it gave at its end.", default={})
    reason: str = field(TEXT, "Why it failed or was cancelled.", default="")
    aborted: bool = field(FLAG, "Whether a person's choice failed it.", default=False)
    has_cleanups: bool = field(FLAG, "Whether its workflow has `finally`.", default=False)
    ending: Ending | None = field(Nested(Ending), "How its work ended, if clean-ups came after.", default=None)
    era: int = field(WHOLE, "How often a person has renewed its caps.", default=0)
    carry: int | None = field(WHOLE, "The tick of its latest return to a finished step.", default=None)
    feedback: list[str] = field(TEXTS, "What its next agent is to be told, as keys of `feedback`.", default=[])
    worktree: str | None = field(TEXT, "The name of a branch's own worktree.", default=None)


class Worktree(Record):
    """A git worktree of the run."""

    repo: str = field(TEXT, "The repository, from the root.")
    path: str = field(TEXT, "The folder to work in, from the root.")
    branch: str = field(TEXT, "Its branch.")
    base: str = field(TEXT, "The commit that it was made from.")
    commit: str = field(TEXT, "Its HEAD, as last seen. Empty until it has been made.", default="")
    within: str | None = field(TEXT, "The worktree around it, which it is merged into.", default=None)
    copy_files: list[str] | None = field(TEXTS, "Its `copy`, if the workflow gives one.", default=None)
    setup: str | None = field(TEXT, "Its `setup`, if the workflow gives one.", default=None)
    found_at: str | None = field(TEXT, "Where the run found a named branch. Empty if the run made it.", default=None)
    retired: bool = field(FLAG, "Whether the run has been started over since.", default=False)

    def facts(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in WORKTREE_KEYS}


class Command(Record):
    """A script, a check or a setup, with its values filled in."""

    argv: list[str] = field(TEXTS, "The program and its arguments.")
    timeout: float = field(Number(whole=False), "Seconds before it is ended.")
    env: dict[str, str] = field(MapOf(TEXT), "Variables to add.", default={})
    cwd: str | None = field(TEXT, "The folder to run in, from the root.", default=None)
    stdin: Json = field(VALUE, "The template of what it reads, which is filled in as it starts.", default=None)
    once: bool = field(FLAG, "Whether a person is asked before it is run again after being cut off.", default=False)
    exclusive: str | None = field(TEXT, "The name under which it takes turns with other commands.", default=None)


class Inquiry(Record):
    """One question of an interview."""

    section: str = field(TEXT, "Its id.")
    title: str = field(TEXT, "A heading.")
    kind: str = field(Choice("decision", "direction"), "A `direction` sets the course for later questions.")
    prompt: str = field(TEXT, "The question.")
    why: str | None = field(TEXT_OR_NULL, "Why it is asked.")
    proposal: str | None = field(TEXT_OR_NULL, "The suggested answer.")
    alternatives: list[dict[str, str]] = field(ListOf(MapOf(TEXT)), "Other answers: `label` and `tradeoff`.")
    must_resolve: list[str] = field(TEXTS, "The facts that an answer should settle.")
    topic: str | None = field(TEXT, "What it is about.", default=None)
    follow_up_of: str | None = field(TEXT, "The question that led to it.", default=None)


class Decision(Record):
    """One entry of a decision file."""

    file: str = field(TEXT, "The file.")
    entry: dict[str, Json] = field(OBJECT, "What the file holds of it.")
    order: int = field(WHOLE, "The tick at which its interview's visit began. 0 if the file had it before this run.")


class Wanted:
    """What follows from the kind of answer that an attempt waits for."""

    def __init__(self, who: str, shown: str, how: str) -> None:
        self.who = who  # for a driver: a worker, a script, a person or time
        self.shown = shown  # who that is, as `status` says it
        self.how = how  # what it waits for, as a caller with the wrong verb is told


_AN_AGENT = "an agent: answer it with `complete --outputs`, or `fail`"
WANTS = {  # in the order in which they are served
    "worker": Wanted("worker", "a worker", _AN_AGENT),
    "script": Wanted("script", "a script", "a script: run it with --exec, or report it with `complete --exit-code`"),
    "gate": Wanted(
        "person", "a person", "a person's choice, and only `gate-record` with one of its options answers it"
    ),
    "interview": Wanted("person", "a person", "a person's answers, which `interview-record` gives it"),
    "lead": Wanted("worker", "the lead agent", _AN_AGENT),
    "wait": Wanted("time", "its wait", "what its `wait` names, and takes no answer"),
    "delay": Wanted("time", "its `retry_delay`", "its `retry_delay` to pass, and takes no answer before"),
}


class Watch(Record):
    """What an agent may change, and the code that its work is compared with."""

    patterns: list[str] = field(TEXTS, "Its `writes`, with the values filled in, and then its artifacts.")
    trees: dict[str, str] = field(HASHES, "The tree of each folder before its work.")
    heads: dict[str, str] = field(HASHES, "The commit that each was at.")
    since: int = field(WHOLE, "The tick at which those were taken.")


class Sleep(Record):
    """What can end an attempt that nobody answers."""

    since: str = field(TEXT, "When it began to wait.")
    until: str | None = field(TEXT, "When its time is up.", default=None)
    signal: str | None = field(TEXT, "The name of the signal that it waits for.", default=None)
    runs: list[str] = field(TEXTS, "The runs whose ends it waits for.", default=[])
    poll: Command | None = field(Nested(Command), "The command whose success it waits for.", default=None)
    every: int = field(WHOLE, "Seconds between two tries of that.", default=0)


class Attempt(Record):
    """Something that the run waits for from a step."""

    claim: str = field(TEXT, "Its name.")
    wants: str = field(Choice(*WANTS), "Who is to answer.")
    order: int = field(WHOLE, "The tick at which its step's visit began.")
    call: int | None = field(WHOLE, "The call that made it ready. Absent while it is held back.", default=None)
    failures: int = field(WHOLE, "The visit's failed attempts so far.", default=0)
    rejections: list[int] = field(ListOf(WHOLE), "The position of each check that has sent the agent back.", default=[])
    settings: dict[str, str] = field(MapOf(TEXT), "An agent's role, skill, model and effort.", default={})
    artifacts: list[str] = field(
        TEXTS, "The files that an agent is to leave, or an interview's decision file.", default=[]
    )
    pack: str | None = field(TEXT, "An agent's knowledge pack, as a key of `frozen`.", default=None)
    command: Command | None = field(Nested(Command), "What a script, a check or a setup runs.", default=None)
    check: int | None = field(WHOLE, "The position of the check that is due.", default=None)
    setup: str | None = field(
        TEXT, "The worktree whose `setup` comes first. With no `command`, another step runs it.", default=None
    )
    option: str | None = field(TEXT, "A gate's option that waits for its text.", default=None)
    agenda: list[Inquiry] = field(ListOf(Nested(Inquiry)), "An interview's open questions.", default=[])
    answered: int = field(WHOLE, "How many of the visit's questions are no longer open.", default=0)
    unasked: bool = field(FLAG, "Whether autopilot has yet to look at it.", default=False)
    trees: dict[str, str] = field(HASHES, "The tree of each folder that its result is to stand for.", default={})
    relying: list[str] = field(TEXTS, "The steps that begin with it, and rely on bound results.", default=[])
    watch: Watch | None = field(Nested(Watch), "Its `writes`.", default=None)
    sleep: Sleep | None = field(Nested(Sleep), "A wait, a gate's `timeout` or a `retry_delay`.", default=None)
    lacks_slot: bool = field(FLAG, "Whether its branch waits for room under `max_parallel`.", default=False)

    @property
    def is_queued(self) -> bool:
        """Whether it only waits for a slot, or for a setup that another step runs."""
        return self.lacks_slot or (self.setup is not None and self.command is None)


def _oldest_first(wants: str) -> Index:
    return Index(f'"wants": "{wants}"', lambda row: row.order if row.wants == wants and not row.is_queued else None)


_DUE = {wants: _oldest_first(wants) for wants in WANTS}
OLDEST = Index("", lambda row: row.order)
WORK = Index("", lambda row: WANTS[row.wants].who in ("worker", "script") or None)  # queued or not
NOT_FOR_PEOPLE = Index("", lambda row: row.unasked or WANTS[row.wants].who != "person" or None)
BY_CLAIM = Index("", lambda row: row.claim)
UNASKED = Index('"unasked": ', lambda row: row.order if row.unasked else None)


class Question(Record):
    """A recovery gate."""

    kind: str = field(RECOVERY, "What went wrong.")
    step: str = field(TEXT, "The step or branch that it is about.")
    claim: str = field(TEXT, "Its name.")
    reason: str = field(TEXT, "What went wrong, in words.")
    order: int = field(WHOLE, "The tick at which it was raised.", default=0)
    resume: bool = field(FLAG, "Whether its answer is to list every pending worker.", default=False)
    gone: list[str] = field(TEXTS, "The approved files that are no longer there.", default=[])
    compared: dict[str, list[str]] = field(MapOf(TEXTS), "The old and the new tree of each folder.", default={})
    steps: list[str] = field(TEXTS, "All the steps whose results are stale, oldest first.", default=[])
    strays: list[str] = field(TEXTS, "The files that an agent has changed against its `writes`.", default=[])
    measure: str = field(TEXT, "The key of `budget` that is spent, or `unpriced` for a cost unknown.", default="")
    offer: float = field(Number(whole=False), "The limit that `continue` would set.", default=0)


class Proof(Record):
    """Files that a step left, or that a gate's choice approved."""

    files: dict[str, str] = field(HASHES, "Each path, with its hash.")
    order: int = field(WHOLE, "The tick at which the step's visit began.")
    before: dict[str, str] = field(HASHES, "The earlier hash of each file that the step changed.", default={})
    revision: int = field(WHOLE, "How often a person has been asked about them.", default=0)
    gone: list[str] = field(TEXTS, "Approved files that a person then accepted as gone.", default=[])


class Binding(Record):
    """The code that a step's result stands for."""

    trees: dict[str, str] = field(HASHES, "The tree of each folder. Empty for one that changed under the step.")
    order: int = field(WHOLE, "The tick at which the step's visit began.")
    anew: bool = field(FLAG, "Whether it takes the place of the results before it.", default=False)
    unsettled: dict[str, list[str]] = field(
        MapOf(TEXTS), "The first and the last tree of each folder that changed under the step.", default={}
    )


class Written(Record):
    """What a step left changed, while others with `writes` were at work in the same folder."""

    blobs: dict[str, str] = field(HASHES, "Each file from the root, with what git made of it.")


class Feedback(Record):
    """Something for an agent to be told."""

    kind: str = field(Choice("failure", "typed"), "A failure, or text that a person typed at a gate.")
    step: str = field(TEXT, "Where it comes from.")
    text: str = field(TEXT, "The reason, or the text.")
    log: str | None = field(TEXT, "The claim whose local log says more.", default=None)
    question: str = field(TEXT, "What the gate asked.", default="")
    after: str | None = field(TEXT, "The same gate's text from the round before.", default=None)


class Frozen(Record):
    """Knowledge as it was when the run first took it in."""

    texts: dict[str, str] = field(MapOf(TEXT), "The lessons of each domain, or one story's pack.")


class Note(Record):
    """Text that stays in every later prompt."""

    text: str = field(TEXT, "The note.")
    at: str = field(TEXT, "When it was made.")
    step: str | None = field(TEXT, "The step that it is about.", default=None)
    by_worker: bool = field(FLAG, "Whether a script, a worker or a subagent left it.", default=False)


class Signal(HoldsOutputs):
    """A signal that no wait has taken yet."""

    name: str = field(TEXT, "Its name.")
    at: str = field(TEXT, "When it came.")
    outputs: dict[str, Json] = field(OBJECT, "What it carries.", default={})


TABLES: dict[str, type[Record]] = {
    "attempts": Attempt,
    "questions": Question,
    "frames": Frame,
    "steps": Step,
    "earlier": Earlier,
    "artifacts": Proof,
    "approvals": Proof,
    "bindings": Binding,
    "written": Written,
    "feedback": Feedback,
    "decisions": Decision,
    "frozen": Frozen,
    "worktrees": Worktree,
    "notes": Note,
    "signals": Signal,
}


class Spending(Record):
    """What a run has spent, and what it may. Each mapping is by the keys of `budget`, with `time` in seconds."""

    used: dict[str, float] = field(MapOf(Number(whole=False)), "The sums over all its events.", default={})
    unpriced: int = field(WHOLE, "The agent steps that reported no cost.", default=0)
    stopped: int = field(WHOLE, "The agent steps that were cancelled, and have reported no cost since.", default=0)
    budget: dict[str, float] = field(MapOf(Number(whole=False)), "The workflow's, with values filled in.", default={})
    granted: dict[str, float] = field(MapOf(Number(whole=False)), "The limits that a person has set.", default={})


class Origin(Record):
    """Where a fork comes from."""

    slug: str = field(TEXT, "The source run.")
    step: str = field(TEXT, "The step that it was forked at.")
    seq: int = field(WHOLE, "The last event that it shares with the source.")
    branches: dict[str, str] = field(MapOf(TEXT), "The source's git branches, each with the fork's own.", default={})
    starts: dict[str, str] = field(MapOf(TEXT), "Where own branches start, by `REPOSITORY BRANCH`.", default={})


class Excerpt(Record):
    """What a copy that holds only one item of a run says of itself."""

    item: str = field(TEXT, "The item's path.")
    cautions: list[str] = field(TEXTS, "What `verify` had to say of the whole run's approvals.", default=[])


class Header(Record):
    """What is true of the run as a whole."""

    slug: str = field(TEXT, "The run's name.")
    id: str = field(TEXT, "Tells it from every other run of that name. A run of format 1 has none.", default="")
    status: str = field(RUN_STATUS, "Where it stands.")
    mode: str = field(MODE, "How much autopilot may answer.", default=HUMAN)
    workflow: str = field(TEXT, "The workflow's file, from the root.")
    pin: str = field(TEXT, "The name of the pinned definition.")
    keeps_pin: bool = field(FLAG, "Whether it stays on that definition when the files are edited.", default=False)
    folder: str = field(TEXT, "The run's folder, from the root.")
    origin: Origin | None = field(Nested(Origin), "Where it comes from, if it is a fork.", default=None)
    excerpt: Excerpt | None = field(Nested(Excerpt), "Set in a copy that holds only one item.", default=None)
    given: dict[str, Json] = field(OBJECT, "The inputs that it was given.", default={})
    created_at: str = field(TEXT, "When it began.")
    updated_at: str = field(TEXT, "When it last changed.")
    wakes_at: str | None = field(TEXT, "From when on a call may find that time has moved it.", default=None)
    epoch: int = field(WHOLE, "Which run of this slug it is. Claims of a replaced run never match.")
    seq: int = field(WHOLE, "How many events it has had.")
    tick: int = field(WHOLE, "A counter that orders visits and names claims.")
    hold: Question | None = field(Nested(Question), "The gate that holds back all work.", default=None)
    spending: Spending | None = field(Nested(Spending), "Kept if the workflow has a use for it.", default=None)
    returns: list[Return] = field(ListOf(Nested(Return)), "Resets that wait for clean-ups.", default=[])
    failed_cleanups: dict[str, str] = field(MapOf(TEXT), "Each clean-up that failed, with why.", default={})
    bases: dict[str, str] = field(HASHES, "Each repository's commit, or else its tree, when the run began.", default={})
    stand_ins: dict[str, str] = field(MapOf(TEXT), "What stands for secrets in its values, and whose.", default={})


class Snapshot(Record):
    """A state that no event led to, since the run began in another engine."""

    status: str = field(RUN_STATUS, "Where the run stood.")
    created_at: str = field(TEXT, "When it began.")
    tick: int = field(WHOLE, "The last tick that its rows use.")
    attempts: dict[str, Attempt] = field(MapOf(Nested(Attempt)), "By step.", default={})
    questions: dict[str, Question] = field(MapOf(Nested(Question)), "By step or branch.", default={})
    frames: dict[str, Frame] = field(MapOf(Nested(Frame)), "By path.", default={})
    steps: dict[str, Step] = field(MapOf(Nested(Step)), "By path.", default={})
    earlier: dict[str, Earlier] = field(MapOf(Nested(Earlier)), "By tick and place in the `history`.", default={})
    artifacts: dict[str, Proof] = field(MapOf(Nested(Proof)), "By step.", default={})
    approvals: dict[str, Proof] = field(MapOf(Nested(Proof)), "By gate.", default={})
    bindings: dict[str, Binding] = field(MapOf(Nested(Binding)), "By step.", default={})
    written: dict[str, Written] = field(MapOf(Nested(Written)), "By tick.", default={})
    feedback: dict[str, Feedback] = field(MapOf(Nested(Feedback)), "By tick.", default={})
    decisions: dict[str, Decision] = field(MapOf(Nested(Decision)), "By tick.", default={})
    frozen: dict[str, Frozen] = field(MapOf(Nested(Frozen)), "By name.", default={})
    worktrees: dict[str, Worktree] = field(MapOf(Nested(Worktree)), "By name.", default={})
    notes: dict[str, Note] = field(MapOf(Nested(Note)), "By numbers below every `seq`.", default={})
    signals: dict[str, Signal] = field(MapOf(Nested(Signal)), "By `seq`.", default={})


class History:
    """Runs of ledger lines, which stay bytes until someone needs them. Later versions share the list."""

    def __init__(self, *chunks: Chunk) -> None:
        self._chunks, self._count = list(chunks), len(chunks)
        self.head = ""  # once `ledger.head` has worked it out
        self._by_claim: dict[bytes, list[bytes]] = {}  # the lines of the first chunk, which has all that was read

    def __bool__(self) -> bool:
        return self._count > 0

    def __iter__(self) -> Iterator[Chunk]:
        return iter(self._chunks[: self._count])

    def __reversed__(self) -> Iterator[Chunk]:
        return map(self._chunks.__getitem__, reversed(range(self._count)))

    def plus(self, chunk: Chunk) -> History:
        later = History()
        later._chunks, later._count = self._chunks, self._count + 1
        later._by_claim = self._by_claim if self._count else {}
        if len(self._chunks) == self._count:
            self._chunks.append(chunk)
        if self._chunks[self._count] is not chunk:  # another version has gone on from this one
            later._chunks = [*self, chunk]
        return later

    def about(self, claim: str) -> History:
        """Less most lines that do not name this claim. A batch that is sent again asks that of each result."""
        if self._count and not self._by_claim:
            found: dict[bytes, list[bytes]] = {b"": []}
            for line in bytes(self._chunks[0]).splitlines(keepends=True):
                for named in {part.partition(b'"')[0] for part in line.split(b'"claim": "')[1:]}:
                    found.setdefault(named, []).append(line)
            self._by_claim.update(found)
        return History(*self._by_claim.get(claim.encode(errors="replace"), ()), *self._chunks[1 : self._count])

    def follows(self, earlier: History) -> bool:
        """Whether `plus` has made it of the other."""
        last = earlier._count - 1
        return self._count > last and self._chunks[last] is earlier._chunks[last]

    def since(self, earlier: History) -> list[Chunk]:
        return self._chunks[earlier._count : self._count]


class Outline(Header):
    """The header, and what the run waits for. A list of runs reads no more of each."""

    attempts: Table[Attempt]  # by step
    questions: Table[Question]  # by step or branch
    artifacts: Table[Proof]  # an outline has these three only if they were asked for
    approvals: Table[Proof]
    signals: Table[Signal]

    @property
    def is_over(self) -> bool:
        return self.status in ENDS

    @property
    def cursors(self) -> list[str]:
        """The paths that wait for an answer, oldest first."""
        return self.first_cursors(len(self.attempts) + len(self.questions) + 1)

    def first_cursors(self, most: int) -> list[str]:
        if len(self.attempts) == 1 and not self.questions:  # the usual case, for which no row is decoded
            return [*self.attempts]
        waiting = [(row.order, path) for path, row in self.attempts.ranked(OLDEST, most)]
        waiting += [(row.order, path) for path, row in self.questions.ranked(OLDEST, most)]
        return [path for _, path in sorted(waiting)[:most]] or ([self.hold.step] if self.hold else [])


class State(Outline):
    """The header, a table for each of TABLES, and the history."""

    def __init__(self, **header: Any) -> None:
        super().__init__(**header)
        self.files = RunFiles()
        self.notes = Table(Note, self.files)  # by seq
        self.worktrees = Table(Worktree, self.files)  # by name; their work outlasts a start over
        self.history = History()
        self._empty_the_tables()

    @classmethod
    def load(cls, data: dict[str, Json]) -> State:
        """A state with this header, and with empty tables."""
        return cls(**vars(Header.load(data)))

    def start_over(self) -> None:
        self.bases, self.failed_cleanups = {}, {}
        self._empty_the_tables()

    def _empty_the_tables(self) -> None:
        self.attempts = Table(Attempt, self.files)  # by step
        self.questions = Table(Question, self.files)  # by step or branch
        self.frames = Table(Frame, self.files)
        self.steps = Table(Step, self.files)
        self.earlier = Table(Earlier, self.files)  # by tick and place in the step's `history`
        self.artifacts = Table(Proof, self.files)  # by step
        self.approvals = Table(Proof, self.files)  # by gate, while its choice stands
        self.bindings = Table(Binding, self.files)  # by step, while its result stands
        self.written = Table(Written, self.files)  # by tick
        self.feedback = Table(Feedback, self.files)  # by tick
        self.decisions = Table(Decision, self.files)  # by tick
        self.frozen = Table(Frozen, self.files)  # MEMORY, and each pack by its name
        self.signals = Table(Signal, self.files)  # by seq

    def restore(self, snapshot: Snapshot) -> None:
        self.status, self.created_at, self.tick = snapshot.status, snapshot.created_at, snapshot.tick
        for name in TABLES:
            for key, row in getattr(snapshot, name).items():
                getattr(self, name)[key] = row.copy()

    def copy(self) -> State:
        twin = object.__new__(State)
        twin.__dict__ = {**self.__dict__, **{name: getattr(self, name).copy() for name in TABLES}}
        return twin

    def settle(self) -> None:
        """Between the rounds of a long event, so that each round's questions cost only what that round has changed."""
        for name in TABLES:
            getattr(self, name).settle()

    def due(self, wants: str, most: int | None = None) -> Iterator[tuple[str, Attempt]]:
        """The attempts that wait for this kind of answer and are not queued, oldest first."""
        return self.attempts.ranked(_DUE[wants], most)

    def waits_for(self, *who: str) -> bool:
        """Whether an attempt that is not queued waits for one of these: see `Wanted`."""
        return any(self.attempts.count(_DUE[wants]) for wants, wanted in WANTS.items() if wanted.who in who)

    def notes_in_order(self) -> list[Note]:
        return [self.notes[seq] for seq in sorted(self.notes, key=int)]

    def next_tick(self) -> int:
        self.tick += 1
        return self.tick

    def next_claim(self) -> str:
        return f"c{self.epoch}-{self.next_tick()}"
