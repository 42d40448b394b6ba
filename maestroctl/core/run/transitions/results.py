"""What the result of an agent, a script or a check does to its step."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import claims, feedback
from maestroctl.core.run.facts import is_hash
from maestroctl.core.run.state import Feedback, Proof
from maestroctl.core.run.transitions import moves, prepare
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import Agent, Reporting, Tests, Work, tests_of
from maestroctl.errors import Refused
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run import sleeps
    from maestroctl.core.run.events import Completed, Ran
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.tested import judging
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Node
    from maestroctl.record import Json
else:
    judging = Deferred("core.run.tested.judging")
    sleeps = Deferred("core.run.sleeps")

_AGAIN = "No attempt was used. Have the worker mend this, and send the result again."
_ENDED_FROM_OUTSIDE = (124, 129, 130, 137, 143)  # by a timeout, SIGHUP, SIGINT, SIGKILL or SIGTERM


def completed(t: Transition, location: StepLocation, attempt: Attempt, event: Completed) -> None:
    node = location.node
    assert isinstance(node, Agent)
    try:
        outputs = clean(t, location, node, _without_counts(node, event.outputs))
    except Unusable as fault:
        raise Refused("bad_outputs", f"`{location.path}`: {fault}", _AGAIN) from None
    try:
        hashes = _artifacts(t, location)
        _check_contents(t, location, node)
    except Unusable as fault:
        raise Refused("bad_artifact", f"`{location.path}`: {fault}", _AGAIN) from None
    excused = event.unchanged or as_boolean(outputs.get("unchanged")) is True
    step = t.state.steps.edit(location.path)
    is_changed = any(t.files.differs(path, before) for path, before in step.baseline.items())
    step.unchanged = bool(hashes) and not is_changed and node.fresh is not False
    if node.fresh and (step.unchanged or (excused and hashes)):
        message = f"`{location.path}` must change {', '.join(hashes)}: with `fresh: true`, `unchanged` is not accepted"
        raise Refused("stale_artifact", message, _AGAIN)
    if step.unchanged and not excused:
        message = f"`{location.path}` left {', '.join(hashes)} unchanged since its visit began"
        raise Refused("stale_artifact", message, _AGAIN + " If no change was needed, add --unchanged.")
    step.outputs = outputs
    check_from(t, location, node, attempt, 0)


def clean(t: Transition, location: StepLocation, node: Reporting, reported: dict[str, Json]) -> dict[str, Json]:
    """The outputs as they are stored. Raises Unusable, with every fault, unless they fit their types and schemas."""
    outputs, faults = types.clean_outputs(node, reported), []
    for name, declared in node.outputs.items():
        if declared.schema is not None and not t.files.is_placeholder(location.path, name):
            try:
                types.check_schema(declared.schema, outputs[name], f"the output `{name}`", name)
            except Unusable as fault:
                faults.append(str(fault))
    if faults:
        raise Unusable("\n".join(faults))
    return outputs


def _without_counts(node: Work, reported: dict[str, Json]) -> dict[str, Json]:
    """Only the engine says how a step's tests ended."""
    return {name: value for name, value in reported.items() if name not in Tests.OUTPUTS or not tests_of(node)}


def tests_at(node: Node, attempt: Attempt) -> Tests | None:
    """The `tests` of the command that an attempt runs."""
    if attempt.setup or attempt.command is None:
        return None
    return node.check[attempt.check].tests if isinstance(node, Agent) and attempt.check is not None else tests_of(node)


def _check_contents(t: Transition, location: StepLocation, node: Work) -> None:
    """Raise Unusable unless each artifact fits its schema. Only the verdict is recorded, and not the file."""
    faults = []
    for artifact in node.artifact:
        for path in () if artifact.schema is None else prepare.artifacts(t, location, [artifact]):
            try:
                t.files.check_artifact(path, artifact.schema)
            except Unusable as fault:
                faults.append(str(fault))
    if faults:
        raise Unusable("\n".join(faults))


def _artifacts(t: Transition, location: StepLocation) -> dict[str, str]:
    hashes = {path: t.files.look(path) for path in sorted(t.state.steps[location.path].baseline)}
    faults = [f"the artifact {path} is {sight}" for path, sight in hashes.items() if not is_hash(sight)]
    if faults:
        raise Unusable("; ".join(faults))
    return hashes


