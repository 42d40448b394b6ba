"""Rewrite the commands in a hint for the one who is to give them. A hint writes each as `maestroctl VERB ...`."""

from __future__ import annotations

import re

from maestroctl.verbs import registry

# One that goes on with a flag, as with --root, has been rewritten already.
_COMMAND = re.compile(r"`maestroctl ((?!--root )[^`\n]+)`")
_FLAG = re.compile(r" --([a-z][a-z-]*)(?: (?!--)(\S+))?")


def spelled(hint: str, program: str, kept_flags: list[str], *, as_tools: bool) -> str:
    """`kept_flags` go to each call that drives one run. With `as_tools`, what MCP offers is named as its tool."""

    def rewritten(match: re.Match[str]) -> str:
        words = match[1].split()
        verb = (registry.find(words[0]) or registry.find(" ".join(words[:2]))) if kept_flags or as_tools else None
        if verb and as_tools and (tool := _as_tool(verb, match[1])):
            return tool
        serves = verb and issubclass(verb, registry.Serving) and "--slug" in words and "--peek" not in words
        kept = [flag for flag in kept_flags if serves and flag.split()[0] not in words]
        return "`" + " ".join([program, match[1], *kept]) + "`"

    return _COMMAND.sub(rewritten, hint)


def _as_tool(verb: type[registry.Verb], command: str) -> str | None:
    """None if only a shell can give this command."""
    rest = command[len(verb.NAME) :]
    given = {name.replace("-", "_"): value or "true" for name, value in _FLAG.findall(rest)}
    offered = {name.rstrip("_") for name in verb.FIELDS if name not in verb.SHELL_ONLY}
    if not verb.MCP or _FLAG.sub("", rest) or given.keys() - offered:
        return None
    arguments = ", ".join(f"{name}: {value}" for name, value in given.items())
    return f"`{verb.tool_name()}` (the tool" + (f", with {arguments})" if given else ")")
