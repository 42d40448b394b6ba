"""What a person can do to a task."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Callable

from maestroctl.errors import Problem, Refused, Setup, Usage
from maestroctl.headless.driver import choosing
from maestroctl.headless.driver.contract import Runtime
from maestroctl.headless.plugins import Plugins
from maestroctl.headless.tasks.journal import Task, log, status
from maestroctl.headless.tasks.state import CANCELLED, CANCELLING, FAILED, QUEUED, WAITING
from maestroctl.headless.verbs import WithRuntime
from maestroctl.record import Json
from maestroctl.system.lock import Lock
from maestroctl.system.processes import tree
from maestroctl.system.project import Project, drivers
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Fail, answer

NO_QUESTION = 0  # for `send`: the text is a message, even if the task waits
MAX_ENDING = 30.0  # seconds that `cancel` waits


def settings_of(verb: WithRuntime) -> dict[str, Json]:
    flags = {name: getattr(verb, name) for name in WithRuntime.FIELDS}
    return {**flags, "runtime": choosing.runtime_name(verb, "chat")}


def runtime(project: Project, settings: Json) -> Callable[[tree.ProcessTree], Runtime]:
    flags = WithRuntime(**{name: settings[name] for name in WithRuntime.FIELDS})
    flags.model = Plugins(project).agent_named(settings["agent"]).model or flags.model
    return choosing.runtime(project, settings["runtime"], flags)


def submit(project: Project, settings: Json, agent: str, text: str) -> Task:
    message, settings = log("message", _filled(text)), {**settings, "agent": agent}
    _check(project, settings)
    task = Task.create(project)
    with task.locked():
        _start(task, settings, message)
    return task


def send(task: Task, text: str, question: int | None = None) -> str:
    """Whether it became an `answer` or a `message`. `question` is the number of the one that the sender has seen."""
    text = _filled(text)
    with task.locked() as state:
        asked = state.question
        if question and (not asked or asked["seq"] != question):
            raise Refused("stale_question", f"the task {task.id} no longer waits on that question", _view_hint(task))
        if asked and question != NO_QUESTION:
            event = log("answer", _answer_to(task, text, is_seen=bool(question) or state.is_shown))
        else:
            event = log("message", text)
        if state.is_cancelling:
            raise Refused("cancelling", f"the task {task.id} is being cancelled", "Send it again in a moment.")
        if state.is_active or (asked and question == NO_QUESTION):
            task.record(event)
        else:
            _check(task.project, state.settings)
            _start(task, state.settings, event)
    return str(event["kind"])


def resume(task: Task, model: str | None = None, allow: tuple[str, ...] = ()) -> None:
    with task.locked() as state:
        if state.status not in (FAILED, CANCELLED):
            hint = f"`maestroctl task send {task.id} TEXT` answers it, or says more to it."
            raise Refused("not_stopped", f"the task {task.id} is {state.status}, so there is nothing to resume", hint)
        before = state.settings
        settings = {**before, "model": model or before["model"], "allow": [*before["allow"], *allow]}
        _check(task.project, settings)
        _start(task, settings)


def cancel(context: Context, task: Task) -> None:
    """Cancel a task. Returns when all its processes are gone. A task that has ended stays as it is."""
    with task.locked() as state:
        if state.is_active:
            task.record({"event": CANCELLING})
        elif state.status == WAITING or state.died:
            task.record(status(CANCELLED))
    deadline = time.monotonic() + MAX_ENDING
    while task.look().is_cancelling:
        if time.monotonic() > deadline:
            message = f"the process {state.pid} of the task {task.id} does not respond"
            raise Setup("not_responding", message, "Kill it. What it started then ends too.")
        time.sleep(0.02)
    with task.locked():
        if state.status == CANCELLED:
            with drivers.wait_for_old_workers(task.project, task.id), suppress(Problem):  # the run may be over
                answer.fail(context, Fail(slug=task.id, step="work", reason="a person cancelled the task"))


def _filled(text: str) -> str:
    if not text.strip():
        raise Usage("usage", "the text is empty", "Say what the agent should do or know.")
    return text.replace("\r\n", "\n").strip()


def _view_hint(task: Task) -> str:
    return f"Nothing was sent. `maestroctl task view {task.id}` shows where it stands."


def _answer_to(task: Task, text: str, *, is_seen: bool) -> str:
    """For a question with options, the id of the one that is meant: by its number, its id, or its first letter."""
    ids = [option["id"] for option in task.state.question["options"]]
    if not ids:
        return text
    if not is_seen:
        message = f"the task {task.id} waits for an approval that nobody has been shown"
        raise Refused("unseen_question", message, _view_hint(task))
    meant = [id for number, id in enumerate(ids, 1) if text.lower() in (str(number), id.lower(), id.lower()[0])]
    if len(meant) != 1:
        choices = ", ".join(f"{number} ({id})" for number, id in enumerate(ids, 1))
        raise Refused("bad_answer", f"the task {task.id} waits for one of {choices}", "Nothing was sent.")
    return str(meant[0])


def _check(project: Project, settings: Json) -> None:
    """Try a task's settings. Raises what its process would, while there is still someone to tell."""
    with tree.supervised() as processes:
        runtime(project, settings)(processes).close()


def _start(task: Task, settings: Json, *events: Json) -> None:
    """The lock passes straight to the process, so there is no moment at which a queued task looks dead."""
    held = Lock.take(task.file("lock"), MAX_ENDING)
    if held is None:
        raise Setup("lock_timeout", f"the last process of the task {task.id} is still ending", "Try again.")
    try:
        task.record(*events, status(QUEUED, settings=settings))
        program = [sys.executable, "-X", "utf8", os.path.dirname(__file__)]  # a prompt may go into an environment
        root = task.project.root
        argv = [*program, root, task.id, str(held.descriptor)]
        nowhere: dict[str, Json] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        child = subprocess.Popen(argv, cwd=root, pass_fds=[held.descriptor], start_new_session=True, **nowhere)
    finally:
        os.close(held.descriptor)
    threading.Thread(target=child.wait, daemon=True).start()  # or a shell that stays would gather zombies
