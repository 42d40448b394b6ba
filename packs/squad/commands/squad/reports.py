"""The four reports, and the pieces of them that prompts and gates quote."""

from __future__ import annotations

from typing import Iterable, Iterator

from maestroctl import api

from . import gate
from .replies import Milestone
from .runs import DONE, Run
from .spelling import as_text, bullets

FILES = DISCOVERY, SYNTHESIS, BUILD, QUALITY_GATE = tuple(
    f"{name}-report.md" for name in ("discovery", "synthesis", "build", "quality-gate")
)
_MAX_OUTLINED = 12


def discovery(run: Run) -> None:
    parts = []
    for branch in run.branches("discovery", "study"):
        findings = _nested(branch.outputs.get("findings", ""), 2) or f"No findings: its step is {branch.status}."
        parts += [f"## {branch.item['id']}", findings]
    _write(run, DISCOVERY, "Discovery", parts or ["The squad has no discovery agents."])


def synthesis(run: Run, approach: str, plan: list[Milestone]) -> None:
    parts = ["## Approach", _nested(approach, 2), "## Milestones"]
    parts.append("Editing this file changes no milestone. To change one, ask for that at the approval.")
    for milestone in plan:
        facts = {"Owner": [milestone.owner], "Depends on": milestone.depends_on, "Files": milestone.files}
        listed = bullets(f"{name}: {_codes(values) or 'nothing'}" for name, values in facts.items())
        parts += [f"### {milestone.id}", listed, _nested(milestone.what, 3)]
    _write(run, SYNTHESIS, "Synthesis", parts)


def build(run: Run) -> None:
    parts = []
    for branch in run.branches("build", "implement"):
        parts.append(f"## {branch.item['id']}, by {branch.item['owner']}")
        if branch.status == DONE:
            parts += _change(branch.outputs["summary"], branch.outputs["files"])
        else:
            parts.append(f"**Not built**: its step is {branch.status}. {branch.reason}".rstrip())
    for round_ in gate.rounds(run):
        for fix in (fix for fix in round_.fixes if fix.summary or fix.files):
            parts += [f"## Fixes after round {round_.number}, by {fix.builder}", *_change(fix.summary, fix.files)]
    _write(run, BUILD, "Build", parts)


def _change(summary: str, files: Iterable[object]) -> list[str]:
    return [_nested(summary, 2), f"Files: {_codes(map(as_text, files)) or 'none'}"]


def quality_gate(run: Run, outcome: str) -> None:
    rounds = (part for round_ in reversed(gate.rounds(run)) for part in _round(round_))
    _write(run, QUALITY_GATE, "Quality gate", [f"**Outcome: {outcome}.**", *rounds])


def _round(round_: gate.Round) -> Iterator[str]:
    failed = round_.failures()
    yield f"## Round {round_.number}: {'failed' if failed else 'passed'}"
    yield results(round_.checks)
    if failed:
        yield from ["### Failures", failures(failed)]
    for each in round_.judgements:
        yield f"### {each.agent}"
        yield _nested(each.report, 3) if each.status == DONE else f"**It did not judge**: its step was {each.status}."
    for fix in round_.fixes:
        yield f"### Sent back to {fix.builder}: {', '.join(fix.failures)}"
        yield from (_nested(text, 3) for text in fix.instructions)
    if round_.blocker:
        yield from ["### Left to a person", _nested(round_.blocker, 3)]


def results(checks: list[gate.Check]) -> str:
    rows = (
        gate.headline(check) + (check.tests and f": {check.tests}") + (check.log and f" (output: {check.log})")
        for check in checks
    )
    return bullets(rows) or "- The squad has no commands."


def failures(failed: Iterable[gate.Failure]) -> str:
    return "\n\n".join(f"**{each.id}.** {each.title}{_output(each.check) if each.check else ''}" for each in failed)


def _output(check: gate.Check) -> str:
    if not check.output.strip():
        return ", and printed nothing." if check.log else "."
    return f". The end of {check.log}:\n{api.fenced(check.output.rstrip())}"


def outline(rows: list[str]) -> str:
    """List the first few rows for a gate, which must fit on a screen."""
    shown = [api.clip(" ".join(row.split()), 160) for row in rows[:_MAX_OUTLINED]]
    return bullets([*shown, f"and {len(rows) - len(shown):,} more"] if len(rows) > len(shown) else shown)


def _write(run: Run, file: str, title: str, parts: list[str]) -> None:
    objective = "\n".join(f"> {line}".rstrip() for line in run.objective.strip().splitlines())
    run.write(file, "\n\n".join(filter(None, [f"# {title} report", objective, *parts])) + "\n")


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _nested(text: str, level: int) -> str:
    """Move the headings of an agent's Markdown below one of this level."""
    rows = text.strip().splitlines()
    headings = [line for line in api.markdown.lines("\n".join(rows)) if line.level]
    deeper = max(level + 1 - min((line.level for line in headings), default=0), 0)
    for line in headings:
        rows[line.number - 1] = f"{'#' * min(line.level + deeper, 6)} {line.text}"
    return "\n".join(rows)
