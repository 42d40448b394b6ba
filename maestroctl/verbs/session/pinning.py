"""Compile workflows from their files, pin them, and notice when a pinned one has been edited.

This is the slow path. It leaves a stamp of the files that it read, and `session` comes here only when one differs.
A thousand runs may come here for one workflow, so each slow step remembers its latest answers. No `Flow` is changed.
"""

from __future__ import annotations

import json
import os
import re
from functools import lru_cache
from typing import Callable, NamedTuple

from maestroctl import __version__
from maestroctl.core.run import ledger
from maestroctl.core.run.state import State
from maestroctl.core.workflow import definition, pin
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.findings import Finding
from maestroctl.core.workflow.model import Flow
from maestroctl.core.workflow.read import read_value
from maestroctl.errors import Invalid, Setup, Usage, did_you_mean
from maestroctl.features.packs import code, manifest
from maestroctl.features.probes import wanted
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import clip, show
from maestroctl.system import files
from maestroctl.system.project import Project, attachments, packs
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.wording import first_few, first_of

_REMEMBERED = 32


class Compiled(NamedTuple):
    flow: Flow
    pin: str
    definition: bytes
    sources: dict[str, str | None]
    warnings: list[str]


def find_workflow(context: Context, name: str) -> str:
    library = Library(context.project)
    file = library.find_typed(name)
    if file is None:
        known = library.names()
        message = f"there is no workflow `{clip(name, 200)}`{did_you_mean(name, known)}"
        raise Setup("no_workflow", message, "Give a file's path, or the name of one in .maestro/workflows/.")
    return file


def describe(library: Library, finding: Finding) -> str:
    return str(finding._replace(file=library.from_here(finding.file)))


def compile_file(context: Context, file: str) -> Compiled:
    """Compile a workflow for a run to pin. Raises Invalid."""
    return _compile(Library(context.project), file)


def check_routes(project: Project, compiled: Compiled) -> None:
    """Raise Setup for a slip in the routes that a workflow reads. Its run would take the default model in silence."""
    for pack in sorted(set(re.findall(r"\$\{config\.([\w-]+)\.routes\.", compiled.definition.decode()))):
        if (folder := packs.every(project).get(pack)) and (declared := manifest.load(folder).routes):
            wanted.routes(project, {pack: declared.roles})


def _compile(library: Library, file: str) -> Compiled:
    flow, findings = compile_flow(file, library)
    lines = [describe(library, finding) for finding in findings]
    if flow is None:
        errors = [line for line, finding in zip(lines, findings) if finding.level == "error"]
        raise Invalid(f"the workflow has errors: {first_of(errors)}", lines)
    flow.code = code.hashes(flow, library)
    return _compiled(flow, library.sources, lines)


def _compiled(flow: Flow, sources: dict[str, str | None], warnings: list[str]) -> Compiled:
    return Compiled(*_as_read_back(flow), sources, warnings)


@lru_cache(_REMEMBERED)
def _as_read_back(flow: Flow) -> tuple[Flow, str, bytes]:
    """The run uses what it will read back later, not the compiler's own objects."""
    text = definition.dumps(flow)
    return definition.loads(text), pin.pin_of(flow), text.encode()


class _Workflow:
    """What a workflow's files compile to. That is worked out again once one of them differs."""

    def __init__(self, project: Project, file: str) -> None:
        self._project, self._file = project, file
        self._latest: tuple[dict[str, str | None], Compiled | Invalid] | None = None

    def now(self) -> Compiled | Invalid:
        if (latest := self._latest) is None or not Library(self._project).still_has(latest[0]):
            library = Library(self._project)
            try:
                latest = library.sources, _compile(library, self._file)
            except Invalid as invalid:
                latest = library.sources, invalid
            self._latest = latest
        return latest[1]


_workflow = lru_cache(_REMEMBERED)(_Workflow)
_changes = lru_cache(_REMEMBERED)(pin.changes)


def read_pinned(store: RunStore, state: State, name: str | None = None) -> Flow | None:
    """The run's definition, or an earlier one. None if its file is missing, or does not mean what was pinned."""
    return _flow_in(files.read_bytes(store.pinned_path(state, name)) or b"", name or state.pin)


@lru_cache(_REMEMBERED)
def _flow_in(data: bytes, name: str) -> Flow | None:
    try:
        flow = Flow.load(json.loads(data))
        return flow if pin.pin_of(flow) == name else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):  # any JSON at all may be in it
        return None


def pinned_flows(store: RunStore, state: State) -> Callable[[str], Flow | None]:
    """Each definition that the run has had, by its pin, read once."""
    return lru_cache(None)(lambda name: read_pinned(store, state, name))


def save_pinned(store: RunStore, state: State, compiled: Compiled) -> None:
    """Save a definition, before the ledger that names it is saved, and under its lock."""
    attachments.save(store, state, ledger.pinned_name(state.pin), compiled.definition)
    attachments.save_own_workflow(store, state)
    _stamp(store, state, compiled)


