"""Find the secrets in the environment, and keep them out of what is recorded or shown.

Each is replaced by `[NAME]`, the name of its variable. `next` and `complete` load this, so it does without `re`.
"""

from __future__ import annotations

import os

from maestroctl.syntax import jsontext
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Container, Iterator, Mapping

    from maestroctl.record import Json

MAX_QUOTED = 400
_SHORTEST = 8  # anything shorter turns up in innocent text
_LONG = 16  # from here on, a word or a number does not

_ANYWHERE = ("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "APIKEY", "API_KEY", "PRIVATE_KEY")
_AT_THE_END = ("_KEY", "_TOKEN", "_AUTHTOKEN", "_CREDENTIAL", "_CREDENTIALS", "_PASS", "_PAT")
# Names that say where a secret is kept, and keys that open nothing.
_POINTERS = ("_FILE", "_PATH", "_DIR", "_NAME")
_LOOKUP_KEYS = (
    "CACHE",
    "IDEMPOTENCY",
    "ISSUE",
    "OBJECT",
    "PARTITION",
    "PRIMARY",
    "PROJECT",
    "PUBLIC",
    "SORT",
    "TICKET",
)
_INNOCENT_ENDS = (*_POINTERS, *(f"_{kind}_KEY" for kind in _LOOKUP_KEYS))
_SETTINGS = ("password=", "token=", "secret=", "key=")  # in a connection string, a query or a list of options
_UNRESERVED = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"


def is_secret(name: str) -> bool:
    """Whether a variable is named like a secret."""
    name = f"_{name.upper()}"
    return name.endswith(_AT_THE_END) or name == "_MYSQL_PWD" or any(map(name.__contains__, _ANYWHERE))


class Secrets:
    """The secrets of this process's environment, and of any more variables, such as a step's own."""

    def __init__(self, more: Mapping[str, str] | None = None) -> None:
        names = {
            spelling: name
            for name, value in sorted([*os.environ.copy().items(), *(more or {}).items()], reverse=True)
            if len(value) >= _SHORTEST
            for secret in _secrets_in(name, value.strip())
            for spelling in _spellings(secret)
        }
        self._names = sorted(names.items(), key=lambda row: -len(row[0]))  # a whole goes before its parts

    def found_in(self, text: str) -> str | None:
        """The name of a variable whose secret the text holds."""
        return next((name for spelling, name in self._names if spelling in text), None)

    def redact(self, text: str) -> str:
        for spelling, name in self._names:
            if spelling in text:
                text = text.replace(spelling, _stand_in(spelling, name))
        return text

    def redact_json(self, value: Json, spare: Container[str] = ()) -> Json:
        """Redact every text in a value, keys too. What lies under a key in `spare` stays as it is."""
        if not self._names:
            return value
        if isinstance(value, str):
            return self.redact(value)
        if isinstance(value, dict):
            return {self.redact(k): v if k in spare else self.redact_json(v, spare) for k, v in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.redact_json(item, spare) for item in value]
        if isinstance(value, int) and self.found_in(str(value)):
            return self.redact(str(value))
        return value

    def read_end(self, path: str, size: int) -> tuple[str, bool]:
        """About the last `size` bytes of a file, redacted, and whether more came before them."""
        reach = max(map(len, self._in_bytes()), default=0)
        with open(path, "rb") as file:
            skipped = max(os.fstat(file.fileno()).st_size - size, 0)
            file.seek(start := max(skipped - reach, 0))
            data = file.read(skipped - start + size)
        text = data[self._safe_cut(data, skipped - start) :].decode("utf-8-sig", errors="replace")
        return self.redact(text), skipped > 0

    def redact_so_far(self, data: bytes, *, is_all: bool = False) -> tuple[bytes, bytes]:
        """Split output that may go on: what can be passed on, redacted, and an end that may begin a secret."""
        if not self._names:
            return data, b""
        starts = [] if is_all else [_start_at_the_end(data, spelling) for spelling in self._in_bytes()]
        cut = self._safe_cut(data, min(starts, default=len(data)))
        return _encoded(self.redact(data[:cut].decode(errors="surrogateescape"))), data[cut:]

    def _in_bytes(self) -> list[bytes]:
        return [_encoded(spelling) for spelling, _ in self._names]

    def _safe_cut(self, data: bytes, at: int) -> int:
        """The offset `at`, or else the start of the secret that a cut there would split."""
        starts = (data.find(each, max(at - len(each) + 1, 0), at + len(each) - 1) for each in self._in_bytes())
        return min((start for start in starts if start >= 0), default=at)


class Stream:
    """Redacts output that comes in pieces, and passes it on to `write`."""

    def __init__(self, secrets: Secrets, write: Callable[[bytes], None]) -> None:
        self._secrets = secrets
        self._write = write
        self._held = b""

    def take(self, data: bytes) -> None:
        ready, self._held = self._secrets.redact_so_far(self._held + data)
        self._write(ready)

    def flush(self) -> None:
        ready, self._held = self._secrets.redact_so_far(self._held, is_all=True)
        self._write(ready)


def _start_at_the_end(data: bytes, spelling: bytes) -> int:
    """Where the data ends in a part of the spelling, or else its length."""
    at = data.find(spelling[:1], max(len(data) - len(spelling) + 1, 0))
    while at >= 0 and not spelling.startswith(data[at:]):
        at = data.find(spelling[:1], at + 1)
    return len(data) if at < 0 else at


def redact(text: str) -> str:
    return Secrets().redact(text)


def recordable(text: str) -> str:
    """Redacted, and fit to be written as UTF-8."""
    return redact(text).encode(errors="replace").decode()


def quoted(words: str) -> str:
    """For one line of a message. They are redacted first, since a secret that was cut in two could not be."""
    return clip(" ".join(redact(words).split()), MAX_QUOTED)


def _secrets_in(name: str, value: str) -> Iterator[str]:
    if "://" in value and "@" in value:
        yield from _logins(value)
    if "=" in value and any(map(value.lower().__contains__, _SETTINGS)):
        for setting in _words(value, "?&;,"):
            key, _, given = setting.partition("=")
            if _is_held_in_secret(key.replace("-", "_").replace(".", "_"), given):
                yield given
    if _is_held_in_secret(name, value):
        yield value
        # A key of many lines may be printed indented or in part, and `Bearer X` as X alone.
        words = _words(value.replace("\\n", " "), ",")
        yield from (word for word in words if len(word) >= _LONG and _looks_random(word))


def _is_held_in_secret(name: str, value: str) -> bool:
    if not is_secret(name) or f"_{name.upper()}".endswith(_INNOCENT_ENDS):
        return False
    return not _is_commonplace(value) and not _is_path(value)


def _is_commonplace(value: str) -> bool:
    """Whether innocent text may hold it too, as with POSTGRES_PASSWORD=postgres."""
    is_plain = value.isdigit() or (value.isascii() and value.isalpha() and value.islower())
    return len(value) < (_LONG if is_plain else _SHORTEST)


def _is_path(value: str) -> bool:
    """A key in base64 may begin with a slash too, but it has capitals, and no dot or underscore."""
    if value.startswith(("/", "~/", "./", "../")) and (value.islower() or "." in value or "_" in value):
        return True
    return "/" in value and os.path.exists(value)


def _looks_random(word: str) -> bool:
    has_digit_or_capital = any(char.isdigit() or char.isupper() for char in word)
    return has_digit_or_capital and "://" not in word and not _is_path(word)


def _logins(value: str) -> Iterator[str]:
    """The passwords of the URLs in a value, and the tokens that stand in place of a user."""
    for url in value.split("://")[1:]:
        login = url.partition("/")[0].partition(" ")[0].rpartition("@")[0]
        user, _, password = login.partition(":")
        if len(user) >= _LONG and _looks_random(user):
            yield user
        if not _is_commonplace(password):
            yield from (password, _percent_decoded(password))
        elif password and password != user:
            yield f":{password}@"


def _stand_in(spelling: str, name: str) -> str:
    if spelling.isdigit() or (spelling[0] == "{" and spelling[1:].lstrip().startswith('"')):
        return "[]"  # a script may print it as a value in its JSON, which must stay JSON
    return f":[{name}]@" if spelling[0] + spelling[-1] == ":@" else f"[{name}]"


def _words(value: str, separators: str) -> list[str]:
    return value.translate(dict.fromkeys(map(ord, separators + "\"'"), " ")).split()


def _spellings(secret: str) -> set[str]:
    """As it stands, inside a JSON string, and inside a URL."""
    data = _encoded(secret)
    if not data.translate(None, _UNRESERVED):
        return {secret}
    escaped = jsontext.encode(secret)[1:-1]
    in_ascii = "".join(char if char.isascii() else _unicode_escape(char) for char in escaped)
    in_url = "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in data)
    return {secret, escaped, in_ascii, in_ascii.replace("/", "\\/"), in_url, in_url.replace("%2F", "/")}


def _unicode_escape(char: str) -> str:
    digits = char.encode("utf-16-be", errors="surrogatepass").hex()
    return "".join(f"\\u{digits[at : at + 4]}" for at in range(0, len(digits), 4))


def _percent_decoded(text: str) -> str:
    first, *rest = _encoded(text).split(b"%")
    try:
        return b"".join([first, *(bytes.fromhex(part[:2].decode()) + part[2:] for part in rest)]).decode()
    except ValueError:
        return text


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
