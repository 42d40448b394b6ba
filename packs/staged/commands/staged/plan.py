"""The plan, and all that makes one incomplete."""

from __future__ import annotations

import json
import posixpath
import re
from hashlib import sha256
from typing import Collection, Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import Fault, Json
from staged import forms

CRITERION = r"AC-[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*"
_ESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")  # in the text that is fingerprinted


class Task(NamedTuple):
    """One commit's work, with no design left in it. staged-plan.schema.json describes the fields."""

    id: str
    title: str
    objective: str
    depends_on: list[str]
    acceptance_criteria: list[str]
    target_files: list[str]
    implementation_steps: list[str]
    design_decisions: list[str]
    verification_plan: list[str]
    review_focus: list[str]
    expected_evidence: list[str]
    open_questions: list[str]


class Run(NamedTuple):
    """Tasks that are verified and judged together."""

    run_id: str
    title: str
    goal: str
    acceptance_criteria: list[str]
    architectural_invariants: list[str]
    non_goals: list[str]
    integration_verification_plan: list[str]
    main_gate_questions: list[str]
    tasks: list[Task]


def runs_of(data: Json) -> list[Run]:
    """Read a plan that has no faults."""
    runs = []
    for run in data["runs"]:
        fields: dict[str, Json] = {name: run.get(name) or [] for name in Run._fields}
        fields["tasks"] = [Task(**forms.declared(Task._fields, task)) for task in run["tasks"]]
        runs.append(Run(**fields))
    return runs


def criteria_in(spec: str) -> list[str]:
    """Find the ids that begin a line, a list item, a heading or a table's row."""
    return re.findall(rf"^(?:[\s>|#*_`+-]|\d+[.)]|\[[ xX]?\]?)*({CRITERION})", spec, re.MULTILINE)


def fingerprint(part: Task | Run) -> str:
    """Hash what a task or a Run asks for. Ledgers hold these, so the text that is hashed must never change."""
    text = json.dumps(_meaning(part), sort_keys=True, ensure_ascii=False)
    return sha256(_ESCAPED.sub(lambda char: f"\\u{ord(char[0]):04x}", text).encode()).hexdigest()[:16]


def _meaning(part: Task | Run) -> dict[str, Json]:
    fields = part._asdict()
    if isinstance(part, Run):
        fields = {name: value for name, value in fields.items() if value}
        fields["tasks"] = list(map(_meaning, part.tasks))
    return {**fields, "acceptance_criteria": None}  # a new spec may number its criteria anew


def faults(data: Json, spec: Collection[str] | None) -> Iterator[Fault]:
    """Find every fault, also in a plan that is malformed. `spec` has the spec's criteria, if there is one to ask."""
    yield from forms.plan_faults(data)
    run_ids: set[str] = set()
    earlier: set[str] = set()
    met: set[str] = set()
    for path, run in _items(data, "runs", "$", dict):
        yield from _repeated(run, "run_id", path, run_ids)
        criteria = dict(_items(run, "acceptance_criteria", path, str))
        yield from _outside(criteria, spec, "is not in the spec")
        met.update(criteria.values())
        task_ids: set[str] = set()
        for task_path, task in _items(run, "tasks", path, dict):
            yield from _of_task(task, task_path, set(criteria.values()), earlier)
            yield from _repeated(task, "id", task_path, task_ids)
            earlier |= task_ids
    yield from (Fault("$.runs", f"no Run meets {id_} of the spec") for id_ in spec or () if id_ not in met)


def _of_task(task: Json, path: str, criteria: set[str], earlier: set[str]) -> Iterator[Fault]:
    yield from _outside(dict(_items(task, "depends_on", path, str)), earlier, "is not an earlier task")
    yield from _outside(
        dict(_items(task, "acceptance_criteria", path, str)), criteria, "is not among its Run's criteria"
    )
    for at, file in _items(task, "target_files", path, str):
        if why := api.path_fault(file):
            yield Fault(at, f"{_shown(file)} {why}")


def _shown(text: str) -> str:
    return api.clip(json.dumps(text, ensure_ascii=False), 80)


def _items(holder: Json, key: str, path: str, kind: type) -> Iterator[tuple[str, Json]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    numbered = enumerate(items if isinstance(items, list) else ())
    return ((f"{path}.{key}[{number}]", item) for number, item in numbered if isinstance(item, kind))


def _outside(ids: dict[str, str], known: Collection[str] | None, why: str) -> Iterator[Fault]:
    return (Fault(path, f"{_shown(id_)} {why}") for path, id_ in ids.items() if known is not None and id_ not in known)


def _repeated(holder: Json, key: str, path: str, seen: set[str]) -> Iterator[Fault]:
    if isinstance(id_ := holder.get(key), str):
        if id_ in seen:
            yield Fault(f"{path}.{key}", f"{_shown(id_)} is used twice")
        seen.add(id_)


def is_target(targets: list[str], file: str) -> bool:
    return f"{file}/".startswith(tuple(posixpath.normpath(target) + "/" for target in targets))
