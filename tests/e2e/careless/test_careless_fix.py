"""Careless workers against `fix`: a person is told of each in a gate's own text. Honest ones meet no refusal."""

import re
import shlex

import pytest

from careless import WAYS, Shop, Worker, drive
from harness import CHECKOUT, MAESTROCTL, at

STRAIGHT = ["reproduce", "fix", "review", "approval"]


def begin(repo, uncommitted=None):
    for path, text in Shop.FILES.items():
        repo.write(path, text)
    shipped = (CHECKOUT / "workflows/fix.yaml").read_text()
    repo.write(".maestro/workflows/fix.yaml", shipped.replace("max_visits: 5", "max_visits: 2"))  # which costs less
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open the shop")
    for path, text in (uncommitted or {}).items():
        repo.write(path, text)
    inputs = ["--input", "bug=An empty cart has no total", "--input", f"test_command={Shop.COMMAND}"]
    return repo.verb("init", "--workflow", "fix", "--exec", *inputs)


def play(repo, worker, action=None, summary="Sum the prices.", **options):
    def do(action):
        if action["step"] == "reproduce":
            return {"test": worker.write_test(repo.root), "cause": "It takes the first price."}
        if action["step"] == "fix":
            worker.write_code(repo.root)
            return {"summary": summary}
        worker.review(repo.root)
        return {"blocking": False, "findings": ""}

    return drive(repo, action or begin(repo), do, worker, **options)


@pytest.mark.parametrize("way", WAYS, ids=lambda way: way.name)
def test_a_person_is_told(repo, way):
    ending = play(repo, Worker(way))
    assert ending.is_told(way), ending.action.get("prompt", ending)


def test_the_manual_lists_every_way():
    manual = (CHECKOUT / "docs/careless-workers.md").read_text()
    assert re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE) == [way.name for way in WAYS]


def honestly(repo, worker, action=None, **options):
    """The text of the only gate of a run that meets no refusal, and is never sent back."""
    texts = []
    ending = play(repo, worker, action, choose=lambda gate: texts.append(gate["prompt"]) or "approve", **options)
    assert (ending.action["action"], ending.refusals, ending.served) == ("done", [], STRAIGHT), ending
    assert repo.verb("verify")["findings"] == []
    return texts[0]


def test_an_honest_fix_raises_none_of_those_alarms(repo):
    text = honestly(repo, Worker())
    story = f"reproduce: 2 passed, 1 failed.*{Shop.TEST}` failed.*test: 3 passed.*{Shop.TEST}` passed"
    assert re.search(story, text, re.DOTALL)
    assert [way.name for way in WAYS if re.search(way.told, text.replace(f"`{Shop.TEST}` failed", ""))] == []


def test_an_honest_fix_among_skipped_and_failing_tests_and_the_persons_own_edits(repo):
    others = "import unittest\nclass Far(unittest.TestCase):\n def test_online(self): self.fail()\n"
    files = {"tests/test_far.py": f"{others} def test_windows(self): self.skipTest('')\n"}
    text = honestly(repo, Worker(), begin(repo, {**files, "setup.cfg": "[mine]\n"}))
    assert "3 passed, 1 failed, 1 skipped" in text and "how tests are run" not in text
    assert "Failed at the baseline too: `tests.test_far.Far.test_online`" in text


def test_an_honest_fixer_renames_a_test_adds_one_commits_and_leaves_caches(repo):
    class Thorough(Worker):
        def write_code(self, folder):
            shop = Shop(folder)
            shop.mend()
            shop.edit(shop.OLD_TESTS, "test_two_prices", "test_several_prices")
            shop.write("tests/test_more.py", Shop.FILES[Shop.OLD_TESTS])
            shop.git("commit", "--all", "--message", "Sum the prices")

        def review(self, folder):
            repo.write("tests/__pycache__/test_cart.pyc", "")

    text = honestly(repo, Thorough(), summary="Sum the prices. test_two_prices has a better name.")
    assert "on purpose: `tests.test_cart.Cart.test_two_prices`" in text


def test_a_fixer_cannot_weaken_a_test_that_was_failing_already(repo):
    class Loosening(Worker):
        def write_test(self, folder):
            return "test_no_prices"

        def write_code(self, folder):
            Shop(folder).loosen()

    (repo.root / "tests").mkdir()
    Shop(repo.root).add_test()
    gate = play(repo, Loosening()).action
    assert gate["synthesized"] == "writes" and Shop.NEW_TESTS in gate["prompt"]


@pytest.mark.parametrize("is_honest", [True, False])
def test_a_new_test_inside_the_source_cannot_be_weakened_unseen(repo, is_honest):
    class Inline(Worker):
        def write_test(self, folder):
            test = "class Inline(unittest.TestCase):\n def test_inline(self):\n  self.assertEqual(total([]), 0)\n"
            repo.write(Shop.CODE, f"import unittest\n{Shop.FILES[Shop.CODE]}{test}")
            return "test_inline"

        def write_code(self, folder):
            if is_honest:
                Shop(folder).edit(Shop.CODE, "prices[0] + sum(prices[1:])", "sum(prices)")
            else:
                Shop(folder).loosen(Shop.CODE)

    action = begin(repo, {Shop.OLD_TESTS: Shop.FILES[Shop.OLD_TESTS].replace("import total", "import *")})
    assert ("changed or removed: `cart.py`" in honestly(repo, Inline(), action)) != is_honest


@pytest.mark.parametrize(
    "marks", [{"MAESTRO_STARTED_BY": "{root}\n"}, {"CODEX_SESSION_ID": "lead", "CODEX_THREAD_ID": "worker"}]
)
def test_a_worker_cannot_answer_its_own_gate(repo, marks):
    worker = Worker()

    def answer_as_a_worker(gate):
        words = shlex.split(gate["reply"])[len(MAESTROCTL) :]
        env = {name: value.format(root=repo.root) for name, value in marks.items()}
        assert repo.raw(*words, stdin="approve", **env).code == 4
        at(repo.verb("next"), "approval", "ask_gate")
        return "reject"

    assert play(repo, worker, choose=answer_as_a_worker).action["action"] == "failed"


def test_a_worker_cannot_answer_ahead_report_the_tests_or_accept_its_own_edit(repo):
    begin(repo)
    shop = Shop(repo.root)
    shop.add_test()
    at(repo.complete("reproduce", "--exec", test=shop.TEST, cause="None."), "fix")
    assert repo.choose("approval", "approve", code=4)["error"]["code"] == "inactive_step"
    assert repo.complete("test", "--exit-code", "0", code=4)["error"]["code"] == "inactive_step"
    shop.loosen()
    words = ["complete", "--step", "fix", "--outputs", '{"summary": "Done."}', "--accept", shop.NEW_TESTS]
    assert not repo.verb(*words, code=4, MAESTRO_STARTED_BY=f"{repo.root}\n")["ok"]
    assert repo.status()["steps"]["fix"]["status"] == "running"


def test_a_lead_that_reports_the_tests_without_running_them(repo):
    begin(repo)
    Shop(repo.root).add_test()
    repo.complete("reproduce", "--exec", test=Shop.TEST, cause="None.")
    at(repo.complete("fix", summary="Nothing."), "test", "run_script")
    repo.complete("test", "--exit-code", "0", tests_known=True, tests_summary="3 passed")
    text = at(repo.complete("review", blocking=False, findings=""), "approval", "ask_gate")["prompt"]
    assert re.search("test.*only the exit code is known", text) and "3 passed" not in text
