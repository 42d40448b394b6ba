"""`type: wait`: for a time, a command, or other runs."""

import pytest

from harness import at, workers

SOAK = """
    inputs: {soak: {default: 10m}}
    nodes:
      - {id: soak, type: wait, for: "${inputs.soak}", next: ship}
      - {id: ship, instruction: Ship it.}
"""
POLLED = """
    nodes:
      - id: ci
        type: wait
        until: {run: "echo >> tries; cat verdict.json", every: 1m}
        outputs: {green: boolean}
        timeout: 2d
        on_timeout: late
        routes: [{when: "${steps.ci.outputs.green} == true", to: ship}, {to: abort}]
      - {id: ship, instruction: Ship it.}
      - {id: late, instruction: Find out why.}
"""
RACE = """
    nodes:
      - id: p
        type: parallel
        join: any
        branches:
          - {id: slow, steps: [{id: work, instruction: Work.}]}
          - {id: limit, steps: [{id: hour, type: wait, for: 1h}]}
        next: after
      - {id: after, instruction: "Work is ${steps.p.branches.slow.status}."}
"""


def tries(repo):
    return len((repo.root / "tries").read_text())


def due(repo):
    return [run["slug"] for run in repo.call("runs", "--due")["runs"]]


def test_a_wait_ends_at_its_time_and_not_before(repo, clock):
    asleep = repo.start(SOAK)
    assert (asleep["action"], asleep["until"], asleep["steps"]) == ("sleep", clock.at("10m"), ["soak"])
    assert repo.call("runs")["runs"][0]["wakes_at"] == repo.status()["wakes_at"] == clock.at("10m")
    before = repo.ledger.read_bytes()
    clock.move("9m59s")
    assert (repo.verb("next")["action"], due(repo)) == ("sleep", [])
    clock.move("1s")
    assert (repo.verb("next", "--peek")["action"], due(repo)) == ("sleep", ["s"])
    assert repo.ledger.read_bytes() == before
    at(repo.verb("next"), "ship")
    assert due(repo) == []
    assert repo.verb("verify", "--json")["ok"]
    assert f"`soak` waits for the time {clock.at('10m')}" in repo.raw("log", "--slug", "s").stdout


@pytest.mark.parametrize(("soak", "park"), [("30m", False), ("31m", True)])
def test_a_lead_is_told_to_sleep_or_to_park(repo, clock, soak, park):
    asleep = repo.start(SOAK, "--exec", "--input", f"soak={soak}")
    assert asleep["park"] is park
    assert asleep["command"].endswith("next --slug s --exec" + ("" if park else " --sleep 100"))


def test_a_sleeping_call_returns_when_the_run_wakes(repo, clock, monkeypatch):
    repo.start(SOAK)
    monkeypatch.setattr("time.sleep", lambda seconds: clock.move("1m"))
    at(repo.verb("next", "--sleep", 100), "ship")
    assert repo.status()["steps"]["soak"]["ended_at"] == clock.at("10m")


def test_a_duration_that_is_none_fails_the_step(repo, clock):
    repo.start("""
        nodes:
          - {id: plan, instruction: Plan., next: soak}
          - {id: soak, type: wait, for: "${steps.plan.outputs.soak}"}
        """)
    assert "`for` must be a duration such as" in repo.complete("plan", soak="a while")["prompt"]


@pytest.mark.parametrize("keys", ["for: %s", "signal: go, timeout: %s", "until: {run: ready, every: %s}"])
def test_an_input_that_is_no_duration_is_refused_at_the_start(repo, clock, keys):
    wait = "{id: soak, type: wait, " + keys % '"${inputs.soak}"' + "}"
    repo.write("w.yaml", f"inputs: {{soak: {{default: ''}}}}\nnodes: [{{id: a, instruction: A., next: soak}}, {wait}]")
    outcome = repo.raw("init", "--slug", "s", "--workflow", "w.yaml", "--input", "soak=10 min")
    assert outcome.json["error"]["code"] == "bad_input" and not repo.ledger.exists()
    assert "the wait `soak` needs ${inputs.soak} to be a duration such as" in outcome.json["error"]["message"]
    at(repo.verb("init", "--workflow", "w.yaml"), "a")


def test_no_answer_ends_a_wait(repo, clock):
    repo.start(SOAK)
    refusals = [repo.complete("soak", code=4), repo.fail("soak", code=4), repo.choose("soak", "skip", code=4)]
    assert {refusal["error"]["code"] for refusal in refusals} == {"wrong_verb"}


