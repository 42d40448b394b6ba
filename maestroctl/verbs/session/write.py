"""Record events in a session. `record` and `commit` need the run's lock to be held.

An event is redacted first. History holds only the redacted text, and the engine acts on that, so a replay needs no
secret.
"""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import claims, engine, holds, serving
from maestroctl.core.run.events import Answer, Chose, CutOff, Discarded, Ran, Reset, Resumed, Started, Waited, Woke
from maestroctl.core.run.state import Question
from maestroctl.core.run.table import MISSHAPEN
from maestroctl.errors import Refused
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, now, redaction
from maestroctl.system.project import workers
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import slugs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.core.run import sleeps
    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import State
    from maestroctl.record import Json
    from maestroctl.system.project.store import RunStore
    from maestroctl.verbs.session import Session
else:
    sleeps = Deferred("core.run.sleeps")

_FREE_TEXT = ("fault", "input", "memory", "outputs", "raised", "reason", "responses", "telemetry", "text")
_VALUES = ("input", "outputs", "raised", "reason", "responses")  # what a later command may be given
_MAX_REMEMBERED = 20


def record(session: Session, event: Event) -> Event | None:
    """Apply an event, unsaved. Returns it as history holds it, or None if it only repeats an earlier one.

    An answer comes after all that time has brought by then, whether or not a call was there to record that.
    """
    state = None if isinstance(event, Started) else session.state
    _redact_event(session.store, state, event)
    if state and isinstance(event, Answer) and (first := claims.repeated(state, event)):
        session.took_part_in(first)
        return None
    # A retry that runs the scripts which its first call left is still that call.
    continued = session.calls[0] if session.calls and getattr(event, "observed", False) else None
    at = now()
    if state and state.wakes_at and isinstance(event, Answer) and sleeps.ended(state, at):
        return _after_waking(session, event, at, continued)
    return _apply(session, event, at, continued)


def _after_waking(session: Session, event: Answer, at: str, call: int | None) -> Event:
    """If the answer is refused, the waking is left to a call that can serve the workers which it makes ready."""
    before = session.state, session.own_call
    woke = _apply(session, Woke(), at, call)
    if _is_too_late(session.state, event):
        late = Discarded(step=event.step, exit_code=event.exit_code) if isinstance(event, Ran) else None
        return _apply(session, late, at, call) if late else woke
    try:
        return _apply(session, event, at, call)
    except Refused:
        session.state, session.own_call = before
        raise


def _is_too_late(state: State, event: Answer) -> bool:
    """Whether the engine has itself seen this of an attempt that is closed. Any other answer is refused."""
    attempt = state.attempts.get(event.step)
    is_own = isinstance(event, (CutOff, Waited)) or getattr(event, "observed", False)
    return is_own and (attempt is None or attempt.claim != event.claim)


def _apply(session: Session, event: Event, at: str, call: int | None) -> Event:
    project, state = session.context.project, None if isinstance(event, Started) else session.state
    if state and isinstance(event, (Answer, Reset, Resumed, Woke)) and not state.hold:
        event.hold = _hold_before(session, event)
    event.at, event.call = at, session.own_call or call
    seen = _RedactedFiles(project)
    session.state, recorded = engine.apply(session.flow, state, event, seen)
    seen.write_out()
    if state is None and workers.codex_subagent() and not slugs(project):
        workers.give_to_subagent(project)
    session.written, session.own_call = session.state, recorded.call or recorded.seq
    session.took_part_in(recorded)
    return recorded


def alone(session: Session, event: Event, *, despite_edits: bool = False) -> None:
    """A whole write of one event: lock, load, apply, save."""
    with session.lock():
        session.load(despite_edits=despite_edits)
        commit(session, event)


def commit(session: Session, event: Event) -> None:
    """Apply an event, and save the run."""
    if record(session, event):
        session.store.save(session.state)


