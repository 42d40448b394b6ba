"""`prune`: remove old finished runs, with all that this checkout keeps of them.

A run's ledger goes last, so a call that is killed leaves a finished run, which the next call removes.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from functools import cached_property
from typing import Iterator

from maestroctl.core.run.state import WORKTREES, State
from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import Wait
from maestroctl.errors import Setup
from maestroctl.features.worktrees import cleaning
from maestroctl.record import Json
from maestroctl.syntax import durations, jsontext, template
from maestroctl.system import files, git, lock, now
from maestroctl.system.project import LEDGER, LOCAL, TRACKED_RUNS, Project, drivers, running
from maestroctl.system.project.store import BEHIND, RunStore, slugs
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning
from maestroctl.verbs.worktrees import Prune
from maestroctl.wording import listed

_ENGINES_OWN = (LEDGER, "pinned/", "outputs/")  # how their paths begin, in a run's folder
_BY_SLUG = ("logs", "prompts", "contexts", "seen", "worktrees")  # the local folders that have one for each run


def prune(context: Context, verb: Prune) -> dict[str, Json]:
    project, age, states, kept = context.project, _least_age(verb), {}, {}
    for slug in verb.slugs:
        RunStore(project, slug).existing_folder()
    for slug in sorted({*slugs(project, or_lost=True), *verb.slugs}):
        try:
            states[slug] = RunStore(project, slug).find().state
        except Setup as problem:
            kept[slug] = f"it cannot be read: {problem.message}"
    pruning, removed = _Pruning(project, verb, [state for state in states.values() if not state.is_over]), []
    for slug in sorted(states.keys() & (verb.slugs or states.keys())):
        state = states[slug]
        if state.is_over and durations.between(state.updated_at, now()) >= age:
            reason = pruning.see_to(RunStore(project, slug), state)
        elif verb.slugs:
            reason = f"it ended too lately, at {state.updated_at}" if state.is_over else f"it is {state.status}"
        else:
            continue
        if reason:
            kept[slug] = reason
        else:
            removed.append(slug)
    rows = [{"slug": slug, "reason": kept[slug]} for slug in sorted(kept.keys() & (verb.slugs or kept.keys()))]
    return {"ok": True, "dry_run": verb.dry_run, "removed": removed, "kept": rows}


def _least_age(verb: Prune) -> int:
    usual = "0" if verb.slugs else Prune.USUAL_AGE
    try:
        return durations.seconds(usual if verb.older_than is None else verb.older_than)
    except ValueError as error:
        raise verb.misuse(f"--older-than takes {error}") from None


class _Pruning:
    def __init__(self, project: Project, verb: Prune, unfinished: list[State]) -> None:
        self.project, self.verb = project, verb
        self.uses = {state.slug: _Uses(RunStore(project, state.slug), state) for state in unfinished}

    def see_to(self, store: RunStore, state: State) -> str | None:
        """Remove a finished run, unless this is a dry run. Returns why it must be kept, if it must."""
        reason = self._in_use(store, state) or self._only_copies(state) or self._clean(store, dry_run=True)
        reason = reason or self._only_ledger(state)
        if reason or self.verb.dry_run:
            return reason
        return self._clean(store, dry_run=False) or self._remove(store, state)

    def _in_use(self, store: RunStore, state: State) -> str | None:
        project, slug = self.project, store.slug
        scripts = running.names(project, slug)
        if drivers.is_driven(project, slug) or any(lock.is_named_held(project, name) for name in scripts):
            return "a process is still working on it"
        for other, uses in self.uses.items():
            if uses.include(state):
                return f"the unfinished run `{other}` refers to it"
        if store.find().relation == BEHIND:
            return f"only this checkout's record has all of it, which `maestroctl repair --slug {slug}` puts back"
        return "its folder is a link" if os.path.islink(project.path(state.folder)) else None

    def _only_ledger(self, state: State) -> str | None:
        """A run that git cannot bring back goes only if the person has named it, or has asked for such runs."""
        if self.verb.slugs or self.verb.uncommitted or f"{state.folder}/{LEDGER}" in self._committed:
            return None
        return "its ledger is not committed. Commit it, name the run, or give `--uncommitted`"

    def _only_copies(self, state: State) -> str | None:
        """Any file in the run's folder but the engine's own is somebody's work."""
        folder, found = self.project.path(state.folder), []
        for name in _files_in(folder):
            path = f"{state.folder}/{name}"
            is_let_go = self.verb.ignored and (state.folder.startswith(LOCAL) or path in self._ignored)
            if not (name.startswith(_ENGINES_OWN) or is_let_go or path in self._committed):
                found.append(git.shown(name))
        cure = "`--ignored` removes them too" if state.folder.startswith(LOCAL) else "Commit or remove them"
        return f"its folder has files that are not committed: {listed(sorted(found))}. {cure}" if found else None

    @cached_property
    def _committed(self) -> set[str]:
        """The runs' files that are just as HEAD has them."""
        root = self.project.root
        if not (git.is_repository(root) and git.commit_of(root, "HEAD")):
            return set()
        in_head = git.paths(root, "ls-tree", "-r", "--name-only", "-z", "HEAD", "--", TRACKED_RUNS)
        edited = git.paths(root, "diff", "--relative", "--name-only", "--no-renames", "-z", "HEAD", "--", TRACKED_RUNS)
        return {*in_head} - {*edited}

    @cached_property
    def _ignored(self) -> set[str]:
        root, asked = self.project.root, ("ls-files", "--others", "--ignored", "--exclude-standard", "-z")
        return {*git.paths(root, *asked, "--", TRACKED_RUNS)} if git.is_repository(root) else set()

    def _clean(self, store: RunStore, *, dry_run: bool) -> str | None:
        if not os.path.isdir(self.project.path(WORKTREES, store.slug)):
            return None
        if unmerged := cleaning.unmerged_branches(store):
            return f"the commits of {listed(unmerged)} are merged into no other branch"
        rows = [*cleaning.clean(self.project, store.slug, dry_run=dry_run, ignored=self.verb.ignored)]
        return next((f"its worktree {row['path']} must stay: {row['kept']}" for row in rows if row["kept"]), None)

    def _remove(self, store: RunStore, state: State) -> str | None:
        project, folder = self.project, self.project.path(state.folder)
        with store.lock():
            latest = store.find().state
            if (latest.epoch, latest.seq) != (state.epoch, state.seq):
                return "it has just been reopened"
            running.end_closed(store, state)
            for path in (*_local_paths(store, state), *store.journal.homes):
                _delete(path)
            for name in sorted(os.listdir(folder), key=lambda name: name == LEDGER):
                _delete(f"{folder}/{name}")
            os.rmdir(folder)
            for kind in ("driver", "workers", "notify", "lock"):
                for path in lock.named_paths(project, f"{store.slug}.{kind}"):
                    _delete(path)
        return None


