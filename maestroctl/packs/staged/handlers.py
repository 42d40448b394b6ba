"""The helpers of the staged pack."""

from __future__ import annotations

import os
from itertools import islice

from maestroctl.errors import CheckFailed
from maestroctl.packs.staged import briefs, documents, judging, plan, starting, steps, verbs
from maestroctl.packs.staged.commands import Runner
from maestroctl.packs.staged.forms import MAX_FAULTS
from maestroctl.packs.staged.journal import OUTPUT
from maestroctl.packs.staged.progress import Course
from maestroctl.record import Json
from maestroctl.system import git
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import json_flag
from maestroctl.verbs.replies import Failure
from maestroctl.wording import counted

_REPLIES = {
    "prepare": steps.prepared,
    "implement": steps.implemented,
    "review": steps.reviewed,
    "rule": steps.ruled,
    "gate": judging.gate,
    "finish": judging.final_check,
}
_PHASES = {"gate": "gate", "rounds": "spent"}  # of a halt; any other is a `gap`
_LEAVE: dict[str, Json] = {"way": "halt", "brief": ""}  # with no entry, so `next` takes up what the plan now says


def check_plan(context: Context, verb: verbs.CheckPlan) -> dict[str, Json]:
    beside = os.path.join(os.path.dirname(verb.file), documents.SPEC)
    spec = verb.spec or (beside if os.path.exists(beside) else None)
    found = plan.faults(documents.data(verb.file), documents.criteria(spec) if spec else None)
    faults = list(islice(found, MAX_FAULTS))
    report: dict[str, Json] = {"ok": not faults, "spec": spec, "faults": [fault._asdict() for fault in faults]}
    for fault in faults:
        context.tell(f"{verb.file}: {fault}")
    if faults:
        message = f"the plan has {counted(len(faults), 'fault')}"
        if len(faults) == MAX_FAULTS:
            message += " or more"
        report["error"] = Failure(code="bad_plan", message=message, hint="Mend each of `faults`.").dump()
    return report


def check(context: Context, verb: verbs.Check) -> dict[str, Json]:
    course = Course(context.project, verb.slug)
    if verb.document == "spec":
        return {"overview": f"Its criteria: {', '.join(course.criteria)}."}
    overview = briefs.overview(course)  # which checks the plan
    if verb.document == "approved":
        return {OUTPUT: [{"kind": "approved"}]}
    branch = git.current_branch(context.project.root)
    return {"overview": overview, "verification": briefs.verification(course), "branch": branch or "none"}


def next_(context: Context, verb: verbs.Next) -> dict[str, Json]:
    course = Course(context.project, verb.slug)
    if not course.journal.last("approved"):
        raise CheckFailed("no plan has been approved")
    return {**_taken_up(course), "progress": briefs.progress(course)}


def _taken_up(course: Course) -> dict[str, Json]:
    if halt := course.halt():
        return {"phase": _PHASES.get(halt["why"], "gap"), "title": halt["key"], "text": halt["text"], "to_fix": ""}
    unit = course.next_unit()
    return starting.begin(course, unit) if unit else judging.report(course)


def reply(context: Context, verb: verbs.Reply) -> dict[str, Json]:
    outputs = json_flag("--outputs", verb.outputs, dict)
    course = Course(context.project, verb.slug)
    return _LEAVE if course.is_superseded else _REPLIES[verb.step](course, outputs)


def evidence(context: Context, verb: verbs.Evidence) -> dict[str, Json]:
    return steps.evidence(Course(context.project, verb.slug))


def verify(context: Context, verb: verbs.Verify) -> dict[str, Json]:
    course = Course(context.project, verb.slug)
    return _LEAVE if course.is_superseded else steps.verify(course, Runner(course.checkout, verb.timeout))


def commit(context: Context, verb: verbs.Commit) -> dict[str, Json]:
    course = Course(context.project, verb.slug)
    return _LEAVE if course.is_superseded else steps.commit(course, Runner(course.checkout, verb.timeout))


def conclude(context: Context, verb: verbs.Conclude) -> dict[str, Json]:
    return judging.conclude(Course(context.project, verb.slug))


def record(context: Context, verb: verbs.Record) -> dict[str, Json]:
    course = Course(context.project, verb.slug)
    if verb.what == "stuck":
        return steps.halt(course, "stuck", verb.text)
    if verb.what == "decision":
        if not (halt := course.halt()):
            raise CheckFailed("the work has not stopped, so there is nothing to decide")
        return {OUTPUT: [{"kind": "decided", "key": halt["key"], "text": verb.text}]}
    if course.unit.task:
        raise CheckFailed("a task cannot be waived: it is committed only after its verification and its review")
    return {OUTPUT: [judging.closing(course, waiver=verb.text)]}
