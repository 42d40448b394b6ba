"""Run a pack's command: a Python file in this process, and any other program as a child."""

from __future__ import annotations

import io
import os
import sys
from contextlib import ExitStack
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import NamedTuple

from maestroctl.core.run.state import is_slug
from maestroctl.errors import Problem, Setup, Usage
from maestroctl.features.packs import manifest
from maestroctl.syntax import jsontext
from maestroctl.system import files
from maestroctl.system.project import packs, store, variables, workers
from maestroctl.verbs.context import Context
from maestroctl.verbs.pack_commands import PackCommand

_MAX_VARIABLE_BYTES = 100_000  # Linux refuses one of 128 KB


class Call(NamedTuple):
    context: Context
    command: PackCommand
    parameters: str  # as JSON


under_way: list[Call] = []  # the Python commands that are running, for `api`. The innermost is last.


def run(context: Context, command: PackCommand) -> int:
    """The command's exit code."""
    call = Call(context, command, jsontext.encode(command.parameters()))
    context.may_call = command.DECLARED.may_call
    argv = manifest.argv(command.DECLARED, command.FOLDER)
    _need_other_packs(context, command)
    added = {**variables.of_project(context.project), variables.PACK_DIR: command.FOLDER, **_of_the_run(call)}
    if argv[0] == manifest.PYTHON:
        return _run_python(call, argv[1:], added)
    return _run_program(call, argv, added)


def _need_other_packs(context: Context, command: PackCommand) -> None:
    for name in command.REQUIRES:
        if name not in packs.every(context.project):
            message = f"`{command.NAME}` needs the pack `{name}`, which this project lacks"
            raise Setup("no_pack", message, "Add it with `maestroctl pack add URL`.")


def _of_the_run(call: Call) -> dict[str, str]:
    """The variables of the run that `--slug` names. A script of that very run has them already, and more."""
    project, slug = call.context.project, getattr(call.command, "slug", None)
    is_here = os.environ.get(variables.ROOT) == project.root
    if is_here and slug in (None, os.environ.get(variables.SLUG)):
        return {}
    inherited = (variables.SLUG, variables.STEP, variables.RUN_DIR, variables.CONTEXT)
    found = {name: "" for name in inherited if name in os.environ}
    if isinstance(slug, str) and is_slug(slug) and (folder := store.RunStore(project, slug).folder()):
        found.update({variables.SLUG: slug, variables.RUN_DIR: project.path(folder)})
    return found


def _run_program(call: Call, argv: list[str], added: dict[str, str]) -> int:
    import subprocess

    inherited = workers.without_own_mark(call.context.project)
    env = {name: value for name, value in inherited.items() if not name.startswith(variables.ARGUMENT)}
    for name, value in jsontext.read(call.parameters).items():
        text = value if isinstance(value, str) else jsontext.encode(value)
        variable = variables.ARGUMENT + name.upper()
        if "\0" not in text and len(data := text.encode()) <= _MAX_VARIABLE_BYTES:
            env[variable] = os.fsdecode(data)
        elif _mentions(argv, call.command.FOLDER, variable):  # it would take the value for empty
            message = f"`{call.command.NAME}` reads `{name}` from ${variable}, which cannot hold a NUL or over 100 KB"
            raise Usage("bad_value", message, "Give a shorter value, or have the command read the JSON on its stdin.")
    try:
        code = subprocess.run(argv, input=f"{call.parameters}\n".encode(), env={**env, **added}).returncode
    except OSError as error:
        message = f"`{call.command.NAME}` cannot start {argv[0]}: {error.strerror}"
        raise Setup("bad_pack", message, "Install that program, or mend `run` in the pack's pack.yaml.") from None
    return code if code >= 0 else 128 - code


def _mentions(argv: list[str], folder: str, variable: str) -> bool:
    """Whether the name is in the command, or in a file of the pack that the command names."""
    import re

    named = [word for word in argv if word.startswith(f"{folder}/") and os.path.isfile(word)]
    texts = [*map(os.fsencode, argv), *(files.read_bytes(path) or b"" for path in named)]
    return any(re.search(rb"\b%s\b" % re.escape(variable.encode()), text) for text in texts)


def _run_python(call: Call, argv: list[str], added: dict[str, str]) -> int:
    """Run a file as `python FILE` would, and spare the start of a second interpreter."""
    folder, script = call.command.FOLDER, ModuleType("__main__")
    script.__file__ = argv[0]
    as_its_own = {
        "argv": argv,
        "path": [os.path.dirname(argv[0]), *sys.path],
        "stdin": io.TextIOWrapper(io.BytesIO(call.parameters.encode()), encoding="utf-8"),
        # A project commits the folder of a pack that it has added.
        "dont_write_bytecode": sys.dont_write_bytecode or folder not in packs.shipped().values(),
    }
    with ExitStack() as undo:
        for name, value in as_its_own.items():
            undo.callback(setattr, sys, name, getattr(sys, name))
            setattr(sys, name, value)
        undo.callback(_forget_modules, folder, set(sys.modules))
        undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        undo.callback(under_way.pop)
        undo.callback(_flush)
        sys.modules["__main__"] = script
        under_way.append(call)
        os.environ.update(added)
        return _exit_code(call, script, argv[0])


def _exit_code(call: Call, script: ModuleType, file: str) -> int:
    try:
        exec(SourceFileLoader("__main__", file).get_code("__main__") or "", vars(script))
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        call.context.tell(str(end.code))
        return 1
    except (Problem, OSError, MemoryError):
        raise
    except Exception as error:
        if os.environ.get("MAESTRO_DEBUG"):
            raise
        hint = f"This is a bug in the pack at {call.command.FOLDER}. Set MAESTRO_DEBUG=1 to see where it is."
        raise Problem("pack_error", f"`{call.command.NAME}`: {type(error).__name__}: {error}", hint) from None
    return 0


def _flush() -> None:
    """The engine ends without Python's own flush."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()


def _forget_modules(folder: str, before: set[str]) -> None:
    """Unload a pack's modules, since another pack may have some of the same names."""
    for name in sys.modules.keys() - before:
        module = sys.modules[name]
        places = [getattr(module, "__file__", None) or "", *vars(module).get("__path__", ())]
        if any(place.startswith(f"{folder}/") for place in places):
            del sys.modules[name]
