"""`memory consolidate`, `memory list`, `memory check`, `map plan` and `map record`."""

from __future__ import annotations

from functools import partial

from maestroctl.errors import CheckFailed, Refused
from maestroctl.features.memory.lessons import read_incoming
from maestroctl.features.memory.maps import Map
from maestroctl.features.memory.store import INCOMING, Memory
from maestroctl.features.sharing import own_files
from maestroctl.record import Json
from maestroctl.syntax import file_text
from maestroctl.syntax.values import show
from maestroctl.system import files, git
from maestroctl.system.project.repositories import repositories
from maestroctl.verbs.context import Context
from maestroctl.verbs.memory import MapPlan, MapRecord, MemoryCheck, MemoryConsolidate, MemoryList
from maestroctl.verbs.replies import Failure


def consolidate(context: Context, verb: MemoryConsolidate) -> dict[str, Json]:
    memory = Memory(context.project)
    return _with_faults(memory.consolidate(), memory)


def list_(context: Context, verb: MemoryList) -> dict[str, Json]:
    memory = Memory(context.project)
    waiting = [f"{INCOMING}/{name}.json" for name in memory.names_in(INCOMING)]
    report = {"threshold": memory.threshold, "lessons": memory.listing(verb.domain), "incoming": waiting}
    return _with_faults(report, memory)


def check(context: Context, verb: MemoryCheck) -> dict[str, Json]:
    data = files.read_bytes(context.project.path(verb.file))
    if data is None:
        raise CheckFailed(f"{verb.file} is missing")
    try:
        return {"ok": True, "lessons": len(read_incoming(file_text(data)))}
    except ValueError as fault:
        raise CheckFailed(f"{verb.file}: {fault}") from None


def _with_faults(report: dict[str, Json], memory: Memory) -> dict[str, Json]:
    faults = [{"file": file, "message": message} for file, message in sorted(memory.faults.items())]
    if faults:
        message = "; ".join(f"{fault['file']}: {fault['message']}" for fault in faults[:5])
        hint = "Each is kept as it was, and all else is done. Mend or remove it, and run this again."
        report["error"] = Failure(code="malformed", message=message, hint=hint).dump()
    return {"ok": not faults, **report, "malformed": faults}


def plan(context: Context, verb: MapPlan) -> dict[str, Json]:
    ours = partial(own_files.outside_its_folder, context.project)
    repos = [Map(context.project, repository).plan(ours) for repository in repositories(context.project, verb.repo)]
    return {"ok": True, "current": all(repo["status"] == "current" for repo in repos), "repos": repos}


def record(context: Context, verb: MapRecord) -> dict[str, Json]:
    maps = [Map(context.project, repository) for repository in repositories(context.project, verb.repo)]
    ready = [each for each in maps if each.exists] or maps
    for each in ready:
        each.refuse_if_unready()
    commits = [_commit(each, verb.commit) for each in ready]
    return {"ok": True, "repos": [each.record(commit) for each, commit in zip(ready, commits)]}


def _commit(map_: Map, revision: str | None) -> str:
    commit = map_.head if revision is None else git.commit_of(map_.folder, revision)
    if commit is None:
        message = f"`{map_.repository.name}` has no commit {show(revision)}"
        raise Refused("no_commit", message, "Name the repository that has it with --repo.")
    return commit
