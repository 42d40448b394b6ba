"""`squad run`."""

from __future__ import annotations

from maestroctl.cli.flags import words_for
from maestroctl.cli.headless import drive
from maestroctl.driver import choosing
from maestroctl.record import Json
from maestroctl.squad import launch
from maestroctl.verbs.context import Context
from maestroctl.verbs.table.driving import Init
from maestroctl.verbs.table.headless import Driven
from maestroctl.verbs.table.squad import SquadRun


def run(context: Context, verb: SquadRun) -> dict[str, Json]:
    ready = launch.prepare(context, verb)
    runtime = choosing.runtime_name(verb, launch.usual_runtime(context.project, ready.tools))
    flags = words_for({name: getattr(verb, name) for name in Driven.FIELDS if name != "json"}, Driven)
    launch.remember_flags(context.project, ready.slug, flags)
    return drive(context, verb, Init(**ready.for_init(), mode=verb.mode), runtime)
