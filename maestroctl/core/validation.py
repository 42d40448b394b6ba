"""Check a JSON value against a JSON Schema (2020-12), and name each fault by its path.

Only the keywords in `_KEYWORDS` are known. With `strict`, `flaws` refuses any other, so that no rule of a schema is
silently left unchecked. Without it, as for a schema that another program enforces too, both functions heed only the
`_PLAIN` keywords, whose meaning no other keyword or draft can turn round.
"""

from __future__ import annotations

from itertools import islice

from maestroctl.errors import closest, did_you_mean
from maestroctl.syntax.values import clip, dig, is_number, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern
    from typing import Callable, Iterable, Iterator

    from maestroctl.record import Json

MAX_FAULTS = 200

_TYPES: dict[str, tuple[str, Callable[[Json], bool]]] = {
    "string": ("text", lambda value: isinstance(value, str)),
    "number": ("a number", is_number),
    "integer": ("a whole number", lambda value: is_number(value) and value % 1 == 0),
    "boolean": ("true or false", lambda value: isinstance(value, bool)),
    "array": ("a list", lambda value: isinstance(value, list)),
    "object": ("an object", lambda value: isinstance(value, dict)),
    "null": ("null", lambda value: value is None),
}
_RANGES: dict[str, tuple[str, Callable[[float, float], bool]]] = {
    "minimum": ("at least", lambda number, bound: number >= bound),
    "maximum": ("at most", lambda number, bound: number <= bound),
    "exclusiveMinimum": ("more than", lambda number, bound: number > bound),
    "exclusiveMaximum": ("less than", lambda number, bound: number < bound),
}
_SIZES = {"string": ("Length", "character"), "array": ("Items", "item"), "object": ("Properties", "key")}

_TEXT, _TYPE = {"type": "string"}, {"enum": list(_TYPES)}
_SCHEMA = {"type": ["object", "boolean"], "x-expected": 'a schema, such as {"type": "string"}'}
_SCHEMAS = {"type": "array", "minItems": 1}
_NAMED_SCHEMAS = {"type": "object"}
_PLAIN: dict[str, Json] = {  # each keyword, with what it may be set to
    "type": {"if": {"type": "array"}, "then": {"items": _TYPE, "minItems": 1}, "else": _TYPE},
    "enum": {"type": "array"},
    "const": {},
    "properties": _NAMED_SCHEMAS,
    "required": {"type": "array", "items": _TEXT},
    "additionalProperties": _SCHEMA,
    "items": _SCHEMA,
    **{keyword: {"type": "number"} for keyword in _RANGES},
    **{end + what: {"type": "integer", "minimum": 0} for what, _ in _SIZES.values() for end in ("min", "max")},
}
_KEYWORDS: dict[str, Json] = {
    **_PLAIN,
    "uniqueItems": {"type": "boolean"},
    **dict.fromkeys(("patternProperties", "$defs", "definitions"), _NAMED_SCHEMAS),
    **dict.fromkeys(("propertyNames", "not", "if", "then", "else"), _SCHEMA),
    **dict.fromkeys(("prefixItems", "allOf", "anyOf", "oneOf"), _SCHEMAS),
    **dict.fromkeys(("pattern", "$ref", "$schema", "$id", "$comment", "title", "description", "x-expected"), _TEXT),
    "default": {},
    "examples": {},
}
_ON_THE_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


class Fault:
    def __init__(self, path: str, message: str) -> None:
        self.path = path
        self.message = message

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"

    @property
    def sentence(self) -> str:
        return f"`{self.path}` {self.message}"


def schema_faults(schema: Json, value: Json, at: str = "$") -> list[str]:
    """Every way in which the value does not fit, as `PATH: MESSAGE`, up to 200. Raises ValueError for a bad schema."""
    if flaw := next(flaws(schema), None):
        raise ValueError(flaw.sentence)
    return [str(fault) for fault in islice(faults(schema, value, at), MAX_FAULTS)]


def faults(schema: Json, value: Json, at: str = "$", *, strict: bool = True) -> Iterator[Fault]:
    """Every way in which the value does not fit a schema that has no flaws. `at` names the value, and may be empty."""
    try:
        yield from _Checker(schema, strict).faults(schema, value, at)
    except RecursionError:
        yield Fault(at, "is nested too deeply to be checked")


def flaws(schema: Json, at: str = "schema", *, strict: bool = True) -> Iterator[Fault]:
    """Every way in which the schema itself is wrong."""
    known = _KEYWORDS if strict else _PLAIN
    parts, is_sound = [(at, schema)], True
    for path, part in parts:
        found = list(faults(_SCHEMA, part, path)) or list(_flaws_of_keywords(part, path, known, part is schema))
        yield from found
        if found:
            is_sound = False
        else:
            parts += [(f"{path}.{place}", inner) for place, inner in _inner_schemas(part, known)]
    if strict and is_sound:
        yield from _flaws_of_references(schema, parts)


