"""Which calls are a person's to make, going by what each verb declares."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterator, Mapping

from maestroctl.core.run.state import PAUSED, State, is_slug
from maestroctl.errors import Refused, Setup
from maestroctl.record import Json
from maestroctl.system.project import Project, variables
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.registry import Verb


def refuse_if_theirs(
    project: Project, verb: type[Verb], given: Mapping[str, Json], words: list[str] | None = None
) -> None:
    """Raise Refused if a worker may not make this call. `given` has the values of its flags.

    `words` are this process's own arguments, if they make the call.
    """
    if deed := _persons_deed(project, verb, given, words):
        message = f"{deed} is for a person, and this call comes from a script, a worker or a subagent"
        hint = "Nothing was changed. Finish your own step, and say in its result what the person should decide."
        raise Refused("not_a_person", message, hint)


def _persons_deed(project: Project, verb: type[Verb], given: Mapping[str, Json], words: list[str] | None) -> str | None:
    if verb.HARMLESS_WITH and not given.get(verb.HARMLESS_WITH):
        return f"`{verb.NAME}` without --{verb.HARMLESS_WITH.replace('_', '-')}"
    if verb.FOR_A_PERSON and not (verb.ALSO_A_STEP and words and _is_a_due_script(project, words)):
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


def _is_a_due_script(project: Project, words: list[str]) -> bool:
    """Whether this process was started for a step that waits for just this command line."""
    slug, step = os.environ.get(variables.SLUG, ""), os.environ.get(variables.STEP, "")
    attempts = (state.attempts.get(step) for state in _states(project, [slug] if is_slug(slug) else []))
    return any(attempt and attempt.command and attempt.command.argv == ["maestroctl", *words] for attempt in attempts)


def _states(project: Project, names: list[str]) -> Iterator[State]:
    """A run that is missing or damaged is left out. What is wrong with it is for the verb to say."""
    for slug in names:
        with suppress(Setup):
            yield RunStore(project, slug).load()
