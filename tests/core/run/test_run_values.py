"""Values in a run: typed outputs, defaults and models, references, and what a missing value does in each place."""

import json

import pytest

from harness import at


def stored(repo, step="a"):
    return repo.status()["steps"][step]["outputs"]


def typed(declaration):
    return f"nodes: [{{id: a, instruction: x, retries: 0, outputs: {{v: {declaration}}}}}]"


def routed(when):
    return f"""
        nodes:
          - id: a
            instruction: x
            outputs: [v]
            routes: [{{when: "${{steps.a.outputs.v}} {when}", to: b}}, {{to: end}}]
          - {{id: b, instruction: x}}
    """


@pytest.mark.parametrize(
    ("declaration", "given", "clean"),
    [
        ("boolean", "true", True),
        ("boolean", "Yes", True),
        ("boolean", "NO", False),
        ("number", "3", 3),
        ("number", "-2.5", -2.5),
        ("number", 0, 0),
        ("string", "", ""),
        ("string", "3", "3"),
        ("list", [], []),
        ("object", {}, {}),
        ("{enum: [low, High]}", "HIGH", "High"),
        ("{type: number, enum: [1, 2]}", "2", 2),
    ],
)
def test_an_obvious_spelling_is_stored_clean(repo, declaration, given, clean):
    repo.start(typed(declaration))
    repo.complete("a", v=given)
    assert json.dumps(stored(repo)["v"]) == json.dumps(clean)


@pytest.mark.parametrize(
    ("declaration", "given"),
    [
        ("boolean", "maybe"),
        ("boolean", 2),
        ("number", "3 files"),
        ("number", "nan"),
        ("number", True),
        ("number", ""),
        ("string", ["a"]),
        ("string", None),
        ("list", "a, b"),
        ("list", {}),
        ("object", []),
        ("{enum: [low, high]}", "medium"),
    ],
)
def test_anything_else_is_refused_and_costs_no_attempt(repo, declaration, given):
    claim = repo.start(typed(declaration))["claim"]
    assert "`v`" in repo.complete("a", v=given, code=4)["error"]["message"]
    assert repo.verb("next")["claim"] == claim


def test_every_declared_output_is_required_and_others_are_kept(repo):
    repo.start("nodes: [{id: a, instruction: x, outputs: [one, two]}]")
    assert "two" in repo.complete("a", one=1, code=4)["error"]["message"]
    repo.complete("a", one=1, two="", extra=None)
    assert stored(repo) == {"one": 1, "two": "", "extra": None}


@pytest.mark.parametrize(
    ("when", "type_", "good", "clean", "bad"),
    [("== true", "boolean", "Yes", True, "maybe"), ("< 5", "number", "3", 3, "few")],
)
def test_an_untyped_output_takes_its_type_from_conditions(repo, when, type_, good, clean, bad):
    assert type_ in repo.start(routed(when))["prompt"]
    repo.complete("a", v=bad, code=4)
    at(repo.complete("a", v=good), "b")
    assert json.dumps(stored(repo)["v"]) == json.dumps(clean)


@pytest.mark.parametrize(
    ("container", "reference", "path"),
    [
        ("type: subworkflow, workflow: c.yaml", "outputs.ok", "box/a"),
        (
            "type: parallel, branches: [{id: x, steps: [{id: a, instruction: x, outputs: [v]}]}]",
            "branches.x.outputs.v",
            "box[x]/a",
        ),
    ],
)
def test_a_condition_outside_a_container_types_the_output_inside(repo, container, reference, path):
    repo.write("c.yaml", "outputs: {ok: '${steps.a.outputs.v}'}\nnodes: [{id: a, instruction: x, outputs: [v]}]")
    routes = f"[{{when: '${{steps.box.{reference}}} == true', to: abort}}, {{to: end}}]"
    repo.start(f"nodes: [{{id: box, {container}, routes: {routes}}}]")
    repo.complete(path, v="probably", code=4)


def test_the_prompt_shows_the_values_that_routes_compare_with(repo):
    prompt = repo.start(routed("in [blocker, major]"))["prompt"]
    assert "blocker" in prompt
    assert "major" in prompt


