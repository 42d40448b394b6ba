"""`explain` and `log`."""

import json

import pytest

from maestroctl.verbs.session import write

LOOP = """
    nodes:
      - {id: build, instruction: x, max_visits: 2, next: review}
      - id: review
        instruction: x
        routes:
          - {when: "${steps.review.outputs.score} < 5", to: build}
          - {when: "${steps.review.outputs.risky} == true", to: audit}
          - {to: approval}
      - {id: audit, instruction: x, next: report}
      - {id: report, instruction: x, next: approval}
      - {id: approval, type: gate, options: [{id: ok, to: end}, {id: redo, to: build}, {id: stop, to: abort}]}
"""


def explained(repo, *flags):
    return repo.raw("explain", "--slug", "s", *flags).stdout


def lap(repo, **outputs):
    repo.complete("build")
    return repo.complete("review", **outputs)


def test_names_the_route_its_values_and_what_was_reset(repo):
    repo.start(LOOP)
    lap(repo, score=3)
    (step,) = repo.verb("explain", "--json")["steps"]
    assert (step["step"], step["status"], step["visits"], step["max_visits"]) == ("build", "running", 2, 2)
    assert [reason["text"] for reason in step["why"]] == [
        "the run came to `build`: route 1 of `review` matched, `${steps.review.outputs.score} < 5` "
        "(steps.review.outputs.score is 3)",
        "going back to `build` reset `review`",
    ]
    assert step["why"][0]["move"]["values"] == {"steps.review.outputs.score": "3"}


def test_names_the_cap_and_who_lifted_it(repo):
    repo.start(LOOP)
    lap(repo, score=3)
    lap(repo, score=4)
    assert "score is 4" in explained(repo) and "has used all its visits (`max_visits` is 2)" in explained(repo)
    repo.choose("build", "continue")
    assert "a person chose `continue` at the `exhausted` gate of `build`" in explained(repo)


def test_says_who_reset_a_step(repo):
    repo.start(LOOP)
    lap(repo, score=9)
    repo.choose("approval", "redo")
    assert "reset on the way back to `build`: a person chose `redo` at `approval`" in explained(
        repo, "--step", "review"
    )
    lap(repo, score=9)
    repo.verb("reset", "--step", "build")
    assert "back to `build`: a person reset the run to `build`" in explained(repo, "--step", "review")


def test_says_why_a_step_did_not_run(repo):
    repo.start(LOOP)
    assert "has not come to it" in explained(repo, "--step", "report")
    lap(repo, score=9)
    assert "risky is missing, steps.review.outputs.score is 9), so the run went to `approval`" in explained(
        repo, "--step", "report"
    )


def test_tells_of_retries_failures_and_the_end(repo):
    repo.start(LOOP)
    repo.fail("build", "no disk")
    repo.fail("build", "no \x1b[2Jnetwork")
    text = explained(repo)
    assert "tried again: no disk" in text and "the `fail` gate asks a person about `build`: no \\x1b[2Jnetwork" in text
    repo.choose("build", "abort")
    assert "s: failed\na person aborted the run" in explained(repo)


def test_follows_a_rename_and_outlives_an_edit(repo):
    repo.start(LOOP)
    lap(repo, score=3)
    repo.write("w.yaml", LOOP.replace("build", "make").replace("< 5", "< 7"))
    assert "< 5" in explained(repo)
    repo.verb("rebase", "--map", "build=make")
    assert "make: running, visit 2" in explained(repo) and "< 5" in explained(repo)


def test_goes_through_containers(repo):
    repo.write("child.yaml", "nodes: [{id: x, instruction: x, retries: 0, on_fail: abort}]")
    repo.start("""
        nodes:
          - {id: a, instruction: x, next: p}
          - id: p
            type: parallel
            on_branch_fail: ask
            branches: [{id: one, steps: [{id: sub, type: subworkflow, workflow: child.yaml, on_fail: abort}]}]
    """)
    assert "has not come to it" in explained(repo, "--step", "p[one]/sub/x")
    repo.complete("a")
    assert "the run came to `p`: `a` finished" in explained(repo)
    repo.fail("p[one]/sub/x", "no luck")
    assert "p[one]: failed" in explained(repo) and "no luck" in explained(repo)


