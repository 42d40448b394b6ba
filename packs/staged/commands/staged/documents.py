"""The spec and the plan, as files."""

from __future__ import annotations

from maestroctl import api
from maestroctl.api import CheckFailed
from staged import plan

SPEC, PLAN = "spec.md", "plan.json"


def criteria(file: str) -> list[str]:
    """List the ids of a spec's criteria. Raises CheckFailed if it has none."""
    if ids := list(dict.fromkeys(plan.criteria_in(api.read_text(file)))):
        return ids
    raise CheckFailed(f"{file} has no acceptance criteria", hint="List each as `- AC-01: text`.")
