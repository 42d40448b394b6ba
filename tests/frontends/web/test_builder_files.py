"""Opening and saving in the Build view. No text is lost, and none is changed that was not edited."""

import itertools
import json
import re
import shutil
import threading
from hashlib import sha256

import pytest
from workbench import FLOW, HOME, PATH, Bench, expect

from harness import Repo, shipped
from maestroctl.frontends.web.calls import CALLS
from maestroctl.system.project import Project
from maestroctl.system.project.library import is_workflow_name
from maestroctl.verbs.context import Context

MINE = FLOW.replace("label: Build ", "label: Mine ")
THEIRS = FLOW + "# theirs\n"
WITHOUT_PICKERS = "window.showOpenFilePicker = window.showSaveFilePicker = undefined"
# The browser's own dialogs cannot be driven, so these stand in for them, over `window.disk`.
WITH_PICKERS = """
const handle = (path, name = path.split("/").pop()) => ({
  name,
  path,
  isSameEntry: async (other) => other.path === path,
  requestPermission: async () => "granted",
  getFile: async () => new File([disk[path]], name),
  createWritable: async () => ({ write: async (text) => (disk[path] = text), close: async () => {} }),
});
window.showOpenFilePicker = async () => [handle(window.picked ?? "w.yaml")];
window.showSaveFilePicker = async ({ suggestedName }) => handle(suggestedName);
"""
# Inside the page, since a round trip for each key would be most of the cost.
COPY_EACH = """async (names) => {
  const until = (selector, words = "") => new Promise((resolve, reject) => {
    const look = () => {
      const found = [...document.querySelectorAll(selector)].find((one) => one.textContent.includes(words));
      if (found) resolve(found, watcher.disconnect());
    };
    const watcher = new MutationObserver(look);
    watcher.observe(document.body, { childList: true, subtree: true });
    AbortSignal.timeout(60000).onabort = () => reject(new Error(`no ${selector} ${words}`));
    look();
  });
  const graph = document.querySelector(".graph-surface");
  const press = (key, ctrlKey) => graph.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey, bubbles: true }));
  for (const name of names) {
    location.hash = `/build?path=shipped:${name}`;
    await until(`.crumbs [title="shipped:${name}"]`);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "i"]) press(key);
    await until(".inspector input[aria-label=ID]");
    press("s", true);
    (await until("dialog input")).value = `copies/${name}`;
    document.querySelector("dialog .primary").click();
    (await until(".toast", `Saved copies/${name}`)).remove();
  }
}"""


def text(repo, path=PATH):
    return (repo.root / path).read_bytes().decode()


def test_every_shipped_workflow_is_saved_byte_for_byte_after_a_look_at_its_forms(page, server, repo, monkeypatch):
    monkeypatch.setitem(CALLS, "validate", lambda *_: {"findings": []})  # slow, and tested elsewhere
    Bench(page).visit(server, "")
    files = [file for file in shipped("workflows/*") if is_workflow_name(file.name)]
    page.evaluate(COPY_EACH, [file.name for file in files])
    for file in files:
        assert (repo.root / "copies" / file.name).read_bytes() == file.read_bytes()
    assert "fix.yaml" in [file.name for file in files]


def test_one_edit_is_one_line_and_the_bom_and_line_ends_stay(page, server, repo):
    def dressed(plain):
        return "\ufeff" + plain.replace("\n", "\r\n")

    repo.write(PATH, dressed(FLOW).encode())
    bench = Bench(page).visit(server, f"path={PATH}&node=build")
    for typed in ("", "a: b", "Mine"):  # the key was gone, and then quoted, on the way
        bench.field("Label").fill(typed)
    bench.save()
    assert text(repo) == dressed(MINE)
    expect(bench.unsaved).to_be_hidden()


def test_an_unedited_file_follows_the_disk_and_an_edited_one_loses_neither_version(bench, repo):
    repo.write(PATH, THEIRS)
    bench.holds(THEIRS)
    bench.told("changed on disk")
    bench.field("Label").fill("Mine")
    repo.write(PATH, FLOW)
    bench.page.keyboard.press("Control+s")
    bench.press("Take theirs", bench.dialog)
    bench.holds(FLOW)
    bench.page.reload()
    bench.open("w-mine")
    bench.holds(MINE + "# theirs\n")
    assert text(repo) == FLOW


