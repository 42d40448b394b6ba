"""Each stated limit, under a cap on memory and on CPU time: just inside it works, and far beyond it is named.

`tests/verbs/test_limits.py` has the exact edge of a workflow's limits, so here those have no `inside`.
"""

import itertools
import json
import os
import string

import pytest

from mishaps import SEEDS, call, capped

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="needs Linux")

MB = 2**20
RUN = ["--slug", "s"]
ONE = "nodes: [{id: a, instruction: Work}]\n"
GRAPH, MEMORY_HOME = ".maestro/knowledge.dot", ".maestro/memory"
INSIDE, BEYOND = [], []


def limit(words, inside=None, beyond=None, slow=False):
    """The function makes an input of a size, and returns the call. Only the long mode has time for a `slow` one."""

    def declare(make):
        for cases, size in ((INSIDE, inside), (BEYOND, beyond)):
            cases += [pytest.param(make, size, words, id=make.__name__)] * bool(size and (SEEDS or not slow))
        return make

    return declare


def check_named(outcome, words):
    said = outcome.stdout + outcome.stderr
    assert outcome.code in range(5) and words in said and len(said) < 20_000, (outcome.code, said[:2000])


@pytest.mark.parametrize(("make", "size", "words"), INSIDE)
def test_just_inside(repo, make, size, words):
    outcome = call(repo, make(repo, size), capped)
    assert outcome.code == 0 and '"synthesized"' not in outcome.stdout, outcome


@pytest.mark.parametrize(("make", "size", "words"), BEYOND)
def test_far_beyond(repo, make, size, words):
    outcome = call(repo, make(repo, size), capped)
    check_named(outcome, words)
    assert outcome.code or '"synthesized"' in outcome.stdout


@pytest.mark.parametrize(
    "line",
    [
        "complete --slug s --step a --outputs -",
        "complete --slug s --step a --outputs-file /dev/zero",
        "complete --slug s --step a --exit-code 0 --stdout -",
        "complete-batch --slug s --results -",
        "fail --slug s --step a --reason -",
        "gate-record --slug s --step a --option go --input -",
        "interview-record --slug s --step a --section x --answer -",
        "note --slug s --text -",
        "knowledge pack --text -",
        "task submit - --command true",
    ],
)
def test_a_value_without_end(repo, line):
    outcome = call(repo, line.split(), capped)
    check_named(outcome, "8 MB")
    assert outcome.code == 4


def interview(repo, **keys):
    repo.write("w.yaml", json.dumps({"nodes": [{"id": "a", "type": "interview", **keys}]}))
    return ["init", *RUN, "--workflow", "w.yaml"]


@pytest.mark.parametrize(
    ("file", "line", "words"),
    [
        ("w.yaml", "validate w.yaml", "8 MB"),
        ("w.yaml", "next --slug s", "8 MB"),
        ("w.yaml", "graph w.yaml", "8 MB"),
        ("w.test.yaml", "test w.test.yaml", "8 MB"),
        ("maestro.config.yaml", "next --slug s", "8 MB"),
        ("maestro.config.yaml", "memory list", "8 MB"),
        ("maestro.config.yaml", "knowledge pack --text x", "8 MB"),
        ("maestro.config.yaml", "detect-stack", "8 MB"),
        (GRAPH, "knowledge validate", "8 MB"),
        (GRAPH, "knowledge pack --text x", "8 MB"),
        (GRAPH, "knowledge deprecate x", "8 MB"),
        (f"{MEMORY_HOME}/incoming/a.json", "memory consolidate", "8 MB"),
        (f"{MEMORY_HOME}/candidates/api.json", "memory consolidate", "8 MB"),
        (f"{MEMORY_HOME}/knowledge/api.md", "init --slug t --workflow w.yaml", "1 MB"),
    ],
)
def test_a_file_of_8_gb(repo, file, line, words):
    repo.start(ONE.replace("Work", "'${memory.knowledge.api}.'"))
    repo.write(GRAPH, "digraph {}")
    repo.write(file, "")
    os.truncate(repo.root / file, 8000 * MB)  # a hole, which takes no room
    outcome = call(repo, line.split(), capped)
    check_named(outcome, words)
    assert outcome.code


def test_a_cap_that_is_too_low_is_named(repo):
    repo.start(ONE)
    os.truncate(repo.ledger, 8000 * MB)
    assert call(repo, ["next", *RUN], capped).json["error"]["code"] == "no_memory"


def validating(repo, text):
    repo.write("w.yaml", text.encode())
    return ["validate", "w.yaml"]


def laughs(levels, form="[{}]"):
    lines = (f"x-{n + 1}: &a{n + 1} {form.format(', '.join([f'*a{n}'] * 10))}\n" for n in range(levels))
    return "x-0: &a0 {ha: ha}\n" + "".join(lines)


