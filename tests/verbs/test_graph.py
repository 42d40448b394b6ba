"""`graph`: its JSON, and its drawings as the real Graphviz and the real Mermaid render them."""

import json
import shutil

import pytest

import oracles

FLOW = """
    name: ship
    nodes:
      - {id: plan, instruction: Plan, outputs: {tasks: list}, next: work}
      - id: work
        type: parallel
        for_each: ${steps.plan.outputs.tasks}
        steps: [{id: do, instruction: Do}]
        next: par
      - id: par
        type: parallel
        join: any
        branches:
          - {id: left, steps: [{id: lint, type: script, run: lint, on_fail: abort}]}
          - {id: right, steps: [{id: sub, type: subworkflow, workflow: child.yaml}]}
        next: ok
        on_fail: plan
      - {id: ok, type: gate, max_visits: 2, on_exhausted: abort, options: [{id: go, to: end}, {id: redo, to: plan}]}
"""
CHILD = """
    name: review
    nodes: [{id: read, instruction: Read, routes: [{when: "${steps.read.outputs.n} > 1", to: read}, {to: end}]}]
"""
LITERAL = [
    *('say "hi"', "it's", "back\\slash\\", r"\N \G \l \n \E", "two\nlines", "two\n$$x$$ \\n fa:fa-car", "é😀 日本"),
    *("<b>bold</b><br>", "<img src=x onerror=alert(1)>", "&amp; &#35; & #35; #quot;", "a;b", "a|b", "{a|b}", "]) }}"),
    *("%% remark", '%%{init: {"theme": "dark"}}%%', "`code`", "**bold** _it_ ~~out~~", "# title", "- item", "1. item"),
    *("[a](b)", "www.example.invalid", "direction LR", "style a fill:#f00;", "a --> b", "end", "\ufb02°°60¶ß"),
]
ESCAPED = {"a\x00\x1b[2J\r\t\x7f\x85b": r"a\x00\x1b[2J\r\t\x7f\x85b", "a\u202e\u2028\uffffb": r"a\u202e\u2028\uffffb"}
KEYWORDS = ["class", "graph", "subgraph", "style", "click", "default", "node", "edge", "strict", "end-x", "o--o", "0"]


@pytest.fixture
def project(repo):
    repo.write("w.yaml", FLOW)
    repo.write("child.yaml", CHILD)
    return repo


@pytest.fixture
def run(project):
    """A run in which both branches of `par` are at work."""
    project.start(FLOW)
    project.complete("plan", tasks=["api", "ui"])
    project.complete("work[api]/do")
    project.complete("work[ui]/do")
    return project


@pytest.fixture(params=["dot", "mermaid"])
def draw(repo, request):
    def draw(*args):
        outcome = repo.raw("graph", *args, "--format", request.param)
        assert outcome.code == 0, outcome
        return (oracles.graphviz if request.param == "dot" else oracles.mermaid)(outcome.stdout)

    return draw


def statuses(graph):
    return {node["id"]: node["status"] for node in graph["nodes"]}


def chain(ids, **keys):
    return [{"id": name, "next": after, **keys} for name, after in zip(ids, [*ids[1:], "end"])]


def test_json_is_the_top_level_unless_expanded(project):
    graph = project.call("graph", "w.yaml")
    assert list(graph) == ["name", "start", "nodes", "edges"]
    assert graph["nodes"][2:] == [
        {"id": "par", "type": "parallel", "label": "par"},
        {"id": "ok", "type": "gate", "label": "ok"},
    ]


def test_expanded_json_goes_by_step_path(project):
    graph = project.call("graph", "w.yaml", "--expand")
    assert [(node["id"], node["group"]) for node in graph["nodes"][3:]] == [
        ("ok", None),
        ("work[*]/do", "work[*]"),
        ("par[left]/lint", "par[left]"),
        ("par[right]/sub", "par[right]"),
        ("par[right]/sub/read", "par[right]/sub"),
    ]
    assert graph["groups"][2:] == [
        {"id": "par[right]", "step": "par", "label": "right", "start": "par[right]/sub"},
        {"id": "par[right]/sub", "step": "par[right]/sub", "label": "review", "start": "par[right]/sub/read"},
    ]
    assert {"from": "par[left]/lint", "to": "par[left]/abort", "kind": "on_fail", "label": ""} in graph["edges"]


