"""Small JSON files that the engine leaves for itself, and can do without."""

from __future__ import annotations

import json

from maestroctl.record import Json
from maestroctl.system import files


def read_object(path: str) -> dict[str, Json]:
    """Read a JSON object from a file. Empty if it is missing or damaged, as after a merge conflict."""
    try:
        value = json.loads(files.read_bytes(path) or b"")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
