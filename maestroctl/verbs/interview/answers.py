"""`interview-record`, `interview-record-batch` and `interview-brief`."""

from __future__ import annotations

from maestroctl.core.run import actions, serving
from maestroctl.core.run.events import Decided
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.node_types.interview import WAYS, not_open
from maestroctl.core.run.serving import discussion
from maestroctl.core.workflow.model import Interview
from maestroctl.core.workflow.types import is_too_large
from maestroctl.errors import Refused, Usage
from maestroctl.record import Json
from maestroctl.verbs import interview
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import json_flag
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.session import Session, write


def record(context: Context, verb: interview.InterviewRecord) -> dict[str, Json]:
    response = {key: value for key, value in verb.dump().items() if key in (*WAYS, "discussion")}
    only_raises = verb.raise_ and not response
    if not only_raises and (verb.section is None or len(response.keys() - {"discussion"}) != 1):
        flags = ", ".join(f"--{way}" for way in WAYS)
        hint = "Ask the person, and add the one flag that gives their answer."
        raise Usage("usage", f"interview-record needs --section, and exactly one of {flags}", hint)
    return _send(context, verb, {} if only_raises else {verb.section or "": response})


def record_batch(context: Context, verb: interview.InterviewRecordBatch) -> dict[str, Json]:
    return _send(context, verb, json_flag("--responses", verb.responses, dict))


def _send(context: Context, verb: interview.Deciding, responses: dict[str, Json]) -> dict[str, Json]:
    if is_too_large([responses, verb.raise_]):
        raise Refused("limit", "the answers are over the limit of 1 MB", "Put the text in a file, and name the file.")
    session = Session(context, verb)
    write.alone(session, Decided(step=verb.step, claim=verb.claim, responses=responses, raised=verb.raise_))
    if not verb.peek:
        return go_on(session)
    attempt = session.state.attempts.get(verb.step)
    return {"ok": True, "slug": verb.slug, "recorded": list(responses), "open": len(attempt.agenda) if attempt else 0}


def brief(context: Context, verb: interview.InterviewBrief) -> dict[str, Json]:
    session = Session(context, verb)
    session.load()
    state = session.state
    waiting = [row for row in serving.open_attempts(state, "interview") if verb.step in (None, row[0])]
    if not waiting:
        message = f"no interview of `{verb.slug}` is waiting" + (" at that step" if verb.step is not None else "")
        raise Refused("inactive_step", message, f"`maestroctl status --slug {verb.slug}` shows where the run is.")
    found = [(path, q) for path, attempt in waiting for q in attempt.agenda if verb.section in (None, q.section)]
    if not found:
        raise not_open(state, *waiting[0], verb.section or "")
    location = location_at(session.flow, found[0][0])
    assert isinstance(location.node, Interview)
    return {
        **actions.ACTION.dump(discussion.brief(state, location, location.node, found[0][1], session.facts(), verb.mode))
    }
