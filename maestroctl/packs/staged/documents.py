"""The spec and the plan, as files."""

from __future__ import annotations

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import CheckFailed
from maestroctl.packs.staged import plan
from maestroctl.record import Json
from maestroctl.syntax import file_text, jsontext, yaml

SPEC, PLAN = "spec.md", "plan.json"


def criteria(file: str) -> list[str]:
    """Raises CheckFailed if the spec has none."""
    if ids := list(dict.fromkeys(plan.criteria_in(_text(file)))):
        return ids
    raise CheckFailed(f"{file} has no acceptance criteria", hint="List each as `- AC-01: text`.")


def data(file: str) -> Json:
    try:
        return jsontext.decode(_text(file))
    except ValueError as error:
        raise CheckFailed(f"{file} is not JSON: {error}") from None


def _text(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CheckFailed(f"{file} is over the limit of 8 MB")
        return yaml.normalize(file_text(data))
    except ValueError as error:
        raise CheckFailed(f"{file}: {error}") from None
    except OSError as error:
        raise CheckFailed(f"{file} cannot be read: {error.strerror}") from None
