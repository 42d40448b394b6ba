"""One `opencode serve`, on loopback and behind a password. `http.client` knows of no proxy, so none sees that."""

from __future__ import annotations

import base64
import json
import re
import secrets
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from subprocess import PIPE, STDOUT
from typing import IO, Iterator
from urllib.parse import quote

from maestroctl.headless.driver.contract import WorkerFailed
from maestroctl.headless.runtimes.hosted import Hosted
from maestroctl.record import Json
from maestroctl.syntax import without_escapes

PASSWORD = "OPENCODE_SERVER_PASSWORD"
_LOOPBACK, _USER = "127.0.0.1", "opencode"
_TIME_TO_START = 120
_LINES_QUOTED = 4


class Rejected(WorkerFailed):
    def __init__(self, status: int, words: str) -> None:
        super().__init__(f"OpenCode's server answered with HTTP {status}: {words}")
        self.status = status
        self.words = words


class OpenCodeServer:
    def __init__(self, host: Hosted, env: dict[str, str]) -> None:
        """Start the server. It returns when the server listens. Raises Unavailable."""
        self._processes = host.processes.part()
        self._password = secrets.token_hex(24)
        self._port = 0
        self._first_lines: list[str] = []
        direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), _LOOPBACK]))  # for its plugins
        env = {**env, PASSWORD: self._password, "OPENCODE_SERVER_USERNAME": _USER}
        env.update(no_proxy=direct, NO_PROXY=direct)
        given = host.options.host_args
        port = [] if any(word.startswith("--port") for word in given) else ["--port=0"]  # not one from its settings
        argv = [host.program, "serve", f"--hostname={_LOOPBACK}", *port, *given]
        try:
            child = self._processes.start(argv, host.project.root, env, stdout=PIPE, stderr=STDOUT)
        except OSError as error:
            raise host.false_start(str(error)) from None
        self._child, settled = child, threading.Event()
        threading.Thread(target=self._read, args=[child.stdout, settled], daemon=True).start()
        settled.wait(_TIME_TO_START)
        if not self._port:
            self.end()
            raise host.false_start(" ".join(["its server never listened.", *self._first_lines]))

    def _read(self, stdout: IO[bytes], settled: threading.Event) -> None:
        with stdout:
            for line in stdout:
                if len(self._first_lines) < _LINES_QUOTED:
                    self._first_lines.append(without_escapes(self._text(line)))
                if not self._port and (address := re.search(rb"listening on http://\S+:(\d+)", line)):
                    self._port = int(address[1])
                    settled.set()
        settled.set()

    def is_running(self) -> bool:
        return self._child.poll() is None

    def end(self) -> None:
        self._processes.end()

    def call(self, method: str, path: str, folder: str, body: Json = None, timeout: float | None = None) -> Json:
        """`folder` chooses the project. Raises WorkerFailed."""
        with self._request(method, path, folder, body, timeout) as response:
            return json.loads(self._text(response.read()) or "null")

    @contextmanager
    def events(self, folder: str) -> Iterator[Iterator[Json]]:
        """The events of every session in the folder, from now on."""
        with self._request("GET", "/event", folder) as response:
            events = (json.loads(self._text(line[5:])) for line in response if line.startswith(b"data:"))
            next(events, None)  # it says that we are connected
            yield events

    @contextmanager
    def _request(
        self, method: str, path: str, folder: str, body: Json = None, timeout: float | None = None
    ) -> Iterator[HTTPResponse]:
        headers = {
            "Authorization": "Basic " + base64.b64encode(f"{_USER}:{self._password}".encode()).decode(),
            "Content-Type": "application/json",
            "X-OpenCode-Directory": quote(folder, errors="surrogateescape"),
        }
        try:
            with closing(HTTPConnection(_LOOPBACK, self._port, timeout)) as connection:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                with connection.getresponse() as response:
                    if response.status >= 300:
                        raise Rejected(response.status, self._text(response.read(2000)))
                    yield response
        except (OSError, HTTPException, json.JSONDecodeError) as error:
            raise WorkerFailed(f"the connection to OpenCode's server broke: {error}") from None

    def _text(self, data: bytes) -> str:
        return data.decode(errors="replace").replace(self._password, f"[{PASSWORD}]")
