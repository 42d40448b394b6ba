"""What a gate asks and offers, be it a node or a recovery gate."""

from __future__ import annotations

import re

from maestroctl.core.run import holds, skipping
from maestroctl.core.run.locations import Sequence, StepLocation, find_location, location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import Question, State
from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.model import ABORT, Flow, Gate, Option, split_branch
from maestroctl.syntax.template import render_text
from maestroctl.syntax.values import as_text, one_line
from maestroctl.wording import listed

_ABORT = ("Abort", "End the whole run as failed.")
_STOP = ("Stop the rest", "Give up the branches that need more. Keep those that are done, or wait for a person.")
_RECOVERY_OPTIONS = {
    "fail": {"retry": ("Retry", "Run it again."), "skip": ("Skip", "Go on without its result."), "abort": _ABORT},
    "interrupted": {
        "retry": ("Run again", "Run the script again from its start."),
        "skip": ("Skip", "Go on without its result."),
        "abort": _ABORT,
    },
    "exhausted": {"continue": ("Continue", "Allow as many visits again."), "abort": _ABORT},
    "branch_fail": {
        "retry": ("Retry", "Run the branch again from its start."),
        "skip": ("Skip", "Go on without the branch."),
        "abort": _ABORT,
    },
    "missing": {
        "redo": ("Redo", "Go back to the step that made it."),
        "accept": ("Accept", "Go on without that work."),
        "abort": _ABORT,
    },
    "changed": {
        "review": ("Review", "Go back to the gate that approved it."),
        "accept": ("Accept", "Approve the files as they are now."),
        "abort": _ABORT,
    },
    "policy": {"redo": ("Redo", "Go back to the required step, or to the start if it never ran."), "abort": _ABORT},
    "stale": {
        "redo": ("Redo", "Go back to that step, and do it again for the code as it is now."),
        "retry": ("Look again", "You have put the code back as it was."),
        "abort": _ABORT,
    },
    "budget": {"continue": ("", ""), "grant": ("", ""), "stop": _STOP, "abort": _ABORT},  # see `budget.options`
    "writes": {
        "accept": ("Accept", "Keep these changes as your own, and try the step again."),
        "revert": ("Revert", "Put these files back as they were, and try the step again."),
        "abort": _ABORT,
    },
}
AFTER_A_FAILURE = ("fail", "interrupted")  # the kinds that wait at a failed step
RECOVERY_CHOICES = [*{option: None for options in _RECOVERY_OPTIONS.values() for option in options}]


def recovery_options(flow: Flow, question: Question) -> dict[str, tuple[str, str]]:
    """Each option's label and description."""
    options = dict(_RECOVERY_OPTIONS[question.kind])
    if question.kind == "budget":
        from maestroctl.core.run import budget

        stopping = {"stop": _STOP} if settled_branch(flow, question.step) else {}
        return {**budget.options(question), **stopping, "abort": _ABORT}
    if question.gone:
        options["accept"] = ("Accept", "Go on without the files that are gone. `verify` will report them.")
    if question.strays:
        named = listed(question.strays, 3)
        options["revert"] = ("Revert", f"Put back {named}, keep the step's other work, and try it again.")
    path, branch = split_branch(question.step)
    if "skip" in options and not skipping.is_allowed(location_at(flow, path), branch):
        del options["skip"]
    if flow.has_cleanups and path:
        is_in_one = any(step.is_cleanup for step in location_at(flow, path).outward())
        left = "Give up this clean-up, run the others" if is_in_one else "Stop all work, run the clean-ups"
        options["abort"] = ("Abort", f"{left}, and end the run as failed.")
    if alone := aborted_alone(flow, question):
        options["abort"] = ("Abort", f"Give up `{alone.path}`. The branches beside it go on.")
    if question.kind == "changed" and restrictions.is_restricted(location_at(flow, path).node):
        del options["accept"]
    return options


def aborted_alone(flow: Flow, question: Question) -> Sequence | None:
    """The branch that `abort` ends in place of the run."""
    return None if question.kind in holds.KINDS else settled_branch(flow, question.step)


def settled_branch(flow: Flow, path: str) -> Sequence | None:
    """The nearest branch of a `join: settled` around a step. It can be given up alone, but not from a clean-up."""
    for step in location_at(flow, split_branch(path)[0]).outward() if "[" in path else ():
        if step.is_cleanup:
            break
        if step.sequence.owner and getattr(step.sequence.owner.node, "join", None) == "settled":
            return step.sequence
    return None


def recovery_prompt(question: Question) -> str:
    if question.kind in ("fail", "branch_fail"):
        return f"`{question.step}` failed: {question.reason}"
    if question.kind == "interrupted":
        return f"`{question.step}` is to run only once, and {question.reason}. Look at what it did before you choose."
    return question.reason + "."


def prompt(state: State, location: StepLocation, gate: Gate) -> str:
    return render_text(
        gate.prompt or gate.label or f"Choose how to go on from `{gate.id}`.", Values(state, location.sequence)
    )


def description(state: State, location: StepLocation, option: Option) -> str | None:
    text = option.description and render_text(option.description, Values(state, location.sequence))
    if option.to == ABORT and item_around(state, location) and settled_branch(location.sequence.flow, location.path):
        return f"{text or ''} It ends this item only, and the others go on.".lstrip()
    return text


def item_around(state: State, location: StepLocation) -> str | None:
    """The title of the item that a step belongs to, where the step around it has a `summary` of its items."""
    for sequence in location.sequence.outward():
        if sequence.owner and sequence.branch is not None and getattr(sequence.owner.node, "summary", None):
            item = state.frames[sequence.path].item
            title = as_text(item.get("title") if isinstance(item, dict) else item)
            return one_line(title, 100) or sequence.branch
    return None


def stopped_by(flow: Flow, state: State, reason: str) -> tuple[StepLocation, Option] | None:
    """The gate and its option, if this failure is no more than a person's choice of one that aborts."""
    found = re.search("a person chose `([^`]+)` at `([^`]+)`", reason)
    location = find_location(flow, found[2]) if found else None
    if found and location and isinstance(location.node, Gate) and (step := state.steps.get(location.path)):
        option = location.node.options.get(step.outputs.get("choice", ""))
        return (location, option) if option and option.to == ABORT else None
    return None
