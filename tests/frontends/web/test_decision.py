"""The page of a gate: what its call gives, and deciding in a browser."""

import json
from itertools import count

import pytest
from board_stage import ask, visit
from inbox_stage import ITEMS

from maestroctl.frontends.web import decision, differences, step_files
from maestroctl.frontends.web.access import READ_ONLY
from maestroctl.frontends.web.recording import recording_of

FLOW = """
    nodes:
      - {id: build, instruction: Build., outputs: {notes: string}, next: test}
      - {id: test, type: script, run: ["true"], tests: {}, next: review}
      - {id: review, instruction: Review., outputs: {findings: list}, next: approval}
      - id: approval
        type: gate
        binds: tree
        prompt: Is <b>it</b> right?
        shows: {Notes: "${steps.build.outputs.notes}", Found: "${steps.review.outputs.findings}"}
        options:
          - {id: approve, description: This ships it., approves: docs/, to: ship}
          - {id: revise, label: Ask for changes, input: feedback, to: build}
          - {id: sign, via: signed, to: ship}
      - {id: ship, instruction: Ship.}
"""
CART = "".join(f"price_{number} = {number}\n" for number in range(1, 31))
PLAN = """# Plan

- [x] Sum <img src=x onerror=alert(1)>
- [ ] [Round](javascript:alert(1)) ![it](https://example.invalid/it.png)

| Case | Total |
|---|---|
| empty | 0 |
"""
FINDINGS = [
    {"file": "cart.py", "line": 20, "severity": "blocking", "text": "It is negative"},
    {"file": "huge.txt", "line": 3400, "severity": "minor", "text": "Far down"},
]


@pytest.fixture(autouse=True)
def _never_from_memory(monkeypatch):
    monkeypatch.setattr(decision, "monotonic", count(step=decision.LOOK_AGAIN).__next__)


def to_the_gate(repo, findings=FINDINGS):
    repo.complete("build", "--exec", notes="One.\n\nTwo.")
    repo.complete("review", findings=findings)


@pytest.fixture
def shop(repo):
    for path, text in {"cart.py": CART, "old name.py": "same\n" * 9, "w.yaml": FLOW}.items():
        repo.write(path, text)
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open")
    repo.start(FLOW)
    repo.git("mv", "old name.py", "new name.py")
    files = {"cart.py": CART.replace("= 20", "= -20"), "huge.txt": "line\n" * 3500, "logo.png": b"\0\1"}
    for path, text in {**files, ".env": "COLOUR=mauve\n", "docs/plan.md": PLAN, "docs/terms.txt": "Net\n"}.items():
        repo.write(path, text)
    to_the_gate(repo)
    return repo


def need_of(server):
    return ask(server, "decision", slug="s", need="")["others"][0]["id"]


def asked(server):
    return ask(server, "decision", slug="s", need=need_of(server))["asked"]


def by_path(files):
    return {file["path"]: file for file in files}


def test_a_gate_comes_as_data(shop, server, monkeypatch):
    page = asked(server)
    files = by_path(page["change"]["files"])
    assert (page["question"], page["since"], [*page["barred"]]) == ("Is <b>it</b> right?", None, ["sign"])
    assert [(each["title"], each["text"]) for each in page["shows"]] == [("Notes", "One.\n\nTwo.")]
    assert page["findings"] == [{**finding, "by": "review", "outdated": False} for finding in FINDINGS]
    assert [(each["step"], each["known"]) for each in page["tests"]] == [("test", False)]
    assert {file["path"]: file["text"] for file in page["files"]} == {"docs/plan.md": PLAN, "docs/terms.txt": "Net\n"}
    assert [None, 20, "price_20 = -20"] in files["cart.py"]["hunks"][0]["lines"]
    assert files["new name.py"]["old_path"] == "old name.py" and files["logo.png"]["is_binary"]
    assert "mauve" not in json.dumps(page) and "hunks" not in files["huge.txt"]

    def lines(path, **more):
        return ask(server, "decision-lines", slug="s", need=page["id"], key=files[path]["key"], **more)

    assert len(lines("cart.py", whole=True)["hunks"][0]["lines"]) == 31
    assert lines(".env")["code"] == "stale"
    monkeypatch.setattr(differences, "MAX_ON_REQUEST", 3000)
    assert lines("huge.txt")["left_out"] == 500


def test_a_secret_is_shown_neither_whole_nor_cut_and_a_file_that_adds_one_is_marked(repo, server, monkeypatch):
    secret = "Dummy0" * 20
    monkeypatch.setenv("SHOP_API_KEY", secret)
    for path, text in {"old.py": f'KEY = "{secret}"\n', "new.py": "def total():\n"}.items():
        repo.write(path, text + "    pass\n" * 9)
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open")
    repo.start(
        "nodes: [{id: a, instruction: x, next: g}, {id: g, type: gate, binds: tree, options: [{id: go, to: end}]}]"
    )
    for path, text in {"old.py": "more", "new.py": secret}.items():
        repo.write(path, f"{(repo.root / path).read_text()}    {text}\n")
    prompt, page = repo.complete("a")["prompt"], asked(server)
    assert "+    more" in prompt and "Dummy0" not in prompt + json.dumps(page)
    files = by_path(page["change"]["files"])
    assert (files["new.py"]["secret"], files["old.py"]["secret"]) == ("SHOP_API_KEY", None)
    assert files["new.py"]["hunks"][0]["heading"] == "def total():"


