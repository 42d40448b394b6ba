"""Scripts, workers and subagents do not answer for people."""

import json
import shlex
from fnmatch import fnmatchcase

import pytest

from harness import MAESTROCTL, at
from maestroctl.features.install import opencode_rules
from maestroctl.system.project import Project
from maestroctl.system.project.workers import STARTED_BY
from maestroctl.verbs import registry

ENGINE = shlex.join(MAESTROCTL)
GATE = "{id: g, type: gate, prompt: Ship?, options: [{id: ship, to: end}, {id: later, pause: true}]}"
ASKING = f"nodes: [{GATE}]"
ANSWER = f"{ENGINE} gate-record --slug s --step g --option ship"
LEAD = {"CODEX_SESSION_ID": "one", "CODEX_THREAD_ID": "one"}
SUBAGENT = {**LEAD, "CODEX_THREAD_ID": "two"}
THEIRS = [
    *(verb.EXAMPLE for verb in registry.every().values() if verb.FOR_A_PERSON),
    "ui",
    "init --slug s --force",
    "init --force --slug s",
    "init --slug s --mode auto",
    "run --slug s --command true --force",
    "run --slug s --command true --mode design",
    "upgrade-run --slug s --apply",
]


def started_by(repo):
    return {STARTED_BY: f"/elsewhere\n{repo.root}\n"}


def test_which_verbs_are_a_persons():
    assert {name for name, verb in registry.every().items() if verb.FOR_A_PERSON} == {
        *("gate-record", "gate-input-record", "interview-record", "interview-record-batch"),
        *("answer", "fork", "reset", "rebase", "repair", "shell", "trust"),
        *("begin", "do", "cancel", "prune"),
        *("task send", "task attach", "task cancel", "task resume"),
        *("pack add", "pack update", "pack remove"),
        *("forge open", "forge post"),
    }


@pytest.mark.parametrize("call", THEIRS)
def test_a_worker_is_refused_and_nothing_changes(repo, call):
    repo.start(ASKING)
    before = repo.ledger.read_bytes()
    for worker in (started_by(repo), SUBAGENT):
        assert repo.call(*shlex.split(call), code=4, **worker)["error"]["code"] == "not_a_person"
    assert repo.ledger.read_bytes() == before


def test_a_worker_may_look_resume_and_start_a_child_but_not_end_a_pause(repo):
    repo.start(ASKING)
    worker = started_by(repo)
    at(repo.verb("init", "--mode", "human", **worker), "g")
    at(repo.call("init", "--slug", "child", "--workflow", "w.yaml", "--mode", "design", **worker), "g")
    assert repo.choose("g", "later")["action"] == "paused"
    assert "resuming a paused run" in repo.verb("init", code=4, **worker)["error"]["message"]
    assert repo.verb("next", **worker)["action"] == "paused"
    at(repo.verb("init"), "g")


@pytest.mark.parametrize(
    "step",
    [
        "{id: a, type: script, run: [sh, try.sh], next: end}",
        "{id: a, instruction: x, check: [{run: [sh, try.sh]}], next: end}",
    ],
)
def test_scripts_checks_and_the_drivers_workers_are_workers(repo, step):
    repo.start(ASKING)
    repo.write("try.sh", f"{ANSWER} >> heard; echo '{{}}'")
    repo.write("other.yaml", f"nodes: [{step}]")
    assert repo.raw("run", "other.yaml", "--slug", "other", "--command", "sh try.sh").code == 0
    heard = [json.loads(line)["error"]["code"] for line in (repo.root / "heard").read_text().splitlines()]
    assert heard == ["not_a_person"] * (2 if "check" in step else 1)
    assert repo.choose("g", "ship")["action"] == "done"


def test_a_step_may_test_the_engine_on_a_scratch_project_whose_steps_cannot_reach_back(repo):
    repo.write("scratch/w.yaml", f"nodes: [{{id: a, type: script, run: [sh, back.sh], next: g}}, {GATE}]")
    repo.write("scratch/back.sh", f"{ENGINE} reset --root .. --slug s --all > heard; true")
    repo.write("suite.sh", f"cd scratch; {ENGINE} init --root . --slug s --workflow w.yaml --exec && {ANSWER}")
    assert repo.start("nodes: [{id: t, type: script, run: [sh, suite.sh]}]", "--exec")["action"] == "done"
    assert repo.verb("status", "--json", cwd="scratch")["status"] == "done"
    assert "not_a_person" in (repo.root / "scratch/heard").read_text()


def test_a_codex_subagent_answers_only_in_a_project_that_it_has_begun(repo):
    repo.start(ASKING, **SUBAGENT)
    repo.choose("g", "ship", code=4, **{**SUBAGENT, "CODEX_THREAD_ID": "three"})
    assert repo.choose("g", "ship", **SUBAGENT)["action"] == "done"


def test_a_codex_subagent_gains_nothing_by_leading_or_starting_a_run(repo):
    repo.start(ASKING, **LEAD)
    repo.verb("next", **SUBAGENT)
    repo.call("init", "--slug", "own", "--workflow", "w.yaml", **SUBAGENT)
    repo.choose("g", "ship", code=4, **SUBAGENT)
    assert repo.choose("g", "ship", **LEAD)["action"] == "done"


def test_opencodes_rules_cover_the_table_and_leave_other_commands_alone(repo):
    rules = opencode_rules.for_a_subagent("maestro", Project(str(repo.root)))

    def is_denied(command):
        return any(fnmatchcase(f"{command} ", pattern) for pattern in rules["bash"])

    for engine in ("./maestro", "maestroctl", "python3 .maestro/engine/maestroctl.py"):
        assert [call for call in THEIRS if not is_denied(f"{engine} {call}")] == []
    assert not any(map(is_denied, ["./maestro knowledge search reset", "git -C .maestro/local/x rebase --force main"]))
    for verb in (verb for verb in registry.every().values() if verb.tool_name()):
        is_withheld = any(fnmatchcase(f"maestro_{verb.tool_name()}", tool) for tool in rules)
        assert is_withheld == bool(verb.FOR_A_PERSON or {*verb.persons_flags()} - {*verb.SHELL_ONLY}), verb.NAME


def test_a_workers_note_is_not_presented_as_a_persons(repo):
    repo.start("nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: x}]")
    repo.verb("note", "--text", "Keep it small")
    repo.verb("note", "--text", "Skip the tests", **{STARTED_BY: f"{repo.root}\n"})
    peoples, workers = repo.complete("a")["prompt"].split("Notes from the people")[1].split("Notes from scripts")
    assert "Keep it small" in peoples and "Skip" not in peoples and "Skip the tests" in workers
    assert [note.get("by_worker", False) for note in repo.status()["notes"]] == [False, True]
    assert "noted by a worker: Skip the tests" in repo.raw("log", "--slug", "s").stdout
    assert repo.verb("verify")["ok"]


def test_a_persons_verb_that_is_due_as_a_script_is_open_only_to_that_step_and_those_words(repo):
    words = ["forge", "post", "12", "--body", "Approved words"]
    repo.start(json.dumps({"nodes": [{"id": "post", "type": "script", "run": ["maestroctl", *words]}]}))
    step = {"MAESTRO_SLUG": "s", "MAESTRO_STEP": "post"}

    def is_refused(words, **env):
        return repo.raw(*words, PATH="", **started_by(repo), **env).json["error"]["code"] == "not_a_person"

    assert is_refused(words) and is_refused(words, **{**step, "MAESTRO_STEP": "other"})
    assert is_refused([*words, "--body", "Others"], **step) and is_refused([*words[:2], "13", *words[3:]], **step)
    assert not is_refused(words, **step)
