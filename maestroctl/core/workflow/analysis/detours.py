"""Whether the last route of a node, which is the one that a skip takes, leads round a gate."""

from __future__ import annotations

from typing import Mapping

from maestroctl.core.workflow.analysis.digraph import Search
from maestroctl.core.workflow.graph import edges
from maestroctl.core.workflow.model import END, Node, Routed


def leads_round(nodes: Mapping[str, Node], start: str, node: Routed, gate: str) -> bool:
    """True if another route leads to the gate, and by the last a run could get from start to end without it."""

    def reached(*starts: str) -> set[str]:
        ahead = Search(starts, lambda at: [edge.to for edge in edges(nodes[at])] if at in nodes and at != gate else ())
        return set(ahead)

    others = [route.to for route in node.routes[:-1]]
    return gate in reached(*others) and node.id in reached(start) and END in reached(node.default_target)
