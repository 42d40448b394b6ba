"""Read a test file, and check its names against its workflow. A typo must not make a case pass by saying less."""

from __future__ import annotations

from typing import Tuple

from maestroctl.core.run import gates, node_types
from maestroctl.core.run.locations import Sequence, StepLocation
from maestroctl.core.testing import pretended_tests
from maestroctl.core.testing.model import Answer, Case, Suite
from maestroctl.core.workflow import read
from maestroctl.core.workflow.findings import Findings, Source, span_of
from maestroctl.core.workflow.lint.references import offered
from maestroctl.core.workflow.model import (
    Agent,
    Flow,
    Gate,
    Node,
    Parallel,
    Script,
    Subworkflow,
    Tests,
    Work,
    split_branch,
    tests_of,
)
from maestroctl.errors import did_you_mean

RULE = "test"
_OF_A_CHOICE = ("option", "input", "who", "via")
_OF_WORK = ("outputs", "exit_code", "tests", "fail", "queue", "cost_usd")
_Misfit = Tuple[str, str]  # the key of an answer that does not fit, and why


def read_suite(source: Source, findings: Findings) -> Suite | None:
    tree = read.parse(source, findings)
    if tree is None:
        return None
    suite: Suite = read.Reader(source, findings).record(Suite, read.without_anchor_homes(tree), "a test file")
    return None if findings.errors else suite


def check_suite(suite: Suite, flow: Flow, findings: Findings) -> None:
    names: set[str] = set()
    for case in suite.cases:
        if case.name in names:
            findings.error(span_of(case.name), RULE, f"another case is already called `{case.name}`")
        names.add(case.name)
        _Checker(flow, findings).case(case)


class _Checker:
    def __init__(self, flow: Flow, findings: Findings) -> None:
        self.flow = flow
        self.findings = findings

    def case(self, case: Case) -> None:
        workflow, expect = self.flow.workflow, case.expect
        for given, known, what in (
            (case.inputs, ["slug", *workflow.inputs], "input"),
            (expect.outputs, workflow.outputs, "output"),
        ):
            for name in given:
                if name not in known:
                    self.error(name, f"the workflow has no {what} `{name}`{self.findings.suggestion(name, known)}")
        for path in expect.path or ():
            self.location(path, every_item=False)
        for path in expect.visits:
            self.location(path)
        for path in expect.prompts:
            if (location := self.location(path)) and isinstance(location.node, (Parallel, Subworkflow)):
                self.error(path, f"`{path}` is a {location.node.type} node, and has no prompt")
        for path, answers in case.answers.items():
            step, branch = split_branch(path)
            location = self.location(step, at=path)
            if location and branch is not None and not location.inner(branch):
                self.error(path, f"`{step}` has no branch `{branch}`")
            for answer in answers if location else ():
                if location and (fault := self.fault(location.node, answer)):
                    self.findings.error(span_of(answer, fault[0]), RULE, fault[1])

    def error(self, at: str, message: str) -> None:
        self.findings.error(span_of(at), RULE, message)

    def location(self, path: str, at: str | None = None, every_item: bool = True) -> StepLocation | None:
        """Where `every_item` is allowed, `par/a` stands for `a` in each item of a `for_each`."""
        sequence: Sequence | None = Sequence.root(self.flow)
        location = None
        for part in path.split("/"):
            node_id, branch = split_branch(part)
            if sequence is None or node_id not in sequence.nodes:
                advice = (
                    self.findings.suggestion(node_id, sequence.nodes)
                    if sequence
                    else "; a branch is `node[branch]/step`"
                )
                self.error(at or path, f"there is no step `{path}`{advice}")
                return None
            location = sequence.location(node_id)
            sequence = location.inner(branch) or (location.inner("") if every_item and branch is None else None)
        return location

    def fault(self, node: Node, answer: Answer) -> _Misfit | None:
        keys = [key for key in Answer.FIELDS if key not in (*_OF_A_CHOICE, "after") and read.was_written(answer, key)]
        if answer.cancel:
            others = [key for key in Answer.FIELDS if key != "cancel" and read.was_written(answer, key)]
            return (others[0], f"an answer with `cancel` has no `{others[0]}`") if others else None
        if answer.option is not None:
            return self._of_a_choice(node, answer.option, keys)
        own = node_types.named(node.type) if node.HAS_OWN_MOVES else None
        strays = [key for key in keys if key not in (own.TEST_KEYS if own else _OF_WORK)]
        if strays and not isinstance(node, Gate):
            return strays[0], f"an answer for the {node.type} `{node.id}` has no `{strays[0]}`"
        chosen = [key for key in _OF_A_CHOICE if read.was_written(answer, key)]
        if not chosen and own:
            return next(own.unknown_names(node, answer, self.findings), None)
        if not chosen and isinstance(node, Work):
            return _of_an_ending(node, answer, keys) or self._of_outputs(node, answer)
        return [*chosen, "input"][0], f"this answer for `{node.id}` needs `option`"

    def _of_a_choice(self, node: Node, option: str, keys: list[str]) -> _Misfit | None:
        own = node.options if isinstance(node, Gate) else ()
        if option not in (*own, *gates.RECOVERY_CHOICES):
            advice = self.findings.suggestion(option, own or gates.RECOVERY_CHOICES)
            return "option", f"`{node.id}` has no option `{option}`{advice}"
        return (keys[0], f"an answer with `option` is a choice, and has no `{keys[0]}`") if keys else None

    def _of_outputs(self, node: Work, answer: Answer) -> _Misfit | None:
        declared, unanswered = offered(self.flow, node), node.readings.keys() - answer.outputs.keys()
        for name in answer.outputs:
            if name == "exit_code" and isinstance(node, Script):
                return "outputs", "write `exit_code` beside `outputs`, not in it"
            if name in Tests.OUTPUTS and tests_of(node):
                return (
                    "outputs",
                    f"the engine works out `{name}`; write `tests: {{passed: 3}}` beside `outputs`",
                )
            if not node.outputs and name not in node.readings and (advice := did_you_mean(name, unanswered)):
                return "outputs", f"nothing routes on `{name}`{advice}"
            if declared is not None and name not in (*declared, "unchanged"):
                return "outputs", f"`{node.id}` has no output `{name}`{self.findings.suggestion(name, declared)}"
        return None


def _of_an_ending(node: Work, answer: Answer, keys: list[str]) -> _Misfit | None:
    if not isinstance(answer.fail, (bool, str)) or answer.fail == "":
        return "fail", "`fail` must be a reason, or true"
    if "cost_usd" in keys and not isinstance(node, Agent):
        return "cost_usd", f"`{node.id}` is no agent, so it reports no cost"
    if answer.fail and [key for key in keys if key != "cost_usd"] != ["fail"]:
        return keys[0], f"an answer with `fail` has no `{keys[0]}`"
    if answer.tests and not tests_of(node):
        return "tests", f"`{node.id}` has no `tests`"
    if answer.tests and (fault := pretended_tests.fault_of(answer.tests)):
        return "tests", fault
    if "exit_code" in keys and isinstance(node, Agent) and not node.check:
        return "exit_code", f"`{node.id}` is an agent with no `check`, so it has no exit code; use `fail`"
    return None
