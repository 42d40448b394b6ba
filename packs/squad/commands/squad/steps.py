"""The commands of `squad-step`, which a squad's workflow calls. Each reads the ledger, and may be run again."""

from __future__ import annotations

import json

from maestroctl import api
from maestroctl.api import Json

from . import gate, replies, reports
from .runs import DONE, Run
from .spelling import as_text, bullets, result_of


def step(node: str, slug: str) -> dict[str, Json]:
    """Do the work of this node, and return its outputs."""
    run = Run(slug)
    if not any(path.split("/")[-1] == node and row["waits_on"] == "a script" for path, row in run.steps.items()):
        hint = f"The run's workflow calls it. `maestroctl squad status --slug {run.slug}` shows where that is."
        raise api.Refused("not_due", f"`squad-step {node}` is not due in `{run.slug}`", hint)
    try:
        return _STEPS[node](run)
    except api.CheckFailed as refusal:  # the next orchestrator is a fresh one
        run.write(kept := f"refused-{node}.json", json.dumps(run.outputs_of(node), indent=1, ensure_ascii=False))
        refusal.hint = f"The reply is kept in {run.path(kept)}. Mend each fault, and give all of it again."
        raise


def _discovered(run: Run) -> dict[str, Json]:
    reports.discovery(run)
    return {}


def _plan(run: Run) -> dict[str, Json]:
    said, builders = run.outputs_of("plan"), _builders(run)
    milestones = replies.plan(said["milestones"], builders, run.settings()["builders-at-once"] > 1)
    reports.synthesis(run, said["approach"], milestones)
    rows = [
        f"{m.id} ({m.owner}{', after ' if m.depends_on else ''}{', '.join(m.depends_on)}): {m.what}" for m in milestones
    ]
    return {"work": [{**builders[m.owner], **m._asdict()} for m in milestones], "outline": reports.outline(rows)}


def _built(run: Run) -> dict[str, Json]:
    reports.build(run)
    return {}


def _notes(run: Run) -> dict[str, Json]:
    """Gather the builders' summaries, in which they name the tests that they have removed on purpose."""
    built = [branch.outputs.get("summary", "") for branch in run.branches("build", "implement")]
    mended = [fix.summary for round_ in gate.rounds(run) for fix in round_.fixes]
    return {"summaries": "\n".join([*built, *mended])}


def _earlier_defects(run: Run) -> str:
    earlier = [each.title for last in gate.rounds(run)[-1:] for each in last.failures() if not each.check]
    return bullets(earlier or ["none"])


def _tested(run: Run) -> dict[str, Json]:
    """A run keeps the workflow that it began with, and one of format 1 also wants `tree`."""
    claims = [f"\n- See whether it is true that no test could show the work: {why}" for why in gate.untestable(run)]
    return {
        "results": reports.results(gate.checks(run)) + "".join(claims),
        "earlier": _earlier_defects(run),
        "tree": "",
    }


def _compare(run: Run) -> dict[str, Json]:
    """In a workflow of format 1 the testers come after the commands, so those that have passed must run again."""
    return {"stale": all(check.result == gate.PASSED for check in gate.checks(run))}


def _verdict(run: Run) -> dict[str, Json]:
    round_ = gate.this_round(run)
    round_.idle_tests = [] if round_.failures() else gate.idle_tests(run)
    round_.save(run)
    failed = round_.failures()
    reports.quality_gate(run, _outcome(run))
    outline = reports.outline([each.title for each in failed])
    return {
        "passed": not failed,
        "doubtful": bool(round_.doubts),
        "failures": reports.failures(failed),
        "outline": outline,
    }


def _triage(run: Run) -> dict[str, Json]:
    said, round_, builders = run.outputs_of("triage"), _last_round(run), _builders(run)
    failed = {each.id: each for each in round_.failures()}
    in_order = dict.fromkeys([*(milestone["owner"] for milestone in run.milestones()), *builders])
    round_.fixes = replies.fixes(said["fixes"], said["blocker"], list(failed), in_order)
    round_.blocker = "" if round_.fixes else said["blocker"].strip()
    round_.save(run)
    reports.quality_gate(run, _outcome(run))
    work = [
        {**builders[fix.builder], "orders": _orders(fix, failed), "files": _files(run, fix)} for fix in round_.fixes
    ]
    return {"work": work, "blocked": not work, "blocker": round_.blocker}


def _files(run: Run, fix: gate.Fix) -> list[str]:
    own = [file for each in run.milestones() if each["owner"] == fix.builder for file in each["files"]]
    return list(dict.fromkeys([*own, *fix.granted]))


def _orders(fix: gate.Fix, failed: dict[str, gate.Failure]) -> str:
    own = reports.failures(failed[id_] for id_ in fix.failures)
    return "\n\n".join(filter(None, [own, "The orchestrator's instructions:", *fix.instructions]))


def _fixed(run: Run) -> dict[str, Json]:
    round_, said = _last_round(run), {branch.item["id"]: branch.outputs for branch in run.branches("fix", "mend")}
    for fix in round_.fixes:
        outputs = said.get(fix.builder, {})
        fix.summary, fix.files = outputs.get("summary", ""), list(map(as_text, outputs.get("files", [])))
        fix.untestable = as_text(outputs.get("untestable") or "")
    round_.save(run)
    reports.build(run)
    return {"earlier": _earlier_defects(run)}


def _finish(run: Run) -> dict[str, Json]:
    words = _outcome(run) + (", which a person has accepted" if _last_round(run).failures() else "")
    reports.quality_gate(run, words)
    return {"outcome": words, "tests": reports.results(_last_round(run).checks)}


def _outcome(run: Run) -> str:
    """Word the outcome of the latest round, with whatever a person has had skipped."""
    last = _last_round(run)
    count = len(last.failures())
    gaps = [branch.item["id"] for branch in run.branches("build", "implement") if branch.status != DONE]
    gaps += [each.agent for each in last.judgements if each.status != DONE]
    gaps += [] if last.checks else ["any command"]
    result = "doubts about the tests" if last.doubts else result_of(count)
    return f"{result} in round {last.number}" + (f" without {', '.join(gaps)}" if gaps else "")


def _last_round(run: Run) -> gate.Round:
    return (gate.rounds(run) or [gate.this_round(run)])[-1]


def _builders(run: Run) -> dict[str, Json]:
    return {builder["id"]: builder for builder in run.settings()["builders"]}


_STEPS = {
    "discovered": _discovered,
    "plan": _plan,
    "built": _built,
    "notes": _notes,
    "tested": _tested,
    "compare": _compare,
    "verdict": _verdict,
    "triage": _triage,
    "fixed": _fixed,
    "finish": _finish,
}
