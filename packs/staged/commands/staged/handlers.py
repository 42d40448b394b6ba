"""The commands of the staged pack. Each takes the parameters that pack.yaml declares, and returns its outputs."""

from __future__ import annotations

import os
from itertools import islice
from typing import Callable

from maestroctl import api
from maestroctl.api import CheckFailed, Json, git
from staged import briefs, documents, judging, plan, starting, steps
from staged.commands import Runner
from staged.forms import MAX_FAULTS
from staged.journal import OUTPUT
from staged.progress import Course

_REPLIES = {
    "prepare": steps.prepared,
    "implement": steps.implemented,
    "review": steps.reviewed,
    "rule": steps.ruled,
    "gate": judging.gate,
    "finish": judging.final_check,
}
_PHASES = {"gate": "gate", "rounds": "spent"}  # of a halt; any other is a `gap`
# With no entry, so that `next` takes up what the plan now says.
_LEAVE: dict[str, Json] = {"way": "halt", "brief": "", "doubts": ""}


def check_plan(file: str, spec: str | None = None) -> dict[str, Json]:
    beside = os.path.join(os.path.dirname(file), documents.SPEC)
    spec = spec or (beside if os.path.exists(beside) else None)
    found = plan.faults(api.read_json(file), documents.criteria(spec) if spec else None)
    faults = list(islice(found, MAX_FAULTS))
    report: dict[str, Json] = {
        "ok": not faults,
        "spec": spec,
        "faults": [{"path": fault.path, "message": fault.message} for fault in faults],
    }
    for fault in faults:
        api.tell(f"{file}: {fault}")
    if faults:
        message = "the plan has 1 fault" if len(faults) == 1 else f"the plan has {len(faults):,} faults"
        if len(faults) == MAX_FAULTS:
            message += " or more"
        report["error"] = {"code": "bad_plan", "message": message, "hint": "Mend each of `faults`."}
    return report


def check(slug: str, document: str) -> dict[str, Json]:
    course = Course(slug)
    if document == "spec":
        return {"overview": f"Its criteria: {', '.join(course.criteria)}."}
    overview = briefs.overview(course)  # which checks the plan
    if document == "approved":
        return {OUTPUT: [{"kind": "approved"}]}
    branch = git.current_branch(course.root)
    return {"overview": overview, "verification": briefs.verification(course), "branch": branch or "none"}


def next_(slug: str) -> dict[str, Json]:
    course = Course(slug)
    if not course.journal.last("approved"):
        raise CheckFailed("no plan has been approved")
    usual = {"to_fix": "", "targets": [], "after": course.journal.entries[-1]["kind"]}
    return {**usual, **_taken_up(course), "progress": briefs.progress(course)}


def _taken_up(course: Course) -> dict[str, Json]:
    if halt := course.halt():
        return {"phase": _PHASES.get(halt["why"], "gap"), "title": halt["key"], "text": halt["text"]}
    unit = course.next_unit()
    return starting.begin(course, unit) if unit else judging.report(course)


def reply(slug: str, step: str, outputs: Json) -> dict[str, Json]:
    course = Course(slug)
    return _LEAVE if course.is_superseded else _REPLIES[step](course, outputs)


def evidence(slug: str) -> dict[str, Json]:
    return steps.evidence(Course(slug))


def baseline(slug: str, timeout: int) -> dict[str, Json]:
    course = Course(slug)
    return _LEAVE if course.is_superseded else steps.baseline(course, Runner(course, timeout))


def verify(slug: str, timeout: int) -> dict[str, Json]:
    course = Course(slug)
    if course.is_superseded or not course.unit.run:  # a `redo` at the finish comes back to the last Run's verification
        return _LEAVE
    return steps.verify(course, Runner(course, timeout))


def commit(slug: str, timeout: int) -> dict[str, Json]:
    course = Course(slug)
    return _LEAVE if course.is_superseded else steps.commit(course, Runner(course, timeout))


def conclude(slug: str) -> dict[str, Json]:
    return judging.conclude(Course(slug))


def record(slug: str, what: str, text: str) -> dict[str, Json]:
    course = Course(slug)
    if what == "stuck":
        return steps.halt(course, "stuck", f"{text}\n{briefs.failure(course)}".strip())
    if what == "decision":
        if not (halt := course.halt()):
            raise CheckFailed("the work has not stopped, so there is nothing to decide")
        return {OUTPUT: [{"kind": "decided", "key": halt["key"], "text": text}]}
    if course.unit.task:
        raise CheckFailed("a task cannot be waived: it is committed only after its verification and its review")
    return {OUTPUT: [judging.closing(course, waiver=text)]}


COMMANDS: dict[str, Callable[..., dict[str, Json]]] = {
    "check-plan": check_plan,
    "check": check,
    "next": next_,
    "reply": reply,
    "evidence": evidence,
    "baseline": baseline,
    "verify": verify,
    "commit": commit,
    "conclude": conclude,
    "record": record,
}
