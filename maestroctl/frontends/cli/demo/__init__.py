"""`demo`: the shipped `fix` workflow, driven from outside as a lead agent drives it. Only the workers are scripted."""

from __future__ import annotations

import os
import signal

from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.demo import transcript, workers
from maestroctl.frontends.cli.demo.lead import Lead
from maestroctl.frontends.cli.demo.person import AtTerminal, StandIn
from maestroctl.frontends.cli.demo.scratch import scratch_repository
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import Verb

_REMOVED = "The scratch repository is removed."


def demo(context: Context, verb: Verb) -> dict[str, Json]:
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the scratch repository goes however the demo ends
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        with scratch_repository(workers.PROJECT) as repository:
            transcript.opening(workers.BUG)
            lead = Lead(repository, AtTerminal() if os.isatty(0) else StandIn())
            last = lead.drive("fix", {"bug": workers.BUG, "test_command": workers.TEST_COMMAND})
            lead.show_status()
    except (KeyboardInterrupt, EOFError):
        terminal.write("")
        return {"ok": False, "message": f"The demo was stopped. {_REMOVED}"}
    if last["action"] == "done":
        return {"ok": True, "message": f"The fix is tested, reviewed and approved. {_REMOVED}"}
    if lead.had_to_recover:
        return {"ok": False, "message": f"The demo went wrong: {last['reason']}. {_REMOVED}"}
    return {"ok": True, "message": f"You rejected the fix, so the run failed. {_REMOVED}"}
