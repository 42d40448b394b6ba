"""The plans of `install` and `uninstall`.

Where a name is both the user's and ours, whatever depends on it is held back, so that no pipeline is half of each.
"""

from __future__ import annotations

import posixpath
from pathlib import Path
from posixpath import basename

from maestroctl import __version__
from maestroctl.errors import Setup
from maestroctl.features.install import desired_files, hosts, package
from maestroctl.features.install.catalog import CORE, LEAD_SKILL, Catalog
from maestroctl.features.install.desired_files import Item
from maestroctl.features.install.manifest import Manifest
from maestroctl.features.install.plan import Note, Plan
from maestroctl.syntax import yaml
from maestroctl.syntax.values import dig, walk
from maestroctl.system.project import WORKFLOWS, Project
from maestroctl.system.project.library import SUFFIXES, is_workflow_name
from maestroctl.wording import listed

INSTALL, REPLACE_CLASSIC, UNINSTALL = "install", "install --replace-classic", "uninstall"


def install(project: Project, catalog: Catalog, before: Manifest, choice: Manifest) -> Plan:
    plan = Plan(project, before, choice)
    wanted = desired_files.of(project, catalog, choice)
    plan.after.version = __version__
    if package.is_running(project) and package.ARCHIVE in before.files:
        plan.hold(package.ARCHIVE)  # it cannot vouch for itself
    else:
        plan.offer(package.ARCHIVE, package.ours(), insist=True)
    plan.remove_engine_folder()
    _clear_classic(plan, catalog, wanted.items)
    shipped = {path: data for item in desired_files.everything(project, catalog) for path, data in item.files.items()}
    items = _without_clashes(plan, catalog, wanted.items, shipped)
    for item in items:
        for path, data in item.files.items():
            plan.offer(path, data, insist=item.kind == desired_files.LAUNCHER)
    plan.withdraw_the_rest(set(shipped))
    held = [item for item in wanted.items if item not in items and item.files.keys() & plan.after.files]
    plan.set_entries([*(entry for item in (*items, *held) for entry in item.settings), *wanted.wiring])
    plan.after.classic = [path for path in before.classic if plan.is_there(path) and path not in plan.after.files]
    return plan


def uninstall_all(project: Project, before: Manifest) -> Plan:
    plan = Plan(project, before, Manifest(unfinished=UNINSTALL))
    plan.withdraw_the_rest(set())
    plan.set_entries([])
    plan.remove_engine_folder()
    return plan


def uninstall_some(project: Project, before: Manifest, choice: Manifest) -> Plan:
    """A plan that only removes. What is to stay is judged by the project's own engine, whichever this one is."""
    plan = Plan(project, before, choice)
    plan.after.unfinished = before.unfinished
    with package.installed_assets(project) as home:
        if home is None:
            message = "the project's engine is older than this one, or is damaged"
            raise Setup("bad_engine", message, "Run `maestroctl install` first, or use the project's own ./maestro.")
        catalog = Catalog(home, project)
        staying, shipped = desired_files.of(project, catalog, choice), desired_files.everything(project, catalog)
    for path in (package.ARCHIVE, *_paths(staying.items)):
        plan.hold(path)
    plan.withdraw_the_rest(_paths(shipped))
    places = {entry.place for entry in (*staying.wiring, *(e for item in staying.items for e in item.settings))}
    plan.set_entries([entry for entry in before.settings if entry.place in places], only_remove=True)
    return plan


def _paths(items: list[Item]) -> set[str]:
    return {path for item in items for path in item.files}


def _clear_classic(plan: Plan, catalog: Catalog, items: list[Item]) -> None:
    """Clear away what starts or drives the classic engine, and, if asked, whatever else of it is in our way."""
    classic = plan.before.classic
    leads = [skill.name for skill in catalog.skills if skill.pack == CORE and skill.name.startswith(LEAD_SKILL)]
    leaving = [item.path for item in items if item.kind == desired_files.WRAPPER]
    for host in hosts.named(plan.project, plan.after.hosts):
        leaving += [path for lead in leads for path in host.places_of(lead)]
    if plan.work == REPLACE_CLASSIC:
        leaving += [item.path for item in items]
        leaving += [path for pack in (CORE, *plan.after.packs) for path in _names_used(catalog, pack)]
    leaving = [path for path in dict.fromkeys(leaving) if path in classic and plan.is_there(path)]
    for path in _with_callers(plan.project, leaving, classic):
        plan.clear(path)


