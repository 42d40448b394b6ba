"""The plain parts of JSON Schema. References, alternatives and formats are left to the tool."""

from __future__ import annotations

import operator
from typing import Callable, Iterator

from maestroctl.errors import did_you_mean
from maestroctl.record import Json
from maestroctl.syntax.values import is_number, show

_TYPES: dict[str, Callable[[Json], bool]] = {
    "string": lambda value: isinstance(value, str),
    "number": is_number,
    "integer": lambda value: is_number(value) and value % 1 == 0,
    "boolean": lambda value: isinstance(value, bool),
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "null": lambda value: value is None,
}
_BOUNDS = {
    "minimum": ("number", operator.ge, "be at least {}"),
    "maximum": ("number", operator.le, "be at most {}"),
    "exclusiveMinimum": ("number", operator.gt, "be more than {}"),
    "exclusiveMaximum": ("number", operator.lt, "be less than {}"),
    "minLength": ("string", operator.ge, "have a length of at least {}"),
    "maxLength": ("string", operator.le, "have a length of at most {}"),
    "minItems": ("array", operator.ge, "have a length of at least {}"),
    "maxItems": ("array", operator.le, "have a length of at most {}"),
}
_KEYWORDS = {"properties": "object", "required": "array", "enum": "array", **dict.fromkeys(_BOUNDS, "number")}


def for_the_api(schema: dict[str, Json]) -> dict[str, Json]:
    """Some endpoints insist on both keys."""
    return {"type": "object", "properties": {}, **schema}


def flaws(schema: Json, at: str = "parameters") -> Iterator[str]:
    """Of the schema itself. An endpoint may refuse every request that holds a bad one."""
    if not isinstance(schema, dict):
        yield from [f"`{at}` must be a schema, such as {show({'type': 'string'})}"] * (not isinstance(schema, bool))
        return
    for kind in _types(schema):
        if not isinstance(kind, str) or kind not in _TYPES:
            yield f"`{at}.type` cannot be {show(kind)}; expected one of: {', '.join(_TYPES)}"
    for key, kind in _KEYWORDS.items():
        if key in schema and not _TYPES[kind](schema[key]):
            yield f"`{at}.{key}` must be of type {kind}"
            return
    if not all(isinstance(name, str) for name in schema.get("required", [])):
        yield f"`{at}.required` must list names"
    parts = {f"properties.{name}": part for name, part in schema.get("properties", {}).items()}
    parts.update({key: schema[key] for key in ("items", "additionalProperties") if key in schema})
    for key, part in parts.items():
        yield from flaws(part, f"{at}.{key}")


def faults(schema: Json, value: Json, at: str = "arguments") -> Iterator[str]:
    """Of a value, by a schema that has no flaws."""
    if isinstance(schema, bool):
        yield from [f"`{at}` is not allowed"] * (not schema)
    elif (kinds := _types(schema)) and not any(_TYPES[kind](value) for kind in kinds):
        yield f"`{at}` must be of type {' or '.join(kinds)}, not {show(value)}"
    else:
        yield from (f"`{at}` must {demand}" for demand in _unmet(schema, value))
        if isinstance(value, dict):
            yield from _of_members(schema, value, at)
        elif isinstance(value, list) and "prefixItems" not in schema:
            for number, item in enumerate(value):
                yield from faults(schema.get("items", True), item, f"{at}[{number}]")


def _types(schema: dict[str, Json]) -> list[Json]:
    kinds = schema.get("type", [])
    return kinds if isinstance(kinds, list) else [kinds]


def _unmet(schema: dict[str, Json], value: Json) -> Iterator[str]:
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    if choices is not None and not any(value == c and isinstance(value, bool) == isinstance(c, bool) for c in choices):
        yield f"be one of {show(choices, 400)}"
    for key, (kind, holds, demand) in _BOUNDS.items():
        if key in schema and _TYPES[kind](value) and not holds(value if is_number(value) else len(value), schema[key]):
            yield demand.format(schema[key])


def _of_members(schema: dict[str, Json], value: dict[str, Json], at: str) -> Iterator[str]:
    known = schema.get("properties", {})
    others = "patternProperties" in schema or schema.get("additionalProperties", True)
    yield from (f"`{at}.{name}` is missing" for name in schema.get("required", []) if name not in value)
    for name, member in value.items():
        if name not in known and others is False:
            yield f"`{at}.{name}` is not allowed{did_you_mean(name, known)}"
        else:
            yield from faults(known.get(name, others), member, f"{at}.{name}")
