"""The lead's word on a Run and on the whole, and what the run then has to show."""

from __future__ import annotations

import re
from itertools import combinations
from typing import Iterator

from maestroctl import api
from maestroctl.api import CheckFailed, Fault, Json, git
from staged import briefs, forms, steps
from staged.journal import OUTPUT
from staged.progress import FINISH, Course, Unit
from staged.reviews import PASS, Review

CONTINUE = "CONTINUE"
# Each risk that the lead can name, and the words in a changed file's path that show it even if the lead does not.
RISKS = {
    "security": "auth|authn|authz|authentication|login|oauth|password|permissions?|security|secrets?|crypto",
    "data_loss": "backups?|purge|retention",
    "migration": "migrations?|migrate|alembic|sql",
    "public_api": "api|openapi|swagger|proto|graphql",
}


def gate(course: Course, reply: Json) -> dict[str, Json]:
    forms.check_reply("Judgement", reply)
    run, judgement = course.unit.run, forms.declared(("decision", "reason", "answers"), reply)
    assert run
    faults = []
    if len(judgement["answers"]) != len(run.main_gate_questions):
        faults.append(Fault("$.answers", f"must have {len(run.main_gate_questions)}: one for each question"))
    objection = _objection(course)
    if judgement["decision"] == CONTINUE and objection:
        faults.append(Fault("$.decision", f"cannot be {CONTINUE}, which only a person may now choose. {objection}"))
    forms.refuse(faults, "the reply")
    entry = course.unit.entry("judged", judgement=judgement)
    if judgement["decision"] == CONTINUE:
        return {OUTPUT: [entry, closing(course)]}
    lines = [f"The lead says {judgement['decision']}: {judgement['reason']}", objection, *briefs.doubts(course)]
    return steps.halt(course, "gate", "\n".join(lines), entry)


def _objection(course: Course) -> str:
    """Say what speaks against closing the unit. Empty if its verification and its review have passed."""
    if not course.current.last("verified"):
        return f"The verification has failed. {briefs.failure(course)}"
    if not (reviewed := course.current.since("verified").last("reviewed")):
        return "There is no review of the files as they now are."
    review = Review.of(reviewed["review"])
    if review.verdict == PASS:
        return ""
    return f"The review says {review.verdict}: {review.summary}\n{briefs.findings(review.findings)}"


def closing(course: Course, **more: str) -> dict[str, Json]:
    """Make the entry that closes the unit, at the commit that it began on, which is the one that was judged."""
    commit = course.journal.last("began")["base"]
    return course.unit.entry("closed", commit=commit, fingerprint=course.unit.fingerprint, **more)


def final_check(course: Course, reply: Json) -> dict[str, Json]:
    """Check the lead's proofs. The way is `review` if there is a risk, for the tree that the last Run verified."""
    forms.check_reply("FinalCheck", reply)
    missing = (Fault(f"$.criteria.{id_}", "is missing") for id_ in course.criteria if id_ not in reply["criteria"])
    forms.refuse(missing, "the reply")
    tree, risks = course.checkout.tree_of(course.journal.last("began")["base"]), list(_risks(course, reply["risks"]))
    proofs = {id_: forms.declared(("met", "evidence"), proof) for id_, proof in reply["criteria"].items()}
    entries = [
        course.unit.entry("judged", judgement={"criteria": proofs, "risks": reply["risks"]}, risks=risks),
        course.unit.entry("verified", tree=tree),
    ]
    brief = briefs.for_review(course, tree, [], []) + f"\nIt is reviewed as a whole because: {'; '.join(risks)}."
    return {"way": "review" if risks else "on", "brief": brief, OUTPUT: entries}


