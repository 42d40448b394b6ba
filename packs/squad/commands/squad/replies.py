"""Check the orchestrator's replies: its plan, and its fixes. All the faults of one go back to it at once."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Collection, Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import Json

from .gate import Fix
from .model import MAX_TASKS

MAX_FAULTS = 12  # a prompt holds only the end of a check's output


class Milestone(NamedTuple):
    id: str
    owner: str
    what: str
    files: list[str]
    depends_on: list[str]


def plan(listed: list[Json], builders: Collection[str], parallel: bool) -> list[Milestone]:
    """Return the milestones, each after those that it depends on. Raises CheckFailed."""
    if not 0 < len(listed) <= MAX_TASKS:
        raise _refusal("the plan", [f"it must have from 1 to {MAX_TASKS} milestones, not {len(listed)}"])
    entries, faults = _entries("milestone", listed, builders)
    if all(map(_is_a_task, entries)):  # else the graph's check would say the same again
        faults += api.task_faults(entries, noun="milestone", overlap=parallel)
    if faults:
        raise _refusal("the plan", faults)
    return [Milestone(*(entry[key] for key in Milestone._fields)) for entry in api.task_order(entries)]


def fixes(listed: list[Json], blocker: str, failures: list[str], builders: Collection[str]) -> list[Fix]:
    """Return one fix for each builder concerned, in the order of `builders`, or none if there is a blocker.

    Raises CheckFailed unless every failure has a builder, or a person is told why not.
    """
    entries, faults = _entries("fix", listed, builders)
    given: list[Json] = []
    for number, entry in enumerate(entries, 1):
        named = entry["failures"] if isinstance(entry, dict) and isinstance(entry["failures"], list) else []
        faults += [f"fix {number}: {fault}" for id_ in named for fault in _unknown("failure", id_, failures)]
        given += named
        files = entry["files"] if isinstance(entry, dict) and isinstance(entry["files"], list) else []
        faults += [f"fix {number}: `{file}` {why}" for file in map(str, files) if (why := api.path_fault(file))]
    left = [id_ for id_ in failures if id_ not in given]
    if left and blocker.strip():
        return []
    if faults := [*faults, *(f"no fix has the failure {id_}" for id_ in left)]:
        raise _refusal("the fixes", faults)
    found = []
    for builder in builders:
        if own := [entry for entry in entries if entry["owner"] == builder]:
            ids = [id_ for id_ in failures if any(id_ in entry["failures"] for entry in own)]
            granted = [file for entry in own for file in entry["files"]]
            found.append(Fix(builder, ids, [entry["instructions"] for entry in own], granted=granted))
    return found


def _is_a_task(entry: Json) -> bool:
    schema = _schema("milestone")
    keys = {key: schema["properties"][key] for key in ("id", "files", "depends_on")}
    return not any(api.find_faults({**schema, "properties": keys, "required": ["id"]}, entry))


def _schema(noun: str) -> Json:
    return json.loads(Path(__file__).with_name(f"{noun}.schema.json").read_bytes())


def _refusal(what: str, faults: list[str]) -> api.CheckFailed:
    return api.CheckFailed(f"{what} cannot be used", faults[:MAX_FAULTS])


def _entries(noun: str, listed: list[Json], builders: Collection[str]) -> tuple[list[Json], list[str]]:
    """Tidy each entry, and list what it lacks. A key near a real one is a fault: a lost `depends_on` would not show."""
    schema, entries = _schema(noun), []
    keys = schema["properties"]
    faults: list[str] = []
    for number, written in enumerate(listed, 1):
        entries.append(entry := _tidied(written, keys) if isinstance(written, dict) else written)
        faults += map(str, api.find_faults(schema, entry, f"{noun} {number}"))
        if isinstance(written, dict):
            own = [*_misspelt(written, keys), *_unknown("builder", entry.get("owner"), builders)]
            faults += [f"{noun} {number}: {fault}" for fault in own]
    return entries, faults


def _tidied(entry: dict[str, Json], keys: dict[str, Json]) -> dict[str, Json]:
    """Strip the texts. A list may be left out, and one text stands for a list of it."""
    tidy = {key: _stripped(value) for key, value in entry.items()}
    for key in (key for key, declared in keys.items() if declared["type"] == "array"):
        value = tidy.get(key) or []
        tidy[key] = [value] if isinstance(value, str) else value
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            tidy[key] = list(dict.fromkeys(filter(None, map(_stripped, value))))
    return tidy


def _stripped(value: Json) -> Json:
    return value.strip() if isinstance(value, str) else value


def _misspelt(entry: dict[str, Json], keys: Collection[str]) -> Iterator[str]:
    for key in entry:
        if key not in keys and (advice := api.did_you_mean(key, [real for real in keys if real not in entry])):
            yield f"`{api.clip(key, 60)}` is no key{advice}"


def _unknown(what: str, word: Json, known: Collection[str]) -> Iterator[str]:
    if isinstance(word, str) and word and word not in known:
        advice = api.did_you_mean(word, known) or f"; there are: {api.clip(', '.join(known), 200)}"
        yield f"there is no {what} `{api.clip(word, 60)}`{advice}"