def test_a_run_gives_every_step_its_status(run):
    graph = run.verb("graph", "--expand")
    assert (graph["slug"], graph["status"]) == ("s", "running")
    assert statuses(graph) == {
        "ok": "pending",
        **{path: step["status"] for path, step in run.status()["steps"].items()},
    }
    assert statuses(run.verb("graph")) == {"plan": "done", "work": "done", "par": "running", "ok": "pending"}


@pytest.mark.parametrize(
    "text", [None, "nodes: [", "nodes: [{id: z, instruction: Z}]"], ids=["gone", "broken", "edited"]
)
def test_a_run_is_drawn_as_it_was_pinned(run, text):
    before = run.verb("graph", "--expand")
    for name in ("w.yaml", "child.yaml"):
        run.write(name, text) if text else (run.root / name).unlink()
    assert run.verb("graph", "--expand") == run.verb("graph", "w.yaml", "--expand") == before


def test_a_loop_makes_branches_pending_again(run):
    run.complete("par[right]/sub/read", n=0)
    run.choose("ok", "redo")
    groups = {group["id"]: group["status"] for group in run.verb("graph", "--expand")["groups"]}
    assert groups == dict.fromkeys(["work[*]", "par[left]", "par[right]", "par[right]/sub"], "pending")


def test_a_lost_definition_comes_only_from_unchanged_files(run):
    before = run.verb("graph")
    for folder in list(run.root.glob(".maestro/**/pinned")):
        shutil.rmtree(folder)
    run.write("child.yaml", CHILD.replace("Read", "Skim"))
    assert run.verb("graph", code=3)["error"]["code"] == "workflow_changed"
    run.write("child.yaml", CHILD)
    assert run.verb("graph") == before


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("", 2, "a workflow or --slug"),
        ("w.yaml --format png", 2, "json, mermaid, dot"),
        ("--slug t", 3, "no run `t`"),
        ("child.yaml --slug s", 3, "a run of w.yaml"),
        ("bad.yaml --format dot", 1, "has errors"),
    ],
)
def test_bad_input(run, line, code, words):
    run.write("bad.yaml", "nodes: []")
    assert words in run.call("graph", *line.split(), code=code)["error"]["message"]


@pytest.mark.parametrize(
    ("levels", "label", "limit"), [(15, "x", "20,000 inner steps"), (4, "x" * 10**6, "16 MB")], ids=["steps", "text"]
)
def test_a_huge_expansion_is_refused(repo, levels, label, limit):
    for level in range(levels):
        calls = chain(list("abcdefgh"), type="subworkflow", workflow=f"{level + 1}.yaml")
        repo.write(f"{level}.yaml", json.dumps({"nodes": calls}))
    repo.write(f"{levels}.yaml", json.dumps({"nodes": chain(["a"], instruction="x", label=label)}))
    error = repo.call("graph", "0.yaml", "--expand", "--format", "dot", code=4)["error"]
    assert limit in error["message"] and "--expand" in error["hint"]
    assert len(repo.call("graph", "0.yaml")["nodes"]) == 8


def test_the_deepest_nesting_can_be_drawn(repo):
    for level in range(16):
        node = {"type": "subworkflow", "workflow": f"{level + 1}.yaml"} if level < 15 else {"instruction": "x"}
        for _ in range(40):
            node = {"type": "parallel", "for_each": [1], "steps": [{"id": "a", **node}]}
        repo.write(f"{level}.yaml", json.dumps({"nodes": [{"id": "a", **node}]}))
    drawn = repo.raw("graph", "0.yaml", "--expand", "--format", "mermaid").stdout
    assert drawn.count("subgraph") == drawn.count(" end\n") == 16 * 40 * 2 + 15


