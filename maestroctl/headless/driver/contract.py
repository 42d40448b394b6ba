"""What the driver and a runtime expect of each other."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, ContextManager, NamedTuple, Protocol

from maestroctl.errors import Setup

if TYPE_CHECKING:
    from threading import Event

    from maestroctl.core.run.actions import Section
    from maestroctl.system.processes.tree import ProcessTree
    from maestroctl.system.project import Project

ALL = "all"  # in `Options.allow`, for every tool


class WorkerFailed(Exception):
    """This attempt has failed, and another might not. The text goes into the ledger and the next prompt."""


class Unavailable(Setup):
    """No worker can work until a person mends something: a key, a login, a host, a service. It uses no attempt."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__("runtime_unavailable", message, hint)


class SetAside(Exception):
    """The worker cannot go on without a person, or without money. It uses no attempt. The text says what it needs."""


class Role(NamedTuple):
    name: str
    prompt: str  # empty for a role that nothing describes
    writes: bool


class Option(NamedTuple):
    id: str
    label: str


class Question(NamedTuple):
    step: str
    text: str
    options: tuple[Option, ...] = ()
    free: bool = False  # whether any text is an answer too
    papers: tuple[Section, ...] = ()  # what there is to read first


class Person(Protocol):
    def ask(self, question: Question, withdrawn: Event) -> str | None:
        """An option's id, or free text. None if they will not answer, or as soon as the question is `withdrawn`."""


class WorkerCallbacks(Protocol):
    """What a worker may ask of the driver, or tell it. Any thread may use it."""

    def tell(self, kind: str, text: str) -> None:
        """Report to the progress and the transcript: the model's `text`, a `tool` call, its `result`, or a `notice`."""

    def spend(self, input_tokens: int, output_tokens: int, cost_usd: float | None) -> None:
        """Add to what the worker has used. The cost is None if it was not reported."""

    def money_left(self) -> float | None:
        """What is left of `--max-cost`, if there is one."""

    def share_of_money(self) -> ContextManager[float | None]:
        """Set aside some of that for a turn whose cost is told only at its end. It waits while others hold it all."""

    def ask(self, text: str, options: tuple[Option, ...] = ()) -> str | None:
        """An option's id, or with no options any text. None if nobody is there. The deadline stands still meanwhile."""

    def messages(self) -> list[str]:
        """What a person has said to this worker since the last call. A runtime that can, passes it on between turns."""


class Job(NamedTuple):
    """One attempt at one agent step."""

    slug: str
    step: str
    role: Role
    model: str | None
    effort: str | None
    cwd: str  # the root, or a worktree under it
    memory: str  # a local file in which to keep the conversation. If it exists, an earlier process began that.
    processes: ProcessTree  # for the processes that it starts. They are ended after each `say`.
    callbacks: WorkerCallbacks


class Options(NamedTuple):
    """What the person asked of the runtime."""

    command: str | None = None
    model: str | None = None  # for steps that name none
    allow: tuple[str, ...] = ()  # tools that need no approval, by the names that `chat` has for them
    host_args: tuple[str, ...] = ()


class Worker:
    """One conversation, with a fresh context."""

    def say(self, text: str) -> str:
        """Send a message, wait until the worker has ended its turn, and return its last words.

        Raises WorkerFailed, Unavailable or SetAside. It may block for ever: the driver keeps the deadline.
        """
        raise NotImplementedError

    def resume(self, text: str) -> str:
        """As `say`, for a message that an earlier process has put in the job's memory. It is not delivered again."""
        return self.say(text)

    def stop(self) -> None:
        """From another thread, and within seconds: end what the worker does outside its job's processes."""


class Runtime:
    KEYS: tuple[str, ...] = ()  # the variables that hold its keys. No script is given them.
    REPORTS_COST: ClassVar[bool] = True

    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        """Raises a Problem if it cannot work: no host, no key, an option that it has no use for. It starts nothing.

        `processes` is for programs that serve all its workers. They are ended after `close`.
        """
        self.project = project
        self.options = options
        self.processes = processes

    def for_step(self, step: str, name: str | None) -> Runtime:
        """The runtime that does a step, which may name one. Raises a Problem if that cannot work."""
        return self

    def worker(self, job: Job) -> Worker:
        """Make a worker for a job. It returns at once. Several threads may call it."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the runtime holds. No worker is left."""