def _without_clashes(plan: Plan, catalog: Catalog, items: list[Item], shipped: dict[str, bytes]) -> list[Item]:
    """The items to offer."""
    theirs = [item for item in items if item.kind != desired_files.LAUNCHER and _is_theirs(plan, item)]
    losing: list[Item] = []
    for pack in (CORE, *plan.after.packs):
        pipeline = [item for item in items if item.pack == pack and _is_part_of_pipeline(item)]
        rivals = [path for path in _names_used(catalog, pack) if plan.is_foreign(path, shipped.get(path))]
        rivals += [item.path for item in pipeline if item in theirs and item.path in plan.before.classic]
        if not rivals:
            continue
        if set(rivals) & set(plan.before.classic):  # a classic pipeline is never mixed with ours
            what = f"the pack `{pack}` is" if pack else "the core workflows are"
        else:
            pipeline = _depending_on(catalog, rivals, pipeline)
            names = [basename(item.path) for item in pipeline if is_workflow_name(basename(item.path))]
            what = f"our {listed(names)} {'is' if len(names) == 1 else 'are'}"
        losing += pipeline
        outcome = "updated" if _hold_back(plan, pipeline, shipped) else "installed"
        plan.notes.append(_theirs_note(plan, list(dict.fromkeys(rivals)), f"{what} not {outcome}"))
    plan.notes += [_theirs_note(plan, [item.path], "ours is not installed") for item in theirs if item not in losing]
    return [item for item in items if item not in losing and item not in theirs]


def _hold_back(plan: Plan, pipeline: list[Item], shipped: dict[str, bytes]) -> bool:
    """Leave these at the version that they have, if any. That may still use files that are no longer shipped."""
    installed = _paths(pipeline) & plan.before.files.keys()
    retired = plan.before.files.keys() - {package.ARCHIVE, *shipped} if installed else set()
    for path in filter(plan.is_there, installed | retired):
        plan.hold(path)
    return bool(installed)


def _is_theirs(plan: Plan, item: Item) -> bool:
    return plan.is_foreign(*next(iter(item.files.items())))


def _theirs_note(plan: Plan, paths: list[str], outcome: str) -> Note:
    are = f"{listed(paths)} {'is' if len(paths) == 1 else 'are'}"
    if set(paths) <= set(plan.before.classic):
        cure = "To back up the classic files and have ours, install again with --replace-classic."
        return Note(f"{are} from the classic install, so {outcome}.", cure)
    return Note(f"{are} your own, so {outcome}.", "To have ours, rename yours and install again.")


def _is_part_of_pipeline(item: Item) -> bool:
    """Whether a clash can hold an item back. The core's skills and roles serve any workflow, so they never are."""
    return item.pack != CORE or item.kind == desired_files.WORKFLOW


def _names_used(catalog: Catalog, pack: str) -> list[str]:
    """Every path at which a file of the user's would take the place of a workflow that the pack has or calls."""
    shipped = {_stem(each.file): each for each in catalog.workflows if is_workflow_name(each.file)}
    names = [name for name, each in shipped.items() if each.pack == pack]
    for name in names:
        names += sorted(_calls(shipped[name].data) & shipped.keys() - set(names))
    return [f"{WORKFLOWS}/{name}{suffix}" for name in names for suffix in SUFFIXES]


def _depending_on(catalog: Catalog, rivals: list[str], items: list[Item]) -> list[Item]:
    """The workflows among `items` that have a rival's name or call it, directly or not, and their tests."""
    called = {_stem(each.file): _calls(each.data) for each in catalog.workflows if is_workflow_name(each.file)}
    names = [_stem(path) for path in rivals]
    for name in names:
        names += [caller for caller in called if name in called[caller] and caller not in names]
    files = {*names, *(f"{name}.test" for name in names)}
    return [item for item in items if item.kind == desired_files.WORKFLOW and _stem(item.path) in files]


def _with_callers(project: Project, leaving: list[str], classic: list[str]) -> list[str]:
    """These, and every classic workflow or test that uses one of them, directly or not."""
    files = {path: Path(project.path(path)) for path in classic if path.startswith(f"{WORKFLOWS}/")}
    called = {path: _calls(file.read_bytes()) for path, file in files.items() if file.is_file()}
    found = list(leaving)
    for gone in found:
        found += [path for path in called if gone in files and _stem(gone) in called[path] and path not in found]
    return found


def _calls(data: bytes) -> set[str]:
    """The workflows that a file names. It need not be valid here, as a classic one often is not."""
    try:
        named = [dig(part, ["workflow"]) for part in walk(yaml.load(data.decode()))]
    except (yaml.YamlError, UnicodeDecodeError):
        return set()
    return {_stem(name) for name in named if isinstance(name, str)}


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return posixpath.splitext(name)[0] if name.endswith(SUFFIXES) else name
