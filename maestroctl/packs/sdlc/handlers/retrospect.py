"""The helpers of `retrospect`."""

from __future__ import annotations

from maestroctl.errors import Usage
from maestroctl.packs.sdlc import build_verbs
from maestroctl.packs.sdlc.building import drafts, history, learning
from maestroctl.packs.sdlc.feature import PRD, Feature
from maestroctl.packs.sdlc.repos import affected
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import json_flag


def look_back(context: Context, verb: build_verbs.History) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    feature.need(PRD)
    repos, copy = affected(feature), learning.GraphCopy(feature)
    domains = learning.domains_of(repos)
    feature.write("retrospect/history.md", history.page(feature, repos, domains))
    return {
        "domains": ", ".join(domains),
        "diffs": "; ".join(f"git -C {repo.path} diff {repo.commit[:12]}...{repo.branch}" for repo in repos),
        "status": "current" if _is_merged(feature) else "future",
        "graphs": [{"id": "project", "copy": copy.file}] * copy.make(),
        "maps": list(drafts.begin(feature, repos)),
    }


def _is_merged(feature: Feature) -> bool:
    return all(drafts.is_merged(feature, repo) for repo in affected(feature))


def offer_lessons(context: Context, verb: build_verbs.Lessons) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    return {"offered": learning.offer_lessons(feature, learning.domains_of(affected(feature)))}


def take_in_graph(context: Context, verb: build_verbs.Graph) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    return {"added": learning.GraphCopy(feature).take_in(_is_merged(feature))}


def finish_map(context: Context, verb: build_verbs.DraftMap) -> dict[str, Json]:
    draft = json_flag("--draft", verb.draft, dict)
    if not all(isinstance(draft.get(key), str) for key in ("name", "path", "commit", "replaces")):
        raise Usage("usage", "--draft takes one of the `maps` that `sdlc history` printed")
    drafts.finish(Feature(context.project, verb.feature), draft)
    return {"commit": draft["commit"]}


def adopt_maps(context: Context, verb: build_verbs.AdoptMaps) -> dict[str, Json]:
    return {"adopted": list(drafts.adopt(context.project))}