def test_unsaved_work_survives_a_switch_a_restart_and_a_reload_with_its_base_version(bench, repo, server):
    bench.field("Label").fill("Mine")
    bench.open("fix.yaml")
    bench.shows("fix.yaml")
    bench.page.go_back()
    bench.holds(MINE)
    bench.page.context.set_offline(True)
    bench.page.keyboard.press("Control+s")
    bench.told("Not saved. The server does not answer")
    expect(bench.verdict).to_have_text("Not checked")
    repo.write(PATH, THEIRS)
    server.token = "of-the-next-launch"
    bench.page.context.set_offline(False)
    with bench.page.expect_event("load"):
        bench.page.evaluate("token => (location.hash = `token=${token}`)", server.token)
    bench.holds(MINE)
    expect(bench.unsaved).to_be_visible()
    bench.press("Save mine as…", bench.notice)
    bench.name("w")
    expect(bench.dialog).to_contain_text("exists already")
    bench.name("other")
    bench.shows("other.yaml")
    assert (text(repo), text(repo, f"{HOME}/other.yaml")) == (THEIRS, MINE)


def test_a_tab_never_saves_into_the_next_project_on_its_port(bench, server, tmp_path):
    other = Repo(tmp_path / "other")
    other.write(PATH, FLOW)
    bench.field("Label").fill("Mine")
    server.context, server.token = Context(Project(str(other.root)), [], print), "of-the-other"
    bench.page.evaluate("token => (localStorage['maestro.token'] = token)", server.token)  # as its own tab does
    bench.page.keyboard.press("Control+s")
    bench.told("Not saved")
    assert text(other) == FLOW


def test_work_can_be_discarded_and_a_deleted_file_saved_again(bench, repo):
    bench.field("Label").fill("Mine")
    bench.press("Discard")
    bench.page.reload()
    bench.holds(FLOW)
    (repo.root / PATH).unlink()
    bench.page.evaluate("dispatchEvent(new Event('focus'))")
    bench.press("Save it again", bench.notice)
    bench.told("Saved")
    assert text(repo) == FLOW


def test_two_tabs_share_a_draft(bench):
    other = Bench(bench.page.context.new_page()).go(bench.page.url)
    bench.field("Label").fill("Mine")
    expect(other.field("Label")).to_have_value("Mine")
    other.field("Instruction").fill("Other.")
    bench.holds(MINE.replace("Build ${inputs.ticket}.", "Other."))


def test_a_file_that_is_not_utf_8_is_refused(bench, repo, monkeypatch):
    repo.write(f"{HOME}/latin.yaml", "# é\n".encode("latin-1") + FLOW.encode())
    typed, project = threading.Event(), CALLS["project"]
    monkeypatch.setitem(CALLS, "project", lambda *given: typed.wait(60) and project(*given))
    bench.open("latin")  # before the list knows of it
    typed.set()
    bench.told("not UTF-8")
    bench.shows("w.yaml")


def test_from_a_file_a_workflow_is_picked_edited_kept_and_downloaded(page, file_url, repo):
    page.add_init_script(WITHOUT_PICKERS)
    bench = Bench(page).go(file_url)

    def pick(encoding):
        repo.write(PATH, FLOW.encode(encoding))
        with page.expect_file_chooser() as asked:
            bench.press("Open")
        asked.value.set_files(repo.root / PATH)

    pick("utf-16")
    bench.told("w.yaml: the file is not UTF-8")
    pick("utf-8-sig")
    bench.node("build").click()
    bench.field("Label").fill("Mine")
    page.reload()
    expect(bench.field("Label")).to_have_value("Mine")
    with page.expect_download() as saved:
        page.keyboard.press("Control+s")
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == ("w.yaml", MINE.encode("utf-8-sig"))


