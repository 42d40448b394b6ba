"""A repository's task graph: sound, free of races on files, and covering its test cases."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from maestroctl.errors import did_you_mean
from maestroctl.packs.plans import order
from maestroctl.packs.sdlc.building import readiness
from maestroctl.packs.sdlc.building.entries import Entries, Entry
from maestroctl.packs.sdlc.feature import Feature
from maestroctl.packs.sdlc.reading import Case
from maestroctl.packs.sdlc.repos import Repo

MAX_TASKS = 50
_ID = re.compile("[a-z0-9][a-z0-9-]{0,39}")


class Task(NamedTuple):
    id: str
    what: str
    files: list[str]
    cases: list[str]
    depends_on: list[str]


def read(feature: Feature, repo: Repo, alone: bool) -> list[Task]:
    """`alone` says that the feature has no other repository. Raises CheckFailed."""
    plan = Entries(feature, f"impl/{repo.name}/tasks.json", "impl")
    tasks = [_task(entry) for entry in plan.under("tasks", Task._fields)]
    if len(tasks) > MAX_TASKS:
        plan.faults.append(f"there are {len(tasks)} tasks, and at most {MAX_TASKS} are taken")
    plan.refuse_if_faulty()
    cases = feature.test_cases()
    plan.faults += [*_unknown_names(tasks, cases)] or _races(tasks)
    if not readiness.is_built(feature, repo):  # else the plan is only for what is left
        owed = [case.id for case in cases if alone or repo.name in case.repositories]
        taken = {id_ for task in tasks for id_ in task.cases}
        plan.faults += [f"no task has the test case {id_}" for id_ in owed if id_ not in taken]
        plan.faults += ["there is no task, and nothing is built yet"] * (not tasks)
    plan.refuse_if_faulty()
    return tasks


def _task(entry: Entry) -> Task:
    id_, files = entry.text("id"), [entry.path(file) for file in entry.texts("files")]
    if id_ and not _ID.fullmatch(id_):
        entry.fault("`id` takes up to 40 lower-case letters, digits and -")
    if not files:
        entry.fault("`files` must name the files that it will touch")
    return Task(id_, entry.text("what"), files, entry.texts("cases"), entry.texts("depends_on"))


def _unknown_names(tasks: list[Task], cases: list[Case]) -> Iterator[str]:
    ids, case_ids = [task.id for task in tasks], [case.id for case in cases]
    yield from (f"two tasks have the id {id_}" for id_ in sorted(set(ids)) if ids.count(id_) > 1)
    for task in tasks:
        for what, named, known in (("task", task.depends_on, ids), ("test case", task.cases, case_ids)):
            unknown = (name for name in named if name not in known)
            yield from (f"{task.id}: there is no {what} `{name}`{did_you_mean(name, known)}" for name in unknown)


def _races(tasks: list[Task]) -> list[str]:
    needs, files = {task.id: task.depends_on for task in tasks}, {task.id: set(task.files) for task in tasks}
    if cycles := order.cycles(needs):
        return [f"`depends_on` has a cycle, through {', '.join(cycle)}" for cycle in cycles]
    return [
        f"{a} and {b} would both edit {file} at once; order them, or give it to one"
        for a, b in order.side_by_side(needs)
        for file in sorted(files[a] & files[b])
    ]