def _stamp(store: RunStore, state: State, compiled: Compiled) -> None:
    data = files.read_bytes(store.pinned_path(state)) or b""
    by_lines = data.replace(b"\r\n", b"\n") == compiled.definition  # a formatter may have been over it
    key = [__version__, state.pin, state.keeps_pin, files.fingerprint(data)]
    store.cache("stamp", {"key": key, "sources": compiled.sources, "by_lines": by_lines})


def edits(context: Context, store: RunStore, state: State) -> tuple[Compiled | None, list[str]]:
    """The workflow that the run would go on with, and how that differs from the pinned one."""
    if state.keeps_pin:
        return _as_pinned(context, store, state)
    compiled = _workflow(context.project, state.workflow).now()
    if isinstance(compiled, Invalid):
        return None, [compiled.message]
    if compiled.pin == state.pin:
        return compiled, []
    if compiled.flow.code and (bare := _without_code(compiled.flow)).pin == state.pin:
        return bare._replace(sources=compiled.sources, warnings=compiled.warnings), []
    pinned = read_pinned(store, state)
    return compiled, ([*_changes(pinned, compiled.flow)] if pinned else []) or [f"{state.workflow} changed"]


def _as_pinned(context: Context, store: RunStore, state: State) -> tuple[Compiled | None, list[str]]:
    """The pinned definition, and what it lacks. It has only the hash of a pack's code, so that must still be here."""
    flow, library = read_pinned(store, state), Library(context.project)
    if flow is None:
        return None, [f"{state.folder}/{ledger.pinned_name(state.pin)} is missing, or has been edited"]
    present = code.hashes(flow, library) if flow.code else {}
    lost = [pack for pack, pinned in flow.code.items() if present.get(pack) != pinned]
    return _compiled(flow, library.sources, []), [f"the code of the pack `{pack}` changed" for pack in lost]


def kept(context: Context, store: RunStore, state: State) -> Compiled:
    """The pinned definition. Raises Setup unless a run can go on with it."""
    compiled, lacks = _as_pinned(context, store, state)
    if compiled is None or lacks:
        message = f"`{state.slug}` cannot stay on the definition that it pinned: {'; '.join(lacks)}"
        rebase = f"`maestroctl rebase --slug {state.slug}`"
        raise Setup("workflow_changed", message, f"Put that back as it was, or take today's files with {rebase}.")
    return compiled


@lru_cache(_REMEMBERED)
def _without_code(flow: Flow) -> Compiled:
    """The workflow as a run of format 1 has pinned it."""
    bare = flow.copy()
    bare.code = {}
    return _compiled(bare, {}, [])


def unedited(context: Context, store: RunStore, state: State) -> Compiled:
    """The workflow to go on with. Raises Setup unless that is what the run has pinned. It writes nothing."""
    if state.keeps_pin:
        return kept(context, store, state)
    compiled, changes = edits(context, store, state)
    if compiled is None or changes:
        listed = "; ".join(first_few(changes, 8))
        rebase, restart = (f"`maestroctl {verb} --slug {state.slug}" for verb in ("rebase", "reset"))
        ways = f"carry on under the edit with {rebase}`, or start over with {restart} --all`"
        if compiled is None:
            ways = "mend the workflow. If its file has moved, give rebase the new path as --workflow"
        hint = (
            f"Undo the edit, or switch back to the run's branch. Else finish on the pinned workflow with {rebase} "
            f"--keep`, or {ways}. `maestroctl rebase --all`, also with --keep, takes every halted run."
        )
        raise Setup("workflow_changed", f"the workflow has changed since `{state.slug}` pinned it: {listed}", hint)
    return compiled


def verify(context: Context, store: RunStore, state: State) -> Flow:
    """The pinned flow, if the files still mean the same."""
    compiled = unedited(context, store, state)
    pinned = read_pinned(store, state)
    if pinned is None:
        os.makedirs(os.path.dirname(store.pinned_path(state)), exist_ok=True)
        files.write_whole(store.pinned_path(state), compiled.definition)
    _stamp(store, state, compiled)
    return pinned or compiled.flow


def given_inputs(flow: Flow, slug: str, pairs: list[str]) -> dict[str, Json]:
    """The values of --input flags."""
    given: dict[str, Json] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not name:
            raise Setup("bad_input", f"--input takes NAME=VALUE, not {show(pair)}", "Put = after the input's name.")
        if name == "slug" and text != slug:
            raise Setup("bad_input", "the input `slug` is the run's name, and cannot be set", "Use --slug alone.")
        declared = flow.workflow.inputs.get(name)
        value = _as_list(text) if declared and declared.type == "list" else text
        if given.setdefault(name, value) != value:
            raise Usage("bad_input", f"the input `{name}` is given twice", "Give it once.")
    given.pop("slug", None)
    return given


def _as_list(text: str) -> Json:
    """A list may be typed as in a workflow file, without JSON's quotes. Anything else is left to be refused."""
    try:
        return jsontext.decode(text)
    except ValueError:
        return read_value(text) if text.lstrip().startswith("[") else text
