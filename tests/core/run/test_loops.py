"""Loops: what a return resets, what stays readable, and the caps."""

import pytest

from harness import at, workers

# `probe` is a script, so its argv shows what is readable outside prompts.
REVIEW_LOOP = """
    nodes:
      - {id: setup, instruction: x, next: probe}
      - id: probe
        type: script
        run: [echo, "${steps.setup.outputs.v}", "${steps.build.outputs.v}", "${steps.review.outputs.v}",
              "${steps.fix.outputs.v}"]
        next: build
      - {id: build, instruction: "Was ${steps.build.outputs.v}.", next: review}
      - {id: review, instruction: x, routes: [{when: "${steps.review.outputs.v} == bad", to: fix}, {to: end}]}
      - {id: fix, instruction: x, next: probe}
"""


def second_lap(repo):
    repo.start(REVIEW_LOOP)
    repo.complete("setup", v="ready")
    repo.complete("probe", "--exit-code", 0)
    repo.complete("build", v="built")
    repo.complete("review", v="bad")
    return repo.complete("fix", v="fixed")


def statuses(repo):
    return {path: step["status"] for path, step in repo.status()["steps"].items()}


def test_a_return_resets_all_that_finished_since(repo):
    second_lap(repo)
    pending = dict.fromkeys(["build", "review", "fix"], "pending")
    assert statuses(repo) == {"setup": "done", "probe": "running", **pending}


def test_only_the_step_that_chose_and_those_after_it_stay_readable(repo):
    assert second_lap(repo)["argv"] == ["echo", "ready", "", "bad", "fixed"]


def test_a_prompt_reads_every_reset_result(repo):
    second_lap(repo)
    assert "Was built." in at(repo.complete("probe", "--exit-code", 0), "build")["prompt"]


def test_after_a_reset_no_step_has_chosen(repo):
    second_lap(repo)
    assert repo.verb("reset", "--step", "probe")["argv"] == ["echo", "ready", "", "", ""]


def test_the_second_test_can_route_on_the_fix(repo):
    repo.start("""
        nodes:
          - id: test
            instruction: x
            routes:
              - {when: "${steps.test.outputs.ok} and ${steps.fix.outputs.risky}", to: audit}
              - {when: "${steps.test.outputs.ok}", to: end}
              - {to: fix}
          - {id: fix, instruction: x, next: format}
          - {id: format, instruction: x, next: test}
          - {id: audit, instruction: x}
    """)
    repo.complete("test", ok=False)
    repo.complete("fix", risky=True)
    repo.complete("format")
    at(repo.complete("test", ok=True), "audit")


def test_a_bypassed_review_cannot_release_the_second_laps_work(repo):
    repo.start("""
        nodes:
          - {id: build, instruction: x, routes: [{when: "${steps.build.outputs.small}", to: verify}, {to: review}]}
          - {id: review, instruction: x, next: verify}
          - id: verify
            instruction: x
            routes:
              - {when: "${steps.verify.outputs.again}", to: build}
              - {when: "${steps.review.outputs.approved} or ${steps.review.status} == done", to: release}
              - {to: end}
          - {id: release, instruction: x}
    """)
    repo.complete("build", small=False)
    repo.complete("review", approved=True)
    repo.complete("verify", again=True)
    repo.complete("build", small=True)
    assert repo.complete("verify", again=False)["action"] == "done"


def test_only_the_latest_return_counts(repo):
    repo.start("""
        outputs: {fix: "${steps.fix.outputs.v:-gone}"}
        nodes:
          - id: test
            instruction: x
            routes: [{when: "${steps.test.outputs.to} == fix", to: fix},
                     {when: "${steps.test.outputs.to} == test", to: test}, {to: end}]
          - {id: fix, instruction: x, next: test}
    """)
    repo.complete("test", to="fix")
    repo.complete("fix", v="fixed")
    repo.complete("test", to="test")
    assert repo.complete("test", to="end")["outputs"] == {"fix": "gone"}