def test_from_a_file_it_is_written_in_place_unless_it_has_changed(page, file_url):
    page.add_init_script(WITH_PICKERS)
    bench = Bench(page).go(file_url)
    page.evaluate("text => (window.disk = { 'w.yaml': text })", FLOW)
    bench.press("Open")
    bench.node("build").click()
    bench.field("Label").fill("First")
    bench.save()
    assert page.evaluate("disk") == {"w.yaml": MINE.replace("Mine", "First")}
    bench.field("Label").fill("Mine")
    page.evaluate("text => (disk['w.yaml'] = text)", THEIRS)
    bench.press("Save")
    bench.press("Save mine as…", bench.dialog)
    bench.shows("w-mine.yaml")
    assert page.evaluate("disk") == {"w.yaml": THEIRS, "w-mine.yaml": MINE}
    bench.field("Label").fill("Later")
    page.reload()  # which forgets where the file lies
    expect(bench.field("Label")).to_have_value("Later")
    page.evaluate("window.disk = {}")
    bench.save()
    assert list(page.evaluate("disk")) == ["w-mine-mine.yaml"]


def test_from_a_file_text_is_dropped_or_pasted_and_checked_as_far_as_it_can_be(page, file_url):
    bench = Bench(page).go(file_url)
    carry = "text => { const all = new DataTransfer(); all.items.add(new File([text], 'd.yaml')); return all; }"
    page.dispatch_event(".stage", "drop", {"dataTransfer": page.evaluate_handle(carry, FLOW)})
    bench.shows("d.yaml")
    expect(bench.verdict).to_have_text("No problems found")
    expect(page.locator(".problems .note")).to_contain_text("full check needs the server")
    bench.press("Paste YAML")
    bench.dialog.get_by_label("YAML").fill(FLOW.replace("next: review", "next: nowhere"))
    bench.press("Open as a new file")
    expect(bench.node("build").locator(".node-problem")).to_be_visible()
    bench.press("Discard")
    bench.press("Discard", bench.dialog)
    expect(bench.node("work")).to_be_visible()
    page.reload()
    expect(bench.node("work")).to_be_visible()


def test_from_a_file_an_edit_never_goes_into_a_twin_of_its_file(page, file_url):
    page.add_init_script(WITH_PICKERS + f"window.disk = {json.dumps({'a/w.yaml': FLOW, 'b/w.yaml': FLOW})}")
    bench = Bench(page).go(file_url)

    def pick(path):
        page.evaluate("path => (window.picked = path)", path)
        bench.open("Choose a file")

    page.evaluate("window.picked = 'a/w.yaml'")
    bench.press("Open")
    bench.node("build").click()
    bench.field("Label").fill("Mine")
    pick("b/w.yaml")
    bench.holds(FLOW)
    pick("a/w.yaml")
    bench.holds(MINE)
    page.reload()  # after which only the person knows which of the two it was
    bench.holds(MINE)
    pick("b/w.yaml")
    bench.press("Open it without them", bench.dialog)
    bench.holds(FLOW)
    pick("a/w.yaml")
    bench.press("Bring them into this file", bench.dialog)
    bench.holds(MINE)
    bench.save()
    assert page.evaluate("disk") == {"a/w.yaml": MINE, "b/w.yaml": FLOW}


@pytest.mark.parametrize("button", [None, "Take theirs", "Discard"])
def test_undo_does_not_lead_to_writing_over_another_writer(bench, repo, button):
    bench.field("Label").fill("Mine")
    if not button:
        bench.save()
    repo.write(PATH, THEIRS)
    if button:
        expect(bench.notice).to_be_visible()
        bench.press(button)
    bench.holds(THEIRS)
    bench.press("Undo")
    expect(bench.notice).to_be_visible()
    bench.press("Redo")
    expect(bench.notice).to_be_hidden()
    bench.press("Undo")
    if button == "Discard":
        bench.page.reload()
    bench.holds(MINE)
    bench.press("Save")
    bench.press("Save mine as…", bench.dialog)
    bench.name("other")
    bench.told("Saved")
    expect(bench.notice).to_be_hidden()
    assert (text(repo), text(repo, f"{HOME}/other.yaml")) == (THEIRS, MINE)


