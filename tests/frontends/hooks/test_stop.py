"""The Stop hook: when it keeps a turn going, what it says, and when it steps aside."""

import json
import re
import shlex
import shutil

import pytest
from hooking import cursor_stop, hook, start_hook, stop

from harness import at, workers

CHAIN = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]"
WORK, LEAD = "{id: w, instruction: x}", "{id: l, instruction: x, execution: lead}"
SCRIPT = "{id: t, type: script, run: 'true'}"
GATE = "{id: g, type: gate, options: [{id: go, to: end}, {id: say, to: end, input: why}, {id: nap, pause: true}]}"
SUBAGENT = {"id": "1", "type": "subagent", "status": "running"}
SERVER = {"id": "2", "type": "shell", "status": "running", "command": "npm run dev"}


@pytest.fixture(autouse=True)
def in_a_conversation(outside_any_host, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")


def side_by_side(*steps):
    branches = ", ".join(f"{{id: b{number}, steps: [{step}]}}" for number, step in enumerate(steps))
    return f"nodes: [{{id: p, type: parallel, branches: [{branches}]}}]"


def follow(repo, reason):
    [command] = re.findall(r"`python3 \.maestro/engine/maestroctl\.py (.*?)`", reason)
    return repo.call(*shlex.split(command))


@pytest.mark.parametrize(("node", "step"), [(WORK, "w"), (LEAD, "l"), (SCRIPT, "t")])
def test_it_keeps_going_for_work_that_needs_no_person(repo, node, step):
    repo.start(f"nodes: [{node}]")
    before = repo.ledger.read_bytes()
    reason = stop(repo)
    assert f"`{step}`" in reason and "--exec --terse" in reason and repo.ledger.read_bytes() == before
    action = follow(repo, reason)
    assert action["action"] == "done" if step == "t" else at(action, step)


def test_it_lets_the_turn_end_once_only_a_wait_is_left(repo):
    repo.start(side_by_side(WORK, "{id: nap, type: wait, for: 1h}"))
    assert "`p[b0]/w`" in stop(repo)
    assert repo.complete("p[b0]/w")["action"] == "sleep"
    assert not stop(repo)


def test_it_names_each_workers_claim_and_forbids_a_second_start(repo):
    wave = repo.start(side_by_side(WORK, WORK))
    reason = stop(repo)
    assert all(f"`{agent['step']}` (claim {agent['claim']})" in reason for agent in wave["agents"])
    assert "Never start a second worker" in reason


def test_a_wide_wave_gives_a_short_reason(repo):
    repo.start(side_by_side(*[WORK] * 120))
    reason = stop(repo)
    assert "and 100 more" in reason and len(reason) < 1500


def test_its_command_for_a_script_serves_no_worker_again(repo):
    repo.start(side_by_side(WORK, WORK, SCRIPT))
    at(repo.complete("p[b0]/w"), "p[b2]/t", "run_script")
    action = follow(repo, stop(repo))
    assert (action["action"], action["in_flight"]) == ("wait", ["p[b1]/w"])


def test_a_serial_lead_stays_serial(repo):
    repo.start(side_by_side(WORK, WORK), "--serial")
    reason = stop(repo)
    assert workers(follow(repo, reason)) == ["p[b0]/w"] and "b1" not in reason


def test_it_steps_aside_at_a_gate_its_text_and_a_pause(repo):
    repo.start(f"nodes: [{GATE}]")
    assert stop(repo) is None
    assert repo.choose("g", "nap")["action"] == "paused" and stop(repo) is None
    repo.verb("init")
    assert repo.choose("g", "say")["action"] == "ask_input" and stop(repo) is None


def test_it_steps_aside_until_an_interview_is_over(repo):
    interview = "{id: i, type: interview, artifact: d.json, sections: [{id: scope, title: Scope}], next: w}"
    assert repo.start(f"nodes: [{interview}, {WORK}]")["action"] == "ask_interview" and stop(repo) is None
    aside = ["--step", "i", "--section", "scope", "--answer", "Carts.", "--peek"]
    repo.verb("interview-record", *aside, CLAUDE_CODE_SESSION_ID="side")
    assert stop(repo, "side") is None and "`w`" in stop(repo)


def test_it_steps_aside_at_a_recovery_gate_and_at_each_end(repo):
    repo.start("nodes: [{id: w, instruction: x, retries: 0, on_fail: ask}]")
    assert repo.fail("w")["action"] == "ask_gate" and stop(repo) is None
    assert repo.choose("w", "abort")["action"] == "failed" and stop(repo) is None
    repo.verb("reset", "--all")
    assert repo.complete("w")["action"] == "done" and stop(repo) is None


def test_a_gate_beside_workers_counts_once_it_is_served(repo):
    repo.start(side_by_side(WORK, WORK, GATE))
    assert stop(repo)
    assert at(repo.complete("p[b0]/w"), "p[b2]/g")["in_flight"] == ["p[b1]/w"]
    assert stop(repo) is None


def test_it_steps_aside_for_a_hold_that_is_not_in_the_ledger(repo):
    repo.start("nodes: [{id: a, instruction: x, artifact: a.md, next: b}, {id: b, instruction: y}]")
    repo.write("a.md", "text")
    repo.complete("a")
    (repo.root / "a.md").unlink()
    assert stop(repo) is None
    repo.write("a.md", "text")
    assert stop(repo)


@pytest.mark.parametrize(
    ("file", "text"),
    [("w.yaml", CHAIN.replace("y}", "z}")), ("w.yaml", "nodes: ["), (".maestro/runs/s/state.yaml", "<<<<<<< ours")],
    ids=["edited", "broken", "damaged"],
)
def test_it_steps_aside_while_the_run_is_halted(repo, file, text):
    repo.start(CHAIN)
    sound = (repo.root / file).read_bytes()
    repo.write(file, text)
    assert stop(repo) is None and (repo.root / file).read_text() == text
    repo.write(file, sound)
    assert stop(repo)


def test_it_blocks_again_only_after_the_run_has_moved(repo):
    repo.start(CHAIN)
    assert stop(repo) and stop(repo, stop_hook_active=True) is None
    repo.verb("next")
    repo.verb("note", "--text", "A note is no progress.")
    assert stop(repo) is None
    repo.complete("a")
    assert "`b`" in stop(repo, stop_hook_active=True) and stop(repo) is None


def test_one_worker_of_a_wave_is_progress(repo):
    repo.start(side_by_side(WORK, WORK))
    assert stop(repo)
    assert repo.complete("p[b1]/w")["action"] == "wait"
    assert stop(repo) and stop(repo) is None


def test_of_hooks_that_see_the_same_stop_one_answers(repo):
    repo.start(CHAIN)
    children = [start_hook(repo, "stop") for _ in range(4)]
    for child in children:
        child.stdin.write(json.dumps(cursor_stop()).encode())
    for child in children:
        child.stdin.close()
    answers = []
    for child in children:
        with child:
            answers += map(json.loads, child.stdout)
    assert [list(answer) for answer in answers] == [["followup_message"]]


@pytest.mark.parametrize("status", ["aborted", "error"])
def test_a_turn_that_cursor_cut_off_stays_ended(repo, status):
    repo.start(CHAIN)
    assert hook(repo, "stop", cursor_stop(status=status)) is None
    assert hook(repo, "stop", cursor_stop())


def test_it_steps_aside_only_for_background_work_of_the_run(repo):
    repo.start(CHAIN)
    assert stop(repo, background_tasks=[SERVER, SUBAGENT]) is None
    assert stop(repo, background_tasks=[{**SERVER, "command": "./maestro begin 'add a flag' --exec"}]) is None
    assert stop(repo, background_tasks=[SERVER, {**SUBAGENT, "status": "completed"}])


@pytest.mark.parametrize(
    "task",
    [
        *({"type": kind} for kind in ("monitor", "MCP task", "teammate", "cloud session", "dream", None)),
        {"type": "shell", "command": "while sleep 9; do ./maestro status --slug s --json; done"},
        {"type": "shell", "command": "watch ./maestro next --slug s --peek"},
    ],
    ids=str,
)
def test_what_is_no_worker_and_may_never_end_does_not_let_the_turn_end(repo, task):
    repo.start(CHAIN)
    assert stop(repo, background_tasks=[{**SUBAGENT, **task}, {**SUBAGENT, "type": "workflow"}]) is None
    assert "`a`" in stop(repo, background_tasks=[{**SUBAGENT, **task}])


@pytest.mark.parametrize("name", ["stop", "guard", "subagent"])
def test_a_hook_stops_reading_at_its_limit(repo, name):
    with start_hook(repo, name) as child:
        child.stdin.write(b" " * (16 * 2**20 + 1))
        child.stdin.flush()  # and it stays open
        assert child.wait(120) == 0 and child.stdout.read() == b"" and b"16 MB" in child.stderr.read()


@pytest.mark.parametrize("node", [LEAD, SCRIPT])
def test_background_workers_do_not_excuse_other_work(repo, node):
    repo.start(side_by_side(WORK, WORK, node))
    repo.complete("p[b0]/w")
    assert "`p[b2]/" in stop(repo, background_tasks=[SUBAGENT])


def test_it_steps_aside_for_a_call_that_was_moved_to_the_background(repo):
    command = repo.start(f"nodes: [{SCRIPT}]")["command"]
    assert stop(repo, background_tasks=[{**SERVER, "command": command}]) is None
    assert stop(repo, background_tasks=[{**SERVER, "command": command.replace("--slug s", "--slug s2")}])


@pytest.mark.parametrize("marker", ["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"])
def test_the_latest_conversation_to_drive_a_run_leads_it(repo, monkeypatch, marker):
    repo.start(CHAIN)
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    assert stop(repo, "two") is None
    repo.verb("init", **{marker: "two"})
    assert stop(repo, "one") is None and stop(repo, "two")


@pytest.mark.parametrize("call", [["next", "--peek"], ["status", "--json"], ["note", "--text", "x"], ["log", "--json"]])
def test_looking_at_a_run_is_not_driving_it(repo, call):
    repo.start(CHAIN)
    repo.verb(*call, CLAUDE_CODE_SESSION_ID="two")
    assert stop(repo, "two") is None and stop(repo, "one")


def test_a_person_at_a_terminal_does_not_take_the_run_over(repo, monkeypatch):
    repo.start(CHAIN)
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    repo.complete("a")
    assert stop(repo)


def test_a_conversation_is_held_only_to_its_latest_run(repo):
    repo.start(CHAIN)
    repo.write("gate.yaml", f"nodes: [{GATE}]")
    repo.call("init", "--slug", "other", "--workflow", "gate.yaml")
    assert stop(repo) is None


def test_a_headless_worker_neither_leads_nor_is_held(repo):
    repo.start(CHAIN)
    repo.verb("next", CLAUDE_CODE_SESSION_ID="two", MAESTRO_WORKER="1")
    assert stop(repo, "two") is None and stop(repo, env={"MAESTRO_WORKER": "1"}) is None
    assert stop(repo)


def test_any_text_may_name_a_conversation(repo):
    name = "../../é " + "x" * 300
    repo.start(CHAIN, CLAUDE_CODE_SESSION_ID=name)
    assert stop(repo, name)


def test_a_note_that_cannot_be_written_costs_no_call(repo):
    repo.write(".maestro/local/leads", "a file, where a folder belongs")
    at(repo.start(CHAIN), "a")
    assert stop(repo) is None


@pytest.mark.parametrize("removed", [False, True])
def test_it_never_lists_the_runs(repo, removed):
    repo.start(CHAIN)
    if removed:
        shutil.rmtree(repo.ledger.parent)  # the run goes on from its record
    watch = "sys.addaudithook(lambda e, a: e in ('os.listdir', 'os.scandir') and '.maestro' in str(a) and sys.exit(9))"
    assert hook(repo, "stop", {"session_id": "one"}, prelude=watch)


@pytest.mark.parametrize(("conversation", "engine"), [("one", True), ("two", False)])
def test_it_imports_little(repo, conversation, engine):
    repo.start(CHAIN)
    prelude = "import __future__, atexit, os, time; floor = set(sys.modules)\n"
    prelude += "atexit.register(lambda: print(*set(sys.modules) - floor, file=sys.stderr))"
    with start_hook(repo, "stop", prelude) as child:
        loaded = set(child.communicate(json.dumps({"session_id": conversation}).encode())[1].decode().split())
    assert {name for name in loaded if not name.startswith("maestroctl")} <= {"_json", "fcntl", "zlib"}
    assert ("maestroctl.core.run.state" in loaded) == engine


@pytest.mark.parametrize("name", ["stop", "guard"])
@pytest.mark.parametrize("stdin", [b"", b"{", b"[]", b"\xff", b"{}", b'{"session_id": 1, "tool_name": null}'])
def test_bad_input_is_met_with_silence(repo, name, stdin):
    repo.start(CHAIN)
    assert hook(repo, name, stdin, MAESTRO_DEBUG="") is None


def test_a_byte_order_mark_and_crlf_change_nothing(repo):
    repo.start(CHAIN)
    assert hook(repo, "stop", b'\xef\xbb\xbf{\r\n"session_id": "one"\r\n}\r\n')["decision"] == "block"
