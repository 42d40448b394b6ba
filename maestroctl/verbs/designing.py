"""The helpers of the feature pipeline's design stages."""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.sdlc.feature import Feature
from maestroctl.sdlc.repos import affected

if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.table import designing


def repos(context: Context, verb: designing.Repos) -> dict[str, Json]:
    return {"repos": [repo._asdict() for repo in affected(Feature(context.project, verb.feature))]}
