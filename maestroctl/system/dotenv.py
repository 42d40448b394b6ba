"""Read a `.env` file, only to learn the secrets that a script may load from it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_SAMPLES = ("example", "sample", "template", "dist", "defaults", "schema")
_MAX_BYTES = 2**20


def settings_in(path: str) -> Iterator[tuple[str, str]]:
    """The names and values in such a file. A sample has none, and nor has one that cannot be read."""
    if path.endswith(_SAMPLES) or not os.path.isfile(path):  # a password manager may have put a pipe there
        return
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            text = file.read(_MAX_BYTES)
    except OSError:
        return
    yield from _settings(text.lstrip("\ufeff") + "\n")


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Loaders differ on escapes and comments, so a value is given in each way that it may be read."""
    at = 0
    while (end := text.find("\n", at)) >= 0:
        head, equals, rest = text[at:end].partition("=")
        words, value, at = head.split(), rest.lstrip(), end + 1
        if not (equals and words) or words[:-1] not in ([], ["export"]) or words[0].startswith("#"):
            continue
        start = end - len(value)
        if value.startswith(("'", '"', "`")) and (closing := _closing_quote(text, start)) >= 0:
            value, at = text[start + 1 : closing], text.find("\n", closing) + 1
            readings = {value, "\\".join(map(_unescaped, value.split("\\\\")))}
        else:
            readings = {value.partition(" #")[0].strip(), value.partition("#")[0].strip()}
        yield from ((words[-1], each) for each in readings if not _is_a_reference(each))


def _closing_quote(text: str, opening: int) -> int:
    at = text.find(text[opening], opening + 1)
    while at >= 0 and text[at - 1] == "\\" and text[at - 2] != "\\":
        at = text.find(text[opening], at + 1)
    return at


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace('\\"', '"').replace("\\$", "$")


def _is_a_reference(value: str) -> bool:
    return value.startswith("${") or (value.startswith("$") and value[1:].isidentifier() and value.isupper())
