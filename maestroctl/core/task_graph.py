"""Check a list of tasks that an agent planned: their ids, their `depends_on`, and the paths that each may edit.

A list that passes is one that `for_each` can take, and in which no two tasks could edit one file at once.
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import islice

from maestroctl.core.workflow.model import MAX_ITEMS, WORD
from maestroctl.errors import did_you_mean
from maestroctl.syntax import regex
from maestroctl.syntax.values import as_text, clip, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, Mapping, Sequence

    from maestroctl.record import Json


def task_faults(tasks: Json, *, noun: str = "task", files: str = "files", overlap: bool = True) -> list[str]:
    """Every fault of a list of tasks, up to 200. Each task has an `id`, and may have `depends_on` and paths.

    `files` is the key that holds the paths. Without `overlap`, as when the tasks are done one by one, they may share.
    """
    from maestroctl.core.validation import MAX_FAULTS

    return list(islice(_faults(tasks, noun, files, overlap), MAX_FAULTS))


def task_order(tasks: list[Json]) -> list[Json]:
    """Tasks that have no faults, each after those that it depends on, and otherwise as they are listed."""
    by_id = {as_text(task["id"]): task for task in tasks}
    ordered = in_order({id_: [need for need in needs_of(task) if need in by_id] for id_, task in by_id.items()})
    if len(ordered) < len(tasks):
        raise ValueError("tasks with a repeated id or a cycle have no order")
    return [by_id[id_] for id_ in ordered]


def path_fault(path: Json) -> str | None:
    """Why a task may not name this path, if it may not. A sound one is a file or a folder inside the project."""
    if not isinstance(path, str):
        return "must be text"
    parts = _parts(path)
    if regex(r"[/~]|[A-Za-z]:").match(path) or ".." in parts:
        return "must be relative to the root, with no `..`"
    if regex(r"[\\*\0-\x1f\x7f]").search(path) or path != path.strip():
        return "must be a plain path with `/`, or a folder that ends in `/`"
    if not parts or ".git" in parts or parts[:2] == (".maestro", "local"):
        return "must name files or a folder inside the project"
    return None


def needs_of(task: Json) -> list[str]:
    """The ids in a task's `depends_on`."""
    return [as_text(need) for need in _listed(task.get("depends_on"))] if isinstance(task, dict) else []


def dependents(needs: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Those that directly depend on each."""
    found: dict[str, list[str]] = {}
    for name, others in needs.items():
        for other in others:
            found.setdefault(other, []).append(name)
    return found


def in_order(needs: Mapping[str, Sequence[str]]) -> list[str]:
    """Each after all that it needs, and otherwise as listed. Those that a cycle holds back are left out."""
    names, waiting = list(needs), dependents(needs)
    places = {name: place for place, name in enumerate(names)}
    unmet = {name: len(others) for name, others in needs.items()}
    ready, ordered = [places[name] for name in names if not unmet[name]], []
    while ready:
        ordered.append(name := names[heappop(ready)])
        for other in waiting.get(name, ()):
            unmet[other] -= 1
            if not unmet[other]:
                heappush(ready, places[other])
    return ordered


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


def _parts(path: str) -> tuple[str, ...]:
    """A path's names, in one case, since a Mac's disk takes `A` and `a` for one file."""
    return tuple(part for part in path.casefold().split("/") if part not in ("", "."))


def _faults(tasks: Json, noun: str, files: str, overlap: bool) -> Iterator[str]:
    if not isinstance(tasks, list) or len(tasks) > MAX_ITEMS:
        yield f"the {noun}s must be a list of at most {MAX_ITEMS:,}, not {show(tasks)}"
        return
    needs: dict[str, list[str]] = {}
    paths: list[tuple[str, str]] = []  # each sound one, with its task
    for position, task in enumerate(tasks, 1):
        if not isinstance(task, dict):
            yield f"{noun} {position} must be an object, not {show(task)}"
        elif type(task.get("id")) not in (str, int) or not regex(WORD.pattern).fullmatch(id_ := str(task["id"])):
            yield f"{noun} {position}: `id` must be {WORD.expected}, not {show(task.get('id'))}"
        else:
            if id_ in needs:
                yield f"two {noun}s have the id `{id_}`"
            needs.setdefault(id_, []).extend(needs_of(task))
            for path in _listed(task.get(files)):
                if why := path_fault(path):
                    yield f"{noun} `{id_}`: {show(path, 200)} {why}"
                else:
                    paths.append((path, id_))
    known = {id_: [need for need in others if need in needs] for id_, others in needs.items()}
    for id_, others in needs.items():
        for need in dict.fromkeys(others):
            if need not in needs:
                near = did_you_mean(need, islice(needs, 500))
                yield f"{noun} `{id_}` depends on {show(need)}, and there is no such {noun}{near}"
    ordered = in_order(known)
    if len(ordered) < len(known):
        yield from _cycles(known)
    elif overlap and known == needs:  # else an order that was meant may be missing
        yield from _races(known, ordered, paths)


def _cycles(needs: dict[str, list[str]]) -> Iterator[str]:
    from maestroctl.core.workflow.analysis.digraph import components

    numbers = components(needs)
    groups: dict[int, list[str]] = {}
    for name in needs:
        groups.setdefault(numbers[name], []).append(name)
    for first, *others in groups.values():
        if others:
            names = clip(", ".join(f"`{name}`" for name in (first, *others)), 400)
            yield f"`depends_on` has a cycle: {names} wait for each other"
        elif first in needs[first]:
            yield f"`depends_on` has a cycle: `{first}` waits for itself"


def _races(needs: dict[str, list[str]], ordered: list[str], paths: list[tuple[str, str]]) -> Iterator[str]:
    """Name tasks that share a path while neither waits for the other. A set of tasks is an integer, a bit for each."""
    bits = {name: 1 << place for place, name in enumerate(ordered)}
    before, after = _closure(needs, ordered, bits), _closure(dependents(needs), ordered[::-1], bits)
    holding: list[tuple[tuple[str, ...], int]] = [((), 0)]  # the paths around this one, and all who own them
    told = set()
    for parts, path, name in sorted((_parts(path), path, name) for path, name in paths):
        while parts[: len(holding[-1][0])] != holding[-1][0]:
            holding.pop()
        owners = holding[-1][1]
        if rivals := owners & ~(before[name] | after[name]):
            a, b = sorted((name, ordered[rivals.bit_length() - 1]), key=bits.__getitem__)
            if (a, b) not in told:
                told.add((a, b))
                yield f"`{a}` and `{b}` could both edit {clip(path, 200)} at once; order them, or give it to one"
        holding.append((parts, owners | bits[name]))


def _closure(edges: Mapping[str, Sequence[str]], order: list[str], bits: dict[str, int]) -> dict[str, int]:
    """Each one, with all that it leads to. `order` has each after those."""
    reached: dict[str, int] = {}
    for name in order:
        reached[name] = bits[name]
        for other in edges.get(name, ()):
            reached[name] |= reached[other]
    return reached
