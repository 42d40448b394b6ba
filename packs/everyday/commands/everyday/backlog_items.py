"""A backlog's items, from what a person has typed or saved."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import CheckFailed, markdown

_ISSUE = r"(?:[\w.-]+/[\w.-]+#|#)?\d+|https?://\S+/(?:issues|pull)/\d+\S*"
_BULLET = r"(?:[-*+•\u2013]|\d+[.)])"
_BOX = re.compile(rf"(\s*)(?:{_BULLET}\s*)?\[\s*([^\]\s]?)\s*\](?![(\[:])(.*)")
_PLAIN = re.compile(rf"(\s*){_BULLET}\s+()(.*)")
_LINE = re.compile(r"(\s*)()(\S.*)")
_FORMS = "Give a list in lines or with semicolons, issue numbers, a Markdown checklist's path, or label:NAME."


class Item(NamedTuple):
    title: str  # or an issue's number or address
    detail: str = ""
    under: str = ""  # the headings and the entries that it stands under

    @property
    def is_issue(self) -> bool:
        return bool(re.fullmatch(_ISSUE, self.title))


def read(words: str) -> list[Item]:
    """Raises CheckFailed if the words are no list, or a list with nothing to do."""
    words = api.without_escapes(words).strip()
    path = os.path.join(api.root(), os.path.expanduser(words.lstrip("@")))
    if words.lower().startswith("label:"):
        label = words[len("label:") :].strip().strip("\"'")
        items = [Item(issue["url"]) for issue in api.call("forge", "issues", label=label)["issues"]]
        lack = f"no open issue has the label `{label}`"
    elif words and os.path.isfile(path):
        text = api.without_escapes(api.read_text(path))
        is_checklist, is_json = words.lower().endswith((".md", ".markdown")), words.lower().endswith(".json")
        items = list(_entries(text, _BOX)) if is_checklist else _of_json(text) if is_json else parse(text)
        lack = f"{words} has no unchecked item, such as `- [ ] Add a flag`" if is_checklist else f"{words} has no item"
    elif (
        re.fullmatch(r"\S+|.*\.(md|markdown|txt)", words) and parse(words) == [Item(words)] and not Item(words).is_issue
    ):
        raise CheckFailed(f"there is no file {api.clip(words, 200)} in the project's root", hint=_FORMS)
    else:
        items, lack = parse(words), "the list has nothing to do"
    if not items:
        raise CheckFailed(lack, hint=_FORMS)
    return list(dict.fromkeys(items))


def parse(text: str) -> list[Item]:
    fenced = re.fullmatch(r"```\w*\s*\n(.*)\n```", text.strip(), re.DOTALL)
    text = (fenced[1] if fenced else text).strip()
    if re.match(r'\[\s*(["{]|\d+\s*(,|\]$)|\]$)', text):
        return _of_json(text)
    lines = [line for line in markdown.lines(text) if line.text.strip() and not line.is_code]
    if len(lines) > 1:
        marks = (mark for mark in (_BOX, _PLAIN) if any(mark.fullmatch(line.text) for line in lines))
        return list(_entries(text, next(marks, _LINE)))
    if re.fullmatch(r"\[[^][;]*,[^][;]*\]", text):
        parts = text[1:-1].split(",")
    elif numbered := _numbered_in_a_line(text):
        parts = numbered
    else:
        parts = re.findall(r"(?:`[^`]*`|\([^()]*\)|[^;])+", text)
    return [item for part in parts for item in _of_one_line(part.strip())]


def _numbered_in_a_line(text: str) -> list[str]:
    """The entries of `Two things: 1. this 2. that`. A number that is out of turn is a part of its entry."""
    marks: list[re.Match[str]] = []
    for mark in re.finditer(r"(?<!\S)(\d+)[.)] ", text):
        if mark[1] == str(len(marks) + 1):
            marks.append(mark)
    if len(marks) < 2 or ";" in text[: marks[0].start()]:
        return []
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [text[mark.end() : end].rstrip(",; ") for mark, end in zip(marks, ends)]


def _of_one_line(text: str) -> list[Item]:
    words = [word for word in re.split(r"[\s,]+", text) if word not in ("", "and")]
    if all(Item(word).is_issue for word in words):
        return [Item(word) for word in words]
    marked = _BOX.fullmatch(text) or _PLAIN.fullmatch(text)
    return list(_entries(text, marked.re)) if marked else [Item(text)]


def _of_json(text: str) -> list[Item]:
    try:
        values = json.loads(text)
    except ValueError as error:
        raise CheckFailed(f"the list is not valid JSON: {error}", hint=_FORMS) from None
    if not isinstance(values, list) or any(type(value) not in (str, int) for value in values):
        raise CheckFailed("the JSON must be a list of texts and issue numbers")
    parts = (str(value).strip().partition("\n") for value in values)
    return [Item(title.strip(), detail) for title, _, detail in parts if title]


def _entries(text: str, mark: re.Pattern[str]) -> Iterator[Item]:
    """The open entries, each with all that is nested in it. One inside a closed or a plain entry is an item itself."""
    lines, at = list(markdown.lines(text.replace("\u00a0", " "))), 0
    around: list[tuple[int, str]] = []  # a heading's depth is below every indent
    while at < len(lines):
        line, at = lines[at], at + 1
        entry = None if line.is_code or line.level else mark.fullmatch(line.text) or _PLAIN.fullmatch(line.text)
        if not (entry or line.level):
            continue
        depth, title = (len(entry[1]), entry[3].strip()) if entry else (line.level - 7, line.text)
        around = [each for each in around if each[0] < depth]
        if entry and entry.re is mark and not entry[2] and title and not re.fullmatch(r"~~.*~~", title):
            nested = list(_nested(lines, at, depth, mark))
            at += len(nested)
            yield Item(title, "\n".join(nested).strip("\n"), " > ".join(name for _, name in around))
        else:
            around.append((depth, title))


def _nested(lines: list[markdown.Line], start: int, depth: int, mark: re.Pattern[str]) -> Iterator[str]:
    """Text straight under an entry is its own even with no indent. One space more is a slip, and nests no entry."""
    for at in range(start, len(lines)):
        line, before = lines[at], lines[at - 1]
        indent = len(line.text.expandtabs(4)) - len(line.text.expandtabs(4).lstrip())
        is_entry = not line.is_code and (mark.fullmatch(line.text) or _PLAIN.fullmatch(line.text))
        runs_on = before.text.strip() or (line.is_code and before.is_code)
        if line.level or (line.text.strip() and indent < depth + 2 and (is_entry or not runs_on)):
            return
        yield line.text.rstrip()
