"""One quick pass through the pack: an approved design is built, checked and reviewed."""

import json

from builders import git, isolate_git
from shop import Shop


def test_an_approved_design_is_built_and_reviewed(repo, monkeypatch):
    isolate_git(monkeypatch)
    shop = Shop(repo, "shop")
    repo.write(".maestro/runs/cart/test-cases.md", "## TC-01: Totals\n- Covers: AC-01, AC-02\n")
    shop.approve().finish("impl")
    assert [job.kind for job in shop.workers.jobs] == ["plan", "code", "review"]
    assert git(repo.root, "show", "feature/cart-shop:src/tc-01.sh") == "echo right"
    assert json.loads(shop.read("impl/shop/review.json"))["commit"] == shop.tip("shop")
    assert repo.call("verify", "--all")["ok"]
