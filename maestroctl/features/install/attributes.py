"""The lines of a .gitattributes that are our business, read and edited as a settings file is: by pattern."""

from __future__ import annotations

from typing import Sequence

from maestroctl.features.install.manifest import Entry
from maestroctl.record import Json

FILE = ".gitattributes"


def keep_lf(path: str) -> Entry:
    """The line that keeps git from converting a script's line ends, after which no shell runs it."""
    return Entry(file=FILE, keys=[f"/{path}"], value="text eol=lf")


def generated(pattern: str, *more: str) -> Entry:
    """The line that has a code host fold these files in a pull request."""
    return Entry(file=FILE, keys=[f"/{pattern}"], value=" ".join(["linguist-generated", *more]))


def load(text: str) -> dict[str, str]:
    return {words[0]: " ".join(words[1:]) for line in text.split("\n") if (words := _rule(line))}


def put(text: str, keys: Sequence[str | int], value: Json) -> str:
    """Add a line at the end, since a later line wins over an earlier one."""
    text = drop(text, keys)
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    return f"{text}{keys[0]} {value}{newline}"


def drop(text: str, keys: Sequence[str | int]) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if _rule(line)[:1] != [keys[0]])


def _rule(line: str) -> list[str]:
    """A line's pattern and attributes, if it sets a line end or is about `.maestro/`."""
    words = line.split()
    return words if line.startswith("/.maestro/") or any(word.startswith("eol=") for word in words[1:]) else []
