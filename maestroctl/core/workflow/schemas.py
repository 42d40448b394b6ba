"""Read the `schema` of each output and artifact. A file's is put in place of its name, so that a run pins it."""

from __future__ import annotations

from itertools import islice
from typing import Iterator

from maestroctl.core import validation
from maestroctl.core.workflow import read
from maestroctl.core.workflow.findings import Findings, Span, span_of
from maestroctl.core.workflow.model import Artifact, Node, Output, Reporting, Work
from maestroctl.record import Json
from maestroctl.syntax import jsontext, yaml

RULE = "schema"
_MAX_FLAWS = 20
_OUTPUT_TYPES = {
    "array": "list",
    "integer": "number",
    **{name: name for name in ("string", "number", "boolean", "object")},
}


def resolve(nodes: list[Node], file: str, documents: read.Documents, findings: Findings) -> None:
    """Leave each of these nodes of a file with sound schemas only, and report the others."""
    from_files: dict[str, Json] = {}
    for holder in _holders(nodes):
        written, at = vars(holder)["origin"][1].values["schema"], span_of(holder, "schema")
        if not isinstance(written, yaml.Scalar):
            holder.schema = _sound(written, "schema", at, findings)
        else:
            if written.text not in from_files:
                from_files[written.text] = _from_file(written.text, file, documents, at, findings)
            holder.schema = from_files[written.text]
        if isinstance(holder, Output):
            _take_type(holder, at, findings)
        elif holder.path and holder.path.endswith("/"):
            findings.error(at, RULE, "a folder can have no `schema`; name the file in it")


def _holders(nodes: list[Node]) -> Iterator[Output | Artifact]:
    for node in nodes:
        if isinstance(node, Reporting):
            yield from (output for output in node.outputs.values() if output.schema is not None)
        if isinstance(node, Work):
            yield from (artifact for artifact in node.artifact if artifact.schema is not None)


def _from_file(name: str, beside: str, documents: read.Documents, at: Span, findings: Findings) -> Json:
    file = documents.find_schema(name, beside)
    if file is None:
        findings.error(at, RULE, f"there is no file `{name}` beside this workflow, in its pack, or from the root")
        return None
    source = read.open_source(file, documents, findings)
    tree = source and read.parse(source, findings)
    return _sound(tree, f"{name}#", at, findings) if tree else None


def _sound(tree: yaml.Node, name: str, at: Span, findings: Findings) -> Json:
    """The schema, or None if it has flaws."""
    schema = _plain(tree)
    try:
        jsontext.check(schema)
        flaws = [flaw.sentence for flaw in islice(validation.flaws(schema, name), _MAX_FLAWS)]
    except ValueError as error:
        flaws = [f"`{name}` is not JSON: {error}"]
    for flaw in flaws:
        findings.error(at, RULE, flaw)
    return None if flaws else schema


def _plain(node: yaml.Node) -> Json:
    """A YAML value as JSON. Unlike elsewhere in a workflow, `0.50` is a number here."""
    if isinstance(node, yaml.Scalar):
        return node.value
    if isinstance(node, yaml.Sequence):
        return [_plain(item) for item in node.items]
    assert isinstance(node, yaml.Mapping)
    return {name: _plain(item) for name, item in node.values.items()}


def _take_type(output: Output, at: Span, findings: Findings) -> None:
    """Give an output its schema's type, which the prompt, the lint and the obvious spellings go by."""
    kind = output.schema.get("type") if isinstance(output.schema, dict) else None
    type_ = _OUTPUT_TYPES.get(kind) if isinstance(kind, str) else None
    if type_ and output.type not in (None, type_):
        findings.error(at, RULE, f"no value is both of `type: {output.type}` and of this schema's type, `{kind}`")
    elif type_:
        output.type = type_
