"""JSON-RPC, one message a line, in both eras of the protocol.

An older client opens with `initialize`. A newer one has no handshake, and names its version in every request. The
server keeps nothing between messages, so it need not know which kind it has.
"""

from __future__ import annotations

import re
import sys
from typing import BinaryIO

from maestroctl import __version__
from maestroctl.errors import did_you_mean
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.mcp import calls, tools
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context

STATELESS = ["2026-07-28"]
WITH_HANDSHAKE = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
NOT_JSON, BAD_REQUEST, NO_METHOD, BAD_PARAMS, BUG, BAD_VERSION = -32700, -32600, -32601, -32602, -32603, -32022
MAX_MESSAGE_BYTES = 16 * 2**20

_ID = rb'"id"\s*:\s*(-?\d{1,30}|"[\w.:-]*")'
_PLAIN_FIELD = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_AT_THE_START = re.compile(rb"\s*\{(?:%s,)*\s*%s" % (_PLAIN_FIELD, _ID))
_ID_AT_THE_END = re.compile(rb",\s*%s\s*(?:,%s)*\}\s*\Z" % (_ID, _PLAIN_FIELD))
_META = "io.modelcontextprotocol/"
_IDENTITY = {"name": "maestro", "version": __version__}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
_ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": """\
Maestro's engine decides what happens next in a workflow run. Drive a run only when the person asks for it.
`init` starts or resumes one. It and each answering tool return the next action, so do not call `next` between steps.
An action's `reply` names the tool that answers it, and its arguments. Put the answer where `-` stands.
- run_agent, run_agents: give each `prompt`, unchanged, to a fresh subagent, once for each `claim`. Send the JSON \
object that ends its reply to `complete`, or call `fail`. If you have no subagents, set `serial` and do it yourself.
- run_lead: do what `prompt` says yourself, then `complete`.
- run_script: run its `command` in your shell. That prints the next action.
- ask_*: ask the person, and wait. Never answer for them, and never take an empty reply as a choice.
- wait: wait for a worker in `in_flight`.
- paused, done, failed: tell the person, and stop.
Never edit a run's state.yaml.""",
}


class ProtocolError(Exception):
    """An error of the protocol. What goes wrong in a tool is a result, which the model gets to read."""

    def __init__(self, code: int, message: str, **more: Json) -> None:
        self.error = {"code": code, "message": message, **more}


def serve(context: Context, verb: setup.Mcp) -> None:
    """Until stdin closes."""
    if sys.stdin.isatty():
        context.tell("This is a server for an MCP client to start. Ctrl-D ends it.")
    while line := sys.stdin.buffer.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            response = _refuse_too_long(line, sys.stdin.buffer)
        else:
            response = line.strip() and _respond_to_line(context, line)
        if response:
            terminal.write_as_is(jsontext.encode(response))  # the engine has redacted its replies


def _refuse_too_long(start: bytes, rest: BinaryIO) -> Json:
    """Drop the rest of the line. Its id is looked for at both ends, or the client would wait for ever."""
    end = start[-1000:]
    while not end.endswith(b"\n") and (more := rest.readline(2**20)):
        end = (end + more)[-1000:]
    found = _ID_AT_THE_START.match(start[:1000]) or _ID_AT_THE_END.search(end)
    number = found and (found[1][1:-1].decode() if found[1].startswith(b'"') else int(found[1]))
    fault = ProtocolError(
        BAD_REQUEST, "the message is over the limit of 16 MB, so nothing was done; put long text in a file"
    )
    return _response(number, error=fault.error)


def _respond_to_line(context: Context, line: bytes) -> Json:
    try:
        message = jsontext.parse(line.decode("utf-8-sig").lstrip())
    except ValueError as error:
        return _response(None, error=ProtocolError(NOT_JSON, f"the message cannot be read: {error}").error)
    if message and isinstance(message, list):  # 2025-03-26 has batches
        return [response for item in message if (response := _respond(context, item))]
    return _respond(context, message)


def _response(to: Json, **outcome: Json) -> Json:
    return {"jsonrpc": "2.0", "id": to, **outcome}


def _respond(context: Context, message: Json) -> Json:
    """The response to a message. None for a notification, or for a response."""
    fields = message if isinstance(message, dict) else {}
    method, number = fields.get("method"), fields.get("id") if type(fields.get("id")) in (int, str) else None
    if (isinstance(method, str) and "id" not in fields) or "result" in fields or "error" in fields:
        return None
    try:
        if number is None or not isinstance(method, str):
            raise ProtocolError(BAD_REQUEST, "a request is an object with an `id` and a `method`")
        return _response(number, result=_in_its_era(context, method, _object(fields, "params")))
    except ProtocolError as fault:
        return _response(number, error=fault.error)
    except Exception as error:  # one request must not cost the client its server
        return _response(
            number, error=ProtocolError(BUG, f"a bug in maestroctl: {type(error).__name__}: {error}").error
        )


def _object(fields: dict[str, Json], key: str) -> dict[str, Json]:
    value = fields.get(key)
    if not isinstance(value, (dict, type(None))):
        raise ProtocolError(BAD_PARAMS, f"`{key}` must be an object")
    return value or {}


def _in_its_era(context: Context, method: str, params: dict[str, Json]) -> Json:
    version = _object(params, "_meta").get(_META + "protocolVersion")
    supported = [*STATELESS, *WITH_HANDSHAKE]
    if version is not None and version not in supported:
        raise ProtocolError(
            BAD_VERSION, "unsupported protocol version", data={"supported": supported, "requested": version}
        )
    result = _result(context, method, params)
    if version in STATELESS or method == "server/discover":
        caching = {} if method == "tools/call" else _UNCACHED
        return {**result, **caching, "resultType": "complete", "_meta": {_META + "serverInfo": _IDENTITY}}
    return result


def _result(context: Context, method: str, params: dict[str, Json]) -> dict[str, Json]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in WITH_HANDSHAKE else WITH_HANDSHAKE[0],
            "serverInfo": _IDENTITY,
            **_ABOUT,
        }
    if method == "server/discover":
        return {"supportedVersions": [*STATELESS, *WITH_HANDSHAKE], **_ABOUT}
    if method == "ping":
        return {}
    if method == "tools/list":
        return {"tools": [tools.describe(name, verb) for name, verb in tools.offered().items()]}
    if method == "tools/call":
        return _call(context, str(params.get("name")), _object(params, "arguments"), _object(params, "_meta"))
    raise ProtocolError(NO_METHOD, f"there is no method `{method[:60]}`")


def _call(context: Context, name: str, arguments: dict[str, Json], meta: dict[str, Json]) -> dict[str, Json]:
    offered = tools.offered()
    if name not in offered:
        raise ProtocolError(BAD_PARAMS, f"there is no tool `{name[:60]}`{did_you_mean(name, offered)}")
    outcome = calls.call(context, offered[name], arguments, meta)
    return {"content": [{"type": "text", "text": text} for text in outcome.texts], "isError": outcome.failed}
