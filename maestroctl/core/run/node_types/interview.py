"""An interview's visit is one round: its questions are fixed on entry, and it succeeds when none is open."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterator

from maestroctl.core.run import actions, claims, decisions, questions
from maestroctl.core.run.events import Decided
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.node_types import Succeeds, Waits
from maestroctl.core.run.state import PAUSED, Inquiry, Proof
from maestroctl.core.run.transitions import prepare
from maestroctl.core.workflow.model import Interview
from maestroctl.errors import Refused, did_you_mean
from maestroctl.syntax.template import Unusable, render_strictly, render_text, render_value
from maestroctl.syntax.values import clip, show

if TYPE_CHECKING:
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.serving import ActionBuilder
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.testing.model import Answer
    from maestroctl.core.workflow.findings import Findings
    from maestroctl.core.workflow.model import Section
    from maestroctl.record import Json

ANSWER = Decided
TEST_KEYS = ("responses", "raised")
UNANSWERED = "`{}` accepts every proposal"
MAX_CONFIRMED = 12  # the decision file has them all, and a reply must stay small
WAYS = ("accept", "option", "answer", "assume", "defer")
_HINT = "Nothing was recorded. Ask the person, and send their answer again."


def begin(t: Transition, location: StepLocation) -> Waits | Succeeds:
    """Fix the round's questions. Sections are asked on every visit, and a queue's question only until it is decided."""
    node, state = location.node, t.state
    assert isinstance(node, Interview)
    values, order = Values(state, location.sequence), state.steps[location.path].order
    file = _one_file(t, node.artifact or f"{state.folder}/{location.path}.json", values, "the decision file")
    render_strictly(node.skill or "", values, "the skill")
    queue = _queue(t, node, values)
    if not t.files.can_write(file):
        raise Unusable(f"the decision file {file} cannot be written")
    if not file.startswith(f"{state.folder}/") and (other := t.files.other_run_deciding_in(state, file)):
        cure = "Try again once that has ended, or put ${inputs.slug} in the path"
        raise Unusable(f"the open run `{other}` keeps its decisions in {file}, so it is left alone. {cure}")
    decisions.adopt(t, file)
    standing = {
        row.entry["id"]: row for row in decisions.made(state, file) if row.entry["source"] != decisions.EVIDENCE
    }
    decided = {name for name, row in standing.items() if node.questions_artifact or row.order == order}
    evidence = {point["topic"]: _evidence(point) for point in queue.settled if point["topic"] not in standing}
    agenda = [question for question in queue.questions if question.section not in decided]
    answered = sum(row.order == order and row.entry["source"] != decisions.RAISED for row in standing.values())
    return _go_on(t, location, file, list(evidence.values()), agenda, answered)


def _one_file(t: Transition, template: str, values: Values, what: str) -> str:
    paths = prepare.paths([template], values, t.files, what)
    if len(paths) != 1 or paths[0].endswith("/"):
        raise Unusable(f"{what} must be one file, not {show(paths)}")
    return paths[0]


def _queue(t: Transition, node: Interview, values: Values) -> questions.Queue:
    if node.questions_artifact is None:
        return questions.Queue([_asked(section, values) for section in node.sections.values()], [])
    file = _one_file(t, node.questions_artifact, values, "`questions_artifact`")
    try:
        return questions.parse(decisions.read_text(t, file))
    except Unusable as fault:
        raise Unusable(f"{file} is no valid queue of questions: {fault}") from None


def _asked(section: Section, values: Values) -> Inquiry:
    title, prompt, proposal = (
        render_text(text or "", values).strip() for text in (section.title, section.prompt, section.proposal)
    )
    return Inquiry(
        section=section.id,
        title=title or section.id,
        kind="decision",
        prompt=prompt or title or section.id,
        why=None,
        proposal=proposal or None,
        alternatives=[],
        must_resolve=[],
    )


def _evidence(point: dict[str, str]) -> dict[str, Json]:
    said = {"title": point["title"], "question": point["title"], "answer": point["decision"]}
    return {"id": point["topic"], **said, "source": decisions.EVIDENCE, "evidence": point["source"]}


def _go_on(
    t: Transition,
    location: StepLocation,
    file: str,
    entries: list[dict[str, Json]],
    agenda: list[Inquiry],
    answered: int,
) -> Waits | Succeeds:
    order = t.state.steps[location.path].order
    decisions.record(t, file, order, entries)
    if agenda:
        return Waits({"artifacts": [file], "agenda": agenda, "answered": answered})
    t.state.artifacts[location.path] = Proof(files={file: t.files.look(file)}, order=order)
    return Succeeds(decisions.outputs(t.state, file, order))


def action(builder: ActionBuilder, location: StepLocation, attempt: Attempt) -> actions.Action:
    """The next question, or the next few."""
    node, values = location.node, Values(builder.state, location.sequence)
    assert isinstance(node, Interview)
    one = ("interview-record", "--section", attempt.agenda[0].section)
    reply = ("interview-record-batch", "--responses", "-") if node.batch_size > 1 else one
    entries = [row.entry for row in decisions.made(builder.state, attempt.artifacts[0])[-MAX_CONFIRMED:]]
    shared: dict[str, Any] = {
        **builder.request(location, attempt, *reply),
        "skill": render_text(node.skill or "", values) or None,
        "presentation": node.presentation,
        "context": render_value(node.context, values),
        "confirmed": [{key: clip(entry[key], 160) for key in ("id", "title", "answer", "source")} for entry in entries],
        "progress": {"confirmed": attempt.answered, "total": attempt.answered + len(attempt.agenda)},
    }
    if node.batch_size > 1:
        return actions.AskInterviewBatch(**shared, questions=attempt.agenda[: node.batch_size])
    return actions.AskInterview(**shared, **vars(attempt.agenda[0]))


def status(facts: Facts, path: str, attempt: Attempt) -> dict[str, Json]:
    """The next question, with a command for each way to answer it."""
    question = attempt.agenda[0]
    command = facts.command("interview-record", "--step", path, "--section", question.section)
    ways = {"--accept": f"Accept: {question.proposal}"} if question.proposal else {}
    ways.update({f"--option {n}": other["label"] for n, other in enumerate(question.alternatives, 1)})
    ways.update({"--answer -": "Answer in your own words", "--defer -": "Leave it open, and say why"})
    progress = f"{attempt.answered + 1} of {attempt.answered + len(attempt.agenda)}"
    options = [{"id": flag[2:].rstrip(" -"), "label": ways[flag], "command": f"{command} {flag}"} for flag in ways]
    return {"question": f"{question.title} ({progress})\n{question.prompt}", "options": options}


def prompt(attempt: Attempt) -> str:
    return "\n".join(text or "" for q in attempt.agenda for text in (q.title, q.prompt, q.proposal))


def rehearse(path: str, attempt: Attempt, given: Answer) -> Decided:
    """One answer of a test serves a whole round."""
    responses = {q.section: "accept" if q.proposal else {"answer": f"<{path}.{q.section}>"} for q in attempt.agenda}
    return Decided(step=path, responses={**responses, **given.responses}, raised=given.raised)


def unknown_names(node: Interview, given: Answer, findings: Findings) -> Iterator[tuple[str, str]]:
    for name in given.responses:
        if node.sections and name not in node.sections:
            yield "responses", f"`{node.id}` has no section `{name}`{findings.suggestion(name, node.sections)}"


def forget(t: Transition, location: StepLocation) -> None:
    """Drop the round's answers: whoever resets the run to an interview wants to give them again."""
    decisions.forget_visit(t, t.state.steps[location.path].order)


