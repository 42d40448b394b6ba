"""One classic step as a row of ours, before its place on the way is known."""

from __future__ import annotations

from maestroctl.core.run.events import CarriedChoice
from maestroctl.core.run.state import CANCELLED, DONE, FAILED, PENDING, RUNNING, SKIPPED, Result, Step
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import Gate, Node, Parallel, Script, Work, Workflow
from maestroctl.features.classic import ledger
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text

NO_CHOICE = "the classic ledger records no choice here that leads on"


def inputs(workflow: Workflow, recorded: dict[str, Json]) -> dict[str, Json]:
    """The recorded inputs that the workflow still declares.

    Empty text for a number or a list is one that was not given.
    """
    known = {name: value for name, value in recorded.items() if name in workflow.inputs and name != "slug"}
    return {name: value for name, value in known.items() if value != "" or workflow.inputs[name].type == "string"}


def choices(old: ledger.Ledger, choosers: list[str]) -> list[CarriedChoice]:
    return [CarriedChoice(**vars(answer), by=by) for answer, by in zip(old.gates or (), choosers)]


def row(node: Node, old: ledger.Step, answers: list[CarriedChoice]) -> Step:
    """A container that was running counts as cancelled, until it is found to hold a cursor."""
    step = Step(type=node.type, status=CANCELLED if old.status == RUNNING else old.status, visits=old.visits)
    step.spent, step.reason = old.visits, "" if old.status in (PENDING, DONE) else old.reason
    if isinstance(node, Gate):
        return _at_gate(node, old, step, answers[-1] if answers else None)
    if step.status in (DONE, FAILED):
        step.outputs = _outputs(node, old, step.status)
    elif step.status == PENDING and (old.outputs or old.branches) and not old.reason:
        step.previous = Result(status=DONE, outputs=_outputs(node, old, DONE))
    return step


def _at_gate(gate: Gate, old: ledger.Step, step: Step, latest: CarriedChoice | None) -> Step:
    """The classic engine let `complete` and `fail` end a gate. A choice counts only if its list of them has it too."""
    option = gate.options.get(latest.option) if latest else None
    outputs: dict[str, Json] = {}
    if latest and option and option.to:
        same = old.outputs if old.outputs.get("choice") == option.id else {}
        typed = {option.input: as_text(latest.input or same.get(option.input))} if option.input else {}
        outputs = {**same, **typed, "choice": option.id, "by": latest.by}
    if step.status == DONE and outputs and old.outputs.get("choice") == outputs["choice"]:
        step.outputs = outputs
    elif step.status != PENDING:
        step.status, step.reason = SKIPPED, NO_CHOICE
    elif outputs:
        step.previous = Result(status=DONE, outputs=outputs)
    return step


def _outputs(node: Node, old: ledger.Step, status: str) -> dict[str, Json]:
    if isinstance(node, Parallel):
        listed = [{"id": name, "status": row.status, "outputs": row.outputs} for name, row in old.branches.items()]
        return {**old.outputs, "results": listed}
    if status == FAILED:
        return {key: value for key, value in old.outputs.items() if key == "exit_code" and isinstance(node, Script)}
    outputs = {"exit_code": 0, **old.outputs} if isinstance(node, Script) else old.outputs
    try:
        return types.clean_outputs(node, outputs) if isinstance(node, Work) else outputs
    except Unusable:
        return outputs


def misfit(node: Node, step: Step) -> str | None:
    """Why this engine would have refused a result. The classic one checked no types."""
    try:
        if isinstance(node, Work) and step.status == DONE:
            types.clean_outputs(node, step.outputs)
    except Unusable as fault:
        return str(fault)
    return None
