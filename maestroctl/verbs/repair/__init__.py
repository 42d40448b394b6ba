"""The verbs by which a person steps in."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, ListOf, field
from maestroctl.verbs.registry import PROSE, AsTextOnTerminal, OnRun, Serving, verb


@verb("note", "verbs.repair.steering:note", "note --slug crash --text 'Keep the public API as it is'")
class Note(OnRun):
    """Leave a note that every later prompt lists."""

    MCP = "writes"

    text: str = field(PROSE, "The note.")
    step: str | None = field(TEXT, "The step that it is about.", default=None)


class Repinning(Serving):
    FOR_A_PERSON = True

    input: list[str] = field(ListOf(PROSE), "An input to correct, or a new one to give, as NAME=VALUE.", default=[])


@verb("reset", "verbs.repair.steering:reset", "reset --slug crash --step fix")
class Reset(Repinning):
    """Go back to a step that has run, or start over. History is kept."""

    MCP = "writes"

    step: str | None = field(TEXT, "The step to run again.", default=None)
    all: bool = field(FLAG, "Start over, with the workflow's files as they are now.", default=False)
    cascade: bool = field(FLAG, "Also reset all that ran after it. This always happens.", default=False)


@verb("rebase", "verbs.repair.rebasing:rebase", "rebase --slug crash --map review=code-review")
class Rebase(Repinning, AsTextOnTerminal):
    """Carry a run on with its edited workflow, or with the one that it has pinned."""

    MCP = "writes"

    slug: str = field(TEXT, "The run's name.", default="")
    all: bool = field(FLAG, "Every open run that an edit has halted, in place of --slug.", default=False)
    keep: bool = field(FLAG, "Finish on the pinned definition, whatever becomes of the files.", default=False)
    map: list[str] = field(TEXTS, "A renamed step or branch, as OLD=NEW.", default=[])
    workflow: str | None = field(TEXT, "The workflow's new file or name, if it has moved.", default=None)

    def view(self, terminal: bool) -> str | None:
        return "steering:rebase_all" if self.all and terminal and not self.json else None


@verb("fork", "verbs.repair.fork:fork", "fork --slug crash --step fix --as crash-again")
class Fork(OnRun, AsTextOnTerminal):
    """Begin a new run from where another stood when a step began. That run is left as it is."""

    VIEW = "steering:fork"
    FOR_A_PERSON = True
    MCP = "writes"

    step: str = field(TEXT, "The step to try again.")
    as_: str = field(TEXT, "The new run's name.")
    keep: bool = field(FLAG, "Stay on the definition of that time, if the workflow has been edited.", default=False)
    put_back: bool = field(FLAG, "Save the checkout's changes since then as a patch, and undo them.", default=False)
    on_top: bool = field(FLAG, "Begin on top of the checkout's changes since then.", default=False)


@verb("cancel", "verbs.repair.cancel:cancel", "cancel --slug crash --exec")
class Cancel(Serving):
    """Stop a run and all that it has running. Its clean-ups (`finally`) are then served."""

    FOR_A_PERSON = True
    MCP = "writes"

    reason: str = field(PROSE, "Why.", default="")


@verb("repair", "verbs.repair.ledgers:repair", "repair --slug crash --theirs")
class Repair(OnRun, AsTextOnTerminal):
    """Restore a ledger that is damaged, set back or gone, or settle a run that has gone two ways."""

    VIEW = "summaries:repair"
    FOR_A_PERSON = True
    MCP = "writes"

    ours: bool = field(FLAG, "Keep this checkout's side, or in a git conflict git's `ours`.", default=False)
    theirs: bool = field(FLAG, "Keep the side that came through git, or in a conflict git's `theirs`.", default=False)
    forget: bool = field(FLAG, "Delete this checkout's record of a run whose ledger is gone.", default=False)


@verb("upgrade-run", "verbs.repair.upgrade:upgrade_run", "upgrade-run --slug crash --apply")
class UpgradeRun(OnRun, AsTextOnTerminal):
    """Take over a run that the classic engine began. Without --apply, only show how."""

    MCP = "writes"
    VIEW = "upgrade:account"
    PERSONS_FLAGS = ("apply",)

    apply: bool = field(FLAG, "Back up the ledger and the artifacts, then convert the ledger.", default=False)
    workflow: str | None = field(TEXT, "The workflow's new file or name, if it has moved.", default=None)
    input: list[str] = field(ListOf(PROSE), "An input that the workflow now needs, as NAME=VALUE.", default=[])
    drop: list[str] = field(TEXTS, "An unknown field to go on without. It stays in the backup.", default=[])
