"""Each stated limit, just inside and just beyond."""

import json

import pytest

from harness import at

MB = 2**20
ONE = "nodes: [{id: a, instruction: Work}]\n"
both_sides = pytest.mark.parametrize("over", [0, 1], ids=["inside", "beyond"])


def check_verdict(repo, text, over, words):
    repo.write("w.yaml", text.encode())
    outcome = repo.raw("validate", "w.yaml")
    assert (outcome.code, outcome.json["errors"]) == (over, over), outcome.stderr[:1000]
    assert not over or words in outcome.stderr


def padded(text, size):
    return text + "#" * (size - len(text))


@both_sides
def test_8_mb_a_workflow(repo, over):
    check_verdict(repo, padded(ONE, 8 * MB + over), over, "8 MB")


@both_sides
def test_8_mb_a_config(repo, over):
    repo.write("maestro.config.yaml", padded("", 8 * MB + over).encode())
    check_verdict(repo, ONE, over, "8 MB")


@both_sides
def test_8_mb_a_reply(repo, over):
    outcome = repo.answer(repo.start(ONE), "{}".rjust(8 * MB + over), code=4 * over)
    assert not over or "8 MB" in outcome["error"]["message"]


@both_sides
def test_20_000_nodes(repo, over):
    count = 20_000 + over
    nodes = "".join(f"- id: n{n}\n  instruction: x\n  next: n{n + 1}\n" for n in range(count))
    check_verdict(repo, "nodes:\n" + nodes.replace(f"n{count}\n", "end\n"), over, "20,000")


@both_sides
def test_100_levels_of_yaml(repo, over):
    depth = 99 + over  # inside the top mapping
    check_verdict(repo, ONE + "x-deep: " + "[" * depth + "]" * depth, over, "100")


def test_the_deepest_branches_that_yaml_allows_run(repo):
    node = {"id": "a", "instruction": "Work"}
    for _ in range(48):
        node = {"id": "p", "type": "parallel", "for_each": "${inputs.one}", "steps": [node]}
    action = repo.start(json.dumps({"inputs": {"one": {"type": "list", "default": ["x"]}}, "nodes": [node]}))
    assert repo.answer(at(action, "p[x]/" * 48 + "a"), "{}")["action"] == "done"


@pytest.mark.parametrize(("copies", "over"), [(990, 0), (1001, 1)], ids=["inside", "beyond"])
def test_aliases_to_a_million_values(repo, copies, over):
    text = f"x-a: &a [{', '.join('1' * 1000)}]\nx-b: [{', '.join(['*a'] * copies)}]\n"
    check_verdict(repo, ONE + text, over, "1,000,000")


@both_sides
def test_aliases_to_16_mb_of_text(repo, over):
    copies = ", ".join(["*long"] * (15 + 2 * over))
    text = f"x-text: &long {'x' * MB}\nnodes: [{{id: a, instruction: Work, inputs: {{all: [{copies}]}}}}]"
    check_verdict(repo, text, over, "16 MB")


@both_sides
def test_16_levels_of_workflows(repo, over):
    def calling(level):
        return f"nodes: [{{id: sub, type: subworkflow, workflow: w{level}.yaml}}]"

    for level in range(2, 17 + over):
        repo.write(f"w{level}.yaml", ONE if level == 16 + over else calling(level + 1))
    check_verdict(repo, calling(2), over, "16")
    if not over:
        assert repo.answer(at(repo.start(calling(2)), "sub/" * 15 + "a"), "{}")["action"] == "done"


@both_sides
def test_10_000_items(repo, over):
    repo.start("""
        nodes:
          - {id: a, instruction: List, next: p}
          - {id: p, type: parallel, for_each: "${steps.a.outputs.n}", max_parallel: 1, steps: [{id: w, instruction: x}]}
    """)
    action = repo.complete("a", n=["an item"] * (10_000 + over))
    assert "10,000" in at(action, "p")["prompt"] if over else at(action, "p[1]/w")


@both_sides
def test_1_mb_of_outputs_from_an_agent(repo, over):
    repo.start(ONE)
    reply = repo.complete("a", text="x" * (MB - len('{"text": ""}') + over), code=4 * over)
    assert "1 MB" in reply["error"]["message"] if over else reply["action"] == "done"


@pytest.mark.parametrize(("size", "over"), [(MB - 100, False), (MB, True), (9 * MB, True)])
def test_1_mb_of_outputs_from_a_script(repo, size, over):
    repo.write("out.json", json.dumps({"text": "x" * size}).encode())
    action = repo.start("nodes: [{id: a, type: script, run: cat out.json}]", "--exec")
    assert "1 MB" in action["prompt"] if over else action["action"] == "done"


def test_a_scripts_log_has_no_limit(repo):
    repo.write("log.txt", b"x" * 9 * MB + b'\n{"n": 1}\n')
    repo.start("nodes: [{id: a, type: script, run: cat log.txt}]", "--exec")
    assert repo.status()["steps"]["a"]["outputs"] == {"n": 1, "exit_code": 0}


def test_a_prompt_that_would_pass_8_kb_goes_to_a_file(repo):
    assert "prompt_file" not in repo.start(ONE.replace("Work", "x" * 6000))
    action = repo.start(ONE.replace("Work", "x" * 9000), "--force")
    assert action["prompt_file"] in action["prompt"] and len(json.dumps(action)) < 8192
    assert "x" * 9000 in (repo.root / action["prompt_file"]).read_text()
