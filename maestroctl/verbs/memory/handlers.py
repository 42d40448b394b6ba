"""`memory consolidate`, `memory list`, `map plan` and `map record`."""

from __future__ import annotations

from maestroctl.features.memory.maps import Map
from maestroctl.features.memory.store import INCOMING, Memory
from maestroctl.record import Json
from maestroctl.system.project.repositories import repositories
from maestroctl.verbs.context import Context
from maestroctl.verbs.memory import MapPlan, MapRecord, MemoryConsolidate, MemoryList
from maestroctl.verbs.replies import Failure


def consolidate(context: Context, verb: MemoryConsolidate) -> dict[str, Json]:
    memory = Memory(context.project)
    return _with_faults(memory.consolidate(), memory)


def list_(context: Context, verb: MemoryList) -> dict[str, Json]:
    memory = Memory(context.project)
    waiting = [f"{INCOMING}/{name}.json" for name in memory.names_in(INCOMING)]
    return _with_faults(
        {"threshold": memory.threshold, "lessons": memory.listing(verb.domain), "incoming": waiting}, memory
    )


def _with_faults(report: dict[str, Json], memory: Memory) -> dict[str, Json]:
    faults = [{"file": file, "message": message} for file, message in sorted(memory.faults.items())]
    if faults:
        message = "; ".join(f"{fault['file']}: {fault['message']}" for fault in faults[:5])
        hint = "Each is kept as it was, and all else is done. Mend or remove it, and run this again."
        report["error"] = Failure(code="malformed", message=message, hint=hint).dump()
    return {"ok": not faults, **report, "malformed": faults}


def plan(context: Context, verb: MapPlan) -> dict[str, Json]:
    repos = [Map(context.project, repository).plan() for repository in repositories(context.project, verb.repo)]
    return {"ok": True, "current": all(repo["status"] == "current" for repo in repos), "repos": repos}


def record(context: Context, verb: MapRecord) -> dict[str, Json]:
    maps = [Map(context.project, repository) for repository in repositories(context.project, verb.repo)]
    ready = [each for each in maps if each.exists] or maps
    for each in ready:
        each.refuse_if_unready()
    return {"ok": True, "repos": [each.record() for each in ready]}