def test_undo_past_a_save_of_ones_own_can_be_saved(bench, repo):
    bench.field("Label").fill("Mine")
    bench.save()
    bench.press("Undo")
    bench.save()
    assert text(repo) == FLOW


def test_a_name_that_is_being_typed_outlasts_a_change_on_disk(bench, repo):
    bench.field("ID").fill("make")
    repo.write(PATH, FLOW.replace("nodes:\n", "nodes:\n  - {id: first, instruction: Go.}\n"))
    expect(bench.notice).to_contain_text("changed on disk")
    expect(bench.node("make")).to_be_visible()


def test_unsaved_work_follows_the_project_to_another_port_and_back(bench, server, serve):
    page, other = bench.page, serve()
    with page.expect_response("**/api/shelve"):
        bench.field("Label").fill("Mine")
    bench.visit(other, "").holds(MINE)
    with page.expect_response("**/api/shelve"):
        bench.press("Discard")
    bench.visit(server).holds(FLOW)


def test_work_that_the_server_has_missed_says_so_and_is_sent_later(bench, serve):
    bench.page.context.set_offline(True)
    bench.yaml.fill(MINE)
    expect(bench.notice).to_contain_text("only this browser")
    bench.page.context.set_offline(False)
    expect(bench.notice).to_be_hidden()
    bench.visit(serve()).holds(MINE)


def test_work_that_only_a_browser_has_is_kept_and_copied_to_the_project(bench, repo, serve):
    base = {"text": FLOW, "version": sha256(FLOW.encode()).hexdigest()}
    kept = {"id": "a", "path": PATH, "name": "w.yaml", "base": base, "text": MINE}  # as the first release left it
    name = f"maestro.draft:{json.dumps(str(repo.root))}:{PATH}"
    bench.page.evaluate("([name, kept]) => (localStorage[name] = kept)", [name, json.dumps(kept)])
    bench.page.reload()
    bench.holds(MINE)
    shutil.rmtree(Project(str(repo.root)).private_for_writing("ui"))
    with bench.page.expect_response("**/api/shelve"):
        bench.page.reload()
    bench.visit(serve()).save()
    assert text(repo) == MINE


def test_discard_is_clear_of_the_breadcrumb_and_asks_if_no_file_holds_the_work(bench):
    bench.page.set_viewport_size({"width": 768, "height": 900})
    bench.press("New")
    bench.field("Name").fill("mine")
    parts = bench.page.locator(".toolbar :is(button, .state):visible")
    boxes = parts.evaluate_all("parts => parts.map((part) => part.getBoundingClientRect().toJSON())")
    for one, other in itertools.combinations(boxes, 2):
        assert one["right"] <= other["left"] or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]
    assert max(box["right"] for box in boxes) <= 768
    assert bench.page.evaluate("(crumb = document.querySelector('.crumbs span')).scrollWidth <= crumb.clientWidth")
    bench.press("Discard")
    bench.press("Keep", bench.dialog)
    expect(bench.field("Name")).to_have_value("mine")


def test_escape_keeps_what_was_typed(bench):
    bench.select("review")
    for label, typed in (("Name of Outputs 1", "stops"), ("ID", "check")):
        bench.field(label).fill(typed)
        bench.page.keyboard.press("Escape")
    expect(bench.yaml).to_have_value(re.compile(r"id: check\n.*\n +outputs: \{stops: boolean\}"))
    bench.press("Paste YAML")
    bench.dialog.get_by_label("YAML").fill("nodes: []")
    bench.page.keyboard.press("Escape")
    expect(bench.dialog).to_have_count(0)
    bench.press("Paste YAML")
    expect(bench.dialog.get_by_label("YAML")).to_have_value("nodes: []")


def test_after_a_problem_is_picked_keys_act_on_its_step(bench):
    bench.field("Label").fill("${inputs.tikcet}")
    expect(bench.verdict).to_have_text("1 error")
    bench.select("review")
    bench.verdict.click()
    bench.page.locator(".problem-list button").click()
    bench.page.keyboard.press("Delete")
    expect(bench.node("build")).to_have_count(0)