def test_on_fail_counts_as_choosing_a_way(repo):
    repo.start("""
        nodes:
          - {id: prepare, type: script, run: [echo, "${steps.test.outputs.exit_code}"], next: test}
          - {id: test, type: script, run: [test], on_fail: prepare}
    """)
    repo.complete("prepare", "--exit-code", 0)
    assert repo.complete("test", "--exit-code", 7)["argv"] == ["echo", "7"]


def test_a_return_inside_a_branch_does_not_disturb_the_outer_one(repo):
    repo.start("""
        nodes:
          - id: p
            type: parallel
            next: review
            branches:
              - id: x
                steps:
                  - {id: a, instruction: x, routes: [{when: "${steps.a.outputs.again}", to: a}, {to: probe}]}
                  - {id: probe, type: script, run: [echo, "${steps.review.outputs.v}"]}
          - {id: review, instruction: x, routes: [{when: "${steps.review.outputs.v} == bad", to: p}, {to: end}]}
    """)
    repo.complete("p[x]/a")
    repo.complete("p[x]/probe", "--exit-code", 0)
    repo.complete("review", v="bad")
    repo.complete("p[x]/a", again=True)
    assert repo.complete("p[x]/a")["argv"] == ["echo", "bad"]


def test_typed_text_stays_readable_until_the_gate_is_answered_again(repo):
    repo.start("""
        outputs: {wish: "${steps.g.outputs.wish:-gone}"}
        nodes:
          - {id: probe, type: script, run: [echo, "${steps.g.outputs.wish}", "${steps.g.outputs.choice}"],
             on_fail: probe, next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: revise, to: probe, input: wish}]}
    """)
    repo.complete("probe", "--exit-code", 0)
    assert repo.choose("g", "revise", "Shorter.")["argv"] == ["echo", "Shorter.", "revise"]
    assert repo.complete("probe", "--exit-code", 1)["argv"] == ["echo", "Shorter.", ""]
    assert repo.verb("reset", "--step", "probe")["argv"] == ["echo", "Shorter.", ""]
    repo.complete("probe", "--exit-code", 0)
    assert repo.choose("g", "ok")["outputs"] == {"wish": "gone"}


