"""Check a repository's task graph: it must be sound, free of races on files, and cover its test cases."""

from __future__ import annotations

import posixpath

from maestroctl import api
from maestroctl.api import Json, did_you_mean
from sdlc.building import amendments, readiness
from sdlc.feature import Feature
from sdlc.repos import Repo


def read(feature: Feature, repo: Repo, alone: bool) -> list[dict[str, Json]]:
    """Read the tasks, or raise CheckFailed. `alone` says that the feature has no other repository."""
    name = f"impl/{repo.name}/tasks.json"
    tasks = [{"cases": [], "depends_on": [], **task} for task in feature.read_checked(name, "impl", "tasks")["tasks"]]
    cases, faults = amendments.cases(feature), api.task_faults(tasks) if tasks else []
    known = [case.id for case in cases]
    for task in tasks:
        unknown = (id_ for id_ in task["cases"] if id_ not in known)
        faults += [f"{task['id']}: there is no test case `{id_}`{did_you_mean(id_, known)}" for id_ in unknown]
    if not readiness.is_built(feature, repo):  # else the plan is only for what is left
        owed = [case.id for case in cases if alone or repo.name in case.repositories]
        taken = {id_ for task in tasks for id_ in task["cases"]}
        faults += [f"no task has the test case {id_}" for id_ in owed if id_ not in taken]
        if not tasks:
            faults.append("there is no task, and nothing is built yet")
    feature.refuse_if_faulty(name, faults)
    return [{**task, "files": list(map(posixpath.normpath, task["files"]))} for task in tasks]
