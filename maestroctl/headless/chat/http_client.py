"""HTTP that another thread can hang up. It follows no redirect, and takes no status for an error."""

from __future__ import annotations

import http.client
import ipaddress
import socket
import threading
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Callable, Iterator
from urllib.parse import urlsplit

from maestroctl import __version__
from maestroctl.system.processes.tree import Ended

FAULTS = (OSError, http.client.HTTPException)


def is_web_address(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and " " not in url and "@" not in parts.netloc
        return is_plain and parts.scheme in ("http", "https") and parts.port != 0 and bool(_host(url).encode("idna"))
    return False


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(_host(url)).is_loopback
    return _host(url) == "localhost"


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


def cause(fault: Exception) -> str:
    if isinstance(fault, http.client.IncompleteRead):
        return "the answer was cut off"
    reason = getattr(fault, "reason", None)
    inner = reason if isinstance(reason, Exception) else fault
    return getattr(inner, "strerror", None) or str(inner) or type(inner).__name__


class CancellableHttp:
    """An HTTP client that another thread can hang up.

    It carries one request at a time. Once it is hung up, everything on it raises Ended.
    """

    def __init__(self) -> None:
        self._hung_up = threading.Event()
        self._socket: socket.socket | None = None

    def hang_up(self) -> None:
        self._hung_up.set()
        with suppress(OSError):
            if held := self._socket:
                held.shutdown(socket.SHUT_RDWR)

    def check(self) -> None:
        if self._hung_up.is_set():
            raise Ended

    def pause(self, seconds: float) -> None:
        self._hung_up.wait(seconds)
        self.check()

    @contextmanager
    def open(
        self, url: str, headers: dict[str, str], body: bytes | None, patience: float
    ) -> Iterator[http.client.HTTPResponse]:
        """`patience` is the longest silence, in seconds. Raises one of FAULTS."""
        request = urllib.request.Request(url, body, {"User-Agent": f"maestroctl/{__version__}", **headers})
        with ExitStack() as stack:
            stack.callback(self.check)
            opener = urllib.request.OpenerDirector()
            opener.add_handler(urllib.request.ProxyHandler({} if is_loopback(url) else None))
            opener.add_handler(urllib.request.UnknownHandler())
            opener.add_handler(_Handler(partial(self._hold, stack)))
            yield stack.enter_context(opener.open(request, timeout=patience))

    def _hold(self, stack: ExitStack, connected: socket.socket) -> None:
        """A copy, since the reader may close its own at any time, and one with TLS is not for two threads."""
        self._socket = stack.enter_context(socket.fromfd(connected.fileno(), connected.family, connected.type))
        self.check()


class _Handler(urllib.request.AbstractHTTPHandler):
    def __init__(self, hold: Callable[[socket.socket], None]) -> None:
        super().__init__()
        self.hold = hold

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        kind: Any = http.client.HTTPSConnection if request.type == "https" else http.client.HTTPConnection
        hold = self.hold

        class Held(kind):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                hold(self.sock)

        return self.do_open(Held, request)

    https_open = http_open
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_
