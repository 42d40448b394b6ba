"""What a gate shows under its question."""

import re
import shutil

import pytest

from harness import at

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
        ("\nOne\r\n\r\n \nTests:\u2028 9 passed\n\n", ["One", "", "Tests:", " 9 passed"]),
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


APPROVING = """
nodes:
  - {id: write, instruction: x, next: g}
  - id: g
    type: gate
    options: [{id: yes, to: build, approves: PATH}, {id: again, to: write, input: why}]
  - {id: build, instruction: x, next: release}
  - {id: release, type: gate, options: [{id: yes, to: end}, {id: again, to: build}]}
"""
SINCE = "Files changed since you last looked:\n"


def first_look(repo, path="spec.md", **files):
    for name, text in (files or {"spec.md": "Title\n\nAC-1: Reject it\n"}).items():
        repo.write(name, text)
    repo.start(APPROVING.replace("PATH", path))
    assert "shows" not in at(repo.complete("write"), "g")


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_next_round_shows_what_is_new_in_the_file_and_only_once(repo, start, end):
    first_look(repo)
    repo.choose("g", "again")
    repo.verb("gate-input-record", "--step", "g", "--input", "Be lenient")
    repo.write("spec.md", f"{start}Title{end}{end}AC-1: Accept it{end}".encode())
    difference = "  spec.md: changed\n  @@ -2,2 +2,2 @@\n   \n  -AC-1: Reject it\n  +AC-1: Accept it"
    assert under_the_question(repo.complete("write")) == SINCE + difference
    repo.choose("g", "yes")
    assert "shows" not in at(repo.complete("build"), "release")


def test_a_late_change_to_an_approved_file_shows_at_the_hold_and_again_at_its_gate(repo):
    first_look(repo)
    repo.choose("g", "yes")
    repo.write("spec.md", "Title\n\nAC-1: Accept it\n")
    hold = repo.complete("build")
    assert hold["synthesized"] == "changed" and "  -AC-1: Reject it\n  +AC-1: Accept it" in hold["prompt"]
    assert repo.answer(hold, "review")["shows"] == hold["shows"]


def test_a_change_that_was_accepted_is_not_shown_again(repo):
    first_look(repo)
    repo.choose("g", "yes")
    repo.write("spec.md", "Other\n")
    assert "shows" not in at(repo.answer(repo.complete("build"), "accept"), "release")


def test_a_folder_shows_each_file_but_no_secret_and_nothing_from_outside(repo):
    files = {"d/gone": "Old\n", "d/same": "Same\n", "d/.env": "TOKEN=the-former-secret\n", "d/logo": b"\0one"}
    first_look(repo, "d/", **files)
    repo.choose("g", "again", "More")
    (repo.root / "d/gone").unlink()
    for name, text in {
        "d/new": "Key s3cr3t-0f-th3-t3am\n",
        "d/.env": "A=1\n",
        "d/logo": b"\0two",
        "../out": "Far",
    }.items():
        repo.write(name, text)
    (repo.root / "d/link").symlink_to(repo.root.parent / "out")
    lines = repo.verb("complete", "--step", "write", "--outputs", "{}", API_KEY="s3cr3t-0f-th3-t3am")["shows"][0][
        "lines"
    ]
    assert [line for line in lines if not line.startswith("@@")] == [
        *("d/.env: changed", "d/gone: gone", "-Old", "d/logo: changed", "d/new: new", "+Key [API_KEY]"),
    ]


def test_a_lost_copy_still_names_the_file_and_another_run_starts_clean(repo):
    first_look(repo)
    repo.choose("g", "again", "More")
    shutil.rmtree(repo.root / ".maestro/local/seen")
    repo.write("spec.md", "Other\n")
    assert under_the_question(repo.complete("write")) == SINCE + "  spec.md: changed, and its earlier text is not here"
    repo.verb("init", "--force")
    assert "shows" not in repo.complete("write")


def test_the_votes_so_far_are_shown_and_an_option_says_which_ways_count(repo):
    repo.git("init")
    repo.git("config", "user.email", "reviewer@example.com")
    options = "[{id: yes, to: end, quorum: 2}, {id: stop, to: abort, via: terminal}]"
    repo.start(f"nodes: [{{id: g, type: gate, options: {options}}}]")
    gate = repo.choose("g", "yes")
    assert "So far 1 of 2: reviewer@example.com (relayed)" in under_the_question(gate)
    assert [option.get("via") for option in gate["options"]] == [None, ["terminal"]]


def test_a_gate_with_nothing_new_loads_none_of_this(repo):
    first_look(repo)
    repo.choose("g", "yes")
    repo.complete("build")
    served = repo.process("next", "--slug", "s", PYTHONVERBOSE="1")
    assert served.json["step"] == "release" and "import 'maestroctl.core.run.gates'" in served.stderr
    assert not re.findall(r"import '(subprocess|\S*\.(?:showing|last_look|\w+_sections|votes))'", served.stderr)


def test_the_writes_gate_shows_only_the_files_that_it_asks_about(repo):
    repo.start("nodes: [{id: a, instruction: Do., writes: '*.bak'}]")
    repo.write("a.bak", "allowed\n" * 500)
    repo.write("z[1].py", "forbidden\n")
    gate = repo.fail("a")
    assert "+forbidden" in gate["prompt"] and "allowed" not in gate["prompt"]
    assert "Put back z[1].py," in gate["options"][1]["description"]
