"""The Stop hook: keep a turn going while the run that its conversation leads has work that needs no person."""

from __future__ import annotations

import os

from maestroctl.frontends.hooks import host
from maestroctl.record import Json
from maestroctl.system.project import leads


def main(root: str) -> None:
    host.answer(root, _decide)


def _decide(event: host.Event) -> Json:
    was_cut_off = event.fields.get("status", "completed") != "completed"  # Cursor also reports an abort or an error
    if was_cut_off or os.environ.get(leads.WORKER) or not event.conversation:
        return None
    led = leads.run_of(event.project, event.conversation)
    if led is None:
        return None
    from maestroctl.frontends.hooks import due  # brings in the engine

    reason = due.reason_to_go_on(event, *led)
    return reason and event.keep_going(reason)