def _hold_before(session: Session, event: Event) -> Question | None:
    """The cached hold that this event finds. A person may also answer one that only `status` has shown them."""
    flow, state, memo = session.flow, session.state, session.store.cached("hold")
    answered = event.step if isinstance(event, Chose) else ""
    if memo.get("kind") in holds.KINDS and (not memo.get("lapsed") or memo.get("step") == answered):
        served = _remembered(memo)
        if served and holds.is_open(flow, state, served):
            return served
    attempt = state.attempts.get(answered)
    is_about_its_code = attempt and attempt.trees and getattr(event, "option", None) in ("redo", "retry", "abort")
    if not (is_about_its_code or any(answered in rows for rows in (state.artifacts, state.approvals, state.bindings))):
        return None
    live = serving.hold_on(flow, state, session.facts(), resuming=True)
    return live if live and live.step == answered else None


def _remembered(memo: dict[str, Json]) -> Question | None:
    """The hold in a cache file, unless that has been damaged."""
    texts = {key: str(memo.get(key)) for key in ("kind", "step", "claim", "reason")}
    try:
        compared = {folder: [str(old), str(new)] for folder, (old, new) in memo.get("compared", {}).items()}
        return Question.load(
            {**texts, "resume": True, "compared": compared, "steps": [*map(str, memo.get("steps", ()))]}
        )
    except MISSHAPEN:
        return None


def secrets_of(state: State | None, event: Event) -> redaction.Secrets:
    """The secrets of the environment and, for a script's result, those of the script's own `env` and folder."""
    attempt = state.attempts.get(event.step) if state and isinstance(event, Ran) else None
    command = attempt.command if attempt else None
    return redaction.Secrets(command.env, command.cwd) if command else redaction.Secrets()


def _redact_event(store: RunStore, state: State | None, event: Event) -> None:
    given = {name: getattr(event, name) for name in _FREE_TEXT if getattr(event, name, None)}
    if not given and getattr(event, "observed", False):  # as most scripts' results. The secrets take time to gather
        return
    secrets = secrets_of(state, event)
    safe = secrets.redact_json(given)
    if isinstance(event, Answer) and event.claim and not getattr(event, "observed", False):
        safe = _as_the_first_time(store, event.claim, given, safe)
    for name, value in safe.items():
        setattr(event, name, value)
    if values := [safe[name] for name in _VALUES if name in safe]:
        event.stand_ins = {**event.stand_ins, **secrets.stand_ins_in(jsontext.encode(values))}


def _as_the_first_time(store: RunStore, claim: str, given: Json, safe: Json) -> Json:
    """A call that is sent again must give the same event, also when its secrets are no longer known."""
    memo = store.cached("redacted")
    if safe == given and claim not in memo:
        return safe
    sent = files.fingerprint(jsontext.encode(given, sort=True).encode())
    if claim in memo and memo[claim]["sent"] == sent:
        return memo[claim]["kept"]
    if safe != given:
        store.cache("redacted", dict([*memo.items(), (claim, {"sent": sent, "kept": safe})][-_MAX_REMEMBERED:]))
    return safe


class _RedactedFiles(DiskFiles):
    """Redacts what the engine reads while it applies an event."""

    def _take(self, state: State, folder: str) -> str:
        """The code must have the event's own files in it, or the next step would be blamed for them."""
        if self._key_of(state, folder) not in (folder, *self.code):
            self.write_out()
        return super()._take(state, folder)

    def read(self, path: str) -> str | None:
        if (text := super().read(path)) is not None:
            text = self.texts[path] = redaction.redact(text)
        return text

    def other_run_deciding_in(self, state: State, path: str) -> str | None:
        from maestroctl.core.run.facts import deciding
        from maestroctl.verbs.session.project_files import other_run_deciding_in

        if other := other_run_deciding_in(self.project, state.slug, path):
            self.seen[deciding(path)] = other
        return other

    def answer(self, topic: str, *details: Any) -> str:
        from maestroctl.verbs.session.project_files import ProjectFiles

        try:
            told = ProjectFiles(self.project).answer(topic, *details)
        except Unusable as fault:  # it may quote git
            raise Unusable(redaction.redact(str(fault))) from None
        return redaction.redact(told) if topic == "knowledge" else told