def answer(t: Transition, location: StepLocation, attempt: Attempt, event: Decided) -> Waits | Succeeds:
    """Record a person's answers. They may be to any open question, not only one that has been served."""
    if t.state.status == PAUSED:
        raise claims.paused(t.state)
    open_ = {question.section: question for question in attempt.agenda}
    for name in event.responses:
        if name not in open_:
            raise not_open(t.state, location.path, attempt, name)
    entries = [_entry(question, event.responses[name]) for name, question in open_.items() if name in event.responses]
    raised = [
        _raised(_said(text, "a raised point"), f"raised-{event.seq}-{n}") for n, text in enumerate(event.raised, 1)
    ]
    if not entries and not raised:
        raise Refused("no_answer", "no question was answered", _HINT)
    agenda = [question for question in attempt.agenda if question.section not in event.responses]
    return _go_on(t, location, attempt.artifacts[0], [*entries, *raised], agenda, attempt.answered + len(entries))


def not_open(state: State, path: str, attempt: Attempt, name: str) -> Refused:
    names = [question.section for question in attempt.agenda]
    if any(row.entry["id"] == name for row in decisions.made(state, attempt.artifacts[0])):
        hint = f"To ask this round's questions again, a person can reset the run to `{path}`."
        return Refused("already_decided", f"{show(name)} has been decided", hint)
    message = f"`{path}` has no open question {show(name)}{did_you_mean(name, names)}"
    return Refused("unknown_section", message, claims.what_is_due(state))


