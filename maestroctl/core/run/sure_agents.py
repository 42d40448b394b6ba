"""Whether a run can come to a good end with no `--runtime`: the agent steps that name none, and cannot be avoided."""

from __future__ import annotations

from maestroctl.core.run.locations import find_location
from maestroctl.core.run.state import State
from maestroctl.core.workflow import graph
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.model import END, Agent, Flow, Node, Subworkflow


def sure_agent(flow: Flow, state: State | None) -> Agent | None:
    """One such step, of a run that is under way or of a new one. A `for_each` is taken to have items."""
    search = _Search(flow)
    if state is None:
        return search.in_workflow(flow.entry)
    located = filter(None, (find_location(flow, path) for path in state.attempts))
    places = {id(place.node): place for step in located for place in step.outward()}  # once for all of a `for_each`
    for place in places.values():
        scope = Scope(place.sequence.workflow, place.sequence.nodes, place.id)
        if agent := search.ahead_in(scope, is_entered=True):
            return agent
    return None


class _Search:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._in_file: dict[str, Agent | None] = {}

    def in_workflow(self, file: str) -> Agent | None:
        if file not in self._in_file:
            self._in_file[file] = None  # for a workflow that calls itself
            top = Scope.of(self._flow.workflows[file])
            self._in_file[file] = self._in_any([top, *filter(None, [top.cleanups()])])
        return self._in_file[file]

    def ahead_in(self, scope: Scope, *, is_entered: bool = False) -> Agent | None:
        """The nearest one, if every way from the sequence's start to its end has one.

        With `is_entered`, the steps inside that start do not count, since the run may be past them.
        """
        nearest, ahead, seen = None, [scope.start], {scope.start}
        for name in ahead:
            if name == END:
                return None
            if not (node := scope.nodes.get(name)):
                continue
            is_passed = is_entered and name == scope.start and not isinstance(node, Agent)
            if not is_passed and (agent := self._in_node(scope, node)):
                nearest = nearest or agent
                continue
            targets = [to for to in dict.fromkeys(edge.to for edge in graph.edges(node)) if to not in seen]
            seen.update(targets)
            ahead += targets
        return nearest

    def _in_node(self, scope: Scope, node: Node) -> Agent | None:
        if isinstance(node, Agent):
            return None if node.runtime else node
        if isinstance(node, Subworkflow):
            return self.in_workflow(node.file)
        return self._in_any([*scope.inside(node).values()])

    def _in_any(self, scopes: list[Scope]) -> Agent | None:
        return next(filter(None, (self.ahead_in(scope) for scope in scopes)), None)
