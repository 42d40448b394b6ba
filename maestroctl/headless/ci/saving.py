"""`ci save`: push what a runner has packed. Workers could write that bundle, so none of it is trusted or run."""

from __future__ import annotations

import os

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Event, Noted, Woke
from maestroctl.core.run.ledger import lineage, merging
from maestroctl.core.run.state import ENDS
from maestroctl.errors import Problem, Refused, Setup
from maestroctl.headless.ci import verbs
from maestroctl.headless.ci.remote import RunBranch
from maestroctl.headless.ci.working import PACKED
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system import git
from maestroctl.system.project import LEDGER, TRACKED_RUNS, versions
from maestroctl.verbs.context import Context
from maestroctl.verbs.repair import Repair, ledgers, recount
from maestroctl.verbs.session import Session, write

_TRIES = 3  # somebody may push between the fetch and the push
_OF_RUNNERS = ("maestro-run", "maestro-lock", "maestro-kept")


def save(context: Context, verb: verbs.Save) -> dict[str, Json]:
    branch = RunBranch(context.project, verb.slug)
    branch.remote.fetch()
    tips = _unpack(branch, verb)
    try:
        _push(context, branch, verb.lock, tips)
    except Problem as problem:
        raise _set_aside(branch, verb.lock, tips, problem) from None
    return {"lines": _summary(context, branch)}


def _unpack(branch: RunBranch, verb: verbs.Save) -> dict[str, str]:
    """The commit for each branch."""
    top, tips = branch.remote.top, None
    if os.path.isfile(verb.bundle):
        git.run_long(top, "fetch", "--quiet", "--no-tags", os.path.abspath(verb.bundle), f"+{PACKED}:{PACKED}")
        try:
            tips = dict(jsontext.decode(git.line(top, "log", "-1", "--format=%B", PACKED, "--"))[verb.lock])
        except (ValueError, LookupError, TypeError):
            pass
    if tips is None:
        branch.need_lock(verb.lock)
        message = f"the runner of `{branch.slug}` has handed back nothing, so what it did is in no ledger"
        hint = f"The run stays locked. See in its log what must not be done twice, and then: {branch.how_to_unlock()}."
        raise Setup("runner_lost", message, hint)
    parents = git.line(top, "rev-parse", f"{PACKED}^@").split()
    if not all(tip in parents and git.is_branch_name(top, name) for name, tip in tips.items()):
        raise Setup("bad_bundle", f"{verb.bundle} is not as `ci pack` writes it", "The run stays locked.")
    return tips


def _push(context: Context, branch: RunBranch, lock: str, tips: dict[str, str]) -> None:
    remote = branch.remote
    default = remote.default_branch()
    for tries_left in reversed(range(_TRIES)):
        new = {name: tip for name, tip in tips.items() if not _has(branch, name, tip)}
        if branch.lock() != lock:
            if not new:
                return  # an earlier try has done it all
            raise Setup("not_locked", "the lock was taken from this job while it worked")
        for name in new:
            if name == default or (name.startswith(_OF_RUNNERS) and name != branch.name):
                raise Setup("not_its_branch", f"a run may not move the branch {name}")
        merged = {name: _with_others_commits(context, branch, name, tip) for name, tip in new.items()}
        try:
            branch.unlock(lock, merged)
            return
        except git.GitFailed:
            if not tries_left:
                raise
            remote.fetch()


def _has(branch: RunBranch, name: str, commit: str) -> bool:
    theirs = branch.remote.tip(name)
    return theirs is not None and git.is_ancestor(branch.remote.top, commit, theirs)


