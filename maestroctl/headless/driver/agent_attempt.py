"""One attempt at an agent step: the worker's turn, one request to mend its reply, and the result.

Its local files are named after its claim, under .maestro/local/logs/<slug>/:

.jsonl      the transcript
.kept       what it has used, and a reply that the ledger has not taken yet, so that the next driver loses neither
.<runtime>  the runtime's memory of the conversation
"""

from __future__ import annotations

import json
import os
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Iterator

from maestroctl.core.run.events import Discarded
from maestroctl.core.run.telemetry import COST, PARTIAL
from maestroctl.errors import Refused
from maestroctl.headless.driver import roles
from maestroctl.headless.driver.activities import Activity
from maestroctl.headless.driver.budget import Usage
from maestroctl.headless.driver.contract import Job, Question, WorkerFailed
from maestroctl.syntax.values import clip
from maestroctl.system import files, now, redaction
from maestroctl.system.lock import patience
from maestroctl.system.project import running
from maestroctl.verbs.drive import Complete, Fail, Next, answer
from maestroctl.verbs.session import Session, write

if TYPE_CHECKING:
    from maestroctl.headless.driver.contract import Option, Worker
    from maestroctl.headless.driver.loop import Driver
    from maestroctl.record import Json
    from maestroctl.verbs.drive.agenda import Due

MAX_QUOTED = 600  # of a worker's last words, in the reason for its failure
# Refusals of a result since someone else has answered, or its step was cancelled. Any other would only come again.
_OVERTAKEN = ("stale_claim", "inactive_step", "conflicting_result", "unknown_step")
_LOOK_EVERY = 0.1  # seconds between looks for another process's request to stop
_MENDABLE = ("bad_outputs", "bad_artifact", "stale_artifact", "bad_worktree", "bad_writes", "limit")
_MEND = (
    "Your reply was refused: {}.\n"
    "Mend that, and end your new reply with the one JSON object that the task asks for. "
    "If you cannot do the step, say why, and give no JSON."
)


class _Withdrawn(Exception):
    pass


