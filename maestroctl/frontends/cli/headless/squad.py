"""`squad run`."""

from __future__ import annotations

from maestroctl.frontends.cli.flags import words_for
from maestroctl.frontends.cli.headless import drive
from maestroctl.headless.driver import choosing
from maestroctl.headless.verbs import Driven
from maestroctl.packs.squad import launch
from maestroctl.packs.squad.verbs import SquadRun
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init


def run(context: Context, verb: SquadRun) -> dict[str, Json]:
    ready = launch.prepare(context, verb)
    runtime = choosing.runtime_name(verb, launch.usual_runtime(context.project, ready.tools))
    flags = words_for({name: getattr(verb, name) for name in Driven.FIELDS if name != "json"}, Driven)
    launch.remember_flags(context.project, ready.slug, flags)
    return drive(context, verb, Init(**ready.for_init(), mode=verb.mode), runtime)
