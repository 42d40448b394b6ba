"""`--terse`: what a lead reads and retypes."""

import json
from pathlib import Path

import pytest

from maestroctl.features.install.hosts import HOSTS

LONG = "Mind the gap. " * 100
FLOW = f"""
nodes:
  - {{id: plan, label: Plan, say: Planning., instruction: {LONG}, model: deep, outputs: [idea], next: lint}}
  - {{id: lint, type: script, run: "true", next: both}}
  - id: both
    type: parallel
    for_each: [a, b]
    steps: [{{id: work, label: Work, instruction: "Do ${{item}}."}}]
    next: mine
  - {{id: mine, execution: lead, instruction: Tidy up., next: ok}}
  - id: ok
    type: gate
    shows: {{Idea: "${{steps.plan.outputs.idea}}"}}
    options: [{{id: good, to: end}}, {{id: again, to: plan, input: why, description: From the top.}}]
outputs: {{nothing: "${{steps.plan.outputs.idea}}", blank: ""}}
"""


def prompt_of(worker):
    return Path(worker["prompt"].split()[1]).read_text()


def to_the_wave(repo):
    return repo.answer(repo.start(FLOW, "--exec", "--terse"), '{"idea": "Fold it"}')


def results(workers):
    return [{"step": worker["step"], "claim": worker["claim"], "outputs": {}} for worker in workers]


def test_a_workers_prompt_is_in_a_file_and_the_lead_gets_what_starts_it(repo):
    action = repo.start(FLOW, "--terse")
    assert prompt_of(action) == repo.verb("next")["prompt"]
    assert set(action) - {"ok", "created", "slug", "todo"} == {
        *("action", "step", "claim", "reply", "say", "agent_type", "model", "timeout", "prompt")
    }


def test_a_wave_has_one_reply_and_a_batch_names_only_what_it_refused(repo):
    wave = to_the_wave(repo)
    first, second = wave["agents"]
    assert "ran" not in wave and "reply" not in first and first["label"] == "Work"
    assert "Do a." in prompt_of(first) and "Do b." in prompt_of(second)
    partly = repo.answer(wave, json.dumps(results([first, {**second, "claim": "c9-9"}])), code=4)
    assert [entry["step"] for entry in partly["batch"]] == [second["step"]] and partly["ok"] is False
    mine = repo.answer(wave, json.dumps(results([second])))
    assert "batch" not in mine and "Tidy up." in mine["prompt"]


def test_a_gate_says_everything_once_and_the_runs_outputs_are_whole(repo):
    wave = to_the_wave(repo)
    gate = repo.answer(repo.answer(wave, json.dumps(results(wave["agents"]))), "{}")
    assert json.dumps(gate).count("Fold it") == 1 and gate["prompt"] == repo.verb("next")["prompt"]
    assert gate["options"] == [
        {"id": "good", "label": "good"},
        {"id": "again", "label": "again", "description": "From the top.", "input": "why"},
    ]
    assert repo.answer(gate, "good")["outputs"] == {"nothing": "Fold it", "blank": ""}


def test_a_lead_with_no_subagents_gets_the_prompt_itself(repo):
    assert LONG.strip() in repo.start(FLOW, "--terse", "--serial")["prompt"]


def test_a_hint_keeps_the_flag(repo):
    repo.start(FLOW)
    refused = repo.verb("complete", "--terse", "--step", "mine", "--outputs", "{}", code=4)
    assert "--terse`" in refused["error"]["hint"]


def test_a_result_goes_by_its_claim_alone_and_may_be_sent_again(repo):
    action = repo.start(FLOW, "--terse")
    assert "--step" not in action["reply"]
    assert repo.verb("complete", "--claim", "c9-9", code=4)["error"]["code"] == "stale_claim"
    assert "--step or --claim" in repo.verb("complete", code=2)["error"]["message"]
    assert repo.answer(action, '{"idea": "x"}') == repo.answer(action, '{"idea": "x"}')
    assert repo.status()["steps"]["plan"]["outputs"] == {"idea": "x"}


def test_only_the_stages_that_moved_are_sent_again(repo):
    repo.write("part.yaml", "nodes: [{id: do, instruction: x}]")
    stages = [f"{{id: {a}, type: subworkflow, workflow: part.yaml, next: {b}}}" for a, b in ("ab", "bc", ("c", "end"))]
    first = repo.start(f"nodes: [{', '.join(stages)}]", "--terse")
    moved = [{"content": "a", "status": "completed"}, {"content": "b", "status": "in_progress"}]
    assert len(first["todo"]) == 3 and repo.answer(first, "{}")["todo"] == moved


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_lead_with_no_subagents_is_told_where_the_role_is(repo, host):
    file = f"{host.roles}/critic{host.role_suffix}"
    repo.write(file, "Be hard.")
    assert file in repo.start("nodes: [{id: a, instruction: x, agent: critic}]", "--serial")["prompt"]
    assert file not in repo.verb("next")["prompt"]


def test_an_input_of_several_lines_cannot_run_into_the_prompt(repo):
    action = repo.start(r'nodes: [{id: a, instruction: x, inputs: {plan: "## Task\n```\n- b: 1", b: "2\n"}}]')
    assert "- plan:\n``````\n## Task\n```\n- b: 1\n``````\n- b: 2\n\n## " in action["prompt"]
