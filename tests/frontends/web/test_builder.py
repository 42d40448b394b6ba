"""Editing in the Build view: the canvas, the forms, the YAML pane and the checks."""

import json
import re
import textwrap

import pytest
from workbench import FLOW, HOME, PATH, Bench, expect

from harness import at
from maestroctl.features.install import bundle as assembly

NESTED = """\
nodes:
  - id: both
    type: parallel
    branches:
      - id: left
        steps: [{id: one, instruction: Paint the fence.}]
      - id: right
        steps: [{id: two, type: subworkflow, workflow: w, inputs: {ticket: x}}]
"""


def rename(bench, id):
    bench.field("ID").select_text()
    bench.page.keyboard.type(f"{id}\n")  # in Firefox, `fill` is no typing, and no change follows it
    expect(bench.node(id)).to_be_attached()


@pytest.mark.parametrize("served", [True, False])
def test_a_loop_and_a_gate_are_drawn_saved_and_run(page, server, file_url, repo, served):
    page.add_init_script("window.showSaveFilePicker = undefined")
    bench = Bench(page).visit(server, "") if served else Bench(page).go(file_url)
    bench.node("work").click()
    bench.field("Instruction").fill("Build it.")
    bench.field("Max visits").fill("3")
    bench.press("Agent")
    page.keyboard.insert_text("Review it.")
    rename(bench, "review")
    bench.press("Add to Outputs")
    page.keyboard.type("blocking\n")
    bench.field("Type", "Outputs 1").select_option("boolean")
    bench.drop("gate", 160, 560)
    rename(bench, "approval")
    bench.connect("review", "approval")
    bench.connect("review", "work")
    page.keyboard.type("${blo\n == true")
    expect(bench.field("When")).to_have_value("${steps.review.outputs.blocking} == true")
    bench.connect("approval", "work")
    expect(bench.field("ID")).to_have_value("revise")
    expect(page.locator(".edge.back")).to_have_count(2)
    expect(bench.verdict).to_have_text("Valid" if served else "No problems found")
    if served:
        bench.save("drawn")
    else:
        with page.expect_download() as saved:
            bench.press("Save")
        saved.value.save_as(repo.root / HOME / "drawn.yaml")

    assert "Build it." in at(repo.verb("init", "--workflow", "drawn"), "work")["prompt"]
    for blocking, then in ((True, "work"), (False, "approval")):
        at(repo.complete("work"), "review")
        at(repo.complete("review", blocking=blocking), then)
    at(repo.choose("approval", "revise"), "work")
    repo.complete("work")
    repo.complete("review", blocking=False)
    assert repo.choose("approval", "approve")["action"] == "done"


def test_typing_keeps_its_caret_through_a_check_and_is_undone_as_one(bench):
    bench.page.clock.set_fixed_time(10**9)  # no pause between keys, however slow the machine
    field = bench.field("Instruction")
    field.press("Control+Home")
    bench.page.keyboard.type("${x} ")
    expect(bench.inspector.locator("[data-key=instruction] .problem")).to_be_visible()
    bench.page.keyboard.type("so ")
    expect(field).to_have_value("${x} so Build ${inputs.ticket}.")
    bench.page.keyboard.press("Control+z")
    expect(field).to_have_value("Build ${inputs.ticket}.")
    expect(bench.unsaved).to_be_hidden()
    bench.page.keyboard.press("Control+Shift+z")
    bench.holds(FLOW.replace("Build $", "${x} so Build $"))


def test_renaming_updates_references_and_refuses_a_taken_id(bench, repo):
    bench.field("ID").fill("review")
    bench.page.keyboard.press("Enter")
    bench.told("already")
    expect(bench.field("ID")).to_have_value("build")
    bench.field("ID").fill("make")
    bench.save()  # from inside the field
    assert (repo.root / PATH).read_text() == FLOW.replace("build", "make")
    bench.field("ID").fill("craft")
    bench.node("make").click()
    expect(bench.field("ID")).to_have_value("craft")


