"""`signal`. It serves and runs nothing, since its sender is seldom the run's lead."""

from __future__ import annotations

import os
from hashlib import sha256
from typing import TYPE_CHECKING

from maestroctl.core.run import ledger, sleeps
from maestroctl.core.run.events import Signalled, Woke
from maestroctl.errors import Refused
from maestroctl.syntax import durations, jsontext
from maestroctl.system import now
from maestroctl.system.project import variables
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.drive.answer import json_flag
from maestroctl.verbs.session import Session, write

if TYPE_CHECKING:
    from maestroctl.core.run.state import State
    from maestroctl.record import Json
    from maestroctl.verbs import drive
    from maestroctl.verbs.context import Context

_RETRIES = 300  # seconds within which a sender tries again


def signal(context: Context, verb: drive.Signal) -> dict[str, Json]:
    outputs = {} if verb.outputs is None else json_flag("--outputs", verb.outputs, dict)
    session = Session(context, verb)
    reply: dict[str, Json] = {"ok": True, "slug": verb.slug, "name": verb.name, "step": None, "next": None}
    with session.lock():
        session.load(despite_edits=True)
        said = Secrets().redact_json(outputs)
        sent = [event for event in ledger.events(session.state, name=verb.name) if isinstance(event, Signalled)]
        # Without --id it is the nth that says this, and so the same one in a clone where a retry has come.
        number = sum(event.outputs == said for event in sent)
        named = [session.state.id, verb.name, verb.id or [jsontext.encode(said, sort=True), number]]
        own = sha256(ascii(named).encode()).hexdigest()[:16]
        if verb.id and any(event.id == own for event in sent):
            return {**reply, "repeated": True}
        if not (verb.id or _is_from_a_step(context, verb.slug)) and said in _just_said(session.state, verb.name, sent):
            if step := _taker(session.state, verb.name, now()):
                message = f"the same signal has just come, so this may be a retry, or else meant for `{step}`"
                raise Refused("same_signal", message, "Nothing was recorded. If it is another, give --id.")
            return {**reply, "repeated": True, "hint": "The same signal has just come. If this is another, give --id."}
        write.commit(session, Signalled(name=verb.name, outputs=outputs, id=own))
    step = _taker(session.state, verb.name, session.state.updated_at, is_kept=True)
    going_on = context.command("next", "--slug", verb.slug, "--exec")
    return {**reply, "step": step, "next": going_on if step else None}


def _taker(state: State, name: str, at: str, *, is_kept: bool = False) -> str | None:
    """The open wait that takes a signal which comes at this time. The oldest waits take the earlier signals."""
    waits = [(path, sleep.until) for path, _, sleep in sleeps.sleepers(state) if sleep.signal == name]
    return next((path for path, until in waits[_kept(state, name) - is_kept :] if not until or at < until), None)


def _kept(state: State, name: str) -> int:
    return sum(kept.name == name for _, kept in state.signals.items())


def _is_from_a_step(context: Context, slug: str) -> bool:
    """The run's own script is the work that a signal tells of, though its result has not come yet."""
    return (os.environ.get(variables.ROOT), os.environ.get(variables.SLUG)) == (context.project.root, slug)


def _just_said(state: State, name: str, sent: list[Signalled]) -> list[Json]:
    """The outputs of those that came minutes ago, and are still kept or were taken with no move since."""
    recent = _kept(state, name)
    for line in ledger.latest_lines(state):
        event = ledger.event_of(line, state.files)
        taken = [move.reason or "" for move in event.trace if move.did == "signal"]
        recent += sum(reason.startswith(f"`{name}`, ") for reason in taken)
        if event.trace and not (taken and isinstance(event, Woke)):
            break
    return [each.outputs for each in sent[::-1][:recent] if now() < durations.after(each.sent_at or each.at, _RETRIES)]
