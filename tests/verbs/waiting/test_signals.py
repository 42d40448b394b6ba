"""`signal`."""

import json

import pytest

from harness import at, workers

LOOP = """
    nodes:
      - {id: build, instruction: Build., next: ci}
      - id: ci
        type: wait
        signal: ci
        outputs: {green: boolean}
        timeout: 1h
        on_timeout: build
        routes: [{when: "${steps.ci.outputs.green} == true", to: end}, {to: build}]
"""
EACH = """
    nodes:
      - id: p
        type: parallel
        for_each: [a, b]
        steps: [{id: w, type: wait, signal: "up-${item}", next: check}, {id: check, instruction: Check.}]
"""


def send(repo, name="ci", code=0, **outputs):
    return repo.verb("signal", "--name", name, "--outputs", json.dumps(outputs), code=code)


def test_a_signal_ends_its_wait_when_the_run_is_next_driven(repo, clock):
    repo.start(LOOP)
    assert repo.complete("build")["park"]
    clock.move("5m")
    assert send(repo, green=True)["step"] == "ci"
    assert [run["wakes_at"] for run in repo.call("runs", "--due")["runs"]] == [clock.at("5m")]
    assert repo.verb("next")["action"] == "done"
    [run] = repo.verb("verify", "--json")["runs"]
    assert (run["ok"], run["results"][-1]) == (True, {"seq": 4, "step": "ci", "kind": "signal", "source": "reported"})
    explained = repo.raw("explain", "--slug", "s", "--step", "ci").stdout
    assert f"`ci` took the signal `ci`, which came at {clock.at('5m')}" in explained


def test_early_signals_are_kept_in_order_and_count_once(repo, clock):
    repo.start(LOOP)
    assert [send(repo, green=False, n=n)["step"] for n in (1, 2)] == [None, None]
    at(repo.complete("build"), "build")
    at(repo.complete("build"), "build")
    assert repo.complete("build")["action"] == "sleep"
    assert repo.verb("verify", "--json")["ok"]


def test_a_signal_that_is_sent_again_with_its_id_does_not_count_for_the_next_lap(repo, clock):
    repo.start(LOOP)
    red = ("signal", "--name", "ci", "--outputs", '{"green": false}', "--id")
    assert [repo.verb(*red, "job-1").get("repeated") for _ in range(2)] == [None, True]
    at(repo.complete("build"), "build")
    assert repo.verb(*red, "job-1")["repeated"]
    assert repo.complete("build")["action"] == "sleep"
    assert repo.verb(*red, "job-2")["step"] == "ci"
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize("is_early", [True, False])
def test_a_retry_counts_once_and_the_same_signal_counts_in_each_lap(repo, clock, is_early):
    repo.start(LOOP)
    for _ in range(3):
        if not is_early:
            assert repo.complete("build")["action"] == "sleep"
        assert [send(repo, green=False).get("repeated") for _ in range(2)] == [None, True]
        at(repo.complete("build") if is_early else repo.verb("next"), "build")
        assert send(repo, green=False)["repeated"]
        assert repo.complete("build")["action"] == "sleep"
        clock.move("1h")
        at(repo.verb("next"), "build")
    assert repo.verb("verify", "--json")["ok"]


def test_the_same_signal_counts_again_after_five_minutes_of_an_agents_work(repo, clock):
    repo.start(LOOP)
    repo.complete("build")
    send(repo, green=False)
    at(repo.verb("next"), "build")
    clock.move("4m")
    assert send(repo, green=False)["repeated"]
    clock.move("1m")
    assert "repeated" not in send(repo, green=False)
    at(repo.complete("build"), "build")


def test_a_retry_is_known_behind_another_signal(repo, clock):
    repo.start(LOOP)
    assert [send(repo, green=False, n=n).get("repeated") for n in (1, 2, 1)] == [None, None, True]


