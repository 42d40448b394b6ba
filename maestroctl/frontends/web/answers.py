"""The board's writes, and what its forms need. They record what a person says, and start no work.

Each names what the page had shown, and is refused if that no longer stands. Sent twice, it records once.
"""

from __future__ import annotations

from contextlib import suppress

from maestroctl.core.run import occasions
from maestroctl.core.run.events import Chose, Noted, Resumed
from maestroctl.core.run.state import PAUSED, State
from maestroctl.errors import Refused, Setup, Usage
from maestroctl.frontends.web.calls import Given, call, writing
from maestroctl.record import Json
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.answering import comments, outlook
from maestroctl.verbs.answering.shown import Shown, insist_on_the_run, looking_at, run_id
from maestroctl.verbs.answering.waiting import Waiting, steps_of
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Next
from maestroctl.verbs.repair import cancel, steering
from maestroctl.verbs.session import Session, write
from maestroctl.wording import counted


def form(waiting: Waiting, via: str | None) -> dict[str, Json]:
    """What an answer must bring back, and the options that would be refused if they came this way."""
    barred = {}
    for offer in waiting.action.get("options", ()) if via else ():
        try:
            waiting.way_for(offer["id"], via or "")
        except Refused as refusal:
            hint = waiting.session.context.spell_out(refusal.hint.replace("Nothing was recorded. ", ""))
            barred[offer["id"]] = {"code": refusal.code, "message": refusal.message, "hint": hint}
    return {"shown": waiting.shown._asdict(), "barred": barred}


@call("question")
def question(context: Context, given: Given) -> Json:
    session, step = looking_at(context.afresh(), given.need("slug", str)), given.need("step", str)
    if step not in steps_of(session):
        raise Refused("inactive_step", f"`{step}` is not waiting for a person")
    waiting = Waiting(session, step)
    return {"action": waiting.action, **form(waiting, given.via)}


@call("next")
def next_(context: Context, given: Given) -> Json:
    return _next(context.afresh(), given.need("slug", str))


@writing("choose")
def choose(context: Context, given: Given, via: str) -> Json:
    shown, option = _shown(given), given.need("option", str)
    remarks = [_comment(Given(each)) for each in given.each("comments", dict)]
    if remarks and (hold := looking_at(context, shown.slug).hold()) and hold.kind == "budget":
        hint = "Nothing was recorded. Choose without them, and leave them as a note."
        raise Refused("takes_no_text", "no agent reads comments that are made at a budget's gate", hint)
    session = _session(context, shown.slug)
    text = comments.joined(given.maybe("text", str) or "", remarks)
    made = shown.choose(session, option, text or None, via)
    said = outlook.receipt(context, shown.slug, made) if made else [outlook.MADE_ALREADY]
    if made and remarks:
        said.append(_fate_of_comments(session.state, made, len(remarks)))
    return {**_reply(session, said), "awaits_votes": made.awaits_votes if made else 0}


def _fate_of_comments(state: State, made: Chose, count: int) -> str:
    kept = f"It is recorded with {counted(count, 'comment')}"
    if made.awaits_votes:
        return f"{kept}, which the next agent gets if the vote carries."
    if state.is_over or not any(
        item.step == made.step and (made.input or "") in item.text for _, item in state.feedback.items()
    ):
        return f"{kept}, which no agent is left to read. `log` keeps the text."
    return f"{kept}, which the next agent gets, if one follows."


@writing("decide")
def decide(context: Context, given: Given, via: str) -> Json:
    shown = _shown(given)
    session = _session(context, shown.slug)
    shown.decide(session, given.maybe("responses", dict) or {}, given.each("raised", str), via)
    return _reply(session, [f"Recorded, via {via}."])


@writing("note")
def note(context: Context, given: Given, via: str) -> Json:
    event = Noted(text=steering.text_of_note(given.need("text", str)), step=given.maybe("step", str), via=via)
    session = _session(context, given.need("slug", str))
    with session.lock():
        session.load(despite_edits=True)
        insist_on_the_run(session.state, given.need("run", str))
        if not steering.is_latest_note(session.state, event):
            write.commit(session, event)
    return _reply(session, ["The note is recorded. Every later prompt lists it."])


@writing("cancel")
def cancel_(context: Context, given: Given, via: str) -> Json:
    session = _session(context, given.need("slug", str))
    insist_on_the_run(session.store.load(), given.need("run", str))
    cancel.stop(session, given.maybe("reason", str) or "", via)
    return _reply(session, ["The run's work has been stopped."])


@writing("resume")
def resume(context: Context, given: Given, via: str) -> Json:
    session, pause = _session(context, given.need("slug", str)), given.need("need", str)
    with session.lock():
        session.load()
        if session.state.status == PAUSED:
            if occasions.standing(session.state)[0].id != pause:
                raise Refused("stale", "the run has been paused again since it was shown", "Nothing was recorded.")
            write.commit(session, Resumed(via=via))
    return _reply(session, ["The pause is over."])


def _session(context: Context, slug: str) -> Session:
    """It only peeks: the server is not the run's lead, even if a lead's shell has started it."""
    return Session(context, Next(slug=slug, peek=True))


def _reply(session: Session, said: list[str]) -> dict[str, Json]:
    context = session.context
    said = [*said, *map(context.spell_out, context.project.notices)]
    return {"recorded": session.written is not None, "said": said, "next": _next(context, session.store.slug)}


def _next(context: Context, slug: str) -> dict[str, Json]:
    ahead, run = outlook.outlook(context, slug), None
    with suppress(Setup):  # the outlook says so
        run = run_id(RunStore(context.project, slug).load())
    commands = [{"label": label, "command": command} for label, command in ahead.commands]
    return {"state": ahead.state, "text": ahead.text, "commands": commands, "run": run}


def _shown(given: Given) -> Shown:
    shown = Given(given.need("shown", dict))
    subjects = Given(by_option := shown.need("subjects", dict))
    texts = {name: shown.need(name, str) for name in Shown._fields if name != "subjects"}
    return Shown(subjects={option: subjects.need(option, str) for option in by_option}, **texts)


def _comment(given: Given) -> comments.Comment:
    file, line, side = given.need("file", str), given.maybe("line", int), given.maybe("side", str) or "new"
    if not file or isinstance(line, bool) or (line is not None and line < 1) or side not in ("old", "new"):
        raise Usage("usage", "a comment needs a `file`, a `line` from 1 or none, and `old` or `new` as its `side`")
    if not (text := given.need("text", str)).strip():
        raise Refused("blank_input", f"a comment on {file} is blank", "Nothing was recorded. Fill it in, or remove it.")
    return comments.Comment(file, line, side == "old", given.maybe("quote", str) or "", text)