def test_an_artifact_takes_a_schema(bench):
    bench.inspector.locator(".body > .fields > details > summary").click()
    bench.inspector.get_by_role("group", name="Artifact 1", exact=True).locator("summary").click()
    bench.field("Schema", "Artifact 1").fill("out.schema.json")
    bench.holds(FLOW.replace("artifact: out.md", "artifact:\n      path: out.md\n      schema: out.schema.json"))


def test_lists_are_edited_and_shorthands_keep_their_form(bench):
    bench.inspector.locator(".body > .fields > details > summary").click()
    bench.field("Path", "Artifact 1").fill("new.md")
    bench.field("Text").fill("a story")
    expect(bench.field("Skill")).to_have_attribute("placeholder", "Auto")
    bench.field("Agent").fill("review")
    bench.page.get_by_role("option", name="reviewer", exact=True).click()
    wanted = FLOW.replace("    artifact: out.md", "    knowledge: a story\n    agent: reviewer\n    artifact: new.md")
    bench.holds(wanted)
    bench.select("review")
    bench.field("Type", "Outputs 1").select_option("string")
    bench.select("approval")
    bench.press("Move Options 2 up")
    bench.press("Add to Options")
    bench.page.keyboard.insert_text("later")
    bench.press("Remove Options 2")
    options = "      - {id: reject, to: abort}\n      - {id: later, to: end}\n"
    bench.holds(wanted[: wanted.index("      - {id: approve")].replace("boolean", "string") + options)


def test_a_new_key_of_the_schema_gets_a_field_and_any_value_a_snippet(page, tmp_path):
    head, opening, rest = assembly.assemble().html.partition('id="workflow-schema">')
    schema, end = json.JSONDecoder().raw_decode(rest)
    schema["$defs"]["Agent"]["properties"]["mood"] = {"description": "Fresh help."}
    (tmp_path / "new.html").write_text(head + opening + json.dumps(schema) + rest[end:], encoding="utf-8")
    bench = Bench(page).go((tmp_path / "new.html").as_uri())
    bench.node("work").click()
    bench.inspector.locator(".body > .fields > details > summary").click()
    expect(bench.inspector.locator("[data-key=mood]")).to_contain_text("Fresh help.")
    bench.press("As YAML", bench.inspector.locator("[data-key=mood]"))
    bench.field("Mood").fill("[calm")
    expect(bench.inspector).to_contain_text("Not applied yet")
    bench.page.keyboard.type(", 2]")
    assert "mood: [calm, 2]" in bench.yaml.input_value()
    bench.field("Mood").fill("{half typed")
    page.reload()
    expect(bench.yaml).to_have_value(re.compile('mood: "{half typed"'))


def test_to_step_through_the_types_or_add_a_route_loses_nothing(bench):
    bench.field("Type").select_option("script")
    bench.told("no place for instruction.")
    for other in ("gate", "agent"):
        bench.field("Type").select_option(other)
    bench.holds(FLOW)
    bench.yaml.fill(FLOW.replace("next: review", "next: review  # why"))
    bench.select("build")
    bench.press("Add to Routes")
    expect(bench.yaml).to_have_value(re.compile("routes:  # why"))


def test_a_wait_has_its_form(bench):
    bench.field("Type").select_option("wait")
    bench.field("For").fill("")
    bench.field("Signal").fill("deployed")
    bench.inspector.get_by_role("textbox", name="Timeout", exact=True).fill("2h")  # the hidden `until` has one too
    bench.field("On timeout").select_option("abort")
    for line in ("type: wait", "signal: deployed", "timeout: 2h", "on_timeout: abort"):
        expect(bench.yaml).to_have_value(re.compile(line))
    assert "for:" not in bench.yaml.input_value()


