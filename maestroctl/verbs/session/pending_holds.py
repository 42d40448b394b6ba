"""Holds that were served without being written down, since `next` changes no ledger.

A memo in the local cache lets the next write take one into the ledger. It lapses once `next` has served work past
it, but even then the gate can be answered. If the memo is lost, the hold is found again while the file is still wrong.
"""

from __future__ import annotations

from maestroctl.core.run import actions, holds, serving
from maestroctl.core.run.events import Chose
from maestroctl.core.run.state import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Event
    from maestroctl.verbs.session import Session


def remember(session: Session, action: actions.Action) -> None:
    if isinstance(action, actions.AskGate) and action.synthesized in holds.KINDS:
        if not session.state.hold and (question := session.hold()):
            session.store.cache("hold", question.dump())
    elif session.resuming and (memo := session.store.cached("hold")):
        session.store.cache("hold", {**memo, "lapsed": True})


def look_at_every_file(session: Session) -> None:
    """Git has set the ledger back, and so perhaps the work too. The event that is about to be recorded is told."""
    if question := serving.hold_on(session.flow, session.state, session.facts(), resuming=True):
        session.store.cache("hold", question.dump())


def hold_before(session: Session, event: Event) -> Question | None:
    """The hold that this event finds. A person may also answer one that only `status` has shown them."""
    flow, state, memo = session.flow, session.state, session.store.cached("hold")
    answered = event.step if isinstance(event, Chose) else ""
    if memo.get("kind") in holds.KINDS and (not memo.get("lapsed") or memo.get("step") == answered):
        served = Question.load(
            {**{key: str(memo.get(key)) for key in ("kind", "step", "claim", "reason")}, "resume": True}
        )
        if holds.is_open(flow, state, served):
            return served
    if answered not in state.artifacts and answered not in state.approvals:
        return None
    live = serving.hold_on(flow, state, session.facts(), resuming=True)
    return live if live and live.step == answered else None
