"""A script with `once: true` that is cut off midway waits for a person."""

import pytest

from harness import at
from maestroctl.core.run import engine, serving
from maestroctl.core.run.events import CutOff, Started
from maestroctl.core.run.facts import Facts, Files
from random_runs import compiled


def release(keys="", top=""):
    return f"{top}\nnodes: [{{id: r, type: script, run: [r], once: true, next: a, {keys}}}, {{id: a, instruction: x}}]"


def end_with(repo, code):
    return repo.complete("r", "--exit-code", code, "--stdout", "half way")


def options(action):
    return [option["id"] for option in action["options"]]


def test_a_script_that_left_no_result_is_asked_about_whatever_the_mode():
    flow = compiled({"w": {"nodes": [{"id": "r", "type": "script", "run": ["r"], "once": True, "retries": 3}]}})
    state, _ = engine.apply(flow, None, Started(slug="s", folder="f", epoch=1, mode="auto", workflow="w", pin="p"))
    state, _ = engine.apply(flow, state, CutOff(step="r"))
    assert not state.attempts
    assert serving.next_action(flow, state, Facts(Files()))[0].synthesized == "interrupted"


@pytest.mark.parametrize("code", [124, 129, 130, 137, 143])
def test_neither_retries_nor_on_fail_follow_a_timeout_or_a_signal(repo, code):
    assert repo.start(release("retries: 2, on_fail: r"))["once"]
    gate = end_with(repo, code)
    assert (gate["synthesized"], options(gate)) == ("interrupted", ["retry", "skip", "abort"])
    assert "half way" in gate["prompt"]


def test_a_real_timeout_is_asked_about(repo):
    gate = repo.start(release("timeout: 0.05, retries: 1").replace("[r]", "[sleep, 9]"), "--exec")
    assert (gate["synthesized"], len(gate["ran"])) == ("interrupted", 1)


def test_a_script_that_fails_by_itself_has_its_retries(repo):
    repo.start(release("retries: 1"))
    at(end_with(repo, 1), "r", "run_script")
    assert end_with(repo, 1)["synthesized"] == "fail"


@pytest.mark.parametrize(("option", "action"), [("retry", "run_script"), ("skip", "run_agent"), ("abort", "failed")])
def test_each_way_on_is_told_and_replays(repo, option, action):
    repo.start(release())
    gate = end_with(repo, 137)
    for verb in ("status", "explain", "log"):
        assert "cut off midway" in repo.raw(verb, "--slug", "s").stdout
    assert repo.answer(gate, option)["action"] == action
    assert repo.verb("verify")["ok"]


def test_a_script_that_a_policy_requires_cannot_be_skipped(repo):
    repo.start(release(top="policies: [{step: a, requires: r}]"))
    assert options(end_with(repo, 124)) == ["retry", "abort"]


def test_a_rebase_keeps_the_claim_and_the_gate(repo):
    claim = repo.start(release())["claim"]
    repo.write("w.yaml", release("timeout: 5"))
    assert repo.verb("rebase")["claim"] == claim
    end_with(repo, 124)
    repo.write("w.yaml", release().replace("id: r,", "id: ship,"))
    assert at(repo.verb("rebase", "--map", "r=ship"), "ship")["synthesized"] == "interrupted"
