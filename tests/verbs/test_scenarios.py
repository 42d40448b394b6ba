"""`test`."""

import json
import textwrap
from xml.etree import ElementTree

import pytest

from harness import shipped

REVIEW = """
    inputs: {ticket: {required: true}}
    nodes:
      - {id: build, instruction: "Build ${inputs.ticket}.", outputs: [summary], artifact: out.md, next: review}
      - id: review
        instruction: Review ${steps.build.outputs.summary}.
        outputs: [blocking]
        routes: [{when: "${steps.review.outputs.blocking} == true", to: build}, {to: approval}]
      - id: approval
        type: gate
        options:
          - {id: approve, to: end, approves: out.md}
          - {id: revise, to: build, input: why}
          - {id: later, pause: true}
    outputs: {summary: "${steps.build.outputs.summary}"}
"""
PASSES = "review: {outputs: {blocking: false}}"
NESTED = """
    nodes:
      - {id: sub, type: subworkflow, workflow: child.yaml, next: p}
      - id: p
        type: parallel
        for_each: [b, a]
        steps: [{id: one, instruction: "Do ${item}.", retries: 0, next: two}, {id: two, type: script, run: [rm, x]}]
        next: z
      - {id: z, instruction: x}
"""


def write(repo, cases, workflow=REVIEW):
    repo.write("child.yaml", "nodes: [{id: x, instruction: x, next: y}, {id: y, instruction: y}]")
    repo.write("w.yaml", workflow)
    repo.write("w.test.yaml", "workflow: w.yaml\ncases:\n" + textwrap.dedent(cases).strip("\n"))


def play(repo, answers="", expect="", *flags, workflow=REVIEW):
    inputs = "{ticket: T-1}" if "ticket" in workflow else "{}"
    write(repo, f"- name: it\n  inputs: {inputs}\n  answers: {{{answers}}}\n  expect: {{{expect}}}", workflow)
    return repo.raw("test", "w.test.yaml", *flags)


def test_the_shipped_workflows_are_strictly_valid_and_wholly_tested(repo):
    assert repo.raw("validate", "--strict", *shipped("workflows")).code == 0
    report = repo.call("test", *shipped("workflows"), "--require-coverage", "--json")
    tested = {case["file"].rpartition("/")[2].replace(".test", "") for case in report["cases"]}
    assert tested == {path.name for path in shipped("workflows/*.yaml") if ".test." not in path.name}


@pytest.mark.parametrize(
    ("answers", "expect"),
    [
        (
            "review: [{outputs: {blocking: true}}, {outputs: {blocking: false}}], approval: [{option: approve}]",
            "status: done, path: [build, review, build, review, approval], prompts: {build: [T-1]}",
        ),
        (f"{PASSES}, approval: {{option: approve}}", "outputs: {summary: <build.summary>}"),
        (f"{PASSES}, approval: [{{option: revise, input: Shorter}}, {{option: approve}}]", "prompts: {build: Shorter}"),
        (f"{PASSES}, approval: {{option: later}}", "status: paused"),
        (PASSES, "status: running, path: [build, review, approval]"),
        (f"build: [{{fail: no disk}}, {{}}], {PASSES}", "status: running, prompts: {build: no disk}"),
        ("build: [{fail: true}, {option: abort}]", "status: failed, path: [build], reason: aborted"),
        (f"build: [{{fail: true}}, {{option: skip}}], {PASSES}, approval: {{option: approve}}", ""),
    ],
)
def test_a_case_passes(repo, answers, expect):
    outcome = play(repo, answers, expect)
    assert outcome.code == 0 and "ok: 1 passed" in outcome.stdout, outcome.stdout


@pytest.mark.parametrize(
    ("answers", "expect", "said"),
    [
        (PASSES, "", "the run is running, and done was expected"),
        (PASSES, "path: [build, review, approval]", "it waits at the gate `approval`"),
        (PASSES, "path: [review]", "at the start the run went to `build`, and `review` was expected"),
        (PASSES, "path: [build, review]", "went to `approval`, and no further step was expected"),
        (PASSES, "path: [build, review, approval, build]", "after `approval` the run went no further"),
        (PASSES, "status: running, prompts: {build: [T-1, T-2]}", 'the last prompt of `build` lacks "T-2"'),
        ("build: {fail: x}", "status: running, prompts: {review: x}", "`review` never ran"),
        ("build: [{fail: x}, {option: abort}]", "", "the run is failed, and done was expected"),
        ("build: [{fail: x}, {option: abort}]", "reason: y-z", 'reason lacks "y-z"'),
        (f"{PASSES}, approval: {{option: approve}}", "outputs: {summary: x}", 'is "<build.summary>", not "x"'),
        ("", "", "`review` needs an answer with the output `blocking`"),
        ("review: {outputs: {blocking: maybe}}", "", "must be true or false"),
        (f"{PASSES}, approval: {{option: revise}}", "", "the run never ends"),
    ],
)
def test_a_case_fails(repo, answers, expect, said):
    outcome = play(repo, answers, expect)
    assert outcome.code == 1 and said in outcome.stdout, outcome.stdout


