"""The actions that a lead agent is served."""

from __future__ import annotations

from maestroctl.core.run.state import RECOVERY, TEXT_OR_NULL, Inquiry
from maestroctl.core.workflow.model import PRESENTATION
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
    Variant,
    field,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from maestroctl.record import Json

ACTION = Variant("action", "action")
_SECONDS = Number(whole=False)


class Action(Record):
    action: ClassVar[str]


class Request(Action):
    """An action that wants an answer."""

    step: str = field(TEXT, "The step's path.")
    claim: str = field(TEXT, "This attempt's name. Act on each claim once.")
    reply: str = field(TEXT, "The command that answers it. It reads the answer from stdin.")
    label: str | None = field(TEXT, "The step's name for people.", default=None)
    say: str | None = field(TEXT, "A progress line to print.", default=None)


class Assignment(Request):
    agent_type: str = field(TEXT, "The role to use.")
    model: str | None = field(TEXT_OR_NULL, "The model. Null leaves it to the host.")
    effort: str | None = field(TEXT_OR_NULL, "The reasoning effort.")
    skill: str | None = field(TEXT_OR_NULL, "The skill that the prompt names.")
    isolate: str | None = field(Choice("worktree", nullable=True), "Whether the engine has made it a worktree.")
    cwd: str | None = field(TEXT, "That worktree, from the root. The prompt names it too.", default=None)
    timeout: float = field(_SECONDS, "Seconds to allow.")
    outputs: list[str] = field(TEXTS, "The fields that the reply must have.")
    artifacts: list[str] = field(TEXTS, "The files that must be left, from the root.")
    prompt: str = field(TEXT, "The whole prompt.")
    prompt_file: str | None = field(TEXT, "The file that holds a long prompt. `prompt` points to it.", default=None)


@ACTION.case("run_agent")
class RunAgent(Assignment):
    """Give the prompt to a fresh worker."""


@ACTION.case("run_lead")
class RunLead(Assignment):
    """Carry out the prompt yourself."""


@ACTION.case("run_agents")
class RunAgents(Action):
    """Start all of these workers at once."""

    agents: list[RunAgent] = field(ListOf(ACTION), "One `run_agent` action for each.")


@ACTION.case("run_script")
class RunScript(Request):
    """Run `command`. Or run `argv`, and give the reply its stdout, and `--exit-code N`."""

    command: str = field(TEXT, "The command that has the engine run it, and prints the next action.")
    argv: list[str] = field(TEXTS, "The program and its arguments.")
    timeout: float = field(_SECONDS, "Seconds to allow.")
    env: dict[str, str] = field(MapOf(TEXT), "Variables to add.", default={})
    cwd: str | None = field(TEXT, "The folder to run in, from the root. The root, if absent.", default=None)
    stdin: str | None = field(TEXT, "What it is to read from stdin.", default=None)
    stdin_file: str | None = field(TEXT, "The file, from the root, that holds a long `stdin` instead.", default=None)
    once: bool = field(FLAG, "True if it must not be started a second time without a person's word.", default=False)
    exclusive: str | None = field(TEXT, "It takes turns under this name, which only `command` can do.", default=None)
    check: bool = field(FLAG, "True if it judges an agent's result.", default=False)
    setup: bool = field(FLAG, "True if it makes the step's worktree ready for work.", default=False)


class Offer(Record):
    """An option of a gate."""

    id: str = field(TEXT, "What to answer with.")
    label: str = field(TEXT, "What to show.")
    description: str | None = field(TEXT_OR_NULL, "More about it.")
    input: str | None = field(TEXT_OR_NULL, "The name of the text that it asks for.")
    via: list[str] = field(TEXTS, "The only ways of answering that count. A lead's is `relayed`.", default=[])


class Section(Record):
    """Something that a gate shows under its question."""

    kind: str = field(
        Choice("code", "uncommitted", "accepted", "tests", "value", "votes", "since", "difference", "file"),
        "What it is about.",
    )
    title: str = field(TEXT, "Its heading.")
    lines: list[str] = field(TEXTS, "Its text.")
    more: int = field(WHOLE, "How many further lines are left out.", default=0)


