"""Which calls are a person's to make, going by what each verb declares."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterator, Mapping

from maestroctl.core.run.state import PAUSED, State
from maestroctl.errors import Refused, Setup
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs.registry import Verb


def refuse_if_theirs(project: Project, verb: type[Verb], given: Mapping[str, Json]) -> None:
    """Raise Refused if a worker may not make this call. `given` has the values of its flags."""
    if deed := _persons_deed(project, verb, given):
        message = f"{deed} is for a person, and this call comes from a script, a worker or a subagent"
        hint = "Nothing was changed. Finish your own step, and say in its result what the person should decide."
        raise Refused("not_a_person", message, hint)


def _persons_deed(project: Project, verb: type[Verb], given: Mapping[str, Json]) -> str | None:
    if verb.FOR_A_PERSON and not (verb.ALSO_A_STEP and _is_due(project, verb)):
        return f"`{verb.NAME}`"
    for name in verb.persons_flags():
        if given.get(name):
            return f"`{verb.NAME} --{name}`"
    if not verb.RESUMES:
        return None
    if not given.get("slug"):
        return f"`{verb.NAME}` without --slug"  # it may go on with any run
    for state in _states(project, [given["slug"]]):
        if state.status == PAUSED:
            return "resuming a paused run"
        if given.get("mode") not in (None, state.mode) and not state.is_over:
            return "changing a run's mode"
    return None


def _is_due(project: Project, verb: type[Verb]) -> bool:
    """Whether a run waits for a script that is this verb."""
    words = ["maestroctl", *verb.NAME.split()]
    attempts = (attempt for state in _states(project, slugs(project)) for _, attempt in state.attempts.items())
    return any(attempt.command and attempt.command.argv[: len(words)] == words for attempt in attempts)


def _states(project: Project, names: list[str]) -> Iterator[State]:
    """A run that is missing or damaged is left out. What is wrong with it is for the verb to say."""
    for slug in names:
        with suppress(Setup):
            yield RunStore(project, slug).load()