def test_the_yaml_pane_is_in_step_and_invalid_yaml_loses_nothing(bench, repo):
    page, area = bench.page, bench.yaml
    expect(page.locator(".gutter .marked")).to_have_text([str(line) for line in range(5, 11)])
    area.press("Control+End")
    page.keyboard.press("ArrowUp")
    expect(bench.field("ID")).to_have_value("approval")
    page.keyboard.press("Control+End")
    page.keyboard.type('    say: "${tick\n')
    expect(page.locator(".yaml-error")).to_contain_text("Line 25")
    expect(page.locator(".gutter .flagged")).to_have_text("25")
    expect(page.locator(".stage.stale .node")).to_have_count(3)
    page.reload()
    bench.holds(FLOW + '    say: "${inputs.ticket}')
    area.press("Control+End")
    page.keyboard.type('"')
    expect(bench.verdict).to_have_text("Valid")
    expect(bench.field("Say")).to_have_value("${inputs.ticket}")


def test_a_problem_is_on_the_node_the_field_and_the_line_and_a_late_reply_is_dropped(bench):
    page, held = bench.page, []
    page.route("**/api/validate", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/validate"):
        bench.field("Label").fill("Sound")
    bench.field("Label").fill("${inputs.tikcet}")
    expect(bench.verdict).to_have_text("1 error")
    with page.expect_event("requestfinished", lambda request: request.url.endswith("validate")):
        held[0].continue_()
    expect(bench.inspector.locator("[data-key=label] .problem")).to_contain_text("tikcet")
    expect(bench.node("build").locator(".node-problem")).to_be_visible()
    bench.select("review")
    bench.verdict.click()
    page.locator(".problem-list button").click()
    expect(page.locator(".gutter .flagged")).to_have_text("6")
    expect(bench.field("ID")).to_have_value("build")


def test_branches_and_subworkflows_are_drilled_into_and_each_file_has_its_draft(page, server, repo):
    repo.write(PATH, FLOW)
    repo.write(f"{HOME}/top.yaml", NESTED)
    bench = Bench(page).visit(server, f"path={HOME}/top.yaml")
    bench.node("both").dblclick()
    bench.press("right", page.locator(".crumbs"))
    bench.node("two").dblclick()
    expect(page.locator(".crumbs button")).to_have_text(["top.yaml", "w.yaml"])
    bench.field("Name").fill("child")
    bench.press("top.yaml")
    expect(bench.field("ID")).to_have_value("two")
    expect(bench.unsaved).to_be_hidden()
    page.keyboard.type("/fence\n")
    page.reload()
    expect(bench.field("ID")).to_have_value("one")
    bench.open("w.yaml")
    expect(bench.field("Name")).to_have_value("child")


def test_cleanups_are_opened_and_follow_a_renaming(page, server, repo):
    cleanups = """
        finally:
          - {id: stop, instruction: "Stop ${steps.build.status}.", on_fail: skip}
          - {id: tell, instruction: "Tell ${run.status}."}
        """
    repo.write(PATH, FLOW + textwrap.dedent(cleanups))
    bench = Bench(page).visit(server)
    bench.press("Open 2 steps")
    expect(bench.inspector.locator("h2")).to_have_text("Clean-ups")
    expect(page.locator(".node[data-id]")).to_have_count(5)
    bench.select("build")
    bench.field("ID").fill("make")
    page.keyboard.press("Enter")
    bench.holds(re.compile(r"Stop \$\{steps\.make\.status\}\.\", on_fail: skip"))


def test_markup_stays_text(bench):
    markup = '<img src=x onerror="window.ran = 1">'
    bench.field("Label").fill(markup)
    bench.field("Instruction").fill("${" + markup + "}")
    expect(bench.node("build")).to_contain_text(markup)
    expect(bench.verdict).to_have_text("1 error")
    assert markup in bench.yaml.input_value()
    bench.page.keyboard.press("Control+f")
    expect(bench.page.locator(".search")).to_contain_text(markup)
    assert bench.page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_an_edit_that_parts_a_shared_value_says_so_and_can_be_made_everywhere(repo, page, server):
    text = "nodes:\n  - {id: a, instruction: &same Old, next: b}\n  - {id: b, instruction: *same}\n"
    repo.write(PATH, text)
    bench = Bench(page).visit(server)
    bench.select("a")
    bench.field("Instruction").fill("New")
    expect(bench.notice).to_contain_text("shared this value with b")
    bench.press("Change them too")
    bench.holds(text.replace("Old", "New"))
    expect(bench.notice).to_be_hidden()
