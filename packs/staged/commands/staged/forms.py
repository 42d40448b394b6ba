"""Hold a plan or an agent's reply against the pack's schemas, and refuse it with each fault's path."""

from __future__ import annotations

import json
from itertools import islice
from pathlib import Path
from typing import Iterable, Iterator

from maestroctl import api
from maestroctl.api import CheckFailed, Fault, Json

MAX_FAULTS = 1000  # that are reported at once


def plan_faults(data: Json) -> Iterator[Fault]:
    return api.find_faults(_schema("staged-plan.schema.json"), data)


def check_reply(kind: str, reply: Json, what: str = "the reply") -> None:
    """Raise CheckFailed unless the reply fits `kind`, a definition in schemas/replies.json."""
    refuse(api.find_faults({**_schema("replies.json"), "$ref": f"#/$defs/{kind}"}, reply), what)


def refuse(found: Iterable[Fault], what: str) -> None:
    if lines := list(map(str, islice(found, MAX_FAULTS))):
        raise CheckFailed(f"{what} is refused", lines)


def declared(names: Iterable[str], data: Json) -> dict[str, Json]:
    """Pick the named fields of a checked object. Null counts as left out."""
    return {name: data[name] for name in names if data.get(name) is not None}


def _schema(name: str) -> Json:
    return json.loads(Path(api.pack_dir(), "schemas", name).read_bytes())
