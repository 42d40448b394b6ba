"""The Build view, as a person uses it."""

import pytest
from board_stage import visit

expect = pytest.importorskip("playwright.sync_api").expect

HOME = ".maestro/workflows"
PATH = f"{HOME}/w.yaml"
FLOW = """\
# Two steps and a gate.
inputs:
  ticket: {required: true}
nodes:
  - id: build
    label: Build  # for people
    instruction: |
      Build ${inputs.ticket}.
    artifact: out.md
    next: review

  - id: review
    instruction: Review it after ${steps.build.status}.
    outputs: {blocking: boolean}
    routes:
      - {when: "${steps.review.outputs.blocking} == true", to: build}
      - to: approval

  - id: approval
    type: gate
    prompt: Good?
    options:
      - {id: approve, to: end}
      - {id: reject, to: abort}
"""


class Bench:
    def __init__(self, page):
        self.page = page
        self.inspector = page.locator(".inspector")
        self.verdict = page.locator(".verdict[aria-busy=false]")
        self.unsaved = page.locator(".toolbar .state", has_text="Unsaved")
        self.notice = page.locator(".view-build .notice")
        self.dialog = page.locator("dialog")

    def visit(self, server, query=f"path={PATH}"):
        visit(self.page, server, f"build?{query}")
        self.verdict.wait_for()
        return self

    def go(self, url):
        self.page.goto(url)
        self.verdict.wait_for()
        return self

    def node(self, id):
        return self.page.locator(f'.node[data-id="{id}"]')

    def field(self, label, group=None):
        within = self.inspector.get_by_role("group", name=group, exact=True) if group else self.inspector
        return within.get_by_label(label, exact=True).first

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).first.click()

    def select(self, step):
        self.page.keyboard.press("Control+f")
        self.page.keyboard.insert_text(step)
        self.page.keyboard.press("Enter")
        expect(self.field("ID")).to_have_value(step.rpartition("/")[2])

    def connect(self, source, target):
        self.press("Fit")
        self.node(source).hover()
        self.node(source).locator(".port").drag_to(self.node(target))

    def drop(self, type, x, y):
        """Drag a new step to a point of the drawing. Firefox's driver cannot drop, so there the events are made."""
        tool, drawing = self.page.locator(f".palette .type-{type}"), self.page.locator(".drawing .graph-surface")
        if self.page.context.browser.browser_type.name == "chromium":
            return tool.drag_to(drawing, target_position={"x": x, "y": y})
        box, carried = drawing.bounding_box(), {"dataTransfer": self.page.evaluate_handle("new DataTransfer()")}
        tool.dispatch_event("dragstart", carried)
        return drawing.dispatch_event("drop", {**carried, "clientX": box["x"] + x, "clientY": box["y"] + y})

    @property
    def yaml(self):
        if self.page.locator(".view-build:not([inert]) .yaml").evaluate("pane => pane.hidden"):  # waits out a reload
            self.press("YAML")
        return self.page.get_by_label("YAML text")

    def holds(self, text):
        expect(self.yaml).to_have_value(text)

    def save(self, path=None):
        self.page.keyboard.press("Control+s")
        if path:
            self.name(path)
        self.told("Saved")

    def name(self, path):
        self.dialog.get_by_label("Path").fill(path)
        self.page.keyboard.press("Enter")

    def open(self, words):
        self.press("Open")
        self.dialog.get_by_label("Find a workflow").fill(words)
        self.page.keyboard.press("Enter")

    def told(self, words):
        """Toasts stay in these tests, so each is cleared away once it has been read."""
        self.page.locator(".toast", has_text=words).first.evaluate("toast => toast.remove()")

    def shows(self, name):
        expect(self.page.locator(".crumbs [aria-current]")).to_have_text(name)