class AgentAttempt(Activity):
    """Carries out one attempt of an agent step. It is also its worker's `WorkerCallbacks`."""

    def __init__(self, driver: Driver, due: Due, action: Json) -> None:
        super().__init__(driver, due)
        self.action = action
        self.own_runtime = driver.agenda.state.attempts[due.step].settings.get("runtime")
        self.runtime = driver.runtime.for_step(due.step, self.own_runtime)
        self.runtime_name = self.own_runtime or driver.runtime_name
        self.model: str | None = action["model"] or self.runtime.options.model
        self.files = running.Running(driver.context.project, running.name_of(driver.agenda.state, due.claim))
        self.processes = driver.processes.part(self.files.mark)
        self.deadline = time.monotonic() + action["timeout"]
        self.kept = self._load_kept()
        self.usage = Usage(self.kept.get("usage"))
        self.lacks_a_cost: bool = self.kept.get("lacks_a_cost", False)  # for some of what it has used
        self._turns: SimpleQueue[str | Exception] = SimpleQueue()
        self._waits = 0  # for an answer or for money
        self._owes_a_cost = False  # for a turn that has had a share of the money

    def run(self) -> None:
        began = time.monotonic()
        try:
            reason = self._attempt()
        except (_Withdrawn, Refused) as error:
            if isinstance(error, Refused) and error.code not in _OVERTAKEN:
                raise
            self._record_what_it_used()
            return self._report("stopped")
        finally:
            self.processes.end()
        for kind in ("kept", self.runtime_name):
            self._file(kind).unlink(missing_ok=True)
        if self.lacks_a_cost or COST not in self.usage.dump():
            self.driver.budget.usage.add(unpriced_steps=1)
        outcome = {"seconds": round(time.monotonic() - began, 3), **self.usage.dump()}
        return self._report("step_failed", reason=reason, **outcome) if reason else self._report("finished", **outcome)

    def _record_what_it_used(self) -> None:
        """A cancelled worker has been paid for too. One whose attempt is still open reports with its result."""
        if not self.usage.dump():
            return
        session = Session(self.own_context(), Next(slug=self.driver.slug, peek=True))
        with session.lock():
            session.load(despite_edits=True)
            attempt = session.state.attempts.get(self.due.step)
            if attempt is None or attempt.claim != self.due.claim:
                write.commit(session, Discarded(step=self.due.step, telemetry=json.loads(self._telemetry())))
                self._file("kept").unlink(missing_ok=True)

    def withdraw(self) -> None:
        super().withdraw()
        self._turns.put(_Withdrawn())

    def _attempt(self) -> str | None:
        """Why it failed, if it did."""
        if "reply" in self.kept and not self._hand_in(self.kept["reply"]):
            return None
        try:
            self._converse(self.runtime.worker(self._job()))
        except WorkerFailed as failure:
            reason = redaction.redact(str(failure))
            self.driver.call(answer.fail, Fail(**self.address, reason=reason, telemetry=self._telemetry()))
            return reason
        return None

    def _job(self) -> Job:
        project, action = self.driver.context.project, self.action
        role = roles.find(project, action["agent_type"])
        self._report("started", role=role.name, label=action.get("label"), model=self.model, runtime=self.own_runtime)
        return Job(
            slug=self.driver.slug,
            step=self.due.step,
            role=role,
            model=self.model,
            effort=action["effort"],
            cwd=project.path(action["cwd"]) if action.get("cwd") else project.root,
            memory=str(self._file(self.runtime_name)),
            processes=self.processes,
            callbacks=self,
        )

    def _converse(self, worker: Worker) -> None:
        if refusal := self._hand_in(self._say(worker, self.action["prompt"])):
            self._report("mending", reason=refusal)
            reply = self._say(worker, _MEND.format(refusal))
            if refusal := self._hand_in(reply):
                words = f"Its last words: {reply.strip()[-MAX_QUOTED:]}" if reply.strip() else "It said nothing."
                raise WorkerFailed(f"the worker's reply was refused twice: {refusal}. {words}")

    @contextmanager
    def _known_to_run(self) -> Iterator[None]:
        """Mark the attempt as running.

        Within the block, whoever closes the attempt asks this one to stop, and waits until the block is left.
        """
        held = self.files.take(patience())
        if held is None:
            raise self.files.still_locked()
        with held:
            self.files.end_leftovers()
            with self.files.open_record() as record:
                os.write(record.descriptor, running.started_line(self.due.step))
                try:
                    yield
                finally:
                    self.files.remove()

    def _say(self, worker: Worker, text: str) -> str:
        """The worker speaks in a thread of its own, so that not even one that hangs can hold this one up."""

        def take_turn() -> None:
            try:
                self._turns.put(worker.say(text))
            except Exception as error:
                self._turns.put(error)

        self._write_down("prompt", text)
        with self._known_to_run():
            threading.Thread(target=take_turn, daemon=True).start()
            turn = self._end_of_turn()
            if isinstance(turn, Exception):
                self._keep()
                worker.stop()
                self.processes.end()
                self._keep()  # with what it reported as it was stopped
                self.driver.budget.is_blind |= self._owes_a_cost and isinstance(turn, WorkerFailed)
                raise turn
            reply = redaction.recordable(turn)
            self._keep(reply=reply)
            self.driver.budget.is_blind |= "cost_usd" not in self.usage.dump() or self.lacks_a_cost
            self.processes.sweep()
        self._write_down("reply", reply)
        return reply

    def _end_of_turn(self) -> str | Exception:
        while self._waits or time.monotonic() < self.deadline:
            with suppress(Empty):
                return self._turns.get(timeout=_LOOK_EVERY)
            if os.path.exists(self.files.stop_file):
                self.withdraw()
        return WorkerFailed(f"the worker timed out after {self.action['timeout']:g} s")

    def _hand_in(self, reply: str) -> str | None:
        """Why the engine refused it, if the worker could mend that."""
        try:
            self.driver.call(answer.complete, Complete(**self.address, outputs=reply, telemetry=self._telemetry()))
        except Refused as refusal:
            if refusal.code not in _MENDABLE:
                raise
            self._keep()
            return refusal.message
        return None

    def _telemetry(self) -> str:
        used = self.usage.dump()
        facts = {"runtime": self.runtime_name, "model": self.model, PARTIAL: self.lacks_a_cost and COST in used}
        return json.dumps({**{key: value for key, value in facts.items() if value}, **used})

    def _file(self, kind: str) -> Path:
        return Path(self.driver.context.project.local_for_writing("logs", self.driver.slug, f"{self.due.claim}.{kind}"))

    def _keep(self, **more: str) -> None:
        kept = {"step": self.due.step, "usage": self.usage.dump(), "lacks_a_cost": self.lacks_a_cost, **more}
        files.write_whole(str(self._file("kept")), json.dumps(kept).encode())

    def _load_kept(self) -> dict[str, Json]:
        with suppress(OSError):
            kept = files.read_object(str(self._file("kept")))
            if kept.get("step", self.due.step) == self.due.step:
                return kept
            self._file(self.runtime_name).unlink()  # a repaired ledger has given the claim to another step
        return {}

    def _write_down(self, kind: str, text: str) -> None:
        with suppress(OSError), self._file("jsonl").open("a") as transcript:  # no work is worth losing for it
            transcript.write(json.dumps({"at": now(), "kind": kind, "text": redaction.redact(text)}) + "\n")

    def _report(self, event: str, **fields: Json) -> None:
        self.driver.report(event, step=self.due.step, claim=self.due.claim, **fields)

    def tell(self, kind: str, text: str) -> None:
        self._write_down(kind, text)
        self._report("activity", kind=kind, text=clip(redaction.redact(text), 2000))

    def spend(self, input_tokens: int, output_tokens: int, cost_usd: float | None) -> None:
        has_tokens = bool(input_tokens or output_tokens)
        tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens} if has_tokens else {}
        self.lacks_a_cost |= has_tokens and cost_usd is None
        self._owes_a_cost &= cost_usd is None
        for usage in (self.usage, self.driver.budget.usage):
            usage.add(**tokens, cost_usd=cost_usd)

    def money_left(self) -> float | None:
        return self.driver.budget.money_left()

    @contextmanager
    def share_of_money(self) -> Iterator[float | None]:
        budget, share = self.driver.budget, None
        try:
            with self._deadline_stopped():
                while budget.cost is not None:
                    if (share := budget.take_share(self.due.claim, self.driver.workers_at_once())) is not None:
                        break
                    if self.withdrawn.wait(_LOOK_EVERY):
                        raise _Withdrawn
            self._owes_a_cost = bool(share)
            yield share
        finally:
            budget.return_share(self.due.claim)

    def ask(self, text: str, options: tuple[Option, ...] = ()) -> str | None:
        with self._deadline_stopped():
            return self.driver.ask(
                Question(self.due.step, redaction.redact(text), options, not options), self.withdrawn
            )

    @contextmanager
    def _deadline_stopped(self) -> Iterator[None]:
        began = time.monotonic()
        self._waits += 1
        try:
            yield
        finally:
            self.deadline += time.monotonic() - began
            self._waits -= 1

    def messages(self) -> list[str]:
        return []
