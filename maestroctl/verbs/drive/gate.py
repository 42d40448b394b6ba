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
    return go_on(session)