def test_a_reset_parallel_steps_branches_are_readable_in_prompts_only(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: "Saw ${steps.p.branches.x.outputs.v}.", next: probe}
          - {id: probe, type: script, run: [echo, "${steps.p.branches.x.outputs.v}"], next: p}
          - {id: p, type: parallel, branches: [{id: x, steps: [{id: r, instruction: x}]}], next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: again, to: a}]}
    """)
    repo.complete("a")
    repo.complete("probe", "--exit-code", 0)
    repo.complete("p[x]/r", v="finding")
    assert "Saw finding." in repo.choose("g", "again")["prompt"]
    assert repo.complete("a")["argv"] == ["echo", ""]
    assert statuses(repo)["p[x]/r"] == "pending"


# Caps


def spinner(keys="max_visits: 2", rest=""):
    return f"""
        nodes:
          - {{id: a, instruction: x, routes: [{{when: "${{steps.a.outputs.stop}}", to: end}}, {{to: a}}], {keys}}}
          {rest}
    """


def laps(repo, action, step="a"):
    """Complete the step for as long as it is served. Gives the count, and the action after it."""
    count = 0
    while workers(action) == [step]:
        count, action = count + 1, repo.complete(step)
    return count, action


@pytest.mark.parametrize(("keys", "cap"), [("", 10), ("max_visits: 1", 1), ("max_visits: 3", 3)])
def test_a_step_is_entered_as_often_as_its_cap_allows(repo, keys, cap):
    count, action = laps(repo, repo.start(spinner(keys)))
    assert (count, at(action, "a")["synthesized"]) == (cap, "exhausted")
    assert [option["id"] for option in action["options"]] == ["continue", "abort"]


@pytest.mark.parametrize(("target", "expected"), [("end", "done"), ("abort", "failed")])
def test_on_exhausted_may_end_the_run(repo, target, expected):
    assert laps(repo, repo.start(spinner(f"max_visits: 2, on_exhausted: {target}")))[1]["action"] == expected


def test_the_target_of_on_exhausted_reads_the_last_result(repo):
    repo.start(spinner("max_visits: 1, on_exhausted: b", '- {id: b, type: script, run: [x, "${steps.a.outputs.v}"]}'))
    assert repo.complete("a", v="last")["argv"] == ["x", "last"]


def test_continue_renews_the_cap_in_full_and_visits_keeps_counting(repo):
    laps(repo, repo.start(spinner()))
    assert laps(repo, repo.choose("a", "continue"))[0] == 2
    assert repo.status()["steps"]["a"]["visits"] == 4


def test_a_retry_is_not_an_entry(repo):
    repo.start(spinner("max_visits: 1"))
    at(repo.fail("a"), "a", "run_agent")
    repo.fail("a")
    at(repo.choose("a", "retry"), "a", "run_agent")
    assert repo.status()["steps"]["a"]["visits"] == 1


def test_continue_renews_only_the_cap_that_it_asked_about(repo):
    repo.start("""
        defaults: {max_visits: 1}
        nodes:
          - {id: a, instruction: x, next: b}
          - {id: b, instruction: x, routes: [{when: "${steps.b.outputs.stop}", to: end}, {to: a}]}
    """)
    repo.complete("a")
    repo.complete("b")
    repo.choose("a", "continue")
    assert at(repo.complete("a"), "b")["synthesized"] == "exhausted"
    at(repo.choose("b", "continue"), "b", "run_agent")


FRAGILE = "instruction: x, retries: 0"
BRANCHES = f"type: parallel, on_branch_fail: ask, for_each: [x], steps: [{{id: w, {FRAGILE}, on_fail: abort}}]"


@pytest.mark.parametrize("option", ["skip", "retry"])
@pytest.mark.parametrize(("keys", "worker"), [(FRAGILE, "b"), (BRANCHES + ", on_fail: a", "b[x]/w")])
def test_an_answer_about_a_failure_renews_no_cap(repo, keys, worker, option):
    capped = "{id: a, instruction: x, max_visits: 3, on_exhausted: end, next: b}"
    repo.start(f"nodes: [{capped}, {{id: b, {keys}, next: a}}]")
    for _ in range(3):
        repo.complete("a")
        action = repo.answer(repo.fail(worker), option)
        if option == "retry":
            action = repo.complete(worker)
    assert action["action"] == "done"


@pytest.mark.parametrize(("option", "redone"), [("accept", 0), ("redo", 1)])
def test_an_answer_about_a_missing_file_renews_no_cap(repo, option, redone):
    repo.start("""
        nodes:
          - {id: make, instruction: x, artifact: f.md, fresh: false, max_visits: 1, on_exhausted: abort, next: a}
          - {id: a, instruction: x, max_visits: 4, on_exhausted: end, next: a}
    """)
    repo.write("f.md", "text")
    repo.complete("make")
    repo.complete("a")
    (repo.root / "f.md").unlink()
    action = repo.answer(repo.verb("next"), option)
    repo.write("f.md", "text")
    while action["action"] != "done":
        action = repo.complete(action["step"])
    assert {name: step["visits"] for name, step in repo.status()["steps"].items()} == {"make": 1 + redone, "a": 4}


def test_an_answer_about_a_changed_file_renews_no_cap(repo):
    repo.write("f.md", "text")
    repo.start("""
        nodes:
          - {id: g, type: gate, options: [{id: ok, to: a, approves: f.md}]}
          - {id: a, instruction: x, max_visits: 2, on_exhausted: end, next: a}
    """)
    repo.choose("g", "ok")
    repo.write("f.md", "edited")
    repo.answer(repo.complete("a"), "accept")
    assert repo.complete("a")["action"] == "done"


def test_continue_after_a_rebase_that_raised_the_cap_keeps_to_the_new_one(repo):
    laps(repo, repo.start(spinner()))
    repo.write("w.yaml", spinner("max_visits: 3"))
    repo.verb("rebase")
    assert laps(repo, repo.choose("a", "continue"))[0] == 1


def revisions(top="", on_gate=""):
    return f"""
        {top}
        nodes:
          - {{id: a, instruction: x, max_visits: 1, next: g}}
          - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: end}}, {{id: again, to: a}}], {on_gate}}}
    """


def test_a_persons_choice_renews_the_caps_and_the_gates_default_one(repo):
    repo.start(revisions(top="defaults: {max_visits: 1}"))
    for _ in range(3):
        assert not repo.complete("a").get("synthesized")
        at(repo.choose("g", "again"), "a", "run_agent")


def test_a_cap_written_on_the_gate_is_renewed_only_by_continue(repo):
    repo.start(revisions(on_gate="max_visits: 2"))
    for _ in range(2):
        repo.complete("a")
        repo.choose("g", "again")
    assert at(repo.complete("a"), "g")["synthesized"] == "exhausted"
    assert not at(repo.choose("g", "continue"), "g").get("synthesized")


def test_a_choice_renews_nothing_outside_its_own_sequence(repo):
    repo.write("c.yaml", "nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end}]}]")
    repo.start("""
        nodes:
          - {id: sub, type: subworkflow, workflow: c.yaml, max_visits: 1, next: b}
          - {id: b, instruction: x, routes: [{when: "${steps.b.outputs.stop}", to: end}, {to: sub}]}
    """)
    repo.choose("sub/g", "ok")
    assert at(repo.complete("b"), "sub")["synthesized"] == "exhausted"


@pytest.mark.parametrize(
    ("container", "path"),
    [
        ("type: subworkflow, workflow: c.yaml", "box/a"),
        ("type: parallel, branches: [{id: x, steps: [{id: a, instruction: x, max_visits: 1}]}]", "box[x]/a"),
        ("type: parallel, for_each: [x], steps: [{id: a, instruction: x, max_visits: 1}]", "box[x]/a"),
    ],
)
def test_steps_in_a_container_start_afresh_on_each_entry(repo, container, path):
    repo.write("c.yaml", "nodes: [{id: a, instruction: x, max_visits: 1}]")
    routes = '[{when: "${steps.box.visits} < 3", to: box}, {to: end}]'
    count, action = laps(repo, repo.start(f"nodes: [{{id: box, {container}, routes: {routes}}}]"), path)
    assert (count, action["action"]) == (3, "done")
    assert repo.status()["steps"][path]["visits"] == 1


def test_caps_that_lead_to_each_other_end_at_a_person(repo):
    repo.start("""
        defaults: {max_visits: 1}
        nodes:
          - {id: a, instruction: x, next: b, on_exhausted: b}
          - {id: b, instruction: x, routes: [{when: "${steps.b.outputs.stop}", to: end}, {to: a}], on_exhausted: a}
    """)
    repo.complete("a")
    assert repo.complete("b")["synthesized"] == "exhausted"


def test_a_loop_that_serves_nothing_does_not_spin(repo):
    action = repo.start("""
        inputs: {model: string}
        nodes: [{id: a, instruction: x, model: "${inputs.model}", on_fail: a, max_visits: 1000000000}]
    """)
    assert action["synthesized"] == "exhausted"


def test_a_long_chain_of_automatic_moves_does_not_recurse(repo):
    node = "  - {{id: n{}, type: parallel, for_each: '${{inputs.l}}', steps: [{{id: a, instruction: x}}], next: {}}}\n"
    nodes = "".join(node.format(n, f"n{n + 1}" if n < 1100 else "end") for n in range(1101))
    assert repo.start("inputs: {l: {type: list, default: []}}\nnodes:\n" + nodes)["action"] == "done"


def test_a_later_return_does_not_revive_what_an_earlier_one_carried(repo):
    repo.start("""
        nodes:
          - id: a
            instruction: x
            routes: [{when: "${steps.mend.outputs.stale} == true", to: abort}, {to: b}]
          - {id: b, instruction: x, retries: 0, on_fail: mend, next: a}
          - {id: mend, instruction: x, next: b}
    """)
    repo.complete("a")
    repo.fail("b")
    repo.complete("mend", stale=True)
    repo.complete("b")
    at(repo.complete("a"), "b", "run_agent")
