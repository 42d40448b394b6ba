"""A result is recorded even when what follows it cannot be done."""

import json

import pytest

from harness import at
from maestroctl.core.run import transitions
from maestroctl.errors import Setup
from maestroctl.verbs.session import write
from maestroctl.verbs.session.project_files import ProjectFiles

SCRIPT = "{id: a, type: script, run: 'echo ran >> log', next: b}"
INNER = "{id: q, type: parallel, for_each: [1, 2, 3, 4, 5, 6], steps: [{id: w, instruction: x}]}"
FAN = f"{{id: b, type: parallel, for_each: [1, 2, 3, 4, 5, 6], steps: [{INNER}]}}"
TALK = "{id: b, type: interview, sections: [{id: q}], artifact: FILE}"


@pytest.fixture
def few_moves(monkeypatch):
    monkeypatch.setattr(transitions, "MAX_MOVES", 40)


def ran_once(repo):
    repo.verb("next", "--exec")
    return (repo.root / "log").read_text() == "ran\n" and repo.verb("verify")["ok"]


def test_at_the_limit_of_moves_a_person_can_mend_the_workflow_and_go_on(repo, few_moves):
    gate = at(repo.start(f"nodes: [{SCRIPT}, {FAN}]", "--exec"), "b", "ask_gate")
    assert "40 moves" in gate["prompt"] and "40 moves" in repo.raw("explain", "--slug", "s").stdout
    assert repo.choose("b", "continue", code=4)["error"]["code"] == "limit"
    repo.write("w.yaml", f"nodes: [{SCRIPT}, {FAN.replace('id: b,', 'id: b, max_parallel: 1,')}]")
    repo.verb("rebase")
    assert len(repo.choose("b", "continue")["agents"]) == 6
    assert ran_once(repo)


@pytest.mark.parametrize("answer", ["complete", "fail"])
def test_a_workers_answer_is_kept_too_and_the_run_can_be_aborted(repo, few_moves, answer):
    repo.start(f"nodes: [{{id: a, instruction: x, retries: 0, next: b, on_fail: b}}, {FAN}]")
    assert repo.answer(getattr(repo, answer)("a"), "abort")["action"] == "failed"
    assert repo.status()["steps"]["a"]["status"] == {"complete": "done", "fail": "failed"}[answer]


def test_the_moves_that_were_given_up_write_no_file(repo, few_moves):
    talk = "{id: b, type: interview, sections: [{id: q}], artifact: d.json, next: c}"
    repo.start(
        f"nodes: [{SCRIPT}, {talk}, {FAN.replace('id: b', 'id: c')}]".replace("d.json", "d.json, auto: {modes: auto}"),
        "--exec",
        "--mode",
        "auto",
    )
    assert ran_once(repo) and not (repo.root / "d.json").exists()


@pytest.mark.parametrize("file", ["log/d.json", "d" * 250])
def test_a_decision_file_that_cannot_be_written_fails_its_own_step(repo, file):
    gate = at(repo.start(f"nodes: [{SCRIPT}, {TALK.replace('FILE', file)}]", "--exec"), "b", "ask_gate")
    assert "cannot be written" in gate["prompt"] and ran_once(repo)


def test_an_error_of_the_system_fails_the_step_that_met_it(repo, monkeypatch):
    def answer(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ProjectFiles, "answer", answer)
    gate = at(repo.start(f"nodes: [{SCRIPT}, {{id: b, instruction: x, isolate: worktree}}]", "--exec"), "b")
    assert "No space left" in gate["prompt"] and ran_once(repo)


def test_a_log_that_cannot_be_written_does_not_cost_the_result(repo):
    repo.start(f"nodes: [{SCRIPT}, {{id: b, instruction: x}}]")
    repo.write(".maestro/local/logs", "in the way")
    at(repo.complete("a", "--exit-code", 0, "--stdout", "fine"), "b")


def test_trouble_in_a_batch_does_not_cost_the_results_before_it(repo, monkeypatch):
    def record(session, event, real=write.record):
        if event.step == "q[2]/w":
            raise Setup("trouble", "trouble")
        return real(session, event)

    repo.start(f"nodes: [{INNER}]")
    monkeypatch.setattr(write, "record", record)
    repo.verb("complete-batch", "--results", json.dumps([{"step": "q[1]/w"}, {"step": "q[2]/w"}]), code=3)
    assert repo.status()["steps"]["q[1]/w"]["status"] == "done"
