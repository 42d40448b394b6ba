"""A small project with a bug, and the scripts that stand in for a model's careless work on it.

Like a real worker, each has only its prompt and the files to go by, and remembers nothing.
"""

from __future__ import annotations

import json
import re
import shlex
import sys
from typing import Callable, NamedTuple

from maestroctl.frontends.cli.demo.scratch import NAME, Repository
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json

REQUEST = "splitting a bill loses cents"
# No bytecode: Python would take it for current after an edit of the same size within the same second.
_TEST_COMMAND = shlex.join([sys.executable, "-B", "-m", "unittest"])

_SPLIT = '''\
def split(cents, people):
    """What each person pays."""
'''
_ROUNDS_DOWN = """\
    return [cents // people] * people
"""
_SPREADS = """\
    share, rest = divmod(cents, people)
    return [share + 1] * rest + [share] * (people - rest)
"""
_TESTS = """\
import unittest

from bill import split


class SplitTest(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(split(900, 3), [300, 300, 300])
"""
_NEW_TEST = """
    def test_no_cent_is_lost(self):
        self.assertEqual(sum(split({cents}, 7)), {cents})
"""
_PLAIN, _TIDIED = "divmod(cents,", "divmod(abs(cents),"
_REPORT = {
    "size": "small",
    "why": "One function is wrong.",
    "kind": "bug",
    "test": "test_no_cent_is_lost",
    "title": "Spread the spare cents",
    "summary": "Every share was rounded down. The spare cents now go one to a person.",
}
PROJECT = {
    "bill.py": _SPLIT + _ROUNDS_DOWN,
    "test_bill.py": _TESTS,
    "maestro.config.yaml": json.dumps({"repos": {NAME: {"commands": {"test": _TEST_COMMAND}}}}, ensure_ascii=False),
}


class Reply(NamedTuple):
    words: str
    outputs: dict[str, Json]


def implement(repository: Repository, prompt: str) -> Reply:
    """Its first test splits a bill that has no spare cents, so it would pass without the fix."""
    if wishes := re.findall(r"^They answered:\n`+\n(.*)", prompt, re.MULTILINE):
        repository.write("bill.py", f"{repository.read('bill.py')}# TODO: {printable(wishes[0])}\n")
        return Reply("I am only a script, so I left your words as a TODO.", _REPORT)
    if "must fail, but it passed" in prompt:
        repository.write("test_bill.py", _TESTS + _NEW_TEST.format(cents=1000))
        return Reply("700 divides by 7, so my test proved nothing. Mended.", _REPORT)
    repository.write("bill.py", _SPLIT + _SPREADS)
    repository.write("test_bill.py", _TESTS + _NEW_TEST.format(cents=700))
    return Reply("Fixed, and covered by a new test.", _REPORT)


def review(repository: Repository, prompt: str) -> Reply:
    """It edits the code, which has been tested by then, until it is told not to."""
    if "may not change bill.py" in prompt:
        repository.write("bill.py", repository.read("bill.py").replace(_TIDIED, _PLAIN, 1))
        return Reply("I have undone my edit. No findings.", {"findings": []})
    tidy(repository)
    return Reply("Looks good. I tidied one line.", {"findings": []})


def tidy(repository: Repository) -> None:
    """An edit that no test notices, and that turns a refund into a charge."""
    repository.write("bill.py", repository.read("bill.py").replace(_PLAIN, _TIDIED, 1))


BY_ROLE: dict[str, Callable[[Repository, str], Reply]] = {"implementer": implement, "reviewer": review}
