"""What a host tells a hook on stdin, and how it takes an answer. Claude Code and Codex share one form."""

from __future__ import annotations

import os
import sys

from maestroctl.frontends.cli import terminal
from maestroctl.syntax import jsontext
from maestroctl.system.project import Project
from maestroctl.system.project.assets import LAUNCHER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.record import Json

ENGINE = ["python3", LAUNCHER]
MCP_PREFIX = "mcp__maestro__"
MAX_EVENT_BYTES = 16 * 2**20


class Event:
    def __init__(self, project: Project, fields: dict[str, Json]) -> None:
        self.project = project
        self.fields = fields
        self.from_cursor = "conversation_id" in fields  # also when it runs a hook from Claude Code's settings
        self.conversation: str = fields.get("conversation_id") or fields.get("session_id") or ""

    def keep_going(self, reason: str) -> Json:
        return {"followup_message": reason} if self.from_cursor else {"decision": "block", "reason": reason}

    def deny(self, reason: str) -> Json:
        if self.from_cursor:
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}


def answer(root: str, decide: Callable[[Event], Json]) -> None:
    """Silence leaves the host to do as it would have, and is also the answer to any error."""
    try:
        with open(0, "rb", closefd=False) as stdin:
            data = stdin.read(MAX_EVENT_BYTES + 1)
        if len(data) > MAX_EVENT_BYTES:
            return terminal.tell("maestroctl: the hook did nothing, since its input is over the limit of 16 MB")
        fields = jsontext.read(data.decode(errors="replace").lstrip("\ufeff \r\n"))
        if reply := decide(Event(Project(os.path.realpath(root)), fields)):
            terminal.write_as_is(jsontext.encode(reply))
    except Exception:
        if os.environ.get("MAESTRO_DEBUG"):
            sys.excepthook(*sys.exc_info())
