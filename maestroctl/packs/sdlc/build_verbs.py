"""The helpers that the feature pipeline calls from `impl` to `retrospect`."""

from __future__ import annotations

from maestroctl.packs.sdlc.design_verbs import OnFeature
from maestroctl.record import FLAG, TEXT, Choice, field
from maestroctl.verbs.registry import JSON_LIST, JSON_OBJECT, Verb, verb


class OnRepo(Verb):
    repo: str = field(TEXT, "The repository's name.")


class WithRepos(Verb):
    config: str = field(JSON_OBJECT, "The config's `repos`, as JSON.")


class WithCommands(WithRepos):
    for_: str = field(Choice("impl", "qa"), "The stage. Only `qa` runs `e2e`.", default="impl")


class WithResults(OnFeature):
    results: str = field(JSON_LIST, "The `results` of the parallel step that ran `sdlc run`.")


class WithDelivery(OnFeature):
    config: str = field(JSON_OBJECT, "The config's `delivery`, as JSON.")


@verb("sdlc configured", "packs.sdlc.handlers.build:configured", "sdlc configured --config-file repos.json")
class Configured(WithRepos):
    """See that some repository has commands that build and test it."""


@verb("sdlc ready", "packs.sdlc.handlers.build:ready", "sdlc ready --feature cart --config-file repos.json")
class Ready(OnFeature, WithCommands):
    """Say what `impl` or `qa` lacks, and whether the design is approved."""


@verb("sdlc tasks", "packs.sdlc.handlers.build:check_tasks", "sdlc tasks --feature cart --repo api")
class Tasks(OnFeature, OnRepo):
    """Check a repository's task graph, and print it."""


@verb("sdlc commit", "packs.sdlc.handlers.build:commit", "sdlc commit --since main --message 'Add totals'")
class Commit(Verb):
    """In a worktree: see that the work is committed on its branch, and commit what is left of it."""

    since: str = field(TEXT, "The commit that the work started from.")
    message: str = field(TEXT, "For a commit of what is left.")
    new: bool = field(FLAG, "Fail if the branch has no commit after that one.", default=False)
    feature: str | None = field(TEXT, "With --repo: also say whether the commit has been reviewed.", default=None)
    repo: str = field(TEXT, "The repository's name.", default="")


@verb("sdlc run", "packs.sdlc.handlers.build:run", "sdlc run --repo api --config-file repos.json")
class Run(OnRepo, WithCommands):
    """In a worktree: run the repository's commands on its commit."""


@verb(
    "sdlc reviewed",
    "packs.sdlc.handlers.build:reviewed",
    "sdlc reviewed --feature cart --repo api --commit 1a2b --review -",
)
class Reviewed(OnFeature, OnRepo):
    """In a worktree: record a review, if the branch is still at the commit that it was of."""

    commit: str = field(TEXT, "The commit's whole hash.")
    review: str = field(JSON_OBJECT, "The reviewer's `blocking` and `findings`.")


@verb("sdlc tested", "packs.sdlc.handlers.build:tested", "sdlc tested --feature cart --results -")
class Tested(WithResults):
    """List the worktrees and commits on which the commands have passed."""


@verb("sdlc evidence", "packs.sdlc.handlers.build:evidence", "sdlc evidence --feature cart --results -")
class Evidence(WithResults):
    """Check QA's evidence against those commits, and list the repositories that have defects."""


@verb("sdlc verdict", "packs.sdlc.handlers.build:verdict", "sdlc verdict --feature cart --results -")
class Verdict(WithResults):
    """Write the QA report, and fail unless QA has passed on the branches' very commits."""


@verb("sdlc deliverable", "packs.sdlc.handlers.build:deliverable", "sdlc deliverable --feature cart --config {}")
class Deliverable(WithDelivery):
    """Say whether QA has passed what the branches now hold."""


@verb("sdlc pack", "packs.sdlc.handlers.build:pack", "sdlc pack --feature cart --config {}")
class Pack(WithDelivery):
    """Write the review pack, and the release that a person is to approve."""


@verb("sdlc deliver", "packs.sdlc.handlers.build:deliver", "sdlc deliver --feature cart")
class Deliver(OnFeature):
    """Carry out an approved release. Repeating it is safe."""

    dry_run: bool = field(FLAG, "Only check that it is approved, and that no branch has moved.", default=False)


@verb("sdlc archive", "packs.sdlc.handlers.build:publish", "sdlc archive --feature cart --folder docs/features")
class Archive(OnFeature):
    """Publish a feature's documents, and keep any that someone has edited."""

    folder: str = field(TEXT, "Where each feature gets a folder. If empty, nothing is published.")


@verb("sdlc history", "packs.sdlc.handlers.retrospect:look_back", "sdlc history --feature cart")
class History(OnFeature):
    """Write what a retrospective reads, and make the copies of maps and graph that it edits."""


@verb("sdlc lessons", "packs.sdlc.handlers.retrospect:offer_lessons", "sdlc lessons --feature cart")
class Lessons(OnFeature):
    """Check a retrospective's lessons, and offer them to `memory consolidate`."""


@verb("sdlc graph", "packs.sdlc.handlers.retrospect:take_in_graph", "sdlc graph --feature cart")
class Graph(OnFeature):
    """Check a retrospective's copy of the knowledge graph, and make it the project's."""


@verb("sdlc draft-map", "packs.sdlc.handlers.retrospect:finish_map", "sdlc draft-map --feature cart --draft -")
class DraftMap(OnFeature):
    """Set a refreshed map aside until its commit is merged."""

    draft: str = field(JSON_OBJECT, "One of the `maps` that `sdlc history` printed.")


@verb("sdlc adopt-maps", "packs.sdlc.handlers.retrospect:adopt_maps", "sdlc adopt-maps")
class AdoptMaps(Verb):
    """Put in place each map that was set aside, and whose commit has been merged."""
