"""What `validate` says of a workflow, checked against every run that the real engine allows.

MAESTRO_SEEDS=6000 makes a long run of it.
"""

import json
import os
import random
import re
from collections import Counter

import pytest

from every_run import Exploration, SmallAuthor
from maestroctl.core.run import policies
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.model import Policy
from random_runs import Documents

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "150")) // 6


def written(seed, **options):
    """The first workflow of this seed that has no error."""
    rng = random.Random(seed)
    while True:
        author = SmallAuthor(rng, **options)
        flow, findings = compile_flow("w", Documents(author.documents))
        if flow:
            return author, flow, findings


def verdict(documents, step, requirement):
    policy = {"step": step, "requires": requirement}
    flow, findings = compile_flow("w", Documents({**documents, "w": {**documents["w"], "policies": [policy]}}))
    home, _, name = step.rpartition("/")
    if flow and name[0] == "f" and requirement.startswith(home) and not re.fullmatch(f"{home}/?f.", requirement):
        return "left to the engine"
    return "proved" if flow else "refuted" if any("can be reached" in f.message for f in findings) else "malformed"


def stands_without(state, step, requirement):
    """The meaning of a policy, told from the state alone."""
    path, _, option = requirement.partition(".")
    for actual, guarded in state.steps.items():
        if re.sub(r"\[[xy]\]", "", actual) == step and guarded.status not in ("pending", "cancelled"):
            for each in meant(state, path, actual):
                required, branch = state.steps.get(each), each[: each.find("]") + 1]
                met = required and required.status == "done" and required.order < guarded.order
                if met and not actual.startswith(branch):
                    met = state.frames[branch].status not in ("failed", "cancelled")
                if (
                    not met
                    or required.outputs.get("by") == "autopilot"
                    or (option and required.outputs["choice"] != option)
                ):
                    return True
    return False


def meant(state, path, guarded):
    """Inside a `for_each` the same item, and after it every one."""
    head, slash, rest = path.partition("/")
    container = state.steps.get(head)
    if not (slash and container and container.iterates):
        return [path]
    items = [name for name in container.branches if guarded.startswith(f"{head}[{name}]")]
    return [f"{head}[{name}]/{rest}" for name in items or container.branches]


@pytest.fixture
def unguarded(monkeypatch):
    """Or the engine would stop a run that is about to break a policy."""
    monkeypatch.setattr(policies, "unmet", lambda *_, **__: None)


@pytest.mark.parametrize("first", range(0, SEEDS, 25))
def test_no_run_breaks_a_policy_that_was_proved(unguarded, first):
    tally = Counter()
    for seed in range(first, first + 25):
        author, flow, _ = written(seed)
        requirements = [*author.paths, *(f"{path}.yes" for path, kind in author.paths.items() if kind == "gate")]
        for requirement in author.rng.sample(requirements, 3):
            proved = [step for step in author.paths if verdict(author.documents, step, requirement) == "proved"]
            flow.workflow.policies = [Policy(step=step, requires=[requirement]) for step in proved]
            runs = Exploration(flow, people_meddle=True)
            for state, _ in runs if proved else ():
                assert not [step for step in proved if stands_without(state, step, requirement)], (seed, requirement)
            tally["whole" if runs.is_whole else "cut short"] += len(proved)
    assert tally["whole"] > 10


def test_the_engine_stops_each_run_that_would_break_a_policy():
    stopped = 0
    for seed in range(SEEDS):
        author, flow, _ = written(seed)
        step, requirement = author.rng.sample(list(author.paths), 2)
        side_by_side = "[" in step and "[" in requirement  # no rebase can bring that about
        if verdict(author.documents, step, requirement) in ("refuted", "left to the engine") and not side_by_side:
            flow.workflow.policies = [Policy(step=step, requires=[requirement])]
            states = [state for state, _ in Exploration(flow, people_meddle=False)]
            assert not any(stands_without(state, step, requirement) for state in states), (seed, step, requirement)
            stopped += any(question.kind == "policy" for state in states for _, question in state.questions.items())
    assert stopped


def flagged(author, findings, rule):
    """The top-level nodes that have such a finding. Of two equal caps, a person's retry can make either come first."""
    text = json.dumps(author.documents["w"])
    starts = {text.index(f'{{"id": "{node["id"]}"'): node["id"] for node in author.documents["w"]["nodes"]}
    starts[text.rindex('"outputs"')] = None
    columns = [f.column for f in findings if (f.file, f.rule) == ("w", rule) and "lap first" not in f.message]
    return {starts[max(start for start in starts if start < column)] for column in columns} - {None}


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_the_flow_rules_agree_with_the_runs(seed):
    author, flow, findings = written(seed, reads=True)
    plain = {name for name, node in flow.workflow.nodes.items() if node.type != "parallel"}
    moves = [move for _, event in Exploration(flow, people_meddle=False) for move in event.trace if move.step in plain]
    starved = {move.step for move in moves if move.did == "finish" and "which is missing" in (move.reason or "")}
    said_in_a_child = any(finding.rule == "missing-value" and finding.file != "w" for finding in findings)
    assert said_in_a_child or starved <= flagged(author, findings, "missing-value")
    never = [finding for finding in findings if "unless a person" not in finding.message]
    assert not {move.step for move in moves if move.did == "cap"} & flagged(author, never, "unreachable-cap")
    if len(never) < len(findings):
        unaided = Exploration(flow, people_meddle=False, continues=False)
        capped = {move.step for _, event in unaided for move in event.trace if move.did == "cap"} & plain
        assert not capped & flagged(author, findings, "unreachable-cap")
    assert not {move.step for move in moves if move.route == 1} & flagged(author, findings, "dead-route")
