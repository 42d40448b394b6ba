"""The `summary` of a parallel step: where each branch stands, told alike by `status`, `answer`, `run` and a lead."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from maestroctl.core.run import gates
from maestroctl.core.run.locations import branch_path
from maestroctl.core.run.state import CANCELLED, DONE, FAILED, PENDING, RUNNING, SKIPPED, WANTS
from maestroctl.core.run.tested import telling
from maestroctl.syntax.values import as_text, clip, one_line
from maestroctl.system import git
from maestroctl.wording import counted

if TYPE_CHECKING:
    from maestroctl.core.run.state import Step, Worktree
    from maestroctl.record import Json
    from maestroctl.verbs.session import Session

WAITING, STOPPED = "waiting", "stopped"
MAX_SERVED = 3000  # characters for a lead, whose host cuts a long reply
_WORDS = {
    WAITING: "waiting for you",
    RUNNING: "at work",
    PENDING: "not started",
    DONE: "done",
    STOPPED: "rejected or stopped by you",
    FAILED: "failed",
    SKIPPED: "skipped",
    CANCELLED: "cancelled",
}


def of_run(session: Session) -> list[dict[str, Json]]:
    """One for each step that has `summary` and has begun."""
    found = []
    for path, names in session.summarized().items():
        rows = _Branches(session, path).rows(names)
        found.append({"step": path, "branches": rows, "lines": [_totals(rows), *(x for r in rows for x in _lines(r))]})
    return found


def lines(session: Session) -> list[str]:
    return [line for summary in of_run(session) for line in summary["lines"]]


def for_a_lead(session: Session) -> str:
    text = "\n".join(lines(session))
    if len(text) <= MAX_SERVED:
        return text
    whole_branches = text[:MAX_SERVED].rpartition("\n- ")[0]
    return f"{whole_branches}\nFor the rest: {session.context.command('status', '--slug', session.state.slug)}"


class _Branches:
    def __init__(self, session: Session, path: str) -> None:
        self.state, self.path, self.project = session.state, path, session.context.project
        self.flow = session.flow
        self.steps: dict[str, list[Step]] = {}  # of each branch at any depth, the latest first
        for inner, step in sorted(self.state.steps.items(), key=lambda row: -row[1].order):
            self.steps.setdefault(self._branch_of(inner), []).append(step)
        self.cursors: dict[str, list[str]] = {}
        for inner in self.state.cursors:
            self.cursors.setdefault(self._branch_of(inner), []).append(inner)

    def _branch_of(self, inner: str) -> str:
        return inner[len(self.path) + 1 :].partition("]")[0] if inner.startswith(self.path + "[") else ""

    def rows(self, names: list[str]) -> list[dict[str, Json]]:
        return [self._row(name, names) for name in self.state.steps[self.path].branches]

    def _row(self, name: str, names: list[str]) -> dict[str, Json]:
        frame, steps = self.state.frames[branch_path(self.path, name)], self.steps.get(name, [])
        outputs = {key: value for step in steps[::-1] for key, value in step.outputs.items() if value not in (None, "")}
        tests = next((step.tests for step in steps if step.tests and step.status in (DONE, FAILED)), None)
        worktrees = [frame.worktree, *(step.worktree for step in steps[::-1])]
        worktree = next((self.state.worktrees[each] for each in worktrees if each), None)
        asked = [text for text in map(self._asked_at, self.cursors.get(name, [])) if text]
        title = frame.item.get("title") if isinstance(frame.item, dict) else frame.item
        is_stopped = frame.status == FAILED and gates.stopped_by(self.flow, self.state, frame.reason)
        return {
            "id": name,
            "title": as_text(title) or name,
            "status": WAITING if asked else STOPPED if is_stopped else frame.status,
            "why": "; ".join(asked) or self._without_the_way(name, frame.reason) or None,
            "outputs": {key: outputs[key] for key in names if key in outputs},
            "tests": tests and telling.counts_line(tests),
            "branch": worktree and worktree.branch,
            "diffstat": worktree and self._diffstat(worktree),
        }

    def _asked_at(self, path: str) -> str | None:
        if question := self.state.questions.get(path):
            return self._without_the_way(self._branch_of(path), gates.recovery_prompt(question))
        attempt = self.state.attempts.get(path)
        return path.rpartition("/")[2] if attempt and WANTS[attempt.wants].who == "person" else None

    def _without_the_way(self, name: str, text: str) -> str:
        return text.replace(branch_path(self.path, name) + "/", "")

    def _diffstat(self, worktree: Worktree) -> str | None:
        """Of what is committed. None where this clone lacks the commits."""
        folder = self.project.path(worktree.repo)
        return git.shortstat(folder, worktree.base, worktree.commit) if worktree.commit else None


def _totals(rows: list[dict[str, Json]]) -> str:
    counts = Counter(row["status"] for row in rows)
    parts = [f"{counts[status]:,} {word}" for status, word in _WORDS.items() if counts[status]]
    return f"{counted(len(rows), 'item')}: {', '.join(parts)}."


def _lines(row: dict[str, Json]) -> list[str]:
    """Each text is put on one line, so that none can pass for another branch."""
    facts = [
        f"{name}: {_short(value)}"
        for name, value in {**row["outputs"], "tests": row["tests"]}.items()
        if value is not None
    ]
    texts = [
        _WORDS[row["status"]] + (f": {row['why']}" if row["why"] else ""),
        "; ".join(facts),
        ": ".join(filter(None, [row["branch"], row["diffstat"]])),
    ]
    return [f"- {one_line(row['title'], 100)}", *(f"    {one_line(text, 400)}" for text in texts if text)]


def _short(value: Json) -> str:
    """A list is counted, and findings by their severity."""
    if not isinstance(value, list):
        return clip(as_text(value).rstrip("."), 200)
    kinds = Counter(as_text(item.get("severity")) if isinstance(item, dict) else "" for item in value)
    return ", ".join(f"{count:,} {kind}".rstrip() for kind, count in sorted(kinds.items())) or "none"
