"""The recovery gates that hold back the whole run: an artifact is `missing`, an approved file has `changed`, or a
result is `stale`, which `bindings` finds.

They depend on files, not only on the state, so `next` raises one without writing it down. The next event brings it
along (`Event.hold`), and then it stands like one that an event raised. A hold's claim is made from what it is about,
so it is the same whoever raises it.

The `budget` gate holds the run back in the same way. It follows from the state alone, so only an event raises it.
"""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run.facts import UNHASHED, is_hash, is_there
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import CANCELLED, DONE, Question
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run import bindings, budget, cleanups
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.state import Outline, Proof, State
    from maestroctl.core.run.table import Table
    from maestroctl.core.workflow.model import Flow
else:
    bindings = Deferred("core.run.bindings")
    budget = Deferred("core.run.budget")
    cleanups = Deferred("core.run.cleanups")

KINDS = ("missing", "changed", "stale", "budget")


def find(flow: Flow, state: State, files: Files, *, thorough: bool, is_format_1: bool = False) -> Question | None:
    """The hold that the files call for. Artifacts are looked at only before a gate, or if `thorough`."""
    found = None if _is_lifted(flow, state, "changed") else _find_changed(state, files, is_format_1)
    found = found or (None if _is_lifted(flow, state, "missing") else _find_missing(flow, state, files, thorough))
    return found or (bindings.find_stale(flow, state, files, thorough=thorough) if flow.watches_code else None)


def may_find(outline: Outline, files: Files) -> bool:
    """False only if `find` gives nothing. It needs neither the run's steps nor its workflow."""
    for _, proof in outline.approvals.items() if outline.approvals else ():
        if any(files.differs(file, sight) for file, sight in proof.files.items()):
            return True
    for _, proof in outline.artifacts.items() if outline.artifacts else ():
        if any(files.is_gone(file) or is_undone(proof, files, file) for file in proof.files):
            return True
    return any(attempt.relying for _, attempt in outline.attempts.items())


def _is_lifted(flow: Flow, state: State, kind: str) -> bool:
    return flow.has_cleanups and cleanups.lift(flow, state, kind)


def _find_changed(state: State, files: Files, is_format_1: bool) -> Question | None:
    for path, proof in sorted(state.approvals.items(), key=lambda row: row[1].order):
        if changed := [file for file, sight in sorted(proof.files.items()) if files.differs(file, sight)]:
            gone = [] if is_format_1 else [file for file in changed if not is_there(files.look(file))]
            question = _question(state, "changed", path, proof, _what_changed(path, proof, changed, gone))
            question.gone = gone
            return question
    return None


def _find_missing(flow: Flow, state: State, files: Files, thorough: bool) -> Question | None:
    if not state.artifacts or not (thorough or any(state.due("gate"))):
        return None
    latest_first = sorted(state.artifacts.items(), key=lambda row: -row[1].order)
    baselines = [state.steps[path].baseline for path in state.attempts]
    in_the_making = {file for baseline in baselines for file, sight in baseline.items() if not is_hash(sight)}
    lost: dict[str, tuple[str, Proof]] = {}  # each file is its latest producer's
    passed = {file for baseline in baselines for file in baseline}  # a later step may make it as it was
    for path, proof in latest_first:
        for file in sorted(proof.files):
            is_gone = file not in lost and file not in in_the_making and files.is_gone(file)
            is_lost = is_gone or (file not in passed and is_undone(proof, files, file))
            passed.add(file)
            if is_lost and _stands(flow, state, path):
                lost[file] = path, proof
    if not lost:
        return None
    path, proof = min(lost.values(), key=lambda row: row[1].order)
    own = [file for file in lost if lost[file][0] == path]
    how = "is gone or blank" if any(map(files.is_gone, own)) else "is again as it was before that step"
    return _question(state, "missing", path, proof, f"{_listed(own)}, which `{path}` made, {how}")


def _what_changed(gate: str, proof: Proof, changed: list[str], gone: list[str]) -> str:
    parts = [f"{_listed(gone)}, which `{gate}` approved, {'are' if gone[1:] else 'is'} gone"] if gone else []
    if edited := _listed(sorted({*changed} - {*gone})):
        if UNHASHED in proof.files.values():
            parts.append(f"{edited} may have changed after `{gate}` approved it: the classic engine kept no hash")
        else:
            parts.append(f"{edited} changed after `{gate}` approved it")
    return ", and ".join(parts)


def is_undone(proof: Proof, files: Files, file: str) -> bool:
    """Whether a file that a step changed is again as the step found it, as after `git reset`."""
    return file in proof.before and files.differs(file, proof.files[file]) and files.look(file) == proof.before[file]


def is_open(flow: Flow, state: State, question: Question) -> bool:
    """Whether a hold has not been answered, and what it is about has not been reset, whatever the files are like."""
    if _is_lifted(flow, state, question.kind):
        return False
    if question.kind == "stale":
        return bindings.is_open(state, question)
    if question.kind == "budget":
        return budget.is_open(state, question)
    proof = _proofs(state, question.kind).get(question.step)
    if proof is None or _claim(state, question.kind, proof) != question.claim or state.is_over:
        return False
    return question.kind == "changed" or _stands(flow, state, question.step)


def mark_answered(state: State, question: Question) -> None:
    """Should it be raised again, it has another claim."""
    if question.kind == "stale":
        state.steps.edit(question.step).rechecks += 1
    elif question.kind != "budget":
        _proofs(state, question.kind).edit(question.step).revision += 1
    state.hold = None


def _proofs(state: State, kind: str) -> Table[Proof]:
    return state.approvals if kind == "changed" else state.artifacts


def _stands(flow: Flow, state: State, path: str) -> bool:
    """Whether a step's work still counts: it has not been reset, and is not in a cancelled branch."""
    frames = (state.frames[sequence.path] for sequence in location_at(flow, path).sequence.outward())
    return state.steps[path].status == DONE and all(frame.status != CANCELLED for frame in frames)


def _claim(state: State, kind: str, proof: Proof) -> str:
    return f"c{state.epoch}-{proof.order}-{kind}{proof.revision + 1}"


def _question(state: State, kind: str, path: str, proof: Proof, reason: str) -> Question:
    return Question(kind=kind, step=path, claim=_claim(state, kind, proof), reason=reason)


def _listed(files: list[str]) -> str:
    return clip(", ".join(files), 1000)
