"""Scripts of parallel branches overlap, and those with the same `exclusive` do not. They meet by files, not by time."""

import json
import os
import signal

import pytest
from test_processes import finish, log
from test_script_results import NONE_LEFT, SLEEP, leftovers, on_linux, wait_for_the_supervisor

from harness import at
from headless.driver.driving import AWAIT, drive, is_alive, pids, steps, until
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore

BEGIN, END = 'echo "+$ITEM" >> log', 'echo "-$ITEM" >> log'
GO = f"{AWAIT}{BEGIN}; await go; {END}"
ENGINE = '"$MAESTRO_PYTHON" "$MAESTRO_ENGINE"'


def meeting(count):
    """It ends only once so many have begun."""
    return f'{BEGIN}; until [ "$(grep -c + log)" -ge {count} ]; do sleep 0.01; done; {END}'


def work(command, **keys):
    return {"id": "w", "type": "script", "run": command, "env": {"ITEM": "${item}"}, "timeout": 60, **keys}


def fan(items, *nodes, then=(), **keys):
    parallel = {"id": "p", "type": "parallel", "for_each": list(items), "steps": nodes, **keys}
    return json.dumps({"nodes": [{**parallel, "next": then[0]["id"] if then else "end"}, *then]})


def one(command, item, **keys):
    return json.dumps({"nodes": [work(command, env={"ITEM": item}, **keys)]})


def most_at_once(repo):
    counts = [0]
    for line in log(repo):
        counts.append(counts[-1] + (1 if line[0] == "+" else -1))
    return max(counts)


def other_run(repo, workflow):
    repo.write("other.yaml", workflow)
    return repo.spawn("init", "--slug", "t", "--workflow", "other.yaml", "--exec")


@pytest.mark.parametrize(("flags", "jobs"), [([], 4), (["--jobs", 1], 1), (["--jobs", 3], 3)])
def test_as_many_overlap_as_there_are_jobs(repo, flags, jobs):
    reply = repo.start(fan("abcde", work(f"{meeting(jobs)}; echo $ITEM")), "--exec", *flags)
    assert (reply["action"], len(reply["ran"]), most_at_once(repo), leftovers(repo)) == ("done", 5, jobs, [])
    assert sorted(file.read_text() for file in repo.root.glob(".maestro/local/logs/s/*.out")) == [
        f"{item}\n" for item in "abcde"
    ]
    assert repo.raw("verify", "--slug", "s").code == 0


def test_the_served_command_keeps_the_jobs_and_runs_the_scripts_beside_its_own(repo):
    served = repo.start(fan("abcde", work(meeting(5))), "--jobs", 5)
    assert repo.shell(served["command"]).json["action"] == "done"


def test_the_limit_on_open_files_lowers_the_jobs(repo):
    served = repo.start(fan(range(30), work("true")), "--jobs", 1000)
    assert {row["exit_code"] for row in repo.shell(f"ulimit -n 128; {served['command']}").json["ran"]} == {0}


def test_the_driver_starts_a_check_beside_a_script_that_is_running(repo):
    check = {"id": "a", "instruction": "x", "check": {"run": "touch go"}}
    branches = [{"id": "x", "steps": [work(GO, env={"ITEM": "x"})]}, {"id": "y", "steps": [check]}]
    workflow = json.dumps({"nodes": [{"id": "p", "type": "parallel", "branches": branches}]})
    events = drive(repo, workflow, "await log; echo {}")
    assert sorted(steps(events, "script")) == sorted(steps(events, "ran")) == ["p[x]/w", "p[y]/a"]


@on_linux
@pytest.mark.parametrize("way", ["exec", "run"])
@pytest.mark.parametrize(("code", "keys"), [(0, {"join": "any"}), (1, {"on_fail": "after"})], ids=["won", "failed"])
def test_the_losers_are_gone_before_the_next_step(repo, way, code, keys):
    first = f'until [ "$(cat pids | wc -l)" = 2 ]; do sleep 0.01; done; exit {code}'
    racer = work(f'if [ "$ITEM" = b ]; then {first}; fi; {SLEEP}', on_fail="abort")
    workflow = fan("abc", racer, then=[{"id": "after", "type": "script", "run": NONE_LEFT, "on_fail": "abort"}], **keys)
    drive(repo, workflow, "") if way == "run" else repo.start(workflow, "--exec")
    assert (repo.status()["steps"]["after"]["status"], leftovers(repo)) == ("done", [])


def test_a_deadline_that_passes_beside_a_script_wins_the_race(repo):
    sleeper = {"id": "y", "steps": [{"id": "t", "type": "wait", "for": 1}]}
    branches = [{"id": "x", "steps": [work(SLEEP, env={})]}, sleeper]
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "join": "any", "branches": branches}]}), "--exec")
    assert repo.status()["steps"]["p[x]/w"]["status"] == "cancelled"


