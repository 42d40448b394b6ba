"""The helpers that the feature pipeline's design stages call."""

from __future__ import annotations

from maestroctl.record import TEXT, field
from maestroctl.verbs.table import Verb, verb


class OnFeature(Verb):
    feature: str = field(TEXT, "The feature, whose folder is `.maestro/runs/FEATURE/`.")


@verb("sdlc repos", "verbs.designing:repos", "sdlc repos --feature cart")
class Repos(OnFeature):
    """List the repositories that a feature affects, with their commits, branches and stacks."""
