"""The verbs of an interview."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, WHOLE, Choice, ListOf, field
from maestroctl.verbs.drive import Answering
from maestroctl.verbs.registry import JSON_OBJECT, PROSE, OnRun, verb


class Deciding(Answering):
    FOR_A_PERSON = True

    raise_: list[str] = field(ListOf(PROSE), "A point of the person's own.", default=[])
    peek: bool = field(
        FLAG, "Record from a side conversation: serve nothing. The lead then calls `next`.", default=False
    )


@verb(
    "interview-record",
    "verbs.interview.answers:record",
    "interview-record --slug shop --step intake --section scope --accept",
)
class InterviewRecord(Deciding):
    """Record a person's answer to one question of an interview."""

    MCP = "writes"

    section: str | None = field(TEXT, "The question's id. Not needed only to --raise a point.", default=None)
    accept: bool = field(FLAG, "They take the proposal.", default=False)
    option: int | None = field(WHOLE, "They take this alternative, from 1.", default=None)
    answer: str | None = field(PROSE, "They answer in these words.", default=None)
    assume: bool = field(FLAG, "Go on with the proposal, unconfirmed.", default=False)
    defer: str | None = field(PROSE, "They leave it open, for this reason.", default=None)
    discussion: str | None = field(PROSE, "What led to the answer.", default=None)


@verb(
    "interview-record-batch",
    "verbs.interview.answers:record_batch",
    """interview-record-batch --slug shop --step intake --responses '{"scope": "accept", "db": {"option": 2}}'""",
)
class InterviewRecordBatch(Deciding):
    """Record a person's answers to several questions, all or nothing."""

    MCP = "writes"

    responses: str = field(
        JSON_OBJECT, "A JSON object: id to one of accept, option, answer, assume, defer, and discussion."
    )


@verb("interview-brief", "verbs.interview.answers:brief", "interview-brief --slug shop --section scope --mode subagent")
class InterviewBrief(OnRun):
    """Print a prompt for talking one question over outside the lead's context."""

    MCP = "reads"

    step: str | None = field(TEXT, "The interview. The one that is waiting, if left out.", default=None)
    section: str | None = field(TEXT, "The question's id. The next one, if left out.", default=None)
    mode: str = field(
        Choice("subagent", "side"), "For a subagent, or a side conversation (subagent).", default="subagent"
    )