def test_a_wrong_path_is_shown_with_its_place_and_its_cause(repo):
    assert play(repo, PASSES, "path: [build, review, build]").stdout.splitlines()[:5] == [
        "FAILED it",
        "  w.test.yaml:6:34: after `review` the run went to `approval`, and `build` was expected",
        "    why:      `review` took its last route, since no condition held (steps.review.outputs.blocking is false)",
        "    expected: build -> review -> build",
        "    actual:   build -> review -> approval",
    ]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("sub, p, z", 0),
        ("sub/x, sub/y, p, z", 0),
        ("sub, sub/x, sub/y, p, 'p[b]/one', 'p[a]/one', 'p[b]/two', 'p[a]/two', z", 0),
        ("sub, 'p[a]/one', 'p[a]/two', 'p[b]/one', 'p[b]/two', z", 0),
        ("sub, 'p[a]/two', 'p[a]/one', 'p[b]/one', 'p[b]/two', z", 1),
        ("sub, 'p[a]/one', 'p[a]/two', z", 1),
        ("sub/x, p, z", 1),
        ("p, z", 1),
    ],
)
def test_a_path_may_name_containers_or_their_steps_and_branches_may_interleave(repo, path, code):
    assert play(repo, "", f"path: [{path}]", workflow=NESTED).code == code


def test_an_items_own_answers_win_over_those_for_every_item(repo):
    answers = "p/one: [{fail: x}, {option: retry}, {}], 'p[a]/one': {}, p/two: [{exit_code: 0}]"
    assert play(repo, answers, "prompts: {'p[b]/one': failed, p/two: rm x}", workflow=NESTED).code == 0
    assert play(repo, answers, "prompts: {p/one: failed}", workflow=NESTED).code == 1


def test_rewriting_an_approved_file_raises_the_changed_gate(repo):
    workflow = """
        nodes:
          - {id: g, type: gate, options: [{id: ok, to: edit, approves: plan.md}]}
          - {id: edit, instruction: x, artifact: plan.md}
    """
    assert "the `changed` gate of `g`" in play(repo, "g: {option: ok}", workflow=workflow).stdout
    assert play(repo, "g: [{option: ok}, {option: accept}]", workflow=workflow).code == 0


def test_a_test_may_bring_its_own_config(repo):
    repo.write("maestro.config.yaml", "tool: theirs")
    repo.write("w.yaml", "nodes: [{id: a, type: script, run: ['${config.tool}']}]")
    repo.write("w.test.yaml", "workflow: w\nconfig: {tool: ours}\ncases: [{name: x, expect: {prompts: {a: ours}}}]")
    assert repo.raw("test", "w.yaml").code == 0


def test_nothing_is_run_or_written(repo):
    write(repo, "- name: it", "nodes: [{id: a, type: script, run: touch ran, artifact: made}]")
    before = sorted(repo.root.rglob("*"))
    assert repo.raw("test", ".").code == 0
    assert sorted(repo.root.rglob("*")) == before


def test_coverage_is_reported_and_can_be_required(repo):
    answers = f"{PASSES}, approval: {{option: approve}}"
    assert play(repo, answers).stdout.splitlines() == [
        "w.yaml:7:14: no case takes route 1 of `review`, to `build`",
        "w.yaml:12:9: no case takes the option `revise` of `approval`",
        "w.yaml:13:9: no case takes the option `later` of `approval`",
        "",
        "ok: 1 passed; 2 of 5 routes and options taken",
    ]
    assert play(repo, answers, "", "--require-coverage").code == 1


