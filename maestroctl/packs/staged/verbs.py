"""The helpers of the staged pack. People use `check-plan`; the workflow calls them all."""

from __future__ import annotations

from maestroctl.record import TEXT, Choice, Number, field
from maestroctl.verbs.registry import JSON_OBJECT, PROSE, OnRun, Verb, verb

_RUN = "--slug cart"


@verb("staged check-plan", "packs.staged.handlers:check_plan", "staged check-plan plan.json")
class CheckPlan(Verb):
    """Report every fault of a plan with its JSON path. Exits with 1 if there is one."""

    POSITIONAL = "file"

    file: str = field(TEXT, "The plan.")
    spec: str | None = field(
        TEXT, "The spec whose criteria it must meet: spec.md beside it, if there is one.", default=None
    )


@verb("staged check", "packs.staged.handlers:check", f"staged check spec {_RUN}")
class Check(OnRun):
    """Check a run's spec, or its plan. A plan must keep the tasks that are committed."""

    POSITIONAL = "document"

    document: str = field(Choice("spec", "plan", "approved"), "`approved` checks the plan, and opens it for work.")


@verb("staged next", "packs.staged.handlers:next_", f"staged next {_RUN}")
class Next(OnRun):
    """Say what has halted the work, or take up the next task, Run or finish."""


@verb("staged reply", "packs.staged.handlers:reply", f"staged reply review {_RUN} --outputs-file review.json")
class Reply(OnRun):
    """Check an agent's reply by the rules of its step."""

    POSITIONAL = "step"

    step: str = field(Choice("prepare", "implement", "review", "rule", "gate", "finish"), "What it answers.")
    outputs: str = field(JSON_OBJECT, "The reply, as JSON.")


@verb("staged evidence", "packs.staged.handlers:evidence", f"staged evidence {_RUN}")
class Evidence(OnRun):
    """Say what an implementer that did not reply has left behind."""


class Running(OnRun):
    timeout: int = field(Number(least=1), "Seconds for each command or hook (900).", default=900)


@verb("staged verify", "packs.staged.handlers:verify", f"staged verify {_RUN}")
class Verify(Running):
    """Run the verification on the candidate tree."""


@verb("staged commit", "packs.staged.handlers:commit", f"staged commit {_RUN}")
class Commit(Running):
    """Commit the tree that was verified and reviewed."""


@verb("staged conclude", "packs.staged.handlers:conclude", f"staged conclude {_RUN}")
class Conclude(OnRun):
    """Close the finish, or halt it if a criterion is unmet or the review blocks."""


@verb("staged record", "packs.staged.handlers:record", f"staged record decision {_RUN} --text 'Use UTC'")
class Record(OnRun):
    """Record that the work is stuck, a person's decision on it, or that they let a gate pass."""

    POSITIONAL = "what"

    what: str = field(Choice("stuck", "decision", "waiver"), "Which of the three.")
    text: str = field(PROSE, "The words.")
