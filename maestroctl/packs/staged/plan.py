"""The plan, and all that makes one incomplete."""

from __future__ import annotations

import posixpath
import re
from hashlib import sha256
from typing import Collection, Iterator

from maestroctl.packs.staged import forms
from maestroctl.packs.staged.forms import WORDS, Fault
from maestroctl.record import TEXT, Json, ListOf, Nested, Number, Record, Text, field
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import dig, show

CRITERION = r"AC-[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*"
_CRITERION = Text(pattern=CRITERION, expected="a criterion's id, such as AC-01")
_TASK_ID = Text(pattern="T[0-9]{3,}", expected="a task's id, such as T001")
_SOME = ListOf(WORDS, filled=True)


class Task(Record):
    """One commit's work, with no design left in it."""

    id: str = field(_TASK_ID, "Unique in its Run.")
    title: str = field(WORDS, "The commit's subject.")
    objective: str = field(WORDS, "What is true afterwards.")
    depends_on: list[str] = field(ListOf(_TASK_ID), "Earlier tasks that it builds on.")
    acceptance_criteria: list[str] = field(ListOf(_CRITERION), "Those of its Run's that it serves.")
    target_files: list[str] = field(
        ListOf(TEXT, filled=True), "All that it may add, change or remove, from the root. A folder ends in `/`."
    )
    implementation_steps: list[str] = field(_SOME, "What to do, in order.")
    design_decisions: list[str] = field(_SOME, "Each choice that the implementer would else have to make.")
    verification_plan: list[str] = field(_SOME, "What to run. Each item becomes one command.")
    review_focus: list[str] = field(_SOME, "Where it is most likely to go wrong.")
    expected_evidence: list[str] = field(_SOME, "What shows that it is done.")
    open_questions: list[str] = field(ListOf(TEXT), "Must be empty.")


class Run(Record):
    """Tasks that are verified and judged together."""

    run_id: str = field(Text(pattern="R[0-9]{3,}", expected="a Run's id, such as R001"), "Unique in the plan.")
    title: str = field(WORDS, "Its name.")
    goal: str = field(WORDS, "What works afterwards.")
    acceptance_criteria: list[str] = field(ListOf(_CRITERION, filled=True), "Those of the spec's that it meets.")
    architectural_invariants: list[str] = field(ListOf(WORDS), "What must stay true.", default=[])
    non_goals: list[str] = field(ListOf(WORDS), "What it leaves alone.", default=[])
    integration_verification_plan: list[str] = field(
        _SOME, "What to run after its last task. Each item is one command."
    )
    main_gate_questions: list[str] = field(_SOME, "What the lead must answer before the next Run.")
    tasks: list[Task] = field(ListOf(Nested(Task), filled=True), "In the order in which they are done.")


class Plan(Record):
    """A staged plan. `maestroctl staged check-plan` also checks what a schema cannot."""

    schema_version: int = field(Number(least=2, most=2), "The version of the format.")
    runs: list[Run] = field(ListOf(Nested(Run), filled=True), "In order.")


def criteria_in(spec: str) -> list[str]:
    """The ids that begin a line, a list item, a heading or a table's row."""
    return re.findall(rf"^(?:[\s>|#*_`+-]|\d+[.)]|\[[ xX]?\]?)*({CRITERION})", spec, re.MULTILINE)


def fingerprint(part: Task | Run) -> str:
    """Of what was asked for. A new spec may number its criteria anew."""

    def meaning(each: Task | Run) -> Json:
        inner = {"tasks": list(map(meaning, each.tasks))} if isinstance(each, Run) else {}
        return {**each.dump(), "acceptance_criteria": None, **inner}

    return sha256(jsontext.encode(meaning(part), sort=True).encode()).hexdigest()[:16]


def faults(data: Json, spec: Collection[str] | None) -> Iterator[Fault]:
    """All of them, also in a plan that is malformed. `spec` has the spec's criteria, if there is one to ask."""
    yield from forms.faults(Nested(Plan), data, "$")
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
        if why := _unfit(file):
            yield Fault(at, f"{show(file)} {why}")
    if any(_items(task, "open_questions", path, object)):
        yield Fault(f"{path}.open_questions", "must be empty: settle each, and put the answer in `design_decisions`")


def _unfit(file: str) -> str | None:
    parts = file.split("/")
    if re.match(r"[/~]|[A-Za-z]:", file) or ".." in parts:
        return "must be relative to the root, with no `..`"
    if "\\" in file or "*" in file or file != file.strip():
        return "must be a plain path with `/`, or a folder that ends in `/`"
    if posixpath.normpath(file) == "." or ".git" in parts:
        return "must name files or a folder inside the project"
    return None


def _items(holder: Json, key: str, path: str, kind: type) -> Iterator[tuple[str, Json]]:
    items = dig(holder, [key])
    numbered = enumerate(items if isinstance(items, list) else ())
    return ((f"{path}.{key}[{number}]", item) for number, item in numbered if isinstance(item, kind))


def _outside(ids: dict[str, str], known: Collection[str] | None, why: str) -> Iterator[Fault]:
    return (Fault(path, f"{show(id_)} {why}") for path, id_ in ids.items() if known is not None and id_ not in known)


def _repeated(holder: Json, key: str, path: str, seen: set[str]) -> Iterator[Fault]:
    if isinstance(id_ := holder.get(key), str):
        yield from [Fault(f"{path}.{key}", f"{show(id_)} is used twice")] * (id_ in seen)
        seen.add(id_)


def is_target(targets: list[str], file: str) -> bool:
    return f"{file}/".startswith(tuple(posixpath.normpath(target) + "/" for target in targets))
