"""The builder's view of a workflow, and its edits of the graph, judged by the engine and by the schema."""

import json
import random
import re

import pytest
from document_jobs import SEEDS, WORKFLOWS, chains, each, paths_in, sample

from harness import CHECKOUT
from maestroctl.core.workflow import graph
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.model import ABORT, NODE
from maestroctl.syntax import yaml
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library

SCHEMA = json.loads((CHECKOUT / "schemas/workflow.schema.json").read_text("utf-8"))
TOP = ["nodes"]
TYPES = list(NODE.records)


@pytest.fixture
def compiled(repo):
    """The workflow and the findings of a text. Shipped workflows that it calls are found."""

    def compile_text(text):
        repo.write("w.yaml", text.encode())
        flow, findings = compile_flow("w.yaml", Library(Project(str(repo.root))))
        return flow and flow.workflow, [finding.message for finding in findings]

    return compile_text


@pytest.fixture(scope="module")
def graphs():
    return dict(zip(WORKFLOWS, each((text, ["graphs"]) for text in WORKFLOWS.values())))


def test_graphs_and_templates_are_those_of_the_engine(graphs, compiled):
    phrases = each((text, ["phrases"]) for text in WORKFLOWS.values())
    for (name, text), found in zip(WORKFLOWS.items(), phrases):
        workflow, _ = compiled(text)
        scopes = graph.scopes(workflow)
        expected = [
            (scope.start, [(node.id, node.type, written_edges(scope, node)) for node in scope.nodes.values()])
            for scope in scopes
        ]
        assert sorted(map(outline, graphs[name])) == sorted(expected), name
        records = [workflow, *(node for scope in scopes for node in scope.nodes.values())]
        texts = [phrase.text for record in records for phrase in graph.phrases(record)]
        assert sorted(text for text in found if "${" in text) == sorted(texts), name


def written_edges(scope, node):
    """Without the ways of a failure that the engine adds by itself."""

    def is_added(edge):
        return edge.kind == "on_fail" and (node.skips or scope.is_finally or edge.to is ABORT)

    return [edge for edge in graph.edges(node) if not is_added(edge)]


def outline(drawn):
    def ways(node):
        return [(edge["to"], edge["kind"], edge["label"]) for edge in drawn["edges"] if edge["from"] == node["id"]]

    return drawn["start"], [(node["id"], node["type"], ways(node)) for node in drawn["nodes"]]


def languages(part):
    found = {value for path, value in paths_in(part) if path[-1:] == ("x-language",)}
    inner = {value.rpartition("/")[2] for path, value in paths_in(part) if path[-1:] == ("$ref",)} - {"node"}
    return found.union(*(languages(SCHEMA["$defs"][name]) for name in inner))


def test_knows_the_keys_of_each_type_and_which_hold_templates():
    known = each(("", ["keysOf", type_]) for type_ in TYPES)
    nodes = [{**{key: key for key in keys}, "type": type_} for type_, keys in zip(TYPES, known)]
    phrases = each((json.dumps({"nodes": [node]}), ["phrases"]) for node in nodes)
    for type_, keys, found in zip(TYPES, known, phrases):
        properties = SCHEMA["$defs"][type_.title()]["properties"]
        assert sorted(keys) == sorted(properties)
        assert set(found) == {key for key, part in properties.items() if languages(part) - {"target"}}