def _flaws_of_keywords(schema: Json, at: str, known: dict[str, Json], is_top: bool) -> Iterator[Fault]:
    for keyword, setting in schema.items() if isinstance(schema, dict) else ():
        path = _member(at, keyword)
        if keyword not in known:
            if known is _KEYWORDS and not keyword.startswith("x-"):
                yield Fault(path, f"is not a keyword that is checked{did_you_mean(keyword, known)}")
        elif found := list(faults(known[keyword], setting, path)):
            yield from found
        elif keyword == "$id" and not is_top:
            yield Fault(path, "can stand only at the top")
        elif keyword in ("pattern", "patternProperties"):
            for pattern in [setting] if keyword == "pattern" else setting:
                try:
                    _compiled(pattern)
                except Exception as error:  # `re` raises several kinds
                    yield Fault(path, f"is not a regular expression: {error}")


def _inner_schemas(schema: Json, keywords: Iterable[str]) -> Iterator[tuple[str, Json]]:
    """The schemas directly under these keywords, each after its place."""
    for keyword in keywords if isinstance(schema, dict) else ():
        if keyword not in schema:
            continue
        if _KEYWORDS[keyword] is _SCHEMA:
            yield keyword, schema[keyword]
        elif _KEYWORDS[keyword] is _SCHEMAS:
            yield from ((f"{keyword}[{number}]", inner) for number, inner in enumerate(schema[keyword]))
        elif _KEYWORDS[keyword] is _NAMED_SCHEMAS:
            yield from ((_member(keyword, name), inner) for name, inner in schema[keyword].items())


def _flaws_of_references(root: Json, parts: list[tuple[str, Json]]) -> Iterator[Fault]:
    from maestroctl.core.workflow.analysis.digraph import components

    applied = {id(part): [id(inner) for _, inner in _inner_schemas(part, _ON_THE_SAME_VALUE)] for _, part in parts}
    referring = [(path, part) for path, part in parts if isinstance(part, dict) and "$ref" in part]
    for _, part in referring:
        applied[id(part)].append(id(_target(root, part["$ref"])))
    circles = components(applied)
    for path, part in referring:
        target = id(_target(root, part["$ref"]))
        if target not in applied:
            yield Fault(f"{path}.$ref", f"must name a part of this schema, as #/$defs/NAME, not {show(part['$ref'])}")
        elif circles[target] == circles[id(part)]:
            yield Fault(f"{path}.$ref", "leads back to itself, so that no check would end")


def _target(root: Json, reference: str) -> Json:
    start, *keys = reference.split("/")
    return dig(root, [key.replace("~1", "/").replace("~0", "~") for key in keys]) if start == "#" else None


_patterns: dict[str, Pattern[str]] = {}


