"""Whether the last route of a node, which is the one that a skip takes, leads round a gate."""

from __future__ import annotations

from typing import Mapping

from maestroctl.core.workflow.analysis.digraph import Search
from maestroctl.core.workflow.graph import edges
from maestroctl.core.workflow.model import END, Node, Routed


def leads_round(nodes: Mapping[str, Node], start: str, node: Routed, gate: str) -> bool:
    """True if another route leads to the gate, and by the last a run could get from start to end without it."""
    others = [route.to for route in node.routes[:-1]]
    return (
        gate in reached_without(nodes, gate, *others)
        and node.id in reached_without(nodes, gate, start)
        and END in reached_without(nodes, gate, node.default_target)
    )


def reached_without(nodes: Mapping[str, Node], gate: str, *starts: str) -> set[str]:
    """The nodes and endings that a run can come to from these, if it never goes on from the gate."""
    return set(Search(starts, lambda at: [edge.to for edge in edges(nodes[at])] if at in nodes and at != gate else ()))
