"""`install` and `uninstall`."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Iterator

from maestroctl import __version__
from maestroctl.errors import Setup, Usage, did_you_mean
from maestroctl.features.install import apply, catalog, checks, ci, hosts, package, planning, survey
from maestroctl.features.install.manifest import MANIFEST, Manifest
from maestroctl.features.install.plan import REMOVED, Note, Plan
from maestroctl.features.knowledge.sources import DEFAULT, GRAPH
from maestroctl.features.packs.manifest import is_newer
from maestroctl.features.sharing import locks
from maestroctl.features.sharing import planning as sharing
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import lock
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import Project, assets
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context
from maestroctl.verbs.setup import health


def install(context: Context, verb: setup.Install) -> dict[str, Json]:
    context = in_this_repository(context)
    project, shipped = context.project, catalog.Catalog(project=context.project)
    need_project(project)
    if verb.ci:
        ci.need_a_repository(project)
    with working_on(project):
        ours = survey.installed(project)
        is_classic = ours is None and survey.is_classic(project)
        before = ours or (survey.classic(project) if is_classic else Manifest())
        if is_newer(before.version) and not verb.downgrade:
            message = f"the project has Maestro {before.version}, and this is {__version__}"
            raise Setup("newer_install", message, "Use the project's own ./maestro, or add --downgrade.")
        plan = planning.install(project, shipped, before, _widened(project, shipped, before, verb))
        plan.start_off(GRAPH, DEFAULT.encode())
        plan.notes += _note_on_the_root(context)
        if is_classic and os.path.exists(project.path(MANIFEST)):
            plan.backups.append(MANIFEST)
        backup = None if verb.dry_run else apply.apply(plan)
        sharing.follow_hosts(plan, verb.dry_run)
    own = context if verb.dry_run else health.own_context(context)
    checked = {} if verb.dry_run else _afterwards(own, plan)
    steps = {host.name: host.next_step(plan.after.hooks) for host in hosts.named(project, plan.after.hosts)}
    if verb.ci:
        steps[verb.ci] = ci.next_step(project, plan.after.hosts)
    report = _report(own, plan, verb, backup)
    return {**report, "classic": is_classic, **checked, "next": steps, "command": own.command()}


def uninstall(context: Context, verb: setup.Uninstall) -> dict[str, Json]:
    project = context.project
    with working_on(project):
        before = survey.installed(project)
        if before is None:
            raise Setup("not_installed", f"this installer has put nothing in {project.root}", "Check the folder.")
        if verb.hosts or verb.pack or verb.stack or verb.hooks or verb.mcp or verb.ci:
            plan = planning.uninstall_some(project, before, _narrowed(before, verb))
        else:
            plan = planning.uninstall_all(project, before)
        backup = None if verb.dry_run else apply.apply(plan)
        sharing.follow_hosts(plan, verb.dry_run)
    return _report(context, plan, verb, backup)


@contextmanager
def working_on(project: Project) -> Iterator[None]:
    try:
        with lock.on_project(project.root):
            yield
    except OSError as error:
        message = f"{error.filename or project.root}: {error.strerror or error}"
        raise Setup("io_error", message, "Nothing is lost. Mend this, then run the same command again.") from None


def in_this_repository(context: Context) -> Context:
    """The context to install in. A repository inside a project is its own, unless that project's engine runs."""
    here = Project(os.getcwd()).repository()
    is_nested = here.startswith(f"{context.project.root}/") and os.path.exists(os.path.join(here, ".git"))
    if is_nested and "--root" not in context.program and not package.is_running(context.project):
        return Context(Project(here), context.program, context.tell)
    return context


def _note_on_the_root(context: Context) -> list[Note]:
    """Say where it installs. Typed in one folder of a monorepo, it may have been meant for only that."""
    root = context.project.root
    if "--root" in context.program or os.getcwd() == root:
        return []
    message = f"This installs in {root}, and not in {context.project.relative(os.getcwd())}/, where you are."
    return [Note(message, "To make this folder a project of its own, run the same command with `--root .` added.")]


def need_project(project: Project) -> None:
    """Refuse Maestro's source, and the home folder, whose ~/.claude and its like reach every project."""
    mistakes = {os.path.dirname(assets.PACKAGE): "Maestro's own source", os.path.expanduser("~"): "your home folder"}
    for folder, what in mistakes.items():
        if os.path.realpath(folder) == project.root:
            raise Setup("not_a_project", f"{project.root} is {what}", "Run this in your project, or give --root DIR.")