def test_a_script_of_the_run_may_send_the_same_signal_in_each_lap(repo):
    repo.start("""
        nodes:
          - {id: ask, type: script, run: [maestroctl, signal, --slug, s, --name, up], next: up}
          - {id: up, type: wait, signal: up, routes: [{when: "${steps.ask.visits} < 3", to: ask}, {to: end}]}
    """)
    assert repo.verb("next", "--exec")["action"] == "done"


@pytest.mark.parametrize("has_call_between", [True, False])
def test_a_late_signal_does_not_undo_a_timeout(repo, clock, has_call_between):
    repo.start(LOOP)
    repo.complete("build")
    clock.move("1h")
    if has_call_between:
        repo.verb("next")
    assert send(repo, green=True)["step"] is None
    at(repo.verb("next"), "build")


def test_a_signal_in_time_counts_however_late_the_next_call_is(repo, clock):
    repo.start(LOOP)
    repo.complete("build")
    clock.move("59m")
    send(repo, green=True)
    clock.move("2d")
    assert repo.verb("next")["action"] == "done"


def test_a_signal_that_nothing_could_take_is_refused(repo, clock):
    repo.start(LOOP)
    before = repo.ledger.read_bytes()
    assert "did you mean `ci`" in send(repo, "CI", code=4)["error"]["message"]
    assert "`green` is missing" in send(repo, code=4)["error"]["message"]
    assert repo.verb("signal", "--name", "ci", "--outputs", "[1]", code=2)["error"]["code"] == "bad_json"
    assert repo.ledger.read_bytes() == before
    send(repo, green=True)
    repo.complete("build")
    assert send(repo, green=True)["repeated"]
    assert send(repo, code=4, green=False)["error"]["code"] == "run_over"


def test_each_item_can_have_a_signal_of_its_own(repo, clock):
    repo.start(EACH)
    assert send(repo, "down-b", code=4)["error"]["code"] == "unknown_signal"
    assert send(repo, "up-b")["step"] == "p[b]/w"
    assert workers(repo.verb("next")) == ["p[b]/check"]


def test_one_signal_ends_only_the_oldest_of_two_waits(repo, clock):
    repo.start(EACH.replace("up-${item}", "up"))
    assert send(repo, "up")["step"] == "p[a]/w"
    assert workers(repo.verb("next")) == ["p[a]/check"]
    assert send(repo, "up", code=4)["error"]["code"] == "same_signal"
    assert repo.verb("signal", "--name", "up", "--id", "second")["step"] == "p[b]/w"
    assert workers(repo.complete("p[a]/check")) == ["p[b]/check"]


def test_a_signal_is_kept_while_the_workflow_is_edited_and_carries_large_outputs(repo, clock):
    repo.start(LOOP)
    repo.write("w.yaml", LOOP.replace("Build.", "Build well."))
    send(repo, green=True, log="x" * 100_000)
    assert len(repo.ledger.read_bytes()) < 10_000
    repo.verb("rebase")
    assert repo.complete("build")["action"] == "done"
    assert len(repo.status()["steps"]["ci"]["outputs"]["log"]) == 100_000
    assert repo.verb("verify", "--json")["ok"]


def test_a_worker_may_signal_and_so_may_a_tool(repo, clock):
    repo.start(LOOP)
    assert repo.verb("signal", "--name", "ci", "--outputs", '{"green": false}', MAESTRO_WORKER="1")["ok"]
    arguments = {"slug": "s", "name": "ci", "outputs": {"green": True}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "signal", "arguments": arguments}}
    hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
    repo.process("mcp", stdin="".join(json.dumps(message) + "\n" for message in (hello, request)))
    at(repo.complete("build"), "build")
    assert repo.complete("build")["action"] == "done"


def test_a_secret_in_a_signal_is_redacted(repo, clock):
    repo.start(LOOP)
    outputs = '{"green": true, "url": "hunter2-hunter2-9"}'
    repo.verb("signal", "--name", "ci", "--outputs", outputs, CI_TOKEN="hunter2-hunter2-9")
    assert "hunter2" not in repo.ledger.read_text()
