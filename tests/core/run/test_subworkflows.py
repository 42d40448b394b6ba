"""Subworkflows: where they are found, their inputs and outputs, and how they fail."""

import pytest

from harness import at

CHILD = """
    inputs:
      size: {type: number, default: 2}
      title: {default: "size ${inputs.size} of ${inputs.slug}"}
    outputs: {size: "${inputs.size}", title: "${inputs.title}", v: "${steps.a.outputs.v}"}
    nodes: [{id: a, instruction: "Do ${inputs.title}.", retries: 0, on_fail: abort}]
"""
GATE = "nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: stop, to: abort}]}]"


def call(repo, keys="", child=CHILD):
    repo.write("c.yaml", child)
    return repo.start(f"""
        inputs: {{unset: string}}
        nodes: [{{id: sub, type: subworkflow, workflow: c.yaml, {keys}}}]
    """)


@pytest.mark.parametrize(
    ("name", "files", "found"),
    [
        ("c.yaml", ["c.yaml", "lib/c.yaml"], "c.yaml"),
        ("c.yaml", ["lib/c.yaml"], "lib/c.yaml"),
        ("c", [".maestro/workflows/c.yaml"], ".maestro/workflows/c.yaml"),
    ],
)
def test_where_a_child_is_looked_for(repo, name, files, found):
    for file in files:
        repo.write(file, f"nodes: [{{id: a, instruction: 'From {file}!'}}]")
    repo.write("lib/mid.yaml", f"nodes: [{{id: in, type: subworkflow, workflow: {name}}}]")
    action = repo.start("nodes: [{id: sub, type: subworkflow, workflow: lib/mid.yaml}]")
    assert f"From {found}!" in at(action, "sub/in/a")["prompt"]


@pytest.mark.parametrize(
    ("inputs", "size", "title"),
    [
        ("{}", 2, "size 2 of s"),
        ("{size: 5}", 5, "size 5 of s"),
        ('{size: "5"}', 5, "size 5 of s"),
        ("{size: 0, title: ''}", 0, ""),
        ('{title: "${inputs.unset}"}', 2, "size 2 of s"),
        ("{slug: other}", 2, "size 2 of s"),
    ],
)
def test_inputs_go_in_and_outputs_come_back(repo, inputs, size, title):
    call(repo, f"inputs: {inputs}")
    repo.complete("sub/a", v=[1], private=True)
    assert repo.status()["steps"]["sub"]["outputs"] == {"size": size, "title": title, "v": [1]}


@pytest.mark.parametrize("given", [None, "many"])
def test_an_input_that_does_not_fit_fails_the_step(repo, given):
    repo.write("c.yaml", "inputs: {size: {type: number, required: true}}\nnodes: [{id: a, instruction: x}]")
    repo.start("""
        nodes:
          - {id: a, instruction: x, next: sub}
          - {id: sub, type: subworkflow, workflow: c.yaml, inputs: {size: "${steps.a.outputs.v}"}}
    """)
    assert "size" in at(repo.complete("a", v=given), "sub", "ask_gate")["prompt"]
    assert repo.choose("sub", "skip")["action"] == "done"


def test_a_child_sees_its_own_steps_not_its_callers(repo):
    repo.write("c.yaml", "nodes: [{id: a, instruction: 'Saw ${steps.a.outputs.v:-nothing}.'}]")
    repo.start("nodes: [{id: a, instruction: x, next: sub}, {id: sub, type: subworkflow, workflow: c.yaml}]")
    assert "Saw nothing." in repo.complete("a", v="outer")["prompt"]


def test_a_childs_inputs_read_reset_results(repo):
    repo.write("c.yaml", CHILD)
    repo.start("""
        nodes:
          - {id: sub, type: subworkflow, workflow: c.yaml, inputs: {title: "${steps.review.outputs.v}"}, next: review}
          - {id: review, instruction: x, next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: again, to: sub}]}
    """)
    repo.complete("sub/a")
    repo.complete("review", v="the findings")
    assert "Do the findings." in repo.choose("g", "again")["prompt"]


def test_each_item_has_its_own_child(repo):
    repo.write("c.yaml", CHILD)
    action = repo.start("""
        nodes:
          - id: p
            type: parallel
            for_each: [one, two]
            steps: [{id: sub, type: subworkflow, workflow: c.yaml, inputs: {title: "${item}"}}]
    """)
    assert ["Do one." in agent["prompt"] for agent in action["agents"]] == [True, False]


def test_abort_fails_only_the_subworkflow(repo):
    call(repo)
    action = at(repo.fail("sub/a", "disk full"), "sub")
    assert action["synthesized"] == "fail"
    assert "disk full" in action["prompt"]
    assert repo.status()["steps"]["sub"]["outputs"] == {}


def test_retry_runs_the_child_from_its_start_in_the_same_visit(repo):
    call(repo, child="nodes: [{id: a, instruction: x, next: b}, {id: b, type: script, run: [t], on_fail: abort}]")
    repo.complete("sub/a")
    repo.fail("sub/b")
    at(repo.choose("sub", "retry"), "sub/a")
    assert repo.status()["steps"]["sub"]["visits"] == 1


@pytest.mark.parametrize(("keys", "action"), [("", "failed"), ("on_fail: ask", "ask_gate"), ("on_fail: end", "done")])
def test_a_persons_abort_goes_up_unless_there_is_a_handler(repo, keys, action):
    call(repo, keys, GATE)
    assert repo.choose("sub/g", "stop")["action"] == action


def test_a_persons_abort_goes_up_through_every_kind_of_container(repo):
    repo.write("g.yaml", GATE)
    step = "{id: in, type: subworkflow, workflow: g.yaml}"
    call(repo, child=f"nodes: [{{id: p, type: parallel, for_each: [x, y], steps: [{step}]}}]")
    action = repo.choose("sub/p[x]/in/g", "stop")
    assert (action["action"], action["cancelled"]) == ("failed", ["sub/p[y]/in/g"])


def test_a_childs_cap_that_aborts_fails_the_step(repo):
    call(repo, child="nodes: [{id: a, type: script, run: [t], on_fail: a, max_visits: 1, on_exhausted: abort}]")
    assert at(repo.fail("sub/a"), "sub")["synthesized"] == "fail"
