"""What an option asks of those who choose it: `approvers`, `quorum` and `via`.

All three follow from the pinned workflow alone, so nothing that an agent reports or is given can change them.
"""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.workflow.model import BOARD, HOST, RELAYED, SIGNED, TERMINAL, Gate, Parallel, Routed, Subworkflow
from maestroctl.syntax import template
from maestroctl.syntax.values import as_text, dig
from maestroctl.wording import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator, Mapping

    from maestroctl.core.workflow.analysis import detours
    from maestroctl.core.workflow.model import Flow, Node, Option
    from maestroctl.record import Json
else:
    detours = Deferred("core.workflow.analysis.detours")

MAX_NAMED = 12

IN_WORDS = {
    RELAYED: "through the lead agent",
    TERMINAL: "at a terminal",
    BOARD: "on the board",
    HOST: "in the host's own dialog",
    SIGNED: "with a signature",
}


def is_restricted(node: Node) -> bool:
    """Whether it is a gate at which it matters who answers, or how."""
    return isinstance(node, Gate) and any(option.is_restricted for option in node.options.values())


def gates_in(flow: Flow, nodes: Iterable[Node]) -> Iterator[Gate]:
    """The restricted gates among these nodes, and in all that they hold."""
    ahead, files = list(nodes), set()
    for node in ahead:
        if isinstance(node, Gate) and is_restricted(node):
            yield node
        elif isinstance(node, Parallel):
            ahead += [*node.steps.values(), *(each for b in node.branches.values() for each in b.steps.values())]
        elif isinstance(node, Subworkflow) and node.file not in files:
            files.add(node.file)
            ahead += flow.workflows[node.file].top_level.values()


def is_passed_by_skipping(flow: Flow, nodes: Mapping[str, Node], start: str, node: Node) -> bool:
    """Whether to skip a node could spare a run a restricted gate: one inside it, or one that its routes decide on."""
    if any(gates_in(flow, [node])):
        return True
    if not (isinstance(node, Routed) and node.routes):
        return False
    holders = (name for name, other in nodes.items() if any(gates_in(flow, [other])))
    return any(detours.leads_round(nodes, start, node, name) for name in holders)


def approvers(option: Option, config: dict[str, Json]) -> list[str]:
    """Each address once, in lower case. A reference to a list stands for its items."""
    filled = (template.render_value(text, lambda keys: dig({"config": config}, keys)) for text in option.approvers)
    items = (item for value in filled for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(filter(None, (as_text(item).strip().lower() for item in items))))


def is_allowed(option: Option, via: str | None) -> bool:
    """Whether an option takes choices that come this way. A signature is made at a terminal, so it counts as that."""
    return not option.via or via in option.via or (via == SIGNED and TERMINAL in option.via)


def ways(option: Option) -> str:
    return " or ".join(IN_WORDS[way] for way in option.via)


def needs(option: Option, config: dict[str, Json]) -> str:
    """Such as "2 of a@example.com, b@example.com, with a signature"."""
    named = approvers(option, config)
    listed = ", ".join(first_few(named, MAX_NAMED))
    anybody = f"{option.quorum} people" if option.quorum > 1 else "anybody"
    people = f"{option.quorum} of {listed}" if named[1:] else listed or anybody
    return ", ".join(filter(None, [people, ways(option)]))
