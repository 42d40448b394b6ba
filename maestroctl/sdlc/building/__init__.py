"""What code decides from an approved design to a delivered branch.

Each stage leaves a record in the feature's folder that names exact commits, and the next stage compares it with git.
A record counts only while a ledger vouches for its bytes (`standing`), so writing one by hand proves nothing.
"""

from __future__ import annotations

from hashlib import sha256

from maestroctl.errors import Usage
from maestroctl.record import Json
from maestroctl.syntax import jsontext


def text_hash(data: bytes) -> str:
    """A checkout that converts line ends changes nothing."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def json_of(flag: str, text: str, kind: type = object) -> Json:
    """A value that a workflow has passed as an argument."""
    try:
        value = jsontext.decode(text)
    except ValueError as fault:
        raise Usage("usage", f"{flag} takes JSON: {fault}") from None
    if not isinstance(value, kind):
        raise Usage("usage", f"{flag} takes a JSON {'list' if kind is list else 'object'}")
    return value
