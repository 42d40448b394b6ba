"""Follow a reference back to the steps that produce its value, and tell each step how its outputs are read."""

from __future__ import annotations

from functools import lru_cache
from typing import Iterator, NamedTuple, Sequence

from maestroctl.core.workflow.graph import Scope, all_nodes, conditions_of, edges
from maestroctl.core.workflow.model import END, Flow, Node, Parallel, Reading, Reporting, Subworkflow, Tests, tests_of
from maestroctl.record import Json
from maestroctl.syntax import condition, template
from maestroctl.syntax.values import as_text, is_number, spells


class Producer(NamedTuple):
    scope: Scope
    node: Node
    output: str


def last_nodes(scope: Scope) -> list[Node]:
    """The nodes that a sequence can end on, and so take its outputs from."""
    nodes = list(scope.nodes.values())
    if any(node.on_exhausted == END for node in nodes):
        return nodes
    return [node for node in nodes if any(edge.to == END for edge in edges(node))]


def branch_scope(scope: Scope, node: Node, branch: str | None) -> Scope | None:
    fixed = node.branches.get(branch or "") if isinstance(node, Parallel) else None
    if isinstance(node, Parallel) and (fixed or node.steps):
        return Scope(scope.workflow, fixed.steps if fixed else node.steps, (fixed or node).start, (scope, node))
    return None


def outrun(node: Parallel) -> bool:
    """Whether a branch can be cancelled because enough others have succeeded."""
    return node.enough is not None and node.enough != len(node.branches)


def outlasts_a_failure(node: Parallel) -> bool:
    """Whether it can succeed although a branch has failed, and no person has been asked."""
    if node.join == "settled":
        return node.on_branch_fail != "ask"
    return node.join == "all" and node.on_branch_fail == "continue" and len(node.branches) != 1


def _named(scope: Scope, names: Sequence[str | None]) -> list[Producer]:
    """The steps that a reference to one whole output names."""
    holder = scope.holder(names[1]) if names[0] == "steps" and len(names) > 3 else None
    output = names[-1]
    if holder is None or output is None or names[-2] != "outputs":
        return []
    node = holder.nodes[names[1] or ""]
    if len(names) == 4:
        return [Producer(holder, node, output)]
    branch = branch_scope(holder, node, names[3]) if len(names) == 6 and names[2] == "branches" else None
    return [Producer(branch, last, output) for last in last_nodes(branch)] if branch else []


def producers(flow: Flow, scope: Scope, reference: template.Reference) -> list[Producer]:
    """Where the value comes from, followed through branches and through subworkflows that hand it on as it is."""
    found, seen, ahead = [], set(), _named(scope, reference.names)
    while ahead:
        producer = ahead.pop()
        if (id(producer.node), producer.output) in seen:
            continue
        seen.add((id(producer.node), producer.output))
        child = flow.workflows.get(producer.node.file) if isinstance(producer.node, Subworkflow) else None
        handed_on = sole_reference(child.outputs.get(producer.output)) if child else None
        earlier = _named(Scope.of(child), handed_on.names) if child and handed_on else []
        ahead += earlier
        if not earlier or (handed_on and handed_on.default):  # the child's own template can be the source too
            found.append(producer)
    return found


def sole_reference(value: Json) -> template.Reference | None:
    return _sole_reference(value) if isinstance(value, str) and value.startswith("${") else None


@lru_cache(64)  # the lint asks once for each reference in a text
def _sole_reference(text: str) -> template.Reference | None:
    try:
        return template.only_reference(template.parse(text))
    except template.BadSyntax:
        return None


def infer_readings(flow: Flow) -> None:
    """Fill in `readings`. Conditions that disagree about an output's type leave it untyped."""
    uses: dict[tuple[Reporting, str], list[Reading]] = {}
    for scope, node in all_nodes(flow):
        for reference, use in _uses(node):
            for producer in producers(flow, scope, reference):
                is_a_count = producer.output in Tests.OUTPUTS and tests_of(producer.node)  # no worker reports it
                if isinstance(producer.node, Reporting) and not is_a_count:
                    uses.setdefault((producer.node, producer.output), []).append(use)
    for (work, output), all_uses in uses.items():
        types = {use.type for use in all_uses} - {None}
        values = {as_text(value): value for use in all_uses for value in use.values}
        reading = Reading(
            type=types.pop() if len(types) == 1 else None,
            values=list(values.values()),
            iterated=any(use.iterated for use in all_uses),
        )
        work.readings = {**work.readings, output: reading}


def _uses(node: Node) -> Iterator[tuple[template.Reference, Reading]]:
    if isinstance(node, Parallel) and (source := sole_reference(node.for_each)):
        yield source, Reading(iterated=True)
    for when in conditions_of(node):
        try:
            tests = list(condition.parse(when).tests())
        except template.BadSyntax:
            continue
        for test in tests:
            for side, other in ((test.left, test.right), (test.right, test.left)):
                if side and (reference := template.only_reference(side.parts)):
                    yield from ((reference, use) for use in _implied(test.sign, other))


def _implied(sign: str, other: condition.Operand | None) -> Iterator[Reading]:
    """What comparing a value with `other` says about it."""
    yield Reading(type="number" if sign in condition.ORDERINGS else None)
    if other is None or not other.is_literal or sign in condition.ORDERINGS:
        return
    if other.items is not None and sign in ("==", "!="):
        yield Reading(type="list")
        return
    for word in other.items or [other]:
        value = word.value(template.always(None))
        if isinstance(value, bool):
            yield Reading(type="boolean")
        elif is_number(value):  # `== 1.10` is about a version, which would not survive as a number
            yield Reading(type="number", values=[value]) if spells(word.source, value) else Reading()
        elif value and isinstance(value, str):
            yield Reading(type="string", values=[value])


def steering_outputs(flow: Flow) -> set[tuple[Node, str]]:
    """The outputs that a condition or a `for_each` reads, directly or as some subworkflow's input."""
    nodes = list(all_nodes(flow))
    read = [(scope, reference) for scope, node in nodes for reference, _ in _uses(node)]
    found: set[tuple[Node, str]] = set()
    followed = set()
    for scope, reference in read:
        found.update((producer.node, producer.output) for producer in producers(flow, scope, reference))
        kind, name, *_ = (*reference.names, None)
        if kind == "inputs" and (scope.workflow, name) not in followed:
            followed.add((scope.workflow, name))
            for outer, node in nodes:
                if isinstance(node, Subworkflow) and flow.workflows[node.file] is scope.workflow:
                    read += [(outer, passed) for passed in [sole_reference(node.inputs.get(name or ""))] if passed]
    return found
