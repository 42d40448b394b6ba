"""Plans for an added pack, made with the installer's rules, and how they are carried out.

The order: a manifest that says `unfinished`; the pack's folder, as a whole; the hosts' files; the lock; the manifest.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Collection

from maestroctl.errors import Setup
from maestroctl.features.install import apply, content, desired_files, hosts, package, survey
from maestroctl.features.install.manifest import Entry, Manifest
from maestroctl.features.install.plan import ADDED, REMOVED, UPDATED, Change, Note, Plan
from maestroctl.features.sharing import locks
from maestroctl.features.sharing.locks import Lock
from maestroctl.features.sharing.parts import Parts
from maestroctl.system import files
from maestroctl.system.project import Project
from maestroctl.system.project.packs import LOCK, MANIFEST, OFFERED, PACKS
from maestroctl.wording import listed

_KEEP_LF = {".gitattributes": b"* text=auto eol=lf\n"}  # no shell runs a script that git has given CRLF


def lay_down(project: Project, name: str, stock: dict[str, bytes], lock: Lock) -> Plan:
    """The plan of `pack add` and `pack update`."""
    before, folder = locks.offered(project, name), locks.folder(name)
    plan = Plan(project, before, before.but(hosts=_hosts(project, before), unfinished="pack update"))
    for file, data in {**stock, **_KEEP_LF}.items():
        plan.offer(f"{folder}/{file}", data)
    edits = {file: data for file, data in locks.files_now(project, name).items() if f"{folder}/{file}" in plan.edited}
    _offer_to_hosts(plan, Parts(name, {**stock, **edits}))
    if (old := locks.read(project, name)) != lock:
        plan.changes[folder + LOCK] = Change(UPDATED if old else ADDED, lock.text())
    return plan


def follow_hosts(install: Plan, dry_run: bool) -> None:
    """Give the hosts of an install each added pack's skills and roles, and add that to its report. No lock moves."""
    project = install.project
    for name in locks.names(project) if install.after.files else ():
        try:
            plan = _for_hosts(project, name, install.after.hosts)
        except Setup as problem:
            install.notes.append(Note(f"The pack `{name}` was left as it is: {problem.message}.", problem.hint))
            continue
        if not dry_run and (backup := carry_out(plan, name)):
            plan.notes.append(Note(f"{listed(plan.backups)} went to {backup}/."))
        install.changes = {**plan.changes, **install.changes}
        install.edited += plan.edited
        install.notes += plan.notes


def _for_hosts(project: Project, name: str, chosen: list[str]) -> Plan:
    before, folder = locks.offered(project, name), locks.folder(name)
    if before.unfinished or not os.path.isfile(project.path(folder, MANIFEST)):
        raise Setup("bad_pack", "it is not whole", "`maestroctl pack list` says more.")
    plan = Plan(project, before, before.but(hosts=chosen))
    for path in before.files:
        if path.startswith(f"{folder}/"):
            plan.hold(path)
    _offer_to_hosts(plan, Parts(name, locks.files_now(project, name)))
    return plan


def removal(project: Project, name: str) -> Plan:
    """The plan of `pack remove`. An edited pack.yaml would keep the folder a pack, so that goes to a backup."""
    before, folder = locks.offered(project, name), locks.folder(name)
    plan = Plan(project, before, Manifest(unfinished="pack remove"))
    if plan.is_there(path := f"{folder}/{MANIFEST}"):
        if plan.digest(path) not in before.files.get(path, ()):
            plan.backups.append(path)
        plan.changes[path] = Change(REMOVED)
    plan.withdraw_the_rest(set())
    plan.set_entries([])
    if plan.is_there(folder + LOCK):
        plan.changes[folder + LOCK] = Change(REMOVED)
    return plan


def _hosts(project: Project, before: Manifest) -> list[str]:
    """The hosts of the install. With none, those that the pack has had, and those that `install` would find."""
    if (installed := survey.installed(project)) and installed.hosts:
        return installed.hosts
    return [host.name for host in hosts.every(project) if host.name in before.hosts or host.is_in_use()]


def _offer_to_hosts(plan: Plan, parts: Parts) -> None:
    """Offer the skills and roles, and withdraw whatever the plan has then not offered."""
    chosen = hosts.named(plan.project, plan.after.hosts)
    settings: list[Entry] = []
    # `run` needs no host, and finds skills in the folder that most share.
    readers = chosen or [hosts.Codex(plan.project)]
    for item in (*desired_files.skill_items(parts.skills, readers), *desired_files.role_items(parts.roles, chosen)):
        if plan.is_foreign(*next(iter(item.files.items()))):
            plan.notes.append(Note(f"{item.path} is your own, so the pack's is not installed."))
            continue
        settings += item.settings
        for path, data in item.files.items():
            plan.offer(path, data)
    cure = "Mend it, then run `maestroctl install`."
    plan.notes += [Note(f"{fault}, so no host has it.", cure) for fault in parts.faults]
    plan.withdraw_the_rest(set())
    plan.set_entries(settings)


def carry_out(plan: Plan, name: str, executables: Collection[str] = ()) -> str | None:
    """Make the plan's changes. Returns the folder of the backups, if it made any."""
    project, folder = plan.project, locks.folder(name)
    backup = apply.begin(plan, folder + OFFERED)
    inside = {path: change for path, change in plan.changes.items() if path.startswith(f"{folder}/")}
    if inside:
        _replace_folder(project, name, inside, executables)
    for path, change in plan.changes.items():
        if path not in inside:
            apply.change(project, path, change)
    if plan.after.files:
        apply.save(project, plan.after, folder + OFFERED)
    else:
        apply.change(project, folder + OFFERED, Change(REMOVED))
    return backup


def _replace_folder(project: Project, name: str, changes: dict[str, Change], executables: Collection[str]) -> None:
    """Change a copy of the folder and put that in its place, so that no command meets half of each version."""
    folder, work = locks.folder(name), Project(project.path(_workplace(name)))
    real, draft = project.path(folder), work.path(folder)
    files.make_durably(os.path.dirname(draft))
    files.write_whole(work.path(".gitignore"), b"*\n")
    if os.path.isdir(real):
        shutil.copytree(real, draft, symlinks=True, copy_function=_copy_durably)
    for path, change in changes.items():
        apply.change(work, path, change)
        if change.did != REMOVED and path[len(folder) + 1 :] in executables and not content.is_script(change.data):
            os.chmod(work.path(path), 0o755)
    if os.path.lexists(real):
        os.rename(real, work.path("old"))
    if os.path.isdir(draft):
        os.rename(draft, real)
    files.sync(project.path(PACKS))
    _discard(project, name)


def recover(project: Project) -> None:
    """Put back each folder that a kill has left aside, and remove the drafts."""
    for name in locks.names(project):
        work, real = project.path(_workplace(name)), project.path(locks.folder(name))
        if os.path.lexists(f"{work}/old") and not os.path.lexists(real):
            os.rename(f"{work}/old", real)
        _discard(project, name)


def _discard(project: Project, name: str) -> None:
    """Remove the workplace. The old folder loses its name first, so that half of it is never put back."""
    work = Path(project.path(_workplace(name)))
    if os.path.lexists(work / "old"):
        os.rename(work / "old", work / "gone")
    package.remove(work)


def _workplace(name: str) -> str:
    return files.draft_of(locks.folder(name))


def _copy_durably(source: str, target: str) -> None:
    files.sync(shutil.copy2(source, target))
