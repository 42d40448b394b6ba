"""The client's side of the Model Context Protocol, as far as tools go."""

from __future__ import annotations

from maestroctl import __version__
from maestroctl.headless.plugins.connection import Connection, ErrorAnswer, NoAnswer
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, dig, show

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_MAX_PAGES = 100


class Client:
    """Each method raises NoAnswer."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout

    def greet(self) -> bool:
        """Whether the server has tools."""
        we = {"name": "maestro", "version": __version__}
        about = self._ask("initialize", protocolVersion=VERSIONS[0], capabilities={}, clientInfo=we)
        if (version := about.get("protocolVersion")) not in VERSIONS:
            raise NoAnswer(f"speaks version {show(version)} of the protocol, and we know {', '.join(VERSIONS)}")
        self._connection.notify("notifications/initialized")
        return dig(about, ["capabilities", "tools"]) is not None

    def tools(self) -> list[dict[str, Json]]:
        """List the server's tools. Only a missing cursor ends the list: an empty one is valid, and is followed.

        Some servers do mean the end by it. They then refuse it or begin again, and either shows that nothing is left.
        """
        found: dict[str, Json] = {}
        params: dict[str, Json] = {}
        for _ in range(_MAX_PAGES):
            follows_empty = params.get("cursor") == ""
            try:
                page = self._ask("tools/list", **params)
            except ErrorAnswer:
                if follows_empty:
                    return list(found.values())
                raise
            listed = page.get("tools")
            if not isinstance(listed, list) or not all(isinstance(dig(tool, ["name"]), str) for tool in listed):
                raise NoAnswer("answered `tools/list` with no list of named tools")
            is_stale = all(tool["name"] in found for tool in listed)
            found.update((tool["name"], tool) for tool in listed)
            cursor = page.get("nextCursor")
            if cursor is None or (follows_empty and is_stale and (listed or cursor == "")):
                return list(found.values())
            params = {"cursor": cursor}
        raise NoAnswer(f"lists more than {_MAX_PAGES} pages of tools")

    def call(self, name: str, arguments: dict[str, Json]) -> tuple[str, bool]:
        """The result as text, and whether the tool has failed."""
        result = self._ask("tools/call", name=name, arguments=arguments)
        content = result.get("content") or []
        text = "\n".join(map(_as_text, content if isinstance(content, list) else [content]))
        return text or as_text(result.get("structuredContent")), bool(result.get("isError"))

    def _ask(self, method: str, **params: Json) -> dict[str, Json]:
        return self._connection.ask(method, params, self._timeout)


def _as_text(block: Json) -> str:
    if not isinstance(block, dict):
        return as_text(block)
    inner = block["resource"] if isinstance(block.get("resource"), dict) else block
    if "text" in inner:
        return as_text(inner["text"])
    facts = (block.get("type"), inner.get("mimeType"), inner.get("uri"))
    return f"[not shown: {', '.join(as_text(fact) for fact in facts if fact)}]"