@pytest.mark.parametrize(
    "value",
    [
        1.0,
        -0.0,
        1e300,
        10**30,
        False,
        "007",
        "null",
        " two\r\nlines\t",
        "é\U0001f600\u2028\x00\x7f\x85",
        "${inputs.slug}",
        "<<<<<<< x\n---\n# y: [",
        {"": [None, {}, []], "a.b": {"true": 1}},
    ],
    ids=ascii,
)
def test_every_json_value_survives_the_ledger_a_subworkflow_and_a_list(repo, value):
    child = """
        inputs: {l: list}
        outputs: {v: "${steps.p.outputs.results.0.outputs.v}", given: "${inputs.l}"}
        nodes: [{id: p, type: parallel, for_each: [x], steps: [{id: b, instruction: x}]}]
    """
    repo.write("c.yaml", child)
    repo.start("""
        outputs: {v: "${steps.sub.outputs.v}", given: "${steps.sub.outputs.given}"}
        nodes:
          - {id: a, instruction: x, next: sub}
          - {id: sub, type: subworkflow, workflow: c.yaml, inputs: {l: ["${steps.a.outputs.v}"]}}
    """)
    repo.complete("a", v=value)
    outputs = repo.complete("sub/p[x]/b", v=value)["outputs"]
    assert json.dumps(outputs, sort_keys=True) == json.dumps({"v": value, "given": [value]}, sort_keys=True)


@pytest.mark.parametrize("outputs", [{}, {"v": "few"}])
def test_ordering_what_is_no_number_fails_the_step(repo, outputs):
    repo.start(
        "nodes: [{id: t, type: script, run: [t], routes: [{when: '${steps.t.outputs.v} < 5', to: abort}, {to: end}]}]"
    )
    action = at(repo.complete("t", "--exit-code", 0, "--stdout", json.dumps(outputs)), "t")
    assert action["synthesized"] == "fail"
    assert "steps.t.outputs.v" in action["prompt"]


# Defaults and models


@pytest.mark.parametrize(("key", "field"), [("model", "model"), ("effort", "effort"), ("agent", "agent_type")])
@pytest.mark.parametrize("winner", ["node", "child", "caller", "config"])
def test_the_nearest_default_wins(repo, key, field, winner):
    levels = ["node", "child", "caller", "config"]
    node, child, caller, config = (f"{key}: {x}" if x in levels[levels.index(winner) :] else "" for x in levels)
    repo.write("maestro.config.yaml", f"defaults: {{{config}}}")
    step = f"{{id: p, type: parallel, for_each: [x], steps: [{{id: a, instruction: x, {node}}}]}}"
    repo.write("c.yaml", f"defaults: {{{child}}}\nnodes: [{step}]")
    action = repo.start(f"defaults: {{{caller}}}\nnodes: [{{id: sub, type: subworkflow, workflow: c.yaml}}]")
    assert action[field] == winner


def test_config_defaults_set_the_cap_and_the_brief(repo):
    repo.write("maestro.config.yaml", "defaults: {max_visits: 1, brief: none}")
    assert "human" not in repo.start("nodes: [{id: a, instruction: x, retries: 0, on_fail: a}]")["prompt"]
    assert repo.fail("a")["synthesized"] == "exhausted"


def test_a_callers_default_reads_the_callers_inputs(repo):
    repo.write("c.yaml", "inputs: {m: {default: inner}}\nnodes: [{id: a, instruction: '${inputs.m}'}]")
    action = repo.start("""
        inputs: {m: {default: outer}}
        defaults: {model: "${inputs.m}"}
        nodes: [{id: sub, type: subworkflow, workflow: c.yaml}]
    """)
    assert action["model"] == "outer"


def test_with_nothing_named_the_host_chooses(repo):
    action = repo.start("nodes: [{id: a, instruction: x}]")
    assert (action["agent_type"], action["model"], action["effort"]) == ("general", None, None)


@pytest.mark.parametrize(
    ("keys", "model"),
    [("", "small-1"), ("model: big", "big-1"), ("model: other", "other"), ("model: '${inputs.m}'", "big-1")],
)
def test_the_configs_default_model_and_aliases_apply_last(repo, keys, model):
    repo.write("maestro.config.yaml", "models: {default: small, aliases: {small: small-1, big: big-1}}")
    assert repo.start(f"inputs: {{m: {{default: big}}}}\nnodes: [{{id: a, instruction: x, {keys}}}]")["model"] == model


# References


