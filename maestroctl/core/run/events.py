"""What can happen to a run, and the trace of what the engine did about it. History is a list of these."""

from __future__ import annotations

from maestroctl.core.run.state import (
    MODE,
    RECOVERY,
    STATUS,
    WAY,
    HoldsOutputs,
    Origin,
    Question,
    Snapshot,
    Spending,
    Tested,
)
from maestroctl.core.workflow.model import HUMAN
from maestroctl.record import FLAG, OBJECT, TEXT, TEXTS, WHOLE, Choice, ListOf, MapOf, Nested, Record, Variant, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from maestroctl.record import Json

EVENT = Variant("event", "event")
_ASKED_BY = "The way that it came by, if the engine itself asked the person."


class Move(Record):
    """One thing that the engine did, recorded by the line that decided it."""

    did: str = field(
        Choice(
            *("enter", "finish", "go", "retry", "check", "setup", "sleep", "signal", "cap"),
            *("ask", "auto", "reset", "redo", "cancel", "clean", "close"),
        ),
        "What it did.",
    )
    step: str = field(TEXT, "The step. For `clean`, `close` and `redo`, the frame.")
    status: str | None = field(STATUS, "How a step finished, or a frame closed.", default=None)
    to: str | None = field(TEXT, "Where `go` went.", default=None)
    by: str | None = field(TEXT, "The key that `go` followed, or the kind of gate that `ask` raised.", default=None)
    route: int | None = field(WHOLE, "The route that matched, from 1.", default=None)
    option: str | None = field(TEXT, "What `auto` chose. At an interview, nothing.", default=None)
    values: dict[str, str] = field(MapOf(TEXT), "What the conditions read, shortened.", default={})
    steps: list[str] = field(TEXTS, "The node ids that `reset` reset.", default=[])
    reason: str | None = field(TEXT, "Why.", default=None)
    at: str | None = field(TEXT, "For `finish`, when a sleep ended, if that was before the call.", default=None)


class Event(Record):
    event: ClassVar[str]

    seq: int = field(WHOLE, "Its place in the history, from 1.", default=0)
    at: str = field(TEXT, "When it happened, in UTC.", default="")
    chain: str = field(TEXT, "The digest of the event before it. The events of format 1 have none.", default="")
    call: int | None = field(WHOLE, "The `seq` of its call's first event, if that is another.", default=None)
    hold: Question | None = field(Nested(Question), "A hold that `next` had raised before it.", default=None)
    files: dict[str, str] = field(MapOf(TEXT), "What the engine saw of the files that it looked at.", default={})
    texts: dict[str, str] = field(MapOf(TEXT), "The files that it read.", default={})
    code: dict[str, str] = field(MapOf(TEXT), "The tree and the commit of each folder that it took.", default={})
    answers: list[str] = field(TEXTS, "What it was told of git and knowledge, in turn.", default=[])
    stand_ins: dict[str, str] = field(MapOf(TEXT), "What stands for secrets in its values, and whose.", default={})
    trace: list[Move] = field(ListOf(Nested(Move)), "What the engine did.", default=[])


class Pinning(Event):
    """An event that sets the workflow."""

    workflow: str = field(TEXT, "The workflow's file.")
    pin: str = field(TEXT, "The name of the pinned definition.")
    given: dict[str, Json] = field(OBJECT, "The inputs given.", default={})
    memory: dict[str, str] = field(MapOf(TEXT), "The lessons that it freezes, by domain.", default={})
    spent: Spending | None = field(Nested(Spending), "The history's sums, if counting begins here.", default=None)


@EVENT.case("started")
class Started(Pinning):
    """`init` made the run."""

    slug: str = field(TEXT, "The run's name.")
    id: str = field(TEXT, "Drawn at random.", default="")
    replaces: list[str] = field(TEXTS, "The slug's earlier runs: 8 digits of each event's digest.", default=[])
    folder: str = field(TEXT, "The run's folder.")
    epoch: int = field(WHOLE, "Which run of this slug it is.")
    mode: str = field(MODE, "How much autopilot may answer.", default=HUMAN)


class CarriedChoice(Record):
    """An answer to a gate, as the classic ledger records it."""

    step: str = field(TEXT, "The gate.")
    option: str = field(TEXT, "The option.")
    input: str | None = field(TEXT, "The text that was typed.", default=None)
    by: str = field(TEXT, "`person`, `autopilot`, or `unknown` where the classic ledger leaves a doubt.")
    at: str = field(TEXT, "When it was chosen.")


