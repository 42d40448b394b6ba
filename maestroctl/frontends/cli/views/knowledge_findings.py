"""What `knowledge validate` found, in the formats of `validate`."""

from __future__ import annotations

from maestroctl.features.knowledge.checks import RULES
from maestroctl.frontends.cli.views import github, sarif, summaries
from maestroctl.record import Json


def summary(report: Json) -> str:
    return summaries.validate(report, {"nodes": "node", "edges": "edge"})


def sarif_log(report: Json) -> str:
    return sarif.log(report, RULES)


def github_commands(report: Json) -> str:
    return github.commands(report, summary)