def test_a_second_round_has_what_is_new_and_any_findings(shop, server):
    shop.choose("approval", "revise", "Again")
    shop.write("docs/plan.md", PLAN.replace("empty", "full"))
    to_the_gate(shop, ["Vague", {"title": "Slow", "line": "high"}, {"file": "cart.py", "line": "2", "text": "Two"}])
    page = asked(server)
    (paper,) = page["since"]["papers"]
    assert paper["path"] == "docs/plan.md" and paper["hunks"][0]["lines"][-1] == [None, 8, "| full | 0 |"]
    assert [*by_path(page["since"]["code"]["files"])] == ["docs/plan.md"]
    assert [(each["text"], each.get("line")) for each in page["findings"]] == [
        ("Vague", None),
        ("Slow", None),
        ("Two", 2),
    ]


def test_recovery_gates_show_what_they_ask_about(shop, server):
    shop.write("cart.py", "free = True\n")
    page = asked(server)
    assert (page["recovery"], [*by_path(page["change"]["files"])]) == ("stale", ["cart.py"])
    shop.write("cart.py", CART.replace("= 20", "= -20"))
    shop.choose("approval", "approve")
    shop.write("docs/terms.txt", "Gross\n")
    page = asked(server)
    assert (page["recovery"], [*by_path(page["since"]["papers"])]) == ("changed", ["docs/terms.txt"])

    def marks():
        return [ask(server, "paper", slug="s", step="approval", name=file["path"])["changed"] for file in page["files"]]

    assert marks() == [False, True]
    (shop.root / "docs/terms.txt").rename(shop.root / "docs/words.txt")
    listed = step_files.artifacts(recording_of(server.context, "s").now, "approval")
    assert step_files.changes(server.context.project, listed) == {"docs/terms.txt": "gone", "docs/words.txt": "new"}
    (shop.root / "docs/words.txt").rename(shop.root / "docs/terms.txt")
    for copy in shop.root.glob(".maestro/local/seen/s/*"):
        copy.unlink()
    assert marks() == ["folder", "folder"]
    assert asked(server)["since"]["papers"][0]["why_empty"] == "Its earlier text is not here."


@pytest.mark.parametrize(
    ("kind", "flow"),
    [
        ("fail", "nodes: [{id: a, type: script, run: [sh, -c, 'echo why >&2; exit 1']}]"),
        ("exhausted", "nodes: [{id: a, type: script, run: ['false'], on_fail: a, max_visits: 1}]"),
        (
            "branch_fail",
            "nodes: [{id: a, type: parallel, on_branch_fail: ask, for_each: [x], "
            "steps: [{id: b, type: script, run: ['false'], on_fail: abort}]}]",
        ),
        ("budget", "{budget: {cost_usd: 1}, nodes: [{id: w, instruction: Do., next: v}, {id: v, instruction: Do.}]}"),
        ("missing", "nodes: [{id: w, instruction: Do., artifact: made.md, next: v}, {id: v, instruction: Do.}]"),
        ("writes", "nodes: [{id: w, instruction: Do., writes: [allowed.md]}]"),
    ],
)
def test_any_recovery_gate_can_be_shown_and_answered(repo, server, kind, flow):
    repo.git("init")
    action = repo.start(flow, "--exec")
    if action["action"] == "run_agent":
        repo.write("made.md", "Made\n")
        repo.write("allowed.md", "Allowed\n")
        repo.fail("w") if kind == "writes" else repo.complete("w", "--telemetry", '{"cost_usd": 2}')
    if kind == "missing":
        (repo.root / "made.md").unlink()
    page = asked(server)
    assert page["recovery"] == kind
    assert ("why" in page["output"]) == (kind == "fail")
    assert [file["path"] for file in (page["change"] or {"files": []})["files"]] == ["made.md"] * (kind == "writes")
    assert ask(server, "choose", shown=page["shown"], option="abort")["next"]["state"] == "over"


def test_votes_that_stand_or_have_fallen_and_an_option_that_waits_for_its_text(repo, server, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "one@example.invalid")
    repo.write("plan.md", "Sum.\n")
    options = "[{id: approve, approves: plan.md, quorum: 2, to: end}, {id: stop, input: why, to: abort}]"
    repo.start(f"nodes: [{{id: agree, type: gate, options: {options}}}]")
    repo.choose("agree", "approve")
    for counts in (True, False):
        (vote,) = asked(server)["options"][0]["votes"]
        assert (vote["who"], vote["counts"]) == ("one@example.invalid", counts)
        repo.write("plan.md", "Sort.\n")
    repo.choose("agree", "stop")
    assert [(option["id"], option["input"]) for option in asked(server)["options"]] == [("stop", "why")]


