"""The verbs that record a person's choice: `gate-record` and `gate-input-record`."""

from __future__ import annotations

from maestroctl.core.run import votes
from maestroctl.core.run.events import Chose
from maestroctl.core.run.locations import location_at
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
    state = session.state
    if step not in state.attempts or state.attempts[step].option:
        return
    ballot = votes.under_way(state, location_at(session.flow, step), session.facts().files)
    if ballot and (cast := len(ballot.votes())):
        count = f"The vote is recorded, and `{ballot.option.id}` has {cast} of {ballot.option.quorum}"
        how = session.context.spell_out(ballot.how_others_answer)
        session.context.project.notify(f"{count}. Do not ask this person again. {how}")
