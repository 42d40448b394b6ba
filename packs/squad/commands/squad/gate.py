"""The quality gate's rounds. A command's result is what the ledger observed, and no agent has a say in it.

A loop resets its steps, so each round is kept in the run's folder, as `rounds/N.json`.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import Json

from .runs import DONE, Branch, Run
from .spelling import as_text

MAX_OUTPUT = 6000  # characters of a failed command, for the prompts and the report
PASSED = "passed"


@dataclass
class Check:
    command: str
    result: str  # PASSED, or how it failed
    log: str  # the file with all its output, if the engine ran it
    output: str  # the end of that, if it failed


@dataclass
class Judgement:
    agent: str
    status: str  # its step's
    report: str
    defects: list[str]


class Failure(NamedTuple):
    id: str  # F1, F2 and so on, in each round
    title: str
    check: Check | None  # the command, if it was one


@dataclass
class Fix:
    builder: str
    failures: list[str]  # their ids
    instructions: list[str]  # the orchestrator's
    summary: str = ""  # the builder's, once it has reported
    files: list[str] = field(default_factory=list)


@dataclass
class Round:
    number: int
    checks: list[Check]
    judgements: list[Judgement]
    fixes: list[Fix] = field(default_factory=list)
    blocker: str = ""  # what the orchestrator left to a person

    @classmethod
    def load(cls, saved: Json) -> Round:
        return cls(
            saved["number"],
            [Check(**each) for each in saved["checks"]],
            [Judgement(**each) for each in saved["judgements"]],
            [Fix(**each) for each in saved.get("fixes", [])],
            saved.get("blocker", ""),
        )

    def failures(self) -> list[Failure]:
        found: list[tuple[str, Check | None]] = [(headline(c), c) for c in self.checks if c.result != PASSED]
        found += [(f"{each.agent} found: {defect}", None) for each in self.judgements for defect in each.defects]
        return [Failure(f"F{n}", title, check) for n, (title, check) in enumerate(found, 1)]

    def save(self, run: Run) -> None:
        run.write(f"rounds/{self.number}.json", json.dumps(asdict(self), indent=1))


def headline(check: Check) -> str:
    return f"`{check.command.strip()}` {check.result}"


def rounds(run: Run) -> list[Round]:
    """List the rounds that have a verdict."""
    files = (run.file(f"rounds/{n + 1}.json") for n in range(_verdicts(run)))
    return [Round.load(json.loads(file.read_bytes())) for file in files if file.exists()]


def _verdicts(run: Run) -> int:
    return int(run.steps["verdict"]["visits"]) if "verdict" in run.steps else 0


def this_round(run: Run) -> Round:
    return Round(_verdicts(run), checks(run), [_judgement(branch) for branch in run.branches("quality", "judge")])


def _judgement(branch: Branch) -> Judgement:
    defects = [text for defect in branch.outputs.get("defects", []) if (text := as_text(defect).strip())]
    return Judgement(branch.item["id"], branch.status, branch.outputs.get("report", ""), defects)


def checks(run: Run) -> list[Check]:
    node = "recheck" if run.status_of("recheck") == DONE else "commands"
    return [_check(branch) for branch in run.branches(node, "run")]


def _check(branch: Branch) -> Check:
    if branch.status == DONE:
        return Check(branch.item["command"], PASSED, branch.log, "")
    output = api.log_end(branch.log, MAX_OUTPUT) if branch.log else ""
    return Check(
        branch.item["command"], f"failed: {branch.reason.replace('the script ', 'it ', 1)}", branch.log, output
    )


def tree() -> str:
    """Return a value that changes whenever a file that git does not ignore does. Empty without a commit."""
    seen: list[object] = []
    for folder in (os.path.join(api.root(), path) for _, path in api.repositories()):
        head = api.git.commit_of(folder, "HEAD")
        if head is None:
            return ""
        changed = api.git.changed_since(folder, head)
        seen += [head, changed, *_stamps(folder, changed)]
    return sha256(ascii(seen).encode()).hexdigest()[:16]


def _stamps(folder: str, names: list[str]) -> Iterator[tuple[int, int]]:
    for name in names:
        with suppress(OSError):  # it was deleted
            status = os.lstat(os.path.join(folder, name))
            yield status.st_size, status.st_ctime_ns
