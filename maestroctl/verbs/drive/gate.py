"""The verbs that record a person's choice: `gate-record` and `gate-input-record`."""

from __future__ import annotations

from maestroctl.core.run.events import Chose
from maestroctl.core.workflow.model import RELAYED
from maestroctl.verbs.drive.answer import checked_text
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.session import Session, choice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs import drive
    from maestroctl.verbs.context import Context


def gate_record(context: Context, verb: drive.GateRecord) -> dict[str, Json]:
    checked_text("the text", verb.input or "")
    event = Chose(
        step=verb.step, claim=verb.claim, option=verb.option and verb.option.strip(), input=verb.input, by="person"
    )
    session = Session(context, verb, resuming=verb.resume)
    choice.record(session, event, RELAYED)
    _tell_what_is_lacking(session, verb.step)
    return go_on(session)


def _tell_what_is_lacking(session: Session, step: str) -> None:
    """After a vote the gate is served again, and the lead must not think that the answer was lost."""
    if vote := choice.open_vote(session, step):
        ballot, how = vote
        count = f"The vote is recorded, and `{ballot.option.id}` has {len(ballot.votes())} of {ballot.option.quorum}"
        session.context.project.notify(f"{count}. Do not ask this person again. {how}")