def _risks(course: Course, named: list[str]) -> Iterator[str]:
    journal, checkout = course.journal, course.checkout
    changed = checkout.changed(course.base, "HEAD")
    categories = {found["category"] for entry in journal.every("reviewed") for found in entry["review"]["findings"]}
    for risk, words in RISKS.items():
        telling = (file for file in changed if re.search(rf"(?<![a-z])({words})(?![a-z])", file.lower()))
        sign = "by the lead" if risk in named else "by a finding" if risk in categories else None
        if sign := sign or next((f"by {file}" for file in telling), None):
            yield f"{risk.replace('_', ' ')}, as shown {sign}"
    yield from [*_interacting(course)][:1]
    kinds = [entry["kind"] for entry in journal.entries]
    planned = {unit.fingerprint for unit in course.units()}
    edited = any(entry["fingerprint"] not in planned for entry in journal.every("began"))
    if edited or "approved" in kinds[kinds.index("began") :]:
        yield "the plan was changed after the work had begun"
    if course.is_rewritten:
        yield "commits were rebased or amended after their review"
    if any("waiver" in entry for entry in journal.every("closed")):
        yield "a person let a Run pass its gate"


def _interacting(course: Course) -> Iterator[str]:
    """Runs that changed one file, meet one criterion, or build on each other's tasks."""
    touched: dict[str, set[str]] = {}
    for run in course.runs:
        commits = [course.commits[Unit(run, task).key] for task in run.tasks]
        changed = (file for commit in commits for file in course.checkout.changed(f"{commit}^", commit))
        touched[run.run_id] = {*changed, *run.acceptance_criteria}
    for first, second in combinations(course.runs, 2):
        needed = {id_ for task in second.tasks for id_ in task.depends_on} - {task.id for task in second.tasks}
        shared = touched[first.run_id] & touched[second.run_id] | needed & {task.id for task in first.tasks}
        if shared:
            yield f"{first.run_id} and {second.run_id} interact, through {min(shared)}"


def conclude(course: Course) -> dict[str, Json]:
    judged = course.current.last("judged")
    if judged is None:
        raise CheckFailed("the lead has not checked the branch against the spec")
    proofs = judged["judgement"]["criteria"]
    objections = [f"{id_} is not met: {proof['evidence']}" for id_, proof in proofs.items() if not proof["met"]]
    objections += filter(None, [_objection(course)] if judged["risks"] else [])
    return steps.halt(course, "gate", "\n".join(objections)) if objections else {OUTPUT: [closing(course)]}


def report(course: Course) -> dict[str, Json]:
    whole, judged = Unit(None, None), course.journal.last("judged", FINISH)
    risks, proofs = "; ".join(judged["risks"]), judged["judgement"]["criteria"]
    no_risk = "no Runs interact, the plan held, and nothing touches security, data loss, a migration or a public API"
    review = (
        f"The whole branch was reviewed, because: {risks}."
        if risks
        else f"The whole branch was not reviewed: {no_risk}."
    )
    sections = {
        "Commits": list(briefs.commits(course, whole)),
        "Criteria": [
            f"{id_}: {'met' if proof['met'] else 'NOT MET'}. {proof['evidence']}" for id_, proof in proofs.items()
        ],
        "Tests": list(briefs.tests(course)),
        "Review": [review],
        "Left as it is": list(briefs.left_unfixed(course, whole)),
    }
    parts = (
        "\n".join([f"## {title}\n", *(f"- {line}" for line in lines or ["Nothing."])])
        for title, lines in sections.items()
    )
    text = "\n\n".join([f"# {course.slug}", *parts]) + "\n"
    api.write_file(course.file("report.md"), api.redact(text))
    lines = [*sections["Commits"], *sections["Tests"], review]
    if unfixed := sections["Left as it is"]:
        lines.append(f"{len(unfixed)} finding(s) or waiver(s) are left as they are; see the report.")
    if not git.current_branch(course.root):
        lines.append("HEAD is detached, so no branch has these commits. `git switch --create NAME` makes one.")
    return {"phase": "done", "title": briefs.title(whole), "text": "\n".join(lines)}
