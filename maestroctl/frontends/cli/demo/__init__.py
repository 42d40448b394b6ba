"""`demo`: plain words start the default workflow, the engine catches careless workers, and `verify` proves the commit.

It drives the engine from outside, as a lead agent does. Only the workers are scripted.
"""

from __future__ import annotations

import os
import signal

from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.demo import transcript, workers
from maestroctl.frontends.cli.demo.lead import Lead
from maestroctl.frontends.cli.demo.person import AtTerminal, StandIn
from maestroctl.frontends.cli.demo.scratch import Repository, scratch_repository
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import Verb


def demo(context: Context, verb: Verb) -> dict[str, Json]:
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the scratch repository goes however the demo ends
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        with scratch_repository(workers.PROJECT) as repository:
            ok, message = _play(repository)
    except (KeyboardInterrupt, EOFError):
        ok, message = False, "The demo was stopped."
    terminal.write("")
    return {"ok": ok, "message": f"{message} The scratch repository is removed."}


def _play(repository: Repository) -> tuple[bool, str]:
    """Returns whether all went as it should, and the last word."""
    transcript.opening()
    lead = Lead(repository, AtTerminal() if os.isatty(0) else StandIn())
    last = lead.drive(workers.REQUEST)
    if lead.had_to_recover:
        return False, f"The demo went wrong: {last['reason']}."
    if last["action"] != "done":
        return True, "You rejected the change, so there is nothing to prove."

    repository.git("switch", last["outputs"]["branch"])
    transcript.heading("proof", "The change is a commit on a branch. Anybody can check it, as CI would.")
    if not _verify(repository):
        return False, "The demo went wrong: `verify` refused the approved commit."

    transcript.heading("later", "After the approval, a worker commits one more edit.")
    workers.tidy(repository)
    transcript.work(repository.take_changes())
    repository.git("commit", "--allow-empty", "--message", "Tidy up")
    if _verify(repository):
        return False, "The demo went wrong: `verify` accepted the later commit."
    return True, "Only the approved code has the proof."


def _verify(repository: Repository) -> bool:
    arguments = ["verify", "--commit", "HEAD", "--require", "approval.approve"]
    transcript.command(arguments)
    done = repository.maestroctl(*arguments, "--format", "text")
    transcript.report(done.stdout + done.stderr, done.returncode)
    return done.returncode == 0
