"""`status` and `todo`. They only read, and work whatever has become of the workflow's files."""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.core.run import actions, node_types, serving, sleeps, spending, tested, votes
from maestroctl.core.run.ledger import narration, skimming
from maestroctl.core.run.ledger.cautions import cautions
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.serving import todo
from maestroctl.core.run.state import PAUSED, PENDING, ROOT, WANTS, State
from maestroctl.core.workflow.model import RELAYED
from maestroctl.errors import Setup
from maestroctl.system.project import LOCAL, drivers
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs.inspect import activity
from maestroctl.verbs.inspect.runs import summary, wakes_at
from maestroctl.verbs.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.state import Step, Worktree
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json
    from maestroctl.verbs import inspect
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.inspect import summaries
    from maestroctl.verbs.session import pinning
else:
    pinning = Deferred("verbs.session.pinning")  # brings in the YAML reader and the linter
    summaries = Deferred("verbs.inspect.summaries")

WAITS_ON = {wants: wanted.shown for wants, wanted in WANTS.items()}
_OF_A_CHOICE = ("step", "option", "input", "by", "who", "via", "votes", "at")


def status(context: Context, verb: inspect.Status) -> dict[str, Json]:
    session = Session(context, verb, resuming=True)
    halted = None
    try:
        session.load()
    except Setup as problem:
        if problem.code != "workflow_changed":
            raise
        halted = {"message": problem.message, "hint": context.spell_out(problem.hint)}
    state, root = session.state, session.state.frames[ROOT]
    history, driven = skimming.turning_points(state), drivers.is_driven(context.project, verb.slug)
    steps = sorted(state.steps.items(), key=lambda row: row[1].order)
    accounts = narration.accounts(narration.tell(skimming.about(state, state.cursors), lambda pin: None))
    cursors = list(waiting(None if halted else session.flow, state, session.facts(), accounts))
    return {
        "slug": state.slug,
        "id": state.id or None,
        "dir": state.folder,
        "status": state.status,
        "mode": state.mode,
        "workflow": state.workflow,
        "created_at": state.created_at,
        "updated_at": state.updated_at,
        "wakes_at": wakes_at(session.store, state),
        "keeps_pin": state.keeps_pin,
        "forked_from": state.origin and {key: getattr(state.origin, key) for key in ("slug", "step", "seq")},
        "inputs": root.inputs,
        "outputs": root.outputs,
        "reason": root.reason or None,
        "ending": root.ending.status if root.ending and not state.is_over else None,
        "failed_cleanups": state.failed_cleanups,
        "halted": halted,
        "driven": driven,
        "budget": spending.summary(state.spending) if state.spending else None,
        "cursors": state.cursors,
        "waiting": _with_activity(context, state, cursors, is_halted=bool(halted)),
        "summaries": summaries.of_run(session) if not halted and session.summarized() else [],
        "children": _children(context, verb.slug),
        "steps": {path: {**step_row(state, path, step), **_work(context, state, path)} for path, step in steps},
        "gates": [{key: choice[key] for key in _OF_A_CHOICE if key in choice} for choice in narration.choices(history)],
        "cautions": cautions(history, lambda pin: pinning.read_pinned(session.store, state, pin)),
        "approvals": {gate: proof.files for gate, proof in state.approvals.items()},
        "decisions": [{"file": row.file, **row.entry} for _, row in state.decisions.items()],
        "worktrees": [_worktree(context, row) for _, row in state.worktrees.items() if row.commit and not row.retired],
        "notes": [{"step": None, **note.dump()} for note in state.notes_in_order()],
        "next": None if halted or driven else next_command(context, state),
    }


def _with_activity(context: Context, state: State, rows: list[Json], *, is_halted: bool) -> list[Json]:
    """Add what is really going on at each step that the run waits for."""
    asking = [row["step"] for row in rows if "question" in row]
    found = activity.of_run(context.project, state, asking, is_held=is_halted or state.status == PAUSED)
    pairs = ((row, found[row["step"]]) for row in rows if row["step"] in found)
    return [{**row, "activity": each.status, "about": each.text} for row, each in pairs]


def _worktree(context: Context, row: Worktree) -> dict[str, Json]:
    return {**row.facts(), **({} if os.path.isdir(context.project.path(row.path)) else {"absent": True})}


def _children(context: Context, parent: str) -> list[dict[str, Json]]:
    """The runs whose slugs go on from the parent's with `--`."""
    return [summary(RunStore(context.project, slug)) for slug in slugs(context.project, prefix=f"{parent}--")]


def todo_(context: Context, verb: inspect.Todo) -> dict[str, Json]:
    session = Session(context, verb)
    session.load(despite_edits=True)
    return {"slug": verb.slug, "status": session.state.status, "todo": todo.checklist(session.flow, session.state)}