def test_coverage_adds_up_over_files_and_asks_for_no_dead_route(repo):
    tests = [{"when": "${steps.a.outputs.v} == " + word, "to": "end"} for word in ("true", "false")]
    routes = json.dumps([*tests, {"to": "abort"}])
    repo.write("flows/child.yaml", f"nodes: [{{id: a, instruction: x, outputs: [v], routes: {routes}}}]")
    repo.write("flows/top.yaml", "nodes: [{id: s, type: subworkflow, workflow: child.yaml}]")
    repo.write("flows/top.test.yaml", "workflow: top.yaml\ncases: [{name: t, answers: {s/a: {outputs: {v: true}}}}]")
    assert repo.raw("test", "flows", "--require-coverage").code == 1
    repo.write("flows/child.test.yaml", "workflow: child.yaml\ncases: [{name: f, answers: {a: {outputs: {v: no}}}}]")
    assert repo.raw("test", "flows", "--require-coverage").code == 0
    repo.write("flows/untested.yaml", "nodes: [{id: g, type: gate, options: [{id: ok, to: end}]}]")
    assert "untested.yaml:1:39: no case takes" in repo.raw("test", "flows", "--require-coverage").stdout


def test_junit(repo):
    cases = [{"name": '<a & "b">\x1b', "expect": {"status": "failed"}}, {"name": "fine"}]
    repo.write("w.yaml", "nodes: [{id: a, instruction: x}]")
    repo.write("w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": cases}))
    repo.write("x.test.yaml", "cases: 1")
    outcome = repo.raw("test", ".", "--junit", "out/report.xml")
    root = ElementTree.parse(repo.root / "out/report.xml").getroot()
    assert (outcome.code, root.get("tests"), root.get("failures"), root.get("errors")) == (1, "3", "1", "1")
    assert [(case.get("name"), len(case)) for case in root[0]] == [('<a & "b">\\x1b', 1), ("fine", 0)]
    assert "\x1b" not in outcome.stdout


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("{name: a, expects: {}}", "3:13: error: this case has no key `expects`; did you mean `expect`?"),
        ("{inputs: {}}", "3:3: error: this case needs `name`"),
        ("{name: a}\n- {name: a}", "4:10: error: another case is already called `a`"),
        ("{name: a, inputs: {tiket: x}}", "3:22: error: the workflow has no input `tiket`; did you mean `ticket`?"),
        ("{name: a}", "3:3: a value is required for the input `ticket`"),
        ("{name: a, answers: {biuld: {}}}", "3:23: error: there is no step `biuld`; did you mean `build`?"),
        ("{name: a, answers: {build/x: {}}}", "3:23: error: there is no step `build/x`"),
        ("{name: a, answers: {'build[x]': {}}}", "3:23: error: `build` has no branch `x`"),
        ("{name: a, answers: {build: []}}", "3:30: error: `build` must not be empty"),
        ("{name: a, answers: {build: {outputs: {sumary: x}}}}", "3:31: error: `build` has no output `sumary`"),
        ("{name: a, answers: {build: {exit_code: 1}}}", "3:31: error: `build` is an agent with no `check`"),
        ("{name: a, answers: {build: {fail: x, outputs: {}}}}", "3:40: error: an answer with `fail` has no `outputs`"),
        ("{name: a, answers: {build: {fail: [x]}}}", "3:31: error: `fail` must be a reason, or true"),
        ("{name: a, answers: {approval: {option: aprove}}}", "3:34: error: `approval` has no option `aprove`"),
        ("{name: a, answers: {approval: {outputs: {}}}}", "3:33: error: this answer for `approval` needs `option`"),
        ("{name: a, expect: {status: passed}}", "3:30: error: `status` cannot be `passed`"),
        ("{name: a, expect: {path: [build, end]}}", "3:36: error: there is no step `end`"),
        ("{name: a, expect: {prompts: {bild: x}}}", "3:32: error: there is no step `bild`"),
        ("{name: a, expect: {outputs: {x: 1}}}", "3:32: error: the workflow has no output `x`"),
        ("{name: a", "3:3: error: "),
    ],
)
def test_a_malformed_file_gets_an_error_with_its_position(repo, case, said):
    write(repo, f"- {case}")
    outcome = repo.raw("test", "w.test.yaml")
    assert outcome.code == 1 and f"w.test.yaml:{said}" in outcome.stdout, outcome.stdout


def test_a_broken_or_missing_workflow_is_an_error(repo):
    write(repo, "- name: it", "nodes: [{id: a, instruction: x, next: b}]")
    assert "w.yaml:1:39: error: there is no node `b`" in repo.raw("test", "w.yaml").stdout
    (repo.root / "w.yaml").unlink()
    assert "w.test.yaml:1:11: error: there is no workflow `w.yaml`" in repo.raw("test", ".").stdout


