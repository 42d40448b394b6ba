"""The verbs for authors and for CI."""

from __future__ import annotations

from maestroctl.record import TEXT, TEXTS, field
from maestroctl.verbs.table import Verb, verb


@verb("validate", "verbs.inspect:validate", "validate .maestro/workflows")
class Validate(Verb):
    """Check workflows, and report every finding with its position."""

    POSITIONAL = "paths"
    VIEW, JSON_WHEN_PIPED = "summaries:validate", True

    paths: list[str] = field(TEXTS, "Files, folders or bare names. The project's workflows, if none.", default=[])


@verb("graph", "verbs.inspect:graph", "graph fix")
class Graph(Verb):
    """Print a workflow's nodes and edges as JSON."""

    POSITIONAL = "workflow"

    workflow: str = field(TEXT, "A file or a bare name.")