def test_a_rebase_counts_from_the_waits_first_start(repo, clock):
    repo.start(SOAK)
    clock.move("5m")
    repo.write("w.yaml", SOAK.replace("${inputs.soak}", "20m"))
    repo.verb("rebase")
    assert repo.verb("next")["until"] == clock.at("20m")


def test_a_poll_in_vain_writes_nothing_and_keeps_its_pace(repo, clock):
    assert repo.start(POLLED, "--exec")["until"] == clock.at("1m")
    before = repo.ledger.read_bytes()
    for _ in range(6):
        clock.move("30s")
        asleep = repo.verb("next", "--exec")
    assert (tries(repo), asleep["until"], due(repo)) == (4, clock.at("4m"), [])
    assert repo.ledger.read_bytes() == before
    assert len(list((repo.root / ".maestro/local/logs/s").iterdir())) == 2
    repo.write("verdict.json", '{"green": "true"}')
    clock.move("1m")
    assert due(repo) == ["s"]
    at(repo.verb("next", "--exec"), "ship")
    assert repo.verb("verify", "--json")["ok"]


def test_only_exec_polls(repo, clock):
    asleep = repo.start(POLLED)
    assert not (repo.root / "tries").exists()
    assert (asleep["park"], "--exec" in asleep["command"]) == (False, True)


def test_a_lead_gives_up_on_a_poll_after_half_an_hour(repo, clock):
    repo.start(POLLED, "--exec")
    clock.move("30m")
    assert repo.verb("next", "--exec")["park"]


@pytest.mark.parametrize(("has_come", "step"), [(True, "ship"), (False, "late")])
def test_a_poll_gets_a_last_try_before_it_times_out(repo, clock, has_come, step):
    repo.start(POLLED, "--exec")
    if has_come:
        repo.write("verdict.json", '{"green": true}')
    clock.move("3d")
    assert repo.verb("next")["action"] == "sleep"
    at(repo.verb("next", "--exec"), step)
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("[no-such-program]", "no-such-program"),
        ("no-such-program", "exited with 127"),
        ("'true'", "`green` is missing"),
    ],
)
def test_a_poll_that_could_never_do_fails_at_once(repo, clock, run, reason):
    gate = repo.start(POLLED.replace('"echo >> tries; cat verdict.json"', run), "--exec")
    assert (gate["synthesized"], reason in gate["prompt"]) == ("fail", True)


def test_a_retry_after_a_timeout_waits_anew(repo, clock):
    repo.start("nodes: [{id: w, type: wait, signal: go, timeout: 1h}]")
    clock.move("2h")
    assert f"it timed out at {clock.at('1h')}, after 1h" in repo.verb("next")["prompt"]
    assert repo.choose("w", "retry")["until"] == clock.at("3h")


def test_a_wait_holds_back_no_branch_beside_it(repo, clock):
    at(repo.start(RACE), "p[slow]/work")
    assert "Work is done" in repo.complete("p[slow]/work")["prompt"]
    assert repo.status()["wakes_at"] is None


def test_a_slow_poll_gives_way_to_other_work(repo, monkeypatch):
    monkeypatch.setattr("maestroctl.verbs.session.polling.BETWEEN_WORK", 0.05)
    at(repo.start(RACE.replace("for: 1h", "until: {run: sleep 600, timeout: 900}"), "--exec"), "p[slow]/work")


@pytest.mark.parametrize("has_call_between", [True, False])
def test_a_result_that_comes_after_the_time_loses_the_race(repo, clock, has_call_between):
    repo.start(RACE)
    clock.move("61m")
    if has_call_between:
        assert repo.verb("next")["cancelled"] == ["p[slow]/work"]
    assert repo.complete("p[slow]/work", code=4)["error"]["code"] == "inactive_step"
    assert "Work is cancelled" in repo.verb("next")["prompt"]


def test_a_refused_result_loses_no_worker_that_time_has_made_ready(repo, clock):
    both = RACE.replace("join: any", "join: all").replace(
        "for: 1h}", "for: 1h, next: then}, {id: then, instruction: x}"
    )
    repo.start(both.replace("Work.}", "Work., outputs: [n]}"))
    clock.move("1h")
    repo.complete("p[slow]/work", code=4)
    assert workers(repo.complete("p[slow]/work", n=1)) == ["p[limit]/then"]


def test_a_batch_with_a_late_result_still_serves_what_time_has_made_ready(repo, clock):
    repo.start(RACE)
    clock.move("1h")
    reply = repo.verb("complete-batch", "--results", '[{"step": "p[slow]/work"}]', code=4)
    assert (workers(reply), reply["cancelled"]) == (["after"], ["p[slow]/work"])
    assert repo.verb("verify", "--json")["ok"]