@pytest.mark.parametrize("paths", [[], ["child.yaml"], ["absent.test.yaml"]])
def test_no_test_is_no_pass(repo, paths):
    write(repo, "- name: it")
    assert repo.call("test", *paths, "--json", code=1)["passed"] == 0


INTERVIEWS = """
    nodes:
      - {id: plan, instruction: x, artifact: q.json, next: i}
      - id: i
        type: interview
        questions_artifact: q.json
        auto: {}
        routes: [{when: "${steps.i.outputs.all_accepted} == false", to: plan}, {to: g}]
      - {id: g, type: gate, prompt: "${steps.i.outputs.summary}", auto: {option: ok}, options: [{id: ok, to: end}]}
"""


@pytest.mark.parametrize(
    ("answers", "expect", "said"),
    [
        ("g: {option: ok}", "path: [plan, i, g]", "1 passed"),
        ("plan: {queue: {questions: [db]}}", "", "it waits at the interview `i`"),
        ("plan: {queue: {questions: [db]}}, i: {}, g: {option: ok}", "prompts: {g: <db.proposal>}", "1 passed"),
        (
            "plan: {queue: {questions: [db]}}, i: {responses: {db: {answer: Mine}}}, g: {option: ok}",
            "path: [plan, i, plan, i, g], prompts: {g: Mine, i: <db.question>}",
            "1 passed",
        ),
        ("plan: {queue: {questions: [db]}}, i: {responses: {bd: accept}}", "", 'no open question "bd"'),
        ("plan: {queue: {questions: 3}}", "", "`questions` must be a list"),
        ("i: {outputs: {}}", "", "an answer for the interview `i` has no `outputs`"),
        ("plan: {responses: {}}", "", "an answer for the agent `plan` has no `responses`"),
    ],
)
def test_interviews(repo, answers, expect, said):
    assert said in play(repo, answers, expect, workflow=INTERVIEWS).stdout


def test_a_case_may_set_the_mode_and_autopilots_choices_count_as_taken(repo):
    write(repo, "- {name: it, mode: auto, answers: {plan: {queue: {questions: [db]}}}}", INTERVIEWS)
    assert repo.raw("test", "w.yaml", "--require-coverage").code == 0


ROUTED = """nodes:
  - {id: a, instruction: x, check: {run: [c]}, routes: [{when: "${steps.a.outputs.blocking}", to: abort}, {to: end}]}"""


@pytest.mark.parametrize(
    ("workflow", "answers", "said"),
    [
        (NESTED, "'p[aa]/two': {exit_code: 1}", "there was no item `p[aa]`; did you mean `p[a]`?"),
        (NESTED, "p/two: {exit_code: 1}, 'p[a]/two': {option: abort}, 'p[b]/two': {}", "the run is failed"),
        (ROUTED, "a: {outputs: {blokcing: true}}", "nothing routes on `blokcing`; did you mean `blocking`?"),
        (ROUTED, "a: {outputs: {valid: false}}", "its check reported `valid: false`"),
        (ROUTED, "a: {fail: ''}", "`fail` must be a reason"),
    ],
    ids=range(5),
)
def test_a_failure_that_a_case_means_is_never_played_as_success(repo, workflow, answers, said):
    outcome = play(repo, answers, workflow=workflow)
    assert outcome.code == 1 and said in outcome.stdout, outcome.stdout


def test_a_value_that_steers_a_subworkflow_is_not_guessed(repo):
    repo.write("c.yaml", "inputs: {blocking: {}}\n" + ROUTED.replace("steps.a.outputs", "inputs"))
    call = "{id: s, type: subworkflow, workflow: c.yaml, inputs: {blocking: '${steps.z.outputs.v}'}}"
    outcome = play(repo, workflow=f"nodes: [{{id: z, instruction: x, outputs: [v], next: s}}, {call}]")
    assert "`z` needs an answer with the output `v`" in outcome.stdout


def test_a_fault_in_a_tests_config_is_shown_in_the_test_file(repo):
    write(repo, "- name: it\nconfig: {defaults: {max_visits: x}}")
    assert "w.test.yaml:4:1: error: `max_visits` must be" in repo.raw("test", "w.yaml").stdout


def test_coverage_cannot_be_shown_for_a_broken_workflow(repo):
    write(repo, "- name: it", "nodes: [{id: a, instruction: x}]")
    repo.write("draft.yaml", "nodes: []")
    assert (repo.raw("test", ".").code, repo.raw("test", ".", "--require-coverage").code) == (0, 1)
