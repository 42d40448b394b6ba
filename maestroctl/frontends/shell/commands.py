"""What can be typed. The help and the completions come from the one table."""

from __future__ import annotations

from typing import Callable, NamedTuple

from maestroctl import __version__
from maestroctl.errors import Setup, Usage, did_you_mean
from maestroctl.frontends.cli.headless import trusting
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views import tasks as views
from maestroctl.frontends.cli.views.layout import line, table
from maestroctl.frontends.shell.console import TypedLine
from maestroctl.frontends.shell.session import ASKING, ATTACHED, FOLLOWED, Session
from maestroctl.headless.plugins import MAIN_AGENT, Plugins
from maestroctl.headless.tasks import control, handlers
from maestroctl.headless.tasks.journal import Task
from maestroctl.headless.tasks.state import CANCELLED
from maestroctl.headless.tasks.verbs import List, View
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system.project import store
from maestroctl.wording import counted

_IN_BACKGROUND = ("bg", "async")
_BARE = ("detach", "exit")  # commands that need no slash


class SlashCommand(NamedTuple):
    names: tuple[str, ...]
    takes: tuple[str, ...]  # `ID`, `@agent`, `[@agent]` or `text`
    does: str
    handler: Callable[..., object]  # given the session, and one argument for each of `takes`


def obey(session: Session, typed: TypedLine) -> None:
    """A line that begins with a space, or with a path such as /etc/hosts, is text."""
    first, rest = _split(typed.text)
    is_talking = session.front and (session.manner == ATTACHED or session.front.question)
    if not first:
        return
    if typed.text.rstrip() in _BARE:
        _run(session, f"/{first}", "")
    elif typed.text.startswith("/") and first.count("/") == 1:
        _run(session, first, rest)
    elif typed.text.startswith("@") and not is_talking:
        _address(session, first, rest)
    elif session.front:
        session.say_to_the_front(typed)
    else:
        _ask(session, MAIN_AGENT, typed.text)


def _split(text: str) -> tuple[str, str]:
    first, rest, *_ = [*text.split(None, 1), "", ""]
    return first, rest.strip()


def _run(session: Session, name: str, rest: str) -> None:
    command = _BY_NAME.get(name)
    if command is None:
        hint = "/help lists the commands. To send such a line as text, begin it with a space."
        raise Usage("usage", f"there is no command {show(name)}{did_you_mean(name, _BY_NAME)}", hint)
    misuse = Usage("usage", f"type it as: {' '.join([name, *command.takes])}")
    arguments: list[str | Task] = []
    for kind in command.takes:
        if kind == "[@agent]" and not rest.startswith("@"):
            rest = f"@{MAIN_AGENT} {rest}"
        if kind == "ID" and not rest and session.latest:
            rest = session.latest.id
        word, rest = (rest, "") if kind == "text" else _split(rest)
        if not word:
            raise misuse
        if kind == "ID":
            arguments.append(Task.find(session.context.project, word))
        else:
            arguments.append(word.lstrip("@") if "@" in kind else word)
    if rest:
        raise misuse
    command.handler(session, *arguments)


def _address(session: Session, first: str, text: str) -> None:
    agent, _, where = first[1:].partition("/")
    if not text or where not in ("", *_IN_BACKGROUND):
        raise Usage("usage", "type it as: @agent text, or @agent/bg text")
    (_submit if where else _ask)(session, agent, text)


def _ask(session: Session, agent: str, text: str) -> None:
    """Each agent has one conversation."""
    task = session.conversations.get(agent)
    if task is None:
        session.conversations[agent] = _assign(session, agent, text)
        return
    asked = task.look().question
    after = asked["seq"] - 1 if asked else len(task.events)  # an open question is shown again
    control.send(task, text, control.NO_QUESTION)
    session.bring_forward(task, ASKING, after)
    session.typed(task)


def _assign(session: Session, agent: str, text: str) -> Task:
    task = control.submit(session.context.project, session.settings, agent, text)
    session.bring_forward(task, ASKING, 0)
    session.typed(task)
    return task


def _submit(session: Session, agent: str, text: str) -> None:
    task = control.submit(session.context.project, session.settings, agent, text)
    session.watch_behind(task, len(task.events))
    session.console.show([f"Task {paint(task.id, 'bold')} ({printable(agent)}) runs in the background."])


def _list(session: Session) -> None:
    tasks = handlers.list_(session.context, List())["tasks"]
    session.console.show([views.listing({"tasks": [_for_the_shell(task) for task in tasks]})])


def _view(session: Session, task: Task) -> None:
    viewed = handlers.view(session.context, View(task=task.id))
    session.console.show([views.conversation(_for_the_shell(viewed))])


def _for_the_shell(task: Json) -> Json:
    return {**task, "next": task["next"] and "/" + task["next"].rpartition(" task ")[2]}


