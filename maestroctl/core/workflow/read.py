"""Read a YAML tree into records, by their declared shapes.

A value of the wrong shape is reported and left out, and reading goes on. So a record from here may lack a required
field (it is then None), and the lint rules allow for that.
"""

from __future__ import annotations

import re
from typing import Any, Callable, Iterator, Protocol

from maestroctl import record as shapes
from maestroctl.core.workflow.findings import Finding, Findings, Source, Span, locate
from maestroctl.core.workflow.model import CONFIG_FILE, SECONDS
from maestroctl.record import Json, R, Record, Shape
from maestroctl.syntax import durations, jsontext, yaml
from maestroctl.syntax.values import clip, is_number, spells

BAD = object()
UNKNOWN_KEY = "?"  # stands for all of them, in `is_misread`

_NEARLY_FLAGS = ("true", "false", "yes", "no", "on", "off", "all", "any", "none", "nothing")

MAX_REFERENCES = 400_000  # in one file. Each takes most of a kilobyte to check.


class Documents(Protocol):
    """Where the compiler gets its text. Files go by the names that `find` gives them."""

    def find(self, name: str, beside: str) -> str | None:
        """The file that a subworkflow node in the file `beside` means by this name."""

    def find_schema(self, name: str, beside: str) -> str | None:
        """The file that a `schema` in the file `beside` means by this name."""

    def names(self, beside: str) -> list[str]:
        """Names that `find` would know there, for a suggestion."""

    def read(self, file: str) -> str | None:
        """A file's text, or None if there is no such file. Raises ValueError, with the cause, if it is not text."""


def open_source(file: str, documents: Documents, findings: Findings) -> Source | None:
    try:
        text = documents.read(file)
    except ValueError as error:
        findings.add(Finding(file, 1, 1, "error", str(error), "file"))
        return None
    if text is None and file != CONFIG_FILE:
        findings.add(Finding(file, 1, 1, "error", "there is no such file", "file"))
    return None if text is None else Source(file, yaml.normalize(text))


def parse(source: Source, findings: Findings) -> yaml.Node | None:
    if source.text.count("${") > MAX_REFERENCES:
        findings.add(Finding(source.file, 1, 1, "error", f"the file has over {MAX_REFERENCES:,} references", "file"))
        return None
    try:
        return yaml.parse_typed(source.text)
    except yaml.YamlError as error:
        findings.add(Finding(source.file, error.line, error.column, "error", error.message, "yaml"))
        return None


def read_value(text: str) -> Json:
    """A value typed outside a file, read as it would be inside one. Text that is no YAML stays as it is."""
    source, findings = Source("", text), Findings()
    tree = parse(source, findings)
    return text if tree is None else Reader(source, findings).value(shapes.VALUE, tree, "the value")


def without_anchor_homes(tree: yaml.Node) -> yaml.Node:
    """Top-level `x-` keys mean nothing."""
    if not isinstance(tree, yaml.Mapping):
        return tree
    meant = {key: value for key, value in tree.values.items() if not key.startswith("x-")}
    return yaml.Mapping(tree.keys, meant, tree.start, tree.end)


def is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.Scalar) and node.plain and node.text in yaml.NULLS


def was_written(record: Record, key: str) -> bool:
    """Whether the file has this key, be its value good or bad."""
    return key in getattr(vars(record)["origin"][1], "keys", ())


def is_misread(record: Record, *keys: str) -> bool:
    """Whether something under one of these keys was reported and dropped. Rules do not report its absence again."""
    return not vars(record)["faults"].isdisjoint(keys)


def words_in(record: Record) -> Iterator[str]:
    """All the text written in a record, read or not."""
    ahead = [vars(record)["origin"][1]]
    while ahead:
        node = ahead.pop()
        if isinstance(node, yaml.Scalar):
            yield node.text
        else:
            ahead += node.items if isinstance(node, yaml.Sequence) else node.values.values()


