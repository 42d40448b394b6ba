"""The rules of a review, of the rulings on it, and of the Finding Freeze."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from maestroctl.api import Fault, Json
from staged import forms

PASS, CHANGES_REQUESTED, ESCALATE = "PASS", "CHANGES_REQUESTED", "ESCALATE"
ACCEPT, DEFER, REJECT = "ACCEPT", "DEFER", "REJECT"
CRITICAL, MINOR = "critical", "minor"
UNRESOLVED = "unresolved"
MAX_BLOCKING = 5
GRAVE = ("security", "data_loss", "fix_regression")  # the categories of a finding that may be new in round 2


class Finding(NamedTuple):
    """One fault of a change. schemas/replies.json describes the fields."""

    id: str
    severity: str
    category: str
    location: str
    summary: str
    evidence: str
    required_change: str
    introduced_by_fix: bool = False

    @classmethod
    def of(cls, data: Json) -> Finding:
        return cls(**forms.declared(cls._fields, data))

    @property
    def blocks(self) -> bool:
        return self.severity != MINOR

    def __str__(self) -> str:
        return f"{self.id} ({self.severity}, {self.category}) at {self.location}: {self.summary}"


class Review(NamedTuple):
    tree: str
    verdict: str
    summary: str
    findings: list[Finding]  # in round 2, only new ones
    answers: dict[str, str]  # in round 2, by frozen finding

    @classmethod
    def of(cls, data: Json) -> Review:
        findings = list(map(Finding.of, data["findings"]))
        return cls(data["tree"], data["verdict"], data["summary"], findings, data.get("answers") or {})

    def as_json(self) -> dict[str, Json]:
        return {**self._asdict(), "findings": [finding._asdict() for finding in self.findings]}


class Ruling(NamedTuple):
    ruling: str
    reason: str


def rulings_of(data: Json) -> dict[str, Ruling]:
    """Read the coordinator's reply into its rulings, by finding."""
    return {id_: Ruling(each["ruling"], each["reason"]) for id_, each in data["rulings"].items()}


class Freeze(NamedTuple):
    """Round 1, once it has been ruled on."""

    tree: str
    findings: list[Finding]
    rulings: dict[str, Ruling]

    @classmethod
    def of(cls, ruled: Json) -> Freeze:
        return cls(ruled["tree"], list(map(Finding.of, ruled["findings"])), rulings_of(ruled["rulings"]))

    def having(self, *rulings: str) -> list[Finding]:
        return [finding for finding in self.findings if self.rulings[finding.id].ruling in rulings]


def blocking(review: Review, freeze: Freeze | None) -> list[Finding]:
    """List the findings that block. A frozen one keeps its severity, and blocks unless deferred or rejected."""
    standing = (
        [each for each in freeze.having(ACCEPT, ESCALATE) if review.answers.get(each.id) == UNRESOLVED]
        if freeze
        else []
    )
    return [finding for finding in (*standing, *review.findings) if finding.blocks]


def faults(review: Review, tree: str, freeze: Freeze | None) -> Iterator[Fault]:
    if review.tree != tree:
        yield Fault("$.tree", f"must be {tree}, the tree that was verified")
    ids = [finding.id for finding in review.findings]
    yield from (Fault(f"$.findings[{n}].id", "is used twice") for n, id_ in enumerate(ids) if id_ in ids[:n])
    if sum(finding.blocks for finding in review.findings) > MAX_BLOCKING:
        yield Fault("$.findings", f"at most {MAX_BLOCKING} may block: keep the gravest, or {ESCALATE}")
    if freeze:
        yield from _against_the_freeze(review, freeze)
    fitting = CHANGES_REQUESTED if blocking(review, freeze) else PASS
    if review.verdict not in (fitting, ESCALATE):
        yield Fault("$.verdict", f"must be {fitting}, since {'no' if fitting == PASS else 'a'} finding blocks")


def _against_the_freeze(review: Review, freeze: Freeze) -> Iterator[Fault]:
    frozen = [finding.id for finding in freeze.findings]
    yield from (Fault(f"$.answers.{id_}", "is missing") for id_ in frozen if id_ not in review.answers)
    yield from (Fault(f"$.answers.{id_}", "is no frozen finding") for id_ in review.answers if id_ not in frozen)
    for number, finding in enumerate(review.findings):
        if finding.id in frozen:
            yield Fault(f"$.findings[{number}]", f"{finding.id} is frozen, and is only answered in `answers`")
        elif not (finding.severity == CRITICAL and finding.introduced_by_fix and finding.category in GRAVE):
            rule = f"must be {CRITICAL}, `introduced_by_fix`, and in a category of {', '.join(GRAVE)}"
            yield Fault(f"$.findings[{number}]", f"a new finding in round 2 {rule}")


def ruling_faults(rulings: dict[str, Ruling], findings: list[Finding]) -> Iterator[Fault]:
    for finding in findings:
        if finding.id not in rulings:
            yield Fault(f"$.rulings.{finding.id}", "is missing")
        elif (finding.severity, rulings[finding.id].ruling) == (CRITICAL, DEFER):
            yield Fault(f"$.rulings.{finding.id}", f"a {CRITICAL} finding cannot be deferred")
    ids = [finding.id for finding in findings]
    yield from (Fault(f"$.rulings.{id_}", "is no finding of the review") for id_ in rulings if id_ not in ids)