@pytest.mark.usefixtures("host_on_path")
def test_a_person_reads_comments_and_answers(shop, server, page):
    from playwright.sync_api import expect

    visit(page, server, f"inbox?slug=s&need={need_of(server)}")
    keys, bar = page.keyboard, page.locator(".decision .answer")
    plan = page.get_by_label("Up for approval").locator('[data-file="docs/plan.md"]')
    expect(page.locator(".decision h1")).to_have_text("Is <b>it</b> right?")
    expect(plan.locator("li").first).to_have_text("Sum <img src=x onerror=alert(1)>")
    expect(plan.locator("img, a[href^=javascript]")).to_have_count(0)
    expect(page.get_by_label("Tests")).to_contain_text("only the exit code is known")
    expect(bar.get_by_role("radio", name="sign")).to_be_disabled()

    keys.press("f")
    expect(page.locator('.line[data-line="20"].added + .finding:focus')).to_contain_text("It is negative")
    keys.type("kcNo discounts")
    keys.press("Escape")
    keys.press("f")
    expect(page.locator('.line[data-line="3400"] + .finding:focus')).to_be_in_viewport()
    assert page.locator(".decision .line").count() < 2500
    plan.get_by_role("button", name="Comment on line 8").click()
    keys.type("And a full one")
    keys.press("Escape")
    keys.type("2Twice over")

    page.reload()
    expect(bar.get_by_label("Your feedback")).to_have_value("Twice over")
    expect(plan.locator("tr.aside textarea")).to_have_value("And a full one")
    shop.write("cart.py", "free = True\n")
    expect(bar).to_contain_text("The run now asks: the code has changed")
    expect(bar.get_by_role("radio")).to_have_count(0)
    shop.write("cart.py", CART.replace("= 20", "= -20"))
    expect(bar.get_by_label("Your feedback")).to_be_visible()
    keys.press("Control+Enter")
    expect(bar).to_contain_text("via board")
    expect(bar).to_contain_text("run --slug s")
    prompt = shop.verb("next")["prompt"]
    assert all(words in prompt for words in ("Twice over", "cart.py:20", "No discounts", "docs/plan.md:8"))
    assert not [key for key in page.evaluate("Object.keys(localStorage)") if key.startswith("maestro.answer")]


def test_a_gate_names_its_item_and_the_next_one(repo, server, page):
    from playwright.sync_api import expect

    repo.start(ITEMS)
    visit(page, server, f"inbox?slug=s&need={need_of(server)}")
    expect(page.locator(".decision .item")).to_have_text("Add a --json flag")
    page.keyboard.press("1")
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Next: s: Mend the pager").click()
    expect(page.locator(".decision .item")).to_have_text("Mend the pager")


def test_a_comment_that_is_deleted_in_one_tab_is_not_sent_from_another(repo, server, page):
    from playwright.sync_api import expect

    repo.write("plan.md", "Sum.\n")
    repo.start("nodes: [{id: agree, type: gate, options: [{id: approve, approves: plan.md, to: end}]}]")
    other = page.context.new_page()
    for tab in (page, other):
        visit(tab, server, f"inbox?slug=s&need={need_of(server)}")
        tab.get_by_role("button", name="Comment on line 1").wait_for(state="attached")
    other.get_by_role("button", name="Comment on line 1").click()
    other.keyboard.type("No")
    expect(page.get_by_label("Your comment on line 1")).to_have_value("No")
    other.locator(".remark").get_by_role("button", name="Delete this comment").click()
    expect(page.get_by_label("Your comment on line 1")).to_have_count(0)


def test_a_page_whose_file_has_changed_cannot_approve_it(repo, serve, page):
    from playwright.sync_api import expect

    repo.write("plan.md", "# Plan\n\nSum.\n")
    repo.start("nodes: [{id: agree, type: gate, options: [{id: approve, approves: plan.md, to: end}]}]")
    reader, server = serve(access=READ_ONLY), serve()
    bar, place = page.locator(".decision .answer"), f"inbox?slug=s&need={need_of(server)}"
    visit(page, reader, place)
    expect(bar).to_contain_text("maestroctl answer s --step agree")
    expect(page.locator(".decision :is(input, .add)")).to_have_count(0)

    visit(page, server, place)
    page.get_by_role("button", name="Comment on line 3").click()
    page.keyboard.type("Of what?")
    page.route("**/api/choose", lambda route: (repo.write("plan.md", "# Plan\n\nSort.\n\nSum.\n"), route.continue_()))
    bar.get_by_role("radio").check()
    bar.get_by_role("button", name="Send").click()
    page.get_by_role("button", name="Send them").click()
    bar.get_by_role("button", name="Show it as it is now").click()
    expect(page.get_by_label("Your comment on line 5")).to_have_value("Of what?")
    expect(bar.get_by_role("button", name="Send")).to_be_disabled()
    assert repo.status()["status"] == "running"
