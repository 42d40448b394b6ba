"""How a tool declares its arguments, and how a call's are read."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from maestroctl.core.validation import faults, flaws
from maestroctl.headless.chat.tool import ToolError
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import clip, dig
from maestroctl.system import redaction


def schema(*required: str, **properties: dict[str, Json]) -> dict[str, Json]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def for_the_api(parameters: dict[str, Json]) -> dict[str, Json]:
    """A schema with `type` and `properties`, on which some endpoints insist."""
    return {"type": "object", "properties": {}, **parameters}


def text(description: str) -> dict[str, Json]:
    return {"type": "string", "description": description}


def number(description: str) -> dict[str, Json]:
    return {"type": "integer", "minimum": 1, "description": description}


def flag(description: str) -> dict[str, Json]:
    return {"type": "boolean", "description": description}


def read(written: str, parameters: Json) -> dict[str, Json]:
    """Parse a tool call's arguments, and check them.

    Raises ToolError. Some models give null for what they mean to leave out.
    """
    try:
        given = _object(written)
    except ValueError as error:
        shown = clip(redaction.redact(written), 200)
        raise ToolError(f"the arguments are not one JSON object ({error}): {shown}") from None
    if any(flaws(parameters, strict=False)):  # an MCP server's, which must judge for itself
        return given
    for name, value in list(given.items()):
        kind = dig(parameters, ["properties", name, "type"])
        if value is None and kind not in (None, "null") and not isinstance(kind, list):
            del given[name]
        elif kind == "integer" and isinstance(value, float) and value.is_integer():
            given[name] = int(value)
    if wrong := [fault.sentence for fault in islice(faults(parameters, given, "arguments", strict=False), 10)]:
        raise ToolError(f"the call was not run: {'; '.join(wrong)}")
    return given


def fit_to_send(written: str) -> str:
    """Some services refuse a whole conversation for one call in it that is not JSON."""
    with suppress(ValueError):
        return jsontext.encode(_object(written))
    return "{}"


def _object(written: str) -> dict[str, Json]:
    given = jsontext.decode(written.strip() or "{}")
    if not isinstance(given, dict):
        raise ValueError("it is another kind of value")
    return given
