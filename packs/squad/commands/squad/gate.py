"""The quality gate's rounds. A command's result is what the ledger observed, and no agent has a say in it.

A loop resets its steps, so each round is kept in the run's folder, as `rounds/N.json`.
"""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import Json

from .runs import DONE, Branch, Run
from .spelling import as_text

MAX_OUTPUT = 6000  # characters of a failed command, for the prompts and the report
PASSED = "passed"
_DOUBTS = {
    "lost_tests": "Tests that passed before were removed or skipped",
    "changed_test_settings": "Files that can change how tests are run were edited",
    "rewritten_test_files": "Lines of tests were changed or removed",
}
_IDLE = (
    "The tests in {} show nothing: they pass without the work. "
    "A test must fail on the old code, or a builder must say in `untestable` why none could"
)
_TESTS = re.compile(r"(?<![a-z])(test|spec)s?(?![a-z])")


@dataclass
class Check:
    command: str
    result: str  # PASSED, or how it failed
    log: str  # the file with all its output, if the engine ran it
    output: str  # the end of that, if it failed
    tests: str = ""  # the engine's summary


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
    files: list[str] = field(default_factory=list)  # that it says it has changed
    granted: list[str] = field(default_factory=list)  # what it may change beyond its milestones' files
    untestable: str = ""  # why no test could show the work, if the builder says so


@dataclass
class Round:
    number: int
    checks: list[Check]
    judgements: list[Judgement]
    fixes: list[Fix] = field(default_factory=list)
    blocker: str = ""  # what the orchestrator left to a person
    doubts: list[str] = field(default_factory=list)  # about the tests of work that passes otherwise
    idle_tests: list[str] = field(default_factory=list)  # the new files of tests, if they pass on the old code too

    @classmethod
    def load(cls, saved: Json) -> Round:
        return cls(
            saved["number"],
            [Check(**each) for each in saved["checks"]],
            [Judgement(**each) for each in saved["judgements"]],
            [Fix(**each) for each in saved.get("fixes", [])],
            saved.get("blocker", ""),
            saved.get("doubts", []),
            saved.get("idle_tests", []),
        )

    def failures(self) -> list[Failure]:
        found: list[tuple[str, Check | None]] = [(headline(c), c) for c in self.checks if c.result != PASSED]
        found += [(f"{each.agent} found: {defect}", None) for each in self.judgements for defect in each.defects]
        found += [(_IDLE.format(api.listed(self.idle_tests)), None)] if self.idle_tests else []
        found += [(doubt, None) for doubt in self.doubts]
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
    judges = [*run.branches("testing", "judge"), *run.branches("quality", "judge")]
    round_ = Round(_verdicts(run), checks(run), list(map(_judgement, judges)))
    round_.doubts = [] if round_.failures() else list(dict.fromkeys(_doubts(run)))
    return round_


def untestable(run: Run) -> list[str]:
    """List the reasons that builders have given why no test could show their work."""
    built = [as_text(branch.outputs.get("untestable") or "") for branch in run.branches("build", "implement")]
    mended = [fix.untestable for round_ in rounds(run) for fix in round_.fixes]
    return [reason for reason in map(str.strip, [*built, *mended]) if reason]


def idle_tests(run: Run) -> list[str]:
    if untestable(run):
        return []
    commands = [each.item["command"] for each in run.branches("commands", "run") if each.outputs.get("tests_known")]
    planned = [file for each in run.milestones() for file in each["files"]]
    return api.idle_tests(run.slug, commands, planned=planned, timeout=run.settings()["timeout"])


def _doubts(run: Run) -> Iterator[str]:
    """Say why the commands may prove less than they did before the work. Only a person can tell if that is fair."""
    commands = list(run.branches("commands", "run"))
    for branch in commands:
        for output, words in _DOUBTS.items():
            names = branch.outputs.get(output, [])
            if not branch.outputs.get("tests_known"):  # a file that a linter's command names is only code
                names = [name for name in names if name not in branch.item["command"]]
            if names:
                yield f"{words}: {', '.join(f'`{name}`' for name in names)}"
    before, now = (
        [each.outputs["tests_passed"] for each in branches if each.outputs.get("tests_known")]
        for branches in (run.branches("baseline", "run"), commands)
    )
    planned = [file for each in run.milestones() for file in each["files"] if _TESTS.search(file)]
    if planned and before and sum(now) <= sum(before):
        yield f"The plan has `{planned[0]}`, but no more tests pass than before the work"


def _judgement(branch: Branch) -> Judgement:
    defects = [text for defect in branch.outputs.get("defects", []) if (text := as_text(defect).strip())]
    return Judgement(branch.item["id"], branch.status, branch.outputs.get("report", ""), defects)


def checks(run: Run) -> list[Check]:
    node = "recheck" if run.status_of("recheck") == DONE else "commands"  # see `steps._compare`
    return [_check(branch) for branch in run.branches(node, "run")]


def _check(branch: Branch) -> Check:
    if branch.status == DONE:
        return Check(branch.item["command"], PASSED, branch.log, "", branch.outputs.get("tests_summary", ""))
    output = api.log_end(branch.log, MAX_OUTPUT) if branch.log else ""
    return Check(
        branch.item["command"], f"failed: {branch.reason.replace('the script ', 'it ', 1)}", branch.log, output
    )
