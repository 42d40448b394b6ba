"""A workflow seen as a graph: its sequences, its edges, and the text in it that has a language."""

from __future__ import annotations

from collections import abc
from typing import Iterator, Mapping, NamedTuple

from maestroctl import record as shapes
from maestroctl.core.workflow.model import ABORT, ASK, END, NODE, SKIP, Flow, Gate, Node, Parallel, Routed, Workflow
from maestroctl.record import Record
from maestroctl.syntax import condition, template


class Scope:
    """One sequence of a file: its top level, its clean-ups, a branch, or the steps of a `for_each`."""

    def __init__(
        self, workflow: Workflow, nodes: Mapping[str, Node], start: str, within: tuple[Scope, Parallel] | None = None
    ) -> None:
        self.workflow = workflow
        self.nodes = nodes or {}
        self.start = start
        self.outer: Scope | None = within[0] if within else None
        self.owner = within[1] if within else None
        self.has_item: bool = within is not None and (nodes is within[1].steps or within[0].has_item)

    @classmethod
    def of(cls, workflow: Workflow) -> Scope:
        return cls(workflow, workflow.nodes, workflow.start)

    def cleanups(self) -> Scope | None:
        """The `finally` of a top level. It can read the top level's steps, as a branch can, and has no owner."""
        nodes = self.workflow.cleanups
        if not nodes or self.outer:
            return None
        scope = Scope(self.workflow, nodes, next(iter(nodes)))
        scope.outer = self
        return scope

    @property
    def is_finally(self) -> bool:
        return self.outer is not None and self.owner is None

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def holder(self, node_id: str | None) -> Scope | None:
        """The sequence that `${steps.ID}` means here: this one, else the nearest around it."""
        return self if node_id in self.nodes else self.outer and self.outer.holder(node_id)

    def baseline(self, name: str, of: Node) -> Node | None:
        """The node that a step's `baseline` means. In a `for_each`, that is the one with the step's own id."""
        named = holder.nodes[name] if (holder := self.holder(name)) else None
        return (named.steps or {}).get(of.id, named) if isinstance(named, Parallel) and self.has_item else named

    def inside(self, node: Node) -> dict[str | None, Scope]:
        """A node's own sequences by branch. A `for_each` has one for all its items, under None."""
        if not isinstance(node, Parallel):
            return {}
        inner: dict[str | None, Scope] = {
            name: Scope(self.workflow, branch.steps, branch.start, (self, node))
            for name, branch in node.branches.items()
        }
        if node.steps:
            inner[None] = Scope(self.workflow, node.steps, node.start, (self, node))
        return inner


def scopes(workflow: Workflow) -> list[Scope]:
    top = Scope.of(workflow)
    found = [top, *filter(None, [top.cleanups()])]
    for scope in found:
        found.extend(inner for node in scope.nodes.values() for inner in scope.inside(node).values())
    return found


def all_nodes(flow: Flow) -> Iterator[tuple[Scope, Node]]:
    for workflow in flow.workflows.values():
        for scope in scopes(workflow):
            for node in scope.nodes.values():
                yield scope, node


def spell_out_edges(workflow: Workflow) -> None:
    """Give a target to each edge that has none in the file, so that the engine and the analyses see a plain graph.

    A clean-up leads to the one after it, also when it fails. `on_fail: skip` leads where the node's last route does.
    Inside a `join: settled`, however deep, a failure fails its branch, since that join is to go on whatever happens.
    """
    for node, following in zip(workflow.cleanups.values(), [*[*workflow.cleanups][1:], END]):
        if isinstance(node, Routed):
            node.next = node.next or (None if node.routes else following)
            node.on_fail = node.on_fail or following
    for scope in scopes(workflow):
        is_settled = any(outer.owner and outer.owner.join == "settled" for outer in scope.outward())
        for node in (node for node in scope.nodes.values() if isinstance(node, Routed)):
            if node.on_fail == SKIP and SKIP not in scope.nodes:
                node.on_fail, node.skips = node.default_target, True
            elif is_settled:
                node.on_fail = node.on_fail or ABORT


class Edge(NamedTuple):
    to: str
    kind: str
    label: str = ""


def edges(node: Node) -> list[Edge]:
    """The ways out that the file draws. Recovery gates add none."""
    found = []
    if isinstance(node, Gate):
        found += [Edge(option.to, "option", option.id) for option in (node.options or {}).values() if option.to]
    if isinstance(node, Routed):
        found += [Edge(route.to, "route", route.when or "") for route in node.routes if route.to]
        if node.next or not node.routes:
            found.append(Edge(node.next or END, "next"))
        if node.on_fail and node.on_fail != ASK:
            found.append(Edge(node.on_fail, "on_fail", SKIP if node.skips else ""))
    if target := getattr(node, "on_timeout", None):
        found.append(Edge(target, "on_timeout"))
    if node.on_exhausted != ASK:
        found.append(Edge(node.on_exhausted, "on_exhausted"))
    return found


def conditions_of(node: Node) -> list[str]:
    routes, auto = node.routes if isinstance(node, Routed) else [], getattr(node, "auto", None)
    return [*(route.when for route in routes if route.when), *(auto.when if auto else ())]


class Phrase(NamedTuple):
    """A template or a condition in a file. `keys` lead to it from its record, through mappings and nested records."""

    keys: tuple[str, ...]
    language: str
    text: str

    def references(self) -> list[template.Reference]:
        """The references in it. Raises BadSyntax if it cannot be parsed."""
        if self.language == "template":
            return list(template.references(template.parse(self.text)))
        sides = [side for test in condition.parse(self.text).tests() for side in (test.left, test.right) if side]
        words = [word for side in sides for word in side.items or [side]]
        return [reference for word in words for reference in template.references(word.parts)]


def phrases(record: Record) -> list[Phrase]:
    """Every template with a reference, and every condition, short of those in nested nodes."""
    found: list[Phrase] = []
    _add_phrases(found, shapes.VALUE, record, ())
    return found


def _add_phrases(found: list[Phrase], shape: shapes.Shape, value: object, keys: tuple[str, ...]) -> None:
    inner = getattr(shape, "item", shape)
    if isinstance(value, str):
        language = getattr(inner, "language", "")
        if language == "condition" or (language == "template" and "${" in value):
            found.append(Phrase(keys, language, value))
    elif isinstance(value, Record):
        for key, item in vars(value).items():
            if key in value.FIELDS:
                _add_phrases(found, value.FIELDS[key].shape, item, (*keys, key))
    elif inner is not NODE and isinstance(value, (list, abc.Mapping)):
        for index, item in enumerate(value) if isinstance(value, list) else value.items():
            _add_phrases(found, inner, item, (*keys, str(index)))
