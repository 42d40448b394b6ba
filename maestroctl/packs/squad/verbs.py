"""The squad's verbs, and the helpers that its workflow calls."""

from __future__ import annotations

from maestroctl.core.workflow.model import MODES
from maestroctl.headless.verbs import Driven
from maestroctl.record import FLAG, TEXT, Choice, field
from maestroctl.verbs.registry import PROSE, AsText, OnRun, Verb, verb
from maestroctl.verbs.setup import HOST_NAMES


@verb("squad init", "packs.squad.handlers:init", "squad init opencode")
class SquadInit(AsText):
    """Write maestro.yaml, unless there is one, and install the squad's roles for its tools."""

    POSITIONAL = "hosts"
    VIEW = "squad:init"

    hosts: list[str] = field(HOST_NAMES, "claude-code, codex, cursor, opencode. Detected, if left out.", default=[])


class OnObjective(Verb):
    POSITIONAL = "objective"
    PERSONS_FLAGS = ("reload",)
    RESUMES = True

    objective: str | None = field(PROSE, "What to achieve. Left out, the latest run goes on.", default=None)
    slug: str | None = field(TEXT, "The run's name. The date and the objective's title, if left out.", default=None)
    reload: bool = field(FLAG, "Take maestro.yaml as it is now into a run that is under way.", default=False)

    def inputs(self) -> list[tuple[str, str]]:
        return [("the objective", self.objective or "")]


@verb("squad run", "frontends.cli.headless.squad:run", "squad run 'Add a wishlist' --allow exec")
class SquadRun(OnObjective, Driven):
    """Have the squad reach an objective, or go on with it. Exits with 0 if done, 1 if failed, 5 if parked."""


@verb("squad start", "packs.squad.handlers:start", "squad start 'Add a wishlist' --exec")
class SquadStart(OnObjective):
    """The same for a lead agent: start or resume the run, and print its next action as `init` does."""

    mode: str | None = field(Choice(*MODES), "How much autopilot may answer (human).", default=None)
    exec: bool = field(FLAG, "Run each script that is due here, until something else is.", default=False)
    serial: bool = field(FLAG, "Serve only the first pending worker.", default=False)


@verb("squad status", "packs.squad.handlers:status", "squad status")
class SquadStatus(AsText):
    """Show a squad run's phases, milestones and reports, and what to type next."""

    VIEW = "squad:status"

    slug: str | None = field(TEXT, "The run's name. The latest, if left out.", default=None)


@verb("squad show", "packs.squad.handlers:show", "squad show")
class SquadShow(Verb):
    """Check maestro.yaml, and print the workflow that a new run would have."""

    VIEW = "squad:workflow"


def _helper(node: str, summary: str) -> None:
    declared = type(node, (OnRun,), {"__doc__": summary, "__module__": __name__})
    verb(f"squad-step {node}", "packs.squad.steps:step", f"squad-step {node} --slug wishlist")(declared)


_helper("discovered", "Write the discovery report.")
_helper("plan", "Check the orchestrator's plan, and write the synthesis report.")
_helper("built", "Write the build report.")
_helper("tested", "Sum up the commands' results for the quality agents.")
_helper("compare", "Say whether files have changed since the commands passed.")
_helper("verdict", "List the round's failures, and write the quality gate report.")
_helper("triage", "Check that each failure has a builder, and print each builder's orders.")
_helper("fixed", "Add the builders' fixes to the build report.")
_helper("finish", "Put the outcome into the quality gate report.")
