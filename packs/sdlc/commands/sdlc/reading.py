"""What later stages read from the Markdown of a design: its criteria, its test cases and its repositories."""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.api import markdown

_CRITERION = re.compile(r"[\s|*_`]*(AC-\d+)\b[*_`]*[\s:.|)\u2013\u2014-]*(?:\*\*\s)?(.*)")
_TEST_CASE = re.compile(r"(TC-\d+)\b[\s:.)\u2013\u2014-]*(.*)")


class Criterion(NamedTuple):
    id: str
    text: str
    line: int


class Case(NamedTuple):
    """A test case."""

    id: str
    title: str
    covers: list[str]  # criteria
    repositories: list[str]  # where it is tested
    fields: dict[str, str]  # each `Name: text` line, by its name in lower case
    line: int


def criteria_in(prd: str) -> list[Criterion]:
    """Under `Acceptance criteria`, each list item, heading, table row or paragraph that starts with an id."""
    section = markdown.section(prd, "Acceptance criteria")
    found: list[Criterion] = []
    goes_on = False
    for line in section.body if section else ():
        item = markdown.bullet(line)
        if not line.is_code and (start := _CRITERION.match(item[1] if item else line.text)):
            found.append(Criterion(start[1], start[2].strip(" |"), line.number))
            goes_on = True
        elif line.level or (item and not item[0] and found and found[-1].text):
            goes_on = False
        elif goes_on and line.text.strip():
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {line.text.strip()}".strip())
        elif goes_on and found[-1].text:
            goes_on = False
    return found


def cases_in(text: str) -> list[Case]:
    """Read each section whose heading starts with an id."""
    cases = []
    for heading, body in markdown.sections(text):
        if start := _TEST_CASE.match(markdown.unadorned(heading.text)):
            fields = markdown.fields(body)
            covers = list(dict.fromkeys(re.findall(r"\bAC-\d+\b", fields.get("covers", ""))))
            places = fields.get("repository") or fields.get("repositories", "")
            where = [name for name in map(markdown.unadorned, places.split(",")) if name]
            cases.append(Case(start[1], start[2], covers, where, fields, heading.number))
    return cases


def repositories_in(hld: str) -> list[markdown.Line]:
    """Read the name that starts each item under `Repositories`."""
    section = markdown.section(hld, "Repositories")
    return [item._replace(text=_leading_name(item.text)) for item in markdown.items(section.body if section else [])]


def _leading_name(text: str) -> str:
    marked = re.match(r"[*`]+([^*`]+)", text)
    name = marked[1] if marked else re.split(r":|\s[(\u2013\u2014-]", text)[0]
    return re.sub(r"^codebase/", "", name.strip(" :/"))