def _with_others_commits(context: Context, branch: RunBranch, name: str, ours: str) -> str:
    """Merge what was pushed meanwhile. Raises Setup where that takes a choice, since either side may matter more."""
    theirs = branch.remote.tip(name)
    if theirs is None or git.is_ancestor(branch.remote.top, theirs, ours):
        return ours
    with branch.remote.checked_out(context, ours) as there:
        root = there.project.root
        try:
            git.merge(root, "-m", f"Merge what was pushed to {name} while a runner worked", theirs)
        except git.GitFailed:
            own = os.path.join(branch.remote.folder, TRACKED_RUNS, branch.slug, LEDGER)
            conflicts = list(git.unmerged(git.top_level(root)))
            if not conflicts:
                raise
            if conflicts != [own] or not _join_ledgers(there, branch.slug):
                message = f"what was pushed to {name} meanwhile conflicts with its work, in {', '.join(conflicts)}"
                raise Setup("conflict", message) from None
            git.run(root, "add", "--force", "--", f"{TRACKED_RUNS}/{branch.slug}")
            git.run(root, "commit", "--quiet", "--no-edit", "--no-verify")
        return git.line(root, "rev-parse", "HEAD")


def _join_ledgers(context: Context, slug: str) -> bool:
    """Settle the ledger's conflict, if all that people did meanwhile can as well come after the runner's work."""
    session = Session(context, Repair(slug=slug))
    sides = versions.sides_of_conflict(session.store)
    ours, theirs = sides.get(versions.OURS), sides.get(versions.THEIRS)
    if not (ours and theirs):
        return False
    news = ledger.events(theirs.state)[lineage.shared(ours.state, theirs.state) :]
    if not merging.decide_nothing(event for event in news if not isinstance(event, (Noted, Woke))):
        context.tell(f"maestroctl: what was pushed meanwhile has {lineage.summary(news)}")
        return False
    repaired = ledgers.repair(context, Repair(slug=slug, ours=True))  # which counts the votes and signals
    if repaired["kept"]:
        os.unlink(context.project.path(repaired["kept"]))
    for late in (row for row in repaired.get("signals", ()) if not row["counted"]):
        context.project.notify(recount.in_words(late))
    for event in (each for each in news if isinstance(each, Noted)):
        own = {name: value for name, value in event.dump().items() if name not in Event.FIELDS}
        try:
            write.alone(session, type(event).load(own), despite_edits=True)
        except Refused as refusal:  # as it would be if it were sent now
            context.project.notify(f"What was pushed meanwhile came too late, and is only in the log: {refusal}.")
    return True


def _set_aside(branch: RunBranch, lock: str, tips: dict[str, str], cause: Problem) -> Setup:
    """Push the work to branches of its own, and return the error that says so."""
    message = f"the work on `{branch.slug}` is not on its branches: {cause.message}"
    kept = {f"{branch.remote.prefix('kept')}{lock[:8]}/{name}": tip for name, tip in tips.items()}
    try:
        if kept:
            branch.remote.push(kept)
    except git.GitFailed:
        where = f"The remote takes none of it, so it is only in the bundle, as the parents of {PACKED}."
    else:
        where = f"It is kept under {branch.remote.prefix('kept')}{lock[:8]}/."
    merge = "Merge each branch into its namesake, settle the ledger with `./maestro repair`, and push."
    unlock = f" Then unlock the run: {branch.how_to_unlock()}." if branch.lock() == lock else ""
    problem = Setup(cause.code, message, f"{where} {merge}{unlock}")
    problem.lines = list(kept)
    return problem


def _summary(context: Context, branch: RunBranch) -> list[str]:
    """Markdown, which has no text that a worker chose."""
    tip = branch.tip()
    text = tip and git.file_at(context.project.root, tip, f"{TRACKED_RUNS}/{branch.slug}/{LEDGER}")
    if not text:
        return [f"The run `{branch.slug}` has not begun. The log of the job that worked says why."]
    status = (ledger.header_of(text) or {}).get("status")
    said = f"is {status}" if status in ENDS else "is parked"
    commands = [f"git switch {branch.name} && git pull", f"./maestro status --slug {branch.slug}"]
    return [f"The run `{branch.slug}` {said}, on the branch `{branch.name}`.", "", "```sh", *commands, "```"]
