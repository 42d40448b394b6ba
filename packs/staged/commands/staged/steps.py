"""The steps of a unit, from its commands to its commit. Each returns outputs, or raises CheckFailed.

`way` tells the workflow where to go: `on`, or `halt` for the lead, or as each step says.
"""

from __future__ import annotations

from pathlib import Path
from typing import Iterable

from maestroctl import api
from maestroctl.api import CheckFailed, Fault, Json
from staged import briefs, forms, plan, reviews
from staged.commands import Runner
from staged.journal import OUTPUT
from staged.progress import Course
from staged.reviews import ACCEPT, ESCALATE, Freeze, Review

PLAN_GAP = "PLAN_GAP"
MAX_PASSES = 3  # of the verification, while it changes files
_MOVED = (
    "HEAD has moved from {base}. After a pull, a rebase or a commit of other files, the work can go on from there. "
    "A commit of this work itself must be taken back: only the engine may make it."
)
_UNSEEN = (
    "Git ignores these targets, or is told to assume them unchanged or to skip them, so the commit would lack what "
    "was verified. Have git track them, or take them out of the task:"
)
_UNAPPROVED = (
    "These commands were not run, since they are not in the approved plan and no person has allowed them:\n\n{commands}"
    "\n\nThe workflow must ask at its gate `allow`. If .maestro/workflows/{file} lacks that, merge {file}.upstream "
    "into it, or delete it and run `maestroctl install`. Then run `maestroctl rebase --slug {slug}`."
)


def _went(way: str, *entries: Json, **outputs: Json) -> dict[str, Json]:
    return {"way": way, **outputs, **({OUTPUT: list(entries)} if entries else {})}


def halt(course: Course, why: str, text: str, *entries: Json) -> dict[str, Json]:
    return _went("halt", *entries, course.unit.entry("halted", why=why, text=text), brief="", doubts="")


def _listed(opening: str, items: Iterable[object]) -> str:
    lines = [f"- {item}" for item in items]
    return "\n".join([opening, *lines[:50], *([f"- and {len(lines) - 50:,} more"] if lines[50:] else [])])


def implemented(course: Course, reply: Json) -> dict[str, Json]:
    if reply.get("status") != PLAN_GAP:
        return _went("on", course.unit.entry("implemented", untestable=str(reply.get("untestable") or "").strip()))
    forms.check_reply("Gap", reply, f"the {PLAN_GAP}")
    return halt(course, "plan_gap", f"{PLAN_GAP}: {reply['reason']}\nEvidence: {reply['evidence']}")


def prepared(course: Course, reply: Json) -> dict[str, Json]:
    """Check the coordinator's commands. They run outside any sandbox, so the way is `ask` unless all are approved."""
    if reply.get("status") == PLAN_GAP:
        return implemented(course, reply)
    forms.check_reply("Commands", reply)
    items, commands = course.unit.verification, reply["commands"]
    if len(commands) != len(items):
        forms.refuse([Fault("$.commands", f"must have {len(items)}: one for each item of the plan")], "the reply")
    new = _unapproved(course, commands)
    entry = course.unit.entry("prepared", commands=commands)
    return _went("ask" if new else "on", entry, commands=commands, unapproved=briefs.in_full(new))


def _unapproved(course: Course, commands: list[str]) -> list[str]:
    approved = course.approved_commands()
    return [command for command in commands if command not in approved]


def evidence(course: Course) -> dict[str, Json]:
    """List what an implementer changed before it timed out or crashed. Its work may be whole."""
    files = course.checkout.changed(course.base, course.checkout.candidate())
    found = _listed("It left changes in these files. Read them first, and keep what is right:", files)
    return {"found": found if files else "It left no change."}


def baseline(course: Course, runner: Runner) -> dict[str, Json]:
    """Run a task's commands before its work, so that a test which it loses shows. They may well fail."""
    commands = course.current.last("prepared")["commands"]
    for command in () if _forbidden(course, commands) else commands:
        runner.take_baseline(command)
    return {}


def _forbidden(course: Course, commands: list[str]) -> list[str]:
    """The commands that may not run. The routes see to this too, but they can be edited."""
    return [] if course.current.since("prepared").last("allowed") else _unapproved(course, commands)


def verify(course: Course, runner: Runner) -> dict[str, Json]:
    """Run the commands until a pass leaves the tree as it was, so what a formatter changes is verified too."""
    checkout, commands, tree = course.checkout, course.current.last("prepared")["commands"], course.checkout.candidate()
    course.failure.unlink(missing_ok=True)
    if new := _forbidden(course, commands):
        file = "staged-task.yaml" if course.unit.task else "staged-run.yaml"
        return halt(course, "unapproved", _UNAPPROVED.format(commands=briefs.in_full(new), file=file, slug=course.slug))
    for _ in range(MAX_PASSES):
        if halted := _out_of_bounds(course, tree):
            return halted
        outcome = _one_pass(course, runner, commands, tree)
        tree, before = checkout.candidate(), tree
        if tree != before:
            continue
        if isinstance(outcome, CheckFailed):
            api.write_file(str(course.failure), api.redact(outcome.message))
            raise outcome
        if course.unit.task and tree == checkout.tree_of("HEAD"):
            return halt(course, "empty", "Its verification passes, though no file is changed. Is the task needed?")
        doubts = briefs.doubts(course, outcome["doubts"])
        brief = briefs.for_review(course, tree, outcome["tests"], doubts)
        return _went("on", outcome, tree=tree, brief=brief, doubts="\n".join(doubts))
    text = _listed("The verification changes these files every time that it runs:", checkout.changed(before, tree))
    return halt(course, "unsettled", text)


