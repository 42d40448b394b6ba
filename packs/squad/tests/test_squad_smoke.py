"""The squad takes one objective from its study to a passed quality gate."""

from wishlist import API, Shop, plan

SMALL = """
    agents: {backend: backend-engineer}
    workflow:
      synthesis: {approval: false}
      quality_gate: {commands: [grep -q good api.txt]}
"""


def test_a_small_squad_reaches_its_objective(tmp_path):
    shop = Shop(tmp_path, SMALL, {"plan": [plan(API)]})
    assert shop.lead()["outputs"]["quality_gate"] == "passed in round 1"
    assert "## api, by backend" in shop.report("build")