def _compiled(pattern: str) -> Pattern[str]:
    """A schema's pattern as Python must read it: its own `$` would also match before a last newline."""
    if pattern not in _patterns:
        import re

        pieces = re.findall(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", pattern)
        _patterns[pattern] = re.compile("".join(r"\Z" if piece == "$" else piece for piece in pieces))
    return _patterns[pattern]


def _member(at: str, name: str) -> str:
    if name.isprintable() and 0 < len(name) <= 60 and not set(name) & set(' .[]"`'):
        return f"{at}.{name}" if at else name
    return f"{at}[{show(name, 60)}]"


def _identity(value: Json) -> object:
    """A key that equal values share: 1 equals 1.0, but not true."""
    if isinstance(value, dict):
        return frozenset((name, _identity(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    return (bool, value) if isinstance(value, bool) else value


def types_of(schema: Json) -> list[str]:
    kinds = schema.get("type", []) if isinstance(schema, dict) else []
    return kinds if isinstance(kinds, list) else [kinds]


def _has_the_type(schema: Json, value: Json) -> bool:
    kinds = types_of(schema)
    return not kinds or any(_TYPES[kind][1](value) for kind in kinds)


def _unmet(schema: dict[str, Json], value: Json, at: str, demand: str) -> Fault:
    """The fault of a value that misses a demand, in the schema's own words if it has some."""
    expected = schema.get("x-expected")
    return Fault(at, f"must {f'be {expected}' if expected else demand}, not {show(value)}")


def _wrong_type(schema: dict[str, Json], kinds: list[str], value: Json, at: str) -> Fault:
    return _unmet(schema, value, at, "be " + " or ".join(_TYPES[kind][0] for kind in dict.fromkeys(kinds)))


class _Checker:
    def __init__(self, root: Json, strict: bool) -> None:
        self.root = root
        self.strict = strict

    def fits(self, schema: Json, value: Json) -> bool:
        return next(self.faults(schema, value, ""), None) is None

    def faults(self, schema: Json, value: Json, at: str) -> Iterator[Fault]:
        if schema is False:
            yield Fault(at, "is not allowed")
        elif not _has_the_type(schema, value):
            yield _wrong_type(schema, types_of(schema), value, at)
        elif schema is not True:
            if demand := next(self._demands(schema, value), None):
                yield _unmet(schema, value, at, demand)
            yield from self._of_size(schema, value, at)
            if isinstance(value, dict):
                yield from self._of_members(schema, value, at)
            elif isinstance(value, list):
                yield from self._of_items(schema, value, at)
            if self.strict:
                yield from self._of_combinations(schema, value, at)

    def _demands(self, schema: dict[str, Json], value: Json) -> Iterator[str]:
        """What the value should be, and is not."""
        if "const" in schema and _identity(value) != _identity(schema["const"]):
            yield f"be {show(schema['const'], 400)}"
        if "enum" in schema and _identity(value) not in map(_identity, schema["enum"]):
            yield f"be one of {clip(', '.join(map(show, schema['enum'])), 400)}"
        for keyword, (words, holds) in _RANGES.items() if is_number(value) else ():
            if keyword in schema and not holds(value, schema[keyword]):
                yield f"be {words} {schema[keyword]}"
        if not self.strict:
            return
        if "pattern" in schema and isinstance(value, str) and not _compiled(schema["pattern"]).search(value):
            yield f"match {clip(schema['pattern'], 200)}"
        if "not" in schema and self.fits(schema["not"], value):
            yield f"be other than what {show(schema['not'], 200)} describes"

    def _of_size(self, schema: dict[str, Json], value: Json, at: str) -> Iterator[Fault]:
        kind = next((kind for kind in _SIZES if _TYPES[kind][1](value)), None)
        if kind is None:
            return
        what, unit = _SIZES[kind]
        size, least, most = len(value), schema.get(f"min{what}", 0), schema.get(f"max{what}", len(value))
        if size < least:
            yield Fault(at, "must not be empty" if least == 1 else f"must have at least {least} {unit}s, not {size}")
        elif size > most:
            limit = f"{most} {unit}{'' if most == 1 else 's'}"
            yield Fault(at, "must be empty" if most == 0 else f"must have at most {limit}, not {size}")

    def _of_members(self, schema: dict[str, Json], value: dict[str, Json], at: str) -> Iterator[Fault]:
        known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        patterns = schema.get("patternProperties", {}) if self.strict else {}
        if "patternProperties" in schema and not self.strict:
            others = True
        required = schema.get("required", ())
        for name in required:
            if name not in value:
                strays = (key for key in value if key not in known and key not in required)
                misspelt = others is not False and closest(name, islice(strays, 99))  # else the stray is named too
                advice = f"; is `{misspelt}` meant for it?" if misspelt else ""
                yield Fault(_member(at, name), f"is missing{advice}")
        for name, member in value.items():
            path = _member(at, name)
            if self.strict and "propertyNames" in schema:
                for fault in self.faults(schema["propertyNames"], name, path):
                    yield Fault(path, f"is a key that {fault.message}")
            applying = [known[name]] if name in known else []
            applying += [inner for pattern, inner in patterns.items() if _compiled(pattern).search(name)]
            if not applying and others is False:
                listed = f"; the keys are {clip(', '.join(known), 300)}" if known else ""
                yield Fault(path, f"is not allowed{did_you_mean(name, known) or listed}")
                continue
            for inner in applying or [others]:
                yield from self.faults(inner, member, path)

    def _of_items(self, schema: dict[str, Json], value: list[Json], at: str) -> Iterator[Fault]:
        if "prefixItems" in schema and not self.strict:
            return
        first, others = schema.get("prefixItems", ()), schema.get("items", True)
        places: dict[object, int] = {}
        for number, item in enumerate(value):
            yield from self.faults(first[number] if number < len(first) else others, item, f"{at}[{number}]")
            if self.strict and schema.get("uniqueItems") and places.setdefault(_identity(item), number) != number:
                yield Fault(f"{at}[{number}]", f"is listed twice: {show(item)}")

    def _of_combinations(self, schema: dict[str, Json], value: Json, at: str) -> Iterator[Fault]:
        applying = [_target(self.root, schema["$ref"])] if "$ref" in schema else []
        applying += schema.get("allOf", ())
        if "if" in schema:
            applying.append(schema.get("then" if self.fits(schema["if"], value) else "else", True))
        for inner in applying:
            yield from self.faults(inner, value, at)
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                yield from self._of_alternatives(schema, keyword, value, at)

    def _of_alternatives(self, schema: dict[str, Json], keyword: str, value: Json, at: str) -> Iterator[Fault]:
        """If only one alternative takes a value of this type, its faults say the most."""
        candidates = [inner for inner in schema[keyword] if _has_the_type(inner, value)]
        if not candidates:
            yield _wrong_type(schema, [kind for inner in schema[keyword] for kind in types_of(inner)], value, at)
            return
        if len(candidates) == 1 and "x-expected" not in schema:
            yield from self.faults(candidates[0], value, at)
            return
        firsts = [next(self.faults(inner, value, at), None) for inner in candidates]
        fitting = firsts.count(None)
        if fitting > 1 and keyword == "oneOf":
            yield _unmet(schema, value, at, "fit just one of the forms of `oneOf`")
        elif not fitting and "x-expected" in schema:
            yield _unmet(schema, value, at, "")
        elif not fitting:
            reasons = (fault.message if fault.path == at else fault.sentence for fault in firsts if fault)
            yield Fault(at, f"fits none of its forms: {clip('; or '.join(reasons), 600)}")
