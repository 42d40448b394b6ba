"""`doctor --routes`, and what plain `doctor` says of the routes. Neither starts a run or calls a model."""

from __future__ import annotations

from typing import Iterator

from maestroctl import __version__
from maestroctl.errors import Setup
from maestroctl.features.install.checks import OK, PROBLEM, WARNING, Finding
from maestroctl.features.packs import manifest
from maestroctl.features.probes import wanted
from maestroctl.features.probes.proof import Standing, host_in_question
from maestroctl.features.probes.records import MISMATCH, UNVERIFIED, VERIFIED, Recorder, Verdict, worst
from maestroctl.record import Json
from maestroctl.system.project import Project, packs
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure

_NO_HOST = "no host is in evidence: only Codex and Claude Code can be probed, from inside a conversation"
_START_THEM = "Start each of `probes` as a fresh subagent, wait for all, and run `maestroctl doctor --routes`."


def report(context: Context, probe: bool) -> dict[str, Json]:
    routed = _routed(context.project, only_configured=True) or _routed(context.project, only_configured=False)
    if not routed:
        raise Setup("no_routes", "no pack has routes", "A pack names its routed roles under `routes` in its pack.yaml.")
    routes, recorder = _wanted(context.project, routed), host_in_question(context.project)
    standing = Standing(recorder, routes) if recorder and (recorder.conversation or not probe) else None
    if standing and probe:
        standing.issue_probes()
    verdicts = standing.judge() if standing else dict.fromkeys(routes, Verdict(UNVERIFIED, _NO_HOST))
    nonces = standing.proof.nonces if probe and standing and standing.basis and standing.proof else {}
    status, detail = worst(list(verdicts.values()))
    asked = {role: {"model": route.model, "effort": route.effort} for role, route in routes.items()}
    found: dict[str, Json] = {
        "ok": status == VERIFIED,
        "status": status,
        "host": standing.recorder.host.name if standing else None,
        "host_version": standing.basis.host_version if standing and standing.basis else None,
        "maestro_version": __version__,
        "routes": [{"role": role, **asked[role], **verdict._asdict()} for role, verdict in verdicts.items()],
        "probes": [_probe(role, nonce, asked[role]) for role, nonce in nonces.items()],
    }
    if status != VERIFIED:
        hint = context.spell_out(_START_THEM) if nonces else _cure(recorder, status, routed)
        message = "the probes have yet to run" if nonces else detail
        found["error"] = Failure(code=status, message=message, hint=hint).dump()
    return found


def _routed(project: Project, *, only_configured: bool) -> dict[str, manifest.Routes]:
    """Find what the packs' manifests say of their routes, by pack."""
    found = {}
    for name, folder in packs.every(project).items():
        if (not only_configured or wanted.is_configured(project, name)) and (routes := manifest.load(folder).routes):
            found[name] = routes
    return found


def _wanted(project: Project, routed: dict[str, manifest.Routes]) -> dict[str, wanted.Route]:
    return wanted.routes(project, {name: routes.roles for name, routes in routed.items()})


def _probe(role: str, nonce: str, route: dict[str, Json]) -> dict[str, Json]:
    prompt = f"This is {nonce}, a check of how subagents are started. Use no tool, and reply only: ok"
    return {"agent_type": role, **route, "task_name": nonce, "prompt": prompt}


def _cure(recorder: Recorder | None, status: str, routed: dict[str, manifest.Routes]) -> str:
    skill = next(iter(routed.values())).skill
    if recorder is None:
        return f"Type ${skill} in Codex, or /{skill} in Claude Code."
    afresh = f"To probe afresh, type {recorder.SKILL_MARK}{skill} in {recorder.TITLE}."
    return f"{recorder.ADVICE} {afresh}" if status == MISMATCH else afresh


def findings(project: Project) -> Iterator[Finding]:
    """From the stored proof alone."""
    try:
        if not (routed := _routed(project, only_configured=True)):
            return
        routes, recorder = _wanted(project, routed), host_in_question(project)
    except Setup as problem:
        yield Finding(PROBLEM, _sentence(problem.message), problem.hint)
        return
    standing = Standing(recorder, routes) if recorder else None
    obstacle = standing.obstacle() if standing else None
    if standing and standing.proof and standing.proof.proved and not obstacle:
        yield Finding(OK, f"The routes are proved for {standing.recorder.TITLE} {standing.proof.basis.host_version}.")
    else:
        yield Finding(WARNING, _sentence(obstacle or "the routes are not proved"), _cure(recorder, UNVERIFIED, routed))


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:] + ("" if words.endswith("?") else ".")
