"""`fork`: begin a new run from where another stood when a step began. Nothing of that run is written to.

The fork's history is the source's up to that moment, and then a `forked` event, so it replays by itself. Its ledger is
written last. Until then its folder holds FORKING, by which a later call knows the leftovers of one that was cut off.
"""

from __future__ import annotations

import os
import shutil
from collections import deque
from contextlib import ExitStack, suppress

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Event, Forked, Kept, Pinning, Rebased, Restarted, Upgraded
from maestroctl.core.run.ledger import audit, cautions, lineage
from maestroctl.core.run.renames import renamed
from maestroctl.core.run.state import PENDING, WORKTREES, History, Origin, State
from maestroctl.core.run.transitions import fork as forking
from maestroctl.errors import Problem, Refused, Setup, did_you_mean
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import files
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import FORKING, RunStore, slugs
from maestroctl.verbs import repair
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.repair import fork_checkout, fork_code, fork_files
from maestroctl.verbs.repair.steering import pin_anew
from maestroctl.verbs.session import Session, pinning, write
from maestroctl.wording import listed


def fork(context: Context, verb: repair.Fork) -> dict[str, Json]:
    if verb.put_back and verb.on_top:
        raise verb.misuse("give either --put-back or --on-top")
    session = Session(context, OnRun(slug=verb.as_))
    making = _Fork(session, RunStore(context.project, verb.slug), verb.step)
    with session.store.lock():
        _refuse_if_taken(session.store)
        _remove_leftovers(session.store)
        try:
            caveats = making.carry_out(verb)
        except BaseException:
            if session.store.ledger_folder() is None:
                _remove_leftovers(session.store)
            raise
    state = session.state
    return {
        "ok": True,
        "message": f"Forked `{state.slug}` from `{verb.slug}`, as that stood when `{verb.step}` began.",
        "slug": state.slug,
        "dir": state.folder,
        "forked_from": {"slug": verb.slug, "step": verb.step, "seq": making.then.seq},
        "status": state.status,
        "cursors": state.cursors,
        "worktrees": [row.facts() for _, row in state.worktrees.items() if row.commit],
        "caveats": caveats,
        "next": context.command("next", "--slug", state.slug),
    }


class _Fork:
    """`source` is the run as it is now, and `then` as it was after the event that began the step."""

    def __init__(self, session: Session, store: RunStore, step: str) -> None:
        self.session, self.store, self.source = session, store, store.load()
        self.flow_of = pinning.pinned_flows(store, self.source)
        if fault := audit.replay_fault(self.source, self.flow_of):
            hint = f"`maestroctl verify --slug {store.slug}` says more."
            raise Setup("not_verified", f"`{store.slug}` cannot be forked, since {fault}", hint)
        events = ledger.events(self.source)
        seq, name = _beginning(self.source, events, step)
        self.shared, self.later = events[:seq], events[seq:]
        self.then = deque(audit.replay(self.shared, self.flow_of), maxlen=1)[0]
        self.then.history = History("\n".join([*ledger.event_lines(self.source)[:seq], ""]).encode())
        flow = self.flow_of(self.then.pin)
        assert flow
        forking.refuse_restricted_choices(flow, self.then, name)
        self.flow, self.event = flow, self._event(name)

    def _event(self, step: str) -> Forked:
        source, own = self.source, self.session.store
        branches = forking.own_branches(self.then, source, own.slug)
        found = (row for _, row in source.worktrees.items() if row.found_at)
        starts = {f"{row.repo} {branches[row.branch]}": row.found_at for row in found if row.found_at}
        origin = Origin(slug=source.slug, step=step, seq=self.then.seq, branches=branches, starts=starts)
        folder = own.folders[self.store.folders.index(source.folder)]
        return Forked(origin=origin, slug=own.slug, id=os.urandom(8).hex(), folder=folder, epoch=0, mode=source.mode)

    def carry_out(self, verb: repair.Fork) -> list[str]:
        """Make the run, under its lock. Returns what its person should know."""
        session, event, project = self.session, self.event, self.store.project
        event.epoch = _unused_epoch(self.store, self.source)
        event.paths = forking.own_paths(self.flow, self.then, event, DiskFiles(project))
        own = self.then.copy()
        forking.rename(self.flow, own, event)
        fork_code.refuse_if_in_the_way(project, self.source, own)
        files.write_durably(session.store.path_for_writing(event.folder, FORKING), b"")
        for pin in {each.pin for each in self.shared if isinstance(each, Pinning)}:
            definition = files.read_bytes(self.store.pinned_path(self.source, pin)) or b""
            files.write_durably(project.path(event.folder, ledger.pinned_name(pin)), definition)
        since = [self.shared[-1], *self.later]
        caveats, shares_checkout = fork_code.copy(project, self.flow, self.source, self.then, own, event, since)
        if shares_checkout and not verb.put_back:
            caveats.append(fork_checkout.left_in_place(project, self.source, event, since[0], verb.on_top))
        caveats += fork_files.copy(self.store, self.source, event, self.shared, self.later)
        session.state = self.then
        session.use(self.flow, self.then.pin)
        with ExitStack() as stack:
            if verb.put_back:  # first, since the event takes the code that the step begins with
                caveats += stack.enter_context(fork_checkout.put_back(project, self.source, event, since[0]))
            write.record(session, event)
            caveats += self._keep() if verb.keep or self.source.keeps_pin else self._take_edits()
            session.store.replace(session.state)
        os.unlink(project.path(event.folder, FORKING))
        if scripts := lineage.scripts_and_choices(self.later)[0]:
            ran = listed([f"`{step}`" for step in scripts], 12)
            caveats.append(f"`{self.source.slug}` went on to run {ran}. That is not undone, and may be run again")
        if any(self.then.frames.having("has_cleanups")) and self.then.seq > 1:
            caveats.append("each run has its own `finally`, which may remove what the shared steps set up for both")
        return caveats + cautions.cautions(ledger.events(session.state), pinning.pinned_flows(session.store, own))

    def _keep(self) -> list[str]:
        session = self.session
        pinning.kept(session.context, session.store, session.state)
        if not session.state.keeps_pin:
            write.record(session, Kept())
        return [f"it stays on the workflow as that was when `{self.event.origin.step}` began"]

    def _take_edits(self) -> list[str]:
        """Move onto the workflow as it is now, with the renames and the inputs that the source has been given since."""
        session, state, move = self.session, self.session.state, forking.mover(self.event)
        event = Rebased(workflow=move(self.source.workflow), pin="", given=move(self.source.given))
        event.renames = _renames_since(self.later, [*state.steps, *state.frames])
        is_as_then = (event.workflow, event.given) == (state.workflow, state.given) and not state.keeps_pin
        if is_as_then and not pinning.edits(session.context, session.store, state)[1]:
            return []
        try:
            compiled = pin_anew(session, event, [])
        except Problem as problem:
            problem.hint = "Add --keep to fork on the workflow as it then was. The fork can be rebased afterwards."
            raise
        if compiled:
            pinning.save_pinned(session.store, session.state, compiled)
        return ["the workflow or its inputs have changed since, and the fork has been rebased"] if compiled else []


