"""Each offered verb as a tool: its name, its description and the JSON Schema of its arguments."""

from __future__ import annotations

from maestroctl.frontends.schema import Schema, Stored
from maestroctl.record import FLAG, Field, Json, Number, Record, Shape, field
from maestroctl.verbs import registry
from maestroctl.verbs.registry import JSON_LIST, JSON_OBJECT, Serving, Verb

JSON_KINDS: dict[Shape, Schema] = {
    JSON_OBJECT: {"type": "object", "additionalProperties": True},
    JSON_LIST: {"type": "array", "items": {"type": "object", "additionalProperties": True}},
}


class Paging(Record):
    """What each tool that only reads takes beside its verb's flags."""

    page: int = field(Number(), "Of a long reply: which page (1). The last is -1.", default=1)
    whole: bool = field(FLAG, "Give all of the reply at once, however long. It can be megabytes.", default=False)


def offered() -> dict[str, type[Verb]]:
    return {name: verb for verb in registry.every().values() if (name := verb.tool_name())}


def parameters(verb: type[Verb]) -> dict[str, Field]:
    flags = {name.rstrip("_"): declared for name, declared in verb.FIELDS.items() if name not in verb.SHELL_ONLY}
    return {**flags, **Paging.FIELDS} if verb.MCP == "reads" else flags


def describe(name: str, verb: type[Verb]) -> dict[str, Json]:
    return {
        "name": name,
        "description": f"{verb.__doc__}" + (" Returns the next action." if issubclass(verb, Serving) else ""),
        "inputSchema": input_schema(verb),
        "annotations": {"readOnlyHint": verb.MCP == "reads", "openWorldHint": False},
    }


def input_schema(verb: type[Verb]) -> Schema:
    """What a client is told of a tool's arguments, and what each call is held to."""
    fields = parameters(verb)
    return {
        "type": "object",
        "properties": {name: _property(declared) for name, declared in fields.items()},
        "required": [name for name, declared in fields.items() if declared.required],
        "additionalProperties": False,
    }


def _property(declared: Field) -> Schema:
    schema = Stored().shape(declared.shape)
    if declared.shape in JSON_KINDS:
        schema = {"anyOf": [JSON_KINDS[declared.shape], schema]}
    elif "enum" in schema:  # some models' APIs take no schema without a type
        schema = {"type": "string", **schema}
    return {"description": declared.help, **schema}
