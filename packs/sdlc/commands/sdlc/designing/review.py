"""The design review. Its findings decide what blocks, and not the reviewer's word for the whole."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from maestroctl.api import Json, clip, markdown
from sdlc.designing.documents import lacking_sections, repeated_ids
from sdlc.feature import CONTRACT, HLD, PRD, REVIEW, TEST_CASES, Feature, lld_of

BLOCKING = "blocking"
SEVERITIES = (BLOCKING, "advisory", "settled")
UNAPPROVED = (CONTRACT, TEST_CASES)  # no person has signed these yet, so an agent may mend them unasked


class Finding(NamedTuple):
    id: str
    title: str
    severity: str
    document: str
    fields: dict[str, str]
    line: int


def findings(feature: Feature) -> list[Finding]:
    found = []
    for heading, body in markdown.sections(feature.need(REVIEW, "design-review")):
        if start := re.match(r"(F-\d+)\b\W*(.*)", markdown.unadorned(heading.text)):
            fields = markdown.fields(body)
            severity, document = (markdown.unadorned(fields.get(key, "")) for key in ("severity", "document"))
            document = document.replace(f"{feature.folder}/", "")
            found.append(Finding(start[1], start[2], severity.lower(), document, fields, heading.number))
    return found


def faults(feature: Feature) -> Iterator[str]:
    file, text, found = feature.file(REVIEW), feature.need(REVIEW, "design-review"), findings(feature)
    documents = [PRD, HLD, *(lld_of(each.name) for each in feature.repositories()), *UNAPPROVED]
    yield from lacking_sections(file, text, ("Summary", "Findings"))
    yield from repeated_ids(file, ((each.id, each.line) for each in found))
    yield from _unread(file, text, found)
    for each in found:
        where = f"{file}:{each.line}: {each.id}"
        if each.severity not in SEVERITIES:
            yield f"{where} needs `- Severity:` with one of {', '.join(SEVERITIES)}"
        if each.document not in documents:
            yield f"{where} needs `- Document:` with one of {', '.join(documents)}"
        yield from (f"{where} has no `- {name}:`" for name in ("Problem", "Cure") if not each.fields.get(name.lower()))


def _unread(file: str, text: str, found: list[Finding]) -> Iterator[str]:
    """Report findings in another form, which must not pass for none."""
    section, read = markdown.section(text, "Findings"), {each.line for each in found}
    if section is None:
        return
    said = " ".join(line.text for line in section.body)
    strays = [line for line in section.body if line.level == section.heading.level + 1 and line.number not in read]
    if strays or not (found or re.fullmatch(r"\W*none\W*", said, re.IGNORECASE)):
        line = (strays or [section.heading])[0].number
        yield f"{file}:{line}: give each finding a heading such as `### F-01: title`, or write only `None.`"


def standing(feature: Feature) -> list[Finding]:
    """List the findings that are not settled. A design that was handed in may have had no review."""
    return [each for each in findings(feature) if each.severity != "settled"] if feature.read(REVIEW) else []


def verdict(feature: Feature) -> dict[str, Json]:
    found = standing(feature)
    blocking = [each for each in found if each.severity == BLOCKING]
    lines = [f"\n- {each.id} blocks, in {each.document}: {clip(each.title, 200)}" for each in blocking]
    lines += [f"\n- {each.id} is advisory: {clip(each.title, 200)}" for each in found if each not in blocking]
    return {
        "blocking": len(blocking),
        "mendable": bool(blocking) and all(each.document in UNAPPROVED for each in blocking),
        "findings": f"{len(blocking)} blocking, {len(found) - len(blocking)} advisory" + "".join(lines),
    }
