"""A rename in the builder, followed into the workflow's tests and callers, and judged by `validate` and `test`."""

import json
import random
import re

import pytest
from document_jobs import HERE, SEEDS, SHIPPED, WORKFLOWS, node, paths_in

from maestroctl.core.workflow import graph
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.lint.references import offered
from maestroctl.core.workflow.model import given_outputs
from maestroctl.errors import Refused
from maestroctl.frontends.web import related, workflows  # noqa: F401  # which declare the calls
from maestroctl.frontends.web.calls import CALLS, Given
from maestroctl.syntax import yaml
from maestroctl.system import files
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.verbs.context import Context

HOME = ".maestro/workflows"


class Builder:
    """The page's model in Node, over the server's real calls."""

    def __init__(self, repo, texts):
        self.repo, self.context = repo, Context(Project(str(repo.root)), ["maestroctl"], print)
        for name, text in texts.items():
            repo.write(f"{HOME}/{name}", text.encode())

    def call(self, call, **given):
        return CALLS[call](self.context, Given(given))

    def texts(self):
        return {file.name: file.read_bytes().decode() for file in (self.repo.root / HOME).iterdir()}

    def ask(self, job, name, **given):
        opened = self.call("open", path=f"{HOME}/{name}")
        names = [value for path, value in paths_in(yaml.load(opened["text"])) if path[-1:] == ("workflow",)]
        self.family = self.call("related", path=opened["path"], names=names, callers=job == "save")["files"]
        asked = {"job": job, "files": self.family, **opened, **given}
        return opened, json.loads(node(HERE / "rename_bridge.mjs", stdin=json.dumps(asked)))

    def save(self, name, renames, **given):
        opened, done = self.ask("save", name, renames=renames, **given)
        assert "refused" not in done, done
        self.call("save", **{**opened, "text": done["text"]}, others=done["others"])
        return done

    def check(self):
        """The workflow that was last saved, its callers, and all their tests."""
        kinds = {"caller": [self.family[0]["path"]], "test": []}
        for file in self.family:
            kinds.get(file.get("follows"), []).append(file["path"])
        for command in (["validate", "--strict", *kinds["caller"]], ["test", *kinds["test"]]):
            outcome = self.repo.raw(*command)
            assert outcome.code == 0, outcome.stdout + outcome.stderr


