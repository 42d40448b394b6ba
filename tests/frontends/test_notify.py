"""The config's `notify`. Most tests send with the verb, in place of the process that the engine starts for that."""

import json
import os
import shlex
import subprocess

import pytest

from harness import MAESTROCTL, clone_of
from maestroctl.system.project import outbox

GATE = "{id: g, type: gate, prompt: 'Ship it?', options: [{id: go, to: end}, {id: again, to: g}]}"
BESIDE = f"""nodes: [{{id: p, type: parallel, branches: [
    {{id: x, steps: [{{id: a, instruction: x}}]}}, {{id: y, steps: [{GATE}]}}]}}]"""
WORK = "nodes: [{id: a, instruction: x, retries: 0}]"


@pytest.fixture
def started(monkeypatch):
    """The runs for which a sender would have been started."""
    slugs = []
    monkeypatch.setattr(outbox, "start_sender", lambda project, slug: slugs.append(slug))
    return slugs


def set_up(repo, command="cat >> ../told"):
    repo.write("maestro.config.yaml", json.dumps({"notify": command}))
    repo.call("trust", "--yes", "notify", "--json")


def told(repo):
    """What the command has been told since the last look."""
    repo.call("notify")
    file = repo.root.parent / "told"
    messages = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
    file.write_text("")
    return messages


def brief(repo):
    return [(message["event"], message["kind"], message["step"]) for message in told(repo)]


def test_each_occasion_is_told_once(repo, started):
    set_up(repo)
    repo.start(BESIDE)
    [gate] = told(repo)
    assert (gate["slug"], gate["workflow"], gate["why"]) == ("s", "w.yaml", "Ship it?")
    repo.complete("p[x]/a")
    repo.verb("next")
    assert told(repo) == [] and started == ["s"]
    repo.choose("p[y]/g", "again")
    assert brief(repo) == [("waiting", "gate", "p[y]/g")]
    repo.choose("p[y]/g", "go")
    repo.verb("note", "--text", "later")
    assert brief(repo) == [("done", None, None)] and told(repo) == []


def test_a_failure_is_told_without_its_secret(repo, started, monkeypatch):
    set_up(repo)
    repo.start(WORK)
    repo.fail("a", "made-up-4f9Qz7Lm2Xw8 was refused")
    monkeypatch.setenv("SHOP_TOKEN", "made-up-4f9Qz7Lm2Xw8")
    assert told(repo)[0]["why"] == "`a` failed: [SHOP_TOKEN] was refused"
    repo.choose("a", "abort")
    assert brief(repo) == [("failed", None, None)]


def test_what_only_the_files_show_is_told_when_a_call_meets_it(repo, started):
    set_up(repo)
    repo.start(WORK)
    repo.write("w.yaml", BESIDE)
    repo.status()
    assert started == []
    repo.verb("next", code=3)
    assert started == ["s"] and brief(repo) == [("waiting", "halted", None)] and told(repo) == []


def test_a_hold_is_one_occasion_before_and_after_the_ledger_has_it(repo, started):
    set_up(repo)
    repo.write("plan.md", "one")
    repo.start("nodes: [{id: g, type: gate, options: [{id: go, to: a, approves: plan.md}]}, {id: a, instruction: x}]")
    repo.choose("g", "go")
    repo.write("plan.md", "two")
    repo.verb("next")
    assert len(started) == 2 and brief(repo) == [("waiting", "recovery", "g")]
    repo.verb("note", "--text", "later")
    assert told(repo) == []


def test_a_parked_step_is_told(repo, started):
    set_up(repo)
    repo.write("w.yaml", "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]")
    repo.raw("run", "w.yaml", "--slug", "s", "--runtime", "command", "--command", "echo {}", "--max-steps", "1")
    assert started and brief(repo) == [("waiting", "parked", "b")]


def test_a_clone_runs_nothing_untrusted_and_repeats_nothing(repo, started, tmp_path):
    set_up(repo)
    repo.git("init")
    repo.start(BESIDE)
    repo.git("add", ".")
    repo.git("commit", "-m", "A run")
    assert len(told(repo)) == 1
    clone = clone_of(repo, tmp_path.resolve() / "clone")
    assert "trust notify" in clone.verb("init")["notices"][0]
    assert clone.call("notify", "--test", code=3)["error"]["code"] == "not_trusted"
    clone.call("trust", "--yes", "--json")
    clone.complete("p[x]/a")
    assert told(clone) == []
    clone.choose("p[y]/g", "go")
    assert brief(clone) == [("done", None, None)]


def test_an_edit_of_its_script_takes_back_the_trust(repo):
    repo.write("tell.sh", "cat >> ../told")
    set_up(repo, ["sh", "tell.sh"])
    assert repo.call("notify", "--test")["ok"] and brief(repo) == [("test", None, None)]
    repo.write("tell.sh", "touch ran")
    repo.call("notify", "--test", code=3)
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("command", "fault"),
    [("echo no >&2; exit 3", "exited with 3: no"), ({"run": "sleep 60", "timeout": 0.05}, "timed out")],
)
def test_its_failure_is_logged_and_not_tried_again(repo, started, command, fault):
    set_up(repo, command)
    repo.start(BESIDE)
    assert fault in repo.call("notify", code=1)["sent"][0]["fault"]
    assert fault in (repo.root / ".maestro/local/notify.log").read_text() and repo.call("notify")["sent"] == []


@pytest.mark.parametrize("value", ["true", "[]", "[1]", "{channel: ops}", "{run: x, timeout: 0}", "''"])
def test_a_setting_that_is_no_command_stops_no_run(repo, started, value):
    repo.write("maestro.config.yaml", f"notify: {value}")
    assert "must be" in repo.start(WORK)["notices"][0]
    assert repo.complete("a")["action"] == "done" and repo.call("notify", code=3)["error"]["code"] == "bad_config"


def test_it_runs_by_itself_beside_the_call_without_the_lock_and_cannot_answer(repo):
    """The command cannot end until the call has. `note` needs the run's lock."""
    engine, pipe = shlex.join(MAESTROCTL), repo.root.parent / "pipe"
    os.mkfifo(pipe)
    calls = f"{engine} gate-record --slug s --step g --option go; {engine} note --slug s --text told"
    set_up(repo, f"({calls}) > ../pipe")
    repo.write("w.yaml", f"nodes: [{GATE}]")
    assert repo.process("init", "--slug", "s", "--workflow", "w.yaml").json["action"] == "ask_gate"
    assert "not_a_person" in subprocess.run(["cat", pipe], capture_output=True, text=True, timeout=60).stdout
    assert repo.call("notify")["sent"] == []
    assert repo.status()["cursors"] == ["g"] and repo.status()["notes"][0]["by_worker"]


def test_a_project_without_it_starts_nothing(repo, started):
    repo.write("maestro.config.yaml", "defaults: {effort: high}")
    repo.start(WORK)
    repo.complete("a")
    assert started == [] and repo.call("notify") == {"ok": True, "sent": []}
