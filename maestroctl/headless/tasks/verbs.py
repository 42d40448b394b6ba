"""The verbs for background tasks, and the shell."""

from __future__ import annotations

from maestroctl.headless.verbs import WithRuntime
from maestroctl.record import FLAG, TEXT, TEXTS, Choice, ListOf, Number, field
from maestroctl.verbs.registry import PROSE, AsTextOnTerminal, verb

STATUSES = ("queued", "running", "waiting", "completed", "failed", "cancelled")


@verb("shell", "frontends.shell:shell", "shell --allow exec")
class Shell(WithRuntime):
    """Talk to agents, and run tasks in the background. Lines may be piped. The runtime is `chat` unless given."""

    FOR_A_PERSON = True


class AboutTasks(AsTextOnTerminal):
    VIEW = "tasks:brief"


class OnTask(AboutTasks):
    POSITIONAL = "task"

    task: str = field(TEXT, "The task's id, or the start of that.")


@verb("task submit", "frontends.shell:submit", "task submit --agent sre 'Why did the last deploy fail?'")
class Submit(WithRuntime, AboutTasks):
    """Start a task in the background. The runtime is `chat` unless given."""

    POSITIONAL = "text"

    text: list[str] = field(ListOf(PROSE), "What the agent should do.")
    agent: str = field(TEXT, "Who does it (main).", default="main")


@verb("task list", "headless.tasks.handlers:list_", "task list --status waiting")
class List(AboutTasks):
    """List the tasks, and the questions that they wait on."""

    VIEW = "tasks:listing"

    status: str | None = field(Choice(*STATUSES), "Only those with this status.", default=None)


@verb("task view", "headless.tasks.handlers:view", "task view 3fa8")
class View(OnTask):
    """Show a task's whole conversation, with its tool calls."""

    VIEW = "tasks:conversation"


@verb("task events", "frontends.shell:events", "task events 3fa8")
class Events(OnTask):
    """Print a task's events until it stops. Exits with 0 if it completed, 5 if it waits, and else 1."""

    after: int = field(Number(least=0), "Only the events whose `seq` is greater.", default=0)
    no_follow: bool = field(FLAG, "Print those that there are, and exit with 0.", default=False)


@verb("task send", "headless.tasks.handlers:send", "task send 3fa8 'Look at staging first'")
class Send(AboutTasks):
    """Answer a task that waits, or say more to any other."""

    FOR_A_PERSON = True
    POSITIONAL = "task_and_text"

    task_and_text: list[str] = field(ListOf(PROSE), "The task's id, and then the text.")
    question: int | None = field(
        Number(least=0), "Answer only the question with this `seq`. With 0, answer none: it is a message.", default=None
    )


@verb("task attach", "frontends.shell:attach", "task attach 3fa8")
class Attach(OnTask):
    """Talk to a task, with its output live. It goes on when you detach."""

    FOR_A_PERSON = True

    json: bool = field(FLAG, "Print each event as a line of JSON.", default=False)


@verb("task cancel", "headless.tasks.handlers:cancel", "task cancel 3fa8")
class Cancel(OnTask):
    """Stop a task, and all that it started."""

    FOR_A_PERSON = True


@verb("task resume", "headless.tasks.handlers:resume", "task resume 3fa8")
class Resume(OnTask):
    """Carry on with a task that failed, died or was cancelled."""

    FOR_A_PERSON = True

    model: str | None = field(TEXT, "Another model.", default=None)
    allow: list[str] = field(TEXTS, "One more tool that needs no approval.", default=[])
