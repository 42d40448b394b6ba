"""Hold an artifact's file to its `schema`."""

from __future__ import annotations

import os

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.core.workflow.types import check_schema
from maestroctl.record import Json
from maestroctl.syntax import file_text, jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, redaction
from maestroctl.system.project import Project


def check_artifact(project: Project, path: str, schema: Json) -> None:
    """Raises Unusable unless the file fits. It is read as YAML if its name says so, and else as JSON."""
    what, file = f"the artifact {path}", project.path(path)
    if not os.path.isfile(file) or os.path.getsize(file) > MAX_FILE_BYTES:
        raise Unusable(f"{what} has a schema, so it must be a file of at most 8 MB")
    value = _value(what, files.read_bytes(file) or b"", is_yaml=path.endswith((".yaml", ".yml")))
    try:
        check_schema(schema, value, what)
    except Unusable:  # a message that quotes only the start of a secret could not be redacted
        check_schema(schema, redaction.Secrets().redact_json(value), what)
        raise Unusable(f"{what} does not fit its schema, at a value that holds a secret") from None


def _value(what: str, data: bytes, *, is_yaml: bool) -> Json:
    if is_yaml:
        from maestroctl.syntax import yaml

        try:
            jsontext.check(value := yaml.load(file_text(data)))
        except ValueError as error:
            raise Unusable(f"{what} is not YAML: {error}") from None
        return value
    try:
        return jsontext.decode(file_text(data))
    except ValueError as error:
        raise Unusable(f"{what} is not JSON: {error}") from None
