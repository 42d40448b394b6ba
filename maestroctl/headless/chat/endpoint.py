"""The chat-completions service: where it is, what it holds, how long to bear with it, and whose fault a refusal is."""

from __future__ import annotations

import json
import math
import os
import random
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPResponse
from urllib.parse import urlsplit

from maestroctl.headless.chat import faults
from maestroctl.headless.chat.faults import BROKEN, FORBIDDEN, OVERFLOW, Empty, EndpointError
from maestroctl.headless.chat.http_client import FAULTS, CancellableHttp, cause, is_loopback, is_web_address
from maestroctl.headless.chat.reply import Reply
from maestroctl.headless.driver import keys
from maestroctl.headless.driver.contract import SetAside, Unavailable, WorkerCallbacks
from maestroctl.record import Json
from maestroctl.syntax.values import as_number
from maestroctl.system import redaction

_FULL = 0.8  # of the room. The rest is for the reply, and for the error of the estimate.
URL, KEY, MODEL, CONTEXT = "LLM_BASE_URL", keys.MODEL_KEY, "LLM_MODEL", "LLM_CONTEXT"
DEFAULT_URL = "https://openrouter.ai/api/v1"
DEFAULT_CONTEXT, LEAST_CONTEXT = 128_000, 1000  # tokens
PAUSES = (1, 2, 4, 8, 16)  # seconds before each further try
LONGEST_PAUSE = 120
PATIENCE = 300  # seconds of silence
_MAYBE_THE_CONVERSATION = (400, FORBIDDEN, 404, OVERFLOW, 422, 451)
_TRIAL = [{"role": "user", "content": "Reply with the one word OK."}]
_CURES = {
    401: f"Check {KEY}.",
    402: "Add credit to the key's account.",
    FORBIDDEN: f"Check {KEY}, and what it may use.",
    OVERFLOW: "The tools alone do not fit. Give the model a larger context, or choose another.",
}


class Window:
    """How much the model's context can take.

    It counts in the bytes of a request, and learns from the service how many of them make a token.
    """

    def __init__(self, tokens: int) -> None:
        self._tokens = tokens
        self._bytes_per_token = 3.0
        self._least_refused = math.inf

    def measure(self, size: int, tokens: float) -> None:
        """Learn from a request that was taken. A service that cuts it in silence counts too few tokens."""
        if tokens > 0:
            self._bytes_per_token = min(max(size / tokens, 1), 5)

    def overflowed(self, size: int) -> None:
        self._least_refused = min(self._least_refused, size)

    def room(self, taken: int) -> float:
        """What is left beside `taken` bytes. There is always some, so that the service judges a long task."""
        whole = min(self._tokens * self._bytes_per_token, self._least_refused)
        return max(whole - taken, whole / 8) * _FULL


class Refusal(EndpointError):
    """The service will not take this conversation. The text is fit to be shown."""


