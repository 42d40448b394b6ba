"""What the pack's commands have recorded in a run, oldest first. Each entry has a `kind`, and most the `key` of a unit.

approved    a person approved the spec and the plan
began       a unit was taken up: `base`, the commit under it
prepared    `commands`
allowed     a person chose `allow` at the gate of that name
implemented `untestable`: why no test could show the change, if the implementer says so
verified    `tree`, the `commands` that passed on it, how their `tests` ended, and `doubts` about edits to those
reviewed    `tree`, `round`, `review`
ruled       `rulings`
judged      the lead's word on a Run or on the whole: `judgement`
halted      `why`, `text`. It stands until something is approved, decided or closed.
decided     a person's `text`, with which the unit is taken up again
closed      the unit is done: `commit`, `fingerprint`; `waiver` if a person let it pass
"""

from __future__ import annotations

from maestroctl.api import Json

OUTPUT = "staged"  # the output of a command that holds its entries


class Journal:
    def __init__(self, entries: list[Json]) -> None:
        self.entries = entries

    @classmethod
    def of(cls, events: list[Json]) -> Journal:
        """Collect the entries from the events of `log --outputs`. No worker's reply can add one."""
        return cls([entry for event in events for entry in _entries(event)])

    def every(self, kind: str, key: str | None = None) -> list[Json]:
        return [entry for entry in self.entries if entry["kind"] == kind and key in (None, entry.get("key"))]

    def last(self, kind: str, key: str | None = None) -> Json:
        """Find the latest entry of a kind, or None."""
        return next(reversed(self.every(kind, key)), None)

    def since(self, *kinds: str) -> Journal:
        """What came after the last entry of these kinds."""
        places = [place for place, entry in enumerate(self.entries) if entry["kind"] in kinds]
        return Journal(self.entries[max(places, default=-1) + 1 :])


def _entries(event: Json) -> list[Json]:
    if event["event"] == "chose" and event["step"].rpartition("/")[2] == "allow":
        return [{"kind": "allowed"}] if event["what"].partition(":")[0] == "a person chose allow" else []
    return list(event["outputs"].get(OUTPUT, ())) if event["event"] == "ran" else []
