"""The inbox and its forms, in a real browser."""

import json

import inbox_stage as stage
import pytest
from board_stage import visit

from maestroctl.frontends.web.access import READ_ONLY

# A headless browser shows no notification, and hides no tab.
WATCHED = """{
  window.told = [];
  window.Notification = class {
    static permission = "granted";
    static requestPermission = async () => "granted";
    constructor(title, { body }) { told.push(Object.assign(this, { text: `${title} | ${body}` })); }
    close() {}
  };
  Object.defineProperty(document, "hidden", { get: () => Boolean(window.isHidden) });
}"""


def row(page, slug):
    return page.locator(f'.need[href*="slug={slug}&"]')


def shows(page, text, where=".view-inbox"):
    page.locator(where).get_by_text(text).locator("visible=true").first.wait_for()


def has_title(page, title):
    page.wait_for_function("title => document.title === title", arg=title)


def test_the_count_and_the_notifications_follow_in_any_view_and_a_hidden_tab(repo, page, server):
    page.add_init_script(WATCHED)
    stage.start(repo, "busy", stage.WORK)
    visit(page, server, "")
    shows(page, "Nothing waits for you")
    shows(page, "build", ".at-work")
    stage.gate(repo, "old")
    has_title(page, "(1) Inbox · Maestro")
    page.get_by_role("button", name="Notify me").click()
    shows(page, "Notifications are on")

    page.get_by_role("link", name="Knowledge").click()
    page.evaluate("window.isHidden = true")
    stage.gate(repo, "new")
    has_title(page, "(2) Knowledge · Maestro")
    page.wait_for_function("() => told.length")
    assert page.evaluate("told.map(each => each.text)") == ["Gate: new | Ship it?"]
    page.evaluate("window.isHidden = false; told[0].onclick()")
    shows(page, "Ship it?", ".decision")

    page.reload()
    stage.recovery(repo, "third")
    page.wait_for_function("() => told.length")
    assert page.evaluate("told.map(each => each.text)") == ["Recovery: third | `build` failed: the compiler is missing"]


@pytest.mark.usefixtures("host_on_path")
def test_an_interview_is_answered_in_each_way_by_keyboard_and_what_is_typed_is_kept(repo, page, server):
    stage.interview(repo, "s", batch_size=2)
    page.set_viewport_size({"width": 420, "height": 800})
    visit(page, server, "inbox")
    row(page, "s").wait_for()
    keys = page.keyboard
    keys.press("ArrowDown")
    keys.press("Enter")
    shows(page, "What is <b>it</b> called?")
    assert page.evaluate("[...document.querySelectorAll('html, .inbox-page')].every(e => e.scrollWidth <= 420)")
    page.get_by_role("button", name="Send the answers").press("Enter")
    shows(page, "Choose an answer first.")
    for key in ("ArrowDown", "Tab", "Space", "Control+Enter"):
        keys.press(key)
    shows(page, "needs your words")
    keys.type("Basket")

    page.reload()
    page.get_by_text("Raise a point").click()
    page.get_by_label("A point to raise").fill("Refunds?")
    page.route("**/api/decide", lambda route: route.abort(), times=1)
    keys.press("Control+Enter")
    shows(page, "No answer from the server")
    keys.press("Control+Enter")
    shows(page, "Questions 3 to 4 of 4")

    tax, day = (page.locator(f'[data-section="{name}"]') for name in ("tax", "day"))
    tax.get_by_label("Assume the proposal").check()
    day.get_by_label("Leave it open").check()
    day.get_by_label("Why is it left open?").fill("Ask sales")
    repo.verb("interview-record", "--step", "intake", "--section", "day", "--accept")
    shows(page, "Ask sales", ".banner")
    page.get_by_role("button", name="Send the answer").dblclick()
    shows(page, "maestroctl run --slug s", ".what-next")
    decisions = json.loads((repo.ledger.parent / "intake.json").read_text())["decisions"]
    assert [(each["answer"], each["source"]) for each in decisions] == [
        ("Redis", "chosen-alternative"),
        ("Basket", "user-answer"),
        ("Refunds?", "user-raised"),
        ("In May", "accepted-proposal"),
        ("Yes, in each price", "assumption"),
    ]
    keys.press("Escape")
    shows(page, "Nothing waits for you")


def test_a_proposal_that_has_changed_is_not_accepted_unread(repo, page, server):
    flow = "nodes: [{id: intake, type: interview, sections: [{id: db, title: Storage, proposal: %s}]}]"
    stage.start(repo, "s", flow % "PostgreSQL")
    visit(page, server, "inbox")
    row(page, "s").click()
    page.get_by_label("In my own words").check()
    page.get_by_label("Your answer").fill("Perhaps")
    page.get_by_label("PostgreSQL").check()
    repo.write("s.yaml", flow % "Floppies")
    repo.verb("rebase")
    page.get_by_role("button", name="Send the answer").click()
    shows(page, "Changed meanwhile: “Storage”")
    page.get_by_role("button", name="Send the answer").click()
    shows(page, "Choose an answer first.")
    assert page.get_by_label("Your answer").input_value() == "Perhaps" and repo.status()["cursors"] == ["intake"]
    page.get_by_label("Floppies").check()
    page.keyboard.press("Control+Enter")
    shows(page, "Recorded")


def test_a_pause_is_ended_a_halt_cured_a_note_left_and_a_run_cancelled(repo, page, server):
    stage.halted(repo, "edited")
    stage.paused(repo, "s")
    visit(page, server, "inbox")
    row(page, "edited").click()
    cure = page.locator(".cure .command", has_text="--slug edited --keep").inner_text()
    repo.call(*cure.split()[1:])
    shows(page, "This no longer waits for you.")

    page.get_by_role("link", name="Next: s:").click()
    page.get_by_role("button", name="Note").click()
    page.get_by_label("The note").fill("Mind the <API>")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Note").click()
    page.get_by_role("button", name="Leave the note").click()
    shows(page, "The note is recorded", "dialog")
    page.keyboard.press("Enter")
    assert [note["text"] for note in repo.status()["notes"]] == ["Mind the <API>"]

    page.get_by_role("button", name="Resume the run").click()
    page.get_by_role("link", name="Next: s: Ship it?").click()
    for answer, status in (("Keep it", "running"), ("Cancel the run", "cancelled")):
        page.locator(".decision").get_by_role("button", name="Cancel run").click()
        page.get_by_role("button", name=answer).click()
        if status == "cancelled":
            shows(page, "was cancelled", "dialog")
        assert repo.status()["status"] == status


def test_a_read_only_board_gives_commands_that_work(repo, page, serve):
    stage.interview(repo, "i")
    stage.paused(repo, "s")
    visit(page, serve(READ_ONLY), "inbox")
    row(page, "i").click()
    shows(page, "Where do carts live?", "fieldset")
    shows(page, "maestroctl answer i")
    assert page.get_by_label("Redis").is_disabled() and not page.get_by_role("button", name="Send").count()
    page.keyboard.press("Escape")
    page.wait_for_function("() => document.activeElement.dataset.kind === 'interview'")

    row(page, "s").click()
    resume = page.locator(".cure .command").inner_text()
    assert not page.get_by_role("button", name="Resume").count()
    commands = [resume]
    for name in ("Note", "Cancel run"):
        page.get_by_role("button", name=name).click()
        commands.append(page.locator("dialog[open] .command").inner_text())
        page.keyboard.press("Escape")
    for command in commands:
        assert repo.raw(*command.split()[1:], stdin="Hello").code == 0
    assert (repo.status()["status"], repo.status()["notes"][0]["text"]) == ("cancelled", "Hello")
