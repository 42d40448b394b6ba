"""The Runs view, in a real browser."""

import threading

import pytest
from board_stage import ask, begin, fix, to_the_branches, visit

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> `code`"
IMPATIENT = "{ const paced = setTimeout; window.setTimeout = (then, ms) => paced(then, Math.min(ms, 1500)); }"


def node(page, id, status=""):
    return page.locator(f'.view-runs .node[data-id="{id}"]{status and ".is-" + status}')


def part(page, title):
    return page.locator(f'.view-runs .part[data-key="{title}"]')


def test_a_run_is_watched_from_before_it_began(repo, page, server):
    visit(page, server, "runs")
    page.locator(".empty", has_text="No runs yet").wait_for()
    begin(repo)
    node(page, "fix", "running").wait_for()
    page.get_by_role("button", name="Verify the ledger").click()
    verified = page.locator(".chip", has_text="verified")
    verified.wait_for()
    fix(repo)
    node(page, "approve", "waiting").wait_for()
    assert verified.count() == 0
    (need,) = repo.call("runs", "--waiting", "--json")["runs"][0]["needs"]
    assert page.get_by_role("link", name="Read and answer").get_attribute("href") == f"#/inbox?slug=s&need={need['id']}"
    repo.choose("approve", "ship")
    node(page, "push", "running").wait_for()
    assert page.locator(".way nav button").all_inner_texts() == ["w", "each", "api", "deliver"]

    node(page, "push").click()
    part(page, "Why").wait_for()
    for step in ("push", "announce"):
        repo.complete(f"each[api]/deliver/{step}")
    node(page, "announce", "done").wait_for()  # it has stayed where the person is
    page.get_by_role("button", name="Follow").click()
    page.locator(".way nav button", has_text="web").wait_for()
    repo.write("deliver.yaml", "nodes: [{id: push, instruction: Other.}]")
    page.locator(".entry", has_text="halted").wait_for()


def test_drill_in_scrub_and_come_back(repo, page, server):
    to_the_branches(repo)
    repo.call("init", "--slug", "s--child", "--workflow", "deliver.yaml")
    visit(page, server, "runs?slug=s&step=each")
    assert "1 pending, 1 served" in node(page, "each").text_content()
    assert page.locator(".entry.child strong").inner_text() == "child"
    page.get_by_role("button", name="Open its branches").click()
    node(page, "api", "running").dblclick()
    node(page, "deliver").dblclick()
    node(page, "push").wait_for()
    assert page.get_by_role("link", name="Edit workflow").get_attribute("href") == "#/build?path=deliver.yaml"
    for outer in ("deliver", "api", "each"):
        page.keyboard.press("Escape")
        page.locator(f'.view-runs .node.selected[data-id="{outer}"]').wait_for()
        page.keyboard.press("Escape")
        page.locator(".view-runs .node.selected").wait_for(state="detached")
    node(page, "fix").click()

    page.get_by_role("slider").fill("3")
    node(page, "approve", "waiting").wait_for()
    page.wait_for_url("**step=fix&seq=3")
    page.reload()
    node(page, "approve", "waiting").wait_for()
    assert "First" in part(page, "Outputs").inner_text()
    repo.complete("each[api]/deliver/push")
    page.locator(".caption", has_text="Event 3 of 8").wait_for()
    page.get_by_role("button", name="Back to live").click()
    node(page, "approve", "done").wait_for()
    assert "Second" in part(page, "Outputs").inner_text()


def test_an_idle_script_has_no_clock_and_a_narrow_window_keeps_the_graph(repo, page, server):
    repo.start("nodes: [{id: g, type: gate, options: [{id: go, to: a}]}, {id: a, type: script, run: 'true'}]")
    ask(server, "choose", shown=ask(server, "question", slug="s", step="g")["shown"], option="go")
    page.set_viewport_size({"width": 760, "height": 800})
    visit(page, server, "runs?slug=s&step=a")
    page.locator(".answer", has_text="with no agent").get_by_label("Copy the command").click()
    assert "idle" in node(page, "a").inner_text() and page.locator("[data-clock=elapsed]").count() == 0
    assert page.locator(".view-runs .drawn").bounding_box()["width"] == 760
    page.locator(".toast", has_text="Copied").wait_for()
    repo.raw(*page.evaluate("navigator.clipboard.readText()").split()[1:])
    page.get_by_role("button", name="Runs", exact=True).click()
    page.keyboard.press("Escape")
    assert not page.locator(".view-runs .sidelist").is_visible()
    page.get_by_role("button", name="Runs", exact=True).click()
    page.locator(".entry", has_text="done").click()
    assert not page.locator(".view-runs .sidelist").is_visible()


def test_markup_stays_text_and_a_redraw_keeps_the_readers_place(repo, page, server):
    begin(repo)
    fix(repo, MARKUP, f"{MARKUP}\n" * 200)
    visit(page, server, "runs?slug=s&step=fix")
    part(page, "Artifacts").locator("summary").click()
    artifact = page.locator(".paper pre")
    assert artifact.text_content() == f"{MARKUP}\n" * 200 and MARKUP in part(page, "Outputs").inner_text()
    artifact.evaluate("pre => { pre.scrollTop = 500; getSelection().selectAllChildren(pre); }")
    repo.verb("note", "--step", "fix", "--text", MARKUP)
    part(page, "Notes").wait_for()
    assert artifact.evaluate("pre => [pre.scrollTop, getSelection().toString().length > 1000]") == [500, True]
    assert node(page, "fix").get_attribute("aria-selected") == "true"
    page.get_by_label("Back to the run").click()
    assert MARKUP in page.locator(".question").inner_text() and page.locator("main img, main b").count() == 0


@pytest.mark.parametrize("trouble", ["ledger", "suspended", "gone"])
def test_trouble_is_shown_while_it_lasts(repo, page, server, trouble):
    if trouble == "suspended":
        page.add_init_script(IMPATIENT)
    begin(repo)
    visit(page, server, "runs?slug=s")
    node(page, "fix").wait_for()
    if trouble == "ledger":
        repo.ledger.write_text(repo.ledger.read_text()[:200])
        shown = page.locator(".trouble", has_text="truncated")
        cure = shown.locator(".command").inner_text()
        assert not node(page, "fix").is_visible()
        repo.call(*cure.split()[1:])
    elif trouble == "suspended":
        resumed, admit = threading.Event(), server.accepts
        server.accepts = lambda *given: resumed.wait(60) and admit(*given)
        shown = page.locator(".banner", has_text="does not answer")
        shown.wait_for()
        resumed.set()
    else:
        page.context.set_offline(True)
        shown = page.locator(".banner", has_text="does not answer")
        shown.wait_for()
        page.context.set_offline(False)
    shown.wait_for(state="detached")
    assert node(page, "fix", "running").is_visible()


def test_a_hidden_board_asks_nothing(repo, page, server):
    """The polls of the view in front are the clock."""
    begin(repo)
    visit(page, server, "runs?slug=s")
    node(page, "fix").wait_for()
    page.get_by_role("link", name="Knowledge").click()
    page.locator(".empty", has_text="No knowledge graph").wait_for()
    asked = [page.wait_for_event("request").url.rpartition("/")[2] for _ in range(4)]
    assert set(asked) <= {"knowledge", "inbox"}  # the count in the tab's title is kept in every view
