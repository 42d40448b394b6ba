"""`interview-record`, `interview-record-batch` and `interview-brief`."""

from __future__ import annotations

from maestroctl.core.run import actions, decisions, serving
from maestroctl.core.run.events import Decided
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.node_types.interview import WAYS, not_open
from maestroctl.core.run.serving.prompt import bullets, sectioned
from maestroctl.core.run.state import Inquiry
from maestroctl.core.workflow.model import Interview
from maestroctl.core.workflow.types import is_too_large
from maestroctl.errors import Refused, Usage
from maestroctl.record import Json
from maestroctl.syntax.template import render_text, render_value
from maestroctl.syntax.values import as_text
from maestroctl.system import identity
from maestroctl.verbs import interview
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import json_flag
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.session import Session, write

_WEIGH = """Look for evidence in the project. Then reply in a few short paragraphs: what you found, what each real
choice costs, which you would take and why. Change no file, and record nothing: the person decides."""
_TALK = """Talk it over with the person, and look for evidence in the project as you go. Change no file. Once they
have stated their decision, and only then, record it:

    {command} ANSWER --discussion 'what led to it, in two sentences'

ANSWER is `--accept` for the proposal, `--option N` for an alternative, `--answer 'THEIR WORDS'`, `--assume` to go on
with the proposal unconfirmed, or `--defer 'WHY'`. Add `--raise 'TEXT'` for each further point of their own."""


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


def record_decisions(session: Session, event: Decided) -> None:
    if is_too_large([event.responses, event.raised]):
        raise Refused("limit", "the answers are over the limit of 1 MB", "Put the text in a file, and name the file.")
    event.who = identity.email(session.context.project.root)
    write.alone(session, event)


def _send(context: Context, verb: interview.Deciding, responses: dict[str, Json]) -> dict[str, Json]:
    session = Session(context, verb)
    record_decisions(session, Decided(step=verb.step, claim=verb.claim, responses=responses, raised=verb.raise_))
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
    return {**actions.ACTION.dump(_discussion(session, *found[0], verb.mode))}


def _discussion(session: Session, path: str, question: Inquiry, mode: str) -> actions.Discuss:
    """The brief for talking one question over."""
    state, location = session.state, location_at(session.flow, path)
    node = location.node
    assert isinstance(node, Interview)
    values, file = Values(state, location.sequence, recall=True), state.attempts[path].artifacts[0]
    record = session.facts().command("interview-record", "--step", path, "--section", question.section, "--peek")
    ways = (": ".join(filter(None, (each["label"], each["tradeoff"]))) for each in question.alternatives)
    alternatives = (f"{number}. {way}" for number, way in enumerate(ways, 1))
    inputs = (f"{name}: {as_text(value)}" for name, value in render_value(node.discuss.inputs, values).items())
    entries = (row.entry for row in decisions.made(state, file))
    decided = (f"{entry['title']}: {entry['answer']} ({entry['source']})" for entry in entries)
    prompt = {
        "": f"Help a person decide one question of the run `{state.slug}`. Paths are from the project's root.",
        f"Question: {question.title}": question.prompt,
        "Why it matters": question.why or "",
        "An answer should settle": bullets(question.must_resolve),
        "Proposal": question.proposal or "",
        "Alternatives": "\n".join(alternatives),
        "Background": as_text(render_value(node.context, values)),
        "Inputs": bullets(inputs),
        f"Decided so far (also in {file})": bullets(decided),
        "What to do": _TALK.format(command=record) if mode == "side" else _WEIGH,
    }
    model, models = render_text(node.discuss.model or "", values), location.sequence.flow.models
    return actions.Discuss(
        step=location.path,
        section=question.section,
        mode=mode,
        agent_type=render_text(node.discuss.agent, values),
        model=models.aliases.get(model, model) or None,
        prompt=sectioned(prompt),
    )
