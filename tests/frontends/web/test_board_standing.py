"""What the board says is going on in a run, and who waits."""

import json
import os
import shlex
import sys

import pytest
from board_stage import ask

from maestroctl.system.project import drivers

GATE = "{id: g, type: gate, prompt: Ship it?, options: [{id: go, to: a}, {id: later, pause: true}]}"


def run(server, **given):
    return ask(server, "run", slug="s", **given)


def doing(server):
    return {each["step"]: each["status"] for each in run(server)["run"]["open"]}


def statuses(answer):
    return {node["id"]: node["status"] for node in answer["level"]["nodes"]}


def choose_on_the_board(server, step, option):
    return ask(server, "choose", shown=ask(server, "question", slug="s", step=step)["shown"], option=option)


@pytest.mark.parametrize("work", ["instruction: x", "type: script, run: 'true'"])
def test_a_step_waits_for_its_lead_until_it_is_served(repo, server, work):
    repo.start(f"nodes: [{GATE}, {{id: a, {work}}}]")
    after = choose_on_the_board(server, "g", "go")["next"]
    repo.verb("next", "--peek")
    shown = run(server, step="a")
    assert shown["run"]["status"] == statuses(shown)["a"] == shown["step"]["history"][0]["status"] == "due"
    assert ask(server, "runs")["runs"][0]["doing"] == "due" and not shown["run"]["at_work"]
    assert shown["run"]["ways_on"] == {"is_idle": True, "commands": [[*way.values()] for way in after["commands"]]}

    with drivers.take(server.context.project, "s"):
        assert doing(server) == {"a": "running"} and run(server)["run"]["ways_on"] is None
    repo.verb("next")
    assert run(server, stamp=shown["stamp"])["run"]["status"] == "served"
    assert "may be at work" in ask(server, "next", slug="s")["text"]


def test_a_script_runs_while_its_process_does_also_if_its_lead_is_killed(repo, server):
    for name in ("started", "go"):
        os.mkfifo(repo.root / name)
    repo.start("nodes: [{id: a, type: script, run: 'echo > started; cat go'}]")
    with repo.spawn("next", "--slug", "s", "--exec") as lead:
        (repo.root / "started").read_text()
        assert doing(server) == {"a": "running"} and run(server)["run"]["at_work"]
        lead.kill()
        lead.wait()
        assert doing(server) == {"a": "running"}
        (repo.root / "go").write_text("")
    while (shown := run(server)["run"])["at_work"]:
        pass
    assert shown["status"] == "due" and "has ended" in shown["open"][0]["text"]


def test_a_script_is_queued_while_another_run_has_its_turn(repo, server):
    for name in ("started", "go"):
        os.mkfifo(repo.root / name)
    repo.start("nodes: [{id: a, type: script, exclusive: db, run: 'true'}]")
    repo.write("other.yaml", "nodes: [{id: b, type: script, exclusive: db, run: 'echo > started; cat go'}]")
    with repo.spawn("init", "--slug", "other", "--workflow", "other.yaml", "--exec") as other:
        (repo.root / "started").read_text()
        (shown,) = run(server)["run"]["open"]
        (repo.root / "go").write_text("")
        other.wait()
    assert shown["status"] == "queued" and "`b` of the run `other`, which has `exclusive: db`" in shown["text"]
    assert doing(server)["a"] != "queued"


def test_what_a_driver_has_left_was_served_to_no_lead(repo, server):
    repo.start("nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]")
    worker = shlex.join([sys.executable, "-c", "print('{}')"])
    repo.raw("run", "--slug", "s", "--command", worker, "--max-steps", "1")
    assert repo.status()["cursors"] == ["b"] and doing(server)["b"] != "served"
    assert not (repo.root / ".maestro/local/cache/s.served").exists()


def test_a_run_that_a_script_began_waits_for_its_lead(repo, server):
    repo.write("child.yaml", "nodes: [{id: a, instruction: x}]")
    repo.start("nodes: [{id: a, type: script, run: [maestroctl, init, --slug, c, --workflow, child.yaml]}]", "--exec")
    assert ask(server, "run", slug="c")["run"]["status"] == "due"


def test_waits_sleep_and_one_that_is_over_needs_a_call(repo, server):
    branches = [{"id": id, "steps": [{"id": "w", "type": "wait", "signal": id}]} for id in ("one", "two")]
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "branches": branches}]}))
    assert run(server)["run"]["status"] == "sleeping"
    repo.verb("signal", "--name", "two")
    assert doing(server) == {"p[one]/w": "sleeping", "p[two]/w": "due"}


