"""`signal`. It serves and runs nothing, since its sender is seldom the run's lead."""

from __future__ import annotations

import os
from hashlib import sha256
from typing import TYPE_CHECKING

from maestroctl.core.run import ledger, sleeps
from maestroctl.core.run.events import Signalled
from maestroctl.verbs.drive.answer import json_flag
from maestroctl.verbs.session import Session, write

if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs import drive
    from maestroctl.verbs.context import Context


def signal(context: Context, verb: drive.Signal) -> dict[str, Json]:
    outputs = {} if verb.outputs is None else json_flag("--outputs", verb.outputs, dict)
    session = Session(context, verb)
    reply: dict[str, Json] = {"ok": True, "slug": verb.slug, "name": verb.name, "step": None, "next": None}
    with session.lock():
        session.load(despite_edits=True)
        own = sha256(ascii([session.state.id, verb.name, verb.id]).encode()).digest()[:8] if verb.id else None
        if own and ledger.events(session.state, id=own.hex()):
            return {**reply, "repeated": True}
        write.commit(session, Signalled(name=verb.name, outputs=outputs, id=(own or os.urandom(8)).hex()))
    state = session.state
    earlier = sum(kept.name == verb.name for _, kept in state.signals.items()) - 1  # the oldest waits take those
    waits = [(path, sleep.until) for path, _, sleep in sleeps.sleepers(state) if sleep.signal == verb.name]
    step = next((path for path, until in waits[earlier:] if not until or state.updated_at < until), None)
    going_on = context.command("next", "--slug", verb.slug, "--exec")
    return {**reply, "step": step, "next": going_on if step else None}
