"""The server. The page holds no secret; the token is in the printed address, after the `#` that no request carries."""

from __future__ import annotations

import gc
import hmac
import json
import os
import secrets
import signal
import socketserver
import traceback
import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import import_module
from threading import Thread

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Problem, Refused, Setup, Usage
from maestroctl.features.install import bundle
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.web import access
from maestroctl.frontends.web.calls import CALLS, WRITES, Given
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system.redaction import Secrets
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context

MAX_BODY = 2 * MAX_FILE_BYTES  # JSON's escapes make a file longer
TOKEN_HEADER = "X-Maestro-Token"
_ENTER = "/api/enter"  # gives the token, for a ticket or for the token itself
_VERBATIM = ("/api/open", "/api/shelf", "/api/related")  # give text to edit: what is saved must be what was there
_ANSWERING = ("answers", "inbox", "decision", "workflows", "related", "shelf", "runs", "stats", "knowledge")
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def ui(context: Context, verb: inspect.Ui) -> None:
    gc.set_threshold(700)  # Python's own, for a process that lives long
    try:
        server = UiServer(context, verb.port, access.of_this_process(verb.read_only))
    except (OSError, OverflowError) as error:
        raise Setup("no_port", f"cannot listen on port {verb.port}: {error}", "--port 0 takes any free one.") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server, suppress(KeyboardInterrupt):
        terminal.write(server.address)
        context.tell(f"Serving {context.project.root} to this machine only. Ctrl-C ends it.")
        if server.access.notice:
            context.tell(server.access.notice)
        if os.isatty(terminal.OUT) and not verb.no_open and _has_a_screen():
            Thread(target=webbrowser.open, args=[server.invite()], daemon=True).start()
        server.serve_forever()


def _has_a_screen() -> bool:
    """Whether there is a display. Without one, `webbrowser` would start a text browser in this terminal."""
    return os.uname().sysname == "Darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class UiServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(self, context: Context, port: int, access: access.Access) -> None:
        for module in _ANSWERING:
            import_module(f"maestroctl.frontends.web.{module}")
        self.context, self.access = context, access
        self.page = bundle.assemble()
        self.token = secrets.token_urlsafe(24)
        super().__init__(("127.0.0.1", port), _Request)
        port = self.server_address[1]
        self.hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.address = f"http://{self.hosts[0]}/#token={self.token}"
        self._tickets: dict[str, bool] = {}

    def invite(self) -> str:
        """An address that works once, for a browser's command line, which other users of the machine can read."""
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = True
        return self.address.replace(self.token, ticket)

    def accepts(self, secret: str, or_a_ticket: bool) -> bool:
        is_token = hmac.compare_digest(secret.encode(), self.token.encode())
        return is_token or (or_a_ticket and self._tickets.pop(secret, False))

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that has gone away is no news."""


class _Turned(Exception):
    """A request is turned away."""

    def __init__(self, status: HTTPStatus, message: str, code: str = "") -> None:
        self.status = status
        self.problem = Problem(code or status.name.lower(), message)


class _Request(BaseHTTPRequestHandler):
    server: UiServer
    timeout = 30

    def do_GET(self) -> None:
        try:
            self._admit(with_token=self.path.startswith("/api/"))
            if self.path.partition("?")[0] not in ("/", "/builder.html"):
                raise _Turned(HTTPStatus.NOT_FOUND, "there is only the page; calls are made with POST")
            self._send(HTTPStatus.OK, "text/html", self.server.page.html.encode())
        except _Turned as turned:
            self._refuse(turned.status, turned.problem)

    def do_POST(self) -> None:
        try:
            self._admit(with_token=True)
            self._send_json(HTTPStatus.OK, self._answer(self._given()))
        except _Turned as turned:
            self._refuse(turned.status, turned.problem)
        except Problem as problem:
            self._refuse(HTTPStatus.CONFLICT if isinstance(problem, Refused) else HTTPStatus.BAD_REQUEST, problem)
        except Exception as error:
            if os.environ.get("MAESTRO_DEBUG"):
                traceback.print_exc()
            code = "io_error" if isinstance(error, OSError) else "internal_error"
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, Problem(code, f"{type(error).__name__}: {error}"))

    def _answer(self, given: Given) -> Json:
        if self.path == _ENTER:
            return {"token": self.server.token}
        name, context = self.path[len("/api/") :] if self.path.startswith("/api/") else "", self.server.context
        if name == "access":
            answer = self.server.access._asdict()
        elif name in CALLS:
            answer = CALLS[name](context, given)
        elif name not in WRITES:
            raise _Turned(HTTPStatus.NOT_FOUND, "there is no such call")
        elif given.via is None:
            raise _Turned(HTTPStatus.FORBIDDEN, "this board was started with --read-only", "read_only")
        else:
            answer = WRITES[name](context.afresh(), given, given.via)
        return answer if self.path in _VERBATIM else Secrets().redact_json(answer)

    def _admit(self, with_token: bool) -> None:
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        if host not in self.server.hosts:
            raise _Turned(HTTPStatus.FORBIDDEN, f"this server answers only to {self.server.hosts[0]}")
        if origin not in (None, f"http://{host}"):
            raise _Turned(HTTPStatus.FORBIDDEN, "another site may not call this server")
        if with_token and not self.server.accepts(self.headers.get(TOKEN_HEADER, ""), self.path == _ENTER):
            raise _Turned(HTTPStatus.UNAUTHORIZED, "open the address that `maestroctl ui` has printed, with its token")

    def _given(self) -> Given:
        length = self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdigit()):
            raise _Turned(HTTPStatus.LENGTH_REQUIRED, "a call needs a Content-Length")
        if len(length) > 9 or int(length) > MAX_BODY:
            raise _Turned(HTTPStatus(413), "the request is over the limit of 16 MB")
        try:
            values = jsontext.decode(self.rfile.read(int(length)).decode())
        except ValueError as error:
            raise Usage("usage", f"the request is not JSON: {error}") from None
        return Given(values if isinstance(values, dict) else {}, self.server.access.via)

    def _refuse(self, status: HTTPStatus, problem: Problem) -> None:
        self._send_json(status, Secrets().redact_json(problem.as_reply(self.server.context.spell_out(problem.hint))))

    def _send_json(self, status: HTTPStatus, value: Json) -> None:
        self._send(status, "application/json", json.dumps(value).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        own["Content-Security-Policy"] = f"{self.server.page.policy}; frame-ancestors 'none'"
        for name, value in {**_HEADERS, **own}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
