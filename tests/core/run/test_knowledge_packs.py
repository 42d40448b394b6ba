"""The `knowledge` key of an agent node."""

import shutil

from harness import at

GRAPH = ".maestro/knowledge.dot"
FLOW = """
    inputs: {story: {default: Cache the product list}}
    nodes:
      - {id: design, agent: architect, instruction: x, knowledge: "${inputs.story}", next: code}
      - {id: code, instruction: x, knowledge: "${inputs.story}", next: review}
      - {id: review, instruction: x, knowledge: {text: "${inputs.story}"}, next: plain}
      - {id: plain, instruction: x}
"""


def graph(advice):
    return f"""digraph {{
      node [type=pattern, status=current]
      CacheTier [level=architecture, description="One cache in front of the product store"]
      CacheKeys [level=implementation, description="Product cache keys {advice}"]
    }}"""


def test_a_pack_is_frozen_for_its_story_and_travels_with_the_run(repo):
    repo.write(GRAPH, graph("carry a version"))
    design = repo.start(FLOW)["prompt"]
    assert "CacheTier" in design and "carry a version" not in design
    code = repo.complete("design")["prompt"]
    assert "carry a version" in code and "knowledge validate" in code
    repo.write(GRAPH, graph("are random"))
    shutil.rmtree(repo.root / ".maestro/local")
    assert repo.verb("next")["prompt"] == code
    assert "carry a version" in repo.complete("code")["prompt"]
    assert "Cache" not in repo.complete("review")["prompt"] and repo.verb("verify")["ok"]
    repo.verb("reset", "--all")
    assert "are random" in repo.complete("design")["prompt"]


def test_with_no_graph_the_prompt_says_nothing_of_one(repo):
    assert "knowledge" not in repo.start(FLOW)["prompt"]


def test_a_graph_that_cannot_be_read_fails_the_step_until_it_is_mended(repo):
    repo.write(GRAPH, "digraph {\n  a [")
    failed = repo.start(FLOW)
    assert failed["synthesized"] == "fail" and "knowledge.dot:2:" in failed["prompt"]
    repo.write(GRAPH, graph("x"))
    assert "CacheTier" in at(repo.choose("design", "retry"), "design")["prompt"]
    assert repo.verb("verify")["ok"]
