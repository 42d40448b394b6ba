"""What the PRD, the HLD, an LLD and the test cases must hold. Each function yields faults, as `FILE:LINE: what`.

`essentials` are what later stages read. A writer is also held to the sections; a person's own document is not.
"""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from maestroctl.api import did_you_mean, markdown
from sdlc.feature import HLD, PRD, TEST_CASES, Feature, Unready, lld_of
from sdlc.reading import Case, repositories_in

PRD_SECTIONS = ("Problem", "Goals", "Non-goals", "Requirements", "Acceptance criteria", "Assumptions")
HLD_SECTIONS = ("Overview", "Repositories", "Design", "API", "Decisions", "Risks", "Traceability")
LLD_SECTIONS = ("Scope", "Changes", "Interfaces", "Failures", "Tests")
_PLACEHOLDER = re.compile(r"[\W\d]*(TBD|TODO|TBC)\W*")


def lacking_sections(file: str, text: str, titles: Iterable[str]) -> Iterator[str]:
    for title in titles:
        section = markdown.section(text, title)
        if section is None:
            yield f"{file}: there is no section `## {title}`"
        elif section.is_blank:
            yield f"{file}:{section.heading.number}: `{title}` is empty; if nothing applies, say so"
    for line in markdown.lines(text):
        if not line.is_code and _PLACEHOLDER.fullmatch(line.text):
            yield f"{file}:{line.number}: a placeholder is left; decide it, or state it as an open question"


def repeated_ids(file: str, places: Iterable[tuple[str, int]]) -> Iterator[str]:
    first: dict[str, int] = {}
    for name, line in places:
        if first.setdefault(name, line) != line:
            yield f"{file}:{line}: {name} is already used on line {first[name]}"


def prd_essentials(feature: Feature) -> Iterator[str]:
    file, criteria = feature.file(PRD), feature.criteria()
    if not criteria:
        yield f"{file}: there is no criterion such as `- AC-01: text` under `## Acceptance criteria`"
    yield from repeated_ids(file, ((each.id, each.line) for each in criteria))
    yield from (f"{file}:{each.line}: {each.id} has no text" for each in criteria if not each.text)


def prd(feature: Feature) -> Iterator[str]:
    file, text = feature.file(PRD), feature.need(PRD)
    yield from lacking_sections(file, text, PRD_SECTIONS)
    yield from prd_essentials(feature)
    section, numbered = markdown.section(text, "Acceptance criteria"), {each.line for each in feature.criteria()}
    body = section.body if section and numbered else []
    if not any(line.level and line.number in numbered for line in body):
        for item in markdown.items(body):
            if item.number not in numbered:
                yield f"{file}:{item.number}: this criterion has no id, so nothing would test it"


def hld_essentials(feature: Feature) -> Iterator[str]:
    """Check the HLD's repositories. It may list none only if there is just one, or each has an LLD."""
    if repositories_in(feature.need(HLD)):
        try:
            feature.repositories()
        except Unready as fault:
            yield f"{fault.message} ({fault.hint})"
    elif len(known := feature.all_repositories()) > 1 and not all(feature.read(lld_of(each.name)) for each in known):
        yield _no_list(feature)


def _no_list(feature: Feature) -> str:
    names = ", ".join(each.name for each in feature.all_repositories())
    return f"{feature.file(HLD)}: `## Repositories` must list those that change, as `- name: what`, out of: {names}"


def hld(feature: Feature) -> Iterator[str]:
    file, text = feature.file(HLD), feature.need(HLD)
    yield from lacking_sections(file, text, HLD_SECTIONS)
    yield from hld_essentials(feature) if repositories_in(text) else [_no_list(feature)]
    yield from _unknown_criteria(feature, file, text)
    if section := markdown.section(text, "Traceability"):
        traced = {name for name, _ in _mentions(section.body)}
        if left_out := [each.id for each in feature.criteria() if each.id not in traced]:
            yield f"{file}:{section.heading.number}: `Traceability` leaves out {', '.join(left_out)}"


def lld(feature: Feature, file: str, text: str) -> Iterator[str]:
    yield from lacking_sections(file, text, LLD_SECTIONS)
    yield from _unknown_criteria(feature, file, text)
    scope = markdown.section(text, "Scope")
    if scope and not any(_mentions(scope.body)):
        yield f"{file}:{scope.heading.number}: `Scope` names none of the PRD's criteria, such as AC-01"


def _mentions(lines: Iterable[markdown.Line]) -> Iterator[tuple[str, int]]:
    for line in lines:
        yield from ((name, line.number) for name in re.findall(r"\bAC-\d+\b", line.text))


def _unknown_criteria(feature: Feature, file: str, text: str) -> Iterator[str]:
    known = {each.id for each in feature.criteria()}
    for name, line in dict(_mentions(markdown.lines(text))).items():
        if name not in known:
            yield f"{file}:{line}: the PRD has no criterion {name}"


def test_cases(feature: Feature) -> Iterator[str]:
    file, cases = feature.file(TEST_CASES), feature.test_cases()
    criteria, names = [each.id for each in feature.criteria()], [each.name for each in feature.repositories()]
    if not cases:
        yield f"{file}: there is no test case under a heading such as `## TC-01: title`"
        return
    yield from repeated_ids(file, ((case.id, case.line) for case in cases))
    for case in cases:
        yield from (f"{file}:{case.line}: {case.id} {fault}" for fault in case_faults(case, criteria, names))
    covered = {name for case in cases for name in case.covers}
    if left_out := [name for name in criteria if name not in covered]:
        yield f"{file}: no test case covers {', '.join(left_out)}"


def case_faults(case: Case, criteria: list[str], repositories: list[str]) -> Iterator[str]:
    if not case.covers:
        yield "has no line such as `- Covers: AC-01`"
    yield from (f"covers {name}, which is not in the PRD" for name in case.covers if name not in criteria)
    if len(repositories) > 1 and not case.repositories:
        yield f"has no line `- Repository: NAME`, with one of {', '.join(repositories)}"
    for name in case.repositories:
        if name not in repositories:
            yield f"names `{name}`, which is not among {', '.join(repositories)}{did_you_mean(name, repositories)}"
    yield from (f"has no `- {name}:`" for name in ("Steps", "Expect") if not case.fields.get(name.lower()))