class _Uses:
    """Where a run names the runs that it builds on or waits for: its inputs, its open attempts and its artifacts.

    A wait for `runs` may still lie ahead, and would never end for one that is gone. So with such a wait, every value
    that it could take a slug from counts too.
    """

    def __init__(self, store: RunStore, state: State) -> None:
        files_of = [[*proof.files] for table in (state.artifacts, state.approvals) for _, proof in table.items()]
        values: list[Json] = [[*state.given.values()], [row.dump() for _, row in state.attempts.items()], files_of]
        flow = pinning.read_pinned(store, state)
        waits = [node for _, node in all_nodes(flow) if isinstance(node, Wait) and node.runs] if flow else []
        if flow and waits:
            values += [flow.dump(), [[frame.inputs, frame.item] for _, frame in state.frames.items()]]
            values += [step.outputs for _, step in state.steps.items()]
        self.text = jsontext.encode(values)
        written = (text for wait in waits for text in wait.runs)
        self.templates = [text for text in written if not template.only_reference(template.parse(text))]

    def include(self, other: State) -> bool:
        is_named = f'"{other.slug}"' in self.text or f"{other.folder}/" in self.text
        return is_named or any(template.may_become(text, other.slug) for text in self.templates)


def _files_in(folder: str, prefix: str = "") -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


def _local_paths(store: RunStore, state: State) -> list[str]:
    local, slug = store.project.path(LOCAL), store.slug
    caches = [f"{local}/cache/{name}" for name in files.names_in(f"{local}/cache") if name.rpartition(".")[0] == slug]
    folders = [f"{local}/{kind}/{slug}" for kind in _BY_SLUG]
    trees = [f"{local}/trees/{name}" for name in files.names_in(f"{local}/trees") if name == (state.id or slug)]
    return [*folders, *caches, *trees, store.spare_of_format_1]


def _delete(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        with suppress(FileNotFoundError):
            os.unlink(path)
