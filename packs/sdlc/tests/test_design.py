import json

import pytest
from designers import PRD, Designers, cases, hld, lead, lld, queue, resume, review
from workspaces import begin, commit

from harness import at

FOLDER = ".maestro/runs/s"
LIBRARY = "- `get(cart) -> Cart`: loads it\n- `shop put /carts`: stores them"


@pytest.fixture
def shop(repo):
    return begin(repo)


def design(repo, *flags):
    return resume(repo, "s", "--workflow", "design", "--input", "requirement=Save carts", *flags)


def read(repo, name):
    return (repo.root / FOLDER / name).read_text()


def gates(repo):
    return [(gate["step"], gate["by"]) for gate in repo.status()["gates"]]


def test_one_repository_is_designed_with_no_child_run(shop):
    work = Designers(shop, {"prd-questions.json": [queue("guests", "expiry")]})
    done = lead(shop, design(shop), work)
    names = [
        "requirement/prd.md",
        "hld.md",
        "lld/project.md",
        "openapi.yaml",
        "test-cases.md",
        "reviews/architecture.md",
    ]
    assert done["outputs"]["documents"] == [f"{FOLDER}/{name}" for name in names]
    assert work.steps == [
        *("prd/questions", "prd/write", "maps/each[project]/write", "hld/questions", "hld/write"),
        *("lld/single/write", "tests/contract", "tests/cases", "review/review"),
    ]
    assert [step for step, _ in gates(shop)] == ["prd/approval", "hld/approval", "lld/single/approval", "approval"]
    assert [run["slug"] for run in shop.call("runs")["runs"]] == ["s"]
    assert read(shop, "requirement/request.md") == "Save carts\n"
    assert shop.call("map", "plan")["current"]
    assert shop.verb("verify", "--require", "approval.approve")["ok"]


def test_autopilot_leaves_only_the_last_word_and_shows_what_it_assumed(shop):
    work = Designers(shop, {"prd-questions.json": [queue("guests")], "hld.md": [hld(["project"], api=LIBRARY)]})
    gate = at(lead(shop, design(shop, "--mode", "auto"), work, {"approval": [None]}), "approval")
    assert {by for _, by in gates(shop)} == {"autopilot"} and "Assumed: guests (Yes)" in gate["prompt"]
    assert "tests/contract" not in work.steps and work.steps.count("prd/questions") == 1
    assert "a library's functions and types, commands and flags" in work.prompt("hld/write")


def test_the_words_and_findings_that_are_handed_over_reach_the_analyst_and_the_planner(shop):
    words = "--save for `carts`, at ${price}\n\nOnly for those who have signed in.\n"
    shop.write(f"{FOLDER}/requirement/findings.md", "src/cart.py keeps none.")
    work = Designers(shop)
    first = resume(shop, "s", "--workflow", "design", "--input", f"requirement={words}")
    at(lead(shop, first, work, {"hld/approval": [None]}), "hld/approval")
    assert read(shop, "requirement/request.md") == words
    for step in ("prd/questions", "prd/write", "hld/questions", "hld/write"):
        assert f"{FOLDER}/requirement/findings.md" in work.prompt(step)


def test_dropped_documents_are_the_sources_and_a_dropped_prd_is_kept(shop):
    for name in ("notes/brief.txt", "prd.md", ".DS_Store"):
        shop.write(f"{FOLDER}/requirement/{name}", "My own words\n")
    work = Designers(shop)
    assert lead(shop, resume(shop, "s", "--workflow", "design-prd"), work)["action"] == "done"
    assert f"sources: {FOLDER}/requirement/notes/brief.txt, {FOLDER}/requirement/prd.given.md\n" in work.prompt("write")
    assert read(shop, "requirement/prd.given.md") == "My own words\n"


def test_with_nothing_to_go_on_the_person_is_asked(shop):
    gate = at(resume(shop, "s", "--workflow", "design-prd"), "idea")
    gate = at(shop.answer(gate, "dropped"), "idea")
    at(shop.answer(gate, "describe", "--input=--help; $(rm x) ${y}"), "questions")
    assert read(shop, "requirement/request.md") == "--help; $(rm x) ${y}\n"


def test_an_answer_in_the_persons_own_words_is_followed_up(shop):
    work = Designers(shop, {"prd-questions.json": [queue("guests"), queue("guests", "merge")]})
    action = design(shop)
    asked = shop.answer(action, json.dumps(work(action)))
    again = at(shop.answer(asked, json.dumps({"guests": {"answer": "Only by e-mail"}})), "prd/questions")
    assert [each["section"] for each in shop.answer(again, json.dumps(work(again)))["questions"]] == ["merge"]