class Caveat(Record):
    """Something that was not carried over as it stood."""

    kind: str = field(TEXT, "What it is about, for programs.")
    text: str = field(TEXT, "What became of it, and why.")
    step: str | None = field(TEXT, "The step that it is about.", default=None)


@EVENT.case("upgraded")
class Upgraded(Started):
    """`upgrade-run` took the run over from the classic engine."""

    # It holds the outcome of the conversion and not its input, so a release that converts differently still replays it.
    snapshot: Snapshot = field(Nested(Snapshot), "Where the run stood. A replay begins here, and cannot check it.")
    results: list[str] = field(TEXTS, "The steps whose results are the classic ledger's.", default=[])
    choices: list[CarriedChoice] = field(ListOf(Nested(CarriedChoice)), "All its choices, oldest first.", default=[])
    caveats: list[Caveat] = field(ListOf(Nested(Caveat)), "What was not carried over as it stood.", default=[])
    sources: dict[str, str] = field(
        MapOf(TEXT), "The hash of the classic ledger, and those that it held of workflows and memory.", default={}
    )
    backup: str = field(TEXT, "The backup's folder, on the machine that made it.", default="")


@EVENT.case("restarted")
class Restarted(Pinning):
    """`reset --all`."""


@EVENT.case("rebased")
class Rebased(Pinning):
    """`rebase`."""

    renames: dict[str, str] = field(MapOf(TEXT), "Old paths, and their new ones.", default={})


@EVENT.case("kept")
class Kept(Event):
    """`rebase --keep`."""


@EVENT.case("forked")
class Forked(Event):
    """`fork` made this run. The events before this one are the source's."""

    origin: Origin = field(Nested(Origin), "Where it comes from.")
    slug: str = field(TEXT, "The fork's name.")
    id: str = field(TEXT, "Drawn at random.")
    folder: str = field(TEXT, "The fork's folder.")
    epoch: int = field(WHOLE, "One that no other run here has, so that their claims never match.")
    mode: str = field(MODE, "How much autopilot may answer.", default=HUMAN)
    paths: dict[str, str] = field(MapOf(TEXT), "The source's files and folders, each with the fork's own.", default={})


@EVENT.case("reset")
class Reset(Event):
    """`reset --step`."""

    step: str = field(TEXT, "The step to go back to.")


@EVENT.case("cancelled")
class Cancelled(Event):
    """`cancel`."""

    reason: str = field(TEXT, "Why, as the person put it.", default="")
    via: str | None = field(WAY, _ASKED_BY, default=None)


@EVENT.case("resumed")
class Resumed(Event):
    """`init` ended a pause, or changed the mode."""

    mode: str | None = field(MODE, "The new mode.", default=None)
    via: str | None = field(WAY, _ASKED_BY, default=None)


@EVENT.case("rebuilt")
class Rebuilt(Event):
    """Worktrees had been made again, and so lacked their `setup`."""

    steps: list[str] = field(TEXTS, "The steps that were about to work there.")


@EVENT.case("noted")
class Noted(Event):
    """`note`."""

    text: str = field(TEXT, "The note.")
    step: str | None = field(TEXT, "The step that it is about.", default=None)
    by_worker: bool = field(FLAG, "Whether a script, a worker or a subagent left it.", default=False)
    via: str | None = field(WAY, _ASKED_BY, default=None)


@EVENT.case("signalled")
class Signalled(Event, HoldsOutputs):
    """`signal`. It is only kept: the call that next drives the run gives it to its wait."""

    name: str = field(TEXT, "The signal's name.")
    outputs: dict[str, Json] = field(OBJECT, "What it carries.", default={})
    id: str = field(TEXT, "Made from `--id` or from its content. It stays the same in another clone.", default="")
    sent_at: str | None = field(TEXT, "When it came, if `repair` brought it from another clone.", default=None)


@EVENT.case("woke")
class Woke(Event):
    """A call found that a time had come, or a signal."""

    looked: list[str] = field(TEXTS, "The claims of `until` and `runs` waits that had their last look.", default=[])


@EVENT.case("reconciled")
class Reconciled(Event):
    """`repair` chose this side of a run that had gone two ways."""

    dropped: list[dict[str, Json]] = field(ListOf(OBJECT), "The other side's events. They count for nothing here.")
    tick: int = field(WHOLE, "The other side's last tick, so that none of its claims is issued again.")
    reissued: list[str] = field(
        TEXTS, "The steps that get a new claim, since both sides had issued theirs.", default=[]
    )


