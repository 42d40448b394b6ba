"""The shell's loop: show what the tasks have done, read a line, obey it."""

from __future__ import annotations

import time
from typing import Callable

from maestroctl.errors import Interrupted, Problem, Setup
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views import tasks as views
from maestroctl.frontends.cli.views.layout import line as one_line
from maestroctl.frontends.shell.console import Console, TypedLine
from maestroctl.headless.plugins import Plugins
from maestroctl.headless.tasks import control
from maestroctl.headless.tasks.journal import Task
from maestroctl.headless.tasks.state import (
    ASKED,
    CANCELLED,
    COMPLETED,
    FAILED,
    OUTPUT,
    QUEUED,
    RUNNING,
    STATUS,
    WAITING,
)
from maestroctl.headless.verbs import PARKED_EXIT
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.verbs.context import Context

LOOK_EVERY = 0.05  # seconds
# How a task is in the foreground. Only an attached one stays there when it has ended.
ASKING, ATTACHED, FOLLOWED = "asking", "attached", "followed"


def exit_code(status: str) -> int:
    return {WAITING: PARKED_EXIT, FAILED: 1, CANCELLED: 1}.get(status, 0)


class Watch:
    """Follows one task.

    Its `status` and `question` are as of the last `news`, so they never run ahead of what has been shown.
    """

    def __init__(self, task: Task, after: int) -> None:
        self.task = task
        self.status = QUEUED
        self.question: Json = None
        self.shown_at: float | None = None  # of the question
        self._seen = after

    @property
    def is_active(self) -> bool:
        return self.status in (QUEUED, RUNNING)

    def news(self) -> list[Json]:
        state = self.task.look()
        if state.question != self.question:
            self.question, self.shown_at = state.question, None
        events = self.task.public(self._seen)
        self.status, self._seen = state.status, max(self._seen, len(self.task.events))
        return events

    def note_shown(self) -> None:
        if self.question and self.shown_at is None:
            self.shown_at = time.monotonic()
            self.task.note_shown(self.question)


