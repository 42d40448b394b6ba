"""`doctor --routes`, and what plain `doctor` says of the routes. Neither starts a run or calls a model."""

from __future__ import annotations

from typing import Iterator

from maestroctl import __version__
from maestroctl.errors import Setup
from maestroctl.features.install.checks import OK, PROBLEM, WARNING, Finding
from maestroctl.features.probes import wanted
from maestroctl.features.probes.probe_status import Standing, host_in_question
from maestroctl.features.probes.records import Recorder
from maestroctl.features.probes.verdicts import MISMATCH, UNVERIFIED, VERIFIED, Verdict, worst
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure

_NO_HOST = "no host is in evidence: only Codex and Claude Code can be probed, from inside a conversation"
_START_THEM = "Start each of `probes` as a fresh subagent, wait for all, and run `maestroctl doctor --routes`."


def report(context: Context, probe: bool) -> dict[str, Json]:
    routes, recorder = wanted.routes(context.project), host_in_question(context.project)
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
        hint = context.spell_out(_START_THEM) if nonces else _cure(recorder, status)
        message = "the probes have yet to run" if nonces else detail
        found["error"] = Failure(code=status, message=message, hint=hint).dump()
    return found


def _probe(role: str, nonce: str, route: dict[str, Json]) -> dict[str, Json]:
    prompt = f"This is {nonce}, a check of how subagents are started. Use no tool, and reply only: ok"
    return {"agent_type": role, **route, "task_name": nonce, "prompt": prompt}


def _cure(recorder: Recorder | None, status: str) -> str:
    if recorder is None:
        return "Type $staged-doctor in Codex, or /staged-doctor in Claude Code."
    advice = f"{recorder.ADVICE} " * (status == MISMATCH)
    return f"{advice}To probe afresh, type {recorder.DOCTOR} in {recorder.TITLE}."


def findings(project: Project) -> Iterator[Finding]:
    """From the stored proof alone."""
    if not wanted.are_configured(project):
        return
    try:
        routes, recorder = wanted.routes(project), host_in_question(project)
    except Setup as problem:
        yield Finding(PROBLEM, _sentence(problem.message), problem.hint)
        return
    standing = Standing(recorder, routes) if recorder else None
    obstacle = standing.obstacle() if standing else None
    if standing and standing.proof and standing.proof.proved and not obstacle:
        yield Finding(OK, f"The routes are proved for {standing.recorder.TITLE} {standing.proof.basis.host_version}.")
    else:
        yield Finding(WARNING, _sentence(obstacle or "the routes are not proved"), _cure(recorder, UNVERIFIED))


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:] + "." * (not words.endswith("?"))