class Answer(Event):
    """An event that answers an attempt or a question."""

    RESULT: ClassVar[tuple[str, ...]] = ()  # the fields that must be equal in a harmless retry

    step: str = field(TEXT, "The step.")
    claim: str | None = field(TEXT, "The attempt or question.", default=None)
    telemetry: dict[str, Json] = field(OBJECT, "Tokens and cost, as reported.", default={})


@EVENT.case("completed")
class Completed(Answer, HoldsOutputs):
    """An agent's result."""

    RESULT = ("outputs", "unchanged", "accept")

    outputs: dict[str, Json] = field(OBJECT, "The outputs, as reported.", default={})
    unchanged: bool = field(FLAG, "Whether its artifacts are meant to be as they were.", default=False)
    accept: list[str] = field(TEXTS, "Changed files that a person has taken as their own.", default=[])
    unused_runtime: str | None = field(TEXT, "The step's `runtime`, if the result came from a lead.", default=None)


@EVENT.case("ran")
class Ran(Answer, HoldsOutputs):
    """A script's, a check's or a setup's result. Its output text is never here."""

    RESULT = ("exit_code", "outputs", "fault")

    exit_code: int = field(WHOLE, "How it ended.")
    outputs: dict[str, Json] = field(OBJECT, "The fields of its JSON, if it succeeded.", default={})
    fault: str | None = field(TEXT, "Why it has no result: a timeout, or JSON that cannot be kept.", default=None)
    check: bool = field(FLAG, "Whether it was a check.", default=False)
    setup: bool = field(FLAG, "Whether it was a worktree's `setup`.", default=False)
    observed: bool = field(FLAG, "Whether the engine ran it, or was only told.", default=False)
    tests: Tested | None = field(Nested(Tested), "What the engine saw of its tests.", default=None)
    roster: dict[str, list[str]] = field(MapOf(TEXTS), "A baseline's `passed` and `failed` tests, all.", default={})

    @property
    def kind(self) -> str:
        return "setup" if self.setup else "check" if self.check else "script"


@EVENT.case("failed")
class Failed(Answer):
    """`fail`."""

    RESULT = ("reason",)

    reason: str = field(TEXT, "Why.")


@EVENT.case("chose")
class Chose(Answer):
    """An answer to a gate."""

    RESULT = ("option", "input")

    option: str | None = field(TEXT, "The option.", default=None)
    input: str | None = field(TEXT, "The text that was typed.", default=None)
    by: str = field(Choice("person"), "Who chose. Autopilot's choices are moves, and no events.")
    who: str | None = field(TEXT, "Git's `user.email`, if it had one.", default=None)
    via: str | None = field(WAY, "The way that it came by. The events of format 1 do not say.", default=None)
    subject: str | None = field(TEXT, "The hash of the run, the visit, the option and what it approves.", default=None)
    signature: str | None = field(TEXT, "The SSH signature of a `signed` choice.", default=None)
    cast_at: str | None = field(TEXT, "When it was made, if `repair` brought it from another clone.", default=None)
    awaits_votes: int = field(WHOLE, "How many more people must choose the same before it is made.", default=0)
    awaits_input: bool = field(FLAG, "Whether the choice is not made until its text comes.", default=False)
    recovery: str | None = field(RECOVERY, "The kind of recovery gate, if it was one.", default=None)


@EVENT.case("decided")
class Decided(Answer):
    """A person's answers in an interview."""

    RESULT = ("responses", "raised")

    responses: dict[str, Json] = field(OBJECT, "By question: the answer, and any `discussion`.", default={})
    raised: list[str] = field(TEXTS, "Points of the person's own.", default=[])
    who: str | None = field(TEXT, "Git's `user.email`, if it had one.", default=None)
    via: str | None = field(WAY, _ASKED_BY, default=None)


@EVENT.case("waited")
class Waited(Answer, HoldsOutputs):
    """A wait's command has succeeded, or its runs have ended. Tries in vain are not recorded."""

    RESULT = ("outputs", "fault")

    outputs: dict[str, Json] = field(OBJECT, "The fields of the command's JSON, or how the runs ended.", default={})
    fault: str | None = field(TEXT, "Why the command can never succeed, or its JSON cannot be kept.", default=None)


@EVENT.case("cut_off")
class CutOff(Answer):
    """A script with `once: true` was started, and ended with no result."""


@EVENT.case("discarded")
class Discarded(Event):
    """A script ended, or a worker was stopped, after its attempt had been answered or cancelled."""

    step: str = field(TEXT, "The step.")
    exit_code: int | None = field(WHOLE, "How a script ended.", default=None)
    telemetry: dict[str, Json] = field(OBJECT, "What a worker had used.", default={})
