"""The Knowledge view, and its calls."""

import pytest
from board_stage import ask, visit

from harness import CHECKOUT
from maestroctl.frontends.web import knowledge

GRAPH = ".maestro/knowledge.dot"
STORY = "Refund an order that was paid by card"


@pytest.fixture
def boxoffice(repo):
    repo.write(GRAPH, (CHECKOUT / "tests/features/knowledge/boxoffice.dot").read_bytes())


def ids(nodes):
    return [node["id"] for node in nodes]


def test_each_filter_is_counted_under_the_other(server, boxoffice):
    whole = ask(server, "knowledge")
    assert whole["size"] == {"nodes": 125, "edges": 253} and sum(whole["counts"]["type"].values()) == 125
    retired = ask(server, "knowledge", status=["deprecated", "legacy"], type=["component"])
    assert {node["type"] for node in retired["listed"]} == {"component"}
    assert retired["found"] == retired["counts"]["type"]["component"] < whole["counts"]["type"]["component"]
    assert sum(retired["counts"]["status"].values()) == whole["counts"]["type"]["component"]


def test_search_finds_half_a_name_and_all_that_the_verb_does(repo, server, boxoffice):
    assert ids(ask(server, "knowledge", query="no_card_d")["listed"])[0] == "no_card_data"
    by_the_verb = ids(repo.call("knowledge", "search", "authentication", "--json")["nodes"])
    assert by_the_verb and set(by_the_verb) <= set(ids(ask(server, "knowledge", query="authentication")["listed"]))


def test_a_hub_is_drawn_in_part(repo, server):
    spokes = "".join(f"n{number}; n{number} -> hub;" for number in range(1000))
    repo.write(GRAPH, f"digraph {{ node [type=component, level=architecture, status=current]; hub; {spokes} }}")
    shown = ask(server, "knowledge", node="hub")
    assert len(shown["listed"]) == len(shown["node"]["edges"]) == knowledge.MAX_LISTED
    assert len(shown["drawing"]["nodes"]) == 1 + knowledge.MAX_NEIGHBOURS
    assert shown["drawing"]["of"] == shown["errors"]["count"] == 1001
    assert shown["errors"]["first"][0] == f"{GRAPH}:1: `hub` has no `description`"


def test_a_pack_is_the_verbs_own(repo, server, boxoffice):
    shown = ask(server, "pack", text=STORY, level="architecture")
    verb = ("knowledge", "pack", "--text", STORY, "--level", "architecture")
    assert shown["nodes"] == repo.call(*verb, "--format", "json")["nodes"]
    assert shown["prompt"] == repo.raw(*verb).stdout.strip()
    assert ask(server, "pack", text=STORY, level="other")["code"] == "usage"


def test_explore_and_then_type_a_story(page, server, boxoffice):
    visit(page, server, "knowledge")
    page.locator('.entry[data-key="payment_service"]').wait_for()
    page.get_by_label("Search the graph").fill("card")
    page.get_by_role("group", name="By type").get_by_role("button", name="rule").click()
    page.locator('.entry[data-key="payment_service"]').wait_for(state="detached")
    page.locator('.entry[data-key="no_card_data"]').click()
    page.locator(".sidepanel", has_text="Card numbers and CVCs").wait_for()
    assert page.locator(".view-knowledge .node").count() > 1 and page.url.endswith("node=no_card_data")

    page.get_by_role("button", name="Story pack").click()
    page.keyboard.insert_text(STORY)
    pack = ask(server, "pack", text=STORY)
    page.locator(".showing header", has_text="Searched for").wait_for()
    assert page.locator(".entry .below").all_text_contents() == [node["reason"] for node in pack["nodes"]]
    assert page.locator(".prompt").text_content() == pack["prompt"]

    page.wait_for_url("**text=Refund*")
    page.reload()
    page.locator(".showing header", has_text="Searched for").wait_for()
    assert page.get_by_label("Story", exact=True).input_value() == STORY
    page.get_by_label("Story", exact=True).fill("xylophone")
    page.locator(".banner", has_text="No node matches this story").wait_for()
    page.go_back()
    page.locator(".sidepanel", has_text="Declared").wait_for()
    page.go_back()
    page.locator(".view-knowledge .sidepanel").wait_for(state="hidden")
    assert page.get_by_label("Search the graph").input_value() == "card"

    visit(page, server, "knowledge?node=no_card_dat&query=xylophone")
    page.locator(".entries", has_text="No node matches").wait_for()
    page.locator(".banner", has_text="has no node").get_by_role("link", name="no_card_data").click()
    page.locator(".sidepanel", has_text="Card numbers and CVCs").wait_for()


def test_a_graph_that_is_missing_then_broken_then_full_of_markup(repo, page, server):
    visit(page, server, "knowledge?node=a")
    page.locator(".command", has_text="maestroctl knowledge init").wait_for()
    repo.write(GRAPH, "digraph {\n  a -> ;\n}")
    page.locator(".trouble", has_text=f"{GRAPH}:2:").wait_for()
    repo.write(
        GRAPH,
        'digraph { a [type="<b>x</b>", description="<b>bold</b>"]; "<b>n</b>" [type=constructor]; a -> "<b>n</b>" }',
    )
    page.locator(".sidepanel", has_text="<b>bold</b>").wait_for()
    assert page.locator("main b").count() == 0 and "knowledge validate" in page.locator(".banner").inner_text()
