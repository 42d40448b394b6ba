"""`run`: the driver, with its progress and its questions on the caller's terminal."""

from __future__ import annotations

import gc
import os

from maestroctl.errors import Interrupted
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.flags import words_for
from maestroctl.frontends.cli.headless import relay, trusting
from maestroctl.frontends.cli.headless.person import AtTerminal, way_of_this_terminal
from maestroctl.frontends.cli.headless.progress import JsonLines, Progress
from maestroctl.headless.driver import choosing, loop, sleeping
from maestroctl.headless.driver.contract import Unavailable
from maestroctl.headless.driver.mixed import LacksRuntime
from maestroctl.headless.verbs import Driven, Run
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init


def run(context: Context, verb: Run) -> dict[str, Json]:
    init = Init(slug=verb.slug, workflow=verb.workflow, input=verb.input, mode=verb.mode, force=verb.force)
    steps = choosing.named_by_steps(context, init, only_if_sure=True)
    runtime = choosing.runtime_name(verb, choosing.NONE, steps)
    gc.set_threshold(700)  # Python's own, for a process that lives long
    given = {**{name: getattr(verb, name) for name in Driven.FIELDS}, "runtime": runtime or None}
    resume = context.command("run", "--slug", init.slug, *words_for(given, Driven))
    lasting = words_for({**given, "mode": None, "json": False}, Driven)  # the ledger has the mode, which may change
    for name in dict.fromkeys([runtime, *steps]):
        trusting.ask_about_plugins(context.project, name)
    with relay.never_blocking(), (JsonLines if verb.json else Progress)() as progress:
        person = AtTerminal(progress) if os.isatty(0) and os.isatty(terminal.ERR) else None
        start = choosing.all_runtimes(context.project, runtime, verb, steps)
        options = loop.DriverOptions(
            runtime, start, verb.jobs, choosing.budget(verb), person, progress.show, way_of_this_terminal()
        )._replace(max_sleep=choosing.max_sleep(verb), flags=lasting)
        try:
            ending = loop.drive(context, init, options)
        except (Interrupted, Unavailable, LacksRuntime) as problem:
            if progress.has_begun:
                lacking = " --runtime RUNTIME" if isinstance(problem, LacksRuntime) else ""
                problem.lines.append(f"To go on: {resume}{lacking}")
            raise
    if ending["event"] != loop.PARKED:
        return ending
    return {**ending, "waiting": sleeping.open_questions(context, init.slug), "resume": resume}
