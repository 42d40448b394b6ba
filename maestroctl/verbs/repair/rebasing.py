"""`rebase`: take one run, or every halted one, past an edit of its workflow."""

from __future__ import annotations

from contextlib import suppress

from maestroctl.core.run.events import Kept, Rebased, Reset
from maestroctl.core.run.locations import find_location
from maestroctl.core.run.renames import key_for
from maestroctl.core.run.state import State
from maestroctl.core.run.transitions import prepare
from maestroctl.core.workflow.model import Flow, Script
from maestroctl.errors import Problem, Usage
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs import repair
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.repair.steering import repin
from maestroctl.verbs.session import Session, pinning, write

REBASED, KEPT, HALTED = "rebased", "kept", "halted"


def rebase(context: Context, verb: repair.Rebase) -> dict[str, Json]:
    if verb.all == bool(verb.slug):
        raise verb.misuse("rebase takes either --slug or --all")
    if verb.keep and (verb.map or verb.input or verb.workflow):
        raise verb.misuse("--keep leaves the definition as it is, so it takes no --map, --input or --workflow")
    if verb.all and (verb.workflow or verb.exec):
        raise verb.misuse("--workflow and --exec are for one run, so they do not go with --all")
    renames = _renames(verb.map)
    if verb.all:
        return _rebase_all(context, verb, renames)
    session = Session(context, verb, resuming=True)
    with session.lock():
        if verb.keep:
            keep(session)
        else:
            _move(session, Rebased(workflow="", pin="", renames=renames), verb.workflow, verb.input)
    return go_on(session)


def _move(session: Session, event: Rebased, workflow: str | None, pairs: list[str]) -> None:
    """Pin the run anew. A script's failure says nothing of another command, so one that the edit changes runs again."""
    state = session.load_ledger()
    before = _failed_commands(pinning.read_pinned(session.store, state), state)
    repin(session, event, workflow, pairs)
    for step, command in _failed_commands(session.flow, session.state).items():
        if before.get(step, command) != command:
            write.commit(session, Reset(step=step))


def _failed_commands(flow: Flow | None, state: State) -> dict[str, Json]:
    """What each script would run that waits at its `fail` gate. Only a person repeats one with `once`."""
    found = {}
    for _, question in state.questions.items():
        location = find_location(flow, question.step) if flow and question.kind == "fail" else None
        if location and isinstance(location.node, Script) and not location.node.once:
            with suppress(Unusable):
                found[question.step] = prepare.command(state, location, location.node).dump()
    return found


def _renames(pairs: list[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not old or not new or renames.setdefault(old, new) != new:
            message = f"--map takes OLD=NEW, once for each step, not {show(pair)}"
            raise Usage("usage", message, "For example: --map b=b2.")
    return renames


def keep(session: Session) -> None:
    """Have the run stay on its pinned definition. The caller holds the lock."""
    pinning.kept(session.context, session.store, session.store.find().state)
    session.load(despite_edits=True)
    if not session.state.keeps_pin:
        write.commit(session, Kept())


def _rebase_all(context: Context, verb: repair.Rebase, renames: dict[str, str]) -> dict[str, Json]:
    rows: list[dict[str, Json]] = []
    for slug in slugs(context.project):
        row: dict[str, Json] = {"slug": slug, "outcome": KEPT if verb.keep else REBASED, "changes": []}
        try:
            row["changes"] = _halting_edits(context, RunStore(context.project, slug))
            if not row["changes"]:
                continue
            _rebase_one(Session(context, OnRun(slug=slug)), verb, renames)
            row["next"] = context.command("next", "--slug", slug)
        except Problem as problem:
            row.update(outcome=HALTED, error=problem.as_reply(context.spell_out(problem.hint))["error"])
        except OSError as error:
            row.update(outcome=HALTED, error={"code": "io_error", "message": str(error), "hint": ""})
        rows.append(row)
    return {"ok": all(row["outcome"] != HALTED for row in rows), "runs": rows}


def _halting_edits(context: Context, store: RunStore) -> list[str]:
    """A run that only the record has belongs to another branch, and so do its workflow's files."""
    if store.ledger_folder() is None or store.is_surely_over():
        return []
    state = store.load()
    return [] if state.is_over else pinning.edits(context, store, state)[1]


def _rebase_one(session: Session, verb: repair.Rebase, renames: dict[str, str]) -> None:
    """Each run takes the renames of the steps that it has come to, and the inputs that it lacks."""
    with session.lock():
        if verb.keep:
            return keep(session)
        state = session.load_ledger()
        used = {key_for(path, renames) for path in (*state.steps, *state.frames)}
        event = Rebased(workflow="", pin="", renames={old: new for old, new in renames.items() if old in used})
        lacking = pinning.compile_file(session.context, state.workflow).flow.workflow.inputs.keys() - state.given.keys()
        return _move(session, event, None, [pair for pair in verb.input if pair.partition("=")[0] in lacking])
