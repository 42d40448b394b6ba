"""Tell which variables hold secrets, and which parts of their values those are."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

SECRET, NOT_SECRET = "MAESTRO_SECRET", "MAESTRO_NOT_SECRET"  # each lists variables, and overrules the guess
_SHORTEST = 8  # anything shorter turns up in innocent text
_LONG = 16  # from here on, a word or a number does not

_ANYWHERE = ("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "APIKEY", "API_KEY", "PRIVATE_KEY")
_ANY_WORD = frozenset(("TOKEN", "AUTHTOKEN", "CREDENTIAL", "CREDENTIALS"))
_LATER_WORD = frozenset(("PASS", "PAT", "PWD"))
_LAST_WORD = frozenset(("KEY", "AUTH", "PASS", "PAT"))
# Last words that say where or how a secret is kept, and keys that open nothing.
_POINTERS = frozenset(
    ("FILE", "PATH", "DIR", "NAME", "ARN", "BACKEND", "PROVIDER", "REGION", "TYPE", "ALGORITHM", "TTL", "EXPIRY")
)
_ADDRESSES = frozenset(("URL", "URI", "ENDPOINT", "HOST", "ID", "ISSUER", "AUDIENCE", "HELPER"))
_LOOKUP_KEYS = frozenset(
    ("CACHE", "IDEMPOTENCY", "ISSUE", "OBJECT", "PARTITION", "PRIMARY", "PROJECT", "PUBLIC", "SORT", "TICKET")
)
_SETTINGS = ("password=", "token=", "secret=", "key=")  # in a connection string, a query or a list of options

_harmless: set[tuple[str, str]] = set()  # variables that have been judged. A call asks again for each script and event.


def is_secret(name: str) -> bool:
    """Whether a variable of this process is declared a secret, or else is named like one."""
    if name in _words(os.environ.get(SECRET, ""), ","):
        return True
    return name not in (SECRET, NOT_SECRET, *_words(os.environ.get(NOT_SECRET, ""), ",")) and _is_named_so(name)


def among(variables: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each secret in the values of these variables, after the name of its own."""
    secret, innocent = (
        {word for name, value in variables if name == listing for word in _words(value, ",")}
        for listing in (SECRET, NOT_SECRET)
    )
    innocent = {SECRET, NOT_SECRET, *innocent} - secret
    for name, value in variables:
        if name in innocent or (name not in secret and (name, value) in _harmless):
            continue
        found = list(_secrets_in(name, value.strip(), is_declared=name in secret))
        if not found:
            _harmless.add((name, value))
        yield from ((name, each) for each in found)


def _is_named_so(name: str) -> bool:
    words = _words_of_a_name(name)
    if words[-1] in _LAST_WORD or any(map(name.upper().__contains__, _ANYWHERE)):
        return True
    return words[-1] not in _ADDRESSES and not (_ANY_WORD.isdisjoint(words) and _LATER_WORD.isdisjoint(words[1:]))


def _words_of_a_name(name: str) -> list[str]:
    return name.upper().rstrip("0123456789").split("_")


def _secrets_in(name: str, value: str, *, is_declared: bool) -> Iterator[str]:
    if len(value) < _SHORTEST:
        return
    if "://" in value and "@" in value:
        yield from _logins(value)
    if "://" in value and "WEBHOOK" in name.upper():
        yield from _keys_in_a_path(value)
    if "=" in value and any(map(value.lower().__contains__, _SETTINGS)):
        for setting in _words(value, "?&;,"):
            key, _, given = setting.partition("=")
            if _is_held_in_secret(key.replace("-", "_").replace(".", "_"), given):
                yield given
    if is_declared or _is_held_in_secret(name, value):
        yield value
        # A key of many lines may be printed indented or in part, and `Bearer X` as X alone.
        words = _words(value.replace("\\n", " "), ",")
        yield from (word for word in words if len(word) >= _LONG and _looks_random(word))


def _is_held_in_secret(name: str, value: str) -> bool:
    words = _words_of_a_name(name)
    if words[-1] in _POINTERS:
        return False
    if "KEY" in words and words[words.index("KEY") - 1] in _LOOKUP_KEYS:
        return False
    if not _is_named_so(name):  # as STRIPE_KEY_LIVE, but also KEY_PREFIX
        return "KEY" in words and words[-1] not in _ADDRESSES and _looks_generated(value)
    if words[-1] == "KEY" and _ANY_WORD.isdisjoint(words) and _names_something(name, value):
        return False
    return not _is_commonplace(value) and not _is_path(value)


def _names_something(name: str, value: str) -> bool:
    """Whether a key is a ticket's, as SHOP-1234, or a stored file's, as builds/app-1.2.zip."""
    if any(map(name.upper().__contains__, _ANYWHERE)):
        return False
    project, _, number = value.partition("-")
    is_a_ticket = project.isalpha() and project.isupper() and number.isdigit() and len(number) < _SHORTEST
    extension = value.rpartition(".")[2]
    is_a_file = "/" in value and ":" not in value and extension.isalnum() and extension.islower() and len(extension) < 8
    return is_a_ticket or is_a_file


def _looks_generated(value: str) -> bool:
    has_both = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= _LONG and has_both and "." not in value and not _is_path(value)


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


def _keys_in_a_path(url: str) -> Iterator[str]:
    """The random parts of a webhook's address, which are all that it takes to post there."""
    for part in _words(url.partition("://")[2], "/?&=")[1:]:
        if any(len(word) >= _LONG and _looks_random(word) and not word.isdigit() for word in _words(part, "-_.")):
            yield part


def _words(value: str, separators: str) -> list[str]:
    return value.translate(dict.fromkeys(map(ord, separators + "\"'"), " ")).split()


def _percent_decoded(text: str) -> str:
    first, *rest = text.encode(errors="surrogateescape").split(b"%")
    try:
        return b"".join([first, *(bytes.fromhex(part[:2].decode()) + part[2:] for part in rest)]).decode()
    except ValueError:
        return text
