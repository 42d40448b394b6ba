"""`pack add`, `pack update` and `pack remove`. All is checked and agreed to before anything is written."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Callable, Iterator, List

from maestroctl.errors import Refused, Setup, Usage, did_you_mean
from maestroctl.features.install import checks, hosts
from maestroctl.features.install.plan import Note, Plan
from maestroctl.features.sharing import locks, planning, rivals, sources
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import Project
from maestroctl.system.project import packs as homes
from maestroctl.verbs import packs
from maestroctl.verbs.context import Context
from maestroctl.verbs.packs import listing, review
from maestroctl.verbs.packs.review import Candidate
from maestroctl.verbs.setup import health, install

Ask = Callable[[List[Json]], None]  # is shown the packs whose code is new, and raises unless a person agrees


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
        for other in rivals.others(project, name):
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
    if not (verb.yes or verb.dry_run) and (
        new := [row for row, each in zip(rows, candidates) if _is_new(project, each)]
    ):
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


def _is_new(project: Project, candidate: Candidate) -> bool:
    old = locks.read(project, candidate.pack.name)
    return old is None or old.hash != candidate.lock.hash


def _facts(project: Project, candidate: Candidate) -> dict[str, Json]:
    """Its new lock, and for an update the old one and the files that differ from what was last offered."""
    name, old = candidate.pack.name, locks.read(project, candidate.pack.name)
    return {
        **listing.locked(name, candidate.pack.version, candidate.lock),
        "previous": old and listing.locked(name, "", old),
        "news": locks.news(project, name, candidate.fetched.files) if old else [],
    }


def _carried_out(
    context: Context, verb: packs.Changing, plan: Plan, name: str, executables: frozenset[str] = frozenset()
) -> dict[str, Json]:
    backup = None if verb.dry_run else planning.carry_out(plan, name, executables)
    try:
        plan.notes += checks.ignored(plan.project, plan.after)
    except GitFailed as failure:  # the pack itself is whole
        plan.notes.append(Note(f"{failure.message}.", failure.hint))
    return {
        "hosts": plan.after.hosts,
        "changes": [{"path": path, "did": change.did} for path, change in sorted(plan.changes.items())],
        "edited": plan.edited,
        "backed_up": plan.backups,
        "backup": backup,
        "notes": install.spelled_out(context, plan.notes),
    }


def _halted_runs(context: Context, verb: packs.Changing) -> dict[str, Note]:
    return {} if verb.dry_run else health.stale_runs(context)


def _report(context: Context, verb: packs.Changing, rows: list[Json], halted: dict[str, Note]) -> dict[str, Json]:
    notes = install.spelled_out(context, list(halted.values()))
    return {"ok": True, "dry_run": verb.dry_run, "packs": rows, "rebase": list(halted), "notes": notes}
