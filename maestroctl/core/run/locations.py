"""Where a path lies in a flow. `a`, `sub/a` and `par[branch]/a` are steps; `sub` and `par[branch]` are also frames."""

from __future__ import annotations

from maestroctl.core.run.state import ROOT
from maestroctl.core.workflow.model import BUILT_IN_DEFAULTS, Parallel, Subworkflow, split_branch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator, Mapping

    from maestroctl.core.run.state import State
    from maestroctl.core.workflow.model import Flow, Node, Workflow


class Sequence:
    """The nodes that one frame runs. `owner` is the step that holds it, and `branch` its name there."""

    def __init__(
        self,
        flow: Flow,
        workflow: Workflow,
        nodes: Mapping[str, Node],
        start: str,
        owner: StepLocation | None = None,
        branch: str | None = None,
    ) -> None:
        self.flow = flow
        self.workflow = workflow
        self.nodes = nodes
        self.start = start
        self.owner = owner
        self.branch = branch
        self.path = ROOT if owner is None else owner.path if branch is None else branch_path(owner.path, branch)
        self.prefix = "" if owner is None else self.path + "/"

    @classmethod
    def root(cls, flow: Flow) -> Sequence:
        return cls(flow, flow.workflow, flow.workflow.top_level, flow.workflow.start)

    def location(self, node_id: str) -> StepLocation:
        return StepLocation(self, node_id)

    def outward(self) -> Iterator[Sequence]:
        """This sequence, then each one around it."""
        sequence: Sequence | None = self
        while sequence:
            yield sequence
            sequence = sequence.owner.sequence if sequence.owner else None

    def worktrees(self, state: State) -> list[str]:
        names = []
        for sequence in self.outward() if state.worktrees else ():
            holder = state.steps.get(sequence.path) if sequence.branch is None else state.frames.get(sequence.path)
            names += [holder.worktree] if holder and holder.worktree else []
        return names

    def in_file(self) -> Iterator[Sequence]:
        """The same, as far as the top level of its own file."""
        for sequence in self.outward():
            yield sequence
            if sequence.branch is None:
                return


class StepLocation:
    """A node at a path."""

    def __init__(self, sequence: Sequence, node_id: str) -> None:
        self.sequence = sequence
        self.id = node_id
        self.path: str = sequence.prefix + node_id

    @property
    def node(self) -> Node:
        return self.sequence.nodes[self.id]

    @property
    def is_cleanup(self) -> bool:
        return self.sequence.branch is None and self.id in self.sequence.workflow.cleanups

    def inner(self, branch: str | None = None) -> Sequence | None:
        """The sequence inside a subworkflow step, or a branch of a parallel one."""
        node, flow = self.node, self.sequence.flow
        if isinstance(node, Subworkflow) and branch is None:
            child = flow.workflows[node.file]
            return Sequence(flow, child, child.top_level, child.start, self)
        if not isinstance(node, Parallel) or branch is None:
            return None
        if node.steps:
            return Sequence(flow, self.sequence.workflow, node.steps, node.start, self, branch)
        fixed = node.branches.get(branch)
        return Sequence(flow, self.sequence.workflow, fixed.steps, fixed.start, self, branch) if fixed else None

    def enter(self, branch: str | None = None) -> Sequence:
        inner = self.inner(branch)
        assert inner, f"{self.path} holds no such sequence"
        return inner

    def outward(self) -> Iterator[StepLocation]:
        """This step, then each one that holds it."""
        yield self
        yield from (sequence.owner for sequence in self.sequence.outward() if sequence.owner)

    def worktrees(self, state: State) -> list[str]:
        """The names of those that it works in, innermost first."""
        own = state.steps[self.path].worktree if self.path in state.steps else None
        return [*filter(None, [own]), *self.sequence.worktrees(state)]

    def setting(self, key: str) -> tuple[Any, Sequence]:
        """A key that has a default, and the sequence in which its references are to be read."""
        if (value := getattr(self.node, key)) is not None:
            return value, self.sequence
        for sequence in self.sequence.outward():
            if sequence.branch is None and (value := getattr(sequence.workflow.defaults, key)) is not None:
                return value, sequence
        return getattr(sequence.flow.defaults, key) or getattr(BUILT_IN_DEFAULTS, key), sequence


def branch_path(parallel: str, branch: str) -> str:
    return f"{parallel}[{branch}]"


def find_sequence(flow: Flow, path: str) -> Sequence | None:
    sequence: Sequence | None = Sequence.root(flow)
    for part in path.split("/") if path != ROOT else ():
        node_id, branch = split_branch(part)
        sequence = sequence.location(node_id).inner(branch) if sequence and node_id in sequence.nodes else None
    return sequence


def find_location(flow: Flow, path: str) -> StepLocation | None:
    frame, slash, node_id = path.rpartition("/")
    sequence = find_sequence(flow, frame if slash else ROOT)
    return sequence.location(node_id) if sequence and node_id in sequence.nodes else None


def location_at(flow: Flow, path: str) -> StepLocation:
    """The location of a path that the state holds, and so has a place."""
    location = find_location(flow, path)
    assert location, f"{path} has no place in the workflow"
    return location


def is_within(path: str, step: str) -> bool:
    return path == step or path.startswith((step + "/", step + "["))
