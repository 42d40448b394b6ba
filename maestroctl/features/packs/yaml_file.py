"""Read a YAML file that people write, against a JSON Schema, and report each fault at its line and column.

It is as lenient as such files need: an unknown key is a warning, an empty value is one left out, and `yes` is true.
A value of the wrong shape is reported and left out, and reading goes on. These notes in the schema are heeded:

    x-single      beside an `if` on arrays: one item needs no brackets
    x-short-for   beside an `if` on objects: a bare text is the value of this key
    x-alias-of    on a property: its value is given under this other name
    x-expected    what a message says that the value must be
    x-called      what a message calls a mapping that lacks a key
    x-shell       the text is a shell command, so curly quotes and odd spaces get a warning
"""

from __future__ import annotations

import re
from typing import Any, Collection, Dict

from maestroctl import record as shapes
from maestroctl.core import validation
from maestroctl.core.workflow import read
from maestroctl.core.workflow.commands import lookalike_in
from maestroctl.core.workflow.findings import Findings, Source, Span, span_of
from maestroctl.core.workflow.read import BAD
from maestroctl.errors import Invalid
from maestroctl.record import Json
from maestroctl.syntax import about_lookalike, yaml
from maestroctl.syntax.values import as_boolean, clip, dig
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.wording import counted


class _Mapping(Dict[str, Any]):
    """A mapping that remembers where it was written."""

    def __init__(self, node: yaml.Node) -> None:
        self.node = node
        self.misread: set[str] = set()


class YamlFile:
    """A file's `data`, with the schema's defaults filled in. It is None if nothing could be read.

    Add your own findings with `error` and `warning`, at a text or a mapping taken from `data`. Then call `finish`.
    """

    def __init__(self, project: Project, path: str, schema: Json) -> None:
        library = Library(project)
        self._path, self._shown_path, self._findings = path, library.from_here(path), Findings()
        source = read.open_source(path, library, self._findings)
        self._source = source or Source(path, "")
        tree = read.parse(source, self._findings) if source else None
        data = _Reader(self._source, self._findings, schema).fit(schema, tree, path) if tree else BAD
        self.data: Json = None if data is BAD else data
        if not self._findings.errors:  # the keywords that the reader leaves alone, such as `minItems`
            for fault in validation.schema_faults(schema, self.data):
                self.error(None, "type", fault)

    def error(self, at: Json, rule: str, message: str, key: str | None = None) -> None:
        """Report an error at a text, at a mapping or its `key`, or with None at the file's start."""
        self._findings.error(self._span(at, key), rule, message)

    def warning(self, at: Json, rule: str, message: str, key: str | None = None) -> None:
        self._findings.warning(self._span(at, key), rule, message)

    def is_misread(self, mapping: Json, *keys: str) -> bool:
        """Say whether a fault under one of these keys has been reported, so that its absence need not be."""
        return isinstance(mapping, _Mapping) and not mapping.misread.isdisjoint(keys)

    def suggestion(self, word: str, known: Collection[str]) -> str:
        """Return a clause with the closest known word, or with all of them if they are few."""
        return self._findings.suggestion(word, known)

    def finish(self) -> list[str]:
        """Return the warnings as lines. If there is an error, raise a Problem with every finding."""
        lines = [str(finding._replace(file=self._shown_path)) for finding in self._findings.in_order()]
        if count := len(self._findings.errors):
            raise Invalid(f"{self._path} has {counted(count, 'error')}", lines)
        return lines

    def _span(self, at: Json, key: str | None) -> Span:
        if isinstance(at, _Mapping):
            node = getattr(at.node, "keys", {}).get(key, at.node)
            return Span(self._source, node.start, node.end)
        return getattr(at, "span", None) or Span(self._source, 0, 0)


