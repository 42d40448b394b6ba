"""The tree that `parse` returns, and the values that its nodes stand for."""

from __future__ import annotations

import re

NULLS = ("", "~", "null", "Null", "NULL")
_WORDS: dict[str, bool | float | None] = {
    **dict.fromkeys(NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan")),
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
# Longer integers stay text: Python converts them in quadratic time, and will not print them.
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,4300})|(?P<prefixed>0o[0-7]{1,3500}|0x[0-9a-fA-F]{1,3500})"
    r"|[-+]?(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?"
)


class Node:
    """A part of the document. `start` and `end` are offsets into the normalized text; an anchor lies outside them."""

    __slots__ = ("end", "start")
    start: int
    end: int

    def data(self) -> object:
        """The node as plain data. Each use of an alias gets its own copy."""
        raise NotImplementedError


class Scalar(Node):
    """`text` is the content after unquoting and folding. `plain` means no quotes and no `|` or `>`."""

    __slots__ = ("plain", "text")

    def __init__(self, text: str, plain: bool, start: int, end: int) -> None:
        self.text = text
        self.plain = plain
        self.start = start
        self.end = end

    @property
    def value(self) -> bool | int | float | str | None:
        """The meaning under the YAML 1.2 core schema."""
        text = self.text
        if not self.plain:
            return text
        if text in _WORDS:
            return _WORDS[text]
        number = _NUMBER.fullmatch(text)
        if number is None:
            return text
        if number.lastgroup is None:
            return float(text)
        return int(text, 10 if number.lastgroup == "decimal" else 0)

    def data(self) -> object:
        return self.value


class Settled(Node):
    """A collection of which only the plain data is kept."""

    __slots__ = ("value",)

    def __init__(self, value: object, start: int, end: int) -> None:
        self.value = value
        self.start = start
        self.end = end

    def data(self) -> object:
        return self.value


class Sequence(Node):
    __slots__ = ("items",)

    def __init__(self, items: list[Node], start: int, end: int) -> None:
        self.items = items
        self.start = start
        self.end = end

    def data(self) -> object:
        return [item.data() for item in self.items]


class Mapping(Node):
    """`keys` and `values` are both indexed by the key's text, in file order, with merges applied."""

    __slots__ = ("keys", "values")

    def __init__(self, keys: dict[str, Scalar], values: dict[str, Node], start: int, end: int) -> None:
        self.keys = keys
        self.values = values
        self.start = start
        self.end = end

    def data(self) -> object:
        return {name: value.data() for name, value in self.values.items()}
