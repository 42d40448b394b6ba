"""The builder's fields for `budget` and `runtime`."""

import re

from workbench import PATH


def test_a_budget_and_a_runtime_are_set(bench, repo):
    bench.inspector.locator(".body > .fields > details > summary").click()
    bench.field("Runtime").select_option("codex")
    bench.page.keyboard.press("Escape")
    bench.page.keyboard.press("Escape")
    bench.inspector.locator(".body > .fields > details > summary").click()
    bench.page.get_by_role("button", name=re.compile("^Add.* Budget")).click()
    bench.field("Cost usd").fill("5")
    bench.save()
    text = (repo.root / PATH).read_text()
    assert "runtime: codex" in text and "budget:\n  cost_usd: " in text and repo.call("validate", PATH)["ok"]
