"""What a retrospective reads: where a feature's work was sent back. It comes from ledgers, never from logs."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Completed, Event, Ran
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.serving.prompt import bullets
from maestroctl.core.run.state import FAILED, State
from maestroctl.features.memory.store import Memory
from maestroctl.packs.sdlc.building import approvals, readiness
from maestroctl.packs.sdlc.feature import Feature
from maestroctl.packs.sdlc.repos import Repo
from maestroctl.syntax.values import as_text, clip, is_true
from maestroctl.system import git
from maestroctl.wording import first_few

MAX_LINES, MAX_WIDTH = 200, 1500


def page(feature: Feature, repos: list[Repo], domains: list[str]) -> str:
    runs = list(approvals.runs_about(feature.project, feature.folder))
    known = [row for row in Memory(feature.project).listing(None) if row["domain"] in domains]
    sections = {
        "What people said": [line for state in runs for line in _said(state)],
        "What was sent back": [line for state in runs for event in ledger.events(state) for line in _setbacks(event)],
        **{f"Commits in {repo.path}": _commits(feature, repo) for repo in repos},
        "Known lessons": [f"{row['domain']}, `{row['key']}`: {row['text']}" for row in known],
    }
    parts = (f"\n## {title}\n\n{_listed(lines)}\n" for title, lines in sections.items())
    return f"# The history of {feature.name}\n" + "".join(parts)


def _listed(lines: list[str]) -> str:
    shown = [clip(" ".join(line.split()), MAX_WIDTH) for line in dict.fromkeys(lines)]
    return bullets(first_few(shown, MAX_LINES)) or "Nothing."


def _said(state: State) -> Iterator[str]:
    for choice in narration.choices(ledger.events(state)):
        if choice["input"] or choice["option"] != "approve":
            yield f"`{choice['step']}`: {choice['option']}. {choice['input'] or ''}"
    for _, row in state.decisions.items():
        if row.entry["source"] in ("user-answer", "chosen-alternative", "user-raised"):
            yield f"{row.entry['question']} {row.entry['answer']}"


def _setbacks(event: Event) -> Iterator[str]:
    for move in event.trace:
        if move.reason and (move.did == "retry" or (move.did, move.status) == ("finish", FAILED)):
            yield f"`{move.step}` failed: {move.reason}"
    if isinstance(event, (Completed, Ran)) and is_true(event.outputs.get("blocking")):
        yield f"`{event.step}` blocked: {as_text(event.outputs.get('findings'))}"
    if isinstance(event, Ran) and event.check:
        yield from (f"In {repo['name']}: {repo['request']}" for repo in event.outputs.get("faulty", ()))


def _commits(feature: Feature, repo: Repo) -> list[str]:
    tip, folder = readiness.tip_of(feature, repo), feature.project.path(repo.path)
    return git.log(folder, "%h %s", "--reverse", "--no-merges", f"{repo.commit}..{tip}") if tip else []
