"""A newcomer builds workflows from nothing, by mouse and by keys, and the engine runs them."""

from workbench import FLOW, PATH, Bench, expect

from harness import at


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_the_manuals_first_example_is_drawn_with_its_cap_and_a_script(page, server, repo):
    bench = Bench(page).visit(server, "")
    bench.press("Agent")  # with nothing selected
    bench.connect("agent", "work")
    expect(bench.field("When")).to_be_focused()
    expect(page.locator(".edge.back .edge-label")).to_have_text("when?")
    bench.press("Add to Outputs")
    page.keyboard.insert_text("blocking")
    bench.field("When").fill("${steps.agent.outputs.blocking} == true")
    bench.field("Max visits").fill("2")
    expect(page.locator(".edge-cap")).to_have_text("max 2")
    bench.node("agent").click()
    bench.press("Script")
    page.keyboard.insert_text("git --version")
    expect(bench.verdict).to_have_text("Valid")
    bench.press("As arguments")
    bench.field("Run 1", "Run 1").fill("git --version")
    bench.press("Remove Run 2")
    expect(bench.inspector.locator(".problem")).to_contain_text("the name of one program")
    bench.press("As a shell command")
    expect(bench.verdict).to_have_text("Valid")
    bench.save("first")

    repo.verb("init", "--workflow", "first")
    for blocking in ("Yes", False):  # a boolean, although no type was chosen
        at(repo.complete("work"), "agent")
        action = repo.complete("agent", "--exec", blocking=blocking)
    assert action["action"] == "done"


def test_a_loop_a_gate_and_branches_are_built_by_keys_alone(page, server, repo):
    bench = Bench(page).visit(server, "")
    keys(page, "ArrowDown", "3", "Escape", "c", "ArrowUp", "Enter")
    expect(bench.field("ID")).to_have_value("revise")
    keys(page, "Shift+Tab", "Escape", "ArrowDown", "ArrowUp", "1", "F2")
    page.keyboard.type("review\n")
    keys(page, "Escape", "ArrowDown", "5", "Escape", "Enter", "b", "2")
    page.keyboard.insert_text("git --version")
    keys(page, "Escape", "ArrowUp", "Delete", "Escape", "Escape")
    expect(bench.field("ID")).to_have_value("parallel")
    expect(bench.verdict).to_have_text("Valid")
    bench.save("keyed")

    repo.verb("init", "--workflow", "keyed")
    for choice in ("revise", "approve"):
        at(repo.complete("work"), "review")
        at(repo.complete("review"), "gate")
        repo.choose("gate", choice)
    assert repo.complete("parallel[first]/work", "--exec")["action"] == "done"


def test_the_focus_is_never_lost_and_p_enters_the_problems(bench):
    page, graph = bench.page, bench.page.locator(".view-build .graph-surface")
    expect(graph).to_be_focused()
    keys(page, "ArrowDown")
    bench.press("Delete the step")
    expect(graph).to_be_focused()
    expect(bench.field("ID")).to_have_value("build")
    expect(bench.field("Next")).to_have_value("approval")
    bench.press("Undo")  # which is then disabled
    expect(graph).to_be_focused()
    keys(page, "2", "Escape", "6", "Escape")
    expect(bench.verdict).to_have_text("2 errors")
    rows = page.locator(".problem-list button")
    keys(page, "p", "ArrowDown")
    expect(rows.last).to_be_focused()
    keys(page, "ArrowUp", "Enter")
    expect(bench.field("ID")).to_have_value("script")
    keys(page, "p", "Escape")
    expect(rows.first).to_be_hidden()
    expect(graph).to_be_focused()


def test_a_new_parallel_step_runs_for_each_item(page, server, repo):
    bench = Bench(page).visit(server, "")
    bench.press("Parallel")
    bench.press("For each item")
    bench.node("work").click()
    bench.press("Add to Outputs")
    page.keyboard.insert_text("files")
    bench.field("Type", "Outputs 1").select_option("list")
    bench.node("parallel").click()
    bench.field("For each").fill("${steps.work.outputs.files}")
    expect(bench.verdict).to_have_text("Valid")
    bench.save("each")
    repo.verb("init", "--workflow", "each")
    repo.complete("work", files=["a"])
    assert repo.complete("parallel[a]/work")["action"] == "done"


def test_cleanups_are_on_the_canvas_and_all_fits_a_narrow_screen(page, server, repo):
    repo.write(PATH, FLOW + "finally:\n  - {id: stop, instruction: Stop.}\n")
    bench = Bench(page).visit(server)
    expect(page.locator(".terminal-start", has_text="finally")).to_be_visible()
    bench.connect("build", "stop")
    bench.told("no arrow leads to one")
    bench.node("stop").click()
    bench.press("Wait")
    assert "  - {id: stop, instruction: Stop.}\n  - {id: wait, type: wait, for: 10m}\n" in bench.yaml.input_value()
    for width in (800, 620, 420):
        page.set_viewport_size({"width": width, "height": 800})
        bench.press("Wait")  # whose form takes the place of the YAML
        expect(bench.field("For")).to_be_focused()
        parts = page.locator(".toolbar :is(button, .chip), .view-build .drawing, .palette button, .inspector")
        boxes = parts.evaluate_all("all => all.map(one => one.getBoundingClientRect()).filter(box => box.width)")
        assert not [box for box in boxes if box["left"] < 0 or box["right"] > width]
        assert not [(a, b) for place, a in enumerate(boxes) for b in boxes[:place] if overlap(a, b)]


def overlap(a, b):
    return all(min(a[far], b[far]) - max(a[near], b[near]) > 1 for near, far in (("left", "right"), ("top", "bottom")))
