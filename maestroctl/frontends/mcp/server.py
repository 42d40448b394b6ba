"""JSON-RPC, one message a line, in both eras of the protocol.

An older client opens with `initialize`. A newer one has no handshake, and names its version in every request. All
that the server keeps between messages is the forms that a person has open, and whether an older client can show one.
"""

from __future__ import annotations

import re
import secrets
import sys
from typing import BinaryIO

from maestroctl import __version__
from maestroctl.errors import did_you_mean
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.mcp import calls, elicitation, tools
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.verbs import setup
from maestroctl.verbs.answering import Answer
from maestroctl.verbs.context import Context

STATELESS = ["2026-07-28"]
WITH_HANDSHAKE = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
NOT_JSON, BAD_REQUEST, NO_METHOD, BAD_PARAMS, BUG, BAD_VERSION = -32700, -32600, -32601, -32602, -32603, -32022
MAX_MESSAGE_BYTES = 16 * 2**20
MAX_OPEN_FORMS = 32  # a newer client never says that it has given one up

_ID = rb'"id"\s*:\s*(-?\d{1,30}|"[\w.:-]*")'
_PLAIN_FIELD = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_AT_THE_START = re.compile(rb"\s*\{(?:%s,)*\s*%s" % (_PLAIN_FIELD, _ID))
_ID_AT_THE_END = re.compile(rb",\s*%s\s*(?:,%s)*\}\s*\Z" % (_ID, _PLAIN_FIELD))
_META = "io.modelcontextprotocol/"
_ELICIT, _FORM = "elicitation/create", "gate"
_IDENTITY = {"name": "maestro", "version": __version__}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
_ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": """\
Maestro's engine decides what happens next in a workflow run. Drive a run only when the person asks for it.
`begin` takes all their words, and starts or resumes one; if it refuses, put its question to them. It and each \
answering tool return the next action, so do not call `next` between steps. Set `terse` wherever a tool has it.
An action's `reply` names the tool that answers it, and its arguments. Put the answer where `-` stands.
- run_agent, run_agents: give each `prompt`, unchanged, to a fresh subagent, once for each `claim`. Send the JSON \
object that ends its reply to `complete`, or call `fail`. If you have no subagents, set `serial` and do it yourself.
- run_lead: do what `prompt` says yourself, then `complete`.
- run_script: run its `command` in your shell. That prints the next action.
- ask_*: ask the person, and wait. Never answer for them, and never take an empty reply as a choice. Show a gate's \
whole `prompt` and each option's description. If an option's `via` lacks `relayed`, call `answer`: the host then asks.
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
    server = Server(context)
    while line := sys.stdin.buffer.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            response = _refuse_too_long(line, sys.stdin.buffer)
        else:
            response = line.strip() and server.respond_to_line(line)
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


def _response(to: Json, **outcome: Json) -> Json:
    return {"jsonrpc": "2.0", "id": to, **outcome}


def _object(fields: dict[str, Json], key: str) -> dict[str, Json]:
    value = fields.get(key)
    if not isinstance(value, (dict, type(None))):
        raise ProtocolError(BAD_PARAMS, f"`{key}` must be an object")
    return value or {}


def _stateless(result: dict[str, Json], kind: str = "complete") -> dict[str, Json]:
    return {**result, "resultType": kind, "_meta": {_META + "serverInfo": _IDENTITY}}


def _tool_result(outcome: calls.Outcome) -> dict[str, Json]:
    return {"content": [{"type": "text", "text": text} for text in outcome.texts], "isError": outcome.failed}