def _this(cls: type[Record]) -> str:
    name = cls.__name__.lower()
    key = {
        "autochoice": "auto",
        "auto": "auto",
        "discussion": "discuss",
        "isolation": "isolate",
        "knowledge": "knowledge",
    }.get(name, name if name.endswith("s") else None)
    return f"`{key}`" if key else f"this {name}"


def _how_to_write(shape: Shape, around: str = "{}") -> str:
    """A clause that shows a record with the keys that it needs. If it needs none, the clause names them all."""
    cls = shape.records.get(shape.default or "") if isinstance(shape, shapes.Variant) else None
    cls = shape.record if isinstance(shape, shapes.Nested) else cls
    keys = {key: declared for key, declared in cls.FIELDS.items() if not declared.derived} if cls else {}
    if needed := ", ".join(f"{key}: ..." for key, declared in keys.items() if declared.required):
        return f"; write it as `{around.format('{' + needed + '}')}`"
    return f"; its keys are: {', '.join(keys)}" if keys else ""


def _in_seconds(text: str) -> str:
    try:
        return f"; it is in seconds, so write {durations.seconds(text)}"
    except ValueError:
        return "" if "${" in text else "; it is in seconds"


class Reader:
    def __init__(self, source: Source, findings: Findings) -> None:
        self.source = source
        self.findings = findings
        self.faults = 0

    def report(self, node: yaml.Node, rule: str, message: str) -> Any:
        self.faults += 1
        self.findings.error(Span(self.source, node.start, node.end), rule, message)
        return BAD

    def located(self, node: yaml.Scalar) -> str:
        return locate(node.text, self.source, node)

    def wrong(self, node: yaml.Node, what: str, expected: str, advice: str = "", *, bare: bool = False) -> Any:
        """`bare` says that the value must stand without quotes."""
        if isinstance(node, yaml.Scalar) and "${" in node.text:
            found, advice = f"`{clip(node.text, 40)}`", advice or "; it takes no reference, so write the value itself"
        elif isinstance(node, yaml.Scalar):
            quotes = " in quotes" if bare and not node.plain else ""
            found = f"`{clip(node.text, 40)}`{quotes}" if node.text else "empty"
        else:
            found = "a list" if isinstance(node, yaml.Sequence) else "a mapping"
        return self.report(node, "type", f"{what} must be {expected}, not {found}{advice}")

    def read(self, shape: Shape, node: yaml.Node, what: str) -> Any:
        """The value, or BAD."""
        return _READERS[type(shape)](self, shape, node, what)

    def text(self, shape: shapes.Text, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Scalar):
            advice = "; text that holds `: ` or starts with a bracket needs quotes"
            return self.wrong(node, what, "text", advice if isinstance(node, yaml.Mapping) else "")
        if node.text and shape.pattern and not re.fullmatch(shape.pattern, node.text):
            self.wrong(node, what, shape.expected)  # and keep it, so that its mentions are not reported as well
        if not node.text and (node.plain or shape.pattern):
            return self.wrong(node, what, shape.expected or "text")
        return self.located(node)

    def choice(self, shape: shapes.Choice, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Scalar):
            return self.wrong(node, what, "one of " + ", ".join(shape.words))
        if node.text not in shape.words:
            advice = self.findings.suggestion(node.text, shape.words)
            return self.report(node, "type", f"{what} cannot be `{clip(node.text, 40)}`{advice}")
        return self.located(node)

    def number(self, shape: shapes.Number, node: yaml.Node, what: str) -> Any:
        value: Any = node.value if isinstance(node, yaml.Scalar) else None
        if not is_number(value) or (shape.whole and not isinstance(value, int)):
            advice = _in_seconds(value) if shape is SECONDS and isinstance(value, str) else ""
            return self.wrong(node, what, "a whole number" if shape.whole else "a number", advice, bare=True)
        if shape.least is not None and not value >= shape.least:
            return self.wrong(node, what, f"at least {shape.least}")
        if shape.most is not None and not value <= shape.most:
            return self.wrong(node, what, f"at most {shape.most}")
        return value

    def flag(self, shape: shapes.Flag, node: yaml.Node, what: str) -> Any:
        value = node.value if isinstance(node, yaml.Scalar) else None
        return value if isinstance(value, bool) else self.wrong(node, what, "true or false", bare=True)

    def value(self, shape: shapes.Value, node: yaml.Node, what: str) -> Json:
        if isinstance(node, yaml.Sequence):
            return [self.value(shape, item, what) for item in node.items]
        if isinstance(node, yaml.Mapping):
            for key in node.keys.values():
                if len(key.text) >= jsontext.MAX_KEY:
                    self.report(key, "limit", f"a key must be shorter than {jsontext.MAX_KEY:,} characters")
            return {name: self.value(shape, item, what) for name, item in node.values.items()}
        assert isinstance(node, yaml.Scalar)
        value: Json = node.value
        # A number would lose the spelling of 3.10 or 007. As text it keeps that, and still compares by value.
        if isinstance(value, str) or (is_number(value) and not spells(node.text, value)):
            return self.located(node)
        return value

    def text_or_list(self, shape: shapes.TextOrList, node: yaml.Node, what: str) -> Any:
        several = isinstance(node, yaml.Sequence)
        return self.read(shapes.ListOf(shape.item, filled=True) if several else shape.item, node, what)

    def flag_or(self, shape: shapes.FlagOr, node: yaml.Node, what: str) -> Any:
        if isinstance(node, yaml.Scalar) and isinstance(node.value, bool):
            return node.value
        if isinstance(node, yaml.Scalar) and node.text.lower() in _NEARLY_FLAGS:
            return self.wrong(node, what, "true, false or patterns", f"; for a file of that name, write [{node.text}]")
        if isinstance(node, yaml.Scalar) and ", " in node.text:
            return self.wrong(node, what, "one pattern or a list", "; put brackets round several")
        return self.read(shapes.ListOf(shape.item, single=True), node, what)

    def list_of(self, shape: shapes.ListOf, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Sequence):
            if not shape.single:
                return self.wrong(node, what, "a list", _how_to_write(shape.item, "[{}, ...]"))
            item = self.read(shape.item, node, what)
            return item if item is BAD else [item]
        if shape.filled and not node.items:
            return self.report(node, "type", f"{what} must not be empty")
        items = [self.read(shape.item, item, f"an item of {what}") for item in node.items]
        return [item for item in items if item is not BAD]

    def map_of(self, shape: shapes.MapOf, node: yaml.Node, what: str) -> Any:
        if isinstance(node, yaml.Mapping):
            pairs: list[tuple[yaml.Node, yaml.Node | None]] = list(zip(node.keys.values(), node.values.values()))
        elif isinstance(node, yaml.Sequence) and shape.listable:
            pairs = [(item, None) for item in node.items]
        else:
            return self.wrong(node, what, "a list of names or a mapping" if shape.listable else "a mapping")
        found = {}
        for key, item in pairs:
            name = self.text(shape.key, key, f"a name in {what}")
            if name is BAD:
                continue
            if isinstance(shape.item, shapes.Nested) and (item is None or is_null(item)):
                found[name] = self.placed(shape.item.record(), key, set())
            elif item is not None and (value := self.read(shape.item, item, f"`{name}`")) is not BAD:
                found[name] = value
        return found

    def keyed(self, shape: shapes.Keyed, node: yaml.Node, what: str) -> Any:
        items = self.list_of(shapes.ListOf(shape.item, filled=True), node, what)
        if items is BAD:
            return BAD
        found: dict[str, Any] = {}
        for item in items:
            if item.id in found:
                line = self.source.position(found[item.id].id.span.start)[0]
                self.faults += 1
                self.findings.error(item.id.span, "duplicate-id", f"the id `{item.id}` is already used on line {line}")
            elif item.id is not None:
                found[item.id] = item
        return found

    def nested(self, shape: shapes.Nested, node: yaml.Node, what: str) -> Any:
        cls = shape.record
        if cls.SHORTHAND and isinstance(node, yaml.Scalar):
            named = f"the type of {what}" if cls.SHORTHAND == "type" else what  # there, `what` is the person's own name
            value = self.read(cls.FIELDS[cls.SHORTHAND].shape, node, named)
            good = {} if value is BAD else {cls.SHORTHAND: value}
            return self.placed(cls(**good), node, {cls.SHORTHAND} - good.keys())
        return self.record(cls, node, what)

    def variant(self, shape: shapes.Variant, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Mapping):
            return self.wrong(node, what, "a mapping", _how_to_write(shape))
        word = shape.default or ""
        if shape.key in node.values:
            word = self.choice(shapes.Choice(*shape.records), node.values[shape.key], f"`{shape.key}`")
        if word is not BAD:
            return self.record(shape.records[word], node, what, shape)
        # With its type unknown, only its id can be trusted. That keeps the edges to it from being reported too.
        id_ = self.read(shapes.TEXT, node.values["id"], "`id`") if "id" in node.values else BAD
        return BAD if id_ is BAD else self.placed(shape.records[shape.default or ""](id=id_), node, {UNKNOWN_KEY})

    def record(self, cls: type[R], node: yaml.Node, what: str, variant: shapes.Variant | None = None) -> Any:
        if not isinstance(node, yaml.Mapping):
            return self.wrong(node, what, "a mapping", _how_to_write(shapes.Nested(cls)))
        values, faults = {}, set()
        for key, item in node.values.items():
            declared, before = cls.FIELDS.get(key), self.faults
            if declared and not declared.derived:
                if (value := self.field(key, declared, item)) is not BAD:
                    values[key] = value
            elif key != "ui" and not (variant and key == variant.key):
                self.unknown_key(cls, node.keys[key], variant)
            if self.faults > before:
                faults.add(key if declared else UNKNOWN_KEY)
        for key, declared in cls.FIELDS.items():
            if declared.required and key not in node.values:
                faults.add(key)
                self.report(node, "missing-key", f"{_this(cls)} needs `{key}`")
        return self.placed(cls(**values), node, faults)

    def field(self, key: str, declared: shapes.Field, node: yaml.Node) -> Any:
        if isinstance(node, yaml.Scalar) and (is_null(node) or not node.text.strip()):
            if declared.is_vital:
                return self.report(node, "type", f"`{key}` must not be empty")
            if is_null(node):
                return BAD
        return self.read(declared.shape, node, f"`{key}`")

    def unknown_key(self, cls: type[Record], key: yaml.Scalar, variant: shapes.Variant | None) -> None:
        known = [name for name, declared in cls.FIELDS.items() if not declared.derived]
        siblings = variant.records.items() if variant else ()
        owners = [word for word, other in siblings if key.text in other.FIELDS and not other.FIELDS[key.text].derived]
        if variant and owners:
            advice = f"; it belongs to `{variant.key}: {'` or `'.join(owners)}`"
        else:
            advice = self.findings.suggestion(key.text, [*known, variant.key] if variant else known)
        self.report(key, "unknown-key", f"{_this(cls)} has no key `{clip(key.text, 60)}`{advice}")

    def placed(self, record: R, node: yaml.Node, faults: set[str]) -> R:
        vars(record).update(origin=(self.source, node), faults=faults)
        return record


_READERS: dict[type[Shape], Callable[[Reader, Any, yaml.Node, str], Any]] = {
    shapes.Text: Reader.text,
    shapes.Choice: Reader.choice,
    shapes.Number: Reader.number,
    shapes.Flag: Reader.flag,
    shapes.Value: Reader.value,
    shapes.TextOrList: Reader.text_or_list,
    shapes.FlagOr: Reader.flag_or,
    shapes.ListOf: Reader.list_of,
    shapes.MapOf: Reader.map_of,
    shapes.Keyed: Reader.keyed,
    shapes.Nested: Reader.nested,
    shapes.Variant: Reader.variant,
}
