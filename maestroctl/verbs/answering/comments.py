"""A person's comments on lines, as part of the text of their choice. So any workflow's next prompt has them."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.syntax.values import clip

MAX_QUOTE = 400  # characters


class Comment(NamedTuple):
    file: str
    line: int | None  # from 1, or None for the whole file
    is_removed: bool  # then `line` counts in the file as it was before the change
    quote: str  # the line, as it was shown
    text: str


def joined(text: str, comments: list[Comment]) -> str:
    """The person's own text, and then their comments, in the order of the files and lines."""
    ordered = sorted(comments, key=lambda comment: (comment.file, comment.line or 0))
    return "\n\n".join(filter(None, [text.strip(), *map(_written, ordered)]))


def _written(comment: Comment) -> str:
    place = comment.file if comment.line is None else f"{comment.file}:{comment.line}"
    heading = f"On {place}" + (" (a removed line, by its old number):" if comment.is_removed else ":")
    quote = [f"> {line}" for line in clip(comment.quote.rstrip(), MAX_QUOTE).splitlines()]
    return "\n".join([heading, *quote, comment.text.strip()])
