"""The criteria and test cases that hold now: those of the design, as `amendments.md` overrules them.

The design's own files stay as they were approved. A release approves the amendments, so its gate shows each.
"""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, TypeVar

from maestroctl.api import Json, markdown
from sdlc.designing import documents
from sdlc.feature import AMENDMENTS, Feature
from sdlc.reading import Case, Criterion, cases_in, criteria_in

REQUESTS = "requests.json"

_Item = TypeVar("_Item", Criterion, Case)


class Request(NamedTuple):
    """A change that a person asked for after the design."""

    text: str
    commits: dict[str, str]  # each repository's, before any work on it
    cases: dict[str, str]  # the wording of each test case, once amended for it


def criteria(feature: Feature) -> list[Criterion]:
    text = feature.read(AMENDMENTS) or ""
    return _overruled(feature.criteria(), criteria_in(text), _withdrawn(text))


def cases(feature: Feature) -> list[Case]:
    text = feature.read(AMENDMENTS) or ""
    return _overruled(feature.test_cases(), cases_in(text), _withdrawn(text))


def _overruled(approved: list[_Item], amended: list[_Item], withdrawn: list[str]) -> list[_Item]:
    old, new = {each.id for each in approved}, {each.id: each for each in amended}
    found = [new.get(each.id, each) for each in approved] + [each for each in amended if each.id not in old]
    return [each for each in found if each.id not in withdrawn]


def _withdrawn(text: str) -> list[str]:
    section = markdown.section(text, "Withdrawn")
    starts = (re.match(r"\W*((?:AC|TC)-\d+)\b", item.text) for item in markdown.items(section.body if section else []))
    return [start[1] for start in starts if start]


def faults(feature: Feature) -> Iterator[str]:
    file, text = feature.file(AMENDMENTS), feature.need(AMENDMENTS, "amend")
    new_criteria, new_cases = criteria_in(text), cases_in(text)
    yield from documents.repeated_ids(file, [(each.id, each.line) for each in new_criteria])
    yield from documents.repeated_ids(file, [(each.id, each.line) for each in new_cases])
    yield from (f"{each.id} has no text" for each in new_criteria if not each.text)
    known = _wordings([*feature.criteria(), *new_criteria], [*feature.test_cases(), *new_cases])
    yield from (f"there is no {id_} to withdraw" for id_ in _withdrawn(text) if id_ not in known)
    ids, names = [each.id for each in criteria(feature)], [each.name for each in feature.repositories()]
    changed, standing = differences(feature), cases(feature)
    for case in standing:
        if case in new_cases:
            yield from (f"{case.id} {fault}" for fault in documents.case_faults(case, ids, names))
        elif outdated := [id_ for id_ in case.covers if id_ in changed and changed[id_][0]]:
            yield f"{case.id} covers {outdated[0]}, which has changed. Write it here as it now is, or withdraw it"
    covered = {id_ for case in standing for id_ in case.covers}
    yield from (f"no test case covers {id_}" for id_ in ids if id_ not in covered)
    if not ids:
        yield "no criterion is left"


def _wordings(criteria: list[Criterion], cases: list[Case]) -> dict[str, str]:
    found = {each.id: each.text for each in criteria}
    for case in cases:
        fields = (f"{name.capitalize()}: {text}" if name else text for name, text in case.fields.items() if text)
        found[case.id] = "; ".join([case.title, *fields])
    return found


def differences(feature: Feature) -> dict[str, tuple[str, str]]:
    """Give the approved and the present wording of each id that differs. One is empty, if it is new or withdrawn."""
    old, new = _wordings(feature.criteria(), feature.test_cases()), _wordings(criteria(feature), cases(feature))
    return {id_: (old.get(id_, ""), new.get(id_, "")) for id_ in sorted({*old, *new}) if old.get(id_) != new.get(id_)}


def record(feature: Feature, text: str, commits: dict[str, str]) -> None:
    earlier, request = requests(feature), Request(text, commits, _wordings([], cases(feature)))
    if earlier[-1:] != [request]:
        feature.write_json(REQUESTS, {"requests": [each._asdict() for each in (*earlier, request)]})


def requests(feature: Feature) -> list[Request]:
    saved: Json = feature.read_json(REQUESTS) or {"requests": []}
    return [Request(**row) for row in saved["requests"]]


def by_request(feature: Feature) -> Iterator[tuple[Request, list[str]]]:
    """Yield each request, with the ids of the test cases that were added, changed or withdrawn for it."""
    before = _wordings([], feature.test_cases())
    for request in requests(feature):
        yield request, [id_ for id_ in sorted({*before, *request.cases}) if before.get(id_) != request.cases.get(id_)]
        before = request.cases
