"""The handlers of `squad init`, `start`, `status` and `show`."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.features.install import survey
from maestroctl.packs.squad import launch, reading, runs, starter, workflow
from maestroctl.packs.squad import status as standing
from maestroctl.packs.squad.model import FILE
from maestroctl.packs.squad.verbs import SquadInit, SquadShow, SquadStart, SquadStatus
from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init
from maestroctl.verbs.drive import start as starting
from maestroctl.verbs.inspect import Status
from maestroctl.verbs.inspect import status as viewing
from maestroctl.verbs.setup import Install, health, install


def init(context: Context, verb: SquadInit) -> dict[str, Json]:
    context = install.in_this_repository(context)
    project = context.project
    if survey.installed(project) is None and survey.is_classic(project):
        raise Setup("classic_install", "the project has the classic engine", "`maestroctl install` takes it over.")
    is_new = not os.path.lexists(project.path(FILE))
    commands = list(starter.commands(project)) if is_new else []
    hosts = list(dict.fromkeys([*verb.hosts, *([] if is_new else reading.load(project)[0].tools)]))
    installed = install.install(context, Install(hosts=hosts, pack=[workflow.NAME]))
    if is_new:
        text = starter.text(project, hosts or installed["hosts"], commands)
        files.write_durably(project.path(FILE), text.encode())
    squad, warnings = reading.load(project)
    for warning in warnings:
        context.tell(warning)
    needs = ["--runtime", "chat"] * (not launch.usual_runtime(project, squad.tools))
    return {
        "ok": True,
        "file": FILE,
        "written": is_new,
        "tools": squad.tools,
        "agents": {name: member.phase for name, member in squad.agents.items()},
        "commands": squad.workflow.quality_gate.commands,
        "install": {key: installed[key] for key in ("hosts", "changes", "edited", "notes")},
        "next": health.own_context(context).command("squad", "run", "Add a wishlist", *needs),
    }


def start(context: Context, verb: SquadStart) -> dict[str, Json]:
    ready = launch.prepare(context, verb)
    return starting.init(context, Init(**ready.for_init(), mode=verb.mode, exec=verb.exec, serial=verb.serial))


def show(context: Context, verb: SquadShow) -> dict[str, Json]:
    return {"workflow": launch.workflow_text(context)}


def status(context: Context, verb: SquadStatus) -> dict[str, Json]:
    every = runs.every(context.project)
    if verb.slug is None and not every:
        raise Setup("no_run", "the squad has no run yet", "`maestroctl squad run 'Add a wishlist'` starts one.")
    run = every[-1] if verb.slug is None else runs.Run(context.project, verb.slug)
    plain = viewing.status(context, Status(slug=run.slug))
    return {
        **{key: plain[key] for key in ("slug", "status", "driven", "updated_at", "reason", "halted", "waiting")},
        "objective": run.objective,
        "outcome": plain["outputs"].get("quality_gate"),
        "phases": list(standing.phases(run, any(row["on"] == "a person" for row in plain["waiting"]))),
        "milestones": list(standing.milestones(run)),
        "rounds": list(standing.rounds(run)),
        "reports": standing.written_reports(run),
        "other_unfinished": [other.slug for other in every if other.slug != run.slug and not other.state.is_over],
        "next": plain["next"] and (_resume(context, run) or plain["next"]),
    }


def _resume(context: Context, run: runs.Run) -> str | None:
    """With the flags that it was last driven with. None if it is over, or if no runtime is known."""
    flags = launch.remembered_flags(run) or []
    has_runtime = {"--runtime", "--command"} & {*flags} or launch.usual_runtime(run.project, run.settings()["tools"])
    return (
        context.command("squad", "run", "--slug", run.slug, *flags) if has_runtime and not run.state.is_over else None
    )