def _one_pass(course: Course, runner: Runner, commands: list[str], tree: str) -> dict[str, Json] | CheckFailed:
    try:
        if course.unit.task:
            runner.hook("pre-commit")
        tests, doubts = runner.verify(commands, tree)
    except CheckFailed as failure:
        return failure
    return course.unit.entry("verified", tree=tree, commands=commands, tests=tests, doubts=doubts)


def _out_of_bounds(course: Course, tree: str) -> dict[str, Json] | None:
    """Halt unless all of the tree may be committed. `writes` holds the workers, but not a hook, a tool or a person."""
    task, head = course.unit.task, course.journal.last("began")["base"]
    if course.checkout.head() != head:
        return halt(course, "moved", _MOVED.format(base=head[:12]))
    changed = course.checkout.changed(head, tree)
    if strays := [file for file in changed if not (task and plan.is_target(task.target_files, file))]:
        where = "outside `target_files`" if task else "and not committed"
        text = _listed(f"These files are changed, {where}. They were left as they are:", strays)
        return halt(course, "scope", f"{text}\nIf a tool makes them, have git ignore them, as in .git/info/exclude.")
    if task and (unseen := course.checkout.unseen(task.target_files)):
        return halt(course, "unseen", _listed(_UNSEEN, unseen))
    return None


def _void(course: Course, tree: str) -> dict[str, Json] | None:
    """Give the way `void` if the checkout is no longer what was verified."""
    checkout = course.checkout
    changed = checkout.changed(tree, checkout.candidate())
    if checkout.head() != course.journal.last("began")["base"]:
        changed.append("HEAD")
    return _went("void", changed=_listed("Changed since the verification:", changed)) if changed else None


def reviewed(course: Course, reply: Json) -> dict[str, Json]:
    """Check a review. The way is `rule` if round 1 of a task blocks. What blocks any other unit is left to the lead."""
    unit, freeze = course.unit, course.freeze(course.unit)
    course.refuse_a_third_round(unit)
    if not (verified := course.current.last("verified")):
        raise CheckFailed("nothing has been verified")
    forms.check_reply("Review", reply, "the review")
    review, tree = Review.of(reply), verified["tree"]
    forms.refuse(reviews.faults(review, tree, freeze), "the review")
    entry = unit.entry("reviewed", tree=tree, round=2 if freeze else 1, review=review.as_json())
    listed = briefs.findings(reviews.blocking(review, freeze) if freeze else review.findings, freeze)
    if review.verdict == reviews.PASS or not unit.task:
        unfixed = [*briefs.left_unfixed(course, unit), *map(str, review.findings)]
        return _went("on", entry, listed=listed, unfixed=unfixed)
    if freeze:
        return halt(course, "rounds", f"The second review did not pass, and there is no third.\n{listed}", entry)
    if review.verdict == ESCALATE:
        return halt(course, "escalated", f"The reviewer escalates: {review.summary}\n{listed}", entry)
    return _went("rule", entry, listed=listed)


def ruled(course: Course, reply: Json) -> dict[str, Json]:
    """Check the rulings. The way is `fix` if a finding is accepted."""
    forms.check_reply("Rulings", reply)
    reviewed_, rulings = course.current.last("reviewed"), reviews.rulings_of(reply)
    forms.refuse(reviews.ruling_faults(rulings, Review.of(reviewed_["review"]).findings), "the reply")
    kept = {"rulings": {id_: ruling._asdict() for id_, ruling in rulings.items()}}
    entry = course.unit.entry("ruled", tree=reviewed_["tree"], findings=reviewed_["review"]["findings"], rulings=kept)
    freeze = Freeze.of(entry)
    if escalated := freeze.having(ESCALATE):
        return halt(course, "escalated", f"The coordinator escalates:\n{briefs.findings(escalated, freeze)}", entry)
    return _went("fix" if freeze.having(ACCEPT) else "on", entry, to_fix=briefs.to_fix(freeze))


def commit(course: Course, runner: Runner) -> dict[str, Json]:
    task, checkout, tree = course.unit.task, course.checkout, _cleared_tree(course)
    assert task
    checkout.refuse_if_unready()
    trailers = course.unit.trailers
    if not checkout.is_commit_of(tree, course.base, trailers):
        if void := _void(course, tree):
            return void
        file = Path(runner.folder, "message")
        file.write_text(f"{' '.join(task.title.split())}\n\n{task.objective.strip()}\n\n{trailers}", "utf-8")
        try:
            runner.hook("prepare-commit-msg", str(file), "message")
            runner.hook("commit-msg", str(file))
        except CheckFailed as refusal:
            return halt(course, "message", f"Its title is the commit's subject, and {refusal.message}. {refusal.hint}")
        if void := _void(course, tree):
            return void
        checkout.commit(tree, course.base, _with(trailers, file.read_text("utf-8", "replace")))
    closed = course.unit.entry("closed", commit=checkout.head(), fingerprint=course.unit.fingerprint)
    try:
        runner.hook("post-commit", staged=False)
    except CheckFailed:  # git ignores that too. What the hook has changed stops the next unit.
        pass
    return _went("on", closed, commit=closed["commit"])


def _with(trailers: str, message: str) -> str:
    return message if trailers in message else f"{message.rstrip()}\n\n{trailers}"


def _cleared_tree(course: Course) -> str:
    """Give the verified tree, if a review has cleared it. The routes see to that too, but they can be edited."""
    since, verified = course.current.since("verified"), course.current.last("verified")
    reviewed_, ruled_ = since.last("reviewed"), since.since("reviewed").last("ruled")
    passed = reviewed_ and reviewed_["review"]["verdict"] == reviews.PASS
    if not (verified and (passed or (ruled_ and not Freeze.of(ruled_).having(ACCEPT, ESCALATE)))):
        raise CheckFailed("no review has cleared the verified tree")
    return str(verified["tree"])