def test_a_failed_branch_has_failed_and_needs_a_person(repo, server):
    steps = [{"id": "a", "instruction": "x", "retries": 0}]
    items = [{"id": "api", "title": "The API"}, "web"]
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "for_each": items, "steps": steps}]}))
    repo.fail("p[api]/a")
    shown = run(server, level="p", step="p[api]")
    assert statuses(shown) == {"api": "failed", "web": "served"}
    assert (shown["step"]["status"], shown["step"]["title"]) == ("failed", "The API")
    assert shown["run"]["status"] == ask(server, "runs")["runs"][0]["status"] == "waiting"
    assert shown["step"]["open"][0]["need"]["kind"] == "recovery"


def test_a_visit_has_only_the_outputs_that_were_accepted(repo, server):
    repo.start("nodes: [{id: a, instruction: x, outputs: [said], check: {run: cat ok}}]")
    repo.complete("a", said="bad", extra="rejected")
    assert run(server, step="a")["step"]["unchecked"]
    repo.verb("next", "--exec")
    shown = run(server, step="a")["step"]
    assert shown["outputs"] == shown["history"][0]["outputs"] == {}
    repo.write("ok", '{"lines": 3}')
    repo.complete("a", "--exec", said="good")
    shown = run(server, step="a")["step"]
    assert shown["outputs"] == shown["history"][0]["outputs"] == {"said": "good", "lines": 3}


def test_a_paused_gate_keeps_its_question(repo, server):
    repo.start(f"nodes: [{GATE}, {{id: a, instruction: x}}]")
    repo.choose("g", "later")
    shown = run(server)["run"]
    assert [(each["status"], each["question"], each["need"]) for each in shown["open"]] == [("held", "Ship it?", None)]
    assert [need["kind"] for need in shown["needs"]] == ["paused"] == [shown["status"]]


@pytest.mark.parametrize("is_over", [False, True])
def test_a_run_whose_ledger_was_deleted_stays_and_says_so(repo, server, is_over):
    repo.start("nodes: [{id: a, instruction: x}]")
    if is_over:
        repo.complete("a")
    ask(server, "runs"), run(server)
    repo.ledger.unlink()
    (row,), (need,) = ask(server, "runs")["runs"], run(server)["run"]["needs"]
    assert row["needs"] == [need] and "repair --slug s" in need["hint"]


def test_a_budget_clean_ups_and_a_fork_are_told(repo, server):
    repo.start("""
        budget: {cost_usd: 5}
        nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]
        finally: [{id: stop, type: script, run: "false", retries: 0}, {id: tidy, instruction: z}]
    """)
    repo.complete("a", "--telemetry", '{"cost_usd": 1.5}')
    repo.verb("fork", "--step", "b", "--as", "other", "--on-top")
    repo.verb("cancel", "--exec")
    shown = run(server)
    assert shown["run"]["budget"][0] == "$1.50 of $5.00" and shown["run"]["ending"]["status"] == "cancelled"
    assert list(shown["run"]["failed_cleanups"]) == ["stop"] == [shown["level"]["cleanup"]]
    assert ask(server, "run", slug="other")["run"]["origin"] == {"slug": "s", "step": "b"}


def test_each_changed_file_of_an_approved_folder_is_marked(repo, server):
    for name in "abc":
        repo.write(f"docs/{name}", name)
    repo.start("nodes: [{id: g, type: gate, options: [{id: go, to: a, approves: docs/}]}, {id: a, instruction: x}]")
    repo.choose("g", "go")
    before = run(server, step="g")
    repo.write("docs/a", "other")
    repo.write("docs/d", "d")
    (repo.root / "docs/c").unlink()
    marks = {row["path"]: row["change"] for row in run(server, step="g", stamp=before["stamp"])["step"]["artifacts"]}
    assert marks == {"docs/a": "changed", "docs/b": None, "docs/c": "gone", "docs/d": "new"}


def test_after_a_driver_has_parked_its_command_can_be_pasted(repo, server):
    repo.write("w.yaml", f"nodes: [{GATE}, {{id: a, instruction: x}}]")
    assert repo.raw("run", "w.yaml", "--slug", "s", "--command", "touch 'it ran'; echo {}").code == 5
    _, alone = choose_on_the_board(server, "g", "go")["next"]["commands"]
    assert run(server)["run"]["ways_on"]["commands"][1] == ["with no agent", alone["command"]]
    assert repo.raw(*shlex.split(alone["command"])[1:]).code == 0 and (repo.root / "it ran").exists()


@pytest.mark.parametrize("hosts", [[], ["claude", "opencode"]])
def test_with_no_earlier_driver_each_host_that_is_installed_is_offered(repo, server, hosts, tmp_path, monkeypatch):
    repo.start("nodes: [{id: a, instruction: x}]")
    (programs := tmp_path / "programs").mkdir()
    for host in hosts:
        (programs / host).touch(0o755)
    monkeypatch.setenv("PATH", str(programs))
    offered = [command for _, command in run(server)["run"]["ways_on"]["commands"]]
    assert offered == ["/maestro s", *(f"maestroctl run --slug s --runtime {host}" for host in hosts)]
