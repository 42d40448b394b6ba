"""The verbs that tell a run what happened: `complete`, `complete-batch` and `fail`."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import claims, ledger
from maestroctl.core.run.events import Completed, Failed, Ran
from maestroctl.core.run.locations import find_location
from maestroctl.core.workflow.model import Agent, Node, Work
from maestroctl.core.workflow.types import clean_outputs, is_too_large
from maestroctl.errors import Refused, Usage
from maestroctl.syntax import jsontext, reply
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text
from maestroctl.system import files
from maestroctl.verbs.drive.serve import go_on, run_scripts
from maestroctl.verbs.replies import BatchEntry, Failure
from maestroctl.verbs.session import Session, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.core.run import telemetry
    from maestroctl.core.run.events import Answer
    from maestroctl.record import Json
    from maestroctl.system import logs
    from maestroctl.verbs import drive
    from maestroctl.verbs.context import Context
else:
    logs = Deferred("system.logs")
    telemetry = Deferred("core.run.telemetry")

MAX_TEXT = 2**20
_RESULT_KEYS: dict[str, Json] = {
    "step": {"type": "string"},
    "claim": {"type": "string"},
    "outputs": {"type": ["object", "string"]},
    "fail": {"type": ["string", "boolean"]},
    "reason": {"type": "string"},
    "unchanged": {"type": "boolean"},
    "telemetry": {"type": "object"},
    "exit_code": {"type": "integer"},
    "stdout": {"type": "string"},
}
_RESULT = {"type": "object", "properties": _RESULT_KEYS, "required": ["step"], "additionalProperties": False}


def complete(context: Context, verb: drive.Complete) -> dict[str, Json]:
    if verb.step is None and verb.claim is None:
        raise verb.misuse("complete needs --step or --claim")
    result = {key: value for key, value in verb.dump().items() if key in _RESULT_KEYS}
    return _answer(context, verb, {**result, "accept": verb.accept})


def fail(context: Context, verb: drive.Fail) -> dict[str, Json]:
    return _answer(context, verb, {"step": verb.step, "claim": verb.claim, "fail": verb.reason})


def _answer(context: Context, verb: drive.Complete | drive.Fail, result: dict[str, Json]) -> dict[str, Json]:
    if verb.telemetry is not None:
        result["telemetry"] = json_flag("--telemetry", verb.telemetry, dict)
    session = Session(context, verb)
    with session.lock():
        session.load()
        if verb.step is None:
            result["step"] = _step_of(session, str(verb.claim))
        if _record_result(session, result):
            session.store.save(session.state)
    if context.is_driving:  # a driver finds what is due for itself
        run_scripts(session)
        return {}
    return go_on(session)


def _step_of(session: Session, claim: str) -> str:
    """The step whose open attempt has this claim, or whose result had it."""
    for path, attempt in session.state.attempts.items():
        if attempt.claim == claim:
            return path
    for event in ledger.events(session.state, claim=claim):
        return str(getattr(event, "step", ""))
    hint = f"Drop this result. `maestroctl next --slug {session.store.slug}` shows what is due."
    raise Refused("stale_claim", "no step waits for a result with that claim", hint)


def complete_batch(context: Context, verb: drive.CompleteBatch) -> dict[str, Json]:
    results = json_flag("--results", verb.results, list, jsontext.parse)
    session = Session(context, verb)
    with session.lock():
        session.load()
        before = session.state
        try:
            entries = session.extras.batch = [_try_result(session, result) for result in results]
        finally:  # trouble with one result must not cost those before it
            if session.state is not before:
                session.store.save(session.state)
    errors = [entry.error for entry in entries if entry.error]
    session.extras.ok = not errors
    if errors:
        message = f"{len(errors)} of {len(entries)} results were refused; the first: {errors[0]}"
        hint = "The others were recorded, and this action is due. Mend the refused ones, and send only those again."
        session.extras.error = Failure(code="batch", message=message, hint=hint)
    return go_on(session)


def _try_result(session: Session, result: Json) -> BatchEntry:
    named = result.get("step") if isinstance(result, dict) else None
    step = named if isinstance(named, str) and named.isascii() else None
    try:
        _record_result(session, _checked(result))
    except Refused as refusal:
        return BatchEntry(step=step, status="error", error=refusal.message)
    return BatchEntry(step=step, status="ok", error=None)


def _checked(result: Json) -> Json:
    """One result of a batch, less the keys that are null."""
    from maestroctl.core.validation import faults

    try:
        jsontext.check(result, depth=0)
    except ValueError as error:
        raise Refused("bad_result", f"the result cannot be kept: {error}") from None
    if isinstance(result, dict):
        result = {key: value for key, value in result.items() if value is not None}
    if fault := next(faults(_RESULT, result, "result"), None):
        raise Refused("bad_result", fault.sentence)
    return result


def _record_result(session: Session, result: dict[str, Json]) -> bool:
    """Whether it was new."""
    location = find_location(session.flow, result["step"])
    node = location.node if location else None
    event = _event_for(result, _fit_for(node))
    if isinstance(event, Ran) and isinstance(node, Agent) and "valid" not in event.outputs:
        claims.heed(event, reply.last_verdict(result.get("stdout", "")))
    event.step, event.claim, event.telemetry = result["step"], result.get("claim"), result.get("telemetry", {})
    if is_too_large(event.telemetry):
        raise Refused("limit", "the telemetry is over the limit of 1 MB", "Send only tokens and cost.")
    event.telemetry, faults = telemetry.sifted(event.telemetry) if event.telemetry else ({}, [])
    before = session.state
    if event.telemetry and (attempt := before.attempts.get(event.step)) and "model" in attempt.settings:
        event.telemetry = {"model": attempt.settings["model"], **event.telemetry}
    if isinstance(event, Completed) and not session.context.is_driving and event.step in before.attempts:
        event.unused_runtime = before.attempts[event.step].settings.get("runtime")
    recorded = write.record(session, event)
    for fault in faults:
        session.context.project.notify(f"The result of `{event.step}` is recorded. In its telemetry, {fault}.")
    printed = result.get("stdout") or as_text(result.get("outputs") or "")
    if isinstance(recorded, Ran) and printed:
        _keep_log(session, recorded.claim or "", write.secrets_of(before, event).redact(printed))
    return recorded is not None


def _keep_log(session: Session, claim: str, printed: str) -> None:
    try:
        files.write_whole(logs.path_for_writing(session.store, claim, "out"), printed.encode())
    except OSError:  # the result counts without it
        return


def _fit_for(node: Node | None) -> reply.Fit | None:
    """How to tell an object that could be this step's result. With no outputs declared, nothing tells."""
    if not isinstance(node, Work) or not node.outputs:
        return None

    def fit(reported: dict[str, Json]) -> dict[str, Json] | None:
        try:
            return clean_outputs(node, reported)
        except Unusable:
            return None

    return fit


