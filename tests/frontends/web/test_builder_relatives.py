"""The builder among the project's other files: what it suggests, where a rename goes, and finding a file again."""

import re
import threading

from workbench import FLOW, HOME, PATH, Bench, expect

from maestroctl.frontends.web.calls import CALLS

CHILD = FLOW + "outputs:\n  verdict: ${steps.approval.outputs.choice}\n"
CALLER = """\
nodes:
  - id: sub
    type: subworkflow
    workflow: w
    inputs: {ticket: T-1}  # mine
    routes: [{when: "${steps.sub.outputs.verdict} == approve", to: ship}, {to: abort}]
  - {id: ship, instruction: Ship it.}
policies:
  - {step: ship, requires: [sub/approval.approve, sub/review]}
"""
SUITE = """\
workflow: w.yaml
cases:
  - name: approved
    inputs: {ticket: T-1}
    answers: {review: {outputs: {blocking: false}}, approval: {option: approve}}
    expect: {path: [build, review, approval], outputs: {verdict: approve}}
"""
FILES = {PATH: CHILD, f"{HOME}/main.yaml": CALLER, f"{HOME}/w.test.yaml": SUITE}
DROPPED = "([text, name]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all; }"


def opened(page, server, repo, query):
    for path, text in FILES.items():
        repo.write(path, text)
    return Bench(page).visit(server, query)


def on_disk(repo):
    return {path: (repo.root / path).read_text() for path in FILES}


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def test_renames_reach_other_files_with_the_save_and_undo_takes_them_back(page, server, repo):
    bench = opened(page, server, repo, f"path={PATH}&node=review")
    enter(bench.field("Name of Outputs 1"), "stops")
    enter(bench.field("ID"), "judge")
    page.reload()
    expect(bench.notice).to_contain_text(f"also goes into {HOME}/main.yaml and {HOME}/w.test.yaml")
    bench.select("approval")
    enter(bench.field("ID", "Options 1"), "accept")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    enter(bench.field("Name of Inputs 1"), "issue")
    enter(bench.field("Name of Outputs 1"), "result")
    assert on_disk(repo) == FILES

    def renamed(*pairs):
        texts = FILES
        for old, new in pairs:
            texts = {path: text.replace(old, new).replace("acceptd", "approved") for path, text in texts.items()}
        return texts

    early = [("blocking", "stops"), ("review", "judge")]
    bench.save()
    bench.told(f"Renamed in {HOME}/main.yaml and {HOME}/w.test.yaml too")
    assert on_disk(repo) == renamed(*early, ("approve", "accept"), ("ticket", "issue"), ("verdict", "result"))
    assert repo.raw("test").code == 0 and repo.call("validate", "main")["ok"]
    expect(bench.notice).to_be_hidden()
    for _ in range(3):
        bench.press("Undo")
    bench.save()
    assert on_disk(repo) == renamed(*early)

    bench.open("main")
    bench.shows("main.yaml")
    bench.select("ship")
    bench.field("Instruction").fill("Unsaved work.")
    page.go_back()
    bench.shows("w.yaml")
    bench.select("judge")
    enter(bench.field("ID"), "check")
    page.keyboard.press("Control+s")
    expect(bench.dialog).to_contain_text("main.yaml must follow the new name, but has unsaved work")
    assert on_disk(repo) == renamed(*early)
    bench.press("Save only w.yaml")
    bench.told("Saved")
    assert on_disk(repo) == {**renamed(*early), PATH: renamed(*early, ("judge", "check"))[PATH]}


