"""The commands of `retrospect`."""

from __future__ import annotations

from maestroctl import api
from maestroctl.api import Json
from sdlc.building import drafts, history, learning
from sdlc.feature import PRD, Feature
from sdlc.repos import affected


def look_back(feature: Feature) -> dict[str, Json]:
    feature.need(PRD)
    repos, copy = affected(feature), learning.GraphCopy(feature)
    domains = learning.domains_of(repos)
    feature.write("retrospect/history.md", history.page(feature, repos, domains))
    return {
        "domains": ", ".join(domains),
        "diffs": "; ".join(f"git -C {repo.path} diff {repo.commit[:12]}...{repo.branch}" for repo in repos),
        "status": "current" if _is_merged(feature) else "future",
        "graphs": [{"id": "project", "copy": copy.file}] if copy.make() else [],
        "maps": list(drafts.begin(feature, repos)),
    }


def _is_merged(feature: Feature) -> bool:
    return all(drafts.is_merged(feature, repo) for repo in affected(feature))


def offer_lessons(feature: Feature) -> dict[str, Json]:
    return {"offered": learning.offer_lessons(feature, learning.domains_of(affected(feature)))}


def take_in_graph(feature: Feature) -> dict[str, Json]:
    return {"added": learning.GraphCopy(feature).take_in(_is_merged(feature))}


def finish_map(feature: Feature, draft: dict[str, Json]) -> dict[str, Json]:
    if not all(isinstance(draft.get(key), str) for key in ("name", "path", "commit", "replaces")):
        raise api.Usage("usage", "--draft takes one of the `maps` that `sdlc history` printed")
    drafts.finish(feature, draft)
    return {"commit": draft["commit"]}


def adopt_maps() -> dict[str, Json]:
    return {"adopted": list(drafts.adopt())}
