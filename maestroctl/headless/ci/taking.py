"""`ci due` and `ci take`: which runs are worth a runner, and who gets one."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.state import ENDS, RUNNING, WANTS
from maestroctl.errors import Problem, Setup
from maestroctl.headless.ci import verbs
from maestroctl.headless.ci.remote import Remote, RunBranch
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import git
from maestroctl.system.project import LEDGER, TRACKED_RUNS
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import Status
from maestroctl.verbs.session import Session
from maestroctl.verbs.session.alarms import Alarms


def due(context: Context, verb: verbs.Due) -> dict[str, Json]:
    remote, slugs = Remote(context.project), []
    remote.fetch()
    for branch in (RunBranch(context.project, slug, remote) for slug in remote.slugs()):
        if branch.lock():
            context.project.notify(_locked(branch))
        elif _is_due(context, branch):
            slugs.append(branch.slug)
    return {"lines": slugs}


def take(context: Context, verb: verbs.Take) -> dict[str, Json]:
    branch = RunBranch(context.project, verb.slug)
    start = git.commit_of(context.project.root, verb.start)
    if start is None:
        raise verb.misuse(f"there is no commit {show(verb.start)}")
    lock = branch.try_to_lock(verb.holder)
    if lock is None and not verb.if_due:
        hint = f"Try again when that job has ended. If its runner was lost, unlock the run: {branch.how_to_unlock()}."
        raise Setup("locked", _locked(branch), hint)
    if lock is None:
        context.project.notify(_locked(branch))
    elif verb.if_due and not _is_due(context, branch):
        branch.unlock(lock)
        context.project.notify(f"`{verb.slug}` is not due.")
    else:
        return {"lines": [f"lock={lock}", f"commit={branch.tip() or start}"]}
    return {"lines": []}


def _locked(branch: RunBranch) -> str:
    return f"`{branch.slug}` is taken: {branch.holder()}"


def _is_due(context: Context, branch: RunBranch) -> bool:
    """Whether it has work that needs no person, or its time has come. One run's damage must not stop the others."""
    tip = branch.tip()
    if tip is None:
        return False
    text = git.file_at(context.project.root, tip, f"{TRACKED_RUNS}/{branch.slug}/{LEDGER}")
    if text is None or (ledger.header_of(text) or {}).get("status") in ENDS:
        return False
    with branch.remote.checked_out(context, tip) as there:
        session = Session(there, Status(slug=branch.slug), resuming=True)
        try:
            session.load()
            if session.state.status != RUNNING or session.hold():
                return False
        except Problem as problem:
            context.project.notify(f"`{branch.slug}` needs a person: {problem.message}")
            return False
        waits_for = {WANTS[attempt.wants].who for _, attempt in session.state.attempts.items()}
        return bool(waits_for & {"worker", "script"}) or Alarms(session.store, session.state).is_due()
