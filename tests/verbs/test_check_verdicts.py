"""A check does not pass while its last word on `valid` was false."""

import pytest

from harness import at
from maestroctl.syntax import reply

FLOW = "nodes: [{id: a, instruction: x, check: {run: [cat, said]}}]"
NO, YES = '{"valid": false}', '{"valid": true}'


@pytest.mark.parametrize("is_observed", [True, False])
@pytest.mark.parametrize(
    ("said", "passes"),
    [
        ('checking\n{\n "valid": false\n}\n', False),
        (f"{NO}\ndone checking\n", False),
        (f'{YES}\n[12:00] result: \x1b[1m{{"valid": "no"}}\x1b[m\n{{"files": 3}}', False),
        ('open { and [\n{\n"valid": false, "why":\n{"a": "}"}\n}\nclosed }', False),
        (f"{NO}\nagain\n{YES}\ndone", True),
        (f'log\n{{"cases": [\n{NO}\n]}}\ndone', True),
        (f"a test that expects {NO} has passed", True),
    ],
)
def test_the_last_word_decides(repo, said, passes, is_observed):
    repo.start(FLOW)
    repo.write("said", said.encode())
    action = repo.complete("a", *(["--exec"] if is_observed else []))
    if not is_observed:
        result = ("--step", "a", "--claim", action["claim"], "--exit-code", "0", "--stdout", said)
        repo.verb("complete", *result)
        action = repo.verb("complete", *result)  # which may be sent again
    assert action["action"] == ("done" if passes else "run_agent")


def test_a_long_log_does_not_bury_a_rejection(repo):
    repo.start(FLOW)
    repo.write("said", f"{NO}\n".encode() + b"cleaning up\n" * 100_000)
    assert "valid: false" in at(repo.complete("a", "--exec"), "a")["prompt"]


@pytest.mark.parametrize(
    ("stdout", "fields"),
    [
        ('log {\n  {\n  "a": {\n "b": "{"}\n  }\n', {"a": {"b": "{"}}),
        ('{"a": 1}\n{\n"a": 2\n}', {"a": 2}),
        ('expected {\n"a": 1\n}', {}),
        ('{\n"a": 1\n}\ndone', {}),
    ],
)
def test_an_object_of_many_lines_may_end_a_log(stdout, fields):
    assert reply.script_fields(stdout) == (fields, None)