def long_aliases(copies):
    return f"x-text: &long {'x' * MB}\nx-all: &all [{', '.join(['*long'] * copies)}]\n"


@limit("20,000", beyond=200_000, slow=True)
def nodes(repo, count):
    return validating(repo, "nodes:\n" + "".join(f"- id: n{n}\n  instruction: x\n" for n in range(count)))


@limit("20,000", beyond=200_000, slow=True)
def nodes_in_many_files(repo, count):
    for part in range(count // 10_000):
        steps = (f"- id: n{n}\n  instruction: x\n  next: {f'n{n + 1}' if n < 9999 else 'end'}\n" for n in range(10_000))
        repo.write(f"w{part}.yaml", "nodes:\n" + "".join(steps))
    calls = [{"id": f"s{n}", "type": "subworkflow", "workflow": f"w{n}.yaml"} for n in range(count // 10_000)]
    return validating(repo, json.dumps({"nodes": calls}))


@limit("500,000", beyond=4_000_000)
def yaml_items(repo, count):
    return validating(repo, f"{ONE}x-all: [{'a,' * count}]")


@limit("500,000", inside=9800, beyond=27_000, slow=True)
def yaml_mappings(repo, count):
    """The shape that takes the most memory for each entry."""
    nested = "{ab: " * 50 + "cd" + "}" * 50 + ","
    return validating(repo, f"{ONE}x-all: [{nested * count}]")


@limit("500,000", inside=19_999, slow=True)
def nodes_that_fill_the_file(repo, count):
    node = """
- id: n{0}
  label: Step {0}
  agent: implementer
  instruction: Do part {0} of the work in ${{run.dir}}, and say whether it went well.
  inputs: {{folder: "${{run.dir}}", part: {0}}}
  outputs: {{ok: boolean, summary: string}}
  timeout: 600
  retries: 2
  on_fail: abort
  routes:
  - {{when: "${{steps.n{0}.outputs.ok}} == true", to: n{1}}}
  - to: abort"""
    nodes = "".join(node.format(n, n + 1) for n in range(count))
    return validating(repo, f"nodes:{nodes}\n- {{id: n{count}, instruction: x}}")


@limit("8 MB", inside=4_000_000, slow=True)
def yaml_escapes(repo, count):
    return validating(repo, ONE + 'x-all:\n- "' + r"\n" * count + '"')


@limit("400,000", inside=400_000, slow=True)
def most_references(repo, count):
    return validating(repo, ONE.replace("Work", repr("${run.dir}" * count)))


@limit("400,000", beyond=800_000)
def references(repo, count):
    return most_references(repo, count)


@limit("1,000", inside=8, slow=True)
def a_reformatted_ledger(repo, steps):
    nodes = [{"id": f"n{n}", "instruction": "x", "next": f"n{n + 1}" if n < steps else "end"} for n in range(steps + 1)]
    repo.start(json.dumps({"nodes": nodes}))
    for n in range(steps):
        repo.verb("complete", "--step", f"n{n}", "--outputs", json.dumps({"summary": "x", "all": [{}] * 240_000}))
    repo.ledger.write_text(repo.ledger.read_text().replace("[{}, ", "[{} , "))
    return ["status", *RUN]


@limit("100", beyond=100_000)
def yaml_brackets(repo, depth):
    return validating(repo, f"{ONE}x-deep: {'[' * depth}{']' * depth}")


@limit("100", beyond=100_000)
def yaml_dashes(repo, depth):
    return validating(repo, f"{ONE}x-deep:\n{'- ' * depth}x")


@limit("1,000,000", beyond=30)
def aliases(repo, levels):
    return validating(repo, laughs(levels) + ONE)


@limit("1,000,000", inside=30)
def aliases_in_merge_keys(repo, levels):
    """A key is merged once, so these do not multiply."""
    return validating(repo, laughs(levels, "{{<<: [{}]}}") + ONE)


@limit("must be a list", beyond=30)
def aliases_in_an_input(repo, levels):
    lists = (f"&a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels))
    repo.write("w.yaml", "inputs: {all: list}\n" + ONE)
    return ["init", *RUN, "--workflow", "w.yaml", "--input", f"all=[&a0 ha, {', '.join(lists)}]"]


@limit("16 MB", beyond=16_000)
def aliased_text(repo, copies):
    return validating(repo, long_aliases(copies) + "nodes: [{id: a, instruction: Work, inputs: {all: *all}}]")


@limit("16 MB", beyond=16_000)
def aliased_text_in_the_config(repo, copies):
    repo.write("maestro.config.yaml", long_aliases(copies) + "all: *all")
    return validating(repo, ONE.replace("Work", "'${config.all}.'"))


@limit("16", beyond=160)
def workflows_inside_workflows(repo, levels):
    for level in range(levels):
        repo.write(f"w{level}.yaml", f"nodes: [{{id: sub, type: subworkflow, workflow: w{level + 1}.yaml}}]")
    repo.write(f"w{levels}.yaml", ONE)
    return ["validate", "w0.yaml"]


@limit("128", inside=128, beyond=128_000)
def an_id(repo, length):
    return validating(repo, ONE.replace("id: a", f"id: {'a' * length}"))


@limit("160", inside=160, beyond=100_000)
def a_slug(repo, length):
    repo.write("w.yaml", ONE)
    return ["init", "--slug", "s" * length, "--workflow", "w.yaml"]


def completing(repo, outputs, workflow=ONE):
    repo.start(workflow)
    repo.write("out.json", outputs.encode())
    return ["complete", *RUN, "--step", "a", "--outputs-file", "out.json"]


def each_of(items):
    return f"{{id: p, type: parallel, for_each: {items}, max_parallel: 1, steps: [{{id: w, instruction: x}}]}}"


@limit("100,000 moves", inside=20, beyond=10_000)
def lists_inside_lists(repo, count):
    outer = f"{{id: o, type: parallel, for_each: '${{inputs.n}}', steps: [{each_of(repr('${inputs.n}'))}]}}"
    repo.write("w.yaml", f"inputs: {{n: {{type: list, default: {[*range(count)]}}}}}\nnodes: [{outer}]")
    return ["init", *RUN, "--workflow", "w.yaml"]


@limit("10,000", beyond=100_000)
def items(repo, count):
    workflow = f"nodes: [{{id: a, instruction: List, next: p}}, {each_of(repr('${steps.a.outputs.n}'))}]"
    return completing(repo, json.dumps({"n": [0] * count}), workflow)


@limit("10,000", beyond=100_000, slow=True)
def items_as_written(repo, count):
    return validating(repo, f"nodes: [{each_of(list(range(count)))}]")


@limit("1 MB", beyond=8 * MB - 20)
def outputs(repo, size):
    return completing(repo, json.dumps({"text": "x" * size}))


@limit("1 MB", beyond=100 * MB)
def outputs_of_a_script(repo, size):
    command = f"""printf '{{"a": "'; head -c {size} /dev/zero | tr '\\0' x; echo '"}}'"""
    repo.write("w.yaml", json.dumps({"nodes": [{"id": "a", "type": "script", "run": command}]}))
    return ["init", *RUN, "--workflow", "w.yaml", "--exec"]


@limit("100 levels", inside=99, beyond=100_000)
def json_brackets(repo, depth):
    return completing(repo, f'{{"deep": {"[" * depth}{"]" * depth}}}')


@limit("100 levels", inside=100, beyond=100_000)
def json_braces_after_prose(repo, depth):
    return completing(repo, "Done.\n" + '{"a": ' * depth + "1" + "}" * depth)


@limit("1,000 characters", inside=999, beyond=1_000_000)
def a_key(repo, length):
    return completing(repo, json.dumps({"k" * length: 1}))


@limit("1 MB", inside=MB - 100, beyond=10 * MB)
def inputs(repo, size):
    repo.write("w.yaml", "inputs: {text: string}\n" + ONE)
    return ["init", *RUN, "--workflow", "w.yaml", "--input", "text=" + "x" * size]


@limit("1 MB", inside=MB, beyond=8 * MB)
def a_reason(repo, size):
    repo.start(ONE)
    return ["fail", *RUN, "--step", "a", "--reason", "x" * size]


@limit("1 MB", inside=MB, beyond=8 * MB)
def a_note(repo, size):
    repo.start(ONE)
    return ["note", *RUN, "--text", "x" * size]


@limit("1,000", beyond=10**9)
def a_loop_with_no_work(repo, cap):
    node = (
        f"{{id: p, type: parallel, for_each: '${{inputs.none}}', max_visits: {cap}, steps: [{{id: w, instruction: x}}]"
    )
    routes = "routes: [{when: '${steps.p.visits} > 0', to: p}, {to: end}]"
    repo.write("w.yaml", f"inputs: {{none: {{type: list, default: []}}}}\nnodes: [{node}, {routes}}}]")
    return ["init", *RUN, "--workflow", "w.yaml"]


@limit("1,000", beyond=10**9, slow=True)
def answers_in_a_test(repo, cap):
    repo.write("w.yaml", f"nodes: [{{id: a, instruction: x, max_visits: {cap}, next: a, on_fail: end}}]")
    repo.write("w.test.yaml", "workflow: w.yaml\ncases: [{name: round, answers: {a: {}}, expect: {status: done}}]")
    return ["test", "w.test.yaml"]


def queue(count):
    rows = [{"id": f"q{n}", "title": "T", "question": "Q?", "why": "W."} for n in range(count)]
    return json.dumps({"schema_version": 2, "questions": rows})


@limit("500", inside=500, beyond=15_000)
def questions(repo, count):
    repo.write("queue.json", queue(count))
    return interview(repo, questions_artifact="queue.json")


@limit("500", inside=500, beyond=5000, slow=True)
def sections(repo, count):
    return interview(repo, sections=[{"id": f"q{n}", "title": "T", "prompt": "Q?"} for n in range(count)])


@limit("1 MB", inside=MB, beyond=20 * MB)
def a_queue(repo, size):
    repo.write("queue.json", queue(1).ljust(MB).encode())
    os.truncate(repo.root / "queue.json", size)
    return interview(repo, questions_artifact="queue.json")


@limit("2,000", inside=2000, beyond=2_000_000)
def a_lesson(repo, length):
    lesson = {"domain": "api", "key": "k", "text": "x" * length}
    repo.write(f"{MEMORY_HOME}/incoming/a.json", json.dumps({"slug": "a", "lessons": [lesson]}))
    return ["memory", "consolidate"]


@pytest.mark.parametrize(("file", "size"), [("candidates/api.json", 8 * MB), ("knowledge/api.md", MB)])
def test_consolidation_writes_no_file_that_it_could_not_read(repo, file, size):
    line = a_lesson(repo, 2000)
    if size == MB:
        repo.write("maestro.config.yaml", "memory: {promote_threshold: 1}")
        text = "x" * size
    else:
        witness = {"run": "old", "text": "x" * 2000}
        text = json.dumps({"format": 1, "lessons": {f"k{n}": [witness] for n in range(size // 2050)}})
    repo.write(f"{MEMORY_HOME}/{file}", text.encode())
    check_named(call(repo, line, capped), "would be over the limit")
    assert (repo.root / MEMORY_HOME / file).read_text() == text
    listed = repo.call("memory", "list")
    assert listed["incoming"] or "k" in [row["key"] for row in listed["lessons"]]


def searching(repo, statements):
    """A search reads the whole graph, and does not mind what its nodes lack."""
    repo.write(GRAPH, f"digraph {{\n{statements}\n}}".encode())
    return ["knowledge", "search", "x"]


def names(count):
    return " ".join(
        f"_{''.join(each)}" for each in itertools.islice(itertools.product(*[string.ascii_letters] * 4), count)
    )


@limit("200,000", inside=200_000, beyond=1_300_000, slow=True)
def graph_nodes(repo, count):
    return searching(repo, names(count))


@limit("400,000", beyond=20_000)
def graph_edges(repo, side):
    return searching(repo, f"{{{names(side)}}} -> {{{names(side)}}}")


@limit("400,000", inside=632, slow=True)
def most_graph_edges(repo, side):
    return graph_edges(repo, side)


@limit("2,000,000", beyond=2_700_000, slow=True)
def graph_mentions(repo, count):
    return searching(repo, "ab;" * count)


@limit("2,000,000", beyond=630)
def graph_defaults(repo, side):
    return searching(repo, f"edge [{'=1 '.join(names(100).split())}=1] {{{names(side)}}} -> {{{names(side)}}}")


@limit("50,000", beyond=100_000, slow=True)
def named_subgraphs(repo, count):
    return searching(repo, "".join(f"subgraph {name} {{}}" for name in names(count).split()))


@limit("250,000", inside=250_000, beyond=4_000_000)
def graph_comments(repo, count):
    return searching(repo, "#\n" * count)


@limit("250,000", inside=250_000, beyond=4_000_000)
def graph_escapes(repo, count):
    return searching(repo, 'x [a="' + r"\\" * count + '"]')


@limit("50", inside=50, beyond=50_000)
def subgraphs(repo, depth):
    return searching(repo, "{" * depth + "x" + "}" * depth)


@limit("100", inside=100, beyond=10_000)
def attributes(repo, count):
    return searching(repo, f"x [{'=1 '.join(names(count).split())}=1]")


def doubling(repo, levels, label):
    """Workflows that each call the next twice."""
    for level in range(levels):
        sub = {"type": "subworkflow", "workflow": f"w{level + 1}.yaml"}
        repo.write(f"w{level}.yaml", json.dumps({"nodes": [{"id": "a", "next": "b", **sub}, {"id": "b", **sub}]}))
    repo.write(f"w{levels}.yaml", json.dumps({"nodes": [{"id": "a", "instruction": "x", "label": label}]}))
    return ["graph", "w0.yaml", "--expand"]


@limit("20,000", inside=12, beyond=15, slow=True)
def steps_of_a_drawing(repo, levels):
    return doubling(repo, levels, "x")


@limit("16 MB", inside=3, beyond=12)
def text_of_a_drawing(repo, levels):
    return doubling(repo, levels, "x" * MB)
