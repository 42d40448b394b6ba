"""Refuse a call before its handler runs: a person's that comes from a worker, or one whose input holds a secret."""

from __future__ import annotations

from maestroctl.errors import Setup
from maestroctl.system.project import Project, workers
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.registry import Verb


def admit(project: Project, verb: Verb, words: list[str] | None = None) -> None:
    """Raise if the call is not allowed. If it is, all that it starts counts as a worker."""
    if workers.is_worker(project):
        refuse_a_persons(project, verb, words)
    workers.mark_children(project)  # which also says whose `.env` holds secrets
    refuse_secrets(verb)


def refuse_a_persons(project: Project, verb: Verb, words: list[str] | None = None) -> None:
    from maestroctl.verbs import people

    people.refuse_if_theirs(project, type(verb), verb.dump(), words)


def refuse_secrets(verb: Verb) -> None:
    for what, text in verb.inputs():
        if variable := Secrets().found_in(text):
            hint = (
                f"Nothing was changed. Leave the value out: a script finds it in its environment, as ${variable}. "
                f"If it is no secret, set MAESTRO_NOT_SECRET={variable}."
            )
            raise Setup("secret_input", f"{what} holds a secret from {variable}, and a ledger would keep it", hint)
