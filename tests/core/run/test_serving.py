"""What a reply serves: order, workers in flight, claims, batches and prompt files."""

import json
import shlex

import pytest

from harness import at, workers

PAIRS = """
    nodes:
      - id: p
        type: parallel
        for_each: [x, y]
        steps: [{id: a, instruction: x, next: b}, {id: b, instruction: x}]
"""
MIXED = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: lead, steps: [{id: a, instruction: x, execution: lead}]}
          - {id: gate, steps: [{id: a, type: gate, prompt: q, options: [{id: ok, to: end}]}]}
          - {id: script, steps: [{id: a, type: script, run: [touch, ran]}]}
          - {id: one, steps: [{id: a, instruction: x}]}
          - {id: two, steps: [{id: a, instruction: x}]}
"""
LINE = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: x, next: c}, {id: c, instruction: x}]"


def batch(repo, *results, code=0):
    return repo.verb("complete-batch", "--results", json.dumps(results), code=code)


def test_workers_come_first_then_scripts_gates_and_lead_steps(repo):
    assert workers(repo.start(MIXED)) == ["p[one]/a", "p[two]/a"]
    assert at(repo.complete("p[one]/a"), "p[script]/a")["in_flight"] == ["p[two]/a"]
    at(repo.complete("p[script]/a", "--exit-code", 0), "p[gate]/a")
    at(repo.choose("p[gate]/a", "ok"), "p[lead]/a", "run_lead")
    assert repo.complete("p[lead]/a") == {"action": "wait", "in_flight": ["p[two]/a"]}


def test_all_but_workers_are_served_until_they_are_answered(repo):
    repo.start(MIXED)
    assert repo.complete("p[one]/a")["claim"] == at(repo.complete("p[two]/a"), "p[script]/a")["claim"]


def test_run_agents_holds_only_run_agent_objects(repo):
    repo.start(PAIRS)
    action = repo.verb("next")
    assert sorted(action) == ["action", "agents"]
    assert [agent["action"] for agent in action["agents"]] == ["run_agent"] * 2


def test_a_write_serves_only_the_workers_that_it_made_ready(repo):
    repo.start(PAIRS)
    action = repo.complete("p[x]/a")
    assert (workers(action), action["in_flight"]) == (["p[x]/b"], ["p[y]/a"])
    action = repo.fail("p[y]/a")
    assert (workers(action), action["in_flight"]) == (["p[y]/a"], ["p[x]/b"])


@pytest.mark.parametrize("verb", ["next", "init", "rebase"])
def test_resuming_lists_every_pending_worker_under_its_old_claim(repo, verb):
    pending = [repo.start(PAIRS)["agents"][1], repo.complete("p[x]/a")]
    action = repo.verb(verb)
    assert {agent["claim"] for agent in action["agents"]} == {agent["claim"] for agent in pending}
    assert not action.get("in_flight")


@pytest.mark.parametrize("flags", [[], ["--peek"], ["--peek", "--exec"]])
def test_next_changes_nothing_and_runs_nothing(repo, flags):
    repo.start(MIXED)
    before = repo.ledger.read_bytes()
    assert repo.verb("next", *flags) == repo.verb("next", *flags)
    assert repo.ledger.read_bytes() == before
    assert not (repo.root / "ran").exists()


def test_exec_strands_no_worker_that_became_ready_along_the_way(repo):
    repo.start("""
        nodes:
          - {id: first, instruction: x, next: p}
          - id: p
            type: parallel
            branches:
              - {id: x, steps: [{id: a, instruction: x}]}
              - {id: y, steps: [{id: t, type: script, run: ["true"], next: a}, {id: a, instruction: x}]}
    """)
    assert workers(repo.complete("first", "--exec")) == ["p[x]/a", "p[y]/a"]


def test_serial_serves_each_worker_once_and_never_waits(repo):
    action, served = repo.start(PAIRS, "--serial"), []
    while action["action"] == "run_agent":
        served.append(action["step"])
        action = repo.answer(action, "{}")
    assert (sorted(served), action["action"]) == (["p[x]/a", "p[x]/b", "p[y]/a", "p[y]/b"], "done")


def test_reply_repeats_both_flags(repo):
    assert {"--serial", "--exec"} <= set(shlex.split(repo.start(PAIRS, "--serial", "--exec")["reply"]))


def test_a_reply_survives_a_real_shell(repo):
    assert workers(repo.shell(repo.start(PAIRS)["agents"][0]["reply"], "Done.\n{}").json) == ["p[x]/b"]


# Workers held back by `missing` and `changed`


def hold(repo):
    """Two workers are in flight when an approved file changes."""
    repo.write("plan.md", "plan")
    gate = "      - {id: g, type: gate, prompt: q, options: [{id: ok, to: p, approves: plan.md}]}\n"
    repo.start(PAIRS.replace("nodes:\n", "nodes:\n" + gate))
    repo.choose("g", "ok")
    repo.write("plan.md", "edited")


def test_a_held_worker_is_served_once_the_gate_is_answered(repo):
    hold(repo)
    gate = repo.complete("p[x]/a")
    assert gate["in_flight"] == ["p[y]/a"]
    assert "--resume" not in gate["reply"]
    action = repo.answer(gate, "accept")
    assert (workers(action), action["in_flight"]) == (["p[x]/b"], ["p[y]/a"])


def test_workers_pile_up_behind_the_same_gate(repo):
    hold(repo)
    gate = repo.complete("p[x]/a")
    assert repo.fail("p[y]/a")["claim"] == gate["claim"]
    assert sorted(workers(repo.answer(gate, "accept"))) == ["p[x]/b", "p[y]/a"]


@pytest.mark.parametrize("verb", ["next", "init"])
def test_a_gate_served_on_resuming_lists_every_worker_when_answered(repo, verb):
    hold(repo)
    repo.complete("p[x]/a")
    gate = repo.verb(verb)
    assert "--resume" in shlex.split(gate["reply"])
    assert sorted(workers(repo.answer(gate, "accept"))) == ["p[x]/b", "p[y]/a"]


def test_a_gate_that_next_raised_keeps_its_claim_when_a_write_finds_it_too(repo):
    hold(repo)
    before = repo.ledger.read_bytes()
    gate = repo.verb("next")
    assert repo.ledger.read_bytes() == before
    assert repo.complete("p[x]/a")["claim"] == gate["claim"]


@pytest.mark.parametrize("option", ["accept", "review", "abort"])
def test_answering_such_a_gate_twice_is_harmless(repo, option):
    hold(repo)
    gate = repo.complete("p[x]/a")
    assert repo.answer(gate, option) == repo.answer(gate, option)


# Claims


@pytest.mark.parametrize(
    ("node", "text", "other", "flags"),
    [
        ("instruction: x, next: b", '{"v": 1}', '{"v": 2}', []),
        ("instruction: x, next: b", '{"v": 1}', '{"v": true}', []),
        ("instruction: x, outputs: {v: number}, next: b", '{"v": "1"}', '{"v": "2"}', []),
        ("instruction: x, check: {run: [lint]}, next: b", "{}", '{"v": 2}', []),
        ("type: script, run: [t], next: b", '{"v": 1}', '{"v": 2}', ["--exit-code", "0"]),
        ("type: gate, prompt: q, options: [{id: ok, to: b}, {id: stop, to: end}]", "ok", "stop", []),
        ("type: gate, prompt: q, options: [{id: ok, to: b, input: why}, {id: stop, to: end}]", "ok", "stop", []),
        ("type: gate, prompt: q, options: [{id: ok, to: b}, {id: later, pause: true}]", "later", "ok", []),
    ],
)
def test_the_same_result_again_is_harmless_and_another_is_refused(repo, node, text, other, flags):
    action = repo.start(f"nodes: [{{id: a, {node}}}, {{id: b, instruction: x}}]")
    first = repo.answer(action, text, *flags)
    before = repo.ledger.read_bytes()
    assert repo.answer(action, text, *flags) == first
    repo.answer(action, other, *flags, code=4)
    assert repo.ledger.read_bytes() == before


def test_typed_text_may_be_sent_twice(repo):
    repo.start("nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end, input: why}]}]")
    action = repo.choose("g", "ok")
    assert repo.answer(action, "because") == repo.answer(action, "because")
    repo.answer(action, "other", code=4)


def test_a_repeated_failure_does_not_use_up_the_retry(repo):
    claim = repo.start(LINE)["claim"]
    assert repo.fail("a", "boom", "--claim", claim) == at(repo.fail("a", "boom", "--claim", claim), "a", "run_agent")
    repo.complete("a", "--claim", claim, code=4)


def test_a_retry_serves_what_is_due_once_its_workers_have_finished(repo):
    first = repo.start(LINE)
    repo.answer(repo.answer(first, "{}"), "{}")
    again = repo.answer(first, "{}")
    assert (again["action"], again["in_flight"]) == ("wait", ["c"])
    repo.complete("c")
    assert repo.answer(first, "{}")["action"] == "done"


def test_a_retry_with_exec_still_runs_scripts(repo):
    action = repo.start(LINE.replace("{id: b, instruction: x", '{id: b, type: script, run: ["true"]'))
    repo.answer(action, "{}")
    assert at(repo.answer(action, "{}", "--exec"), "c")["ran"] == [{"step": "b", "exit_code": 0}]
    assert not at(repo.answer(action, "{}", "--exec"), "c").get("ran")


def test_a_retry_does_not_answer_the_visit_that_the_first_call_began(repo):
    action = repo.start("nodes: [{id: a, instruction: x, routes: [{when: '${steps.a.outputs.v}', to: a}, {to: end}]}]")
    assert repo.answer(action, '{"v": 1}') == repo.answer(action, '{"v": 1}')
    assert repo.status()["steps"]["a"]["visits"] == 2


def test_an_old_visits_claim_is_refused(repo):
    old = repo.start("nodes: [{id: a, instruction: x, next: t}, {id: t, type: script, run: [t], on_fail: a}]")
    repo.answer(old, "{}")
    at(repo.complete("t", "--exit-code", 1), "a")
    repo.answer(old, "{}", code=4)


def test_a_claim_of_a_replaced_run_is_refused(repo):
    old = repo.start(LINE)
    repo.start(LINE, "--force")
    repo.answer(old, "{}", code=4)


def test_a_claim_is_good_for_its_own_step_only(repo):
    other = repo.start(PAIRS)["agents"][1]["claim"]
    repo.complete("p[x]/a", "--claim", other, code=4)
    repo.complete("p[x]/a", "--claim", "made-up", code=4)


def test_without_a_claim_a_finished_step_is_refused(repo):
    repo.start(LINE)
    repo.complete("a")
    repo.complete("a", code=4)


def test_a_retry_names_the_cancelled_steps_again(repo):
    winner = repo.start(PAIRS.replace("for_each", "join: any\n        for_each"))["agents"][0]
    last = repo.answer(winner, "{}")
    assert repo.answer(last, "{}")["cancelled"] == repo.answer(last, "{}")["cancelled"] == ["p[y]/a"]


# complete-batch


def test_a_batch_serves_all_that_its_results_made_ready(repo):
    repo.start(PAIRS)
    action = batch(repo, {"step": "p[x]/a", "outputs": {}}, {"step": "p[y]/a", "fail": "disk full"})
    assert sorted(workers(action)) == ["p[x]/b", "p[y]/a"]
    assert [(entry["step"], entry["error"]) for entry in action["batch"]] == [("p[x]/a", None), ("p[y]/a", None)]


@pytest.mark.parametrize(
    "bad",
    [{"step": "ghost"}, {"step": "p[y]/a", "claim": "stale"}, {"step": "p[y]/a", "outputs": [1]}, {}, 7],
)
def test_each_result_of_a_batch_applies_alone(repo, bad):
    repo.start(PAIRS)
    action = batch(repo, bad, {"step": "p[x]/a", "outputs": {}}, code=4)
    assert [bool(entry["error"]) for entry in action["batch"]] == [True, False]
    assert (workers(action), action["in_flight"]) == (["p[x]/b"], ["p[y]/a"])


def test_a_batch_may_be_sent_twice(repo):
    results = [{"step": a["step"], "claim": a["claim"], "outputs": {}} for a in repo.start(PAIRS)["agents"]]
    assert batch(repo, *results) == batch(repo, *results)


def test_a_result_sent_with_a_repeated_one_is_a_call_of_its_own(repo):
    x, y = ({"step": a["step"], "claim": a["claim"], "outputs": {}} for a in repo.start(PAIRS)["agents"])
    batch(repo, x)
    batch(repo, x, y)
    assert workers(batch(repo, x)) == ["p[x]/b"]


def test_a_batch_does_not_serve_a_worker_that_it_also_cancelled(repo):
    repo.start(PAIRS.replace("next: b", "next: b, retries: 0, on_fail: abort"))
    action = at(batch(repo, {"step": "p[x]/a", "outputs": {}}, {"step": "p[y]/a", "fail": "boom"}), "p")
    assert not action.get("in_flight")


def test_a_batch_with_a_repeated_result_does_not_hold_back_a_dispatched_worker(repo):
    hold(repo)
    agents = repo.answer(repo.verb("next"), "accept")["agents"]
    x, y = ({"step": agent["step"], "claim": agent["claim"], "outputs": {}} for agent in agents)
    assert workers(batch(repo, x)) == ["p[x]/b"]
    repo.write("plan.md", "edited again")
    assert workers(repo.answer(batch(repo, x, y), "accept")) == ["p[y]/b"]


# Prompt files


def long_task(length, keys=""):
    return f"{{id: a, instruction: {'é' * (length // 2)}, {keys}}}"


@pytest.mark.parametrize("keys", ["", "execution: lead"])
def test_a_long_prompt_goes_to_a_local_file(repo, keys):
    action = repo.start(f"nodes: [{long_task(9000, keys)}]")
    file = repo.root / action["prompt_file"]
    assert action["prompt_file"].startswith(".maestro/local/")
    assert action["prompt_file"] in action["prompt"]
    assert "é" * 4500 in file.read_text(encoding="utf-8")
    file.unlink()
    assert repo.verb("next")["prompt_file"] == action["prompt_file"]
    assert file.exists()


def test_a_short_prompt_stays_in_the_reply(repo):
    assert not repo.start(f"nodes: [{long_task(2000)}]").get("prompt_file")


def test_it_is_the_whole_reply_that_counts(repo):
    action = repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x, y, z], steps: [{long_task(3000)}]}}]")
    assert len({agent["prompt_file"] for agent in action["agents"]}) == 3


def test_a_prompt_file_follows_a_new_note(repo):
    repo.start(f"nodes: [{long_task(9000)}]")
    repo.verb("note", "--text", "No new dependencies.")
    assert "No new dependencies." in (repo.root / repo.verb("next")["prompt_file"]).read_text(encoding="utf-8")


def test_a_long_question_stays_in_the_reply(repo):
    action = repo.start(f"nodes: [{{id: g, type: gate, prompt: {'q' * 9000}, options: [{{id: ok, to: end}}]}}]")
    assert action["prompt"] == "q" * 9000
