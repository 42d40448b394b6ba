"""The `pack` verbs. All is checked and agreed to before anything is written."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager, suppress
from typing import Callable, Iterator, List

from maestroctl.errors import Refused, Setup, Usage, did_you_mean
from maestroctl.features.install import hosts
from maestroctl.features.install.plan import Note, Plan
from maestroctl.features.packs import manifest
from maestroctl.features.packs.manifest import NAME, Pack
from maestroctl.features.sharing import locks, planning, sources, starter
from maestroctl.features.sharing.parts import Parts, other_packs, taken_names, taken_words
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files
from maestroctl.system.project import Project
from maestroctl.system.project import packs as homes
from maestroctl.system.project.packs import PACKS
from maestroctl.verbs import packs, registry
from maestroctl.verbs.context import Context
from maestroctl.verbs.packs import review
from maestroctl.verbs.packs.review import Candidate
from maestroctl.verbs.setup import health, install

Ask = Callable[[List[Json]], None]  # is shown the packs whose code is new, and raises unless a person agrees


def new(context: Context, verb: packs.New) -> dict[str, Json]:
    name, folder = verb.name, os.path.abspath(verb.into or verb.name)
    if not re.fullmatch(NAME.pattern, name):
        raise verb.misuse(f"a pack's name must be {NAME.expected}, not {show(name)}")
    if name in registry.reserved_words():
        raise verb.misuse(f"`{name}` is a verb of the engine, so no pack may be called that")
    written, project = starter.files(name), context.project
    parts = Parts(name, written)
    if not parts.workflows:
        raise verb.misuse(f"no workflow may be called `{name}`")
    for fault in (*taken_words(project, Pack(name=name)), *taken_names(project, name, parts)):
        raise Setup("name_taken", fault, "Choose another name.")
    if os.path.lexists(folder) and not (os.path.isdir(folder) and set(os.listdir(folder)) <= {".git"}):
        raise Setup("in_the_way", f"{folder} is there already, and is no empty folder", "Name another with --into.")
    is_own = os.path.realpath(os.path.dirname(folder)) == os.path.realpath(project.path(PACKS))
    if is_own and os.path.basename(folder) != name:
        raise verb.misuse(f"in {PACKS}/, the folder must have the pack's name, `{name}`")
    for path, data in written.items():
        files.write_durably(f"{folder}/{path}", data, mode=0o755 if path.endswith(".sh") else None)
    near = os.path.relpath(folder)
    near = near if near.startswith(".") else f"./{near}"
    then = ["install"] if is_own else ["pack", "add", near]
    steps = [context.command("test", f"{near}/workflows"), context.command(*then)]
    return {"ok": True, "name": name, "folder": folder, "files": sorted(written), "next": steps}


def add(context: Context, verb: packs.Add, ask: Ask) -> dict[str, Json]:
    project = context.project
    install.need_project(project)
    candidate = review.fetch(project, sources.parse(project, verb.source))
    name, folder = candidate.pack.name, locks.folder(candidate.pack.name)
    if locks.read(project, name) not in (None, candidate.lock):
        hint = "`maestroctl pack update` moves its lock. For another source, remove it first."
        raise Setup("already_added", f"the project has the pack `{name}` already", hint)
    if name in homes.own(project) or os.path.islink(project.path(folder)):
        raise Setup("in_the_way", f"{folder} is your own", "Nothing was changed. Move it, or use it as it is.")
    return _lay_down(context, verb, [candidate], ask)


def update(context: Context, verb: packs.Update, ask: Ask) -> dict[str, Json]:
    project, candidates = context.project, []
    named, at, ref = (verb.name or "").partition("@")
    for name in locks.names(project) if verb.name is None else [_added(project, named)]:
        if not (lock := locks.read(project, name)):
            raise Setup("bad_lock", f"the pack `{name}` has no lock", "Add it again with `maestroctl pack add`.")
        candidates.append(review.fetch(project, sources.Source(lock.source, ref if at else lock.ref), name))
    return _lay_down(context, verb, candidates, ask)


def remove(context: Context, verb: packs.Remove) -> dict[str, Json]:
    project = context.project
    with _working_on(project, verb):
        name = _added(project, verb.name)
        for other in other_packs(project, name):
            if name in other.requires.packs:
                message = f"the pack `{other.name}` requires `{name}`"
                raise Refused("pack_required", message, "Nothing was changed. Remove that one first.")
        halted_before = _halted_runs(context, verb)
        row = {"name": name, **_carried_out(context, verb, planning.removal(project, name), name)}
    halted = _halted_runs(context, verb)
    for slug in halted.keys() - halted_before.keys():
        message = f"The run `{slug}` is halted, since it needs the pack `{name}`."
        halted[slug] = Note(message, "To carry on, add the pack again with `maestroctl pack add`.")
    return _report(context, verb, [row], halted)


def _added(project: Project, name: str) -> str:
    if name not in (known := locks.names(project)):
        message = f"`pack add` has added no pack {show(name)} here{did_you_mean(name, known)}"
        raise Usage("usage", message, "`maestroctl pack list` shows what there is.")
    return name


@contextmanager
def _working_on(project: Project, verb: packs.Changing) -> Iterator[None]:
    with install.working_on(project):
        if not verb.dry_run:
            planning.recover(project)
        yield


def _lay_down(context: Context, verb: packs.Fetching, candidates: list[Candidate], ask: Ask) -> dict[str, Json]:
    project = context.project
    with review.rehearsal(project, candidates) as stage:
        rows = [{**_facts(project, each), **review.check(project, stage, each)} for each in candidates]
    new = [row for row in rows if not row["previous"] or row["previous"]["hash"] != row["hash"]]
    if new and not (verb.yes or verb.dry_run):
        ask(new)
    with _working_on(project, verb):
        plans = [planning.lay_down(project, each.pack.name, each.fetched.files, each.lock) for each in candidates]
        for row, each, plan in zip(rows, candidates, plans):
            if len(plans) > 1:  # the pack before may have changed a settings file that both have entries in
                plan = planning.lay_down(project, each.pack.name, each.fetched.files, each.lock)
            plan.notes += _note_on_opencode(plan, each)
            row.update(_carried_out(context, verb, plan, each.pack.name, each.fetched.executables))
    return _report(context, verb, rows, _halted_runs(context, verb))


def _note_on_opencode(plan: Plan, candidate: Candidate) -> list[Note]:
    """OpenCode's rules for subagents are written by `install`, from the manifests of the packs that it finds."""
    commands = (each for family in candidate.pack.families().values() for each in family.commands.values())
    has_rules = any(each.person or each.person_flags or each.resumes or "force" in each.properties for each in commands)
    if not (has_rules and plan.changes and hosts.OpenCode.name in plan.after.hosts):
        return []
    return [Note("The pack keeps some calls for a person.", "Run `maestroctl install`, so that OpenCode knows them.")]