def test_a_timeout_ends_only_its_own_script(repo):
    late = work(SLEEP, env={}, timeout=0.2, on_fail="free")
    branches = [
        {"id": "x", "steps": [work(GO, env={"ITEM": "x"})]},
        {"id": "y", "steps": [late, {"id": "free", "type": "script", "run": "touch go"}]},
    ]
    ran = repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "branches": branches}]}), "--exec")["ran"]
    assert {row["step"]: row["exit_code"] for row in ran} == {"p[y]/w": 124, "p[y]/free": 0, "p[x]/w": 0}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_them_all_and_each_once_asks(repo, number):
    repo.start(fan("abc", work(SLEEP, once=True)))
    engine = repo.spawn("next", "--slug", "s", "--exec")
    started = pids(repo, 3)
    engine.send_signal(number)
    assert finish(engine)[0] == 130 and not any(map(is_alive, started))
    assert repo.verb("next", "--exec")["synthesized"] == "interrupted"
    assert len(repo.status()["cursors"]) == 3 and pids(repo, 3) == started


def test_every_result_outlives_a_killed_engine(repo):
    repo.start(fan("abc", work(GO, once=True)))
    with repo.spawn("next", "--slug", "s", "--exec") as engine:
        until(lambda: len(log(repo)) == 3)
        engine.kill()
    repo.write("go", "")
    wait_for_the_supervisor(repo)
    assert (repo.verb("next")["action"], len(log(repo))) == ("done", 6)


def test_two_engines_share_the_scripts_and_run_none_twice(repo):
    repo.start(fan("abcdefgh", work(meeting(4))))
    engines = [repo.spawn("next", "--slug", "s", "--exec", "--jobs", "2") for _ in range(2)]
    assert [finish(engine)[1]["action"] for engine in engines] == ["done", "done"]
    assert sorted(log(repo)) == sorted(sign + item for sign in "+-" for item in "abcdefgh")


def test_two_engines_end_each_others_losers(repo):
    repo.start(fan("abcd", work(f'{AWAIT}{BEGIN}; [ "$ITEM" = a ] || {{ {SLEEP}; }}; await go'), join="any"))
    engines = [repo.spawn("next", "--slug", "s", "--exec", "--jobs", "2") for _ in range(2)]
    losers = pids(repo, 3)
    repo.write("go", "")
    assert [finish(engine)[1]["action"] for engine in engines] == ["done", "done"]
    assert not any(map(is_alive, losers))


@pytest.mark.parametrize(("edited", "kept"), [("plan.md", "changed"), ("w.yaml", None)], ids=["hold", "workflow"])
def test_what_halts_the_run_starts_nothing_and_loses_no_result(repo, edited, kept):
    repo.write("plan.md", "A plan")
    gate = {"id": "g", "type": "gate", "options": [{"id": "ok", "to": "p", "approves": "plan.md"}]}
    waits = f"until {ENGINE} log --slug s --json | grep -q '\"ran\"'; do sleep 0.01; done"
    edits = f"{meeting(2)}; if [ $ITEM = a ]; then echo 'name: edited' >> {edited}; else {waits}; fi"
    repo.start(f"nodes: {json.dumps([gate, *json.loads(fan('abc', work(edits)))['nodes']])}\n")
    reply = repo.choose("g", "ok", None, "--exec", "--jobs", 2, code=0 if kept else 3)
    assert reply.get("synthesized") == kept and sorted(log(repo)) == ["+a", "+b", "-a", "-b"]
    assert repo.ledger.read_text().count('"event": "ran"') == 2


def test_each_has_the_results_of_its_own_tests(repo):
    tap = 'printf "TAP version 13\\n1..$ITEM\\n"; for n in $(seq $ITEM); do echo "ok $n - t$n"; done'
    repo.start(fan([1, 2], work(f"{meeting(2)}; {tap}", tests="pass")), "--exec")
    in_file = work(f"{BEGIN}; ({tap}) > all.tap; sleep 0.05; {END}", tests={"reports": "all.tap"})
    first = repo.status()
    (repo.root / "log").unlink()
    repo.start(fan([1, 2], in_file), "--exec", "--force")
    for status in (first, repo.status()):
        assert [row["outputs"]["tests_passed"] for path, row in sorted(status["steps"].items()) if "/" in path] == [
            1,
            2,
        ]
    assert most_at_once(repo) == 1


def test_a_result_whose_report_another_run_replaces_is_not_kept(repo):
    def reporting(verdict):
        return f'printf "TAP version 13\\n1..1\\n{verdict} 1 - t\\n" > all.tap'

    repo.start(one(f"{GO}; {reporting('not ok')}", "a", tests={"reports": "all.tap"}, on_fail="abort"))
    with repo.spawn("next", "--slug", "s", "--exec") as engine:
        until(lambda: log(repo))
        engine.kill()
    repo.write("go", "")
    assert finish(other_run(repo, one(reporting("ok"), "b", tests={"reports": "all.tap"})))[1]["action"] == "done"
    assert repo.raw("next", "--slug", "s", "--exec").json["action"] == "failed"


