"""An agent's `check`: a script that judges its result."""

import pytest

from harness import at


def checked(check="{run: [lint]}", keys=""):
    return f"""
        nodes:
          - {{id: a, instruction: x, check: {check}, next: b, {keys}}}
          - {{id: b, instruction: x}}
    """


def judge(repo, exit_code=0, stdout=""):
    return repo.complete("a", "--exit-code", exit_code, "--stdout", stdout)


def test_a_check_is_served_as_a_script_after_the_result(repo):
    repo.start(checked('{run: [lint, "${steps.a.outputs.file}"], timeout: 7}'))
    action = at(repo.complete("a", file="x.py"), "a", "run_script")
    assert (action["argv"], action["timeout"], action["check"]) == (["lint", "x.py"], 7, True)
    assert repo.status()["steps"]["a"]["status"] == "running"
    at(judge(repo), "b")


@pytest.mark.parametrize(
    ("exit_code", "stdout"), [(1, "line 3 is wrong"), (0, '{"valid": false, "errors": ["line 3 is wrong"]}')]
)
def test_a_failed_check_sends_the_agent_back_with_the_report(repo, exit_code, stdout):
    repo.start(checked())
    repo.complete("a")
    assert "line 3 is wrong" in at(judge(repo, exit_code, stdout), "a", "run_agent")["prompt"]
    assert "line 3 is wrong" not in repo.ledger.read_text()
    assert repo.status()["steps"]["a"]["visits"] == 1


def test_a_report_is_not_passed_on_once_the_check_passes(repo):
    repo.start(checked())
    repo.complete("a")
    judge(repo, 1, "line 3 is wrong")
    repo.complete("a")
    assert "line 3" not in at(judge(repo), "b")["prompt"]


@pytest.mark.parametrize(("check", "attempts"), [("{run: [lint]}", 3), ("{run: [lint], attempts: 1}", 1)])
def test_a_step_out_of_attempts_fails_and_cannot_be_skipped(repo, check, attempts):
    action = repo.start(checked(check))
    for _ in range(attempts):
        at(action, "a", "run_agent")
        repo.complete("a")
        action = judge(repo, 1)
    assert [option["id"] for option in at(action, "a", "ask_gate")["options"]] == ["retry", "abort"]
    repo.choose("a", "skip", code=4)


def test_a_checked_step_is_not_offered_skip_when_the_agent_itself_fails(repo):
    repo.start(checked(keys="retries: 0"))
    assert [option["id"] for option in repo.fail("a")["options"]] == ["retry", "abort"]


def test_retry_at_the_gate_gives_the_check_all_its_attempts_again(repo):
    repo.start(checked("{run: [lint], attempts: 2}"))
    for _ in range(2):
        repo.complete("a")
        judge(repo, 1, "still wrong")
    assert "still wrong" in repo.choose("a", "retry")["prompt"]
    repo.complete("a")
    at(judge(repo, 1), "a", "run_agent")


def test_a_rejection_does_not_use_up_a_retry(repo):
    repo.start(checked())
    repo.complete("a")
    judge(repo, 1)
    at(repo.fail("a"), "a", "run_agent")


def test_the_last_report_follows_on_fail(repo):
    repo.start(checked("{run: [lint], attempts: 1}", "on_fail: b"))
    repo.complete("a", verdict="fine")
    assert "still wrong" in at(judge(repo, 1, "still wrong"), "b")["prompt"]
    assert repo.status()["steps"]["a"]["outputs"] == {}


def test_checks_run_in_order_and_all_again_after_a_rejection(repo):
    repo.start(checked("[{run: [one]}, {run: [two]}]"))
    assert repo.complete("a")["argv"] == ["one"]
    assert judge(repo)["argv"] == ["two"]
    at(judge(repo, 1), "a", "run_agent")
    assert repo.complete("a")["argv"] == ["one"]


def test_the_fields_of_passed_checks_win_over_the_agents(repo):
    repo.start(checked("[{run: [one]}, {run: [two]}]"))
    repo.complete("a", count=1, mine="kept")
    judge(repo, 0, '{"count": 2}')
    judge(repo, 0, 'log line\n{"extra": true}')
    assert repo.status()["steps"]["a"]["outputs"] == {"count": 2, "mine": "kept", "extra": True}


def test_nothing_of_a_rejected_round_stays_in_the_outputs(repo):
    repo.start(checked("[{run: [one]}, {run: [two]}]"))
    repo.complete("a", old=1)
    judge(repo, 0, '{"from_one": 1}')
    judge(repo, 0, '{"valid": false, "from_two": 1}')
    repo.complete("a", new=1)
    judge(repo)
    judge(repo)
    assert repo.status()["steps"]["a"]["outputs"] == {"new": 1}


def test_routes_read_the_checks_value_in_its_declared_type(repo):
    repo.start("""
        nodes:
          - id: a
            instruction: x
            outputs: {risky: boolean}
            check: {run: [scan]}
            routes: [{when: "${steps.a.outputs.risky}", to: review}, {to: end}]
          - {id: review, instruction: x}
    """)
    repo.complete("a", risky=False)
    at(judge(repo, 0, '{"risky": "yes"}'), "review")
    assert repo.status()["steps"]["a"]["outputs"] == {"risky": True}


def test_an_agent_cannot_answer_for_its_own_check(repo):
    repo.start(checked())
    repo.complete("a")
    repo.complete("a", valid=True, code=4)


def test_exec_runs_the_check(repo):
    repo.start(checked('{run: "test -f ok || { echo no ok file >&2; exit 1; }"}'))
    action = at(repo.complete("a", "--exec"), "a", "run_agent")
    assert action["ran"] == [{"step": "a", "exit_code": 1}]
    assert "no ok file" in action["prompt"]
    repo.write("ok", "")
    at(repo.complete("a", "--exec"), "b")


def test_a_check_judges_this_visits_outputs_not_the_last_laps(repo):
    repo.start("""
        nodes:
          - id: a
            instruction: x
            check: {run: [lint, "${steps.a.outputs.file}"]}
            routes: [{when: "${steps.a.visits} < 2", to: a}, {to: end}]
    """)
    repo.complete("a", file="old.py")
    judge(repo)
    assert repo.complete("a")["argv"] == ["lint", ""]