def _accept(t: Transition, location: StepLocation, outputs: dict[str, Json]) -> None:
    """Raises Unusable, before it changes anything, if an artifact is wanting."""
    if hashes := _artifacts(t, location):
        node, step = location.node, t.state.steps[location.path]
        assert isinstance(node, Work)
        if not isinstance(node, Agent) or node.check:  # a command has run since an agent's were looked at
            _check_contents(t, location, node)
        found = {} if t.is_format_1 else step.baseline
        changed = {path: old for path, old in found.items() if is_hash(old) and old != hashes[path]}
        before = {path: old for path, old in changed.items() if not path.endswith("/")}  # a folder is dear to hash
        t.state.artifacts[location.path] = Proof(files=hashes, before=before, order=step.order)
    if t.state.steps[location.path].tests and not tests_of(location.node):  # a rebase has removed the key
        t.state.steps.edit(location.path).tests = None
    moves.succeed(t, location, outputs)


def check_from(t: Transition, location: StepLocation, node: Agent, attempt: Attempt, position: int) -> None:
    """Serve the check at this position. With none left, the agent's result stands."""
    try:
        if position >= len(node.check):
            return _accept(t, location, t.state.steps[location.path].outputs)
        command = prepare.command(t.state, location, node.check[position])
    except Unusable as fault:
        return moves.fail(t, location, str(fault))
    t.record("check", location.path)
    return moves.open_attempt(t, location, attempt, wants="script", command=command, check=position)


def ran(t: Transition, location: StepLocation, attempt: Attempt, event: Ran) -> None:
    node = location.node
    assert isinstance(node, Work)
    what = "the script" if attempt.check is None else "its check"
    ending = f"{what} {event.fault or f'exited with {event.exit_code}'}"
    if attempt.command and attempt.command.once and event.exit_code in _ENDED_FROM_OUTSIDE:
        return cut_off(t, location, attempt, ending)
    own: dict[str, Json] = {"exit_code": event.exit_code} if attempt.check is None else {}  # the engine's outputs
    try:
        why = ending if event.exit_code else ""
        if tests := tests_at(node, attempt):
            counts, why = judging.judge(t, location, attempt, tests, event)
            own.update(counts)
        if event.fault or why:
            raise Unusable(ending if event.fault else why)
        outputs = {**_without_counts(node, event.outputs), **own}
        if attempt.check is None:
            return _accept(t, location, clean(t, location, node, outputs))
        if claims.is_rejection(event):
            raise Unusable("its check reported `valid: false`")
        step = t.state.steps.edit(location.path)
        step.outputs = clean(t, location, node, {**step.outputs, **outputs})
    except Unusable as fault:
        return failed(t, location, attempt, str(fault), own if attempt.check is None else {}, log=attempt.claim)
    assert isinstance(node, Agent)
    return check_from(t, location, node, attempt, attempt.check + 1)


def cut_off(t: Transition, location: StepLocation, attempt: Attempt, ending: str = "the script left no result") -> None:
    """Ask a person about a script that may have done part of its work. `retries` or `on_fail` could run it again."""
    reason = f"it was cut off midway ({ending})"
    moves.mark_failed(t, location, reason, log=attempt.claim)
    moves.ask_about_failure(t, location, "interrupted", reason)


def failed(
    t: Transition, location: StepLocation, attempt: Attempt, reason: str, outputs: Json = None, log: str | None = None
) -> None:
    """One attempt has failed. A check has its own count, so a rejection does not use up a retry."""
    node, counted = location.node, attempt.copy()
    if isinstance(node, Agent) and attempt.check is not None and not attempt.setup:
        counted.rejections = [*attempt.rejections, attempt.check]
        again = counted.rejections.count(attempt.check) < node.check[attempt.check].attempts
        delay = None  # time mends no work
    else:
        assert isinstance(node, Work)
        counted.failures += 1
        again = counted.failures <= node.retries
        delay = node.retry_delay
    if again:
        feedback.leave(t.state, location.sequence, Feedback(kind="failure", step=location.path, text=reason, log=log))
        t.record("retry", location.path, reason=reason)
        if delay:
            sleeps.delay(t, location, counted, delay)
        else:
            moves.begin(t, location, counted)
    else:
        moves.fail(t, location, reason, outputs, log=log)