class Session:
    def __init__(
        self, context: Context, console: Console, settings: Json, *, json: bool = False, only_attached: bool = False
    ) -> None:
        self.context, self.console, self.settings = context, console, settings
        self.plugins = Plugins(context.project)
        self.conversations: dict[str, Task] = {}  # by agent
        self.front: Watch | None = None
        self.manner = ASKING
        self.latest: Task | None = None  # in the foreground, now or last
        self.has_left = False
        self._behind: dict[str, Watch] = {}  # tasks whose next stop is to be announced
        self._json, self._only_attached = json, only_attached
        self._typed: list[int] = []  # events that were sent from here, and so are on the screen already
        self._first_fault = 0
        self._left_waiting: list[Task] = []

    def run(self, obey: Callable[[Session, TypedLine], None], complete: Callable[[Session, str], list[str]]) -> int:
        while not self.has_left:
            try:
                self._show_news()
                if line := self._read(lambda before: complete(self, before)):
                    obey(self, line)
            except KeyboardInterrupt:
                self._interrupt()
            except EOFError:
                self._end_of_input()
            except (Problem, OSError) as problem:
                self._complain(problem)
        return self._leave()

    def _read(self, complete: Callable[[str], list[str]]) -> TypedLine | None:
        if self.front and self.front.is_active and not self.console.is_person:
            self.console.pause(LOOK_EVERY)  # a script's next line is meant for when this one is done
            return None
        is_watching = any(watch and watch.is_active for watch in (self.front, *self._behind.values()))
        return self.console.read(self._prompt(), LOOK_EVERY if is_watching else 10 * LOOK_EVERY, complete)

    def _prompt(self) -> str:
        if not self.front:
            return "maestro > "
        if self.manner == ATTACHED:
            return f"task-{self.front.task.id} > "
        return "answer > " if self.front.question else "working... > "

    def _complain(self, problem: Problem | OSError) -> None:
        problem = problem if isinstance(problem, Problem) else Setup("io_error", str(problem))
        self._first_fault = self._first_fault or problem.exit_code
        hint = self.context.spell_out(problem.hint)
        text = problem.message[:1].upper() + problem.message[1:] + ("." if problem.message[-1:] not in "?." else "")
        self.console.show([paint(row, "red") for row in views.rows_of(f"{text} {hint}".strip())], aside=True)
        if self._json:
            self.console.show([jsontext.encode(problem.as_reply(hint))])

    def hint(self, text: str) -> None:
        self.console.show([paint(printable(text), "dim")], aside=True)

    def _interrupt(self) -> None:
        """A task that was in the background before is only left again."""
        if not self.console.is_person:
            self.has_left, self._first_fault = True, Interrupted.exit_code
        if self.front and self.manner == ASKING:
            try:
                control.cancel(self.context, self.front.task)
                self._show_news()
            except (Problem, OSError) as problem:
                self._complain(problem)
        elif self.front:
            self.detach()

    def _end_of_input(self) -> None:
        if self.front and self.manner != ASKING and self.console.is_person:
            self.detach()
        else:
            self.has_left = True

    def _leave(self) -> int:
        self._step_back()
        for id, watch in self._behind.items():
            self.hint(f"Task {id} is {watch.status}. To go on with it: {self.context.command('task', 'attach', id)}")
        if self.console.is_person:
            return 0
        if self._first_fault:
            return self._first_fault
        return PARKED_EXIT if any(task.look().question is not None for task in self._left_waiting) else 0

    def bring_forward(self, task: Task, manner: str, after: int) -> None:
        self._step_back()
        self._behind.pop(task.id, None)
        self.front, self.manner, self.latest = Watch(task, after), manner, task

    def attach(self, task: Task) -> None:
        if self.console.is_person:
            self.hint(f"Attached to {task.id}. A line answers it, or says more to it. /detach leaves it as it is.")
        self.bring_forward(task, ATTACHED, 0)

    def detach(self) -> None:
        front = self.front
        self._step_back()
        self.has_left |= self._only_attached
        if front and front.is_active and not self.has_left:
            self.conversations = {agent: task for agent, task in self.conversations.items() if task is not front.task}
            self.hint(f"Task {front.task.id} goes on in the background.")

    def _step_back(self) -> None:
        front, self.front, self._typed = self.front, None, []
        if front and (front.is_active or front.question):
            self._behind[front.task.id] = front
        if front and front.question:
            self._left_waiting.append(front.task)

    def watch_behind(self, task: Task, after: int) -> None:
        if not self.is_watching(task):
            self._behind[task.id] = Watch(task, after)

    def is_watching(self, task: Task) -> bool:
        return task.id in self._behind or bool(self.front and self.front.task.id == task.id)

    def say_to_the_front(self, line: TypedLine) -> None:
        """A line approves only what was on the screen before the line was begun."""
        assert self.front
        front, asked = self.front, self.front.question
        is_answer = asked and (not asked["options"] or line.begun > (front.shown_at or line.begun))
        control.send(front.task, line.text, asked["seq"] if is_answer else control.NO_QUESTION)
        self.typed(front.task)
        if asked and not is_answer:
            why = "That was typed before the question" if self.console.is_person else "Only --allow approves in a pipe"
            self.hint(f"{why}, so the line is kept as a message. The question is still open.")
        elif front.is_active:
            self.hint("It will get that at its next turn.")

    def typed(self, task: Task) -> None:
        """What the person has just sent need not be shown to them."""
        said = next(event for event in reversed(task.events) if event.get("kind") in ("message", "answer"))
        self._typed.append(said["seq"])

    def _show_news(self) -> None:
        """A task that cannot be read is let go of, so that its fault is told once."""
        for id in list(self._behind):
            watch = self._behind.pop(id)
            self._announce(watch)
            if watch.is_active or watch.question:
                self._behind[id] = watch
        front, self.front = self.front, None
        if not front:
            self.has_left |= self._only_attached
            return
        events = front.news()
        for event in events:
            self._show(event)
        front.note_shown()
        if events and not front.is_active:
            self._has_stopped(front)
        if front.is_active or self.manner == ATTACHED or (front.question and self.manner == ASKING):
            self.front = front
        else:
            self._typed = []

    def _show(self, event: Json) -> None:
        if self._json:
            self.console.show([jsontext.encode(event)])
        elif self.manner == FOLLOWED:
            self.console.show(views.logged(event))
        elif event["seq"] not in self._typed:
            self.console.show(views.shown(event), aside=event["event"] not in (OUTPUT, ASKED))

    def _has_stopped(self, front: Watch) -> None:
        if not front.question:
            self._first_fault = self._first_fault or exit_code(front.status)
        if front.status == FAILED and self.console.is_person:
            self.hint("/resume carries on from there.")

    def _announce(self, watch: Watch) -> None:
        if not any(event["event"] == STATUS for event in watch.news()) or watch.is_active:
            return
        id, state = watch.task.id, watch.task.state
        title = paint(f"[{id}] {watch.status}", "bold")
        if watch.question:
            rows = [title, *views.question(watch.question), paint(f"  /send {id} ANSWER, or /attach {id}", "dim")]
        else:
            said = state.reply if watch.status == COMPLETED else state.reason
            more = paint(f"  /view {id}", "dim")
            rows = [f"{title}: {one_line(said, 200)}{more}" if said else title]
        self.console.show(rows, aside=True)
        watch.note_shown()
