"""`upgrade-run`: take over a run that the classic engine began.

The whole conversion is rehearsed before the first write, and the ledger is replaced last. So a call that is
refused or killed leaves a classic run, or one of ours with its backup.
"""

from __future__ import annotations

import os
from hashlib import sha256
from typing import Any, Iterator

from maestroctl.core.run import engine, holds, ledger
from maestroctl.core.run.events import Caveat, Upgraded
from maestroctl.core.run.state import DONE, MEMORY, ROOT, Frozen, Snapshot, State
from maestroctl.errors import Invalid, Refused, Setup
from maestroctl.features.classic import ledger as classic
from maestroctl.features.classic import rows, sources, takeover, unknown
from maestroctl.features.memory import pages
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show
from maestroctl.system import backups, files, now
from maestroctl.system.project import LEDGER
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, is_classic
from maestroctl.verbs import repair
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.start import keep_record, succeed
from maestroctl.verbs.inspect.status import WAITS_ON
from maestroctl.verbs.session import pinning
from maestroctl.verbs.session.project_files import ProjectFiles

KEPT = f"{LEDGER}.classic"  # beside the ledger, so that every clone has it


def upgrade_run(context: Context, verb: repair.UpgradeRun) -> dict[str, Json]:
    store = RunStore(context.project, verb.slug)
    plan = _plan(context, store, verb, _Rehearsal(context.project))  # a refusal creates nothing, not even a lock
    if plan and verb.apply:
        with store.lock():
            if plan := _plan(context, store, verb, _InEarnest(context.project)):
                plan.carry_out()
    if plan:
        return plan.account()
    state, resume = store.load(), context.command("init", "--slug", verb.slug)
    message = f"`{verb.slug}` is already a run of this engine. Nothing was changed."
    return {**_heading(state), "classic": False, "applied": False, "message": message, "next": resume}


class _Rehearsal(DiskFiles):
    def answer(self, topic: str, *details: Any) -> str:
        """A worktree is taken as made."""
        return "base commit ."


class _InEarnest(ProjectFiles):
    def answer(self, topic: str, *details: Any) -> str:
        """What the preview could not foresee refuses the call. It must not fail a step, and send the run elsewhere."""
        try:
            return super().answer(topic, *details)
        except Unusable as fault:
            raise Setup("no_worktree", str(fault), "The run is still classic. Mend this, and try again.") from None


def _plan(context: Context, store: RunStore, verb: repair.UpgradeRun, seen: DiskFiles) -> _Plan | None:
    folder = store.existing_folder()
    data = files.read_bytes(context.project.path(folder, LEDGER)) or b""
    return _Plan(context, store, verb, seen, folder, data) if is_classic(data) else None


def _heading(state: State) -> dict[str, Json]:
    return {
        "ok": True,
        "slug": state.slug,
        "status": state.status,
        "workflow": state.workflow,
        "cursors": state.cursors,
    }


