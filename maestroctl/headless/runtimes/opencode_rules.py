"""OpenCode's permissions. It allows nearly everything unless told otherwise, so a session is told to ask.

`--allow` then answers those requests, and so can never undo a `deny` of the person's own.
"""

from __future__ import annotations

from fnmatch import fnmatchcase

from maestroctl.headless.driver.contract import ALL
from maestroctl.headless.runtimes.grants import EXEC, FETCH, READ, WRITE, Grants
from maestroctl.record import Json

_OUTSIDE = "external_directory"
_READERS = ("read", "glob", "grep", "list", "lsp")
_UNASKED = (*_READERS, "edit", "skill", "todowrite", "invalid")
_NEVER = ("question", "plan_enter", "plan_exit", "task")  # a subagent would inherit no `ask`
_NAMES = {"bash": EXEC, "edit": WRITE, "webfetch": FETCH, "websearch": FETCH, **dict.fromkeys(_READERS, READ)}


def for_session(own: list[Json], writes: bool, maestro_folder: str) -> list[Json]:
    """`own` are the agent's rules: OpenCode's defaults, and then the person's. The last rule that matches counts."""
    rules = [_rule("*", "ask"), *(_rule(name, "allow") for name in _UNASKED)]
    for rule in own[own[:1] == [_rule("*", "allow")] :]:
        rules.append(rule)
        if not writes and rule["action"] == "allow" and fnmatchcase("bash", rule["permission"]):
            rules.append(_rule("bash", "ask", rule["pattern"]))
    denied = _NEVER if writes else (*_NEVER, "edit")
    return [*rules, _rule(_OUTSIDE, "allow", f"{maestro_folder}/*"), *(_rule(name, "deny") for name in denied)]


def _rule(permission: str, action: str, pattern: str = "*") -> Json:
    return {"permission": permission, "pattern": pattern, "action": action}


def cure(permission: str, tool: str) -> str:
    """The name for --allow that covers a request which this tool has made."""
    if permission == _OUTSIDE:
        return _NAMES[tool] if tool in ("bash", *_READERS) else ALL
    is_mcp = permission == tool and "_" in tool
    return _NAMES.get(permission) or (tool.replace("_", "__", 1) if is_mcp else ALL)


def is_granted(grants: Grants, request: Json, tool: str) -> bool:
    permission = request["permission"]
    if permission == "bash" and grants.is_plain_git(request["metadata"].get("command", "")):
        return True
    is_named = any(permission == name.replace("__", "_") for name in grants.mcp_tools())
    return is_named or grants.has(cure(permission, tool))
