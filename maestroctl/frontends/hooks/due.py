"""Whether a lead that is ending its turn has left work undone, and what to tell it."""

from __future__ import annotations

import os

from maestroctl.core.run import actions, ledger, serving
from maestroctl.frontends.hooks.host import ENGINE, Event
from maestroctl.system.lock import Lock
from maestroctl.system.project import Project, leads
from maestroctl.verbs import registry
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs
from maestroctl.verbs.registry import Serving
from maestroctl.verbs.session import Session
from maestroctl.wording import listed

_WORKERS = (actions.RunAgent, actions.RunAgents, actions.Wait)
# Claude Code's background tasks that may be a worker, and end with its work. A teammate stays listed while idle.
_AGENTS = ("subagent", "workflow")
_MOST_NAMED = 20
_WAY_OUT = "If the person has asked you to stop, or you cannot go on, say so and end your turn."


def reason_to_go_on(event: Event, slug: str, serial: bool) -> str | None:
    context = Context(event.project, ENGINE, lambda line: None)
    session = Session(context, Serving(slug=slug, exec=True, serial=serial, terse=True), resuming=True)
    session.peek = True  # so it puts back no ledger
    action = _last_served(session) if _can_go_on(session) else None
    if not isinstance(action, (*_WORKERS, actions.RunScript, actions.RunLead)):
        return None
    if _will_be_woken(event, slug, action) or not _has_moved(event, session):
        return None
    advice = _advice(session, action)
    return "\n".join([f"The Maestro run `{slug}` is not finished, and needs no person for now.", *advice, _WAY_OUT])


def _can_go_on(session: Session) -> bool:
    if session.store.folder() is None:  # loading it would look through all the runs for a likely name
        return False
    return not any(need.stops_all for need in needs.find(session)) and not session.store.find().state.is_over


def _last_served(session: Session) -> actions.Action:
    """What the latest call made due. So a gate counts once it has been served, though workers are out beside it."""
    state, latest = session.state, ledger.latest(session.state)
    calls = [latest.call or latest.seq]
    return serving.next_action(session.flow, state, session.facts(), calls=calls, serial=session.serial, fresh=True)[0]


def _will_be_woken(event: Event, slug: str, action: actions.Action) -> bool:
    """Claude Code lists its background tasks, and starts a new turn when one ends. The other hosts list none."""
    running = [task for task in event.fields.get("background_tasks") or () if task.get("status") == "running"]
    if any(task.get("type") == "shell" and _drives(event.project, str(task.get("command")), slug) for task in running):
        return True  # a call of the engine, which outlasted the shell's time limit
    return isinstance(action, _WORKERS) and any(task.get("type") in _AGENTS for task in running)


def _drives(project: Project, command: str, slug: str) -> bool:
    """A command that only watches the run, such as a loop around `status`, may never end."""
    words = command.replace("--slug=", "--slug ").replace(";", " ; ").split()
    from maestroctl.system.project import packs
    from maestroctl.verbs import pack_commands

    verbs = registry.every()
    for family in pack_commands.listed(packs.every(project)).values():
        verbs.update(family.verbs)
    drivers = {name for name, verb in verbs.items() if issubclass(verb, Serving) or verb.RESUMES}
    is_driving = any(f" {name} " in f" {' '.join(words)} " for name in drivers) and "--peek" not in words
    if any(word in ("begin", "do") and "maestro" in before for before, word in zip(words, words[1:])):
        return True  # which names no slug
    return is_driving and ("--slug", slug) in zip(words, words[1:])


def _has_moved(event: Event, session: Session) -> bool:
    """Since this conversation was last kept going. Of two hooks that see the same stop, one is told yes."""
    claims = " ".join([session.store.slug, *(attempt.claim for _, attempt in session.state.attempts.items())]).encode()
    lock = Lock.take(event.project.local_for_writing("leads", f"{leads.file_name(event.conversation)}.kept"), 0)
    if lock is None:
        return False
    with lock:
        if os.read(lock.descriptor, len(claims) + 1) == claims:
            return False
        os.ftruncate(lock.descriptor, os.pwrite(lock.descriptor, claims, 0))
        return True


def _advice(session: Session, action: actions.Action) -> list[str]:
    where = f"in {session.context.project.root}"
    if isinstance(action, actions.RunScript):
        return [f"The script `{action.step}` is due. Run `{action.command}` {where}, and wait for the next action."]
    resume = f"If you do not have the action, run `{session.facts().command('next')}` {where}."
    if isinstance(action, actions.RunLead):
        return [f"The step `{action.step}` is yours. Carry it out, and send its `reply`. {resume}", *_workers(session)]
    return [*_workers(session), f"Carry out the action for any that you have not started. {resume}"]


def _workers(session: Session) -> list[str]:
    pending = serving.open_attempts(session.state, "worker")[: 1 if session.serial else None]
    named = [f"`{path}` (claim {attempt.claim})" for path, attempt in pending]
    lines = [
        f"It waits for the workers of: {listed(named, _MOST_NAMED)}.",
        "Never start a second worker for a claim, even though `next` lists it again. "
        "If you have started one, wait for it, and send its result with its `reply`.",
    ]
    return lines if pending else []
