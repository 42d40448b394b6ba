"""What `backlog` and `ship` both read from other runs."""

from __future__ import annotations

from pathlib import PurePath

from maestroctl.api import Json


def workflow_of(run: Json) -> str:
    """Its workflow's bare name, from a row of `runs` or from `status`. Empty if its ledger cannot be read."""
    return PurePath(run["workflow"] or "").stem.rpartition(":")[2]