def test_a_script_that_ends_after_the_time_loses_the_race(repo, clock, monkeypatch):
    repo.start(RACE.replace("instruction: Work.", "type: script, run: touch ran"))
    moment = clock.at("1h")
    monkeypatch.setattr("maestroctl.verbs.session.write.now", lambda: moment)
    assert "Work is cancelled" in repo.verb("next", "--exec")["prompt"]
    assert [row["event"] for row in repo.verb("log", "--json")["events"]] == ["started", "woke", "discarded"]
    assert repo.verb("verify", "--json")["ok"]


def test_a_lead_with_workers_out_waits_for_them(repo, clock):
    repo.start(
        RACE.replace("join: any", "join: all").replace(
            "- {id: limit", "- {id: b, steps: [{id: x, instruction: x}]}\n          - {id: limit"
        )
    )
    assert repo.complete("p[b]/x")["action"] == "wait"
    assert repo.complete("p[slow]/work")["action"] == "sleep"


def test_a_wait_for_runs_gives_their_statuses(repo, clock):
    repo.write("child.yaml", "nodes: [{id: g, type: gate, options: [{id: ok, to: end}, {id: bad, to: abort}]}]")
    asleep = repo.start(
        """
        inputs: {parts: {type: list, default: [one, two]}}
        nodes: [{id: w, type: wait, runs: "${inputs.parts}"}]
        outputs: {all: "${steps.w.outputs.all_done}", two: "${steps.w.outputs.statuses.two}"}
        """
    )
    assert (asleep["until"], asleep["park"], asleep["reason"]) == (None, True, "`w` waits for the end of `one`, `two`")
    for slug, option in (("one", "ok"), ("two", "bad")):
        assert (repo.verb("next")["action"], due(repo)) == ("sleep", [])
        repo.call("init", "--slug", slug, "--workflow", "child.yaml")
        repo.call("gate-record", "--slug", slug, "--step", "g", "--option", option)
    assert due(repo) == ["s"]
    assert repo.verb("next")["outputs"] == {"all": False, "two": "failed"}
    assert repo.verb("verify", "--json")["ok"]


def test_a_wait_for_runs_times_out(repo, clock):
    repo.start("nodes: [{id: w, type: wait, runs: other, timeout: 1h, on_timeout: abort}]")
    clock.move("1h")
    assert "timed out" in repo.verb("next")["reason"]


def test_a_wait_takes_the_longest_slug(repo):
    assert repo.start(f"nodes: [{{id: w, type: wait, runs: {'a' * 160}}}]")["action"] == "sleep"


@pytest.mark.parametrize("slug", ["s", "../other", "Other", "a" * 161])
def test_a_wait_for_itself_or_for_no_slug_fails(repo, slug):
    assert "must name other runs" in repo.start(f"nodes: [{{id: w, type: wait, runs: {slug}}}]")["prompt"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("type: wait", "exactly one of"),
        ("type: wait, for: 1m, signal: x", "exactly one of"),
        ("type: wait, for: 1 minute", "a duration such as"),
        ("type: wait, for: 1m, timeout: 2m", "takes no `timeout`"),
        ("type: wait, for: 1m, outputs: [x]", "can report `outputs`"),
        ("type: wait, signal: x, on_timeout: end", "needs `timeout`"),
        ("type: wait, signal: x, timeout: 1m, on_timeout: nowhere", "there is no node `nowhere`"),
        ("type: wait, until: {run: 'test -e ${inputs.file}'}", "the shell would run it as code"),
        ("type: gate, options: [{id: ok, to: end}], timeout: 1m", "needs `on_timeout`"),
        ("type: script, run: x, retry_delay: 1m", "needs `retries`"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(repo, keys, message):
    repo.write("w.yaml", f"inputs: {{file: {{required: true}}}}\nnodes: [{{id: w, {keys}}}]")
    outcome = repo.raw("validate", "w.yaml")
    assert (outcome.code, message in outcome.stderr) == (1, True), outcome


@pytest.mark.parametrize("before", ["", "{id: make, type: script, run: 'true', next: w}, "])
def test_a_poll_runs_in_the_worktree_of_its_branch(repo, before):
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "Start")
    steps = before + "{id: w, type: wait, until: {run: 'pwd > \"$MAESTRO_ROOT/where\"'}}"
    flow = f"nodes: [{{id: p, type: parallel, isolate: worktree, for_each: [a], steps: [{steps}]}}]"
    assert repo.start(flow, "--exec")["action"] == "done"
    assert ".maestro/local/worktrees/" in (repo.root / "where").read_text()
