"""The helpers that the feature pipeline's design stages call."""

from __future__ import annotations

from maestroctl.core.workflow.model import MODES
from maestroctl.record import FLAG, TEXT, Choice, Number, field
from maestroctl.verbs.registry import Verb, verb

_FEATURE = "--feature cart"


class OnFeature(Verb):
    feature: str = field(TEXT, "The feature, whose folder is `.maestro/runs/FEATURE/`.")


@verb("sdlc repos", "packs.sdlc.handlers.design:repos", f"sdlc repos {_FEATURE}")
class Repos(OnFeature):
    """List the repositories that a feature affects, with their commits, branches and stacks."""


@verb("sdlc sync", "packs.sdlc.handlers.design:sync", f"sdlc sync {_FEATURE}")
class Sync(OnFeature):
    """Fetch each repository's base branch, pin its commit, and say which are behind."""

    update: bool = field(FLAG, "Fetch nothing, and fast-forward those that are behind.", default=False)
    timeout: int = field(Number(least=1), "Seconds to wait for a remote (20).", default=20)


class Requested(OnFeature):
    request: str = field(TEXT, "What is wanted. It is added to `requirement/request.md`.", default="")


@verb("sdlc baseline", "packs.sdlc.handlers.design:baseline", f"sdlc baseline {_FEATURE}")
class Baseline(Requested):
    """Say whether the feature already has a PRD and an HLD, and what they lack."""


@verb("sdlc import", "packs.sdlc.handlers.design:import_", f"sdlc import {_FEATURE} --request 'Save carts'")
class Import(Requested):
    """List the documents in the feature's `requirement/`."""


@verb("sdlc survey", "packs.sdlc.handlers.design:survey", f"sdlc survey {_FEATURE} --for hld")
class Survey(OnFeature):
    """Gather what a design step reads, or say what is missing."""

    for_: str = field(Choice("hld", "tests", "review"), "The step.")


@verb("sdlc check", "packs.sdlc.handlers.design:check", f"sdlc check {_FEATURE} --document prd")
class Check(OnFeature):
    """Check a design document's structure, and that it fits the others."""

    document: str = field(Choice("prd", "hld", "baseline", "lld", "contract", "test-cases", "review"), "Its kind.")
    file: str | None = field(TEXT, "An LLD's file, from the root.", default=None)


@verb("sdlc audit", "packs.sdlc.handlers.design:audit", f"sdlc audit {_FEATURE}")
class Audit(OnFeature):
    """Check the whole design, and name the first stage to redo."""


class OnLld(OnFeature):
    run: str = field(TEXT, "The run that writes it.")
    repo: str = field(TEXT, "The repository. Not needed if there is one, or in a child run.", default="")


@verb("sdlc lld-brief", "packs.sdlc.handlers.llds:brief", f"sdlc lld-brief {_FEATURE} --run cart--lld--api")
class LldBrief(OnLld):
    """Say where a repository's LLD is drafted, and for which HLD."""


@verb("sdlc lld-publish", "packs.sdlc.handlers.llds:publish", f"sdlc lld-publish {_FEATURE} --run cart--lld--api")
class LldPublish(OnLld):
    """Publish a child run's approved LLD, with its receipt."""


@verb("sdlc lld-collect", "packs.sdlc.handlers.llds:collect", f"sdlc lld-collect {_FEATURE}")
class LldCollect(OnFeature):
    """Start the child runs that are needed, and say which LLDs are not approved yet."""

    mode: str | None = field(Choice(*MODES), "The mode of new child runs (human).", default=None)


@verb(
    "sdlc lld-reopen", "packs.sdlc.handlers.llds:reopen", f"sdlc lld-reopen {_FEATURE} --request 'api: page the list'"
)
class LldReopen(OnFeature):
    """Send LLDs back to their teams."""

    FOR_A_PERSON = ALSO_A_STEP = True

    request: str = field(TEXT, "What to change. It goes to the repositories that it names, else to all.")


@verb("sdlc maps", "packs.sdlc.handlers.design:maps", "sdlc maps")
class Maps(Verb):
    """List the codebase maps to write or refresh, with what to read for each."""


class OnFile(Verb):
    file: str = field(TEXT, "The file, from the root.")


@verb("sdlc check-guide", "packs.sdlc.handlers.design:check_guide", "sdlc check-guide --file docs/codebase-map.md")
class CheckGuide(OnFile):
    """Check that the files which a document about the codebase names exist."""

    domains: bool = field(FLAG, "Also check and print its list of domains.", default=False)


@verb("sdlc check-lessons", "packs.sdlc.handlers.design:check_lessons", "sdlc check-lessons --file lessons.json")
class CheckLessons(OnFile):
    """Check a file of lessons."""
