"""Redact what enters a ledger: an event's own text, and what the engine reads while it applies the event.

History holds only the redacted text, and the engine acts on that, so a replay needs no secret.
"""

from __future__ import annotations

from maestroctl.core.run.events import Answer, Ran
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, redaction
from maestroctl.verbs.session.project_files import ProjectFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import State
    from maestroctl.record import Json
    from maestroctl.system.project.store import RunStore

_FREE_TEXT = ("fault", "input", "memory", "outputs", "raised", "reason", "responses", "telemetry", "text")
_VALUES = ("input", "outputs", "raised", "reason", "responses")  # what a later command may be given
_MAX_REMEMBERED = 20


def secrets_of(state: State | None, event: Event) -> redaction.Secrets:
    """Those of the environment, and those that a script whose result this is has from its own `env` and folder."""
    attempt = state.attempts.get(event.step) if state and isinstance(event, Ran) else None
    command = attempt.command if attempt else None
    return redaction.Secrets(command.env, command.cwd) if command else redaction.Secrets()


def redact_event(store: RunStore, state: State | None, event: Event) -> None:
    given = {name: getattr(event, name) for name in _FREE_TEXT if getattr(event, name, None)}
    secrets = secrets_of(state, event)
    safe = secrets.redact_json(given)
    if isinstance(event, Answer) and event.claim and not getattr(event, "observed", False):
        safe = _as_the_first_time(store, event.claim, given, safe)
    for name, value in safe.items():
        setattr(event, name, value)
    if values := [safe[name] for name in _VALUES if name in safe]:
        event.stand_ins = {**event.stand_ins, **secrets.stand_ins_in(jsontext.encode(values))}


def _as_the_first_time(store: RunStore, claim: str, given: Json, safe: Json) -> Json:
    """A call that is sent again must give the same event, also when its secrets are no longer known."""
    memo = store.cached("redacted")
    if safe == given and claim not in memo:
        return safe
    sent = files.fingerprint(jsontext.encode(given, sort=True).encode())
    if claim in memo and memo[claim]["sent"] == sent:
        return memo[claim]["kept"]
    if safe != given:
        store.cache("redacted", dict([*memo.items(), (claim, {"sent": sent, "kept": safe})][-_MAX_REMEMBERED:]))
    return safe


class RedactedFiles(ProjectFiles):
    def read(self, path: str) -> str | None:
        if (text := super().read(path)) is not None:
            text = self.texts[path] = redaction.redact(text)
        return text

    def answer(self, topic: str, *details: Any) -> str:
        try:
            told = super().answer(topic, *details)
        except Unusable as fault:  # it may quote git
            raise Unusable(redaction.redact(str(fault))) from None
        return redaction.redact(told) if topic == "knowledge" else told
