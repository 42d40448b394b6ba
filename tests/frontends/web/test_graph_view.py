"""The GraphView by itself, in Chromium, under the page's own policy. See graph_stage.js."""

from pathlib import Path

import pytest

from harness import shipped
from maestroctl.features.install import bundle as assembly

MARKUP = '<img src=x onerror="told.push(1)">'
SPILLING = """() => [
  ...[...document.querySelectorAll(".edge text")].map((text) => [text, text.parentNode.firstChild]),
  ...[...document.querySelectorAll(".node-text")].map((text) => [text, text.parentNode]),
].filter((pair) => {
  const [a, b] = pair.map((element) => element.getBoundingClientRect());
  return a.left < b.left || a.right > b.right || a.top < b.top || a.bottom > b.bottom;
}).map(([text]) => text.textContent)"""


def small():
    ways = [("a", "b", "next", ""), ("b", "c", "option", "go"), ("b", "a", "option", "again")]
    ways += [("c", "end", "next", ""), ("a", "abort", "on_fail", "")]
    return {
        "key": "small",
        "start": "a",
        "nodes": [{"id": name, "type": "agent", "title": name, "cap": 3, "opens": name == "c"} for name in "abc"],
        "edges": [{"id": f"{a}-{b}", "from": a, "to": b, "kind": kind, "label": label} for a, b, kind, label in ways],
    }


def shipped_graph(repo, name):
    graph = repo.call("graph", name, "--format", "json")
    nodes = [
        {**node, "title": node["label"], "subtitle": node["id"], "cap": 10, "opens": node["type"] == "subworkflow"}
        for node in graph["nodes"]
    ]
    edges = [{**edge, "id": str(place)} for place, edge in enumerate(graph["edges"])]
    return {"key": name, "start": graph["start"], "nodes": nodes, "edges": edges}


class Stage:
    def __init__(self, page):
        self.page = page

    def show(self, graph=None, editable=True):
        self.page.evaluate("([graph, editable]) => stage(graph, editable)", [graph or small(), editable])

    def told(self):
        return self.page.evaluate("told.splice(0)")

    def middle(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def place(self, name):
        return self.page.locator(card(name)).evaluate("card => ({x: card.offsetLeft, y: card.offsetTop})")

    def pull(self, selector, dx, dy):
        """Press, move and hold."""
        x, y = self.middle(selector)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=2)

    def drop_on(self, selector):
        self.page.mouse.move(*self.middle(selector))
        self.page.mouse.up()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)


def card(name):
    return f'.node[data-id="{name}"]'


@pytest.fixture(scope="module")
def stage_url(tmp_path_factory):
    file = tmp_path_factory.mktemp("stage") / "stage.html"
    file.write_text(assembly.assemble(Path(__file__).with_name("graph_stage.js")).html, encoding="utf-8")
    return file.as_uri()


@pytest.fixture
def stage(page, stage_url):
    page.goto(stage_url)
    return Stage(page)


def test_what_is_drawn(stage, page, repo):
    graph = small()
    graph["nodes"][0].update(title=MARKUP, subtitle=MARKUP, badges=[MARKUP], status="running", problem="error")
    graph["nodes"][1].update(title="W" * 90, type=MARKUP, icon="constructor", tone=MARKUP, badges=["x"] * 20)
    graph["edges"][1].update(label=MARKUP + " W" * 90, taken=True)
    graph["edges"].append({"id": "lost", "from": "c", "to": MARKUP, "kind": "route"})
    stage.show(graph)
    assert page.locator(".node-title").first.text_content() == MARKUP
    assert page.locator("img").count() == 0
    assert page.locator(f"{card('a')} .chip").text_content() == "running"
    assert page.locator(".edge.back .edge-cap").text_content() == "max 3"
    assert page.locator(".edge.taken .edge-label").text_content().endswith("…")
    assert graph["edges"][1]["label"] in page.locator(".edge.taken title").text_content()
    assert page.locator(".kind-on_fail .edge-label").text_content() == "on fail"
    assert page.locator(".terminal-unknown").count() == 1
    assert page.evaluate(SPILLING) == []
    for name in (file.stem for file in shipped("workflows/*.yaml") if file.stem in ("fix", "design", "staged")):
        stage.show(shipped_graph(repo, name))
        assert page.evaluate(SPILLING) == []

    stage.show({**small(), "start": None, "edges": small()["edges"][:3]})
    assert page.locator(".edge").count() == 3
    assert page.locator(".graph-world .terminal, .back, .edge-cap").count() == 0


def test_a_drag_touches_one_card_and_its_edges_and_tells_once(stage, page):
    stage.show()
    before = stage.place("c")
    page.evaluate("""() => {
      window.touched = new Set();
      const note = ({target}) => touched.add(target.closest("[data-id]")?.dataset.id);
      new MutationObserver((changes) => changes.forEach(note))
        .observe(document.querySelector(".graph-world"), {subtree: true, childList: true, attributes: true});
    }""")
    stage.pull(card("c"), 301, 2)
    assert stage.told() == []
    assert page.evaluate("[...touched].filter(Boolean).sort()") == ["b-c", "c", "c-end"]
    page.evaluate("view.show(graph)")  # as when a check comes back meanwhile
    page.mouse.up()
    at = {"x": before["x"] + 304, "y": before["y"]}
    assert stage.told() == [["Select", "c"], ["Move", "c", at]]

    others = stage.place("a"), stage.middle(card("b"))
    page.evaluate("at => { graph.nodes[2].at = at; view.show(graph); }", at)
    assert (stage.place("c"), stage.place("a"), stage.middle(card("b"))) == (at, *others)

    stage.pull(card("c"), -200, 100)
    stage.press("Escape")
    page.mouse.up()
    assert (stage.place("c"), stage.told()) == (at, [])


