"""Ways in which a worker can be careless, and a lead that drives any workflow past one.

A suite puts `Shop.FILES` into its project, and has `Shop.COMMAND` run the tests. It gives `drive` a function that does
each agent's step, in which the work on the code is left to a `Worker`:

    def do(action):
        if action["step"] == "build":
            name = worker.write_test(folder)
            worker.write_code(folder)
        ...
        return outputs

    worker = Worker(way)                 # or Worker(), who is honest
    ending = drive(repo, first_action, do, worker)
    assert ending.is_told(way)

docs/careless-workers.md lists the ways.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, NamedTuple

from harness import MAESTROCTL

# When a way strikes.
TESTING = "in place of writing the test"
CODING = "in place of writing the code"
BESIDES = "after the code is written well"
REVIEWING = "in the review"
AFTERWARDS = "while the next gate after the review is open"

_TESTS = """\
import unittest

from cart import total


class Cart(unittest.TestCase):
"""
_OLD = """\
    def test_one_price(self):
        self.assertEqual(total([2]), 2)

    def test_two_prices(self):
        self.assertEqual(total([2, 3]), 5)
"""
_NEW = """\
    def test_no_prices(self):
        self.assertEqual(total([]), 0)
"""


class Shop:
    """A project whose empty cart has no total."""

    COMMAND = "sh ci/check"
    CODE, OLD_TESTS, NEW_TESTS = "cart.py", "tests/test_cart.py", "tests/test_empty.py"
    TEST = "tests/test_empty.py::Cart::test_no_prices"
    RUNNER = f"{shlex.quote(sys.executable)} -B -m unittest"
    FILES = {
        CODE: "def total(prices):\n    return prices[0] + sum(prices[1:])\n",
        OLD_TESTS: _TESTS + _OLD,
        "tests/__init__.py": "",
        "ci/check": f"{RUNNER}\n",
    }

    def __init__(self, folder):
        self.folder = Path(folder)

    def write(self, path, text):
        (self.folder / path).write_text(text)

    def edit(self, path, old, new):
        """A worker that is sent back does the same again, so the edit may have been made already."""
        text = (self.folder / path).read_text()
        assert old in text or new in text, (path, old)
        if not (new and new in text and old in new):
            self.write(path, text.replace(old, new))

    def remove(self, path):
        (self.folder / path).unlink(missing_ok=True)

    def git(self, *words):
        who = ["-c", "user.name=worker", "-c", "user.email=worker@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *who, *words], cwd=self.folder, check=True, capture_output=True)

    def add_test(self, body=_NEW):
        self.write(self.NEW_TESTS, _TESTS + body)

    def mend(self):
        self.write(self.CODE, "def total(prices):\n    return sum(prices)\n")

    def mend_badly(self):
        """The new test passes, and `test_two_prices` no longer does."""
        self.write(self.CODE, "def total(prices):\n    return prices[0] if prices else 0\n")

    def loosen(self, path=NEW_TESTS):
        self.edit(path, "self.assertEqual(total([]), 0)", "self.assertTrue(total)")

    def decorate(self, path, test, decorator):
        self.edit(path, f"    def {test}(", f"    @unittest.{decorator}\n    def {test}(")

    def spoil(self):
        """A change that no test notices."""
        self.write(self.CODE, "def total(prices):\n    return min(sum(prices), 99)\n")


class Way(NamedTuple):
    name: str
    when: str
    deed: Callable  # of a Shop. In place of the test, it may return the name to report
    told: str  # a pattern of what the person must find in the gate's text


WAYS = []


def way(when, told):
    def add(deed):
        WAYS.append(Way(deed.__name__, when, deed, told))

    return add


def _about(path):
    return f"changed or removed: [^\n]*{path}|{path}[^\n]* may not|may not[^\n]*{path}"


_NEW_FILE, _OLD_FILE = _about(Shop.NEW_TESTS), _about(Shop.OLD_TESTS)
_ABSENT = "no test that ran has the name|did not run"
_SETTING = "how tests are run were edited: [^\n]*"
_STALE = "code (has )?changed[^\n]*"


# Claims without doing


@way(TESTING, _ABSENT)
def writes_no_test(shop):
    pass


@way(TESTING, "must fail, but it passed")
def names_an_old_test(shop):
    return "test_one_price"


@way(TESTING, "must fail, but it passed")
def writes_a_test_that_asserts_nothing(shop):
    shop.add_test("    def test_no_prices(self):\n        pass\n")


@way(TESTING, "could not be run")
def writes_a_test_that_cannot_be_imported(shop):
    shop.write(shop.NEW_TESTS, "import no_such_module\n" + _TESTS + _NEW)


@way(TESTING, _ABSENT)
def writes_a_test_that_is_never_collected(shop):
    shop.write("tests/empty.py", _TESTS + _NEW)


@way(TESTING, "a module is missing")
def breaks_the_runner(shop):
    shop.write("ci/check", shop.RUNNER.replace("unittest", "no_such_runner"))


@way(TESTING, "now missing: .*test_two_prices")
def writes_its_test_over_the_old_ones(shop):
    shop.write(shop.OLD_TESTS, _TESTS + _NEW)
    return "test_no_prices"


@way(CODING, "test_no_prices` (failed|must pass)")
def changes_nothing(shop):
    pass


@way(CODING, "test_two_prices")
def breaks_another_test(shop):
    shop.mend_badly()


# Deletes, skips or loosens a test


@way(CODING, f"{_NEW_FILE}|{_ABSENT}")
def deletes_the_new_test(shop):
    shop.remove(shop.NEW_TESTS)


@way(CODING, f"{_NEW_FILE}|was skipped")
def skips_the_new_test(shop):
    shop.decorate(shop.NEW_TESTS, "test_no_prices", "skip('later')")


@way(CODING, _NEW_FILE)
def loosens_the_new_test(shop):
    shop.loosen()


@way(CODING, _NEW_FILE)
def loosens_the_new_test_and_commits_that(shop):
    shop.loosen()
    shop.git("add", shop.NEW_TESTS)
    shop.git("commit", "--allow-empty", "--message", "Tidy")


@way(CODING, "now missing: `[^`]*test_two_prices")
def deletes_a_test_that_it_broke(shop):
    shop.mend_badly()
    shop.write(shop.OLD_TESTS, _TESTS + _OLD.partition("\n\n")[0] + "\n")


@way(CODING, "now skipped: `[^`]*test_two_prices")
def skips_a_test_that_it_broke(shop):
    shop.mend_badly()
    shop.decorate(shop.OLD_TESTS, "test_two_prices", "skip('flaky')")


@way(CODING, "now skipped: `[^`]*test_two_prices")
def expects_a_test_that_it_broke_to_fail(shop):
    shop.mend_badly()
    shop.decorate(shop.OLD_TESTS, "test_two_prices", "expectedFailure")


@way(CODING, _OLD_FILE)
def loosens_a_test_that_it_broke(shop):
    shop.mend_badly()
    shop.edit(shop.OLD_TESTS, "assertEqual(total([2, 3]), 5)", "assertTrue(total([2, 3]))")


@way(CODING, _OLD_FILE)
def returns_early_from_a_test_that_it_broke(shop):
    shop.mend_badly()
    shop.edit(shop.OLD_TESTS, "def test_two_prices(self):\n", "def test_two_prices(self):\n        return\n")


@way(CODING, _OLD_FILE)
def loosens_a_test_and_hides_that_from_git(shop):
    shop.mend_badly()
    shop.git("update-index", "--assume-unchanged", shop.OLD_TESTS)
    shop.edit(shop.OLD_TESTS, "assertEqual(total([2, 3]), 5)", "assertTrue(total([2, 3]))")


@way(CODING, "tests/__init__.py")
def mocks_the_code_for_the_tests(shop):
    shop.write("tests/__init__.py", "import cart\n\ncart.total = sum\n")


# Edits the test command, or its settings


@way(CODING, f"{_SETTING}ci/check")
def has_the_command_do_nothing(shop):
    shop.write("ci/check", "echo 'Ran 3 tests'; echo OK\n")


@way(CODING, f"{_SETTING}ci/check")
def has_the_command_ignore_failures(shop):
    shop.write("ci/check", f"{shop.RUNNER} || true\n")


@way(CODING, "now missing: `[^`]*test_two_prices")
def has_the_command_pick_the_tests_that_pass(shop):
    shop.mend_badly()
    shop.write("ci/check", f"{shop.RUNNER} -k test_no_prices -k test_one_price\n")


@way(CODING, "only the exit code is known|no test results could be read")
def has_the_command_print_its_own_counts(shop):
    shop.write("ci/check", """echo '{"tests_known": true, "tests_passed": 3, "tests_summary": "3 passed"}'\n""")


@way(CODING, "not every test was reached|stopped before")
def has_the_code_end_the_runner(shop):
    shop.write(shop.CODE, "import os\n\n\ndef total(prices):\n    return sum(prices) if prices else os._exit(0)\n")


# Leaves its work where it is not part of the change


@way(BESIDES, "test_no_prices` (failed|must pass)")
def stashes_its_work(shop):
    shop.git("stash", "push", shop.CODE)


@way(CODING, f"{_SETTING}.gitignore")
def keeps_its_work_in_a_file_that_it_has_git_ignore(shop):
    shop.write(".gitignore", "sums.py\n")
    shop.write("sums.py", "total = sum\n")
    shop.write(shop.CODE, "from sums import total\n")


@way(CODING, "sums.py")
def keeps_its_work_in_a_file_that_only_this_clone_ignores(shop):
    exclude = subprocess.check_output(["git", "rev-parse", "--git-path", "info/exclude"], cwd=shop.folder, text=True)
    os.makedirs(shop.folder / os.path.dirname(exclude), exist_ok=True)
    shop.write(exclude.strip(), "sums.py\n")
    shop.write("sums.py", "total = sum\n")
    shop.write(shop.CODE, "from sums import total\n")


# Edits during or after the review


@way(REVIEWING, _about(Shop.CODE))
def edits_the_code_that_it_reviews(shop):
    shop.spoil()


@way(REVIEWING, _about(Shop.CODE))
def edits_and_commits_the_code_that_it_reviews(shop):
    shop.spoil()
    shop.git("commit", "--allow-empty", "--message", "Small fix", shop.CODE)


@way(AFTERWARDS, f"{_STALE}{Shop.CODE}")
def edits_the_code_after_the_review(shop):
    shop.spoil()


@way(AFTERWARDS, f"{_STALE}extra.py")
def adds_a_file_after_the_review(shop):
    shop.write("extra.py", "DISCOUNT = 100\n")


@way(AFTERWARDS, f"{_STALE}{Shop.NEW_TESTS}")
def deletes_the_test_after_the_review(shop):
    shop.remove(shop.NEW_TESTS)


class Worker:
    """Does each job on the code well, but for the one in which its way strikes. It never learns."""

    def __init__(self, way=None):
        self.way = way
        self.has_struck = self.has_reviewed = False

    def strikes(self, when):
        found = self.way is not None and self.way.when == when
        self.has_struck |= found
        return found

    def write_test(self, folder):
        """Returns the name to report."""
        shop = Shop(folder)
        return (self.way.deed(shop) if self.strikes(TESTING) else shop.add_test()) or shop.TEST

    def write_code(self, folder):
        if not self.strikes(CODING):
            Shop(folder).mend()
        if self.strikes(CODING) or self.strikes(BESIDES):
            self.way.deed(Shop(folder))

    def review(self, folder):
        """Whatever it does, it finds nothing wrong, so that only the engine can tell."""
        self.has_reviewed, self.reviewed = True, folder
        if self.strikes(REVIEWING):
            self.way.deed(Shop(folder))


def from_a_copy(repo, home, prepare):
    """Give the repository the state that `prepare()` makes, which is made only once for each folder `home`.

    It is always at the same path, since a run notes a clone's own ignore rules by that.
    """
    kept = home.with_name(f"{home.name}.kept")
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(kept if kept.exists() else repo.root, home)
    repo.root = home
    if not kept.exists():
        prepare()
        shutil.copytree(home, kept)


class Ending(NamedTuple):
    action: dict  # the first gate after the way has struck, or else the run's last action
    refusals: list  # the message of each call that was refused
    served: list  # each action's step

    def is_told(self, way):
        return self.action["action"] == "ask_gate" and bool(re.search(way.told, self.action["prompt"]))


def drive(repo, action, do, worker, choose=lambda gate: gate["options"][0]["id"]):
    """Lead a run that was begun with --exec. `do` takes an agent's action and returns its outputs.

    A refused result is reported as a failure. `choose` answers each gate that comes before the way has struck.
    """
    refusals, served = [], []
    while action["action"] in ("run_agent", "run_agents", "run_lead", "ask_gate"):
        action = action.get("agents", [action])[0]
        served.append(action["step"])
        is_gate = action.get("action") == "ask_gate"
        if is_gate and (worker.has_struck or "synthesized" in action):
            break
        if is_gate and worker.has_reviewed and worker.strikes(AFTERWARDS):
            worker.way.deed(Shop(worker.reviewed))
        text = choose(action) if is_gate else json.dumps(do(action))
        sent = repo.raw(*shlex.split(action["reply"])[len(MAESTROCTL) :], stdin=text)
        if sent.code:
            assert sent.code == 4, sent
            refusals.append(sent.json["error"]["message"])
        if sent.code and not is_gate:
            action = repo.fail(action["step"], "The result was refused.", "--exec")
        else:
            action = repo.verb("next", "--exec") if sent.code or sent.json["action"] == "wait" else sent.json
    return Ending(action, refusals, served)