def test_suggestions_know_the_subworkflow_come_when_asked_and_eat_nothing(page, server, repo):
    bench = opened(page, server, repo, f"path={HOME}/main.yaml&node=sub")
    offers, keys = page.locator(".suggestions .text"), page.keyboard
    bench.press("Remove Inputs 1")
    expect(bench.inspector).to_contain_text("ticket")  # the validator's complaint, so the server has answered
    bench.press("Add to Inputs")
    expect(bench.field("Name of Inputs 1")).to_have_value("ticket")
    bench.select("ship")
    field = bench.field("Instruction")
    for before, typed, after in [
        ("Ship |it.", "verd", "Ship ${steps.sub.outputs.verdict}it."),
        ("verd| == pass", "", "${steps.sub.outputs.verdict} == pass"),
        ("In run.d|/a.md", "", "In ${run.dir}/a.md"),
        ("Costs $|", "cost", "Costs ${run.cost_usd}"),
        ("{a: ${run.d|}", "", "{a: ${run.dir}}"),
        ("{a: ${run.d|,b}", "", "{a: ${run.dir},b}"),
        ("${config.${inputs.s|.test}", "", "${config.${inputs.slug}.test}"),
        ("${run.d|mode} ${run.mode}", "", "${run.dir} ${run.mode}"),
        ("${run.d|:-x}", "", "${run.dir:-x}"),
    ]:
        field.fill(before.replace("|", ""))
        field.evaluate("(area, at) => area.setSelectionRange(at, at)", before.index("|"))
        keys.press("Control+Space")
        keys.type(typed)
        expect(offers).to_have_count(1)
        keys.press("Enter")
        expect(field).to_have_value(after)


def test_drafts_are_told_apart_saved_under_any_name_and_found_by_back(page, server, repo, monkeypatch):
    bench = opened(page, server, repo, "")
    bench.open("main")
    bench.shows("main.yaml")
    assert page.evaluate("navigation.entries().filter(({ url }) => url.includes('/build')).length") == 1
    for words in ("Water the plants.", "Feed the cat."):
        bench.press("New")
        bench.select("work")
        bench.field("Instruction").fill(words)
    bench.press("Open")
    drafts = bench.dialog.get_by_role("option").filter(has_text="untitled.yaml")
    expect(drafts).to_contain_text(["Feed the cat.", "Water the plants."])
    drafts.last.click()
    bench.holds(re.compile("Water the plants"))

    save, may_answer = CALLS["save"], threading.Event()
    monkeypatch.setitem(CALLS, "save", lambda *given: may_answer.wait(60) and save(*given))
    page.keyboard.press("Control+s")
    bench.name("release-1.2")
    expect(page.get_by_role("button", name="Saving…")).to_be_visible()
    may_answer.set()
    bench.told(f"Saved {HOME}/release-1.2.yaml")
    expect(page.get_by_role("button", name="Saving…")).to_be_hidden()
    page.reload()
    bench.shows("release-1.2.yaml")
    page.go_back()
    bench.shows("untitled.yaml")
    page.go_back()
    bench.shows("release-1.2.yaml")

    for twin in ("a", "b"):
        repo.write(f"{twin}/flow.yaml", FLOW)
    page.dispatch_event(".stage", "drop", {"dataTransfer": page.evaluate_handle(DROPPED, [FLOW, "flow.yaml"])})
    bench.dialog.get_by_label("File").select_option("b/flow.yaml")
    bench.press("Open", bench.dialog)
    bench.shows("flow.yaml")
    bench.select("build")
    bench.field("Label").fill("Mine")
    bench.save()
    assert ["Mine" in (repo.root / twin / "flow.yaml").read_text() for twin in "ab"] == [False, True]


def test_a_delete_names_the_handlers_that_it_cuts_off(page, server, repo):
    steps = ["a, next: b", "b, on_fail: mend, on_exhausted: tell", "mend, next: b", "tell"]
    repo.write(PATH, "nodes:\n" + "".join(f"  - {{id: {step}, instruction: Do.}}\n" for step in steps))
    bench = Bench(page).visit(server, f"path={PATH}&node=b")
    bench.press("Delete the step")
    bench.told("Nothing leads to mend and tell now")


def test_a_rename_names_the_commands_that_it_cannot_change(page, server, repo):
    scripts = {
        "a": "outputs: [x], next: b",
        "b": "stdin: '${steps.a.outputs}', next: c",
        "c": "stdin: '${steps.a.outputs.x}'",
    }
    repo.write(
        PATH,
        "nodes:\n" + "".join(f"  - {{id: {id}, type: script, run: cat, {rest}}}\n" for id, rest in scripts.items()),
    )
    bench = Bench(page).visit(server, f"path={PATH}&node=a")
    enter(bench.field("Outputs 1").get_by_role("textbox"), "y")
    bench.told("Check that y is known to a and b.")