def _events(session: Session, task: Task) -> None:
    session.bring_forward(task, FOLLOWED, 0)


def _send(session: Session, task: Task, text: str) -> None:
    sent = control.send(task, text)
    session.watch_behind(task, len(task.events))
    session.console.show([f"Sent the {sent} to {task.id}."])


def _cancel(session: Session, task: Task) -> None:
    control.cancel(session.context, task)
    if not (session.is_watching(task) and task.state.status == CANCELLED and session.console.is_person):
        session.console.show([f"Task {task.id} is {task.state.status}."])


def _resume(session: Session, task: Task) -> None:
    control.resume(task)
    if not (session.front and session.front.task.id == task.id):
        session.bring_forward(task, ASKING, len(task.events))


def _detach(session: Session) -> None:
    if not session.front:
        raise Usage("usage", "no task is attached")
    session.detach()


def _exit(session: Session) -> None:
    if session.front and session.manner != ASKING:
        session.detach()
    else:
        session.has_left = True


def _new(session: Session) -> None:
    session.conversations.clear()
    session.hint("The next line begins a new conversation.")


def _agents(session: Session) -> None:
    known = session.plugins.agents.values()
    rows = [[printable(f"@{each.name}"), printable(each.model or ""), line(each.description, 200)] for each in known]
    session.console.show(table(rows))


def _reload(session: Session) -> None:
    with session.console.standing_back():
        trusting.ask_about_plugins(session.context.project, session.settings["runtime"])
    session.plugins = Plugins(session.context.project)
    session.console.show([f"Read the plugins again: {counted(len(session.plugins.agents), 'agent')}."])
    _name_the_broken(session)
    if session.plugins.problems:
        raise Setup("bad_plugin", f"{counted(len(session.plugins.problems), 'problem')} in the plugins")


def _name_the_broken(session: Session) -> None:
    session.console.show([paint(printable(problem), "yellow") for problem in session.plugins.problems], aside=True)


def _help(session: Session) -> None:
    rows = [
        ["text", "Ask the main agent."],
        ["@agent text", "Ask that agent."],
        ["@agent/bg text", "The same, as a background task. Also /async."],
        *([" ".join([", ".join(command.names), *command.takes]), command.does] for command in _COMMANDS),
    ]
    keys = "The start of an ID is enough. Tab completes, Ctrl-C stops the work, Ctrl-D leaves."
    session.console.show([*table(rows), "", keys])


def greet(session: Session) -> None:
    if session.console.is_person:
        session.hint(f"Maestro {__version__}, with {session.settings['runtime']}. Ask anything, or type /help.")
    _name_the_broken(session)


def completions(session: Session, before: str) -> list[str]:
    """The words that the last one before the cursor could be."""
    *words, last = before.split(" ")
    names = [f"@{name}" for name in session.plugins.agents]
    if not words:
        ways = [f"{name}/{where}" for name in names for where in _IN_BACKGROUND]
        known = list(_BY_NAME) if last.startswith("/") else ways if "/" in last else names
    else:
        takes = _BY_NAME[words[0]].takes if words[0] in _BY_NAME and len(words) == 1 else ()
        known = store.task_ids(session.context.project) if "ID" in takes else names if "@" in "".join(takes) else []
    return sorted(word for word in known if word.startswith(last))


_COMMANDS = (
    SlashCommand(("/bg", "/submit"), ("[@agent]", "text"), "Start a task in the background.", _submit),
    SlashCommand(("/assign",), ("@agent", "text"), "Start a task, and stay with it.", _assign),
    SlashCommand(("/assign-bg",), ("@agent", "text"), "Start a task in the background.", _submit),
    SlashCommand(("/tasks", "/jobs"), (), "List the tasks.", _list),
    SlashCommand(("/view",), ("ID",), "Show the whole conversation, with tool calls.", _view),
    SlashCommand(("/events",), ("ID",), "Follow the events.", _events),
    SlashCommand(("/send",), ("ID", "text"), "Answer a task, or say more to it.", _send),
    SlashCommand(("/cancel",), ("ID",), "Stop a task, and what it started.", _cancel),
    SlashCommand(("/resume",), ("ID",), "Carry on with a task that failed or was stopped.", _resume),
    SlashCommand(("/attach",), ("ID",), "Talk to a task, with its output live.", Session.attach),
    SlashCommand(("/detach",), (), "Leave the task to the background.", _detach),
    SlashCommand(("/new",), (), "Begin new conversations.", _new),
    SlashCommand(("/agents", "/list-agents"), (), "List the agents.", _agents),
    SlashCommand(("/reload",), (), "Read the plugins again.", _reload),
    SlashCommand(("/help",), (), "Show this.", _help),
    SlashCommand(("/exit", "/quit"), (), "Detach, or else leave. Tasks go on.", _exit),
)
_BY_NAME = {name: command for command in _COMMANDS for name in command.names}
