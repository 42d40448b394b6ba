"""The two recovery gates that hold back the whole run: an artifact is `missing`, or an approved file has `changed`.

They depend on files, not only on the state. So `next` can raise one without writing it down, and a hold's claim is
made from what it is about: it is the same whoever raises it.
"""

from __future__ import annotations

from maestroctl.run.sites import site_at
from maestroctl.run.state import CANCELLED, DONE, Question
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.run.facts import Files
    from maestroctl.run.state import Proof, State
    from maestroctl.run.table import Table
    from maestroctl.workflow.model import Flow

KINDS = ("missing", "changed")


def find(flow: Flow, state: State, files: Files, *, artifacts: bool) -> Question | None:
    """The hold that the files call for. Approvals come first, since losing an approved file voids more."""
    for path, proof in sorted(state.approvals.items(), key=lambda row: row[1].order):
        if changed := [file for file, sight in sorted(proof.files.items()) if files.differs(file, sight)]:
            return _question(state, "changed", path, proof, f"{_listed(changed)} changed after `{path}` approved it")
    latest_first = sorted(state.artifacts.items(), key=lambda row: -row[1].order) if artifacts else ()
    lost: dict[str, tuple[str, Proof]] = {}  # each file is its latest producer's
    for path, proof in latest_first:
        for file in sorted(proof.files):
            if file not in lost and files.is_gone(file) and _stands(flow, state, path):
                lost[file] = path, proof
    if not lost:
        return None
    path, proof = min(lost.values(), key=lambda row: row[1].order)
    gone = _listed([file for file in lost if lost[file][0] == path])
    return _question(state, "missing", path, proof, f"{gone}, which `{path}` made, is gone or blank")


def standing(flow: Flow, state: State, kind: str, path: str) -> Question | None:
    """The hold of this kind that could be raised about a step, whatever the files are like now."""
    proof = _proofs(state, kind).get(path)
    if proof is None or (kind == "missing" and not _stands(flow, state, path)):
        return None
    return _question(state, kind, path, proof, f"a file of `{path}` was {kind}")


def mark_answered(state: State, question: Question) -> None:
    """Should it be raised again, it has another claim."""
    _proofs(state, question.kind).edit(question.step).revision += 1
    if state.hold and state.hold.claim == question.claim:
        state.hold = None


def _proofs(state: State, kind: str) -> Table[Proof]:
    return state.approvals if kind == "changed" else state.artifacts


def _stands(flow: Flow, state: State, path: str) -> bool:
    """Whether a step's work still counts: it has not been reset, and is not in a cancelled branch."""
    frames = (state.frames[sequence.path] for sequence in site_at(flow, path).sequence.outward())
    return state.steps[path].status == DONE and all(frame.status != CANCELLED for frame in frames)


def _question(state: State, kind: str, path: str, proof: Proof, reason: str) -> Question:
    claim = f"c{state.epoch}-{proof.order}-{kind}{proof.revision + 1}"
    return Question(kind=kind, step=path, claim=claim, reason=reason)


def _listed(files: list[str]) -> str:
    return clip(", ".join(files), 1000)