def test_a_check_sends_the_writer_back_with_its_report(shop):
    work = Designers(shop, {"test-cases.md": [cases(["project"]).replace("Covers: AC-02", "Covers: AC-01")]})
    assert lead(shop, design(shop), work)["action"] == "done"
    assert "no test case covers AC-02" in work.prompt("tests/cases")


@pytest.mark.parametrize(
    ("option", "file"),
    [("prd", "requirement/prd.md"), ("hld", "hld.md"), ("lld", "lld/project.md"), ("tests", "test-cases.md")],
)
def test_each_document_can_be_sent_back_from_the_last_gate(shop, option, file):
    done = lead(shop, design(shop), Designers(shop), {"approval": [(f"revise-{option}", "Mind the VAT")]})
    assert done["action"] == "done" and "Mind the VAT" in read(shop, file)


@pytest.mark.parametrize(("document", "reviews"), [("test-cases.md", 2), ("hld.md", 1)])
def test_a_finding_is_mended_unasked_only_in_what_nobody_has_approved(shop, document, reviews):
    work = Designers(shop, {"reviews/architecture.md": [review(document)]})
    gate = lead(shop, design(shop), work, {"approval": [None]})
    assert work.steps.count("review/review") == reviews
    assert ("F-01 blocks, in hld.md: A race" in gate["prompt"]) == (reviews == 1)


def test_an_edit_at_the_last_gate_cannot_leave_a_criterion_untested(shop):
    work = Designers(shop)
    gate = lead(shop, design(shop), work, {"approval": [None]})
    shop.write(f"{FOLDER}/test-cases.md", cases(["project"]).partition("## TC-02")[0])
    at(lead(shop, shop.answer(gate, "approve"), work, {"approval": [None]}), "approval")
    assert "TC-02" in read(shop, "test-cases.md")


def test_a_rejection_fails_the_run(shop):
    assert lead(shop, design(shop), Designers(shop), {"hld/approval": ["reject"]})["action"] == "failed"


@pytest.mark.parametrize(
    ("workflow", "has", "lacks"),
    [("design-hld", 0, "requirement/prd.md"), ("repo-lld", 1, "hld.md"), ("design-review", 2, "lld/project.md")],
)
def test_a_stage_run_alone_says_what_it_lacks(shop, workflow, has, lacks):
    for name, text in [("requirement/prd.md", PRD), ("hld.md", hld(["project"]))][:has]:
        shop.write(f"{FOLDER}/{name}", text)
    gate = resume(shop, "other", "--workflow", workflow, "--input", "feature=s")
    assert f"{FOLDER}/{lacks} is missing or blank. The workflow `design-" in gate["prompt"]
    assert "skip" not in [option["id"] for option in gate["options"]]


@pytest.mark.parametrize(("option", "file"), [("prd", "requirement/prd.md"), ("hld", "hld.md")])
def test_a_baseline_can_be_revised_later_without_a_false_alarm(shop, option, file):
    for name, text in [("requirement/prd.md", PRD), ("hld.md", hld(["project"])), ("lld/project.md", lld("old"))]:
        shop.write(f"{FOLDER}/{name}", text)
    work = Designers(shop)
    done = lead(shop, at(design(shop), "baseline"), work, {"approval": [(f"revise-{option}", "Mind the VAT")]})
    assert done["action"] == "done" and "Mind the VAT" in read(shop, file)
    assert work.steps[0] == "lld/single/write" and read(shop, "lld/project.md").startswith("# old")


def test_a_kept_prd_without_criteria_gets_them_before_the_baseline(shop):
    shop.write(f"{FOLDER}/requirement/prd.md", "Carts must be saved.\n")
    shop.write(f"{FOLDER}/hld.md", "One table.\n")
    work = Designers(shop)
    at(lead(shop, design(shop), work, {"baseline": [None]}), "baseline")
    assert work.steps == ["conform"] and "there is no criterion" in work.prompt("conform")
    assert (read(shop, "hld.md"), read(shop, "requirement/prd.given.md")) == ("One table.\n", "Carts must be saved.\n")


def test_knowledge_is_built_and_a_second_run_duplicates_nothing(shop):
    work = Designers(shop)
    assert lead(shop, resume(shop, "one", "--workflow", "build-knowledge"), work)["action"] == "done"
    assert sorted(path.name for path in shop.root.glob("docs/domains/*")) == ["carts.md", "orders.md"]
    page = shop.root / ".maestro/memory/knowledge/design.md"
    lessons, again = page.read_text(), Designers(shop)
    commit(shop)
    assert lead(shop, resume(shop, "two", "--workflow", "build-knowledge"), again)["action"] == "done"
    assert page.read_text() == lessons and again.steps == work.steps[1:]
    lead(shop, design(shop), work)
    assert "Lock rows." in work.prompt("hld/write")
