"""What `binds` and `writes` add to a run's moves. Only a flow that has one of them loads this module."""

from __future__ import annotations

from functools import partial

from maestroctl.core.run import bindings, claims, writes
from maestroctl.core.run.state import DONE, FAILED, Binding
from maestroctl.core.run.transitions import rewind
from maestroctl.core.workflow.model import Agent, Script, Wait
from maestroctl.errors import Refused
from maestroctl.syntax import path_patterns
from maestroctl.wording import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, Question, State, Watch
    from maestroctl.core.run.transitions import Transition

_MAX_NAMED = 20


def note_bases(t: Transition) -> None:
    """Note where each repository stands, so that a gate can show what has changed since the run began."""
    for folder in t.files.repositories():
        if folder not in t.state.bases:
            base = t.files.begin_code(t.state, folder) or t.files.tree(t.state, folder)
            t.state.bases = {**t.state.bases, folder: base}


# An attempt's beginning


def open_attempt(t: Transition, location: StepLocation, attempt: Attempt, after: Attempt | None) -> None:
    """Fill in what a new attempt relies on, and the code that it begins with. Raises Unusable."""
    if after and attempt.check is not None:  # it judges the code that its agent left
        attempt.trees, attempt.watch = after.trees, after.watch
        return
    attempt.relying = after.relying if after else _reliers(t, location)
    fit_attempt(t, location, attempt)


def _reliers(t: Transition, location: StepLocation) -> list[str]:
    """Of a step and those that hold it, the ones that begin with its attempt and may rely on bound results.

    A script that opens a container stands for it also when it is tried again, as it would if it stood in its place.
    Waits do no work, so a container that opens with them begins with the step that follows.
    """
    way, is_script = [*location.outward()], isinstance(location.node, Script)
    is_new = location.path in t.entered and t.state.steps[location.path].visits == 1
    beginning, opens, has_waited = [location], is_script or is_new, False
    for inner, outer in zip(way, way[1:]):
        opens = opens and _is_first_in(t.state, inner, outer)
        has_waited = has_waited or inner.id != inner.sequence.start
        if outer.path in t.entered or (opens and (is_script or has_waited)):
            beginning.append(outer)
    return [each.path for each in beginning if bindings.relies(t.flow, each)]


def _is_first_in(state: State, inner: StepLocation, outer: StepLocation) -> bool:
    """Whether no other work of its container leads to this visit, as a loop or an earlier branch does."""
    sequence, frame = inner.sequence, state.frames[inner.sequence.path]
    if frame.carry is not None or frame.needs or getattr(outer.node, "max_parallel", None):
        return False
    if inner.id == sequence.start or not isinstance(sequence.nodes[sequence.start], Wait):
        return inner.id == sequence.start
    return all(
        isinstance(sequence.nodes[name], Wait) or name == inner.id for name in rewind.lap_since(state, sequence, 0)
    )


def fit_attempt(t: Transition, location: StepLocation, attempt: Attempt) -> None:
    """Give an attempt what its node asks for, and keep the code that it has already been given. Raises Unusable."""
    state, node = t.state, location.node
    binds = getattr(node, "binds", None)
    limit = node.writes if isinstance(node, Agent) else not (binds and isinstance(node, Script))
    folders = bindings.folders_of(t.flow, state, t.files, location) if binds or limit is not True else []
    if attempt.setup and attempt.check is None:
        return
    attempt.trees = (attempt.trees or {folder: t.files.tree(state, folder) for folder in folders}) if binds else {}
    is_yet_to_begin = attempt.wants in ("script", "gate") and attempt.check is None
    if is_yet_to_begin and location.path not in attempt.relying and bindings.relies(t.flow, location):  # by a rebase
        attempt.relying = [location.path, *attempt.relying]
    if limit is True:
        attempt.watch = None
    else:
        patterns = writes.patterns_of(state, t.files, location, limit)
        attempt.watch = attempt.watch.copy() if attempt.watch else writes.watch(state, t.files, folders, patterns)
        attempt.watch.patterns = patterns


def retake(t: Transition) -> None:
    """Have the attempts that were held back, and so never served, begin with the code as it is now."""
    for path, row in t.state.attempts.items():
        if row.call is None:
            retake_attempt(t, path)


def retake_attempt(t: Transition, path: str) -> None:
    row = t.state.attempts[path]
    if row.check is None and (row.trees or row.watch) and not (row.command and t.files.has_started(t.state, row.claim)):
        attempt = t.state.attempts.edit(path)
        attempt.trees = {folder: t.files.tree(t.state, folder) for folder in row.trees}
        attempt.watch = row.watch and writes.watch(t.state, t.files, row.watch.trees, row.watch.patterns)


def note_served(t: Transition) -> None:
    """An agent that has been served may change the code, so what it relied on is not looked at again."""
    for path, attempt in t.state.attempts.having("relying"):
        if attempt.wants not in ("script", "gate", "delay") and not attempt.lacks_slot:
            t.state.attempts.edit(path).relying = []


# An attempt's end


