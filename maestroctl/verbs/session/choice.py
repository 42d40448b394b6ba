"""Record a person's choice at a gate, with who they are and the way that it came by. Every front end ends up here."""

from __future__ import annotations

from maestroctl.core.run import claims, ledger, votes
from maestroctl.core.run.events import Chose
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import Question
from maestroctl.core.run.transitions import choices
from maestroctl.core.workflow.model import SIGNED, TERMINAL, Gate
from maestroctl.system import identity, redaction
from maestroctl.system.project.disk import DiskFiles
from maestroctl.verbs.session import last_look, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import State
    from maestroctl.verbs.session import Session


def record(session: Session, event: Chose, via: str, *, key: str | None = None) -> Chose | None:
    """Lock the run, record the choice and save. `via` is the front end's own knowledge, and never a caller's word.

    SIGNED has the choice signed with `key`, or else with git's signing key. If the event has the `subject` of the
    `votes.Ballot` that the person was shown, it is refused when that has changed since.

    Returns the event as history holds it, or None if the choice had been made already.
    """
    event.who, event.via = identity.email(session.context.project.root), via
    if via == SIGNED:
        _sign(session, event, key)
    with session.lock():
        session.load()
        before = session.state
        if _is_the_latest_vote(before, event):
            made: object = ledger.events_after(before, before.steps[event.step].votes[-1].seq - 1)[0]
        else:
            write.commit(session, event)
            last_look.note(session, before, event)
            made = ledger.latest(session.state) if session.state is not before else None
    return made if isinstance(made, Chose) else None


def open_vote(session: Session, step: str) -> tuple[votes.Ballot, str] | None:
    """The ballot at this gate that has votes and lacks more, and how others can give theirs."""
    state = session.state
    if step not in state.attempts or state.attempts[step].option:
        return None
    ballot = votes.under_way(state, location_at(session.flow, step), session.facts().files)
    return (ballot, session.context.spell_out(ballot.how_others_answer)) if ballot and ballot.votes() else None


def _is_the_latest_vote(state: State, event: Chose) -> bool:
    """A vote leaves its claim open, so the engine would take the same one again. A new signature is news."""
    attempt = state.attempts.get(event.step)
    if not (attempt and attempt.claim == event.claim and event.subject) or event.signature:
        return False
    same = (event.subject, event.who, event.via, event.input and redaction.redact(event.input))
    return any((v.subject, v.who, v.via, v.input) == same for v in state.steps[event.step].votes[-1:])


def _sign(session: Session, event: Chose, key: str | None) -> None:
    """The run is not locked while ssh-keygen waits for the person. The engine refuses a subject changed by then."""
    from maestroctl.core.run.ledger.statement import statement
    from maestroctl.system import ssh

    session.load()
    project, state, hold = session.context.project, session.state, session.hold()
    target = hold if hold and hold.step == event.step else claims.target_of(session.flow, state, event)
    if isinstance(target, Question) or not isinstance(location_at(session.flow, event.step).node, Gate):
        event.via = TERMINAL  # only a workflow's gate has a subject to sign
        return
    choices.ballot_for(state, location_at(session.flow, event.step), event, DiskFiles(project))
    as_recorded = event.copy()
    as_recorded.input = event.input and redaction.redact(event.input)
    event.signature = ssh.sign(statement(state, as_recorded), key or ssh.signing_key(project.root))
