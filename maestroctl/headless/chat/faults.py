"""Why no reply came. Each service has its own words for that, and they are put into HTTP's here."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from maestroctl.record import Json
from maestroctl.syntax.values import as_number, as_text, dig

FORBIDDEN, OVERFLOW, BROKEN = 403, 413, 500
_NAME_FIELDS = ("metadata.error_type", "error_type", "code", "status", "type")
_PAUSE_FIELDS = (
    "retry_after",
    "availability.retry_after",
    "metadata.retry_after",
    "metadata.retry_after_seconds",
    "metadata.headers.Retry-After",
)
_EXACT_NAMES = {  # these say more than the number that they come with
    "insufficient_quota": 402,
    "content_filter": FORBIDDEN,
    "content_policy_violation": FORBIDDEN,
    "refusal": FORBIDDEN,
    "context_length_exceeded": OVERFLOW,
    "exceed_context_size_error": OVERFLOW,
    "payload_too_large": OVERFLOW,
    "request_too_large": OVERFLOW,
}
_BROAD_NAMES = {  # for errors that have no number
    "invalid_prompt": 400,
    "invalid_request": 400,
    "invalid_request_error": 400,
    "string_too_long": 400,
    "token_limit_exceeded": 400,
    "authentication": 401,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "payment_required": 402,
    "permission_denied": FORBIDDEN,
    "permission_error": FORBIDDEN,
    "model_not_found": 404,
    "not_found": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 503,
    "provider_overloaded": 503,
    "provider_unavailable": 503,
}
_OVERFLOW_WORDS = re.compile(
    r"(maximum|exceed\w*|than) [\w' ]{0,30}context (length|size|window|limit)"
    r"|context (length|size|window) [\w ]{0,12}exceed"
    r"|(prompt|input) is too long|maximum prompt length|input token count|request too large",
    re.IGNORECASE,
)


class EndpointError(Exception):
    """No whole reply came. `status` is HTTP's word for why, if there is one."""

    def __init__(self, text: str, status: int | None = None, retry_after: str | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after

    @property
    def may_pass(self) -> bool:
        """Whether the same request may do better later. A 402 that names a pause is about requests in flight."""
        if self.status == 402:
            return self.retry_after is not None
        return self.status is None or self.status in (408, 429) or self.status >= BROKEN


class Empty(EndpointError):
    def __init__(self) -> None:
        super().__init__("its reply was empty", BROKEN)


def of_response(status: int, reason: str, body: bytes) -> EndpointError:
    """The fault of a response that is no success."""
    error: Json = body.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        document = json.loads(error)
        error = dig(document, ["error"]) or dig(document, ["0", "error"]) or document
    return EndpointError(f"HTTP {status}: {_words(error) or reason}", _status(error, status), _retry_after(error))


def of_error(error: Json, chunk: Json) -> EndpointError:
    """The fault that a chunk of a 200 reports."""
    return EndpointError(f"it reported an error: {_words(error)}", _status(error), _retry_after(error, chunk))


def is_length_limit(error: Json) -> bool:
    """Whether it says only what the finish reason `length` does."""
    return "max_tokens_exceeded" in _fields(error, _NAME_FIELDS)


def _fields(error: Json, paths: tuple[str, ...]) -> list[str]:
    """The text of those that it has."""
    return [text for path in paths if (text := as_text(dig(error, path.split("."))))]


def _words(error: Json) -> str:
    """A router adds the words of the service behind it, or the test that no provider has passed."""
    more = _fields(error, ("metadata.raw", "metadata.failed_routing_step"))
    return " ".join([as_text(dig(error, ["message"]) or error), *more]).strip()


def _retry_after(*holders: Json) -> str | None:
    return next((text for holder in holders for text in _fields(holder, _PAUSE_FIELDS)), None)


def _status(error: Json, of_http: int | None = None) -> int:
    names = _fields(error, _NAME_FIELDS)
    exact = [_EXACT_NAMES[name] for name in names if name in _EXACT_NAMES]
    numbers = [int(number) for number in map(as_number, names) if number and 400 <= number < 600]
    broad = [_BROAD_NAMES[name] for name in names if name in _BROAD_NAMES]
    status = next(filter(None, [*exact, of_http, *numbers, *broad]), BROKEN)
    if status not in (401, 402, FORBIDDEN) and _OVERFLOW_WORDS.search(_words(error)):
        return OVERFLOW
    return status
