"""One call from start to end, and the one place where failures become exit codes."""

from __future__ import annotations

import os

from maestroctl import __version__
from maestroctl.errors import Interrupted, Problem, Setup
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.flags import CommandLine
from maestroctl.syntax import jsontext
from maestroctl.system.project import Project, assets
from maestroctl.verbs import admission, replies
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import OnRun, Serving

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from maestroctl.record import Json
    from maestroctl.verbs.registry import Verb


def main(arguments: list[str]) -> int:
    line = CommandLine()
    context = _context()
    try:
        line.read(arguments)
        if line.wants or line.verb is None:
            return _help(context, line)
        context.project = Project.find(line.root)
        context.project.listener = lambda notice: terminal.tell(f"maestroctl: {context.spell_out(notice)}")
        _spell_as_typed(context, line)
        parameters = line.parameters()
        admission.admit(context.project, parameters, arguments)
        return answer(context, parameters)
    except Problem as raised:
        problem = raised
    except OSError as error:
        message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        problem = Setup("io_error", message, "No ledger was harmed. Mend this, and send the call again.")
    except MemoryError:
        problem = Setup("no_memory", "out of memory", "No ledger was harmed. Allow it more, and send the call again.")
    except KeyboardInterrupt:
        problem = Interrupted("The ledger is whole, and next shows what is due.")
    except Exception as error:
        if os.environ.get("MAESTRO_DEBUG"):
            raise
        hint = "This is a bug in maestroctl. The ledger is whole. Set MAESTRO_DEBUG=1 to see where it is."
        problem = Problem("internal_error", f"{type(error).__name__}: {error}", hint)
    return _report(context, problem, as_json=not _is_read_by_a_person(line))


def _context() -> Context:
    typed_as = os.environ.pop(assets.TYPED_AS, "")  # it is not true of the calls that this one leads to
    context = Context(Project(""), assets.command_words(), terminal.tell, assets.typed_words(typed_as))
    context.is_over_mcp = typed_as == assets.OVER_MCP
    return context


def _spell_as_typed(context: Context, line: CommandLine) -> None:
    """Hints are always as typed. So are other commands, unless a program is to run them from the root."""
    verb = line.verb
    is_for_a_program = verb and (issubclass(verb, Serving) or (verb.RESUMES and not verb.VIEW))
    if verb and verb.NAME == "mcp":  # its caller typed nothing, and its own calls must not pass through a wrapper
        context.typed = None
    if context.typed and (context.typed == ["./maestro"] or not is_for_a_program):
        context.program = context.typed
    if line.root is not None:
        root = ["--root", context.project.root]
        context.program, context.typed = [*context.program, *root], context.typed and [*context.typed, *root]


def _is_read_by_a_person(line: CommandLine) -> bool:
    """Some hosts give an agent a terminal too, so a verb that answers in JSON always fails in JSON."""
    is_for_people = line.verb is None or line.verb.VIEW or line.verb.PRINTS_TEXT
    wants_json = line.given.keys() & {"json", "format"}
    return bool(is_for_people and not wants_json) and os.isatty(terminal.OUT) and os.isatty(terminal.ERR)


def imported(name: str) -> Any:
    """The function that "module:function" names. So each call imports only what its own verb needs."""
    module, function = name.split(":")
    return getattr(__import__(f"maestroctl.{module}", fromlist=[function]), function)


def _help(context: Context, line: CommandLine) -> int:
    if line.wants == "version":
        terminal.write(f"maestroctl {__version__}")
    elif line.wants or os.isatty(terminal.OUT):
        terminal.write(imported("frontends.cli.help:page")(line, " ".join(context.typed or ["maestroctl"])))
    else:
        raise line.misuse(f"{line.family} needs a second word" if line.family else "no verb was given")
    return 0 if line.wants else Problem.exit_code


def answer(context: Context, parameters: Verb) -> int:
    """Call a verb's handler, print its reply, and return the exit code."""
    name = parameters.view(os.isatty(terminal.OUT))
    view = imported(f"frontends.cli.views.{name}") if name else None  # first: `uninstall` may remove this package
    if isinstance(parameters, Serving):
        context.kept_flags = replies.kept_flags(parameters)
    reply: dict[str, Json] | int | None = _handle(context, parameters)
    if not isinstance(reply, dict):  # from a server or the shell, which has said all that it had to say
        return reply or 0
    return parameters.ends_with(deliver(context, reply, view))


def _handle(context: Context, verb: Verb) -> Json:
    """A write tells `notify` by itself. What only the files show is told when a call that drives the run meets it."""
    drives = (isinstance(verb, Serving) or verb.RESUMES) and not getattr(verb, "peek", False)
    if verb.RESUMES and isinstance(verb, OnRun) and context.project.may_notify():
        imported("frontends.cli.headless.trusting:see_to_notify")(context.project, may_ask=bool(verb.VIEW))
    is_held_up: object = False
    try:
        reply = imported(verb.HANDLER)(context, verb)
        is_held_up = isinstance(reply, dict) and (reply.get("synthesized") or reply.get("event") == "parked")
        return reply
    except Setup as problem:
        is_held_up = problem.code in ("workflow_changed", "bad_ledger", "diverged")
        raise
    finally:
        if drives and is_held_up and (slug := getattr(verb, "slug", None)) and context.project.may_notify():
            imported("system.project.outbox:start_sender")(context.project, slug)


def deliver(context: Context, reply: dict[str, Json], view: Callable[[Json], str] | None) -> dict[str, Json]:
    """Print a reply, with the call's notices and without its secrets, and return it so."""
    reply = replies.redacted({**reply, **_notices(context)})
    if isinstance(error := reply.get("error"), dict) and "action" in reply:  # of a batch
        error["hint"] = context.spell_out(error["hint"])
    _print(view(reply) if view else jsontext.encode(reply))
    if isinstance(reply.get("error"), dict) and not view:
        terminal.tell(f"maestroctl: {reply['error'].get('message')}")
    return reply


def _notices(context: Context) -> dict[str, Json]:
    """The field for what the call has mended or noticed, if there is any."""
    return {"notices": list(map(context.spell_out, context.project.notices))} if context.project.notices else {}


def _print(reply: str) -> None:
    """Write to stdout, or raise Setup. The work is saved by now, and to send the call again might do it twice."""
    try:
        terminal.write_as_is(reply)
    except OSError as error:
        message = f"the call was carried out, but its reply could not be written to stdout: {error.strerror}"
        raise Setup("no_stdout", message, "What it changed is saved, so look before you send it again.") from None


def _report(context: Context, problem: Problem, *, as_json: bool) -> int:
    hint = context.spell_out(problem.hint)
    for finding in problem.lines:
        terminal.tell(finding)
    stop = "" if problem.message[-1:] in "?." else "."
    terminal.tell(f"maestroctl: {problem.message}{stop} {hint}" if hint else f"maestroctl: {problem.message}")
    if not as_json:
        return problem.exit_code
    try:
        terminal.write(jsontext.encode({**problem.as_reply(hint), **_notices(context)}))
    except OSError:  # stdout may be what failed
        pass
    return problem.exit_code