class Server:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.has_forms = False  # by an older client's handshake
        self.open: dict[str, tuple[elicitation.Call, Json]] = {}  # by form: its call, and an older client's id for that

    def respond_to_line(self, line: bytes) -> Json:
        try:
            message = jsontext.parse(line.decode("utf-8-sig").lstrip())
        except ValueError as error:
            return _response(None, error=ProtocolError(NOT_JSON, f"the message cannot be read: {error}").error)
        if message and isinstance(message, list):  # 2025-03-26 has batches
            return [response for item in message if (response := self._respond(item))]
        return self._respond(message)

    def _respond(self, message: Json) -> Json:
        """What to send in turn, if anything."""
        fields = message if isinstance(message, dict) else {}
        method, number = fields.get("method"), fields.get("id") if type(fields.get("id")) in (int, str) else None
        if isinstance(method, str) and "id" not in fields:
            return self._cancel(fields.get("params")) if method == "notifications/cancelled" else None
        try:
            if "result" in fields or "error" in fields:
                call, number = self.open.pop(str(number), (None, None))
                return None if call is None or number is None else self._go_on(call, fields.get("result"), number)
            if number is None or not isinstance(method, str):
                raise ProtocolError(BAD_REQUEST, "a request is an object with an `id` and a `method`")
            return self._in_its_era(number, method, _object(fields, "params"))
        except ProtocolError as fault:
            return _response(number, error=fault.error)
        except Exception as error:  # one request must not cost the client its server
            bug = ProtocolError(BUG, f"a bug in maestroctl: {type(error).__name__}: {error}")
            return _response(number, error=bug.error)

    def _in_its_era(self, number: Json, method: str, params: dict[str, Json]) -> Json:
        meta, supported = _object(params, "_meta"), [*STATELESS, *WITH_HANDSHAKE]
        version = meta.get(_META + "protocolVersion")
        if version is not None and version not in supported:
            raise ProtocolError(
                BAD_VERSION, "unsupported protocol version", data={"supported": supported, "requested": version}
            )
        if method == "tools/call" and params.get("name") == Answer.NAME:
            if version in STATELESS:
                return _response(number, result=self._round_trip(params, meta))
            return self._go_on(
                elicitation.Call(self.context, _object(params, "arguments"), meta, self.has_forms), None, number
            )
        result = self._result(method, params)
        if version in STATELESS or method == "server/discover":
            result = _stateless(result if method == "tools/call" else {**result, **_UNCACHED})
        return _response(number, result=result)

    def _result(self, method: str, params: dict[str, Json]) -> dict[str, Json]:
        if method == "initialize":
            asked, self.has_forms = params.get("protocolVersion"), elicitation.is_offered(params.get("capabilities"))
            version = asked if asked in WITH_HANDSHAKE else WITH_HANDSHAKE[0]
            return {"protocolVersion": version, "serverInfo": _IDENTITY, **_ABOUT}
        if method == "server/discover":
            return {"supportedVersions": [*STATELESS, *WITH_HANDSHAKE], **_ABOUT}
        if method == "ping":
            return {}
        if method == "tools/list":
            return {"tools": [tools.describe(name, verb) for name, verb in tools.offered().items()]}
        if method != "tools/call":
            raise ProtocolError(NO_METHOD, f"there is no method `{method[:60]}`")
        name, offered = str(params.get("name")), tools.offered()
        if name not in offered:
            raise ProtocolError(BAD_PARAMS, f"there is no tool `{name[:60]}`{did_you_mean(name, offered)}")
        return _tool_result(
            calls.call(self.context, offered[name], _object(params, "arguments"), _object(params, "_meta"))
        )

    def _go_on(self, call: elicitation.Call, result: Json, number: Json) -> Json:
        """An older client gets a form as a request. Other calls are served while it is open."""
        if isinstance(step := call.go_on(result), calls.Outcome):
            return _response(number, result=_tool_result(step))
        return {"jsonrpc": "2.0", "id": self._keep_open(call, number), "method": _ELICIT, "params": step}

    def _round_trip(self, params: dict[str, Json], meta: dict[str, Json]) -> dict[str, Json]:
        """A newer client gets a form as a result, and calls again. An answer to no open form counts for nothing."""
        arguments, result = _object(params, "arguments"), _object(params, "inputResponses").get(_FORM)
        call, _ = self.open.pop(str(params.get("requestState")), (None, None))
        if call is None or call.arguments != arguments:
            has_forms = elicitation.is_offered(meta.get(_META + "clientCapabilities"))
            call, result = elicitation.Call(self.context, arguments, meta, has_forms), None
        if isinstance(step := call.go_on(result), calls.Outcome):
            return _stateless(_tool_result(step))
        asked = {_FORM: {"method": _ELICIT, "params": {"mode": "form", **step}}}
        return _stateless({"inputRequests": asked, "requestState": self._keep_open(call, None)}, "input_required")

    def _keep_open(self, call: elicitation.Call, number: Json) -> str:
        if len(self.open) >= MAX_OPEN_FORMS:
            del self.open[next(iter(self.open))]
        name = secrets.token_hex(16)
        self.open[name] = call, number
        return name

    def _cancel(self, params: Json) -> Json:
        """A call that the client has given up, as at its timeout, takes its form with it."""
        given_up = params.get("requestId") if isinstance(params, dict) else None
        for name, (_, number) in self.open.items():
            if number is not None and number == given_up:
                del self.open[name]
                return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": name}}
        return None