@pytest.mark.parametrize("seed", range(SEEDS // 7))
def test_shipped_workflows_pass_after_any_renames_and_are_as_before_once_those_are_undone(repo, seed):
    rng, builder = random.Random(seed), Builder(repo, SHIPPED)
    name = sorted(WORKFLOWS)[seed * 7 % len(WORKFLOWS)]
    _, names = builder.ask("names", name)
    chosen = rng.sample(names, rng.choice([len(names), len(names) // 2, min(len(names), 3)]))
    done = builder.save(name, [[path, f"{old}_2"] for path, old in chosen])
    assert builder.texts()[name] != SHIPPED[name]
    builder.check()
    builder.save(name, [], undone=done, typed=SHIPPED[name])
    for file, text in builder.texts().items():
        assert text == SHIPPED[file]


# @kind marks a name that is renamed. The same word without the mark means something else, and must stay.
FAMILY = {
    "leaf.yaml": """\
inputs: {@input: {default: x}}
nodes:
  - id: @step  # step
    instruction: Do ${inputs.@input}, not $${inputs.input}.
    outputs: [@field]
    next: par
  - id: par
    type: parallel
    summary: [@inner]
    branches:
      - {id: @branch, steps: [{id: step, instruction: "${inputs.@input}", outputs: {@inner: string}}]}
    next: ask
  - id: ask
    type: gate
    prompt: ${steps.par.branches.@branch.outputs.@inner} ${steps.par.outputs.results.*.outputs.@inner}
    auto: {option: @option}
    options:
      - {id: @option, to: end}
      - {id: other, to: abort, input: @typed}
      - {id: third, to: abort, input: @typed}
outputs:
  @output: ${steps.ask.outputs.choice}
  notes: ${steps.@step.history.0.@field} ${steps.ask.outputs.@typed:-}
  all: ${steps.@step.history}
""",
    "leaf.test.yaml": """\
workflow: leaf.yaml
x-answers: &answers
  @step: {outputs: {@field: field}}  # the first
  ask: {option: @option}
cases:
  - name: step
    inputs: {@input: input}
    answers: *answers
    expect:
      path: [@step, "par[@branch]/step", ask]
      prompts: {"par[@branch]/step": input}
      outputs: {@output: @option, all: [{@field: field}]}
  - name: other
    answers: {<<: *answers, ask: {option: other, input: no}}
    expect: {status: failed, visits: {@step: 1}}
""",
    "middle.yaml": """\
nodes:
  - {id: step, type: subworkflow, workflow: leaf, inputs: {@input: input}}
outputs: {output: "${steps.step.outputs.@output}", one: "${steps.step.outputs.all.0.@field}"}
""",
    "top.yaml": """\
nodes:
  - id: mid
    type: subworkflow
    workflow: middle.yaml
    routes:
      - {when: "${steps.mid.outputs.output} == '@option' and ${steps.mid.status} != failed", to: last}
      - {when: "@option != ${steps.mid.outputs.output} or ${steps.mid.outputs.output} in [other, @option]", to: abort}
      - to: end
  - {id: last, instruction: Take the option.}
policies:
  - {step: last, requires: [mid/step/@step, "mid/step/par[@branch]/step"]}
  - {step: last, requires: mid/step/ask.@option}
""".replace("\n", "\r\n"),
    "top.test.yaml": """\
workflow: top
cases:
  - name: through
    answers: {mid/step/ask: [{option: @option}], mid/step/@step: {outputs: {@field: x}}}
    expect: {visits: {last: 1, mid/step: 1, "mid/step/par[@branch]/step": 1}}
""",
}
PLACES = {
    "input": ["inputs", "input"],
    "output": ["outputs", "output"],
    "step": ["nodes", 0, "id"],
    "field": ["nodes", 0, "outputs", 0],
    "branch": ["nodes", 1, "branches", 0, "id"],
    "inner": ["nodes", 1, "branches", 0, "steps", 0, "outputs", "inner"],
    "option": ["nodes", 2, "options", 0, "id"],
    "typed": ["nodes", 2, "options", 1, "input"],
}


def family(*renamed):
    def spelled(mark):
        return f"new_{mark[1]}" if mark[1] in renamed else mark[1]

    return {name: re.sub(r"@([a-z]+)", spelled, text) for name, text in FAMILY.items()}


@pytest.mark.parametrize("kinds", [[*PLACES], [*reversed(PLACES)], ["step", "option"], ["branch", "output"]])
def test_a_name_changes_wherever_it_is_meant_and_nothing_else_does(repo, kinds):
    builder = Builder(repo, family())
    builder.save("leaf.yaml", [[PLACES[kind], f"new_{kind}"] for kind in kinds])
    assert builder.texts() == family(*kinds)
    assert repo.raw("test").code == 0


def test_an_old_name_that_is_typed_back_is_not_followed(repo):
    builder = Builder(repo, family())
    builder.save("leaf.yaml", [[PLACES[kind], f"new_{kind}"] for kind in PLACES], typed=family("step")["leaf.yaml"])
    assert builder.texts() == family("step")


def test_a_caller_tests_for_both_names_while_another_gate_has_the_old_one(repo):
    gate = "  - {id: %s, type: gate, options: [{id: back, to: end}]}\n"
    choice = "outputs:\n  choice: ${steps.a.outputs.choice:-${steps.b.outputs.choice}}\n"
    caller = "nodes: [{id: s, type: subworkflow, workflow: w, routes: [{when: '${steps.s.outputs.choice} %s', to: s}]}]"
    builder = Builder(repo, {"w.yaml": f"nodes:\n{gate % 'a'}{gate % 'b'}{choice}", "top.yaml": caller % "!= back"})
    for place, test in enumerate(["not in [back, redo]", "!= redo"]):
        builder.save("w.yaml", [[["nodes", place, "options", 0, "id"], "redo"]])
        assert builder.texts()["top.yaml"] == caller % test


@pytest.mark.parametrize(
    ("kind", "to", "spoiled", "why"),
    [
        ("option", "other", {}, "There is `other` here already"),
        ("input", "slug", {}, "has a meaning of its own"),
        ("typed", "choice", {}, "has a meaning of its own"),
        ("output", "a.b", {}, "A name is one word"),
        ("step", "z", {"top.test.yaml": "workflow: top\ncases: [\n"}, "top.test.yaml cannot follow"),
        ("input", "z", {"leaf.test.yaml": "{workflow: leaf, cases: [{inputs: {input: 1, z: 2}}]}"}, "has `z` already"),
    ],
)
def test_a_rename_that_cannot_be_made_says_why(repo, kind, to, spoiled, why):
    _, done = Builder(repo, {**family(), **spoiled}).ask("save", "leaf.yaml", renames=[[PLACES[kind], to]])
    assert why in done["refused"]


def test_all_files_are_written_or_none(repo, monkeypatch):
    builder = Builder(repo, family())
    opened, done = builder.ask("save", "leaf.yaml", renames=[[PLACES["step"], "z"]])
    save = {**opened, "text": done["text"], "others": done["others"]}
    rewrite = files.rewrite

    def disk_fills_up(path, data):
        if path.endswith("/leaf.yaml"):
            raise OSError("no space left")
        rewrite(path, data)

    with monkeypatch.context() as patched, pytest.raises(OSError, match="no space"):
        patched.setattr(files, "rewrite", disk_fills_up)
        builder.call("save", **save)
    for path in ("notes.txt", "../out.test.yaml", ".github/a.test.yaml"):
        with pytest.raises(Refused, match="is not a workflow file"):
            builder.call("save", **{**save, "others": [*done["others"], {"path": path, "text": ""}]})
    repo.write(f"{HOME}/top.yaml", b"# theirs\n")
    with pytest.raises(Refused, match=r"top\.yaml has just changed"):
        builder.call("save", **save)
    assert builder.texts() == {**family(), "top.yaml": "# theirs\n"}


@pytest.mark.parametrize("name", ["sdlc-main.yaml", "fix.yaml", "design.yaml"])
def test_the_outputs_that_are_suggested_are_those_that_the_engine_knows(repo, name):
    builder = Builder(repo, SHIPPED)
    _, (offers,) = builder.ask("offers", name, places=[["outputs"]])
    flow, _ = compile_flow(f"{HOME}/{name}", Library(builder.context.project))
    for step in graph.scopes(flow.workflow)[0].nodes.values():
        known = {*(offered(flow, step) or getattr(step, "outputs", ())), *given_outputs(step)}
        assert {text.split(".")[3] for text in offers if text.startswith(f"steps.{step.id}.outputs.")} == known
