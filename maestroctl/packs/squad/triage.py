"""The way back from a failed quality gate: every failure has a builder, or a person is told why not."""

from __future__ import annotations

from typing import Collection

from maestroctl.packs.squad import replies
from maestroctl.packs.squad.gate import Fix
from maestroctl.record import Json

_KEYS = ("failures", "owner", "instructions")


def read(listed: list[Json], blocker: str, failures: list[str], builders: Collection[str]) -> list[Fix]:
    """One for each builder concerned, in the order of `builders`, or none if it is blocked. Raises CheckFailed."""
    faults: list[str] = []
    fixes = {builder: Fix(builder=builder, failures=[], instructions=[]) for builder in builders}
    given: set[str] = set()
    for entry in replies.entries("fix", listed, _KEYS, faults):
        named, owner, instructions = entry.texts("failures"), entry.text("owner"), entry.text("instructions")
        entry.check("builder", owner, builders)
        for id_ in named:
            entry.check("failure", id_, failures)
        given.update(named)
        if fix := fixes.get(owner):
            fix.failures = [id_ for id_ in failures if id_ in (*fix.failures, *named)]
            fix.instructions = [*fix.instructions, instructions]
    left = [id_ for id_ in failures if id_ not in given]
    if left and blocker.strip():
        return []
    if faults := [*faults, *(f"no fix has the failure {id_}" for id_ in left)]:
        raise replies.refusal("the fixes", faults)
    return [fix for fix in fixes.values() if fix.instructions]
