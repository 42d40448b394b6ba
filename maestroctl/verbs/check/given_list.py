"""The list that a checking verb is given, in a JSON file or on stdin."""

from __future__ import annotations

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import CheckFailed
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import dig
from maestroctl.verbs.registry import Verb


def named(path: str | None) -> str:
    return path or "the text on stdin"


def read_list(verb: Verb, path: str | None, key: str, of: str) -> list[Json]:
    """The document if it is a list, or else the list under its key, which may have dots."""
    document = _read(verb, path)
    items = dig(document, key.split(".")) if isinstance(document, dict) else document
    if not isinstance(items, list):
        raise CheckFailed(f"{named(path)} must be a list of {of}, or have one under `{key}`")
    return items


def _read(verb: Verb, path: str | None) -> Json:
    what = named(path)
    try:
        with open(path or 0, "rb", closefd=bool(path)) as file:
            if file.isatty():
                raise verb.misuse(f"{verb.NAME} needs a file, or the JSON on stdin")
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CheckFailed(f"{what} is over the limit of 8 MB")
        return jsontext.decode(data.decode("utf-8-sig"))
    except OSError as error:
        raise CheckFailed(f"{what} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise CheckFailed(f"{what} is not JSON: {error}") from None
