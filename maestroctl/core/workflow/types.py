"""Hold values to what a workflow declares: take the obvious spellings, store the clean value, refuse the rest."""

from __future__ import annotations

from maestroctl.core.workflow.model import MAX_OUTPUT_BYTES, Reading
from maestroctl.errors import did_you_mean
from maestroctl.syntax import jsontext, template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_boolean, as_number, as_text, dig, same, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.workflow.model import Input, Reporting, Workflow
    from maestroctl.record import Json
    from maestroctl.syntax.template import Lookup

MAX_SHOWN_FAULTS = 100
TYPE_NAMES = {
    "string": "text",
    "number": "a number",
    "boolean": "true or false",
    "list": "a list",
    "object": "an object",
}


def convert(value: Json, type_: str | None) -> Json:
    """The value as this type, or None."""
    if type_ == "number":
        return as_number(value)
    if type_ == "boolean":
        return as_boolean(value)
    if type_ == "string":
        return None if isinstance(value, (list, dict)) else as_text(value)
    if type_ is None:
        return value
    if isinstance(value, str):
        try:
            value = jsontext.decode(value)
        except ValueError:
            return None
    return value if isinstance(value, list if type_ == "list" else dict) else None


def _spelled_as(value: Json, known: list[Json]) -> Json:
    """The known value that this one is, or is in another case. None if there is not exactly one."""
    for option in known:
        if same(value, option):
            return option
    folded = as_text(value).strip().lower()
    close = [option for option in known if as_text(option).lower() == folded]
    return close[0] if len(close) == 1 else None


def conform(value: Json, type_: str | None, enum: list[Json], what: str) -> Json:
    if enum and type_ == "list":
        return [conform(item, None, enum, f"each item of {what}") for item in conform(value, type_, [], what)]
    if enum:
        known = _spelled_as(value, enum)
        if known is None:
            raise Unusable(f"{what} must be one of {', '.join(map(as_text, enum))}, not {show(value)}")
        value = known
    clean = convert(value, type_)
    if clean is None:
        example = ' such as ["a", "b"]' if type_ == "list" else ""
        raise Unusable(f"{what} must be {TYPE_NAMES[type_ or 'string']}{example}, not {show(value)}")
    return clean


def output_type(node: Reporting, name: str) -> str | None:
    """The declared type, or the one that the conditions call for."""
    declared = node.outputs[name]
    return declared.type or (None if declared.enum else node.readings.get(name, Reading()).type)


def clean_outputs(node: Reporting, reported: dict[str, Json]) -> dict[str, Json]:
    """Every declared output, cleaned, beside the undeclared ones as they came. All faults are named at once."""
    outputs, faults = dict(reported), []
    for name, declared in node.outputs.items():
        value = reported.get(name)
        if value is None:
            faults.append(f"the output `{name}` is missing")
            continue
        type_ = output_type(node, name)
        if type_ == "string" and not declared.type:  # "FAIL" must not slip past a route on `== fail`
            value = _spelled_as(value, node.readings[name].values) or value
        try:
            outputs[name] = conform(value, type_, declared.enum, f"the output `{name}`")
        except Unusable as fault:
            faults.append(str(fault))
    if faults:
        raise Unusable("; ".join(faults))
    check_size(outputs)
    return outputs


def check_schema(schema: Json, value: Json, what: str, at: str = "$") -> None:
    """Raise Unusable, with a line for each fault, unless the value fits."""
    from itertools import islice

    from maestroctl.core import validation

    value = jsontext.read(jsontext.encode(value, sort=True))  # as a replay will have it, to name faults in one order
    if lines := [f"\n- {fault}" for fault in islice(validation.faults(schema, value, at), MAX_SHOWN_FAULTS + 1)]:
        lines[MAX_SHOWN_FAULTS:] = ["\n- and more"] if lines[MAX_SHOWN_FAULTS:] else []
        raise Unusable(f"{what} does not fit its schema:{''.join(lines)}")


def is_too_large(value: Json) -> bool:
    return len(jsontext.encode(value).encode()) > MAX_OUTPUT_BYTES


def check_size(outputs: Json, what: str = "the outputs") -> None:
    try:
        jsontext.check(outputs)
    except ValueError as error:
        raise Unusable(f"{what} cannot be kept: {error}") from None
    if is_too_large(outputs):
        raise Unusable(f"{what} are over the limit of 1 MB; put large results in a file")


def clean_input(name: str, declared: Input, value: Json) -> Json:
    if declared.type == "string" and isinstance(value, (list, dict)):
        value = as_text(value)
    return conform(value, declared.type, declared.enum, f"the input `{name}`")


def refuse_unknown_inputs(workflow: Workflow, given: dict[str, Json]) -> None:
    for name in given:
        if name not in workflow.inputs and name != "slug":
            known = did_you_mean(name, workflow.inputs) or f"; its inputs are: {', '.join(workflow.inputs) or 'none'}"
            raise Unusable(f"the workflow has no input `{name}`{known}")


def resolve_inputs(workflow: Workflow, given: dict[str, Json], outer: Lookup) -> dict[str, Json]:
    """The workflow's inputs, from what was given and from its defaults. One that has neither is left out."""
    refuse_unknown_inputs(workflow, given)
    inputs: dict[str, Json] = {}

    def lookup(keys: list[str]) -> Json:
        return dig(inputs, keys[1:]) if keys[0] == "inputs" and keys[1:] != ["slug"] else outer(keys)

    missing = []
    for name, declared in workflow.inputs.items():
        value = given.get(name)
        if value is None:
            value = template.render_value(declared.default, lookup)
        if value is not None:
            inputs[name] = clean_input(name, declared, value)
        elif declared.required:
            missing.append(f"`{name}`" + (f" ({declared.description.strip()})" if declared.description else ""))
    if missing:
        raise Unusable(f"a value is required for the input{'s' if len(missing) > 1 else ''} {', '.join(missing)}")
    check_size(inputs, "the inputs")
    return inputs
