"""The text that a script or a check reads. It is filled in when it is needed, so that no ledger stores it."""

from __future__ import annotations

from maestroctl.core.run.locations import StepLocation
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import Command, State
from maestroctl.core.workflow.model import MAX_FILE_BYTES, Script
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable, render_value
from maestroctl.syntax.values import as_text


def text_for(state: State, location: StepLocation, command: Command) -> str:
    """A command's `stdin`: text as it is, and any other value as JSON. Raises Unusable."""
    values, size = Values.at(state, location), 0
    values.look_from(command.cwd, judging=None if isinstance(location.node, Script) else location.path)

    def measured(keys: list[str]) -> Json:
        nonlocal size
        value = values(keys)
        size += len(as_text(value).encode())
        if size > MAX_FILE_BYTES:
            raise Unusable("its `stdin` would be over the limit of 8 MB. Have long text written to a file")
        return value

    value = render_value(command.stdin, measured)
    if value is None:
        raise Unusable(f"`stdin` needs {command.stdin}, which is missing")
    return as_text(value)
