"""Get from an objective to a run that `init` or `run` can start or resume."""

from __future__ import annotations

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from maestroctl import api
from maestroctl.api import Json

from . import reading, runs, workflow
from .model import FILE, RUNTIME_OF
from .runs import Run


class Ready(NamedTuple):
    flags: dict[str, Json]  # for `init` or `run`
    tools: list[str]


def prepare(command: str, objective: str | None, slug: str | None, reload: bool) -> Ready:
    if objective is not None and not objective.strip():
        raise api.Usage("usage", "the objective is empty", "Say what the squad is to achieve.")
    run = _latest(command, objective) if slug is None else _named(slug, objective)
    if run is None:
        return _new(slug, (objective or "").strip())
    if not run.workflow.exists():  # `git clean` takes it with the ledger
        api.call("repair", slug=run.slug)
    if reload and not run.is_over:
        _reload(run)
    elif not run.is_over and _is_outdated(run):
        api.tell(f"{FILE} has changed, and `{run.slug}` keeps the one that it began with. --reload takes it in.")
    return Ready({"slug": run.slug}, run.settings()["tools"])


def _latest(command: str, objective: str | None) -> Run | None:
    """Find the latest unfinished run with this objective, or with any if none is given."""
    rows = runs.every()[::-1]
    unfinished = runs.unfinished(rows)
    for run in map(Run, unfinished):
        if objective is None or runs.is_same(objective, run.objective):
            return run
    if objective is None:
        hint = f"Give an objective, as in `maestroctl squad {command} 'Add a wishlist'`."
        raise api.Usage("usage", "there is no unfinished squad run to go on with", hint)
    for row in rows:
        with suppress(api.Setup):  # a damaged run is no reason to refuse a new one
            if row["slug"] not in unfinished and runs.is_same(objective, Run(row["slug"]).objective):
                api.tell(f"`{row['slug']}` had this objective, and is over. It is kept, and this is a new run.")
                break
    return None


def _named(slug: str, objective: str | None) -> Run | None:
    if objective is None:
        return Run(slug)
    run = runs.find(slug)
    if run and not runs.is_same(objective, run.objective):
        shown = api.clip(json.dumps(run.objective, ensure_ascii=False), 80)
        hint = "To go on with it, leave the objective out. For a new run, use another slug."
        raise api.Setup("bad_input", f"`{slug}` has another objective: {shown}", hint)
    return run


def _new(slug: str | None, objective: str) -> Ready:
    squad = reading.load_and_warn()
    slug = slug or runs.new_slug(objective)
    file = api.local_path("runs", slug, f"{workflow.NAME}.yaml")
    if not Path(file).with_name("state.yaml").exists():  # else another call was first, and `init` judges that
        api.write_file(file, workflow.text(squad))
    return Ready({"slug": slug, "workflow": file, "input": [f"objective={objective}"]}, squad.tools)


def _is_outdated(run: Run) -> bool:
    try:
        return bool(workflow.settings(reading.load()[0]) != run.settings())
    except api.Problem:
        return True


def _reload(run: Run) -> None:
    squad = reading.load_and_warn()
    builders = {builder["id"] for builder in workflow.settings(squad)["builders"]}
    if gone := sorted({milestone["owner"] for milestone in run.milestones()} - builders):
        message = f"the plan of `{run.slug}` needs the builder `{gone[0]}`, which {FILE} no longer has"
        raise api.Refused("builder_gone", message, "Put it back, or go on without --reload.")
    if run.status["driven"]:
        hint = "Let it finish, or end it with Ctrl-C or SIGTERM."
        raise api.Setup("driven", f"a driver is already working on `{run.slug}`", hint)
    before = run.workflow.read_bytes()
    api.write_file(str(run.workflow), workflow.text(squad))
    try:
        api.call("rebase", slug=run.slug)
    except api.Problem:
        api.write_file(str(run.workflow), before)
        raise


def usual_runtime(tools: list[str]) -> str | None:
    """Choose that of the first tool on PATH. Failing that the first's, which will then say that it is missing."""
    runtimes = [RUNTIME_OF[tool] for tool in tools if tool in RUNTIME_OF]
    return min(runtimes, key=lambda program: not shutil.which(program), default=None)


def remember_flags(slug: str, given: dict[str, Json]) -> None:
    """Keep the flags that a run is driven with, for `squad status`. One that holds a key is `run`'s to refuse."""
    words = []
    for name, value in given.items():
        for item in value if isinstance(value, list) else [value]:
            flag = f"--{name.replace('_', '-')}"
            words += [flag] if item is True else [flag, str(item)]
    if words and all(api.redact(word) == word for word in words):
        with suppress(OSError):  # the run can do without
            api.write_file(api.local_path("cache", f"{slug}.squad"), json.dumps({"flags": words}))


def remembered_flags(slug: str) -> list[str]:
    try:
        return list(json.loads(Path(api.root(), f".maestro/local/cache/{slug}.squad").read_bytes())["flags"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
