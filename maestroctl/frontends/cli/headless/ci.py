"""`ci run`: `run`, on a runner."""

from __future__ import annotations

from maestroctl.frontends.cli import headless
from maestroctl.headless.ci import verbs, working
from maestroctl.headless.verbs import Driven, Run
from maestroctl.record import Json
from maestroctl.verbs import admission
from maestroctl.verbs.context import Context


def run(context: Context, verb: verbs.Run) -> dict[str, Json]:
    flags = {name: getattr(verb, name) for name in Driven.FIELDS}
    plain = Run(slug=verb.slug, workflow=verb.workflow or None, input=working.inputs_of(verb), **flags)
    admission.refuse_secrets(plain)
    working.enter(context, verb)
    ending = headless.run(context, plain)
    ending.pop("resume", None)  # that command is for this machine, which is about to go
    return ending