def test_tells_of_a_changed_file(repo):
    repo.write("plan.md", "one")
    repo.start("nodes: [{id: g, type: gate, options: [{id: ok, to: b, approves: plan.md}]}, {id: b, instruction: x}]")
    repo.choose("g", "ok")
    repo.write("plan.md", "two")
    assert "plan.md changed after `g` approved it" in explained(repo)


def test_an_unknown_step_is_refused(repo):
    repo.start(LOOP)
    assert "`build`" in repo.verb("explain", "--step", "biuld", code=4)["error"]["message"]


@pytest.fixture
def timed(repo, monkeypatch):
    moments = iter(["09:00:00", "09:01:30", "09:02:00", "09:02:05", "09:02:10", "11:02:10"])
    monkeypatch.setattr(write, "now", lambda: f"2026-01-01T{next(moments)}Z")
    repo.start(LOOP)
    repo.fail("build")
    repo.complete("build", "--telemetry", json.dumps({"cost_usd": 0.1, "input_tokens": 1000, "output_tokens": 50}))
    repo.verb("note", "--text", "Mind\x07 the API")
    repo.complete("review", "--telemetry", json.dumps({"cost_usd": 0.2, "input_tokens": "many"}), score=9)
    repo.choose("approval", "ok")
    return repo


def test_log_gives_durations_and_cost(timed):
    log = timed.verb("log", "--json")
    assert [(row["event"], row["step"], row["seconds"]) for row in log["events"]] == [
        ("started", None, None),
        ("failed", "build", 90),
        ("completed", "build", 30),
        ("noted", None, None),
        ("completed", "review", 10),
        ("chose", "approval", 7200),
    ]
    assert (log["seconds"], log["totals"]) == (7330, {"cost_usd": 0.3, "input_tokens": 1000, "output_tokens": 50})


def test_log_gives_the_outputs_of_each_event_even_after_a_reset(repo):
    repo.start("nodes: [{id: a, instruction: x, outputs: {text: string}, next: b}, {id: b, instruction: y}]")
    repo.complete("a", text="long " * 30_000)
    repo.verb("reset", "--step", "a")
    repo.complete("a", text="short")
    log = repo.verb("log", "--json", "--outputs")
    assert [row["outputs"] for row in log["events"]] == [{}, {"text": "long " * 30_000}, {}, {"text": "short"}]
    assert log["dir"] == repo.status()["dir"] == ".maestro/runs/s"


def test_log_for_people(timed):
    text = timed.raw("log", "--slug", "s").stdout
    assert "1m 30s" in text and "$0.10, 1,050 tokens" in text and "Mind\\x07 the API" in text
    assert text.endswith("6 events, 2h 02m, $0.30, 1,050 tokens (as reported)\n")


def test_tells_of_a_branch_that_a_reset_started_afresh(repo):
    items = "[{id: a}, {id: b, depends_on: [a]}]"
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: {items}, steps: [{{id: t, instruction: x}}]}}]")
    repo.complete("p[a]/t")
    repo.complete("p[b]/t")
    repo.verb("reset", "--step", "p[a]/t")
    assert "`p[b]` starts afresh, since the run was reset into `p[a]`" in explained(repo, "--step", "p[b]/t")
    repo.verb("explain", "--step", "p[zz]/t", code=4)


def test_the_log_names_the_files_that_a_person_accepted(repo):
    test_tells_of_a_changed_file(repo)
    repo.choose("g", "accept")
    assert "`accept` at the `changed` gate of `g`, with plan.md (sha256:" in repo.raw("log", "--slug", "s").stdout


def test_an_account_follows_its_step_through_a_swap_in_every_branch(repo):
    steps = "[{id: FIRST, instruction: x, next: SECOND}, {id: SECOND, instruction: y}]"
    workflow = f"nodes: [{{id: p, type: parallel, for_each: [x], steps: {steps}}}]"
    repo.start(workflow.replace("FIRST", "a").replace("SECOND", "b"))
    repo.complete("p[x]/a")
    repo.write("w.yaml", workflow.replace("FIRST", "b").replace("SECOND", "a"))
    repo.verb("rebase", "--map", "p/a=p/b", "--map", "p/b=p/a")
    (active,) = repo.verb("explain", "--json")["steps"]
    assert active["step"] == "p[x]/a" and [reason["seq"] for reason in active["why"]] == [2]
