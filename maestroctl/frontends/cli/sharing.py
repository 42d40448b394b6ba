"""`pack add` and `pack update`, with the question that is put before a pack's code enters the project."""

from __future__ import annotations

from functools import partial
from threading import Event

from maestroctl.errors import Refused
from maestroctl.frontends.cli.headless.person import AtTerminal
from maestroctl.frontends.cli.headless.progress import Progress
from maestroctl.frontends.cli.headless.trusting import has_a_person
from maestroctl.frontends.cli.views.sharing import described
from maestroctl.headless.driver.contract import Option, Question
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.verbs import packs
from maestroctl.verbs.context import Context
from maestroctl.verbs.packs import handlers

_OPTIONS = (Option("yes", "Yes"), Option("no", "No, change nothing"))


def add(context: Context, verb: packs.Add) -> dict[str, Json]:
    return handlers.add(context, verb, partial(_ask, context.project))


def update(context: Context, verb: packs.Update) -> dict[str, Json]:
    return handlers.update(context, verb, partial(_ask, context.project))


def _ask(project: Project, rows: list[Json]) -> None:
    """Show the packs, and raise Refused unless a person says yes."""
    lines = [line for row in rows for line in described(row)]
    if not has_a_person(project):
        hint = "Nothing was changed. Run it on a terminal, or add --yes."
        refusal = Refused("not_confirmed", "a pack's code would run as you, and nobody is here to agree", hint)
        refusal.lines = lines
        raise refusal
    text = "\n".join([*lines, "Its code would run as you, and as your teammates. Take it?"])
    if AtTerminal(Progress()).ask(Question("Maestro", text, _OPTIONS), Event()) != "yes":
        raise Refused("not_confirmed", "you did not agree", "Nothing was changed.")