def _beginning(source: State, events: list[Event], step: str) -> tuple[int, str]:
    """The event that began the step's latest visit, and the name that the step then had."""
    found: dict[str, tuple[int, str]] = {}
    for event in events:
        if isinstance(event, Restarted):
            found = {}
        elif isinstance(event, Rebased):
            found = {renamed(path, event.renames): entry for path, entry in found.items()}
        elif isinstance(event, Upgraded):
            found = {path: (event.seq, path) for path, row in event.snapshot.steps.items() if row.status != PENDING}
        found.update({move.step: (event.seq, move.step) for move in event.trace if move.did == "enter"})
    if step not in found:
        message = f"`{source.slug}` has not come to a step `{clip(step, 200)}`{did_you_mean(step, found)}"
        raise Refused(
            "not_visited", message, f"`maestroctl status --slug {source.slug}` lists the steps that have run."
        )
    (seq, name), origin = found[step], source.origin
    if origin and seq < origin.seq:  # the files and the code of that time are the other run's
        message = f"`{step}` began before `{source.slug}` was forked from `{origin.slug}`"
        raise Refused("not_visited", message, "Fork that run there, or use reset.")
    return seq + 1 if origin and seq == origin.seq else seq, name


def _renames_since(later: list[Event], paths: list[str]) -> dict[str, str]:
    names = {path: path for path in paths}
    for event in (event for event in later if isinstance(event, Rebased)):
        names = {old: renamed(new, event.renames) for old, new in names.items()}
    return {old: new for old, new in names.items() if _last_name(old) != _last_name(new)}


def _last_name(path: str) -> str:
    return path[path.rindex("[") :] if path.endswith("]") else path.rpartition("/")[2]


def _unused_epoch(store: RunStore, source: State) -> int:
    """Claims hold the epoch. Two forks of one run would otherwise issue the very same ones."""
    epochs = [source.epoch]
    for other in (RunStore(store.project, slug) for slug in slugs(store.project)):
        with suppress(Setup):
            epochs.append((other.outline() or other.find().state).epoch)
    return max(epochs) + 1


def _is_leftover(store: RunStore) -> bool:
    return any(os.path.exists(store.project.path(folder, FORKING)) for folder in store.folders)


def _refuse_if_taken(store: RunStore) -> None:
    hint = "Give another name as --as."
    if store.folder():
        raise Setup("slug_taken", f"there is a run `{store.slug}` already", hint)
    for folder in () if _is_leftover(store) else (*store.folders, f"{WORKTREES}/{store.slug}"):
        if files.names_in(store.project.path(folder)):
            raise Setup("slug_taken", f"{folder}/ is there already, and is not empty", hint)


def _remove_leftovers(store: RunStore) -> None:
    """FORKING goes last, so that this too may be cut off."""
    if not _is_leftover(store):
        return
    fork_code.remove(store.project, store.slug)
    for home in filter(os.path.isdir, store.journal.homes):
        shutil.rmtree(home)
    for folder in filter(os.path.isdir, map(store.project.path, store.folders)):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name == FORKING):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
        os.rmdir(folder)