def test_connecting_with_the_mouse(stage, page):
    stage.show()
    for target, name in [(card("c"), "c"), (".graph-drop.terminal-abort", "abort"), (card("a"), "a")]:
        page.hover(card("a"))  # which raises the edge that leaves by the port
        stage.pull(f"{card('a')} .port", 200, 30)
        stage.drop_on(target)
        assert stage.told() == [["Connect", "a", name]]
    for slip in [(200, 30), (0, -12)]:
        stage.pull(f"{card('a')} .port", *slip)
        page.mouse.up()
    stage.pull(f"{card('a')} .port", 200, 30)
    stage.press("Escape")
    stage.drop_on(card("c"))
    assert stage.told() == []

    page.click('.edge[data-id="b-a"] .edge-label')
    stage.pull(".edge.selected .edge-head", -100, 50)
    stage.drop_on(card("c"))
    assert stage.told() == [["SelectEdge", "b-a"], ["Retarget", "b-a", "c"]]

    page.dblclick(card("c"))
    page.mouse.click(20, 20)
    assert stage.told() == [["Select", "c"], ["Select", "c"], ["Open", "c"], ["Select", None]]

    carried = page.evaluate_handle("new DataTransfer()")
    carried.evaluate("data => data.setData('application/x-maestro-type', 'gate')")
    x, y = stage.middle(card("a"))
    page.locator(".graph-surface").evaluate(
        "(surface, init) => surface.dispatchEvent(new DragEvent('drop', init))",
        {"dataTransfer": carried, "clientX": x + 320, "clientY": y},
    )
    [[_, kind, at]] = stage.told()
    assert (kind, at["x"]) == ("gate", stage.place("a")["x"] + 320)


def test_the_keyboard_does_it_all(stage, page):
    stage.show()
    stage.press("Tab ArrowDown ArrowDown Enter Delete Shift+ArrowRight")
    at = stage.place("b")
    moved = ["Move", "b", {**at, "x": at["x"] + 8}]
    assert stage.told() == [["Select", "a"], ["Select", "b"], ["Open", "b"], ["Delete", {"node": "b"}], moved]
    assert page.get_by_role("option", selected=True).get_attribute("data-id") == "b"
    assert page.locator(".stressed .edge").count() == 3
    stage.press("c ArrowDown Enter c a c ArrowUp Escape")
    assert stage.told() == [["Connect", "b", "c"], ["Connect", "b", "abort"]]
    stage.press("e c e Delete")
    assert stage.told() == [["SelectEdge", "b-c"], ["Retarget", "b-c", "end"], ["Delete", {"edge": "b-c"}]]

    stage.show(editable=False)
    stage.pull(card("a"), 90, 0)
    page.mouse.up()
    stage.press("ArrowDown Delete c e Delete")
    assert stage.told() == [["Select", "a"], ["SelectEdge", "a-b"]]
    assert page.locator(".port").count() == 0


def test_looking_about(stage, page, repo):
    stage.show()
    assert page.locator(".minimap").is_hidden()
    steps = ["existing", *(f"step-{number}" for number in range(14)), "seal", "end"]
    nodes = "".join(f"  - {{id: {step}, instruction: Work., next: {after}}}\n" for step, after in zip(steps, steps[1:]))
    repo.write("tall.yaml", f"nodes:\n{nodes}")
    stage.show(shipped_graph(repo, "tall.yaml"))
    first, last = card("existing"), card("seal")
    assert page.locator(first).bounding_box()["height"] >= 0.85 * 56
    assert 0 < stage.middle(first)[1] < 200
    assert stage.middle(last)[1] > 900
    assert page.locator(".minimap").is_visible()

    x, y = stage.middle(first)
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.get_by_role("button", name="122%").wait_for()
    assert stage.middle(first) == pytest.approx((x, y), abs=2)
    page.mouse.move(30, 500)
    page.mouse.down()
    page.mouse.move(80, 530)
    page.mouse.up()
    page.evaluate("view.show(structuredClone(graph))")
    assert stage.middle(first) == pytest.approx((x + 50, y + 30), abs=2)

    page.evaluate("view.reveal('seal')")
    assert 0 < stage.middle(last)[1] < 900
    page.locator(".minimap").click(position={"x": 40, "y": 5})
    assert 0 < stage.middle(first)[1] < 900
    page.evaluate("view.focus(); view.highlight(['seal'])")
    stage.press("0")
    assert page.locator(".minimap").is_hidden()
    lowest = page.locator(".graph-boxes > *").evaluate_all("all => all.map(one => one.getBoundingClientRect().bottom)")
    assert max(lowest) <= page.locator(".graph-buttons").bounding_box()["y"]
    assert page.locator(".node:not(.dimmed)").get_attribute("data-id") == "seal"
