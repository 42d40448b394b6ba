"""Keep the secrets of the environment, and of the project's `.env` files, out of what is recorded or shown.

Each is replaced by `[NAME]`, the name of its variable. `next` and `complete` load this, so it does without `re`.
"""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import one_line
from maestroctl.system import secret_values
from maestroctl.system.project.workers import STARTED_BY
from maestroctl.system.redactor import Redactor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping

    from maestroctl.system import dotenv
else:
    dotenv = Deferred("system.dotenv")


MAX_QUOTED = 400
_UNRESERVED = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"


class Secrets(Redactor):
    """The secrets of this process's environment and its project's `.env` files.

    A step adds `more` variables, and the files from its `folder` up to the root.
    """

    def __init__(self, more: Mapping[str, str] | None = None, folder: str | None = None) -> None:
        variables = [*os.environ.copy().items(), *(more or {}).items()]
        roots = (more or {}).get(STARTED_BY) or os.environ.get(STARTED_BY, "")
        for each in _folders(roots.splitlines(), folder):
            for path in _env_files(each):
                variables += dotenv.settings_in(path)
        found = sorted(secret_values.among(list({*variables})), reverse=True)
        names = {spelling: name for name, secret in found for spelling in _spellings(secret)}
        super().__init__(names)


def _folders(roots: list[str], folder: str | None) -> set[str]:
    """The roots, and the way from the innermost to a step's folder."""
    found = set(roots)
    if folder:
        folder = os.path.normpath(os.path.join(*roots[-1:], folder))
        found.add(folder)
        while roots and (folder := os.path.dirname(folder)).startswith(f"{roots[-1]}/") and folder != "/":
            found.add(folder)
    return found


def is_env_file(name: str) -> bool:
    """Whether this is the name of `.env`, `.env.local` or the like."""
    return name == ".env" or name.startswith(".env.")


def _env_files(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in filter(is_env_file, os.listdir(folder))]
    except OSError:
        return []


def redact(text: str) -> str:
    return Secrets().redact(text)


def recordable(text: str) -> str:
    """Redacted, and fit to be written as UTF-8."""
    return redact(text).encode(errors="replace").decode()


def quoted(words: str) -> str:
    """Fit words to one line of a message. They are redacted first, since a secret that was cut in two could not be."""
    return one_line(redact(words), MAX_QUOTED)


def _spellings(secret: str) -> set[str]:
    """A secret as it stands, inside a JSON string, and inside a URL."""
    data = secret.encode(errors="surrogateescape")
    if not data.translate(None, _UNRESERVED):
        return {secret}
    escaped = jsontext.encode(secret)[1:-1]
    in_ascii = "".join(char if char.isascii() else _unicode_escape(char) for char in escaped)
    in_url = "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in data)
    return {secret, escaped, in_ascii, in_ascii.replace("/", "\\/"), in_url, in_url.replace("%2F", "/")}


def _unicode_escape(char: str) -> str:
    digits = char.encode("utf-16-be", errors="surrogatepass").hex()
    return "".join(f"\\u{digits[at : at + 4]}" for at in range(0, len(digits), 4))
