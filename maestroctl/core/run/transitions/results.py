"""What the result of an agent, a script or a check does to its step."""

from __future__ import annotations

from maestroctl.core.run import claims, feedback
from maestroctl.core.run.facts import is_hash
from maestroctl.core.run.state import Feedback, Proof
from maestroctl.core.run.transitions import moves, prepare
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import Agent, Work
from maestroctl.errors import Refused
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Completed, Ran
    from maestroctl.core.run.locations import Site
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.transitions import Transition
    from maestroctl.record import Json

_AGAIN = "No attempt was used. Have the worker mend this, and send the result again."
_ENDED_FROM_OUTSIDE = (124, 129, 130, 137, 143)  # by a timeout, SIGHUP, SIGINT, SIGKILL or SIGTERM


def completed(t: Transition, site: Site, attempt: Attempt, event: Completed) -> None:
    node = site.node
    assert isinstance(node, Agent)
    try:
        outputs = types.clean_outputs(node, event.outputs)
    except Unusable as fault:
        raise Refused("bad_outputs", f"`{site.path}`: {fault}", _AGAIN) from None
    try:
        hashes = _artifacts(t, site)
    except Unusable as fault:
        raise Refused("bad_artifact", f"`{site.path}`: {fault}", _AGAIN) from None
    excused = event.unchanged or as_boolean(outputs.get("unchanged")) is True
    step = t.state.steps.edit(site.path)
    is_changed = any(t.files.differs(path, before) for path, before in step.baseline.items())
    step.unchanged = bool(hashes) and not is_changed and node.fresh is not False
    if node.fresh and (step.unchanged or (excused and hashes)):
        message = f"`{site.path}` must change {', '.join(hashes)}: with `fresh: true`, `unchanged` is not accepted"
        raise Refused("stale_artifact", message, _AGAIN)
    if step.unchanged and not excused:
        message = f"`{site.path}` left {', '.join(hashes)} unchanged since its visit began"
        raise Refused("stale_artifact", message, _AGAIN + " If no change was needed, add --unchanged.")
    step.outputs = outputs
    check_from(t, site, node, attempt, 0)


def _artifacts(t: Transition, site: Site) -> dict[str, str]:
    hashes = {path: t.files.look(path) for path in sorted(t.state.steps[site.path].baseline)}
    faults = [f"the artifact {path} is {sight}" for path, sight in hashes.items() if not is_hash(sight)]
    if faults:
        raise Unusable("; ".join(faults))
    return hashes


def _accept(t: Transition, site: Site, outputs: dict[str, Json]) -> None:
    """Raises Unusable, before it changes anything, if an artifact is wanting."""
    if hashes := _artifacts(t, site):
        step = t.state.steps[site.path]
        found = {} if t.is_format_1 else step.baseline
        changed = {path: old for path, old in found.items() if is_hash(old) and old != hashes[path]}
        before = {path: old for path, old in changed.items() if not path.endswith("/")}  # a folder is dear to hash
        t.state.artifacts[site.path] = Proof(files=hashes, before=before, order=step.order)
    moves.succeed(t, site, outputs)


def check_from(t: Transition, site: Site, node: Agent, attempt: Attempt, position: int) -> None:
    """Serve the check at this position. With none left, the agent's result stands."""
    try:
        if position >= len(node.check):
            return _accept(t, site, t.state.steps[site.path].outputs)
        command = prepare.command(t.state, site, node.check[position])
    except Unusable as fault:
        return moves.fail(t, site, str(fault))
    t.record("check", site.path)
    return moves.open_attempt(t, site, attempt, wants="script", command=command, check=position)


def ran(t: Transition, site: Site, attempt: Attempt, event: Ran) -> None:
    node = site.node
    assert isinstance(node, Work)
    what = "the script" if attempt.check is None else "its check"
    ending = f"{what} {event.fault or f'exited with {event.exit_code}'}"
    if attempt.command and attempt.command.once and event.exit_code in _ENDED_FROM_OUTSIDE:
        return cut_off(t, site, attempt, ending)
    try:
        if event.fault or event.exit_code != 0:
            raise Unusable(ending)
        if attempt.check is None:
            return _accept(t, site, types.clean_outputs(node, {**event.outputs, "exit_code": 0}))
        if claims.is_rejection(event):
            raise Unusable("its check reported `valid: false`")
        step = t.state.steps.edit(site.path)
        step.outputs = types.clean_outputs(node, {**step.outputs, **event.outputs})
    except Unusable as fault:
        outputs = {"exit_code": event.exit_code} if attempt.check is None else {}
        return failed(t, site, attempt, str(fault), outputs, log=attempt.claim)
    assert isinstance(node, Agent)
    return check_from(t, site, node, attempt, attempt.check + 1)


def cut_off(t: Transition, site: Site, attempt: Attempt, ending: str = "the script left no result") -> None:
    """Ask a person about a script that may have done part of its work. `retries` or `on_fail` could run it again."""
    reason = f"it was cut off midway ({ending})"
    moves.mark_failed(t, site, reason, log=attempt.claim)
    moves.ask_about_failure(t, site, "interrupted", reason)


def failed(
    t: Transition, site: Site, attempt: Attempt, reason: str, outputs: Json = None, log: str | None = None
) -> None:
    """One attempt has failed. A check has its own count, so a rejection does not use up a retry."""
    node, counted = site.node, attempt.copy()
    if isinstance(node, Agent) and attempt.check is not None and not attempt.setup:
        counted.rejections = [*attempt.rejections, attempt.check]
        again = counted.rejections.count(attempt.check) < node.check[attempt.check].attempts
    else:
        assert isinstance(node, Work)
        counted.failures += 1
        again = counted.failures <= node.retries
    if again:
        feedback.leave(t.state, site.sequence, Feedback(kind="failure", step=site.path, text=reason, log=log))
        t.record("retry", site.path, reason=reason)
        moves.begin(t, site, counted)
    else:
        moves.fail(t, site, reason, outputs, log=log)