def refuse_if_stale(t: Transition, step: str) -> None:
    if question := bindings.find_stale(t.flow, t.state, t.files, only=step):
        raise Refused("stale", f"`{step}` cannot be answered: {question.reason}", claims.what_is_due(t.state))


def check_work(t: Transition, location: StepLocation, accept: list[str]) -> Attempt:
    """Refuse an agent's result if it has changed what it may not. Returns its attempt, with the code that it left."""
    node, attempt = location.node, t.state.attempts.edit(location.path)
    assert isinstance(node, Agent)
    if attempt.watch and (strays := writes.strays(t.flow, t.state, t.files, location.path, attempt.watch)):
        is_accepted = path_patterns.matcher(writes.exactly(accept))
        if refused := [file for file in strays if not is_accepted(file)]:
            hint = (
                "No attempt was used, and nothing was reverted. Have the worker undo what it changed there itself, and "
                "send the result again. If a person made a change, they can add --accept FILE. Or use `fail`."
            )
            message = _what_strayed(location.path, refused) + _way_back(t, attempt.watch, refused)
            raise Refused("bad_writes", message, hint)
        _note_accepted(t, location.path, strays)
    if node.writes:  # else it has judged the code as it found it
        attempt.trees = {folder: t.files.tree(t.state, folder) for folder in attempt.trees}
    return attempt


def _what_strayed(step: str, strays: list[str]) -> str:
    if writes.ALL in strays:
        return f"what `{step}` has changed cannot be told, since this clone lacks the code that it began with (`.`)"
    return f"`{step}` may not change {listed(strays, _MAX_NAMED)}"


def _way_back(t: Transition, watch: Watch, strays: list[str]) -> str:
    """How a worker undoes its changes. Git's own ways would also erase what was uncommitted before the attempt."""
    lines, named = [], set(strays[:_MAX_NAMED])
    for folder, before in () if writes.ALL in strays else watch.trees.items():
        trees = [before, t.files.tree(t.state, folder)]
        for file, copy in t.files.copies(t.state, folder, trees, partial(_is_among, named, folder)).items():
            lines.append(f"- {writes.name_of(folder, file)} " + (f"was as {copy} is" if copy else "did not exist"))
    warning = ".\nDo not undo that with git checkout, restore, reset or stash, which would erase earlier work too."
    return "\n".join([f"{warning} Before this attempt:", *lines]) if lines else ""


def _note_accepted(t: Transition, path: str, files: list[str]) -> None:
    step = t.state.steps.edit(path)
    step.accepted = sorted({*step.accepted, *files})


def ask_about_strays(t: Transition, location: StepLocation, attempt: Attempt, reason: str) -> bool:
    """Ask a person, if a failed attempt has left changes that it may not make. The next would take them as given."""
    state, watch = t.state, attempt.watch
    strays = writes.strays(t.flow, state, t.files, location.path, watch) if watch else []
    if watch and strays:
        t.record("finish", location.path, status=FAILED, reason=reason)
        t.ask("writes", location.path, f"{_what_strayed(location.path, strays)}, and its attempt failed: {reason}")
        question = state.questions.edit(location.path)
        question.strays = strays
        question.compared = {folder: [old, t.files.tree(state, folder)] for folder, old in watch.trees.items()}
    return bool(strays)


def settle_strays(t: Transition, question: Question, *, keep: bool) -> None:
    """Keep the changes that a `writes` gate is about, or put back those files that have not been changed again."""
    strays = set(question.strays)
    if keep:
        return _note_accepted(t, question.step, question.strays)
    if writes.ALL in strays:
        raise Refused("unknown_tree", "this clone lacks the code to go back to", "Choose `accept` or `abort`.")
    for folder, trees in question.compared.items():
        t.files.put_back(t.state, folder, trees, partial(_is_among, strays, folder))
    return None


def _is_among(names: set[str], folder: str, file: str) -> bool:
    return writes.name_of(folder, file) in names


def finish(t: Transition, location: StepLocation, status: str) -> None:
    """Bind a step's success. It stands for no code at all if more than its artifacts changed under it."""
    state, binds, attempt = t.state, getattr(location.node, "binds", None), t.state.attempts.get(location.path)
    if status != DONE or not binds or not attempt:
        return state.bindings.discard(location.path)
    binding = Binding(trees={}, order=attempt.order, anew=binds.anew, unsettled={})
    for folder, first in attempt.trees.items():
        last = binding.trees[folder] = t.files.tree(state, folder)
        if last != first and not _only_artifacts_differ(t, location, folder, [first, last]):
            binding.trees[folder], binding.unsettled[folder] = "", [first, last]
    state.bindings[location.path] = binding
    return None


def _only_artifacts_differ(t: Transition, location: StepLocation, folder: str, trees: list[str]) -> bool:
    is_artifact = path_patterns.matcher(writes.patterns_of(t.state, t.files, location, False))
    others = t.files.changes(
        t.state, folder, trees, wanted=lambda file, _: not is_artifact(writes.name_of(folder, file)), most=1
    )
    return others == {}