def _event_for(result: dict[str, Json], fit: reply.Fit | None) -> Answer:
    failure = result.get("fail", False)
    if failure is not False:
        return Failed(step="", reason=_reason(result.get("reason", "") if failure is True else failure))
    outputs = _outputs(result.get("outputs", {}), fit)
    if "exit_code" in result:
        fields, fault = reply.script_fields(result.get("stdout", "")) if result["exit_code"] == 0 else ({}, None)
        return Ran(step="", exit_code=int(result["exit_code"]), outputs={**fields, **outputs}, fault=fault)
    if result.get("stdout"):
        raise Refused("no_exit_code", "a script's result needs its exit code", "Add --exit-code N.")
    return Completed(
        step="", outputs=outputs, unchanged=result.get("unchanged", False), accept=result.get("accept", [])
    )


def _outputs(given: str | dict[str, Json], fit: reply.Fit | None) -> dict[str, Json]:
    try:
        return given if isinstance(given, dict) else reply.closing_object(given, fit)
    except ValueError as error:
        hint = "No attempt was used. Have the worker end its reply with one JSON object. If it gave up, use fail."
        raise Refused("bad_outputs", f"the outputs cannot be read: {error}", hint) from None


def json_flag(flag: str, text: str, kind: type = object, read: Callable[[str], Json] = jsontext.decode) -> Json:
    name = "an object" if kind is dict else "a list" if kind is list else "a value"
    try:
        value = read(text.lstrip())
    except ValueError as error:
        raise Usage("bad_json", f"{flag} cannot be read as JSON: {error}", f"Give {name}, in JSON.") from None
    if not isinstance(value, kind):
        raise Usage("bad_json", f"{flag} must be {name}", f"Give {name}, in JSON.")
    return value


def checked_text(what: str, text: str) -> str:
    if len(text) > MAX_TEXT:
        raise Refused("limit", f"{what} is over the limit of 1 MB", "Put it in a file, and name the file.")
    return text


def _reason(text: str) -> str:
    return checked_text("the reason", text).strip() or "no reason was given"
