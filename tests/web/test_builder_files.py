"""Opening and saving in the Build view. No text is lost, and none is changed that was not edited."""

import threading

from workbench import FLOW, HOME, PATH, Bench, expect

from harness import CHECKOUT, Repo
from maestroctl.system.library import is_workflow_name
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.web.calls import CALLS

MINE = FLOW.replace("label: Build ", "label: Mine ")
THEIRS = FLOW + "# theirs\n"
WITHOUT_PICKERS = "window.showOpenFilePicker = window.showSaveFilePicker = undefined"
# The browser's own dialogs cannot be driven, so these stand in for them, over `window.disk`.
WITH_PICKERS = """
const handle = (name) => ({
  name,
  requestPermission: async () => "granted",
  getFile: async () => new File([disk[name]], name),
  createWritable: async () => ({ write: async (text) => (disk[name] = text), close: async () => {} }),
});
window.showOpenFilePicker = async () => [handle("w.yaml")];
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
    files = [file for file in sorted((CHECKOUT / "workflows").iterdir()) if is_workflow_name(file.name)]
    page.evaluate(COPY_EACH, [file.name for file in files])
    for file in files:
        assert (repo.root / "copies" / file.name).read_bytes() == file.read_bytes()
    assert len(files) > 20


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
