"""What a gate shows under its question."""

import pytest

REVIEW = """
nodes:
  - {id: review, instruction: x, next: g}
  - id: g
    type: gate
    prompt: Good?
    shows:
      Open findings: ${steps.review.outputs.findings}
      Cause: ${steps.review.outputs.cause}
    options: [{id: yes, to: end}]
"""


def under_the_question(action):
    return action["prompt"].partition("\n\n")[2]


@pytest.mark.parametrize(
    ("findings", "shown"),
    [
        ([{"title": "It\noverflows", "body": "Long"}, {"id": 2}], ["- It overflows", '- {"id": 2}']),
        ([["a", None], [], "b"], ["- a", "- b"]),
        ({"major": 0, "minor": 2}, ["major: 0", "minor: 2"]),
        ("One\r\n\r\nTests:\u2028 9 passed", ["One", "Tests:", " 9 passed"]),
        ([], ["none"]),
        ("", ["none"]),
        (0, ["0"]),
    ],
)
def test_a_value_is_shown_under_its_heading_and_a_missing_one_is_not(repo, findings, shown):
    repo.start(REVIEW)
    gate = repo.complete("review", findings=findings)
    assert gate["shows"] == [{"kind": "value", "title": "Open findings", "lines": shown}]
    assert gate["prompt"] == "Good?\n\nOpen findings:\n" + "\n".join(f"  {line}" for line in shown)


def test_a_long_value_crowds_out_no_other_and_the_reply_stays_within_what_hosts_pass_on(repo):
    repo.start(REVIEW)
    repo.complete("review", findings=[{"title": f"Über {n} " + "語" * n} for n in range(500)], cause="A typo")
    reply = repo.raw("next", "--slug", "s")
    findings, cause = reply.json["shows"]
    assert len(findings["lines"]) + findings["more"] == 500 and cause["lines"] == ["A typo"]
    assert f"(and {findings['more']} more)" in reply.json["prompt"] and len(reply.stdout.encode()) < 8000


def test_a_gate_with_nothing_to_show_is_only_its_question(repo):
    gate = repo.start("nodes: [{id: g, type: gate, prompt: Good?, options: [{id: yes, to: end}]}]")
    assert gate["prompt"] == "Good?" and "shows" not in gate
