"""One tool call, as one process of the engine.

So a call is checked and answered just as on the command line. It sees the files as they are now, also the engine's own
after an upgrade, and it can reach neither the server's stdin nor its stdout.
"""

from __future__ import annotations

import subprocess
import tempfile
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.core.validation import faults
from maestroctl.errors import Problem, Setup, Usage
from maestroctl.frontends.cli.flags import flag_of, takes_a_file
from maestroctl.frontends.mcp import pages, tools
from maestroctl.record import Flag, Json, ListOf
from maestroctl.syntax import jsontext
from maestroctl.system import redaction
from maestroctl.system.project import assets, leads, workers
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import Serving, Verb

_SCRIPT = (
    "This server runs no scripts. Run `command` in your shell, from the project's root, and give it your longest "
    "timeout. It runs the script, records the result and prints the next action. Do not run `argv` or `reply` yourself."
)
_AS_TEXT = "The JSON is long, so this is what the command line shows. `whole: true` gives all of the JSON."


class Outcome(NamedTuple):
    texts: list[str]  # the reply, then any remarks
    failed: bool


def call(context: Context, verb: type[Verb], arguments: dict[str, Json], meta: dict[str, Json]) -> Outcome:
    try:
        given = checked(verb, arguments)
        paging = tools.Paging(**{name: given.pop(name) for name in tools.Paging.FIELDS if name in given})
        with tempfile.TemporaryDirectory(prefix="maestro-") as folder:
            outcome = _run(context, verb, list(_flags(verb, given, Path(folder))), environment(context, meta))
        if verb.MCP != "reads" or paging.whole:
            return outcome
        return Outcome(pages.one_of(_shortened(verb, given, outcome.texts), paging.page), outcome.failed)
    except OSError as error:
        return failure(Setup("io_error", f"the engine could not be started: {error}", "Nothing was changed."))
    except Problem as problem:
        return failure(problem)


def _shortened(verb: type[Verb], given: dict[str, Json], texts: list[str]) -> list[str]:
    """Long JSON gives way to what the command line shows, if the verb has such a view."""
    if not (verb.VIEW and "json" in verb.FIELDS and pages.is_long(texts[0])):
        return texts
    if "error" in (reply := jsontext.read(texts[0])):
        return texts
    switches = {name: True for name in verb.FIELDS if given.get(name) is True}  # such as `waiting`, with its own view
    module, _, view = (verb(**switches).view(terminal=True) or verb.VIEW).partition(":")
    return [getattr(import_module(f"maestroctl.frontends.cli.views.{module}"), view)(reply), *texts[1:], _AS_TEXT]


def failure(problem: Problem) -> Outcome:
    return Outcome([redaction.redact(jsontext.encode(problem.as_reply(problem.hint)))], failed=True)


def checked(verb: type[Verb], arguments: dict[str, Json]) -> dict[str, Json]:
    """Null stands for an argument that is left out, as some models send it."""

    def misuse(message: str) -> Usage:
        return Usage("usage", message, f"{verb.NAME} takes: {', '.join(fields) or 'no arguments'}.")

    fields = tools.parameters(verb)
    try:
        jsontext.check(arguments, depth=0)
    except ValueError as error:
        raise misuse(f"the arguments cannot be kept: {error}") from None
    given = {name: value for name, value in arguments.items() if value is not None}
    if name := next((name for name in given if name in verb.SHELL_ONLY), None):
        raise misuse(f"`{name}` is only for the command line")
    if wrong := [fault.sentence for fault in islice(faults(tools.input_schema(verb), given, ""), 10)]:
        raise misuse("; ".join(wrong))
    for name, value in given.items():
        if not takes_a_file(fields[name]) and "\0" in "".join(value if isinstance(value, list) else [str(value)]):
            raise misuse(f"`{name}` cannot hold a null character")
    return given


def _flags(verb: type[Verb], given: dict[str, Json], folder: Path) -> Iterator[str]:
    """Free text goes by file, where it may be long, and `-` is only a dash."""
    for name, value in given.items():
        declared, flag = tools.parameters(verb)[name], flag_of(name)
        if isinstance(declared.shape, Flag):
            if value:
                yield flag
            continue
        for number, item in enumerate(value if isinstance(declared.shape, ListOf) else [value]):
            text = item if isinstance(item, str) else jsontext.encode(item)
            if takes_a_file(declared):
                file = folder / f"{name}-{number}"
                file.write_bytes(text.encode())
                yield f"{flag}-file={file}"
            else:
                yield f"{flag}={text}"
    if "json" in verb.FIELDS:
        yield "--json"


def environment(context: Context, meta: dict[str, Json]) -> dict[str, str]:
    """The server outlives the conversation that it was started for. Codex says who calls; elsewhere a hook knows."""
    inherited = workers.without_own_mark(context.project)
    caller = {workers.CODEX_SESSION: meta.get("sessionId"), workers.CODEX_THREAD: meta.get("threadId")}
    return {
        **{name: value for name, value in inherited.items() if name not in leads.MARKERS},
        **{name: id for name, id in caller.items() if isinstance(id, str) and id.isprintable()},
    }


def _run(context: Context, verb: type[Verb], flags: list[str], variables: dict[str, str]) -> Outcome:
    argv = [*context.program, *verb.NAME.split(), *flags]
    env = {**variables, assets.TYPED_AS: assets.OVER_MCP}
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=env)
    reply, stderr = (data.decode(errors="replace").strip() for data in (done.stdout, done.stderr))
    if not reply:
        message = f"the engine ended with code {done.returncode} and no reply: {stderr[-1000:]}"
        raise Problem("internal_error", message, "The ledger is whole, and next shows what is due.")
    findings = "\n".join(line for line in stderr.splitlines() if not line.startswith("maestroctl: "))
    advice = advice_on(jsontext.read(reply)) if issubclass(verb, Serving) else []
    return Outcome([reply, *filter(None, [findings]), *advice], failed=done.returncode != 0)


def advice_on(action: dict[str, Json]) -> list[str]:
    return [_SCRIPT] if action.get("action") == "run_script" else []