def test_only_those_with_the_same_name_take_turns(repo):
    items = [{"id": name, "db": name[0]} for name in ("x1", "x2", "y1", "y2")]
    keys = {"env": {"ITEM": "${item.id}", "DB": "${item.db}"}, "exclusive": "db-${item.db}"}
    repo.write("w.yaml", fan(items, work(f"mkdir $DB && {{ {meeting(2)}; }} && rmdir $DB", **keys)))
    outcome = repo.raw("init", "--slug", "s", "--workflow", "w.yaml", "--exec")
    assert outcome.json["action"] == "done" and most_at_once(repo) == 2
    assert "p[x2]/w: waiting for `p[x1]/w` of the run `s`, which has `exclusive: db-x`" in outcome.stderr


def test_checks_take_turns_under_the_driver(repo):
    agent = {"id": "a", "instruction": "x", "check": {"run": "mkdir db && sleep 0.1 && rmdir db", "exclusive": "db"}}
    events = drive(repo, fan("abc", agent), "echo {}")
    assert [event["exit_code"] for event in events if event["event"] == "ran"] == [0, 0, 0]


def test_a_name_that_is_missing_fails_the_step(repo):
    reply = repo.start(fan([{"id": "a"}], work("true", exclusive="db-${item.db}")), "--exec")
    assert "`exclusive` needs ${item.db}" in reply["prompt"]


@pytest.mark.parametrize("is_killed", [False, True], ids=["alive", "killed"])
def test_another_run_waits_for_its_turn(repo, is_killed):
    repo.git("init")
    repo.start(one(GO, "a", exclusive="db"))
    with repo.spawn("next", "--slug", "s", "--exec") as first:
        until(lambda: log(repo))
        if is_killed:
            first.kill()
        repo.git("clean", "-fdx", ".maestro/local")
        second = other_run(repo, one(f"{BEGIN}; {END}", "b", exclusive="db"))
        assert b"waiting for `w` of the run `s`, which has `exclusive: db`" in second.stderr.readline()
        repo.write("go", "")
        assert finish(second)[1]["action"] == "done"
    assert log(repo) == ["+a", "-a", "+b", "-b"]


@on_linux
def test_a_script_without_engine_or_supervisor_is_ended_before_the_next_turn(repo):
    repo.start(one(f"echo $PPID > supervisor; {SLEEP}", "a", exclusive="db"))
    with repo.spawn("next", "--slug", "s", "--exec") as engine:
        pids(repo, 1)
        engine.kill()
    os.kill(int((repo.root / "supervisor").read_text()), signal.SIGKILL)
    assert finish(other_run(repo, one(NONE_LEFT, "b", exclusive="db")))[1]["action"] == "done"


def test_a_server_that_is_left_keeps_no_turn(repo):
    server = work(f"({AWAIT}await go) > /dev/null 2>&1 &", exclusive="db")
    try:
        assert repo.start(fan("ab", server), "--exec")["action"] == "done"
    finally:
        repo.write("go", "")


def test_a_run_that_a_script_starts_shares_its_turn(repo):
    repo.write("inner.yaml", fan("ab", work(f"{BEGIN}; sleep 0.05; {END}", exclusive="db")))
    outer = one(f"{ENGINE} init --slug inner --workflow inner.yaml --exec", "x", exclusive="db")
    assert repo.start(outer, "--exec")["action"] == "done"
    assert log(repo) == ["+a", "-a", "+b", "-b"]


def test_workers_are_served_in_place_of_a_wait_and_a_closed_step_waits_no_more(repo):
    holder = other_run(repo, one(GO, "a", exclusive="db"))
    try:
        until(lambda: log(repo))
        branches = [
            {"id": "x", "steps": [work("touch ran", env={}, exclusive="db")]},
            {"id": "y", "steps": [{"id": "a", "instruction": "x"}]},
        ]
        nodes = [{"id": "p", "type": "parallel", "join": "any", "branches": branches}]
        at(repo.start(json.dumps({"nodes": nodes}), "--exec"), "p[y]/a")
        state = RunStore(Project(str(repo.root)), "s").load()
        waiter = repo.spawn("run-script", "--slug", "s", "--step", "p[x]/w", "--claim", state.attempts["p[x]/w"].claim)
        assert b"waiting for" in waiter.stderr.readline()
        repo.complete("p[y]/a")
        assert finish(waiter)[1]["action"] == "done" and not (repo.root / "ran").exists()
    finally:
        repo.write("go", "")
        finish(holder)