def _facts(project: Project, candidate: Candidate) -> dict[str, Json]:
    """Its new lock, and for an update the old one and the files that differ from what was last offered."""
    name, old = candidate.pack.name, locks.read(project, candidate.pack.name)
    return {
        **_locked(name, candidate.pack.version, candidate.lock),
        "previous": old and _locked(name, "", old),
        "news": locks.news(project, name, candidate.fetched.files) if old else [],
    }


def _carried_out(
    context: Context, verb: packs.Changing, plan: Plan, name: str, executables: frozenset[str] = frozenset()
) -> dict[str, Json]:
    backup = None if verb.dry_run else planning.carry_out(plan, name, executables)
    plan.notes += install.notes_on_git(plan)
    return {"hosts": plan.after.hosts, **install.outcome(context, plan, backup)}


def _halted_runs(context: Context, verb: packs.Changing) -> dict[str, Note]:
    return {} if verb.dry_run else health.stale_runs(context)


def _report(context: Context, verb: packs.Changing, rows: list[Json], halted: dict[str, Note]) -> dict[str, Json]:
    notes = install.spelled_out(context, list(halted.values()))
    return {"ok": True, "dry_run": verb.dry_run, "packs": rows, "rebase": list(halted), "notes": notes}


def listing(context: Context, verb: packs.List) -> dict[str, Json]:
    project = context.project
    rows = [_row(project, name) for name in locks.names(project)]
    return {"packs": rows, "own": list(homes.own(project)), "shipped": list(homes.shipped())}


def _locked(name: str, version: str, lock: locks.Lock | None) -> dict[str, Json]:
    """The fields with which every reply names a pack."""
    values = {key: getattr(lock, key, "") or None for key in locks.Lock._fields}
    return {"name": name, "version": version or None, **values}


def _row(project: Project, name: str) -> dict[str, Json]:
    """A pack whose lock cannot be read has an `error`, and hides no other."""
    version = ""
    with suppress(Setup):
        version = manifest.load(project.path(locks.folder(name))).version
    try:
        lock, work = locks.read(project, name), locks.offered(project, name).unfinished
        matches = bool(lock and lock.hash == locks.content_hash(locks.files_now(project, name)))
        error = "a change to it was cut off, or its lock is lost; run that command again" if work or not lock else None
        found = {"matches": matches, "changed": locks.differences(project, name), "error": error}
    except Setup as problem:
        lock, found = None, {"matches": False, "changed": [], "error": problem.message}
    except OSError as problem:
        lock, found = None, {"matches": False, "changed": [], "error": f"{problem.filename}: {problem.strerror}"}
    return {**_locked(name, version, lock), **found}
