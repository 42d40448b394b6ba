"""What each step is told. All of it comes from the approved files and the journal, and none from a conversation."""

from __future__ import annotations

import json
from typing import Iterable, Iterator

from staged import documents
from staged.progress import Course, Unit
from staged.reviews import ACCEPT, DEFER, ESCALATE, GRAVE, REJECT, Finding, Freeze, Review

_LEFT_OUT = ("id", "run_id", "title", "tasks", "open_questions")
_ROUND_2 = """This is round 2, the last. The fix is `{fix}`. These findings are frozen:
{frozen}
Answer each in `"answers": {{"ID": "resolved"}}`, with resolved, unresolved or not_applicable. Only an accepted one that
is unresolved blocks. `findings` is `[]`, unless the fix itself brought in a critical fault in one of the categories
{grave}; give that `"introduced_by_fix": true`."""


def title(unit: Unit) -> str:
    part = unit.task or unit.run
    return f"{unit.key}: {part.title}" if part else "the whole branch"


def overview(course: Course) -> str:
    lines = []
    for unit in (Unit(run, task) for run in course.runs for task in (None, *run.tasks)):
        line = f"  {title(unit)}" if unit.task else title(unit)
        lines.append(f"{line} (done)" if course.closed(unit) else line)
    return "\n".join(lines)


def verification(course: Course) -> str:
    return in_full(item for unit in course.units() for item in unit.verification)


def in_full(commands: Iterable[str]) -> str:
    """List commands for a person to approve: none is left out or cut short, and no character can hide."""
    return "\n".join(f"    {each if each.isprintable() else json.dumps(each)}" for each in dict.fromkeys(commands))


def progress(course: Course) -> str:
    tasks = [unit for unit in course.units() if unit.task]
    return f"{sum(bool(course.closed(task)) for task in tasks)} of {len(tasks)} committed"


def of_unit(course: Course, unit: Unit) -> str:
    fields = {"spec": f"{course.folder}/{documents.SPEC}", "whole plan": f"{course.folder}/{documents.PLAN}"}
    if unit.run and unit.task:
        shared = {"architectural_invariants": unit.run.architectural_invariants, "non_goals": unit.run.non_goals}
        parts = {**unit.task._asdict(), **shared}
    else:
        parts = unit.run._asdict() if unit.run else {"acceptance_criteria": course.criteria}
        parts["commits"] = list(commits(course, unit))
        parts["findings left as they are"] = list(left_unfixed(course, unit))
    parts["decided by the person"] = [entry["text"] for entry in course.journal.every("decided", unit.key)]
    shown = {**fields, **{name: value for name, value in parts.items() if name not in _LEFT_OUT}}
    return "\n".join([f"### {title(unit)}", *(_field(name, value) for name, value in shown.items() if value)])


def _field(name: str, value: str | list[str]) -> str:
    name = name.replace("_", " ").capitalize()
    if isinstance(value, str) or name in ("Acceptance criteria", "Depends on"):
        return f"{name}: {value if isinstance(value, str) else ', '.join(value)}"
    return "\n".join([f"{name}:", *(f"{number}. {item}" for number, item in enumerate(value, 1))])


def commits(course: Course, of: Unit) -> Iterator[str]:
    for unit in course.units():
        if unit.key in course.commits and of.run in (None, unit.run):
            yield f"{course.commits[unit.key][:12]} {title(unit)}"


def for_review(course: Course, tree: str, tests: list[str], doubts: list[str]) -> str:
    """Tell a reviewer what to review, and write the diff for one that has no shell."""
    course.checkout.write_diff(course.base, tree, course.file("candidate.diff"))
    lines = [
        f"Tree: {tree}",
        f"The change is `git diff {course.base[:12]} {tree[:12]}`, which is also in {course.folder}/candidate.diff.",
        *([_field("These passed on it", tests)] if tests else []),
        *([_field("See whether these have weakened the tests", doubts)] if doubts else []),
    ]
    if course.untestable:
        lines.append(_field("See whether it is true that no test could show the change", [course.untestable]))
    if freeze := course.freeze(course.unit):
        fix = f"git diff {freeze.tree[:12]} {tree[:12]}"
        lines.append(_ROUND_2.format(fix=fix, frozen=findings(freeze.findings, freeze), grave=", ".join(GRAVE)))
    return "\n".join(lines)


def doubts(course: Course, own: Iterable[str] = ()) -> list[str]:
    """List what may have weakened the tests in the unit under way. A Run answers for its tasks too."""
    run = None if course.unit.task else course.unit.run
    verified = [course.journal.last("verified", Unit(run, task).key) for task in run.tasks] if run else []
    return list(dict.fromkeys([*(doubt for entry in verified for doubt in entry.get("doubts", ())), *own]))


def failure(course: Course) -> str:
    return f"The last verification: {course.failure.read_text('utf-8')}" if course.failure.exists() else ""


def tests(course: Course) -> Iterator[str]:
    """How each Run's integration commands ended."""
    for run in course.runs:
        verified = course.journal.last("verified", run.run_id) or {}
        if "waiver" not in course.journal.last("closed", run.run_id):
            yield from (f"{run.run_id}: {line}" for line in verified.get("tests", ()))


def findings(listed: Iterable[Finding], freeze: Freeze | None = None) -> str:
    lines = []
    for finding in listed:
        lines += [f"- {finding}", f"  Evidence: {finding.evidence}", f"  Required: {finding.required_change}"]
        if freeze and (ruling := freeze.rulings.get(finding.id)):
            lines.append(f"  Ruling: {ruling.ruling}. {ruling.reason}")
    return "\n".join(lines)


def to_fix(freeze: Freeze | None) -> str:
    return findings(freeze.having(ACCEPT, ESCALATE), freeze) if freeze else ""


def left_unfixed(course: Course, of: Unit) -> Iterator[str]:
    """The findings that were let through, so that the lead and the person hear of them."""
    prefix = of.key if of.run else ""
    for entry in (entry for entry in course.journal.entries if entry.get("key", "").startswith(prefix)):
        if entry["kind"] == "ruled":
            freeze = Freeze.of(entry)
            for finding in freeze.having(DEFER, REJECT):
                ruling = freeze.rulings[finding.id]
                yield f"{entry['key']}: {finding} [{ruling.ruling}: {ruling.reason}]"
        elif entry["kind"] == "reviewed" and entry["review"]["verdict"] == "PASS":
            yield from (f"{entry['key']}: {finding}" for finding in Review.of(entry["review"]).findings)
        elif entry["kind"] == "closed" and "waiver" in entry:
            yield f"{entry['key']} was let pass by a person: {entry['waiver']}"
