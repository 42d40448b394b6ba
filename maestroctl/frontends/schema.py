"""JSON Schemas, generated from the records' declarations. `python3 -m maestroctl.frontends.schema` rewrites `schemas/`.

A record has two forms. The stored one is what `Record.dump` gives, in replies and ledgers. The written one is what
`workflow.read` takes from a person, with its shorthands. Alternatives are told apart with `if`, since under `oneOf`
an editor can only say that nothing matched.
"""

from __future__ import annotations

import inspect
import json
import re
from pathlib import Path
from typing import Any, Dict

from maestroctl import record as shapes
from maestroctl.core.run import ledger
from maestroctl.core.run.actions import ACTION
from maestroctl.core.run.events import EVENT
from maestroctl.core.run.state import PENDING, TABLES, Header, Step
from maestroctl.core.testing.model import Suite
from maestroctl.core.workflow.model import Workflow
from maestroctl.features.packs.manifest import Pack
from maestroctl.headless.plugins.model import Plugin, Tool
from maestroctl.record import Field, ListOf, MapOf, Nested, Number, Record, Shape, Text, field
from maestroctl.system.project import assets, packs
from maestroctl.verbs.replies import Extras, Failure

Schema = Dict[str, Any]
DRAFT = "https://json-schema.org/draft/2020-12/schema"


class Constant(Shape):
    def __init__(self, value: object) -> None:
        self.value = value


# The engine writes these directly, so they have no records elsewhere.


class FailedCall(Record):
    """What a call prints when it fails."""

    ok: bool = field(Constant(False), "The call failed.")
    error: Failure = field(Nested(Failure), "Why.")


class Ledger(Header):
    """A run's `state.yaml`: a snapshot, and an append-only history."""

    format: int = field(Number(least=ledger.FORMATS[0], most=ledger.FORMAT), "The version of the format.")
    history: list[Record] = field(ListOf(EVENT, filled=True), "Every event, oldest first.")
    checksum: str = field(Text(pattern="crc32:[0-9a-f]{8}"), "Of all the other values. It catches careless edits.")


class ResetStep(Record):
    """A finished step that a reset has made pending, until it next changes. Its old row is kept whole."""

    previous: Step = field(Nested(Step), "That row.")
    status: str = field(Constant(PENDING), "It waits for its next visit.")
    type: str = field(Text(), "The node's type.")
    visits: int = field(Number(), "How often it has been entered.")


def _summary(cls: type[Record]) -> str:
    return " ".join(inspect.cleandoc(cls.__doc__ or "").split())


def _either(kind: str, then: Schema, otherwise: Schema) -> Schema:
    return {"if": {"type": kind}, "then": then, "else": otherwise}


def _or_null(schema: Schema) -> Schema:
    if "enum" in schema:
        return {**schema, "enum": [*schema["enum"], None]}
    if "type" in schema:
        kinds = schema["type"]
        return {**schema, "type": [kinds, "null"] if isinstance(kinds, str) else [*kinds, "null"]}
    takes_anything = all(key.startswith("x-") for key in schema)
    return schema if takes_anything else {"if": {"type": "null"}, "else": schema}


