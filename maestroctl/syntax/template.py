"""Templates: text with `${a.b}` references, which may nest and may carry a `:-default`.

A template is parsed before any value goes in, so an inserted value is never scanned again.
"""

from __future__ import annotations

from maestroctl.syntax.values import as_text, map_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator, List, Union

    from maestroctl.record import Json

    Parts = List[Union[str, "Reference"]]
    Lookup = Callable[[List[str]], Json]

MAX_NESTING = 20
_NOT_IN_A_KEY = frozenset(" \t\n\"'{}[]()$:")
_EMPTY_DEFAULTS: dict[str, Json] = {"[]": [], "{}": {}}


class BadSyntax(ValueError):
    """A template or a condition cannot be parsed. `near` is the piece of text to point at, past `skip` like it."""

    def __init__(self, message: str, near: str, skip: int = 0) -> None:
        super().__init__(message)
        self.near = near
        self.skip = skip


class Unusable(Exception):
    """A value is missing or of the wrong kind, in a place where going on would be a guess."""


class Reference:
    """`names` are the keys, with None for one that is only known at run time."""

    __slots__ = ("default", "keys", "names", "source")

    def __init__(self, source: str, keys: list[Parts], default: Parts | None) -> None:
        self.source = source
        self.keys = keys
        self.default = default
        self.names = [key[0] if len(key) == 1 and isinstance(key[0], str) else None for key in self.keys]


def parse(text: str) -> Parts:
    parts: Parts = []
    at = 0
    while (start := text.find("${", at)) >= 0:
        if text.endswith("$", at, start):
            parts.append(text[at:start] + "{")
            at = start + 2
        else:
            parts.append(text[at:start])
            reference, at = parse_reference(text, start)
            parts.append(reference)
    return [part for part in (*parts, text[at:]) if part != ""]


def parse_reference(text: str, start: int, depth: int = 1) -> tuple[Reference, int]:
    """The reference that opens at `start`, and the offset after it."""
    if depth > MAX_NESTING:
        raise BadSyntax(f"references nest deeper than {MAX_NESTING} levels", "${")
    end = text.find("}", start)
    if end > 0 and _NOT_IN_A_KEY.isdisjoint(inside := text[start + 2 : end]) and all(names := inside.split(".")):
        return Reference(text[start : end + 1], [[name] for name in names], None), end + 1  # as most are
    keys: list[Parts] = []
    at = start + 1
    while not keys or text.startswith(".", at):
        key, at = _parse_key(text, at + 1, depth)
        keys.append(key)
    default = None
    if text.startswith(":-", at):
        default, at = _parse_default(text, at + 2, depth)
    if not text.startswith("}", at) or not all(keys):
        near = text[start : at + 1].split("\n")[0][:60]
        fault = "is not a reference like ${inputs.name}" if "}" in text[at:] else "has no closing }"
        raise BadSyntax(f"`{near}` {fault}; write $${{ for a literal ${{", near)
    return Reference(text[start : at + 1], keys, default), at + 1


def _parse_key(text: str, at: int, depth: int) -> tuple[Parts, int]:
    parts: Parts = []
    while True:
        start = at
        while at < len(text) and text[at] != "." and text[at] not in _NOT_IN_A_KEY:
            at += 1
        if at > start:
            parts.append(text[start:at])
        if not text.startswith("${", at):
            return parts, at
        reference, at = parse_reference(text, at, depth + 1)
        parts.append(reference)


def _parse_default(text: str, at: int, depth: int) -> tuple[Parts, int]:
    """A default runs to the brace that closes its reference; its own braces come in pairs."""
    parts: Parts = []
    start, braces = at, 0
    while at < len(text) and (braces or text[at] != "}"):
        if text.startswith("$${", at):
            parts.append(text[start:at])
            start, at, braces = at + 1, at + 3, braces + 1
        elif text.startswith("${", at):
            parts.append(text[start:at])
            reference, at = parse_reference(text, at, depth + 1)
            parts.append(reference)
            start = at
        else:
            braces += (text[at] == "{") - (text[at] == "}")
            at += 1
    return [part for part in (*parts, text[start:at]) if part != ""], at


def only_reference(parts: Parts) -> Reference | None:
    """The reference, if the template is exactly one."""
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Reference) else None


def references(parts: Parts) -> Iterator[Reference]:
    """Every reference, nested ones too."""
    for part in parts:
        if isinstance(part, Reference):
            yield part
            if part.default or None in part.names:
                for inner in (*part.keys, part.default or []):
                    yield from references(inner)


def may_become(template: str, text: str) -> bool:
    """Whether some values would make the template this text."""
    import re

    literal = "".join(re.escape(part) if isinstance(part, str) else "\0" for part in parse(template))
    return bool(re.fullmatch(re.sub("\0+", ".*", literal), text))


def always(value: Json) -> Lookup:
    """A lookup in which every reference has this value."""
    return lambda keys: value


def _fill(parts: Parts, lookup: Lookup) -> Iterator[tuple[Reference | None, Json]]:
    """Each piece's value, with the reference that it came from. A default takes its reference's place."""
    for part in parts:
        if isinstance(part, str):
            yield None, part
            continue
        keys = [name or _filled_key(key, lookup) for name, key in zip(part.names, part.keys)]
        known = [key for key in keys if key is not None]
        value = lookup(known) if len(known) == len(keys) else None
        if part.default is not None and value in (None, ""):
            yield from _fill(part.default, lookup)
        else:
            yield part, value


def _filled_key(key: Parts, lookup: Lookup) -> str | None:
    values = [value for _, value in _fill(key, lookup)]
    return None if None in values else "".join(map(as_text, values))


def evaluate(parts: Parts, lookup: Lookup) -> Json:
    """A template that is exactly one reference keeps the value's type, and is None if that is missing."""
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    pieces = list(_fill(parts, lookup))
    if len(pieces) == 1 and only_reference(parts):
        reference, value = pieces[0]
        return value if reference else _EMPTY_DEFAULTS.get(value, value)
    return "".join(as_text(value) for _, value in pieces)


def render_value(template: Json, lookup: Lookup) -> Json:
    """Fill in all the text inside a JSON value."""
    return map_texts(template, lambda text: evaluate(parse(text), lookup))


def render_text(template: str, lookup: Lookup) -> str:
    """Fill in a template for people and models: a missing value is empty."""
    return "".join(as_text(value) for _, value in _fill(parse(template), lookup))


def render_strictly(template: str, lookup: Lookup, what: str, *, filled: bool = False, path: bool = False) -> str:
    """Fill in a template for machines: a missing value is Unusable.

    So is an empty one that leaves a `filled` text empty, or that stands next to a / in a `path`:
    `rm -r ${dir}/build` must never become `rm -r /build`.
    """
    pieces = list(_fill(parse(template), lookup))
    texts = [as_text(value) for _, value in pieces]
    whole, at = "".join(texts), 0
    for (reference, value), text in zip(pieces, texts):
        if reference and not text:
            by_a_slash = "/" in whole[max(at - 1, 0) : at + 1]
            if value is None or (filled and not whole) or (path and by_a_slash):
                raise Unusable(f"{what} needs {reference.source}, which is {'missing' if value is None else 'empty'}")
        at += len(text)
    if "\0" in whole:
        raise Unusable(f"{what} holds a NUL character, which no path, argument or variable can")
    return whole
