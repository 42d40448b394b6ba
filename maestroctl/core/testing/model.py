"""The format of a test file. Every key is declared here and nowhere else."""

from __future__ import annotations

from maestroctl.core.run.state import MODE, RUN_STATUS, WAY
from maestroctl.core.workflow.model import DURATION, HUMAN
from maestroctl.record import (
    FLAG,
    OBJECT,
    TEXT,
    TEXTS,
    VALUE,
    WHOLE,
    Json,
    ListOf,
    MapOf,
    Nested,
    Number,
    Record,
    field,
)


class Ended(Record):
    """How the tests of a script or a check end. Each key has their names, or how many there are."""

    passed: Json = field(VALUE, "Those that pass.", default=[])
    failed: Json = field(VALUE, "Those that fail.", default=[])
    skipped: Json = field(VALUE, "Those that are skipped.", default=[])
    error: Json = field(VALUE, "Those that cannot be run.", default=[])
    known: bool = field(FLAG, "With false, only the exit code is known.", default=True)


class Answer(Record):
    """What a step gives on one attempt, or what a person chooses at its gate."""

    outputs: dict[str, Json] = field(OBJECT, "Its outputs. Those that nothing routes on may be left out.", default={})
    exit_code: int = field(WHOLE, "How a script ends, or an agent's first check.", default=0)
    tests: Ended | None = field(Nested(Ended), "Its tests. Left out, they end as is required.", default=None)
    fail: Json = field(VALUE, "The reason that the attempt fails, or true.", default=False)
    cost_usd: float | None = field(Number(whole=False, least=0), "What an agent reports as its cost.", default=None)
    cancel: bool = field(FLAG, "With true, a person cancels the run while the step is due.", default=False)
    option: str | None = field(TEXT, "The choice at a gate, or at the step's recovery gate.", default=None)
    input: str | None = field(TEXT, "The text that is typed with that choice.", default=None)
    who: list[str] = field(
        ListOf(TEXT, single=True, filled=True), "Who choose it, in turn. Left out, as many as it needs.", default=[]
    )
    via: str | None = field(WAY, "The way that they choose by. Left out, one that counts.", default=None)
    queue: dict[str, Json] | None = field(OBJECT, "The queue of questions that the step writes.", default=None)
    responses: dict[str, Json] = field(OBJECT, "An interview's answers, by id. The rest are accepted.", default={})
    raised: list[str] = field(ListOf(TEXT, single=True), "Points that the person raises in an interview.", default=[])
    after: str | None = field(DURATION, "How long after the step began to wait this comes. At once.", default=None)


class Expectation(Record):
    """What must be so once the run can go no further."""

    status: str | None = field(RUN_STATUS, "`running` means that it stops where a person has no answer.", default=None)
    path: list[str] | None = field(TEXTS, "The steps that it enters, in order.", default=None)
    prompts: dict[str, list[str]] = field(
        MapOf(ListOf(TEXT, single=True, filled=True)), "Text that each step's last prompt or command holds.", default={}
    )
    visits: dict[str, int] = field(MapOf(Number(least=0)), "How often each of these steps is entered.", default={})
    elapsed: str | None = field(DURATION, "How far the clock has moved.", default=None)
    outputs: dict[str, Json] = field(OBJECT, "Some or all of the workflow's outputs.", default={})
    reason: str | None = field(TEXT, "Text that a failed run's reason holds.", default=None)


class Case(Record):
    """One run."""

    name: str = field(TEXT, "What it shows.")
    mode: str = field(MODE, "How much autopilot may answer.", default=HUMAN)
    inputs: dict[str, Json] = field(OBJECT, "The run's inputs.", default={})
    answers: dict[str, list[Answer]] = field(
        MapOf(ListOf(Nested(Answer), single=True, filled=True)), "Each step's, in turn. The last repeats.", default={}
    )
    expect: Expectation = field(Nested(Expectation), "How it ends. `done`, if left out.", default=Expectation())


class Suite(Record):
    """The tests of a Maestro workflow."""

    workflow: str = field(TEXT, "A path beside this file or from the root, or a bare name.")
    config: dict[str, Json] | None = field(OBJECT, "Stands in for `maestro.config.yaml`.", default=None)
    cases: list[Case] = field(ListOf(Nested(Case), filled=True), "The runs to play.")
