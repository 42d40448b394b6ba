"""Take up the next unit, if the checkout is fit for it."""

from __future__ import annotations

from maestroctl.api import CheckFailed, Json, git
from staged import briefs, plan
from staged.journal import OUTPUT
from staged.progress import Course, Unit

_UNTOUCHED = "Nothing was reset or stashed."


def begin(course: Course, unit: Unit) -> dict[str, Json]:
    checkout = course.checkout
    checkout.refuse_if_unready()
    course.refuse_a_third_round(unit)
    head, unfinished = checkout.head(), _unfinished_task(course)
    if unfinished:
        _refuse_unreviewed_commits(course, unfinished)
    changed = checkout.uncommitted()
    targets = unit.task.target_files if unit.task else []
    if unfinished:  # its work is still there, and the task that follows a halt goes on from it
        changed = [file for file in changed if unfinished["key"] != unit.key and not plan.is_target(targets, file)]
    if changed:
        begun = unfinished and any(plan.is_target(unfinished["targets"], file) for file in changed)
        cure = f"Move the unreviewed work on {unfinished['key']} away" if begun else "Commit these or move them away"
        hint = f"{cure}, and retry. {_UNTOUCHED}"
        raise CheckFailed(f"{unit.key} must start on a clean tree", changed, hint)
    return {
        "phase": "task" if unit.task else "run" if unit.run else "finish",
        "title": briefs.title(unit),
        "text": briefs.of_unit(course, unit),
        "to_fix": briefs.to_fix(course.freeze(unit)),
        "targets": targets,
        OUTPUT: [unit.entry("began", base=head, fingerprint=unit.fingerprint, targets=targets)],
    }


def _unfinished_task(course: Course) -> Json:
    began = course.journal.last("began")
    return began if began and began["targets"] and not course.current.last("closed") else None


def _refuse_unreviewed_commits(course: Course, began: Json) -> None:
    """Refuse commits of a task's files, which would become the next base and so escape the review."""
    committed = course.checkout.edited_since(began["base"])
    if files := [file for file in committed if plan.is_target(began["targets"], file)]:
        base = began["base"][:12] if git.is_ancestor(course.root, began["base"]) else "COMMIT_BEFORE_THEM"
        hint = f"`git reset --soft {base}` takes the commits back and keeps their changes. {_UNTOUCHED}"
        raise CheckFailed(f"files of {began['key']} were committed without a review", files, hint)