def test_a_drawing_opens_branches_and_tells_edges_apart(project, draw):
    picture = draw("w.yaml")
    assert picture.clusters == 5
    assert sorted(arrow[:3] for arrow in picture.arrows if not arrow[3]) == [
        ("do", "join all", ""),
        ("join all", "par", ""),
        ("join any", "ok", ""),
        ("lint", "join any", ""),
        ("ok", "end", "go"),
        ("ok", "plan", "redo"),
        ("par", "lint", "left"),
        ("par", "sub", "right"),
        ("plan", "work", ""),
        ("ship", "plan", ""),
        ("sub", "join any", ""),
        ("work", "do", "for each of ${steps.plan.outputs.tasks}"),
    ]
    broken = {arrow[:3]: arrow[3] for arrow in picture.arrows if arrow[3]}
    assert set(broken) == {("par", "plan", "on fail"), ("lint", "abort", "on fail"), ("ok", "abort", "out of visits")}
    assert len(set(broken.values())) == 2
    shapes = {text: shape for text, shape, _ in picture.boxes}
    assert len({shapes[text] for text in ("ship", "plan", "lint", "ok", "par", "sub", "end", "abort")}) == 8


def test_an_expanded_drawing_goes_through_the_subworkflow(project, draw):
    picture = draw("w.yaml", "--expand")
    assert picture.clusters == 6
    assert {arrow[:3] for arrow in picture.arrows if arrow[0] in ("sub", "read", "return")} == {
        ("sub", "read", "review"),
        ("read", "read", "${steps.read.outputs.n} > 1"),
        ("read", "return", "otherwise"),
        ("return", "join any", ""),
    }


def test_a_status_is_a_word_and_a_colour(run, draw):
    run.complete("par[right]/sub/read", n=2)
    run.complete("par[right]/sub/read", n=0)
    fills = {text: fill for text, _, fill in draw("--slug", "s", "--expand").boxes}
    assert len({fills[text] for text in ("read\n(done, 2 visits)", "lint\n(cancelled)", "ok\n(waiting)")}) == 3
    assert fills["plan\n(done)"] == fills["read\n(done, 2 visits)"] and "ship\nrun s: running" in fills


def test_many_items_are_counted_and_not_drawn(project, draw):
    project.start(FLOW)
    project.complete("plan", tasks=list(range(9)))
    project.complete("work[0]/do")
    assert "work\n(running)\nitems: 1 done, 8 running" in draw("--slug", "s").texts
    assert statuses(project.verb("graph", "--expand"))["work[8]/do"] == "running"


def test_labels_stay_text(repo, draw):
    shown = {**dict(zip(LITERAL, LITERAL)), **ESCAPED, "x" * 20_000: "x" * 297 + "..."}
    nodes = chain([f"n{number}" for number in range(len(shown))], instruction="x")
    nodes = [{**node, "label": label} for node, label in zip(nodes, shown)]
    repo.write("w.yaml", json.dumps({"name": '"<i>#1;', "nodes": nodes}))
    assert draw("w.yaml").texts == sorted([*shown.values(), '"<i>#1;', "end"])


def test_conditions_stay_text(repo, draw):
    conditions = [f"${{steps.a.outputs.t}} == '{text}'" for text in LITERAL if "'" not in text]
    gate = {"id": "g", "type": "gate", "options": [{"id": "end", "to": "end"}]}
    node = {"id": "a", "instruction": "x", "routes": [*({"when": when, "to": "g"} for when in conditions), {"to": "g"}]}
    repo.write("w.yaml", json.dumps({"nodes": [node, gate]}))
    assert sorted(arrow[2] for arrow in draw("w.yaml").arrows) == sorted(["", *conditions, "otherwise", "end"])


def test_an_id_may_be_a_keyword_and_a_label_blank(repo, draw):
    repo.write("w.yaml", json.dumps({"nodes": chain(KEYWORDS, instruction="x", label=" \u3000\n")}))
    assert sorted(arrow[:2] for arrow in draw("w.yaml").arrows) == sorted(zip(["w", *KEYWORDS], [*KEYWORDS, "end"]))
