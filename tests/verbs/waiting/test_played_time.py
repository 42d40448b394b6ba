"""The clock of `test`, and its visit counts."""

import textwrap

import pytest

RELEASE = """
    nodes:
      - {id: build, instruction: Build., retries: 2, retry_delay: 1m, next: ci}
      - id: ci
        type: wait
        until: {run: [ci-status, main]}
        outputs: {green: boolean, url: string}
        timeout: 1h
        routes: [{when: "${steps.ci.outputs.green} == true", to: approval}, {to: build}]
      - {id: approval, type: gate, timeout: 2d, on_timeout: remind, options: [{id: ok, to: soak, quorum: 2}]}
      - {id: remind, instruction: Remind., max_visits: 2, on_exhausted: abort, next: approval}
      - {id: soak, type: wait, for: 10m}
"""
GREEN = "ci: {outputs: {green: true}}"
RACE = """
    nodes:
      - id: p
        type: parallel
        join: any
        branches:
          - {id: a, steps: [{id: w, instruction: x}]}
          - {id: b, steps: [{id: w, type: wait, for: 1h}]}
          - {id: c, steps: [{id: w, type: wait, runs: [one, two]}]}
    outputs: {a: "${steps.p.branches.a.status}", ok: "${steps.p.branches.c.outputs.all_done:-}"}
"""


def play(repo, workflow, answers, expect):
    repo.write("w.yaml", workflow)
    case = f"workflow: w.yaml\ncases:\n  - name: it\n    answers: {{{answers}}}\n    expect: {{{expect}}}\n"
    repo.write("w.test.yaml", textwrap.dedent(case))
    return repo.raw("test", "w.test.yaml")


@pytest.mark.parametrize(
    ("workflow", "answers", "expect"),
    [
        (RELEASE, f"{GREEN}, approval: {{option: ok}}", "elapsed: 10m, visits: {remind: 0}, prompts: {ci: ci-status}"),
        (RELEASE, f"build: [{{fail: x}}, {{fail: x}}, {{}}], {GREEN}, approval: {{option: ok}}", "elapsed: 13m"),
        (RELEASE, GREEN, "status: failed, elapsed: 6d, visits: {approval: 3, remind: 2}"),
        (RELEASE, f"{GREEN}, approval: {{option: ok, who: one@example.com}}", "status: failed, elapsed: 6d"),
        (RELEASE, f"{GREEN}, approval: [{{option: ok, after: 3d}}, {{option: ok, after: 1h}}]", "elapsed: 2d1h10m"),
        (RELEASE, "ci: {outputs: {green: true}, after: 2h}", "status: running, elapsed: 1h, path: [build, ci]"),
        (RACE, "'p[a]/w': {after: 59m}", "elapsed: 59m, outputs: {a: done}"),
        (RACE, "'p[a]/w': {after: 61m}", "elapsed: 1h, outputs: {a: cancelled}"),
        (
            RACE,
            "'p[a]/w': {after: 9m}, 'p[c]/w': {after: 5m, outputs: {statuses: {two: failed}}}",
            "outputs: {ok: false}",
        ),
        ("nodes: [{id: w, type: wait, signal: go}]", "", "status: running"),
        (RACE.replace("instruction: x", "type: wait, signal: a").replace("for: 1h", "signal: b"), "'p[b]/w': {}", ""),
    ],
)
def test_the_clock_jumps_to_what_comes_next(repo, workflow, answers, expect):
    outcome = play(repo, workflow, answers, expect)
    assert outcome.code == 0, outcome.stdout


@pytest.mark.parametrize(
    ("workflow", "answers", "expect", "message"),
    [
        (RELEASE, GREEN, "status: failed, visits: {remind: 1}", "`remind` was entered 2 times, and not 1"),
        (RELEASE, GREEN, "status: failed, visits: {soak: 1}", "`soak` was entered 0 times, and not 1"),
        (RELEASE, GREEN, "visits: {remnd: 0}", "there is no step `remnd`"),
        (RELEASE, GREEN, "status: failed, elapsed: 2d", "the clock has moved by 6d, and not by 2d"),
        (RELEASE, "ci: {}", "", "needs an answer with the output `green`"),
        (RELEASE, "soak: {after: 1m}", "", "only waits for time"),
        ("nodes: [{id: w, type: wait, signal: go}]", "", "", "it waits at the wait `w`, which has no answer"),
    ],
)
def test_a_wrong_case_fails_and_says_why(repo, workflow, answers, expect, message):
    outcome = play(repo, workflow, answers, expect)
    assert (outcome.code != 0, message in outcome.stdout) == (True, True), outcome.stdout
