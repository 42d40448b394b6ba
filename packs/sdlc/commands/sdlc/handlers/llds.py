"""The commands for LLDs. With several repositories each is a child run, which the parent starts and waits for."""

from __future__ import annotations

import os
import re

from maestroctl import api
from maestroctl.api import Json, clip, did_you_mean
from sdlc.designing import overview
from sdlc.designing.receipts import DRAFT, FIRST_STEP, GATE, INFIX, LAST_STEP, TeamLld
from sdlc.feature import HLD, PRD, Feature, Unready
from sdlc.project import read_bytes, text_hash
from sdlc.repos import Repo, affected

WORKFLOW = "repo-lld"


def brief(feature: Feature, run: str, repo: str) -> dict[str, Json]:
    feature, chosen, team = _subject(feature, run, repo)
    if team and not os.path.exists(team.child.path(DRAFT)):
        team.withdraw()
    return {
        "feature": feature.name,
        "repo": chosen._asdict(),
        "team": team is not None,
        "draft": team.draft if team else chosen.lld,
        "hld": "sha256:" + text_hash(read_bytes(feature.file(HLD)) or b""),
        "story": overview.story(feature),
    }


def publish(feature: Feature, run: str, repo: str) -> dict[str, Json]:
    feature, chosen, team = _subject(feature, run, repo)
    if team is None:
        return {"lld": chosen.lld, "share": ""}
    team.publish()
    share = f"Commit and push {team.child.folder}/, {chosen.lld} and {feature.file(team.receipt)}."
    return {"lld": chosen.lld, "share": f"{share} The run {feature.name} goes on when every LLD is in."}


def _subject(feature: Feature, run: str, repo_name: str) -> tuple[Feature, Repo, TeamLld | None]:
    """Find the feature and the repository that an LLD is for. A child's slug says both."""
    name, is_child, repo_id = run.rpartition(INFIX)
    if is_child and feature.name == run:
        feature = Feature(name)
    feature.need(PRD, "design-prd")
    feature.need(HLD, "design-hld")
    repos, wanted = affected(feature), repo_name or (repo_id if is_child else "")
    chosen = [repo for repo in repos if wanted in ("", repo.id, repo.name)]
    if len(chosen) != 1:
        names = [repo.name for repo in repos]
        message = f"give `repo` as one of those that {feature.file(HLD)} lists: {', '.join(names)}"
        raise Unready(message + did_you_mean(wanted, names))
    team = TeamLld(feature, chosen[0].name) if len(repos) > 1 or is_child else None
    if team and team.slug != run:
        hint = f"Start it with `maestroctl init --slug {team.slug} --workflow {WORKFLOW} --exec`."
        raise Unready(f"with several repositories, this LLD must be the run `{team.slug}`", hint)
    return feature, chosen[0], team


def collect(feature: Feature, mode: str) -> dict[str, Json]:
    feature.need(HLD, "design-hld")
    teams = teams_of(feature)
    for team in teams:
        _open(team, mode)
    awaited = [why for team in teams if (why := why_awaited(team))]
    return {"teams": len(teams), "awaited": len(awaited), "summary": "\n".join(f"- {why}" for why in awaited)}


def reopen(feature: Feature, request: str) -> dict[str, Json]:
    teams = teams_of(feature)
    named = [t for t in teams if re.search(rf"(?<![\w-]){re.escape(t.repository)}(?![\w-])", request, re.I)]
    for team in named or teams:
        _restart(team)
        api.call("note", slug=team.slug, text=f"At the approval of the whole design, a person asked: {request}")
    return {"reopened": [team.slug for team in named or teams]}


def teams_of(feature: Feature) -> list[TeamLld]:
    repositories = feature.repositories()
    return [TeamLld(feature, each.name) for each in repositories if len(repositories) > 1]


def _open(team: TeamLld, mode: str) -> None:
    """Start a child that is missing, and restart a finished one whose work is void.

    One that is under way may be so on another clone, and is never written to: it notices a new HLD by itself.
    """
    try:
        run = team.status()
    except api.Setup as problem:
        if problem.code == "no_run" and team.written() is None:
            team.withdraw()
            api.call("init", slug=team.slug, workflow=WORKFLOW, mode=mode)
        return
    was_edited = run["status"] == "done" and team.written() is not None and team.is_edited()
    if run["status"] in ("done", "failed", "cancelled") and (team.is_for_another_hld(run) or was_edited):
        _restart(team)


def _restart(team: TeamLld) -> None:
    api.call("reset", slug=team.slug, all=True)
    team.withdraw()


def why_awaited(team: TeamLld) -> str | None:
    """Say why a team's LLD does not count yet, with commands that work as they stand. None if it is approved."""
    why = _lack(team)
    return why and f"{team.repository}: {why}".replace("`maestroctl ", f"`{api.command_line()} ")


def _lack(team: TeamLld) -> str | None:
    try:
        run = team.status()
    except api.Setup as problem:
        return _unreadable(team, problem)
    if not team.stands(run):
        return _progress(team, run)
    for finding in api.call("verify", slug=team.slug)["findings"]:
        if finding["rule"] == "replay":
            return f"its ledger does not verify ({finding['message']}). See `maestroctl verify --slug {team.slug}`."
    return None


def _unreadable(team: TeamLld, problem: api.Problem) -> str:
    if problem.code == "no_run":
        receipt = team.feature.file(team.receipt)
        return f"no ledger bears out {receipt}. Pull {team.child.folder}/, or remove the receipt."
    if " upgrade-run " in problem.hint:
        upgrade = f"`maestroctl upgrade-run --slug {team.slug} --workflow {WORKFLOW} --apply`"
        return f"the classic engine began its run. Take that over with {upgrade}."
    return f"{problem.message}. {problem.hint}"


def _progress(team: TeamLld, run: Json) -> str:
    reopen = f"`maestroctl reset --slug {team.slug} --all`"
    if run["status"] in ("failed", "cancelled"):
        reason = clip((run["reason"] or "").replace("`", ""), 300)
        return f"stopped, since {reason}. Revise the HLD, or reopen it with {reopen}."
    if run["status"] != "done":
        at = run["cursors"]
        stage = "to be approved" if GATE in at else "not begun" if FIRST_STEP in at else "under way"
        return f"{stage}. Its team goes on with /maestro {team.slug}"
    if wish := run["steps"][GATE]["outputs"].get("feedback"):
        wish = clip(wish.replace("`", ""), 300)
        return f"its team wants another HLD: {wish}. Revise the HLD, or reopen it with {reopen}."
    if team.approved(run) and not team.is_for_another_hld(run):
        again = f"`maestroctl reset --slug {team.slug} --step {LAST_STEP} --exec`"
        return f"approved, but its LLD or receipt is missing or differs. Pull them, or publish again with {again}."
    return f"its approval is void. Reopen it with {reopen}."
