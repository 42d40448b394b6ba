"""From the reviewers' findings and the second look's rulings to what is reported."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from maestroctl.api import Json

_SEVERITIES = ("blocking", "minor")


class Outcome(NamedTuple):
    results: list[Json]  # each reviewer's, as the parallel step gives them
    kept: list[Json]  # ranked
    dropped: list[Json]  # each with its `reason`
    gaps: list[str]  # who did not finish

    @property
    def is_blocking(self) -> bool:
        """A review with a gap is never a clean one."""
        return bool(self.gaps) or any(finding["severity"] == "blocking" for finding in self.kept)


def candidates(results: list[Json]) -> list[Json]:
    """The findings, each with an `id` and the reviewers that it is `by`. Identical ones become one."""
    found: dict[tuple[Json, ...], Json] = {}
    for result in results:
        for finding in result["outputs"]["findings"] if result["status"] == "done" else ():
            said = {
                key: finding[key] for key in ("file", "line", "side", "missing", "severity", "text") if finding.get(key)
            }
            entry = found.setdefault(tuple(said.values()), {"id": len(found) + 1, **said, "by": []})
            entry["by"] = _joined(entry["by"], [result["id"]])
    return list(found.values())


def faults(rulings: list[Json], ids: list[int]) -> list[str]:
    times = Counter(ruling["id"] for ruling in rulings)
    verdicts = {ruling["id"]: ruling["verdict"] for ruling in rulings}
    found = [f"finding {each} has no ruling" for each in ids if not times[each]]
    found += [f"there is no finding {each}" for each in times if each not in ids]
    found += [f"finding {each} has {count} rulings" for each, count in times.items() if count > 1]
    for ruling in rulings:
        if ruling["verdict"] == "drop" and not ruling.get("reason", "").strip():
            found.append(f"finding {ruling['id']} is dropped with no `reason`")
        if ruling["verdict"] == "duplicate" and verdicts.get(ruling.get("of")) not in _SEVERITIES:
            found.append(f"finding {ruling['id']} is a duplicate, so `of` must be the id of a finding that you keep")
    return found


def settle(results: list[Json], rulings: list[Json] | None) -> Outcome:
    """With no rulings, the second look has failed, and every finding stands as it was made."""
    found = {each["id"]: each for each in candidates(results)}
    gaps = [f"the reviewer `{result['id']}`" for result in results if result["status"] != "done"]
    if found and rulings is None:
        gaps.append("the second look")
    dropped = []
    for ruling in rulings or ():
        if ruling["verdict"] in _SEVERITIES:
            found[ruling["id"]]["severity"] = ruling["verdict"]
        elif ruling["verdict"] == "drop":
            dropped.append({**found.pop(ruling["id"]), "reason": ruling["reason"]})
        else:
            duplicate, first = found.pop(ruling["id"]), found[ruling["of"]]
            first["by"] = _joined(first["by"], duplicate["by"])
            first.setdefault("duplicates", []).append(duplicate)
    return Outcome(results, sorted(found.values(), key=_rank), dropped, gaps)


def _rank(finding: Json) -> tuple[Json, ...]:
    return _SEVERITIES.index(finding["severity"]), -len(finding["by"]), finding["file"], finding.get("line", 0)


def _joined(names: list[str], more: list[str]) -> list[str]:
    return list(dict.fromkeys([*names, *more]))