class Stored:
    """Schemas of the stored form. It collects the definitions that they refer to."""

    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def document(self, title: str, root: Schema) -> Schema:
        return {"$schema": DRAFT, "title": title, **root, "$defs": dict(sorted(self.definitions.items()))}

    def shape(self, shape: Shape) -> Schema:
        if isinstance(shape, (shapes.Text, shapes.Choice)):
            schema = self.text(shape) if isinstance(shape, shapes.Text) else {"enum": list(shape.words)}
            return _or_null(schema) if shape.nullable else schema
        if isinstance(shape, shapes.Number):
            bounds = {"minimum": shape.least, "maximum": shape.most}
            kind = "integer" if shape.whole else "number"
            return {"type": kind, **{key: bound for key, bound in bounds.items() if bound is not None}}
        if isinstance(shape, shapes.Flag):
            return {"type": "boolean"}
        if isinstance(shape, shapes.Value):
            return {}
        if isinstance(shape, Constant):
            return {"const": shape.value}
        if isinstance(shape, shapes.TextOrList):
            return _either("array", self.shape(ListOf(shape.item, filled=True)), self.shape(shape.item))
        if isinstance(shape, shapes.FlagOr):
            return {"if": {"type": "boolean"}, "else": self.shape(ListOf(shape.item, single=True))}
        if isinstance(shape, shapes.ListOf):
            return self.list_of(shape)
        if isinstance(shape, shapes.MapOf):
            return self.map_of(shape)
        if isinstance(shape, shapes.Nested):
            return self.nested(shape.record)
        assert isinstance(shape, shapes.Variant), f"{type(shape).__name__} has no schema"
        return self.variant(shape)

    def text(self, shape: Text) -> Schema:
        pattern = {"pattern": f"^(?:{shape.pattern})$"} if shape.pattern else {}
        return {"type": "string", **pattern, **({"x-expected": shape.expected} if shape.expected else {})}

    def list_of(self, shape: ListOf) -> Schema:
        return {"type": "array", "items": self.shape(shape.item), **({"minItems": 1} if shape.filled else {})}

    def map_of(self, shape: MapOf) -> Schema:
        names = {"propertyNames": Stored.text(self, shape.key)} if shape.key.pattern else {}
        return {"type": "object", **names, "additionalProperties": self.shape(shape.item)}

    def nested(self, cls: type[Record]) -> Schema:
        if cls.__name__ not in self.definitions:
            self.definitions[cls.__name__] = {}  # a record may hold itself
            self.definitions[cls.__name__] = self.closed(cls)
        return {"$ref": f"#/$defs/{cls.__name__}"}

    def variant(self, shape: shapes.Variant) -> Schema:
        """Closed here and not in each case, so that a reply can add its extras to an action."""
        return {**self.cases(shape), "unevaluatedProperties": False}

    def cases(self, shape: shapes.Variant) -> Schema:
        if shape.name not in self.definitions:
            tag: Schema = {"description": f"The kind of {shape.name}.", "enum": list(shape.records)}
            schema = self.definitions[shape.name] = {"type": "object", "properties": {shape.key: tag}}
            if shape.default:
                tag["default"] = shape.default
            else:
                schema["required"] = [shape.key]
            schema["allOf"] = [self.branch(shape, word) for word in shape.records]
        return {"$ref": f"#/$defs/{shape.name}"}

    def branch(self, shape: shapes.Variant, word: str) -> Schema:
        cls, tag = shape.records[word], {shape.key: {"const": word}}
        case = self.definitions[cls.__name__] = self.case(cls)
        case["properties"] = {**tag, **case["properties"]}
        named = {} if word == shape.default else {"required": [shape.key]}
        return {"if": {"properties": tag, **named}, "then": {"$ref": f"#/$defs/{cls.__name__}"}}

    def case(self, cls: type[Record]) -> Schema:
        return self.open(cls)

    def closed(self, cls: type[Record]) -> Schema:
        return {**self.open(cls), "additionalProperties": False}

    def open(self, cls: type[Record]) -> Schema:
        fields = self.fields(cls)
        required = [name for name, declared in fields.items() if declared.required]
        return {
            "description": _summary(cls),
            "type": "object",
            "properties": {name: self.property(declared) for name, declared in fields.items()},
            **({"required": required} if required else {}),
        }

    def fields(self, cls: type[Record]) -> dict[str, Field]:
        return cls.FIELDS

    def property(self, declared: Field) -> Schema:
        schema = {"description": declared.help, **self.shape(declared.shape)}
        if not declared.required and declared.default is not None:
            schema["default"] = declared.shape.dump(declared.default)
        return schema