class _Plan:
    def __init__(
        self, context: Context, store: RunStore, verb: repair.UpgradeRun, seen: DiskFiles, folder: str, data: bytes
    ) -> None:
        self.context, self.project, self.store, self.verb = context, context.project, store, verb
        self.folder, self.data, self.path = folder, data, f"{folder}/{LEDGER}"
        self.library, self.files = Library(self.project), seen
        self.old, fields = self._read()
        self.compiled = self._compile()
        self.flow = flow = self.compiled.flow
        self.restarts = flow.workflow.upgrade == "restart" and self.old.run.status != DONE
        event = self._event(fields)
        if self.restarts:
            takeover.restart(event, flow, self.old, self.files)
        else:
            unknown.refuse_needed(flow, self.old, fields, verb.drop)
            takeover.complete(event, flow, self.old, self.files, sources.edited(self.library, flow, self.old))
        self.event, self.state = event, engine.apply(flow, None, event, self._files_after())[0]
        self.to_back_up = backups.files_in(self.project, self._artifacts())

    def _read(self) -> tuple[classic.Ledger, list[classic.Unknown]]:
        try:
            old, fields = classic.read(self.data)
        except classic.Unreadable as fault:
            hint = "Nothing was changed. Mend the file, which has no checksum, or take an earlier version from git."
            raise Setup("bad_ledger", f"the classic ledger {self.path} {fault}", hint) from None
        if old.slug != self.store.slug:
            hint = "Move the folder back: a run cannot be renamed, since its paths hold its slug."
            raise Setup("bad_ledger", f"the classic ledger {self.path} is of the run {show(old.slug)}", hint)
        return old, fields

    def _compile(self) -> pinning.Compiled:
        named = self.verb.workflow
        file = self._recorded_workflow() if named is None else pinning.find_workflow(self.context, named)
        try:
            compiled = pinning.compile_file(self.context, file)
        except Invalid as invalid:
            raise Invalid(
                f"`{self.store.slug}` cannot be upgraded yet, since {invalid.message}", invalid.lines
            ) from None
        if self.store.folder_for(compiled.flow) != self.folder:
            message = f"{file} has `state: {compiled.flow.workflow.state}`, and the run cannot leave {self.folder}/"
            raise Refused("state_moved", message, "Take that key out until the run has ended.")
        return compiled

    def _recorded_workflow(self) -> str:
        """Another file of the same name is never taken for it."""
        library, recorded = self.library, self.old.workflow
        if os.path.isfile(library.path(recorded.file)):
            return library.name_of(library.path(recorded.file))
        others = filter(None, map(library.find_typed, library.names()))
        twin = next((file for file in others if files.has_hash(library.path(file), recorded.sha256)), None)
        message = f"the run's workflow, {recorded.file}, is gone" + (f"; {twin} has its contents" if twin else "")
        raise Setup("no_workflow", message, "Say where it is now with --workflow FILE.")

    def _event(self, fields: list[classic.Unknown]) -> Upgraded:
        flow, old, slug = self.flow, self.old, self.store.slug
        lessons, doubts = self._memory() if flow.memory else ({}, [])
        frozen = {MEMORY: Frozen(texts=lessons)} if lessons else {}
        caveats = [*sources.caveats(self.library, flow, old), *doubts, *unknown.caveats(fields)]
        if self.restarts:
            caveats = [caveat for caveat in caveats if caveat.kind != "edited"]
        inputs = {} if self.restarts else rows.inputs(flow.workflow, old.inputs)
        if self.store.has_record():
            text = "this engine has had a run of this slug here. If git has set the ledger back, `repair` restores it"
            caveats.append(Caveat(kind="set_back", text=text))
        event = Upgraded(
            seq=1,
            chain=ledger.digest(b""),
            at=now(),
            slug=slug,
            folder=self.folder,
            epoch=0,
            workflow=flow.entry,
            pin=self.compiled.pin,
            given={**inputs, **pinning.given_inputs(flow, slug, self.verb.input)},
            snapshot=Snapshot(status=old.run.status, created_at=old.created_at, tick=0, frozen=frozen),
            choices=rows.choices(old, unknown.choosers(flow, old, fields)),
            caveats=caveats,
            sources={self.path: f"sha256:{sha256(self.data).hexdigest()}", **sources.hashes(old, self.folder)},
            backup=backups.unused_folder(self.project, f"run-{slug}"),
        )
        succeed(self.store, event)
        return event

    def _memory(self) -> tuple[dict[str, str], list[Caveat]]:
        """The run goes on with the lessons that it began with, where they are to be had."""
        file = f"{self.folder}/{self.old.memory.snapshot or 'memory-snapshot.json'}"
        lessons = sources.lessons(self.project.path(file), self.flow.memory)
        if lessons is None:
            text = f"{file} is missing or damaged, so the run goes on with today's lessons"
            return pages.for_a_run(self.project, self.flow.memory), [Caveat(kind="memory", text=text)]
        if files.has_hash(self.project.path(file), self.old.memory.sha256):
            return lessons, []
        return lessons, [Caveat(kind="memory", text=f"{file} has changed since the run began, and is taken as it is")]

    def _files_after(self) -> DiskFiles:
        """An interview that has begun has its decision file written before the event."""
        after = DiskFiles(self.project)
        after.seen = {path: self.files.seen[path] for path in self.files.to_write}
        return after

    def _artifacts(self) -> Iterator[str]:
        yield from (self.folder, *self.files.to_write)
        yield from filter(None, (self.files.tidy(path) for step in self.old.steps.values() for path in step.artifact))
        yield from (path for _, proof in self.state.approvals.items() for path in proof.files)
        yield from (path for _, step in self.state.steps.items() for path in step.baseline)

    def carry_out(self) -> None:
        folder = self.event.backup
        backups.make(self.project, folder, self.to_back_up, draft=os.path.basename(folder), follow_links=True)
        if files.read_bytes(self.project.path(self.path)) != self.data:  # the classic engine does not know our lock
            message = f"{self.path} changed while it was being backed up"
            raise Setup("ledger_changed", message, "Stop whatever drives the run, and send the call again.")
        files.write_durably(self.project.path(self.folder, KEPT), self.data)
        keep_record(self.store, self.project.path(self.path))
        self.files.write_out()
        pinning.save_pinned(self.store, self.state, self.compiled)
        self.store.replace(self.state)

    def account(self) -> dict[str, Json]:
        state, event, applied = self.state, self.event, self.verb.apply
        return {
            **_heading(state),
            "classic": True,
            "applied": applied,
            "message": f"Upgraded `{state.slug}`." if applied else "This is a preview. Nothing was changed.",
            "reason": state.frames[ROOT].reason or None,
            "resumes": list(self._resumes()),
            "carried": {
                "results": event.results,
                "choices": [{"input": None, **choice.dump()} for choice in event.choices],
                "inputs": state.frames[ROOT].inputs,
                "notes": len(state.notes),
            },
            "caveats": [{"step": None, **caveat.dump()} for caveat in event.caveats],
            "backup": {"folder": event.backup, "files": self.to_back_up, "ledger": f"{self.folder}/{KEPT}"},
            "next": self._next_command(),
        }

    def _resumes(self) -> Iterator[dict[str, Json]]:
        state = self.state
        hold = None if state.is_over else state.hold or holds.find(self.flow, state, self._files_after(), thorough=True)
        questions = [*([hold] if hold else []), *(question for _, question in state.questions.items())]
        for question in questions:
            yield {"step": question.step, "on": WAITS_ON["gate"], "gate": question.kind, "reason": question.reason}
        for path in state.cursors:
            if path in state.attempts:
                yield {"step": path, "on": WAITS_ON[state.attempts[path].wants], "gate": None, "reason": None}

    def _next_command(self) -> str:
        verb = self.verb
        if verb.apply:
            return self.context.command("status" if self.state.is_over else "init", "--slug", verb.slug)
        flags = {"--workflow": [verb.workflow] if verb.workflow else [], "--input": verb.input, "--drop": verb.drop}
        again = [word for flag, values in flags.items() for value in values for word in (flag, value)]
        return self.context.command("upgrade-run", "--slug", verb.slug, *again, "--apply")