class Endpoint:
    def __init__(self) -> None:
        base, self._key, self.model = (os.environ.get(name, "").strip() for name in (URL, KEY, MODEL))
        self.hides_cost = False
        base = base or DEFAULT_URL
        if not is_web_address(base):
            raise Unavailable(f"{URL} is not a plain http or https address", f"Set it like this: {DEFAULT_URL}")
        parts = urlsplit(base)
        self.name = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._url = f"{self.name}/chat/completions" + (f"?{parts.query}" if parts.query else "")
        if not self._key and not is_loopback(base):
            hint = f"Set {KEY} and {MODEL}. For a service other than OpenRouter, set {URL} too."
            raise Unavailable(f"the runtime `chat` has no key for {self.name}: {KEY} is not set", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise Unavailable(f"{KEY} has a character that no key has", "Copy the key again.")
        self._context = _context_tokens()
        self._windows: dict[str | None, Window] = {}

    def window(self, model: str | None) -> Window:
        return self._windows.setdefault(model, Window(self._context))

    def post(self, request: dict[str, Json], http: CancellableHttp, reply: Reply) -> None:
        """Read the answer into `reply`. Raises EndpointError."""
        body = json.dumps({**request, "stream": True, "stream_options": {"include_usage": True}}).encode()
        headers = {"Content-Type": "application/json", "Accept": "text/event-stream, application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            with http.open(self._url, headers, body, PATIENCE) as response:
                _read(response, reply)
        except FAULTS as fault:
            if isinstance(getattr(fault, "reason", None), ssl.SSLCertVerificationError):
                hint = f"Check {URL}. SSL_CERT_FILE can name your own authority's certificate."
                raise Unavailable(f"{self.name}: {cause(fault)}", hint) from None
            raise EndpointError(f"the connection failed: {cause(fault)}") from None


class Caller:
    """One worker's use of the endpoint.

    The same status can mean bad settings or a refused conversation, and no two services word them alike. So the caller
    tries the same settings on a conversation of one harmless line.
    """

    def __init__(self, endpoint: Endpoint, http: CancellableHttp, callbacks: WorkerCallbacks) -> None:
        self._endpoint, self._http, self.callbacks = endpoint, http, callbacks

    def ask(self, request: dict[str, Json]) -> Reply:
        """Send a request, and read the model's reply. Raises Refusal, Unavailable or SetAside."""
        try:
            return self._ask_patiently(request)
        except EndpointError as fault:
            if fault.status == BROKEN:
                return self._ask_a_last_time(request, fault)
            if fault.status not in _MAYBE_THE_CONVERSATION:
                raise self._unavailable(fault, request) from None
            if fault.status != OVERFLOW:
                self.check_settings(request)
            raise Refusal(self._said(fault), fault.status) from None

    def check_settings(self, request: dict[str, Json]) -> None:
        """Try the request's settings on the service.

        Raises Unavailable if the service refuses the request whatever its conversation.
        """
        try:
            self._ask_patiently({**request, "messages": _TRIAL})
        except EndpointError as fault:
            raise self._unavailable(fault, request) from None

    def _ask_patiently(self, request: dict[str, Json]) -> Reply:
        for usual in PAUSES:
            try:
                return self._ask_once(request)
            except EndpointError as fault:
                if not fault.may_pass:
                    raise
                self._pause(fault, usual)
        return self._ask_once(request)

    def _ask_a_last_time(self, request: dict[str, Json], fault: EndpointError) -> Reply:
        """A service can break on one conversation for ever, and a model can have nothing to add to one."""
        try:
            self._ask_once({**request, "messages": _TRIAL})
        except EndpointError:
            raise self._unavailable(fault, request) from None
        try:
            return self._ask_once(request)
        except Empty:
            return Reply()
        except EndpointError as last:
            if last.status not in (BROKEN, *_MAYBE_THE_CONVERSATION):
                raise self._unavailable(last, request) from None
            raise Refusal(self._said(last), last.status) from None

    def _ask_once(self, request: dict[str, Json]) -> Reply:
        if self.callbacks.money_left() == 0:
            raise SetAside("needs more money than --max-cost has left")
        if self.callbacks.money_left() is not None and self._endpoint.hides_cost:
            raise SetAside("cannot be kept within --max-cost, since the service reports no cost")
        reply = Reply()
        try:
            self._endpoint.post(request, self._http, reply)
        finally:
            if reply.usage or reply.finish:
                self.callbacks.spend(reply.tokens("prompt_tokens"), reply.tokens("completion_tokens"), reply.cost())
        if reply.is_empty:
            raise Empty
        self._endpoint.hides_cost = reply.cost() is None
        return reply

    def _pause(self, fault: EndpointError, usual: float) -> None:
        seconds = _seconds_until(fault.retry_after or "")
        if seconds is None:
            seconds = usual * random.uniform(1, 1.25)  # or workers that failed together would return together
        if seconds > LONGEST_PAUSE:
            said = f"{self._said(fault)} (it asks for a pause of {seconds:,.0f} s)"
            raise Unavailable(said, "Go on after that time.") from None
        seconds = max(seconds, 0)
        self.callbacks.tell("notice", f"{self._said(fault)} (trying again in {seconds:.0f} s)")
        self._http.pause(seconds)

    def _said(self, fault: EndpointError) -> str:
        return f"{self._endpoint.name}: {redaction.quoted(str(fault))}"

    def _unavailable(self, fault: EndpointError, request: dict[str, Json]) -> Unavailable:
        if fault.may_pass:
            said = f"{self._said(fault)} (tried {len(PAUSES) + 1} times)"
            return Unavailable(said, f"Go on when the service is back, or check {URL}.")
        needs = "tools, and the step's effort" if "reasoning_effort" in request else "tools"
        cure = f"Check {URL} and the model's name. The model must support {needs}."
        return Unavailable(self._said(fault), _CURES.get(fault.status or 0, cure))


def _context_tokens() -> int:
    tokens = as_number(os.environ.get(CONTEXT, "").strip() or DEFAULT_CONTEXT)
    if not isinstance(tokens, int) or tokens < LEAST_CONTEXT:
        message = f"{CONTEXT} is not a whole number of tokens, from {LEAST_CONTEXT} up"
        raise Unavailable(message, f"Set it like this: {DEFAULT_CONTEXT}")
    return tokens


def _read(response: HTTPResponse, reply: Reply) -> None:
    try:
        if response.status < 300:
            reply.read(response)
        elif moved := response.getheader("Location"):
            message = f"HTTP {response.status}: it redirects to {moved}, where the key is not sent"
            raise EndpointError(message, response.status)
        else:
            raise faults.of_response(response.status, response.reason, response.read(2**16))
    except EndpointError as fault:
        fault.retry_after = response.getheader("Retry-After") or fault.retry_after
        raise


def _seconds_until(retry_after: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) - time.time()
    return as_number(retry_after)