def assume(t: Transition, location: StepLocation, attempt: Attempt) -> Waits | Succeeds:
    """Answer for autopilot: assume each proposal, and defer the rest."""
    unanswered = {"defer": "Autopilot left this open, since there was no proposal to assume."}
    entries = [_entry(question, {"assume": True} if question.proposal else unanswered) for question in attempt.agenda]
    return _go_on(t, location, attempt.artifacts[0], [{**entry, "by": "autopilot"} for entry in entries], [], 0)


def _entry(question: Inquiry, response: Json) -> dict[str, Json]:
    what = f"the response to {show(question.section)}"
    said = {response: True} if response in ("accept", "assume") else response if isinstance(response, dict) else {}
    for key in said:
        if key not in (*WAYS, "discussion"):
            raise Refused("bad_response", f"{what} has no key {show(key)}{did_you_mean(key, WAYS)}", _HINT)
    given = {key: value for key, value in said.items() if value is not None and value is not False}
    ways = [way for way in WAYS if way in given]
    if len(ways) != 1:
        raise Refused("bad_response", f"{what} must be an object with one of {', '.join(WAYS)}", _HINT)
    text, source = _meaning(question, ways[0], given[ways[0]], what)
    return {
        "id": question.section,
        "title": question.title,
        "question": question.prompt,
        "answer": text,
        "source": source,
        "kind": question.kind,
        "topic": question.topic,
        "follow_up_of": question.follow_up_of,
        "discussion": _said(given["discussion"], "the discussion") if given.get("discussion") else None,
    }


def _meaning(question: Inquiry, way: str, value: Json, what: str) -> tuple[str, str]:
    """The answer, and its source."""
    if way in ("answer", "defer"):
        return _said(value, what), decisions.ANSWERED if way == "answer" else decisions.DEFERRED
    if way == "option":
        count = len(question.alternatives)
        if type(value) is not int or not 1 <= value <= count:
            known = f"its alternatives are 1 to {count}" if count else "it has no alternatives"
            raise Refused("unknown_option", f"{what} cannot be option {show(value)}: {known}", _HINT)
        return question.alternatives[value - 1]["label"], decisions.ALTERNATIVE
    if value is not True:
        raise Refused("bad_response", f"in {what}, `{way}` must be true, not {show(value)}", _HINT)
    if question.proposal is None:
        raise Refused("no_proposal", f"{show(question.section)} has no proposal to {way}", _HINT)
    return question.proposal, decisions.ACCEPTED if way == "accept" else decisions.ASSUMED


def _said(text: Json, what: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise Refused("blank_input", f"{what} must be text that is not blank", _HINT)
    return text.strip()


def _raised(text: str, name: str) -> dict[str, Json]:
    title = clip(text.split("\n")[0], 80)
    return {"id": name, "title": title, "question": "Raised by the person.", "answer": text, "source": decisions.RAISED}
