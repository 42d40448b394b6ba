"""A script step: what is served, and what its result means."""

import pytest

from harness import at


def script(keys=""):
    return f"nodes: [{{id: t, type: script, run: [tool], {keys}}}]"


def report(repo, exit_code=0, stdout=""):
    return repo.complete("t", "--exit-code", exit_code, "--stdout", stdout)


def test_the_action_carries_the_command(repo):
    workflow = """
        inputs: {name: string}
        nodes: [{id: t, type: script, run: [tool, "${inputs.name}"], env: {WHO: "${inputs.name}"}, cwd: src}]
    """
    action = at(repo.start(workflow, "--input", "name=a b; c"), "t", "run_script")
    assert action["argv"] == ["tool", "a b; c"]
    assert (action["env"]["WHO"], action["cwd"], action["timeout"]) == ("a b; c", "src", 300)


def test_a_string_is_a_shell_command(repo):
    action = repo.start('nodes: [{id: t, type: script, run: "echo ${inputs.slug} | cat"}]')
    assert action["argv"] == ["sh", "-c", "echo s | cat"]


@pytest.mark.parametrize(
    ("stdout", "fields"),
    [
        ("", {}),
        ("plain text", {}),
        ('{"n": 1}', {"n": 1}),
        ('{\n  "n": 1\n}\n', {"n": 1}),
        ('working\n{"n": 1}\n\n', {"n": 1}),
        ('working\r\n{"n": 1}\r\n', {"n": 1}),
        ('{"n": 1}\n{"n": 2}', {"n": 2}),
        ('{"n": 1}\nfinished', {}),
        ('result: {"n": 1}', {}),
        ("[1, 2]", {}),
        ('{"exit_code": 9}', {}),
        ('{"valid": false}', {"valid": False}),
    ],
)
def test_outputs_are_the_exit_code_and_a_closing_json_object(repo, stdout, fields):
    repo.start(script())
    assert report(repo, 0, stdout)["action"] == "done"
    assert repo.status()["steps"]["t"]["outputs"] == {**fields, "exit_code": 0}


def test_a_failed_script_has_only_its_exit_code(repo):
    repo.start(script())
    assert report(repo, 3, '{"n": 1}')["synthesized"] == "fail"
    assert repo.status()["steps"]["t"]["outputs"] == {"exit_code": 3}


@pytest.mark.parametrize("exit_code", [0, 1])
def test_output_text_never_enters_the_ledger(repo, exit_code):
    repo.start(script())
    report(repo, exit_code, "password=hunter2")
    assert "hunter2" not in repo.ledger.read_text()


@pytest.mark.parametrize("stdout", ["", '{"count": null}', '{"count": "many"}'])
def test_a_wanting_declared_output_fails_the_script(repo, stdout):
    repo.start(script("outputs: {count: number}"))
    action = report(repo, 0, stdout)
    assert action["synthesized"] == "fail"
    assert "count" in action["prompt"]
    assert repo.status()["steps"]["t"]["outputs"] == {"exit_code": 0}


def test_a_scripts_outputs_are_cleaned(repo):
    repo.start(script("outputs: {count: number}"))
    report(repo, 0, '{"count": "3"}')
    assert repo.status()["steps"]["t"]["outputs"]["count"] == 3


def test_a_missing_artifact_fails_the_attempt(repo):
    first = repo.start(script("artifact: out.txt, retries: 1"))
    assert at(report(repo), "t", "run_script")["claim"] != first["claim"]
    assert "out.txt" in at(report(repo), "t", "ask_gate")["prompt"]


def test_a_script_may_leave_its_artifact_as_it_was(repo):
    repo.write("out.txt", "same")
    repo.start(script("artifact: out.txt"))
    assert report(repo)["action"] == "done"


def test_a_script_is_not_complete_without_an_exit_code(repo):
    repo.start(script())
    repo.complete("t", code=4)


def test_exec_goes_on_until_something_else_is_due(repo):
    workflow = """
        nodes:
          - {id: one, type: script, run: [echo, '{"n": 4}'], next: two}
          - {id: two, type: script, run: "exit 2", retries: 1, on_fail: fix}
          - {id: fix, instruction: "Got ${steps.one.outputs.n} and ${steps.two.outputs.exit_code}."}
    """
    action = at(repo.start(workflow, "--exec"), "fix")
    assert [(ran["step"], ran["exit_code"]) for ran in action["ran"]] == [("one", 0), ("two", 2), ("two", 2)]
    assert "Got 4 and 2." in action["prompt"]
