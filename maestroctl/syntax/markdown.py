"""As much of Markdown as the packs' documents need. Code blocks and comments hold no structure."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s(.*)")
_CLOSING_HASHES = re.compile(r"\s#+$")
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->", re.DOTALL | re.MULTILINE)
_NUMBERING = re.compile(r"^\d+(\.\d+)*[.)]?\s+")
_FIELD = re.compile(r"\**([A-Za-z][A-Za-z ]{0,30}?)\**:\**(?:\s+(.*)|$)")
_BULLET = re.compile(r"( *)(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)")


class Line(NamedTuple):
    number: int
    text: str
    level: int = 0  # of a heading, whose `text` is then its title
    is_code: bool = False


class Section(NamedTuple):
    heading: Line
    body: list[Line]  # with its subsections

    @property
    def is_blank(self) -> bool:
        return not any(line.text.strip() for line in self.body if not line.level)


def lines(text: str) -> Iterator[Line]:
    fence = ""
    end = text.rfind("-->") + len("-->")  # or each comment that is left open would be searched to the end
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text[:end]) + text[end:]
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        mark = _FENCE.match(line)
        if fence or mark:
            closes = fence and line.strip().startswith(fence) and not line.strip().strip(fence[0])
            fence = "" if closes else fence or (mark[1] if mark else "")
            yield Line(number, line, is_code=True)
        elif heading := _HEADING.fullmatch(line):
            yield Line(number, _CLOSING_HASHES.sub("", heading[2].strip()).rstrip(), len(heading[1]))
        else:
            yield Line(number, line.expandtabs(4))


def sections(text: str) -> list[Section]:
    found: list[Section] = []
    around: list[Section] = []
    for line in lines(text):
        while line.level and around and around[-1].heading.level >= line.level:
            around.pop()
        for outer in around:
            outer.body.append(line)
        if line.level:
            found.append(Section(line, []))
            around.append(found[-1])
    return found


def section(text: str, title: str) -> Section | None:
    """The outermost one of this title, whatever its case, number or emphasis."""
    named = [each for each in sections(text) if _plain_title(each.heading.text) == _plain_title(title)]
    return min(named, key=lambda each: each.heading.level, default=None)


def _plain_title(title: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _NUMBERING.sub("", unadorned(title)).replace("&", " and ").lower()))


def unadorned(text: str) -> str:
    return re.sub(r"[*`]", "", text).strip()


def code_span(text: str) -> str:
    """One line of text as code, between more backticks than it has in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def bullet(line: Line) -> tuple[int, str] | None:
    """A list item's indent and text."""
    found = None if line.is_code or line.level else _BULLET.fullmatch(line.text)
    return (len(found[1]), found[2]) if found else None


def items(body: list[Line]) -> list[Line]:
    """The outermost list items, without their bullets."""
    found = [(line.number, *item) for line in body if (item := bullet(line))]
    outermost = min((indent for _, indent, _ in found), default=0)
    return [Line(number, text) for number, indent, text in found if indent < outermost + 2]


def fields(body: list[Line]) -> dict[str, str]:
    """Each `Name: text` with the lines that follow it, by its name in lower case."""
    found: dict[str, list[str]] = {"": []}
    name = ""
    for line in body:
        item = bullet(line)
        start = _FIELD.match(item[1] if item else line.text)
        if start and not line.is_code and not (item and item[0] and name):
            name = start[1].lower()
            found.setdefault(name, []).append(start[2] or "")
        else:
            found[name].append(line.text.strip())
    return {name: "\n".join(parts).strip() for name, parts in found.items()}
