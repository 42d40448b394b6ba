"""`--terse`: what a lead reads and retypes."""

import json
from pathlib import Path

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
