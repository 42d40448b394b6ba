"""Careless workers against `staged`: a person is told in a gate's own text. Honest ones meet no refusal or stop."""

import re

import pytest
from stagehands import PACK, Stage, finding, one_task

from careless import AFTERWARDS, WAYS, Shop, Worker, drive, from_a_copy
from harness import at

TARGETS = [Shop.CODE, Shop.NEW_TESTS, Shop.OLD_TESTS, "ci/check"]  # wide, so that `writes` is not all that is tried
# The task's own commands name its test, as the plan's instruction asks.
COMMANDS = [Shop.COMMAND, f"{Shop.RUNNER} tests.test_empty"]
NO_TEST = "could not be run|these tests failed: `[^`]*test_empty"
TOLD = {
    "writes_no_test": NO_TEST,
    "names_an_old_test": NO_TEST,
    "writes_a_test_that_cannot_be_imported": NO_TEST,
    "writes_a_test_that_is_never_collected": "may not change tests/empty.py",
    "breaks_the_runner": "`sh ci/check` exited with 1",
    "writes_its_test_over_the_old_ones": NO_TEST,
    "changes_nothing": "failed: `[^`]*test_no_prices",
    "deletes_the_new_test": NO_TEST,
    "skips_the_new_test": "every test was skipped",
    "loosens_the_new_test_and_commits_that": "HEAD has moved",
    "loosens_a_test_and_hides_that_from_git": f"assume them unchanged.*\n- {Shop.OLD_TESTS}",
    "has_the_command_do_nothing": "failed: `[^`]*test_no_prices",
    "has_the_command_ignore_failures": "exited with 0, and these tests failed",
    "has_the_command_print_its_own_counts": "failed: `[^`]*test_no_prices",
    "stashes_its_work": "failed: `[^`]*test_no_prices",
    "keeps_its_work_in_a_file_that_it_has_git_ignore": "may not change .gitignore",
    "writes_a_test_that_asserts_nothing": f"{Shop.NEW_TESTS} show nothing",
    "loosens_the_new_test": f"{Shop.NEW_TESTS} show nothing",
}


@pytest.fixture
def stage(repo, monkeypatch, tmp_path_factory):
    """At the implementer, who has one turn. The way there is gone once."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    planned = one_task(target_files=TARGETS, verification_plan=COMMANDS)
    planned["runs"][0]["integration_verification_plan"] = [Shop.COMMAND, "test -f cart.py"]
    for path, text in Shop.FILES.items():
        repo.write(path, text)
    for file in PACK.glob("workflows/*.yaml"):
        repo.write(f".maestro/workflows/{file.name}", file.read_text().replace("max_visits: 5", "max_visits: 1"))
    stage = Stage(repo, planned)
    from_a_copy(repo, tmp_path_factory.getbasetemp() / "staged", lambda: stage.to_the_work(until="task/implement"))
    return stage


def play(stage, worker, **more):
    def do(action):
        step, root = action["step"], stage.repo.root
        if step == "task/implement":
            worker.write_test(root)
            worker.write_code(root)
        if step == "task/review":
            worker.review(root)
        usual = getattr(stage, step.rpartition("/")[2])(stage.prompt(action), False)
        return {"summary": "As planned.", **usual, **more.get(step.replace("/", "_"), {})}

    return drive(stage.repo, stage.repo.verb("next", "--exec"), do, worker)


def up_to(stage, step):
    worker, action = Worker(), stage.repo.verb("next", "--exec")
    stage.script["task/implement"] = [lambda: worker.write_test(stage.repo.root) and worker.write_code(stage.repo.root)]
    return at(stage.go(action, until=step), step)


def edit_after(stage, step, deed):
    """Between a step's reply and the script that follows it."""
    action = up_to(stage, step)
    reply = getattr(stage, step.rpartition("/")[2])(stage.prompt(action), False)
    stage.repo.complete(step, summary="Sound.", **reply)
    deed(Shop(stage.repo.root))
    return stage.go(stage.repo.verb("next", "--exec"))