def step_row(state: State, path: str, step: Step) -> dict[str, Json]:
    proof = state.artifacts.get(path)
    return {
        "type": step.type,
        "status": step.status,
        "visits": step.visits,
        "outputs": step.outputs,
        **({"tests": line} if (line := tested.summary(step)) else {}),
        "artifacts": proof.files if proof else {},
        "unchanged": step.unchanged,
        "reason": step.reason or None,
        "started_at": step.started_at or None,
        "ended_at": step.ended_at or None,
    }


def _work(context: Context, state: State, path: str) -> dict[str, Json]:
    """Whom a step's open attempt waits on, its branches, and the file with the stderr of its last script."""
    step, attempt = state.steps[path], state.attempts.get(path)
    frames = {name: state.frames[f"{path}[{name}]"] for name in step.branches if step.status != PENDING}
    log = f"{LOCAL}/logs/{state.slug}/{step.log}.err"
    return {
        "waits_on": WAITS_ON[attempt.wants] if attempt else None,
        "branches": {
            name: {"item": frame.item, "status": frame.status, "reason": frame.reason or None}
            for name, frame in frames.items()
        },
        "log": log if step.log and os.path.isfile(context.project.path(log)) else None,
    }


def next_command(context: Context, state: State) -> str | None:
    slug = ("--slug", state.slug)
    if state.status == PAUSED:
        return context.command("init", *slug)
    if state.status == "failed":
        last = state.frames[ROOT].last
        on_the_way = last and state.steps[last].status != "pending"
        return context.command("reset", *slug, *(("--step", last or "") if on_the_way else ("--all",)))
    if state.is_over:
        return None
    needs_exec = serving.open_attempts(state, "script") or any(sleep.poll for _, _, sleep in sleeps.sleepers(state))
    return context.command("next", *slug, *(["--exec"] if needs_exec else []))


def waiting(
    flow: Flow | None, state: State, facts: Facts, accounts: dict[str, list[narration.Remark]]
) -> Iterator[dict[str, Json]]:
    """Who each cursor waits on, and why the run came there. A hold hides the work that it holds back.

    A run that is halted has no `flow`, and so asks nothing.
    """
    builder = serving.ActionBuilder(flow, state, facts) if flow and state.status != PAUSED else None
    own = facts.tool("answer", state.slug)
    if builder and (hold := serving.hold_on(builder.flow, state, facts, resuming=True)):
        yield {"step": hold.step, "on": WAITS_ON["gate"], **_question(builder.recovery_gate(hold, resume=True), own)}
        return
    for path in state.cursors:
        attempt = state.attempts.get(path)
        wants = attempt.wants if attempt else "gate"
        asked = _question(builder.other(path), own) if builder and wants == "gate" else {}
        if builder and attempt and location_at(builder.flow, path).node.HAS_OWN_MOVES:
            asked = node_types.named(wants).status(facts, path, attempt)
        if builder and attempt and (ballot := votes.under_way(state, location_at(builder.flow, path), facts.files)):
            asked["votes"] = [{"option": vote.option, "who": vote.who, "via": vote.via} for vote in ballot.votes()]
        on = "its worktree's setup" if attempt and attempt.setup else WAITS_ON[wants]
        on = "room under `max_parallel`" if attempt and attempt.lacks_slot else on
        if attempt and attempt.sleep:
            on, asked["until"] = on if wants == "gate" else sleeps.what_for(attempt), attempt.sleep.until
        yield {"step": path, "on": on, "why": _why(accounts.get(path, [])), **asked}


def _why(account: list[narration.Remark]) -> str | None:
    """`explain` says more."""
    reasons = [remark.text for remark in account if remark.kind in (narration.REACHED, "retry")]
    return reasons[-1] if reasons else None


def _question(action: actions.Action, own: str) -> dict[str, Json]:
    """Each answer's command is the served `reply`, with the answer where that reads stdin.

    `own` is the command that asks the person itself, and so the one for an option that takes no relayed answer.
    """
    assert isinstance(action, (actions.AskGate, actions.AskInput))
    command = action.reply[: -len(" -")]
    options: list[dict[str, Json]]
    if isinstance(action, actions.AskInput):
        options = [{"id": action.option, "label": f"Give your {action.field}", "command": action.reply}]
    else:
        options = [
            {
                "id": offer.id,
                "label": offer.label,
                "description": offer.description,
                "command": f"{command} {offer.id}" + (" --input -" if offer.input else "")
                if RELAYED in (offer.via or [RELAYED])
                else own,
            }
            for offer in action.options
        ]
    return {"question": action.prompt, "options": options, "answer": own}
