"""Which calls may run. It goes by the tool and the path, and never by what a command seems to do."""

from __future__ import annotations

import json
from typing import Iterable

from maestroctl.headless.chat.tool import READ, Need, Tool, ToolError
from maestroctl.headless.driver.contract import ALL, Job, Option, SetAside
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import redaction


class Approvals:
    """One serves all of a runtime's workers, so `always` holds until the driver ends."""

    def __init__(self, allowed: Iterable[str]) -> None:
        self._allowed = set(allowed)

    def wait_for(self, tool: Tool, job: Job, given: dict[str, Json]) -> None:
        """Have a tool call approved, if it needs that.

        Raises ToolError if the person says no, and SetAside if there is none.
        """
        need = tool.need(job, given) if tool.need else _by_risk(tool, given)
        if need is None or self._allowed & {ALL, need.allow}:
            return
        options = [Option("yes", "Yes"), Option("no", "No")]
        if need.allow != ALL:
            options.append(Option("always", f"Always, as with --allow {need.allow}"))
        answer = job.callbacks.ask(f"May it {need.action}?\n{need.details}".rstrip("\n"), tuple(options))
        if answer is None:
            quoted = f" ({show(redaction.redact(need.details), 120)})" if need.is_brief else ""
            raise SetAside(f"wants to {need.action}{quoted}, which needs a person's approval or --allow {need.allow}")
        if answer == "always" and need.allow != ALL:
            self._allowed.add(need.allow)
        elif answer != "yes":
            raise ToolError("the person did not allow this call. Do not seek another way to do the same thing.")


def _by_risk(tool: Tool, given: dict[str, Json]) -> Need | None:
    details = json.dumps(given, indent=2, ensure_ascii=False)
    return None if tool.risk == READ else Need(tool.name, f"call `{tool.name}` (risk: {tool.risk})", details)
