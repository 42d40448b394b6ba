"""What people read: `status`, `runs`, `graph` and notes, on a pipe and on a terminal."""

import contextlib
import json
import os
import pty
import re
import subprocess

import pytest

import classic_ledgers as classic
from harness import MAESTROCTL

FLOW = """
    name: review
    nodes:
      - {id: write, label: Write it, instruction: Write, next: check, on_fail: abort}
      - id: check
        instruction: Check
        routes: [{when: "${steps.check.outputs.score} < 5", to: write}, {to: approve}]
      - id: approve
        type: gate
        prompt: "Ship ${steps.write.outputs.title}?"
        options:
          - {id: ship, label: "Ship ${steps.write.outputs.title}", to: end}
          - {id: back, to: write, input: why}
    outputs: {title: "${steps.write.outputs.title}"}
"""
CONTROLS = "a\x1b]0;title\x07\x1b[2J\rb\x08\x00\x7f\x9b2Jc"
COLOUR = re.compile(r"\x1b\[\d+m")


def on_terminal(repo, line, **env):
    """All that a call writes to a terminal."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "NO_COLOR": "", "TERM": "xterm", **env}
    shown = b""
    with subprocess.Popen([*MAESTROCTL, *line.split()], cwd=repo.root, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 2**16):
                shown += data
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def status_text(repo):
    return repo.raw("status", "--slug", "s").stdout


@pytest.fixture
def run(repo):
    """A run at its gate."""
    repo.start(FLOW)
    repo.complete("write", title="Dune")
    repo.complete("check", score=7)
    return repo


def test_status_shows_steps_in_order_with_their_values(run):
    rows = r"write +done .*title=Dune\n +check +done .*score=7\n +approve +waiting"
    assert re.search(rows, status_text(run))


def test_status_says_who_is_waited_for_and_why(run):
    text = status_text(run)
    assert "a person at approve" in text and "Ship Dune?" in text and "score is 7" in text


def test_status_gives_the_reason_of_a_retry_and_of_a_failure(repo):
    repo.start(FLOW)
    repo.fail("write", "out of ink")
    assert "out of ink" in status_text(repo)
    repo.fail("write", "out of paper")
    assert "s: failed" in status_text(repo) and "out of paper" in status_text(repo)


def test_status_as_json(run):
    run.choose("approve", "back", "Shorter")
    run.verb("note", "--text", "No sequels", "--step", "write")
    status = run.status()
    assert (status["slug"], status["status"], status["cursors"]) == ("s", "running", ["write"])
    assert {path: (step["status"], step["visits"]) for path, step in status["steps"].items()} == {
        "write": ("running", 2),
        "check": ("pending", 1),
        "approve": ("pending", 1),
    }
    [gate], [note] = status["gates"], status["notes"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", gate.pop("at"))
    del gate["who"]  # which is whoever runs the tests
    assert gate == {"step": "approve", "option": "back", "input": "Shorter", "by": "person", "via": "relayed"}
    assert (note["text"], note["step"]) == ("No sequels", "write")


@pytest.mark.parametrize("text", [None, "nodes: [", FLOW.replace("Check", "Judge")], ids=["gone", "broken", "edited"])
def test_status_and_runs_work_whatever_became_of_the_workflow(run, text):
    (run.root / "w.yaml").unlink()
    if text:
        run.write("w.yaml", text)
    assert "w.yaml" in status_text(run).partition("Halted")[2]
    assert run.call("runs")["runs"][0]["active"] == ["approve"]


def test_a_note_reaches_later_prompts_and_moves_nothing(repo):
    claim = repo.start(FLOW)["claim"]
    repo.verb("note", "--text", "No sequels")
    assert repo.verb("next")["claim"] == claim
    assert "No sequels" in repo.complete("write")["prompt"] and "No sequels" in status_text(repo)


def test_runs(run):
    run.call("init", "--slug", "another", "--workflow", "w.yaml")
    run.choose("approve", "ship")
    run.write(".maestro/runs/README.md", "not a run")
    rows = run.call("runs")["runs"]
    assert all(row.pop("created_at") and row.pop("updated_at") and row.pop("wakes_at") is None for row in rows)
    assert rows == [
        {"slug": "another", "status": "running", "workflow": "w.yaml", "active": ["write"]},
        {"slug": "s", "status": "done", "workflow": "w.yaml", "active": []},
    ]


@pytest.mark.parametrize(
    ("line", "in_json"),
    [("stauts", False), ("status --slug t", False), ("status --slug t --json", True), ("next --slug t", True)],
)
def test_a_person_is_told_of_a_failure_once(run, line, in_json):
    told, *rest = on_terminal(run, line).splitlines()
    assert told.startswith("maestroctl: there is no ") and [json.loads(row)["ok"] for row in rest] == [False] * in_json


def test_runs_is_a_table_on_a_terminal(run):
    assert re.search(r"(?m)^s +running +w.yaml +\S+ +approve$", on_terminal(run, "runs", NO_COLOR="1"))


def test_graph(run):
    graph = run.call("graph", "w.yaml")
    assert (graph["name"], graph["start"]) == ("review", "write")
    assert [(node["id"], node["type"], node["label"]) for node in graph["nodes"]] == [
        ("write", "agent", "Write it"),
        ("check", "agent", "check"),
        ("approve", "gate", "approve"),
    ]
    assert [(edge["from"], edge["to"], edge["kind"], edge["label"]) for edge in graph["edges"]] == [
        ("write", "check", "next", ""),
        ("write", "abort", "on_fail", ""),
        ("check", "write", "route", "${steps.check.outputs.score} < 5"),
        ("check", "approve", "route", ""),
        ("approve", "end", "option", "ship"),
        ("approve", "write", "option", "back"),
    ]


@pytest.mark.parametrize("line", ["status --slug s", "runs", "validate bad.yaml"])
def test_colour_is_only_for_a_terminal_that_wants_it(run, line):
    run.write("bad.yaml", "nodes: []")
    assert COLOUR.search(on_terminal(run, line))
    assert "\x1b" not in on_terminal(run, line, NO_COLOR="1") + on_terminal(run, line, TERM="dumb")
    assert "\x1b" not in "".join(run.raw(*line.split(), TERM="xterm")[1:])


@pytest.mark.parametrize("line", ["next --slug s", "status --slug s --json"])
def test_json_stays_json_on_a_terminal(run, line):
    assert json.loads(on_terminal(run, line))


def test_control_characters_are_never_printed(repo):
    printed = []

    def call(*args, stdin=""):
        printed.extend(repo.raw(*args, "--slug", "s", stdin=stdin)[1:])
        printed.extend([status_text(repo), repo.raw("status", "--slug", "s", "--json").stdout])

    repo.start(FLOW)
    call("note", "--text", CONTROLS)
    call("complete", "--step", CONTROLS)
    call("fail", "--step", "write", "--reason", CONTROLS)
    call("complete", "--step", "write", "--outputs", json.dumps({"title": CONTROLS, CONTROLS: [CONTROLS]}))
    call("complete", "--step", "check", "--outputs", '{"score": 7}')
    call("gate-record", "--step", "approve", "--option", CONTROLS)
    call("gate-record", "--step", "approve", "--option", "ship", "--input", CONTROLS)
    assert repo.status()["outputs"] == {"title": CONTROLS}
    repo.write("bad.yaml", json.dumps({CONTROLS: 1}))
    printed += repo.raw("validate", "bad.yaml")[1:]
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", "".join(printed))


def test_status_stays_short_when_values_are_long(repo):
    repo.start(FLOW)
    repo.complete("write", title="word " * 20_000)
    repo.complete("check", score=7)
    assert len(status_text(repo)) < 4000


def test_upgrade_run_shows_people_its_account(repo):
    steps = {"write": classic.step(outputs={"title": CONTROLS}), "check": classic.step("failed", reason=CONTROLS)}
    classic.begun(repo, FLOW, steps, ["check"], owner=CONTROLS)
    preview = on_terminal(repo, "upgrade-run --slug s", NO_COLOR="1")
    assert "check, on a person at its `fail` gate: a\\x1b]0" in preview and "results  write, check" in preview
    assert "`owner`" in preview and "Nothing was changed" in preview and "\x1b" not in preview
    assert "Upgraded `s`" in on_terminal(repo, "upgrade-run --slug s --apply")
    assert "already a run of this engine" in on_terminal(repo, "upgrade-run --slug s --apply")
    assert re.search("carried over, not replayed +write, check", on_terminal(repo, "verify --slug s"))
