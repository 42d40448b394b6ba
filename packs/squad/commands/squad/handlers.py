"""The commands for people: `squad init`, `run`, `start`, `status` and `show`."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Callable, NoReturn

from maestroctl import api
from maestroctl.api import Json

from . import launch, reading, runs, starter, views, workflow
from . import status as standing
from .model import FILE


def init(given: Json) -> None:
    preview = api.call("install", dry_run=True)
    if preview["root"] != api.root():  # a repository inside another project gets its own install
        _init_in(preview["root"], given)
    if preview["classic"]:
        raise api.Setup("classic_install", "the project has the classic engine", "`maestroctl install` takes it over.")
    file = os.path.join(api.root(), FILE)
    is_new = not os.path.lexists(file)
    commands = list(starter.commands()) if is_new else []
    hosts = list(dict.fromkeys([*given.get("hosts", []), *([] if is_new else reading.load()[0].tools)]))
    installed = api.call("install", *hosts, pack=[workflow.NAME])
    if is_new:
        api.write_file(file, starter.text(hosts or installed["hosts"], commands))
    squad = reading.load_and_warn()
    runtime = "" if launch.usual_runtime(squad.tools) else " --runtime chat"
    reply = {
        "ok": True,
        "file": FILE,
        "written": is_new,
        "tools": squad.tools,
        "agents": {name: member.phase for name, member in squad.agents.items()},
        "commands": squad.commands,
        "install": {key: installed[key] for key in ("hosts", "changes", "edited", "notes")},
        "next": f"{installed['command']} squad run 'Add a wishlist'{runtime}",
    }
    api.reply(reply, text=None if given.get("json") else views.init(reply))


def _init_in(root: str, given: Json) -> NoReturn:
    engine = [os.environ["MAESTRO_PYTHON"], os.environ["MAESTRO_ENGINE"], "--root", root]
    flags = ["--json"] if given.get("json") else []
    sys.exit(subprocess.call([*engine, "squad", "init", *given.get("hosts", []), *flags]))


def run(given: Json) -> None:
    ready, flags = _prepared("run", given)
    launch.remember_flags(ready.flags["slug"], {name: value for name, value in flags.items() if name != "json"})
    if not flags.keys() & {"runtime", "command"} and (runtime := launch.usual_runtime(ready.tools)):
        flags["runtime"] = runtime
    api.hand_over("run", **ready.flags, **flags)


def start(given: Json) -> None:
    ready, flags = _prepared("start", given)
    api.hand_over("init", **ready.flags, **flags)


def _prepared(command: str, given: Json) -> tuple[launch.Ready, dict[str, Json]]:
    """Make the run ready, and return it with the flags that are the engine's."""
    flags = {name: value for name, value in given.items() if value is not False and value != []}
    ready = launch.prepare(command, flags.pop("objective", None), flags.pop("slug", None), flags.pop("reload", False))
    return ready, flags


def show(given: Json) -> None:
    api.reply({}, text=workflow.text(reading.load_and_warn()).rstrip("\n"))


def status(given: Json) -> None:
    every = runs.every()
    if "slug" not in given and not every:
        raise api.Setup("no_run", "the squad has no run yet", "`maestroctl squad run 'Add a wishlist'` starts one.")
    run = runs.Run(given["slug"] if "slug" in given else every[-1]["slug"])
    plain = run.status
    reply = {
        **{key: plain[key] for key in ("slug", "status", "driven", "updated_at", "reason", "halted", "waiting")},
        "objective": run.objective,
        "outcome": plain["outputs"].get("quality_gate"),
        "phases": list(standing.phases(run)),
        "milestones": list(standing.milestones(run)),
        "rounds": list(standing.rounds(run)),
        "reports": standing.written_reports(run),
        "other_unfinished": [slug for slug in runs.unfinished(every) if slug != run.slug],
        "next": plain["next"] and (_resume(run) or plain["next"]),
    }
    api.reply(reply, text=None if given.get("json") else views.status(reply))


def _resume(run: runs.Run) -> str | None:
    """Spell the command that drives it on, with its last flags. None if it is over, or if no runtime is known."""
    flags = launch.remembered_flags(run.slug)
    tools = run.settings()["tools"] if run.workflow.exists() else []
    if run.is_over or not ({"--runtime", "--command"} & {*flags} or launch.usual_runtime(tools)):
        return None
    return api.command_line("squad", "run", "--slug", run.slug, *flags)


COMMANDS: dict[str, Callable[[Json], None]] = {"init": init, "run": run, "start": start, "status": status, "show": show}
