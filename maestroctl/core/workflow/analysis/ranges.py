"""What values a reference can have, as far as the workflow declares it."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from maestroctl.core.workflow import types
from maestroctl.core.workflow.analysis.dataflow import Producer, producers
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.model import (
    CHOOSERS,
    MODES,
    STATUSES,
    Flow,
    Gate,
    Reporting,
    given_outputs,
)
from maestroctl.record import Json
from maestroctl.syntax.template import Reference
from maestroctl.syntax.values import as_number, as_text


class Range(NamedTuple):
    """What a value can be: anything, with neither a type nor an enum. `certain` says that it is never missing."""

    type: str | None = None
    enum: Sequence[Json] = ()
    certain: bool = False

    def samples(self, literals: list[Json]) -> list[Json]:
        """Values of this range. Whatever comparisons with these literals tell apart, some two of them differ in."""
        converted = (types.convert(value, self.type) for value in (() if self.enum else _around(literals)))
        found = [*self.enum, *(value for value in converted if value is not None)]
        if not self.certain:
            found.append(None)
        return list({repr(value): value for value in found}.values())

    def __str__(self) -> str:
        return f"one of {', '.join(map(as_text, self.enum))}" if self.enum else types.TYPE_NAMES[self.type or "string"]


def _around(literals: list[Json]) -> list[Json]:
    """Each literal, each in a spelling that is equal only by value, the numbers between them, and what is none."""
    numbers = sorted({0, *(number for number in map(as_number, literals) if number is not None)})
    between = [(low + high) / 2 for low, high in zip(numbers, numbers[1:]) if abs(low) + abs(high) < 1e300]
    beyond = [2 * numbers[0] - 1, 2 * numbers[-1] + 1]
    spellings = [space + as_text(literal) for literal in literals for space in ("", " ")]
    return [*literals, *spellings, *numbers, *between, *beyond, True, False, "", "\0", [], ["\0"], {}, {"\0": 0}]


def range_of(flow: Flow, scope: Scope, reference: Reference) -> Range:
    kind, *rest = reference.names
    if kind == "inputs" and len(rest) == 1 and (declared := scope.workflow.inputs.get(rest[0] or "")):
        has_default = declared.default is not None and "${" not in as_text(declared.default)
        return _declared(declared.type, declared.enum)._replace(certain=declared.required or has_default)
    if reference.names == ["run", "mode"]:
        return Range(enum=MODES, certain=True)
    if reference.names == ["run", "status"]:
        return Range(enum=("done", "failed", "cancelled"), certain=True)
    if kind == "steps" and rest[1:4] == ["outputs", "results", "*"]:
        return Range("list")
    if kind == "steps" and (rest[1:] == ["status"] or (rest[1:2], rest[3:]) == (["branches"], ["status"])):
        return Range(enum=STATUSES, certain=len(rest) == 2)
    if kind == "steps" and rest[1:] == ["visits"]:
        return Range("number", certain=True)
    ranges = [_produced(producer) for producer in producers(flow, scope, reference)]
    if ranges and all(each.enum for each in ranges):
        return Range(enum=list({repr(value): value for each in ranges for value in each.enum}.values()))
    kinds = {each.type for each in ranges}
    return Range(kinds.pop() if len(kinds) == 1 else None)


def _produced(producer: Producer) -> Range:
    node, name = producer.node, producer.output
    if isinstance(node, Gate):
        choices = [option.id for option in node.options.values() if not option.pause]
        return Range("string", {"choice": choices, "by": CHOOSERS}.get(name, ()))
    if name in (given := given_outputs(node)):
        return Range(given[name])
    if isinstance(node, Reporting) and name in node.outputs:
        return _declared(types.output_type(node, name), node.outputs[name].enum)
    return Range()


def _declared(type_: str | None, enum: list[Json]) -> Range:
    """A list's enum is about its items."""
    return Range(type_, () if type_ == "list" else [types.conform(value, type_, [], "") for value in enum])