def _widened(project: Project, shipped: catalog.Catalog, before: Manifest, verb: setup.Install) -> Manifest:
    """What was chosen before, and what is asked for now."""
    packs = _names("pack", verb.pack, sorted({*shipped.packs, *locks.names(project)}), "there is no")
    stacks, some_stacks = _stacks(project, shipped, before, verb.stack)
    declined = set(before.declined_packs) - packs
    named = {*before.hosts, *verb.hosts}
    is_open = not verb.hosts and not (before.hosts and before.files)
    replacing = verb.replace_classic or before.unfinished == planning.REPLACE_CLASSIC
    return before.but(
        hosts=[host.name for host in hosts.every(project) if host.name in named or (is_open and host.is_in_use())],
        packs=sorted({*before.packs, *shipped.default_packs, *packs} & set(shipped.packs) - declined),
        declined_packs=sorted(declined),
        stacks=stacks,
        some_stacks=some_stacks,
        hooks=before.hooks or verb.hooks,
        mcp=before.mcp or verb.mcp,
        ci=verb.ci or before.ci,
        unfinished=planning.REPLACE_CLASSIC if replacing else planning.INSTALL,
    )


def _stacks(project: Project, shipped: catalog.Catalog, before: Manifest, given: list[str]) -> tuple[list[str], bool]:
    """The stacks to have, and whether they are chosen by name alone. They are if the first install names some."""
    had_all_unasked = bool(before.engine) and not before.some_stacks  # as a format 1 install has
    by_name = before.some_stacks or (bool(given) and (had_all_unasked or not before.files))
    stacks = {*_names("stack", given, shipped.stacks, "there is no"), *(() if had_all_unasked else before.stacks)}
    if not by_name:
        stacks |= survey.needed_stacks(project, shipped)
    return [name for name in shipped.stacks if name in stacks], by_name


def _narrowed(before: Manifest, verb: setup.Uninstall) -> Manifest:
    packs = _names("pack", verb.pack, before.packs, "the project has no")
    return before.but(
        hosts=sorted(set(before.hosts) - _names("host", verb.hosts, before.hosts, "the project has no")),
        packs=sorted(set(before.packs) - packs),
        declined_packs=sorted({*before.declined_packs, *packs}),
        stacks=sorted(set(before.stacks) - _names("stack", verb.stack, before.stacks, "the project has no")),
        some_stacks=before.some_stacks or bool(verb.stack),
        hooks=before.hooks and not verb.hooks,
        mcp=before.mcp and not verb.mcp,
        ci="" if verb.ci else before.ci,
        unfinished=before.unfinished or planning.INSTALL,
    )


def _names(noun: str, given: list[str], known: list[str], lack: str) -> set[str]:
    """The names that a flag gives. It may be repeated, list names with commas, or say `all`."""
    names = {name.strip() for value in given for name in value.split(",")}
    for name in sorted(names - {"all", *known}):
        hint = f"The {noun}s are: {', '.join(known)}." if known else f"There are no {noun}s."
        raise Usage("usage", f"{lack} {noun} {show(name)}{did_you_mean(name, known)}", hint)
    return set(known) if "all" in names else names


def _afterwards(context: Context, plan: Plan) -> dict[str, Json]:
    """Validates every workflow, and adds to the notes whatever the user has to see to."""
    workflows = health.Workflows(context)
    stale = health.stale_runs(context)
    if not plan.after.hosts:
        plan.notes.append(checks.no_host())
    plan.notes += [*checks.engine(plan.project, plan.after), *notes_on_git(plan), *workflows.faults(), *stale.values()]
    return {"workflows": workflows.counts(), "rebase": list(stale)}


def notes_on_git(plan: Plan) -> list[Note]:
    try:
        return list(checks.ignored(plan.project, plan.after))
    except GitFailed as failure:  # what was laid down is whole all the same
        return [Note(f"{failure.message}.", failure.hint)]


def spelled_out(context: Context, notes: list[Note]) -> list[Json]:
    return [{"message": note.message, "cure": context.spell_out(note.cure)} for note in notes]


def _report(context: Context, plan: Plan, verb: setup.Choosing, backup: str | None) -> dict[str, Json]:
    before, after = plan.before, plan.after
    return {
        "ok": True,
        "dry_run": verb.dry_run,
        "root": context.project.root,
        "version": after.version or None,
        "previous_version": before.version or None,
        **{key: getattr(after, key) for key in ("hosts", "packs", "stacks", "hooks", "mcp")},
        "ci": after.ci or None,
        **outcome(context, plan, backup),
    }


def outcome(context: Context, plan: Plan, backup: str | None) -> dict[str, Json]:
    """What a plan has changed, kept and backed up, as a reply has it."""
    changes = {path: REMOVED for path in plan.cleared if not any(f"{p}/".startswith(f"{path}/") for p in plan.changes)}
    if plan.removes_folder:
        changes[f"{package.FOLDER}/"] = REMOVED
    changes.update({path: change.did for path, change in plan.changes.items()})
    return {
        "changes": [{"path": path, "did": did} for path, did in sorted(changes.items())],
        "edited": plan.edited,
        "backed_up": plan.backups,
        "backup": backup,
        "notes": spelled_out(context, plan.notes),
    }