def test_every_node_can_be_renamed_and_named_back(graphs, compiled):
    jobs = []
    for name, text in sample(WORKFLOWS).items():
        nodes = [(drawn["scope"], node["id"]) for drawn in graphs[name] for node in drawn["nodes"]]
        there = [["renameNode", scope, id_, f"{id_}-renamed"] for scope, id_ in nodes]
        jobs.append((text, there + [["renameNode", scope, f"{id_}-renamed", id_] for scope, id_ in nodes]))
    for (text, calls), texts in zip(jobs, chains(jobs)):
        renamed = texts[len(calls) // 2 - 1]
        assert compiled(renamed)[1] == [] and renamed.replace("-renamed", "").split() == text.split()
        assert texts[-1] == text


def test_starters_are_valid_but_for_a_command_or_the_name_of_a_subworkflow(compiled):
    (starter,) = each([("", ["starter"])])
    assert compiled(starter)[1] == []
    added = each((starter, ["addNode", TOP, type_, {"after": "work", "at": {"x": 1, "y": 2}}]) for type_ in TYPES)
    first = each(("", ["addNode", TOP, type_]) for type_ in TYPES)
    pairs = [(text, old, new) for text, old in zip(added, TYPES) for new in TYPES]
    changed = each((text, ["changeType", TOP, old, new]) for text, old, new in pairs)
    for text in [*added, *first, *changed]:
        blanks = [key for key, type_ in (("run", "script"), ("workflow", "subworkflow")) if f"type: {type_}" in text]
        assert compiled(text)[1] == [f"`{key}` must not be empty" for key in blanks], text


def test_every_reference_that_is_offered_is_known_to_the_validator(compiled):
    text = """
inputs: {first: {default: a}, second: {default: HERE}}
nodes:
  - {id: plan, instruction: Plan., outputs: {tasks: list}, isolate: worktree, next: talk}
  - {id: talk, type: interview, sections: [{id: goal}], next: approval}
  - {id: approval, type: gate, options: [{id: go, to: both, input: note}]}
  - id: both
    type: parallel
    branches:
      - id: left
        steps: [{id: a, instruction: A., outputs: [x], next: b}, {id: b, instruction: B., outputs: [y]}]
    next: each
  - id: each
    type: parallel
    for_each: [a]
    isolate: worktree
    steps: [{id: do, instruction: HERE}]
"""
    paths = ["inputs", "second", "default"], ["nodes", 4, "steps", 0, "instruction"]
    early, late = ([found["text"] for found in answer] for answer in each((text, ["referencesAt", p]) for p in paths))
    assert early == ["inputs.first", "inputs.slug", "run.dir", "run.mode", "run.cost_usd"]
    assert {"item", "worktree.path", "steps.approval.outputs.note", "steps.both.branches.left.outputs.y"} < set(late)
    for offered in (early, late):
        text = text.replace("HERE", json.dumps(" ".join(f"${{{name}}}" for name in offered)), 1)
    assert compiled(text)[1] == []


def broken(rng, text):
    data = yaml.load(text)
    owner = rng.choice([value for _, value in paths_in(data) if isinstance(value, dict) and value])
    key = rng.choice([*owner, *owner, "type", "lable", "a b", "max_visits", "timeout"])
    owner[key] = rng.choice([None, 0, 1.5, 10**9, True, "", " ", "Odd one", "gate", [], ["a"], [{}], {}, {"a": []}])
    if rng.random() < 0.2:
        del owner[key]
    return json.dumps(data)


def test_the_offline_check_agrees_with_the_schema():
    validator = pytest.importorskip("jsonschema").Draft202012Validator(SCHEMA)
    assert each((text, ["check"]) for text in WORKFLOWS.values()) == [[]] * len(WORKFLOWS)
    rng = random.Random(1)
    texts = [broken(rng, text) for text in rng.choices([*WORKFLOWS.values()], k=3 * SEEDS)]
    answers = chains((text, [["violations"], ["graphs"], ["check"], ["referencesAt", ["outputs"]]]) for text in texts)
    for text, (found, *_) in zip(texts, answers):
        places = {tuple(error.absolute_path) for error in validator.iter_errors(json.loads(text))}
        about_a_key = [(problem["path"], re.match("unknown key|the name", problem["message"])) for problem in found]
        assert {tuple(path[:-1] if is_key else path) for path, is_key in about_a_key} == places, found
    assert 0.3 < sum(bool(found) for found, *_ in answers) / len(texts) < 0.9


def graph_edits(rng, drawn):
    scope, ids = drawn["scope"], [node["id"] for node in drawn["nodes"]]
    one, other, edge = rng.choice(ids), rng.choice(ids), rng.choice(drawn["edges"])
    return [
        ["addNode", scope, rng.choice(TYPES), {"after": one}],
        ["removeNode", scope, one],
        ["renameNode", scope, one, "fresh"],
        ["changeType", scope, one, rng.choice(TYPES)],
        ["setStart", scope, one],
        ["place", scope, one, {"x": 1, "y": 2}],
        ["connect", scope, one, other],
        ["retarget", edge, other],
        ["disconnect", edge],
    ]


def test_no_edit_of_a_shipped_graph_is_refused_and_none_of_a_broken_one_crashes(graphs):
    rng = random.Random(1)
    jobs = [
        (text, call) for name, text in sample(WORKFLOWS).items() for call in graph_edits(rng, rng.choice(graphs[name]))
    ]
    for (_, call), after in zip(jobs, each(jobs)):
        is_last_way = call[0] == "disconnect" and call[1]["to"] == "end"
        assert yaml.load(after) if isinstance(after, str) else is_last_way, (call, after)
    for answer in each((broken(rng, text), call) for text, call in jobs):
        assert isinstance(answer, str) or answer["refused"]


def test_the_offline_check_speaks_plainly():
    text = """start: nowhere
nodes:
  - {id: build, instructoin: Build., max_visits: 0, next: reveiw}
  - {id: review, type: script, run: [], timeout: soon}
  - {id: review, type: robot}
  - {id: No Id, instruction: "", outputs: {a: text}}
  - {id: end, type: gate, options: [word]}
"""
    found, syntax = each([(text, ["check"]), ("a: 1\nb: [", ["check"])])
    assert [(problem["line"], problem["message"]) for problem in found] == [
        (1, "there is no node `nowhere` here"),
        (3, "`instruction` is missing"),
        (3, "unknown key `instructoin`; did you mean `instruction`?"),
        (3, "`max_visits` must be at least 1"),
        (3, "there is no node `reveiw` here; did you mean `review`?"),
        (4, "`run` needs at least one item"),
        (4, "`timeout` must be a number, not `soon`"),
        (5, "the id `review` is used twice"),
        (5, "`type` must be `agent`, `script`, `gate`, `wait`, `interview`, `parallel` or `subworkflow`, not `robot`"),
        (6, "`id` must be up to 128 lower-case letters, digits, - and _"),
        (6, "`instruction` is empty"),
        (6, "`a` must be `string`, `number`, `boolean`, `list` or `object`, not `text`"),
        (7, "`end` cannot be an id"),
        (7, "item 1 of `options` must be a mapping, not `word`"),
    ]
    assert syntax == [{"line": 2, "column": 4, "level": "error", "message": "this '[' is never closed; add the ']'"}]