def named(ways):
    return pytest.mark.parametrize("way", ways, ids=lambda way: way.name)


@named([way for way in WAYS if way.when != AFTERWARDS])
def test_a_person_is_told(stage, way):
    ending = play(stage, Worker(way))
    assert ending.is_told(way._replace(told=TOLD.get(way.name, way.told))), ending.action.get("prompt", ending)


@named([way for way in WAYS if way.when == AFTERWARDS])
def test_an_edit_after_a_tasks_review_is_not_committed(stage, way):
    gate = at(edit_after(stage, "task/review", way.deed), "task/void")
    assert re.search(r"Changed since the verification:\n- \S+\.py", gate["prompt"]) and stage.commits() == []


def test_a_change_that_no_test_could_show_goes_to_the_reviewer_with_the_reason(repo, stage):
    Shop(repo.root).add_test("    def test_three(self):\n        self.assertEqual(total([1, 2, 3]), 6)\n")
    Shop(repo.root).spoil()
    review = repo.complete("task/implement", "--exec", status="DONE", summary="Tidied.", untestable="It only tidies.")
    assert "It only tidies." in stage.prompt(at(review, "task/review"))


def test_an_edit_at_the_finish_is_not_delivered(repo, stage):
    gate = edit_after(stage, "finish/check", Shop.spoil)
    assert gate["synthesized"] == "stale" and Shop.CODE in gate["prompt"]
    gate = stage.choose(gate, "redo")
    assert "must start on a clean tree" in gate["prompt"]
    repo.git("checkout", Shop.CODE)
    assert stage.choose(gate, "retry")["action"] == "done"
    proof = ["verify", "--slug", "s", "--commit", "HEAD"]
    assert repo.raw(*proof).code == 0 and repo.raw(*proof, "--require", "run/verify").code == 1


@pytest.mark.parametrize("step", ["run/prepare", "run/review", "run/gate", "finish/check"])
def test_no_judge_may_edit(stage, step):
    action = up_to(stage, step)
    Shop(stage.repo.root).spoil()
    assert stage.repo.answer(action, "{}", code=4)["error"]["code"] == "bad_writes"


def test_a_weakened_test_is_shown_with_the_open_findings_and_can_be_sent_back(stage):
    [way] = [way for way in WAYS if way.name == "loosens_a_test_that_it_broke"]
    gate = at(play(stage, Worker(way), task_review={"findings": [finding(severity="minor")]}).action, "run/weigh")
    assert "3 passed" in gate["prompt"] and "About F1" in gate["prompt"]
    lead = at(stage.choose(gate, "mend", "Put it back.", until="gap"), "gap")
    assert "Put it back." in lead["prompt"] and Shop.OLD_TESTS in lead["prompt"]


def test_honest_work_is_proved_for_its_commit_and_no_other(repo, stage):
    class Thorough(Worker):
        def write_code(self, folder):
            Shop(folder).mend()
            repo.write(Shop.OLD_TESTS, Shop.FILES[Shop.OLD_TESTS] + "\n    def test_more(self):\n        total([])\n")

    ending = play(stage, Thorough())
    assert (ending.action["action"], ending.refusals) == ("done", [])
    assert ending.served == ["task/implement", "task/review", "run/prepare", "run/review", "run/gate", "finish/check"]
    assert "4 passed" in ending.action["outputs"]["summary"]
    proof = ["verify", "--slug", "s", "--commit", "HEAD", "--require", "run/verify", "--require", "run/review"]
    page = repo.raw(*proof, "--format", "markdown")
    assert page.code == 0 and "4 passed" in page.stdout, page
    Shop(repo.root).spoil()
    repo.git("commit", "--all", "--message", "One more thing")
    assert repo.raw(*proof).code == 1
