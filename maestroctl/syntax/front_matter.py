"""Markdown that opens with YAML between two lines of dashes, as skills and roles do."""

from __future__ import annotations

import re

from maestroctl.record import Json
from maestroctl.syntax import file_text, yaml

_PARTS = re.compile(r"(\s*---[^\S\n]*\n)(.*?)^---[^\S\n]*$\n?(.*)", re.DOTALL | re.MULTILINE)


def read(data: bytes) -> tuple[dict[str, Json], str]:
    """The keys of the front matter, and the text after it. Raises ValueError."""
    opening, head, body = _split(data)
    keys = yaml.parse_typed("\n" * opening.count("\n") + head).data() or {}  # with the file's line numbers
    if not isinstance(keys, dict):
        raise ValueError("its front matter is not a mapping")
    return keys, body.strip()


def with_line(data: bytes, line: str) -> bytes:
    """The same file, with one more line at the end of its front matter."""
    _, head, body = _split(data)
    return f"---\n{head}{line}\n---\n{body}".encode()


def _split(data: bytes) -> tuple[str, str, str]:
    """The opening dashes, the YAML and the text. The first two are empty if there is no front matter."""
    text = yaml.normalize(file_text(data))
    if parts := _PARTS.match(text):
        return parts[1], parts[2], parts[3]
    if text.lstrip().startswith("---"):
        raise ValueError("its front matter has no closing `---`")
    return "", "", text
