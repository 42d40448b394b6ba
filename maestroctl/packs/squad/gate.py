"""The quality gate's rounds. A command's result is what the ledger observed, and no agent has a say in it.

A loop resets its steps, so each round is kept in the run's folder, as `rounds/N.json`.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.core.run.state import DONE
from maestroctl.packs.squad.runs import Branch, Run
from maestroctl.record import TEXT, TEXTS, WHOLE, ListOf, Nested, Record, field
from maestroctl.syntax import without_escapes
from maestroctl.syntax.values import as_text
from maestroctl.system import git, logs
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.project.repositories import repositories

MAX_OUTPUT = 6000  # characters of a failed command, for the prompts and the report
PASSED = "passed"


class Check(Record):
    command: str = field(TEXT, "As it was typed.")
    result: str = field(TEXT, "PASSED, or how it failed.")
    log: str = field(TEXT, "The file with all its output, if the engine ran it.")
    output: str = field(TEXT, "The end of that, if it failed.")


class Judgement(Record):
    agent: str = field(TEXT, "Whose.")
    status: str = field(TEXT, "Its step's.")
    report: str = field(TEXT, "In Markdown.")
    defects: list[str] = field(TEXTS, "What must be mended.")


class Failure(Record):
    id: str = field(TEXT, "F1, F2 and so on, in each round.")
    title: str = field(TEXT, "The command and its result, or the agent and its defect.")
    check: Check | None = field(Nested(Check), "The command, if it was one.", default=None)


class Fix(Record):
    builder: str = field(TEXT, "Whose.")
    failures: list[str] = field(TEXTS, "Their ids.")
    instructions: list[str] = field(TEXTS, "The orchestrator's.")
    summary: str = field(TEXT, "The builder's, once it has reported.", default="")
    files: list[str] = field(TEXTS, "What it says that it changed.", default=[])


class Round(Record):
    number: int = field(WHOLE, "From 1.")
    checks: list[Check] = field(ListOf(Nested(Check)), "The commands.")
    judgements: list[Judgement] = field(ListOf(Nested(Judgement)), "The quality agents and the review.")
    fixes: list[Fix] = field(ListOf(Nested(Fix)), "What was done about its failures.", default=[])
    blocker: str = field(TEXT, "What the orchestrator left to a person.", default="")

    def failures(self) -> list[Failure]:
        found: list[tuple[str, Check | None]] = [(headline(c), c) for c in self.checks if c.result != PASSED]
        found += [(f"{each.agent} found: {defect}", None) for each in self.judgements for defect in each.defects]
        return [Failure(id=f"F{n}", title=title, check=check) for n, (title, check) in enumerate(found, 1)]

    def save(self, run: Run) -> None:
        run.write(f"rounds/{self.number}.json", json.dumps(self.dump(), indent=1))


def headline(check: Check) -> str:
    return f"`{check.command.strip()}` {check.result}"


def rounds(run: Run) -> list[Round]:
    """Those that have a verdict."""
    paths = (Path(run.project.path(run.path(f"rounds/{n + 1}.json"))) for n in range(_verdicts(run)))
    return [Round.load(json.loads(path.read_bytes())) for path in paths if path.exists()]


def _verdicts(run: Run) -> int:
    return run.state.steps["verdict"].visits if "verdict" in run.state.steps else 0


def this_round(run: Run) -> Round:
    judgements = [_judgement(branch) for branch in run.branches("quality", "judge")]
    return Round(number=_verdicts(run), checks=checks(run), judgements=judgements)


def _judgement(branch: Branch) -> Judgement:
    defects = [text for defect in branch.outputs.get("defects", []) if (text := as_text(defect).strip())]
    report = branch.outputs.get("report", "")
    return Judgement(agent=branch.item["id"], status=branch.status, report=report, defects=defects)


def checks(run: Run) -> list[Check]:
    claims = {event.step: event.claim for event in ledger.events(run.state) if isinstance(event, Ran)}
    node = "recheck" if run.status_of("recheck") == DONE else "commands"
    return [_check(run, branch, claims.get(branch.path)) for branch in run.branches(node, "run")]


def _check(run: Run, branch: Branch, claim: str | None) -> Check:
    log = f"{LOCAL}/logs/{run.slug}/{claim}.err"
    log = log if os.path.isfile(run.project.path(log)) else ""
    if branch.status == DONE:
        return Check(command=branch.item["command"], result=PASSED, log=log, output="")
    output = _end_of(run.project.path(log)) if log else ""
    result = f"failed: {branch.reason.replace('the script ', 'it ', 1)}"
    return Check(command=branch.item["command"], result=result, log=log, output=output)


def _end_of(log: str) -> str:
    """Keys are hidden before it is cut, so that the cut leaves no half of one."""
    return without_escapes(logs.read_end(log, 4 * MAX_OUTPUT)[0])[-MAX_OUTPUT:]


def tree(project: Project) -> str:
    """Changes whenever a file that git does not ignore does. Empty without a repository that has a commit."""
    seen: list[object] = []
    for folder in (project.path(repo.path) for repo in repositories(project)):
        head = git.commit_of(folder, "HEAD")
        if head is None:
            return ""
        changed = git.changed_since(folder, head)
        seen += [head, changed, *_stamps(folder, changed)]
    return sha256(ascii(seen).encode()).hexdigest()[:16]


def _stamps(folder: str, names: list[str]) -> Iterator[tuple[int, int]]:
    for name in names:
        with suppress(OSError):  # it was deleted
            status = os.lstat(os.path.join(folder, name))
            yield status.st_size, status.st_ctime_ns
