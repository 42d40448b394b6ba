"""The helpers for LLDs. With several repositories each is a child run, which the parent starts and waits for."""

from __future__ import annotations

import os
import re

from maestroctl.core.run.events import Noted, Restarted
from maestroctl.core.run.ledger import audit
from maestroctl.core.run.state import DONE, FAILED, ROOT, State
from maestroctl.core.workflow.model import HUMAN
from maestroctl.errors import Setup, did_you_mean
from maestroctl.packs.sdlc import design_verbs
from maestroctl.packs.sdlc.designing import overview
from maestroctl.packs.sdlc.designing.receipts import DRAFT, FIRST_STEP, GATE, INFIX, LAST_STEP, TeamLld
from maestroctl.packs.sdlc.feature import HLD, PRD, Feature, Unready
from maestroctl.packs.sdlc.repos import Repo, affected
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import files
from maestroctl.system.project import LEDGER
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import is_classic
from maestroctl.verbs import drive
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import start
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.repair import steering
from maestroctl.verbs.session import Session, pinning, write

WORKFLOW = "repo-lld"


def brief(context: Context, verb: design_verbs.LldBrief) -> dict[str, Json]:
    feature, repo, team = _subject(context, verb)
    if team and not os.path.exists(team.child.path(DRAFT)):
        team.withdraw()
    return {
        "feature": feature.name,
        "repo": repo._asdict(),
        "team": team is not None,
        "draft": team.draft if team else repo.lld,
        "hld": DiskFiles(context.project).look(feature.file(HLD)),
        "story": overview.story(feature),
    }


def publish(context: Context, verb: design_verbs.LldPublish) -> dict[str, Json]:
    feature, repo, team = _subject(context, verb)
    if team is None:
        return {"lld": repo.lld, "share": ""}
    team.publish()
    share = f"Commit and push {team.child.folder}/, {repo.lld} and {feature.file(team.receipt)}."
    return {"lld": repo.lld, "share": f"{share} The run {feature.name} goes on when every LLD is in."}


def _subject(context: Context, verb: design_verbs.OnLld) -> tuple[Feature, Repo, TeamLld | None]:
    """A child's slug says which feature and repository it is for."""
    name, is_child, repo_id = verb.run.rpartition(INFIX)
    feature = Feature(context.project, name if is_child and verb.feature == verb.run else verb.feature)
    feature.need(PRD, "design-prd")
    feature.need(HLD, "design-hld")
    repos, wanted = affected(feature), verb.repo or (repo_id if is_child else "")
    chosen = [repo for repo in repos if wanted in ("", repo.id, repo.name)]
    if len(chosen) != 1:
        names = [repo.name for repo in repos]
        message = f"give `repo` as one of those that {feature.file(HLD)} lists: {', '.join(names)}"
        raise Unready(message + did_you_mean(wanted, names))
    team = TeamLld(feature, chosen[0].name) if len(repos) > 1 or is_child else None
    if team and team.store.slug != verb.run:
        hint = f"Start it with `maestroctl init --slug {team.store.slug} --workflow {WORKFLOW} --exec`."
        raise Unready(f"with several repositories, this LLD must be the run `{team.store.slug}`", hint)
    return feature, chosen[0], team


def collect(context: Context, verb: design_verbs.LldCollect) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    feature.need(HLD, "design-hld")
    teams = teams_of(feature)
    for team in teams:
        _open(context, team, verb.mode or HUMAN)
    awaited = [why for team in teams if (why := why_awaited(context, team))]
    return {"teams": len(teams), "awaited": len(awaited), "summary": "\n".join(f"- {why}" for why in awaited)}


def reopen(context: Context, verb: design_verbs.LldReopen) -> dict[str, Json]:
    teams = teams_of(Feature(context.project, verb.feature))
    named = [t for t in teams if re.search(rf"(?<![\w-]){re.escape(t.repository)}(?![\w-])", verb.request, re.I)]
    for team in named or teams:
        _restart(context, team)
        note = Noted(text=f"At the approval of the whole design, a person asked: {verb.request}")
        write.alone(Session(context, OnRun(slug=team.store.slug)), note)
    return {"reopened": [team.store.slug for team in named or teams]}


def teams_of(feature: Feature) -> list[TeamLld]:
    repositories = feature.repositories()
    return [TeamLld(feature, each.name) for each in repositories if len(repositories) > 1]


def _open(context: Context, team: TeamLld, mode: str) -> None:
    """Start a child that is missing, and restart a finished one whose work is void.

    One that is under way may be so on another clone, and is never written to: it notices a new HLD by itself.
    """
    if team.store.folder() is None:
        if team.written() is None:
            team.withdraw()
            verb = drive.Init(slug=team.store.slug, workflow=WORKFLOW, mode=mode)
            start.create(Session(context, verb), verb)
        return
    try:
        state = team.store.load()
    except Setup:
        return
    was_edited = state.status == DONE and team.written() is not None and team.is_edited()
    if state.is_over and (team.is_for_another_hld(state) or was_edited):
        _restart(context, team)


def _restart(context: Context, team: TeamLld) -> None:
    session = Session(context, OnRun(slug=team.store.slug))
    with session.lock():
        steering.repin(session, Restarted(workflow="", pin=""), None, [])
        team.withdraw()


def why_awaited(context: Context, team: TeamLld) -> str | None:
    """None if its LLD is approved."""
    why = _lack(team)
    return why and context.spell_out(f"{team.repository}: {why}")


def _lack(team: TeamLld) -> str | None:
    slug = team.store.slug
    if team.store.folder() is None:
        return (
            f"no ledger bears out {team.feature.file(team.receipt)}. Pull {team.child.folder}/, or remove the receipt."
        )
    try:
        state = team.store.load()
    except Setup as problem:
        if is_classic(files.read_bytes(team.child.path(LEDGER)) or b""):
            upgrade = f"`maestroctl upgrade-run --slug {slug} --workflow {WORKFLOW} --apply`"
            return f"the classic engine began its run. Take that over with {upgrade}."
        return f"{problem.message}. {problem.hint}"
    if team.stands(state):
        fault = audit.replay_fault(state, pinning.pinned_flows(team.store, state))
        return fault and f"its ledger does not verify ({fault}). See `maestroctl verify --slug {slug}`."
    return _progress(team, state)


def _progress(team: TeamLld, state: State) -> str:
    slug = team.store.slug
    if state.status == FAILED:
        reason = clip(state.frames[ROOT].reason.replace("`", ""), 300)
        return f"stopped, since {reason}. Revise the HLD, or reopen it with `maestroctl reset --slug {slug} --all`."
    if state.status == DONE and (wish := state.steps[GATE].outputs.get("feedback")):
        wish, reopen = clip(wish.replace("`", ""), 300), f"`maestroctl reset --slug {slug} --all`"
        return f"its team wants another HLD: {wish}. Revise the HLD, or reopen it with {reopen}."
    if state.status == DONE and team.approved(state) and not team.is_for_another_hld(state):
        again = f"`maestroctl reset --slug {slug} --step {LAST_STEP} --exec`"
        return f"approved, but its LLD or receipt is missing or differs. Pull them, or publish again with {again}."
    if state.status == DONE:
        return f"its approval is void. Reopen it with `maestroctl reset --slug {slug} --all`."
    stage = "to be approved" if GATE in state.cursors else "not begun" if FIRST_STEP in state.cursors else "under way"
    return f"{stage}. Its team goes on with /maestro {slug}"