class _Reader(read.Reader):
    """Reads scalars as a workflow's are read, and follows the schema through lists and mappings."""

    def __init__(self, source: Source, findings: Findings, root: Json) -> None:
        super().__init__(source, findings)
        self.root = root

    def fit(self, schema: Json, node: yaml.Node, what: str) -> Any:
        """Return the node's value, or BAD."""
        if "$ref" in schema:
            return self.fit(dig(self.root, schema["$ref"].split("/")[1:]), node, what)
        if "if" in schema:
            return self._either(schema, node, what)
        if "enum" in schema and all(isinstance(word, (str, type(None))) for word in schema["enum"]):
            return self.choice(shapes.Choice(*filter(None, schema["enum"])), node, what)
        types = validation.types_of(schema)
        if "object" in types:
            return self._mapping(schema, node, what)
        if "array" in types:
            return self._list(schema, node, what)
        if "string" in types:
            return self._text(schema, node, what)
        if "integer" in types or "number" in types:
            bounds = {"least": schema.get("minimum"), "most": schema.get("maximum")}
            return self.number(shapes.Number(whole="number" not in types, **bounds), node, what)
        if "boolean" in types:
            meant = as_boolean(node.text) if isinstance(node, yaml.Scalar) else None
            return self.flag(shapes.FLAG, node, what) if meant is None else meant
        return self.value(shapes.VALUE, node, what)

    def _either(self, schema: Json, node: yaml.Node, what: str) -> Any:
        """Follow an `if` that asks for a type."""
        kind = "array" if isinstance(node, yaml.Sequence) else "object" if isinstance(node, yaml.Mapping) else "string"
        if ("null" if read.is_null(node) else kind) in validation.types_of(schema["if"]):
            return self.fit(schema.get("then", {}), node, what)
        if key := schema.get("x-short-for"):
            if not isinstance(node, yaml.Scalar):
                return self.wrong(node, what, "a mapping")
            values = {key: node}
            return self.fit(schema["then"], _Shorthand(values, {**values}, node.start, node.end), what)
        value = self.fit(schema.get("else", {}), node, what)
        return [value] if schema.get("x-single") and value is not BAD else value

    def _text(self, schema: Json, node: yaml.Node, what: str) -> Any:
        pattern = schema.get("pattern", "")
        expected = schema.get("x-expected", f"text that matches {pattern}" if pattern else "")
        shape = shapes.Text(pattern=pattern and f"(?s:.*?)(?:{pattern})(?s:.*)", expected=expected)
        text = self.text(shape, node, what)
        if text is not BAD and schema.get("x-shell") and (char := lookalike_in(text)):
            self.findings.warning(span_of(text).narrowed(char), "shell-lookalike", about_lookalike(char))
        return text

    def _list(self, schema: Json, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Sequence):
            return self.wrong(node, what, schema.get("x-expected", "a list"))
        items = [self.fit(schema.get("items", {}), item, f"an item of {what}") for item in node.items]
        return [item for item in items if item is not BAD]

    def _mapping(self, schema: Json, node: yaml.Node, what: str) -> Any:
        if not isinstance(node, yaml.Mapping):
            return self.wrong(node, what, schema.get("x-expected", "a mapping"))
        found, properties = _Mapping(node), schema.get("properties", {})
        for key in sorted(node.values, key=lambda key: "x-alias-of" in properties.get(key, ())):
            faults = self.faults
            if key in properties:
                named = f"the {key} of {what}" if isinstance(node, _Shorthand) else f"`{key}`"
                self._property(schema, found, node, key, named)
            else:
                self._other(schema, found, node, key, what)
            if self.faults > faults:
                found.misread.add(key)
        for key in schema.get("required", ()):
            if key not in node.values:
                found.misread.add(key)
                self.report(node, "missing-key", f"{schema.get('x-called', what)} needs `{key}`")
        for key, declared in properties.items():
            if key not in found and "default" in declared:
                found[key] = self._default(declared, key)
        return found

    def _property(self, schema: Json, found: _Mapping, node: yaml.Mapping, key: str, what: str) -> None:
        declared, item = schema["properties"][key], node.values[key]
        if read.is_null(item):
            if key in schema.get("required", ()):
                self.report(item, "type", f"{what} must not be empty")
        elif (value := self.fit(declared, item, what)) is not BAD:
            name = declared.get("x-alias-of", key)
            if name in found:
                self.report(node.keys[key], "duplicate-key", f"`{key}` is `{name}`; keep one")
            found[name] = value

    def _other(self, schema: Json, found: _Mapping, node: yaml.Mapping, key: str, what: str) -> None:
        """Read a key that `properties` lacks."""
        matching = (each for pattern, each in schema.get("patternProperties", {}).items() if re.search(pattern, key))
        declared, written = next(matching, schema.get("additionalProperties", {})), node.keys[key]
        if declared is False:
            known = [name for name, each in schema.get("properties", {}).items() if "x-alias-of" not in each]
            message = f"the key `{clip(key, 60)}` is ignored here{self.findings.suggestion(key, known)}"
            self.findings.warning(Span(self.source, written.start, written.end), "unknown-key", message)
            return
        name = self.fit(schema.get("propertyNames", {"type": "string"}), written, f"a name in {what}")
        value = self.fit({} if declared is True else declared, node.values[key], f"`{key}`")
        if name is not BAD and value is not BAD:
            found[name] = value

    def _default(self, declared: Json, key: str) -> Any:
        """An empty mapping gets the defaults of its own keys."""
        if declared["default"] == {}:
            return self.fit(declared, yaml.Mapping({}, {}, 0, 0), f"`{key}`")
        return declared["default"]


class _Shorthand(yaml.Mapping):
    """A bare text, as the mapping that it stands for."""
