"""The client's side of the Model Context Protocol, as far as tools go."""

from __future__ import annotations

import itertools
import json
import subprocess
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Callable, Mapping

from maestroctl import __version__
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.record import Json
from maestroctl.syntax import without_escapes
from maestroctl.syntax.values import as_text, clip, dig, show
from maestroctl.system import logs, redaction
from maestroctl.system.processes.tree import ProcessTree

_NO_METHOD = {"code": -32601, "message": "this client has no such method"}
_LINGER = 1.0  # seconds, for the last words of a program that has ended or closed its stdout
VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_MAX_PAGES = 100


class NoAnswer(Exception):
    """The text follows the server's name in a sentence."""


class ErrorAnswer(NoAnswer):
    """The server has answered, with an error."""


class Connection:
    """JSON-RPC with a program, one message a line. Any thread may ask, and none waits beyond its timeout."""

    def __init__(self, processes: ProcessTree, argv: list[str], cwd: str, env: Mapping[str, str]) -> None:
        """Start the server. Raises OSError."""
        self._processes = processes.part()
        pipe = subprocess.PIPE
        self._child = self._processes.start(argv, cwd, env, stdin=pipe, stdout=pipe, stderr=pipe)
        self._numbers = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[Json]] = {}
        self._outbox: SimpleQueue[bytes] = SimpleQueue()  # a program that does not read must hold up no caller
        self._stderr = b""
        self._death = ""
        _begin(self._write, self._child.stdin)
        _begin(self._watch, [_begin(self._read, self._child.stdout), _begin(self._read_stderr, self._child.stderr)])

    def ask(self, method: str, params: dict[str, Json], timeout: float) -> dict[str, Json]:
        """Send a request, and wait for its result. Raises NoAnswer."""
        number = next(self._numbers)
        inbox = self._waiting[number] = SimpleQueue()
        try:
            if self._death:  # checked only now, so that a death at any moment is either seen here or sent to the inbox
                raise NoAnswer(self._death)
            self._send(id=number, method=method, params=params)
            return _result(method, inbox.get(timeout=timeout))
        except Empty:
            if method != "initialize":
                self.notify("notifications/cancelled", requestId=number, reason="timed out")
            raise NoAnswer(f"did not answer `{method}` within {timeout:g} s") from None
        finally:
            del self._waiting[number]

    def notify(self, method: str, **params: Json) -> None:
        self._send(method=method, params=params)

    def close(self) -> None:
        self._processes.end()

    def _send(self, **message: Json) -> None:
        self._outbox.put(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _write(self, stdin: IO[bytes]) -> None:
        with suppress(OSError), stdin:
            while line := self._outbox.get():
                stdin.write(line)
                stdin.flush()

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout:
            while line := stdout.readline(MAX_FILE_BYTES):
                if len(line) == MAX_FILE_BYTES:
                    self._fail_all("sent a message over the limit of 8 MB")
                    while line and not line.endswith(b"\n"):
                        line = stdout.readline(MAX_FILE_BYTES)
                else:
                    self._take(_message(line))
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_LINGER)
        self.close()

    def _take(self, message: dict[str, Json]) -> None:
        number, method = message.get("id"), message.get("method")
        if method and number is not None:
            self._send(id=number, **({"result": {}} if method == "ping" else {"error": _NO_METHOD}))
        elif message.keys() & {"result", "error"} and type(number) is int and (inbox := self._waiting.get(number)):
            inbox.put(message)

    def _read_stderr(self, stderr: IO[bytes]) -> None:
        with stderr:
            while line := stderr.readline(logs.TAIL_BYTES):
                self._stderr = (self._stderr + line)[-2 * logs.TAIL_BYTES :]

    def _watch(self, readers: list[threading.Thread]) -> None:
        """What the program has started may hold its pipes, so their end is no sign of its own."""
        code = self._child.wait()
        self.close()
        for reader in readers:
            reader.join(_LINGER)
        said = redaction.redact(without_escapes(self._stderr.decode(errors="replace")))[-logs.TAIL_BYTES :]
        last = [line.strip() for line in said.splitlines() if line.strip()][-5:]
        self._death = f"has exited with {code if code >= 0 else 128 - code}" + (f": {' | '.join(last)}" if last else "")
        self._fail_all(self._death)
        self._outbox.put(b"")

    def _fail_all(self, cause: str) -> None:
        for inbox in self._waiting.copy().values():
            inbox.put(NoAnswer(cause))


def _begin(work: Callable[[Json], None], argument: Json) -> threading.Thread:
    thread = threading.Thread(target=work, args=[argument], daemon=True)
    thread.start()
    return thread


def _message(line: bytes) -> dict[str, Json]:
    """Servers do print banners and logs, even with no newline before a message. For those it is empty."""
    try:
        message: dict[str, Json] = json.loads(line[line.index(b"{") :].decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return message if "jsonrpc" in message else {}


def _result(method: str, reply: Json) -> dict[str, Json]:
    if isinstance(reply, NoAnswer):
        raise reply
    if error := reply.get("error"):
        words = clip(redaction.redact(as_text(dig(error, ["message"]) or error)), 2000)
        raise ErrorAnswer(f"refused `{method}`: {words}")
    if not isinstance(result := reply.get("result"), dict):
        raise NoAnswer(f"answered `{method}` with no result")
    return result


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
