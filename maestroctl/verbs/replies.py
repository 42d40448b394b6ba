"""What a reply holds beside its action, and how its secrets are redacted."""

from __future__ import annotations

from maestroctl.core.run.state import RUN_STATUS
from maestroctl.record import FLAG, TEXT, TEXTS, WHOLE, Choice, Json, ListOf, MapOf, Nested, Record, Text, field
from maestroctl.system.redaction import Secrets

# What a lead runs or sends back. It comes from the workflow and the engine, and works only as it stands.
_EXACT = ("argv", "claim", "command", "cwd", "env", "prompt_file", "reply", "resume", "slug", "stdin_file", "step")


def kept_flags(call: object) -> list[str]:
    """Those of a call's flags that go on in the commands of its reply and its hints."""
    flags = [f"--{name}" for name in ("exec", "serial", "terse") if getattr(call, name)]
    return [*flags, f"--jobs {jobs}"] if (jobs := getattr(call, "jobs", None)) else flags


def redacted(reply: dict[str, Json]) -> dict[str, Json]:
    safe: dict[str, Json] = Secrets().redact_json(reply, spare=_EXACT if "action" in reply else ())
    return safe


class Failure(Record):
    """Why a call failed."""

    code: str = field(TEXT, "The kind of failure, for programs.")
    message: str = field(TEXT, "What went wrong.")
    hint: str = field(TEXT, "What to do about it.")


class ScriptRun(Record):
    """A script that `--exec` ran."""

    step: str = field(TEXT, "The step.")
    exit_code: int = field(WHOLE, "How it ended.")


class BatchEntry(Record):
    """What became of one result of a batch."""

    step: str | None = field(Text(nullable=True), "The step.")
    status: str = field(Choice("ok", "error"), "Whether it was recorded.")
    error: str | None = field(Text(nullable=True), "Why not.")


class Extras(Record):
    """Fields that any action may come with."""

    in_flight: list[str] = field(TEXTS, "Workers that earlier replies dispatched.", default=[])
    cancelled: list[str] = field(TEXTS, "Steps whose work is no longer wanted. Stop their workers.", default=[])
    ran: list[ScriptRun] = field(ListOf(Nested(ScriptRun)), "The scripts that `--exec` ran.", default=[])
    autopilot: list[dict[str, str]] = field(
        ListOf(MapOf(TEXT)), "What autopilot answered: `step`, and at a gate `option`.", default=[]
    )
    todo: list[dict[str, str]] = field(
        ListOf(MapOf(TEXT)), "The stage checklist, if it has changed: `content` and `status`.", default=[]
    )
    notices: list[str] = field(TEXTS, "What the call mended or noticed on its way. Pass it on.", default=[])
    batch: list[BatchEntry] | None = field(ListOf(Nested(BatchEntry)), "From `complete-batch`.", default=None)
    ok: bool | None = field(FLAG, "From `init` and `complete-batch`.", default=None)
    error: Failure | None = field(Nested(Failure), "From a batch in which a result was refused.", default=None)
    created: bool | None = field(FLAG, "From `init`: whether the run is new.", default=None)
    slug: str | None = field(TEXT, "From `init`: the run's name.", default=None)
    workflow: str | None = field(TEXT, "From `init`: the workflow's file.", default=None)
    status: str | None = field(RUN_STATUS, "From `init`: where the run stands.", default=None)
    cursors: list[str] | None = field(TEXTS, "From `init`: the steps that wait for an answer.", default=None)