@ACTION.case("ask_gate")
class AskGate(Request):
    """Ask the person. Never choose for them."""

    prompt: str = field(TEXT, "The question, and under it all that is in `shows`.")
    options: list[Offer] = field(ListOf(Nested(Offer)), "The possible answers.")
    synthesized: str | None = field(RECOVERY, "The kind of recovery gate, if it is one.", default=None)
    shows: list[Section] = field(ListOf(Nested(Section)), "What there is to go by, as data.", default=[])
    until: str | None = field(TEXT, "The gate's deadline. A later answer is refused.", default=None)


@ACTION.case("ask_input")
class AskInput(Request):
    """Ask the person for the text that their option needs."""

    prompt: str = field(TEXT, "What to ask.")
    option: str = field(TEXT, "The option that they chose.")
    field: str = field(TEXT, "The output that keeps the text.")


class Interviewing(Request):
    skill: str | None = field(TEXT_OR_NULL, "A skill for the lead to use.")
    presentation: str = field(PRESENTATION, "Whether to ask in chat, or with the host's question tool.")
    context: Json = field(VALUE, "Background for the lead.")
    confirmed: list[dict[str, str]] = field(
        ListOf(MapOf(TEXT)), "The latest decisions, shortened: `id`, `title`, `answer`, `source`."
    )
    progress: dict[str, int] = field(MapOf(WHOLE), "This round's `confirmed` and `total` questions.")


@ACTION.case("ask_interview")
class AskInterview(Interviewing, Inquiry):
    """Ask the person one question, and add their answer's flag to the reply."""


@ACTION.case("ask_interview_batch")
class AskInterviewBatch(Interviewing):
    """Ask the person several questions."""

    questions: list[Inquiry] = field(ListOf(Nested(Inquiry)), "Those left unanswered are served again.")


@ACTION.case("discuss")
class Discuss(Action):
    """From `interview-brief`: give the prompt to a subagent, or follow it in a side conversation."""

    step: str = field(TEXT, "The interview.")
    section: str = field(TEXT, "The question's id.")
    mode: str = field(Choice("subagent", "side"), "Who it is written for.")
    agent_type: str = field(TEXT, "The role to use.")
    model: str | None = field(TEXT_OR_NULL, "The model. Null leaves it to the host.")
    prompt: str = field(TEXT, "The whole prompt.")


@ACTION.case("wait")
class Wait(Action):
    """Nothing is due until a worker in `in_flight` reports."""


@ACTION.case("sleep")
class Sleep(Action):
    """Only time, or something outside the run, can move it. Run `command`, or with `park`, stop here."""

    steps: list[str] = field(TEXTS, "The steps that wait.")
    reason: str = field(TEXT, "What they wait for.")
    until: str | None = field(TEXT_OR_NULL, "When a call will next find something to do. Null if nobody can tell.")
    park: bool = field(FLAG, "Whether that is too far off to wait for. Tell the person `reason` and `command`.")
    command: str = field(TEXT, "The command that goes on. Unless the run is to be parked, it sleeps for a while first.")


@ACTION.case("paused")
class Paused(Action):
    """A person has paused the run. Stop here."""

    resume: str = field(TEXT, "The command that resumes it.")


@ACTION.case("done")
class Done(Action):
    """The run has succeeded."""

    outputs: dict[str, Json] = field(OBJECT, "The workflow's outputs.")
    failed_cleanups: dict[str, str] = field(MapOf(TEXT), "Clean-ups that failed, and why. Say so.", default={})


@ACTION.case("failed")
class RunFailed(Action):
    """The run has failed, or a person has cancelled it."""

    reason: str = field(TEXT, "Why.")
    was_cancelled: bool = field(FLAG, "True if a person cancelled it.", default=False)
    say: str | None = field(TEXT, "For the person, if it has only ended by their choice at a gate.", default=None)
