"""From an objective to a run that is ready to be started or resumed, by the driver or by a lead agent."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from maestroctl.core.run.events import Rebased
from maestroctl.errors import Problem, Refused, Setup, Usage
from maestroctl.features.install import hosts
from maestroctl.packs.squad import reading, runs, workflow
from maestroctl.packs.squad.model import FILE, RUNTIME_OF
from maestroctl.packs.squad.runs import Run
from maestroctl.packs.squad.verbs import OnObjective
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project, drivers
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.repair import steering
from maestroctl.verbs.session import Session


class Ready(NamedTuple):
    slug: str
    file: str  # its workflow, as an absolute path
    objective: str
    tools: list[str]

    def for_init(self) -> dict[str, Json]:
        return {"slug": self.slug, "workflow": self.file, "input": [f"objective={self.objective}"]}


def prepare(context: Context, verb: OnObjective) -> Ready:
    if verb.objective is not None and not verb.objective.strip():
        raise Usage("usage", "the objective is empty", "Say what the squad is to achieve.")
    run = _existing(context, verb)
    if run is None:
        return _new(context, verb.slug, (verb.objective or "").strip())
    if run.store.needs_mending():  # `git clean` takes its workflow too
        with run.store.lock():
            run.store.mend()
    if verb.reload and not run.state.is_over:
        _reload(context, run)
    elif not run.state.is_over and _is_outdated(run):
        context.tell(f"{FILE} has changed, and `{run.slug}` keeps the one that it began with. --reload takes it in.")
    return Ready(run.slug, context.project.path(run.state.workflow), run.objective, run.settings()["tools"])


def _existing(context: Context, verb: OnObjective) -> Run | None:
    project, objective = context.project, verb.objective
    if verb.slug is not None:
        return _named(project, verb.slug, objective)
    alike = [run for run in runs.every(project) if objective is None or runs.is_same(objective, run.objective)]
    if unfinished := [run for run in alike if not run.state.is_over]:
        return unfinished[-1]
    if objective is None:
        hint = f"Give an objective, as in `maestroctl {verb.NAME} 'Add a wishlist'`."
        raise Usage("usage", "there is no unfinished squad run to go on with", hint)
    if alike:
        context.tell(f"`{alike[-1].slug}` had this objective, and is over. It is kept, and this is a new run.")
    return None


def _named(project: Project, slug: str, objective: str | None) -> Run | None:
    if objective is not None and RunStore(project, slug).folder() is None:
        return None
    run = Run(project, slug)
    if objective is not None and not runs.is_same(objective, run.objective):
        hint = "To go on with it, leave the objective out. For a new run, use another slug."
        raise Setup("bad_input", f"`{slug}` has another objective: {show(run.objective)}", hint)
    return run


def _new(context: Context, slug: str | None, objective: str) -> Ready:
    text = workflow_text(context)
    slug = slug or runs.new_slug(context.project, objective)
    file = context.project.local_for_writing(runs.workflow_of(slug)[len(f"{LOCAL}/") :])
    with RunStore(context.project, slug).lock():
        if RunStore(context.project, slug).folder() is None:  # else another call was first, and `init` judges that
            files.write_durably(file, text.encode())
    return Ready(slug, file, objective, workflow.settings_in(text)["tools"])


def workflow_text(context: Context) -> str:
    squad, warnings = reading.load(context.project)
    for warning in warnings:
        context.tell(warning)
    return workflow.text(context.project, squad)


def _is_outdated(run: Run) -> bool:
    try:
        return bool(workflow.settings(run.project, reading.load(run.project)[0]) != run.settings())
    except Problem:
        return True


def _reload(context: Context, run: Run) -> None:
    file, text = Path(context.project.path(run.state.workflow)), workflow_text(context)
    builders = {builder["id"] for builder in workflow.settings_in(text)["builders"]}
    if gone := sorted({milestone["owner"] for milestone in run.milestones()} - builders):
        message = f"the plan of `{run.slug}` needs the builder `{gone[0]}`, which {FILE} no longer has"
        raise Refused("builder_gone", message, "Put it back, or go on without --reload.")
    session = Session(context, OnRun(slug=run.slug))
    with drivers.take(context.project, run.slug), session.lock():
        before = files.read_bytes(str(file))
        files.write_durably(str(file), text.encode())
        try:
            steering.repin(session, Rebased(workflow="", pin="", renames={}), None, [])
        except Problem:
            files.write_durably(str(file), before or text.encode())
            raise


def usual_runtime(project: Project, tools: list[str]) -> str | None:
    """That of the first tool that is on PATH. Failing that the first's, which will then say that it is missing."""
    drivable = [hosts.HOSTS[tool](project) for tool in tools if tool in RUNTIME_OF]
    return next((RUNTIME_OF[host.name] for host in sorted(drivable, key=lambda host: not host.program())), None)


def remember_flags(project: Project, slug: str, flags: list[str]) -> None:
    if flags:
        RunStore(project, slug).cache("squad", {"flags": flags})


def remembered_flags(run: Run) -> list[str] | None:
    return run.store.cached("squad").get("flags")
