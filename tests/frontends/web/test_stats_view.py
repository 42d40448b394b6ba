"""The Stats view, and its call."""

from itertools import count

import pytest
from board_stage import ask, visit

from maestroctl.verbs.session import write

FLOW = """
    nodes:
      - {id: write, label: <b>Write</b>, instruction: x, next: approval}
      - id: approval
        type: gate
        options: [{id: approve, to: each}, {id: revise, to: write}, {id: drop, to: tidy}]
      - {id: tidy, type: subworkflow, workflow: inner.yaml}
      - {id: each, type: parallel, for_each: [a, b], steps: [{id: sub, type: subworkflow, workflow: inner.yaml}]}
"""
INNER = "nodes: [{id: both, type: parallel, branches: [{id: left, steps: [{id: push, instruction: x}]}]}]"
PUSH = "each[*]/sub/both[left]/push"


@pytest.fixture
def history(repo, monkeypatch):
    """One run, with a minute between events. `write` costs $0.50 three times, and `push` reports no cost."""
    minutes = count()
    monkeypatch.setattr(write, "now", lambda: f"2027-01-01T00:{next(minutes):02}:00Z")
    repo.write("inner.yaml", INNER)
    repo.start(FLOW)
    for option in ("revise", "revise", "approve"):
        repo.complete("write", "--telemetry", '{"cost_usd": 0.5}')
        repo.choose("approval", option)
    for item in "ab":
        repo.complete(PUSH.replace("*", item))


def arrows(shown):
    return [(edge["label"], edge["times"], edge["returns"]) for edge in shown["levels"][0]["edges"] if edge["label"]]


def test_the_figures_are_the_verbs_and_each_level_that_ran_is_given(repo, server, history):
    shown = ask(server, "stats")
    assert [shown["report"]] == repo.call("stats", "--json")["workflows"] and shown == ask(
        server, "stats", workflow="w"
    )
    assert arrows(shown) == [("approve", 1, False), ("revise", 2, True), ("drop", 0, False)]
    paths = [".", "each[*]", "each[*]/sub", "each[*]/sub/both", "each[*]/sub/both[left]"]
    assert [(level["above"], level["path"]) for level in shown["levels"]] == list(zip([None, *paths], paths))
    repo.call("init", "--slug", "more", "--workflow", "w.yaml")
    assert ask(server, "stats")["report"]["runs"] == 2
    assert ask(server, "stats", workflow="inner")["report"]["runs"] == 0
    assert ask(server, "stats", workflow="nothing")["code"] == "no_workflow"


def test_a_workflow_that_is_edited_broken_and_removed(repo, server, history):
    before = ask(server, "stats")
    assert before["version"] == {"file": "valid", "other_runs": 0}
    repo.write("w.yaml", FLOW.replace("options: [", "options: [{id: redo, to: write}, "))
    edited = ask(server, "stats")
    assert edited["version"]["other_runs"] == 1 and arrows(edited) == [("redo", 0, False), *arrows(before)]
    repo.write("w.yaml", "nodes: [")
    assert ask(server, "stats") == {**before, "version": {"file": "invalid", "other_runs": 0}}
    (repo.root / "w.yaml").unlink()
    assert ask(server, "stats", workflow="w") == {**before, "version": {"file": "gone", "other_runs": 0}}


def test_the_figures_are_charted_and_laid_over_the_graph(repo, page, server, request):
    from workbench import expect

    def card(id):
        return page.locator(f'.view-stats .node[data-id="{id}"]')

    def rows(title):
        return page.locator(f'.part[data-key="{title}"] tr')

    def width(label):
        line = page.locator(".view-stats .edge", has_text=label).locator(".edge-line")
        return line.evaluate("line => parseFloat(getComputedStyle(line).strokeWidth)")

    visit(page, server, "stats")
    page.locator(".empty", has_text="No runs yet").wait_for()
    request.getfixturevalue("history")
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator(".tile strong")).to_have_text(["4 laps", "6m 0s", "3m 0s", "at least $1.50"])
    expect(rows("What sends work back")).to_have_text(["approval → writerevise was chosen, in 1 run2 times100%"])
    assert (
        width("2\u00d7 revise") > 3 * width("approve") and page.locator("main b").count() == card("tidy").count() == 0
    )
    page.get_by_role("button", name="Show ways never taken").click()
    expect(card("tidy")).to_contain_text("never reached")

    page.locator(".tile", has_text="Cost").click()
    expect(card("write")).to_contain_text("$1.50 · 100%")
    expect(card("each")).to_contain_text("cost unknown")
    unknown = rows("Where the money goes").last
    assert [unknown.locator(shape).count() for shape in ("line", "rect")] == [1, 0]
    unknown.get_by_role("button").click()
    expect(page.locator(".tile strong")).to_have_text(["0 laps", "3m 0s", "0s", "unknown"])
    page.reload()
    expect(page.locator(".detail")).to_contain_text("in 2 items")
    card("push").click()
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(card("left")).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    card("push").wait_for()

    repo.write("inner.yaml", INNER.replace("push", "ship"))
    page.get_by_role("button", name="Refresh").click()
    expect(unknown).to_contain_text("no longer in the workflow")
    expect(card("ship")).to_contain_text("never reached")
    expect(page.locator(".caveat")).to_contain_text("Every run had another version")
    repo.call("init", "--slug", "new", "--workflow", "inner.yaml")
    page.goto(page.url.partition("#")[0] + "#/stats?workflow=inner&measure=cost")
    expect(card("both")).to_contain_text("no result yet")