class Written(Stored):
    """Schemas of the written form. The `x-` keywords tell the builder's forms what a validator need not know."""

    def shape(self, shape: Shape) -> Schema:
        language = getattr(shape, "language", "")
        return {**super().shape(shape), **({"x-language": language} if language else {})}

    def text(self, shape: Text) -> Schema:
        """`3` and `true` are text as typed, but reach a validator as a number and a boolean."""
        samples = {"string": None, "number": "1.5", "integer": "1", "boolean": "true"}
        kinds = [kind for kind, text in samples.items() if text is None or re.fullmatch(shape.pattern or ".*", text)]
        return {**super().text(shape), "type": [kind for kind in kinds if kind != "integer" or "number" not in kinds]}

    def list_of(self, shape: ListOf) -> Schema:
        schema = super().list_of(shape)
        return {**_either("array", schema, schema["items"]), "x-single": True} if shape.single else schema

    def map_of(self, shape: MapOf) -> Schema:
        if isinstance(shape, shapes.Keyed):
            return self.list_of(ListOf(shape.item, filled=True))
        schema = super().map_of(shape)
        if isinstance(shape.item, Nested):  # a name with nothing after it takes all the defaults
            schema["additionalProperties"] = _or_null(schema["additionalProperties"])
        return _either("array", self.list_of(ListOf(shape.key)), schema) if shape.listable else schema

    def nested(self, cls: type[Record]) -> Schema:
        schema = super().nested(cls)
        if not cls.SHORTHAND:
            return schema
        return {**_either("object", schema, self.shape(cls.FIELDS[cls.SHORTHAND].shape)), "x-short-for": cls.SHORTHAND}

    def variant(self, shape: shapes.Variant) -> Schema:
        return self.cases(shape)

    def case(self, cls: type[Record]) -> Schema:
        """Closed, so that an editor points at the one wrong key."""
        return self.closed(cls)

    def open(self, cls: type[Record]) -> Schema:
        schema = super().open(cls)
        schema["properties"]["ui"] = {"description": "For editors. The engine ignores it."}
        return schema

    def fields(self, cls: type[Record]) -> dict[str, Field]:
        return {name: declared for name, declared in cls.FIELDS.items() if not declared.derived}

    def property(self, declared: Field) -> Schema:
        schema = self.shape(declared.shape)
        if not declared.is_vital:
            schema = _or_null(schema)
        elif isinstance(declared.shape, (Text, shapes.TextOrList)):
            schema = {"pattern": r"\S", **schema}
        # An empty default only stands for "left out", and may not be valid to write.
        default = super().property(declared).get("default")
        shown = {} if default in (None, "", [], {}) else {"default": default}
        return {"description": declared.help, **schema, **shown}


def written_file(title: str, cls: type[Record]) -> Schema:
    form = Written()
    anchors = {"^x-": {"description": "A home for anchors. The engine ignores it."}}
    return form.document(title, {**form.closed(cls), "patternProperties": anchors})


def plugin_tool() -> Schema:
    form = Stored()
    root = form.closed(Tool)
    root["properties"]["$schema"] = {"description": "For editors.", "type": "string"}
    return form.document("Maestro plugin tool", root)


def plugin() -> Schema:
    """Open, since other programs keep their own keys in the same file."""
    form = Stored()
    root = form.open(Plugin)
    del form.definitions["Server"]["additionalProperties"]
    return form.document("Maestro plugin", root)


def action() -> Schema:
    form = Stored()
    root = {
        "description": "What a verb that serves prints: the next action, or a failure.",
        "type": "object",
        "if": {"required": [ACTION.key]},
        "then": {**form.open(Extras), **form.shape(ACTION)},
        "else": form.nested(FailedCall),
    }
    return form.document("Maestro action", root)


def run_ledger() -> Schema:
    form = Stored()
    root = form.closed(Ledger)
    for name, row in TABLES.items():
        root["properties"][name] = form.property(field(MapOf(Nested(row)), f"Each row: {_summary(row)}", default={}))
    has_a_row = {"required": ["previous"], "properties": {"previous": {"required": ["type"]}}}
    steps = root["properties"]["steps"]
    steps["additionalProperties"] = {"if": has_a_row, "then": form.nested(ResetStep), "else": form.nested(Step)}
    return form.document("Maestro ledger", root)


def files() -> dict[str, str]:
    """The text of each file in `schemas/`: the engine's own, and a copy of those that its packs publish."""
    schemas = {
        "workflow": written_file("Maestro workflow", Workflow),
        "test": written_file("Maestro workflow tests", Suite),
        "pack": written_file("Maestro pack", Pack),
        "action": action(),
        "ledger": run_ledger(),
        "tool": plugin_tool(),
        "plugin": plugin(),
    }
    own = {f"{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}
    published = (path for folder in packs.shipped().values() for path in Path(folder).glob("schemas/*.schema.json"))
    return {**{path.name: path.read_text(encoding="utf-8") for path in published}, **own}


def main() -> None:
    for name, text in files().items():
        path = Path(assets.shipped("schemas", name))
        path.write_text(text, encoding="utf-8")
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
