"""What a reference means at one place in a run."""

from __future__ import annotations

import posixpath

from maestroctl.core.run.locations import Sequence, StepLocation, branch_path
from maestroctl.core.run.state import DONE, FINISHED, MEMORY, PENDING, RUNNING, SKIPPED, State, Step
from maestroctl.record import Json
from maestroctl.syntax.values import dig


class Values:
    """A template's lookup. With `recall`, as in agents' prompts, results that a loop has reset are readable too."""

    def __init__(self, state: State, sequence: Sequence, *, recall: bool = False) -> None:
        self.state = state
        self.sequence = sequence
        self.recall = recall
        self.to_the_root = ""  # from where a script runs
        self.worktrees = sequence.worktrees(state)
        self.judged: str | None = None  # the step whose check is being filled in: its new outputs are readable

    @classmethod
    def at(cls, state: State, location: StepLocation, *, recall: bool = False) -> Values:
        """For a step's own keys: it may have a worktree of its own."""
        values = cls(state, location.sequence, recall=recall)
        values.worktrees = location.worktrees(state)
        return values

    def look_from(self, cwd: str | None, *, judging: str | None) -> None:
        """See things as a command does: paths work from its folder, and a check can read the result that it judges."""
        parts = posixpath.normpath(cwd or ".").split("/")
        self.to_the_root = "" if parts[0] in ("", ".", "..") else "../" * len(parts)
        self.judged = judging

    @property
    def folder(self) -> str | None:
        """Where work is done, unless that is the root."""
        return self.state.worktrees[self.worktrees[0]].path if self.worktrees else None

    def __call__(self, keys: list[str]) -> Json:
        kind, *rest = keys
        frames = self.state.frames
        if kind == "steps":
            return self._step(rest[0], rest[1:])
        if keys == ["inputs", "slug"]:
            return self.state.slug
        if kind == "inputs":
            *_, top = self.sequence.in_file()
            return dig(frames[top.path].inputs, rest)
        if keys in (["run", "status"], ["run", "reason"]):
            *_, top = self.sequence.in_file()
            ending = frames[top.path].ending
            if ending is None:
                return None
            status = ending.status.replace(SKIPPED, DONE)
            reason = ending.reason or ("the work succeeded" if status == DONE else "the work was stopped")
            return dig({"status": status, "reason": reason}, rest)
        if kind == "item":
            loop = next(s for s in self.sequence.in_file() if s.owner and getattr(s.owner.node, "steps", None))
            return dig(frames[loop.path].item, rest)
        if kind == "worktree":
            return self._worktree(next(iter(self.worktrees), None), rest)
        if kind == "memory":
            lessons = self.state.frozen[MEMORY].texts if MEMORY in self.state.frozen else {}
            return lessons.get(".".join(rest[1:]), "") if rest[1:] else lessons
        if keys == ["run", "cost_usd"]:
            from maestroctl.core.run import spending

            return spending.known_cost(self.state.spending)
        known = {
            "config": self.sequence.flow.config,
            "run": {"dir": self.to_the_root + self.state.folder, "mode": self.state.mode},
        }
        return dig(known, keys)

    def _step(self, node_id: str, keys: list[str]) -> Json:
        holder = next((sequence for sequence in self.sequence.in_file() if node_id in sequence.nodes), None)
        if holder is None:
            return None
        path = holder.prefix + node_id
        step = self.state.steps.get(path)
        if keys[0] == "history":
            return dig(_history(self.state, step), keys[1:]) if holder.nodes[node_id].keeps_history else None
        if step is None:
            return dig({"status": PENDING, "visits": 0}, keys)
        if keys[0] == "worktree":
            return self._worktree(step.worktree, keys[1:])
        if keys[0] == "branches" and keys[2:3] == ["worktree"]:
            return self._worktree(
                getattr(self.state.frames.get(branch_path(path, keys[1])), "worktree", None), keys[3:]
            )
        carry = self.state.frames[holder.path].carry
        status, outputs = (step.status, step.outputs) if path == self.judged else self._result(step, carry)
        if keys[0] == "branches":
            return dig(self._branch(path, step, outputs, keys[1]), keys[2:])
        return dig({"status": status, "visits": step.visits, "outputs": outputs or None}, keys)

    def _worktree(self, name: str | None, keys: list[str]) -> Json:
        facts = self.state.worktrees[name].facts() if name else None
        return dig(facts and {**facts, "path": self.to_the_root + facts["path"]}, keys)

    def _result(self, step: Step, carry: int | None) -> tuple[str, dict[str, Json]]:
        old = step.previous
        if old is None or step.status in FINISHED:
            return step.status, step.outputs
        if self.recall or (carry is not None and old.carried == carry):
            return old.status if step.status == PENDING else step.status, old.outputs
        typed = {name: text for name, text in old.outputs.items() if name not in ("choice", "by")}
        return step.status, typed if step.type == "gate" else {}

    def _branch(self, path: str, step: Step, outputs: dict[str, Json], name: str) -> Json:
        """From inside a running parallel step, a branch that has finished is readable already."""
        frame = self.state.frames.get(branch_path(path, name)) if step.status == RUNNING else None
        if frame and (frame.status in FINISHED or not outputs):
            return {"status": frame.status, "outputs": frame.outputs}
        return next((result for result in outputs.get("results", ()) if result["id"] == name), None)


def _history(state: State, step: Step | None) -> list[Json]:
    """The outputs of each visit that succeeded, oldest first."""
    if step is None:
        return []
    earlier = [state.earlier[key].outputs for key in step.history or ()]
    return [*earlier, step.outputs] if step.status == DONE else earlier
