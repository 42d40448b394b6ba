"""The front ends that stay with a task: `shell`, `task attach` and `task events`. Each returns its exit code.

Every conversation is a task, so the shell holds no work of its own, and nothing ends with it. `session` is its one
loop, `commands` what can be typed, and a `console` either a terminal, with its line `editor`, or a pipe.
"""

from __future__ import annotations

import gc
import os
import time

from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.headless import trusting
from maestroctl.frontends.cli.views import tasks as views
from maestroctl.frontends.shell import commands, console
from maestroctl.frontends.shell.session import LOOK_EVERY, Session, Watch, exit_code
from maestroctl.headless.plugins import not_trusted
from maestroctl.headless.tasks import control, handlers
from maestroctl.headless.tasks.journal import Task
from maestroctl.headless.tasks.verbs import Attach, Events, Shell, Submit
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system.project.trust import Answers
from maestroctl.verbs.context import Context


def shell(context: Context, verb: Shell) -> int:
    gc.set_threshold(700)  # Python's own, for a process that lives long
    settings = control.settings_of(verb)
    trusting.ask_about_plugins(context.project, settings["runtime"])
    with console.opened(context.project) as opened:
        session = Session(context, opened, settings)
        commands.greet(session)
        return session.run(commands.obey, commands.completions)


def submit(context: Context, verb: Submit) -> dict[str, Json]:
    """`task submit`. The task will have nobody to ask about trust, so that is settled here."""
    runtime = control.settings_of(verb)["runtime"]
    trusting.ask_about_plugins(context.project, runtime)
    if names := Answers(context.project).untrusted(trusting.started_by(context.project, runtime)):
        context.project.notify(not_trusted(context.project, names))
    return handlers.submit(context, verb)


def attach(context: Context, verb: Attach) -> int:
    task = Task.find(context.project, verb.task)
    with console.opened(context.project, plain=verb.json) as opened:
        session = Session(context, opened, task.look().settings, json=verb.json, only_attached=True)
        session.attach(task)
        return session.run(commands.obey, commands.completions)


def events(context: Context, verb: Events) -> int:
    watch = Watch(Task.find(context.project, verb.task), verb.after)
    as_json = verb.json or not os.isatty(terminal.OUT)
    while True:
        for event in watch.news():
            terminal.write(jsontext.encode(event) if as_json else "\n".join(views.logged(event)))
        watch.note_shown()
        if verb.no_follow or not watch.is_active:
            return 0 if verb.no_follow else exit_code(watch.status)
        time.sleep(LOOK_EVERY)
