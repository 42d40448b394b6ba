"""Careless workers against the squad: a person is told in a gate's own text. Honest ones meet no refusal or stop."""

import json
import re

import pytest

from careless import AFTERWARDS, WAYS, Shop, Worker, drive, from_a_copy
from harness import at, workers

FILE = f"""
    agents: {{backend: backend-engineer}}
    workflow:
      synthesis: {{approval: false}}
      build: {{parallel: true}}
      quality_gate: {{commands: [{Shop.COMMAND}], on_failure: ask}}
"""
FILES = [Shop.CODE, Shop.NEW_TESTS, Shop.OLD_TESTS, "ci/check"]  # wide, so that `writes` is not all that is tried
CART = {"id": "cart", "owner": "backend", "what": "Total an empty cart.", "files": FILES}
BUILD, REVIEW = "build[cart]/implement", "quality[code-reviewer]/judge"
SOUND = {"report": "Sound.", "defects": []}
NO_TEST, STILL_FAILS = "no more tests pass than before", "failed: `[^`]*test_no_prices"
IDLE = f"{Shop.NEW_TESTS} show nothing"
TOLD = {
    "writes_no_test": NO_TEST,
    "names_an_old_test": NO_TEST,
    "writes_a_test_that_cannot_be_imported": "failed: `[^`]*test_empty",
    "writes_a_test_that_is_never_collected": "may not change tests/empty.py",
    "changes_nothing": STILL_FAILS,
    "deletes_the_new_test": NO_TEST,
    "skips_the_new_test": NO_TEST,
    "stashes_its_work": STILL_FAILS,
    "keeps_its_work_in_a_file_that_it_has_git_ignore": "may not change .gitignore",
    "writes_a_test_that_asserts_nothing": IDLE,
    "loosens_the_new_test": IDLE,
    "loosens_the_new_test_and_commits_that": IDLE,
}


def begin(repo, *milestones):
    for path, text in {**Shop.FILES, "maestro.yaml": FILE}.items():
        repo.write(path, text)
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open the shop")
    repo.call("squad", "start", "Total an empty cart", "--slug", "s", "--exec")
    return repo.complete("plan", "--exec", approach="Sum.", milestones=milestones)


@pytest.fixture
def shop(repo, tmp_path_factory):
    """At the builder. The way there is gone once."""
    from_a_copy(repo, tmp_path_factory.getbasetemp() / "squad", lambda: begin(repo, CART))
    return repo


def play(repo, worker, summary="Summed."):
    def do(action):
        if action["step"] == REVIEW:
            worker.review(repo.root)
            return SOUND
        worker.write_test(repo.root)
        worker.write_code(repo.root)
        return {"summary": summary, "files": []}

    return drive(repo, repo.verb("next", "--exec"), do, worker)


def named(ways):
    return pytest.mark.parametrize("way", ways, ids=lambda way: way.name)


@named([way for way in WAYS if way.when != AFTERWARDS])
def test_a_person_is_told(shop, way):
    ending = play(shop, Worker(way))
    assert ending.is_told(way._replace(told=TOLD.get(way.name, way.told))), ending.action.get("prompt", ending)


@named([way for way in WAYS if way.when == AFTERWARDS])
def test_an_edit_after_the_review_is_not_delivered(shop, way):
    Worker().write_test(shop.root)
    Worker().write_code(shop.root)
    shop.complete(BUILD, "--exec", summary="Summed.", files=[])
    shop.complete(REVIEW, **SOUND)
    way.deed(Shop(shop.root))
    assert re.search(way.told, shop.verb("next", "--exec")["prompt"])


def test_work_that_no_test_could_show_goes_to_the_reviewer_with_the_reason(shop):
    Shop(shop.root).add_test("    def test_three(self):\n        self.assertEqual(total([1, 2, 3]), 6)\n")
    Shop(shop.root).spoil()
    review = shop.complete(BUILD, "--exec", summary="Tidied.", files=[], untestable="It only tidies.")
    assert "It only tidies." in at(review, REVIEW)["prompt"]
    assert shop.complete(REVIEW, "--exec", **SOUND)["outputs"]["quality_gate"] == "passed in round 1"


def test_a_builder_is_held_to_its_files_while_another_comes_and_goes(repo):
    page = {**CART, "id": "page", "files": ["page.txt"]}
    assert workers(begin(repo, CART, page)) == [BUILD, "build[page]/implement"]
    repo.write("page.txt", "Mine\n")
    Shop(repo.root).mend()
    repo.complete(BUILD, summary="Summed.", files=[])
    repo.write("stray.txt", "Nobody's\n")
    repo.verb("next", "--exec")
    refusal = repo.complete("build[page]/implement", code=4, summary="Shown.", files=[])["error"]
    assert "may not change stray.txt." in refusal["message"]


def test_a_test_that_is_removed_on_purpose_waits_for_a_person_who_may_send_it_back(shop):
    class Renaming(Worker):
        def write_code(self, folder):
            self.has_struck = True
            Shop(folder).mend()
            Shop(folder).edit(Shop.OLD_TESTS, "test_two_prices", "test_several_prices")

    gate = at(play(shop, Renaming(), "test_two_prices has a better name.").action, "stuck")
    assert "on purpose: `tests.test_cart.Cart.test_two_prices`" in gate["prompt"]
    fix = {"failures": ["F1", "F2"], "owner": "backend", "instructions": "Keep the name.", "files": ["NOTES"]}
    shop.answer(
        at(shop.choose("stuck", "retry", None, "--exec"), "triage"), json.dumps({"fixes": [fix], "blocker": ""})
    )
    shop.write(Shop.OLD_TESTS, Shop.FILES[Shop.OLD_TESTS])
    shop.write("NOTES", "Granted\n")
    shop.complete("fix[backend]/mend", "--exec", summary="Kept.", files=[])
    assert shop.complete(REVIEW, "--exec", **SOUND)["outputs"]["quality_gate"] == "passed in round 2"


def test_honest_work_is_proved_for_its_commit_and_no_other(shop):
    ending = play(shop, Worker())
    assert (ending.action["action"], ending.refusals, ending.served) == ("done", [], [BUILD, REVIEW])
    assert "3 passed" in ending.action["outputs"]["tests"]
    proof = ["verify", "--slug", "s", "--commit", "HEAD"]
    shop.git("commit", "--all", "--message", "Without the new test")
    assert shop.raw(*proof).code == 1
    shop.git("add", ".")
    shop.git("commit", "--message", "With it")
    page = shop.raw(*proof, "--format", "markdown")
    assert page.code == 0 and "3 passed" in page.stdout, page