def test_step_ids_are_looked_up_in_the_own_branch_then_outward(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: x, next: p}
          - id: p
            type: parallel
            branches:
              - {id: x, steps: [{id: a, instruction: x, next: b}, {id: b, instruction: "Saw ${steps.a.outputs.v}."}]}
              - {id: y, steps: [{id: c, instruction: x, next: b}, {id: b, instruction: "Saw ${steps.a.outputs.v}."}]}
    """)
    repo.complete("a", v="outer")
    assert "Saw inner." in repo.complete("p[x]/a", v="inner")["prompt"]
    assert "Saw outer." in repo.complete("p[y]/c")["prompt"]


def test_what_the_run_knows_about_itself(repo):
    repo.write("maestro.config.yaml", "tools: {s: make}")
    text = "${run.dir} ${run.mode} ${steps.a.status} ${steps.a.visits} ${steps.b.status} ${config.tools.${inputs.slug}}"
    action = repo.start(f"nodes: [{{id: a, instruction: '{text}', next: b}}, {{id: b, instruction: x}}]")
    assert ".maestro/runs/s human running 1 pending make" in action["prompt"]


def use(repo, keys, value):
    """Start a step whose keys read `$V`, which an earlier step gave this value."""
    keys = keys.replace("$V", "${steps.first.outputs.v}").replace("$E", "${steps.first.outputs.v:-}")
    repo.start(f"nodes: [{{id: first, instruction: x, next: a}}, {{id: a, {keys}}}]")
    return at(repo.complete("first", v=value), "a")


SCRIPT = "type: script, run: [tool]"
NEEDS_TEXT = [
    "instruction: x, artifact: '$V'",
    "instruction: x, artifact: '$V/plan.md'",
    "instruction: x, artifact: 'docs/$V'",
    f"{SCRIPT}, artifact: '$V'",
    f"{SCRIPT}, cwd: '$V'",
    f"{SCRIPT}, env: {{X: '$V'}}",
    "type: script, run: [rm, '$V/build']",
    "type: script, run: [rm, 'build/$V']",
]
NEEDS_A_VALUE = [
    "instruction: x, artifact: 'plan-$V.md'",
    "instruction: x, skill: '$V'",
    "instruction: x, model: '$V'",
    f"{SCRIPT}, env: {{X: 'a-$V'}}",
    "type: script, run: [tool, '--name=$V']",
]


@pytest.mark.parametrize(
    ("keys", "value"), [(keys, None) for keys in NEEDS_TEXT + NEEDS_A_VALUE] + [(keys, "") for keys in NEEDS_TEXT]
)
def test_a_wanting_value_fails_the_step_by_name(repo, keys, value):
    action = use(repo, keys, value)
    assert action["synthesized"] == "fail"
    assert "steps.first.outputs.v" in action["prompt"]


@pytest.mark.parametrize(
    ("keys", "value", "field", "expected"),
    [
        ("type: gate, prompt: 'a $V b', options: [{id: ok, to: end}]", None, "prompt", "a  b"),
        ("type: script, run: [tool, '$V', z]", None, "argv", ["tool", "", "z"]),
        ("type: script, run: [tool, '$V', z]", "", "argv", ["tool", "", "z"]),
        ("type: script, run: [tool, '--name=$V']", "", "argv", ["tool", "--name="]),
        ("type: script, run: [tool, '$E/build']", None, "argv", ["tool", "/build"]),
        ("type: script, run: [tool, '$V']", False, "argv", ["tool", "false"]),
        ("type: script, run: [tool, '$V']", ["a", "b"], "argv", ["tool", '["a", "b"]']),
        (f"{SCRIPT}, env: {{X: '$E'}}", None, "env", {"X": ""}),
        (f"{SCRIPT}, env: {{X: '$V'}}", 0, "env", {"X": "0"}),
        ("instruction: x, model: '$E'", None, "model", None),
        ("instruction: x, artifact: 'plan$V.md'", "", "artifacts", ["plan.md"]),
    ],
)
def test_where_a_missing_or_empty_value_is_allowed(repo, keys, value, field, expected):
    served = use(repo, keys, value)[field]
    if field == "env":
        served = {name: text for name, text in served.items() if not name.startswith("MAESTRO_")}
    assert served == expected


def test_a_missing_value_takes_on_fail(repo):
    action = repo.start("""
        inputs: {m: string}
        nodes: [{id: a, instruction: x, model: "${inputs.m}", on_fail: b}, {id: b, instruction: x}]
    """)
    assert "inputs.m" in at(action, "b")["prompt"]


def test_a_missing_value_in_a_check_fails_the_step(repo):
    use(repo, "instruction: x, check: {run: [lint, '--file=$V']}", None)
    assert "steps.first.outputs.v" in at(repo.complete("a"), "a", "ask_gate")["prompt"]
