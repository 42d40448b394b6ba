"""The chat-completions service: where it is, and how long to bear with it."""

from __future__ import annotations

import json
import os
import random
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from urllib.parse import urlsplit

from maestroctl.driver import keys
from maestroctl.driver.chat.line import FAULTS, Line, cause, is_loopback, is_web_address
from maestroctl.driver.chat.reply import Fault, Reply, complaint
from maestroctl.driver.contract import Desk, Unavailable, WorkerFailed
from maestroctl.record import Json
from maestroctl.syntax.values import as_number
from maestroctl.system import redaction

URL, KEY, MODEL = "LLM_BASE_URL", keys.MODEL_KEY, "LLM_MODEL"
DEFAULT_URL = "https://openrouter.ai/api/v1"
PAUSES = (1, 2, 4, 8, 16)  # seconds before each further try
LONGEST_PAUSE = 120
PATIENCE = 300  # seconds of silence
_ABOUT_THE_REQUEST = (400, 413, 422)
_CURES = {401: f"Check {KEY}.", 402: "Add credit to the key's account.", 403: f"Check {KEY}, and what it may use."}


class Endpoint:
    def __init__(self) -> None:
        base, self._key, self.model = (os.environ.get(name, "").strip() for name in (URL, KEY, MODEL))
        self.hides_cost = False
        base = base or DEFAULT_URL
        if not is_web_address(base):
            raise Unavailable(f"{URL} is not a plain http or https address", f"Set it like this: {DEFAULT_URL}")
        parts = urlsplit(base)
        self.name = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._url = f"{self.name}/chat/completions" + f"?{parts.query}" * bool(parts.query)
        if not self._key and not is_loopback(base):
            hint = f"Set {KEY} and {MODEL}. For a service other than OpenRouter, set {URL} too."
            raise Unavailable(f"the runtime `chat` has no key for {self.name}: {KEY} is not set", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise Unavailable(f"{KEY} has a character that no key has", "Copy the key again.")

    def ask(self, request: dict[str, Json], line: Line, desk: Desk) -> Reply:
        body = json.dumps({**request, "stream": True, "stream_options": {"include_usage": True}}).encode()
        tries = count(1)
        while True:
            reply = Reply()
            try:
                self._post(body, line, reply)
                self.hides_cost = as_number(reply.usage.get("cost")) is None
                return reply
            except Fault as fault:
                said = f"{self.name}: {redaction.quoted(str(fault))}"
                if fault.status and fault.status not in (408, 429) and fault.status < 500:
                    raise _refusal(said, fault.status, request) from None
                seconds = _pause(said, fault, next(tries))
            finally:
                if reply.usage or reply.finish:
                    _charge(desk, reply.usage)
            desk.tell("notice", f"{said} (trying again in {seconds:.0f} s)")
            line.pause(seconds)

    def _post(self, body: bytes, line: Line, reply: Reply) -> None:
        headers = {"Content-Type": "application/json", "Accept": "text/event-stream, application/json"}
        headers.update({"Authorization": f"Bearer {self._key}"} if self._key else {})
        try:
            with line.open(self._url, headers, body, PATIENCE) as response:
                status, moved = response.status, response.getheader("Location")
                if status >= 300:
                    words = f"it redirects to {moved}, where the key is not sent" if moved else complaint(response)
                    raise Fault(f"HTTP {status}: {words or response.reason}", status, response.getheader("Retry-After"))
                reply.read(response)
        except FAULTS as fault:
            if isinstance(getattr(fault, "reason", None), ssl.SSLCertVerificationError):
                hint = f"Check {URL}. SSL_CERT_FILE can name your own authority's certificate."
                raise Unavailable(f"{self.name}: {cause(fault)}", hint) from None
            raise Fault(f"the connection failed: {cause(fault)}") from None


def _refusal(said: str, status: int, request: Json) -> Exception:
    """Once the model has spoken, the settings are right, and a fresh conversation may do better."""
    if status in _ABOUT_THE_REQUEST and any(message["role"] == "assistant" for message in request["messages"]):
        return WorkerFailed(said)
    cure = f"Check {URL} and the model's name. The model must support tools"
    return Unavailable(
        said, _CURES.get(status, cure + ", and the step's effort" * ("reasoning_effort" in request) + ".")
    )


def _pause(said: str, fault: Fault, tries: int) -> float:
    """Raises Unavailable if no further try is to be made."""
    if tries > len(PAUSES):
        raise Unavailable(f"{said} (tried {tries} times)", f"Go on when the service is back, or check {URL}.")
    asked = _seconds_until(fault.retry_after or "")
    if asked is None:
        return PAUSES[tries - 1] * random.uniform(1, 1.25)  # or workers that failed together would return together
    if asked > LONGEST_PAUSE:
        raise Unavailable(f"{said} (it asks for a pause of {asked:,.0f} s)", "Go on after that time.")
    return max(asked, 0)


def _seconds_until(retry_after: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) - time.time()
    return as_number(retry_after)


def _charge(desk: Desk, usage: Json) -> None:
    heard, said, cost = (as_number(usage.get(name)) for name in ("prompt_tokens", "completion_tokens", "cost"))
    desk.spend(int(max(heard or 0, 0)), int(max(said or 0, 0)), cost and max(cost, 0))
