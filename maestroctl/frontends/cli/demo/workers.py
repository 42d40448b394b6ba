"""A small project with a bug, and the scripts that stand in for a model's work on it.

Like a real worker, each has only its prompt and the files to go by, and remembers nothing.
"""

from __future__ import annotations

import json
import re
import shlex
import sys
from typing import Callable

from maestroctl.frontends.cli.demo.scratch import Repository
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json

BUG = "Splitting a bill of 1000 cents among 7 people loses 6 cents."
# No bytecode: Python would take it for current after an edit of the same size within the same second.
_PYTHON = (sys.executable, "-B")
TEST_COMMAND = shlex.join([*_PYTHON, "-m", "unittest"])

_SPLIT = '''\
def split(cents, people):
    """What each person pays."""
'''
_ROUNDS_DOWN = """\
    return [cents // people] * people
"""
_LAST_PAYS = """\
    share, rest = divmod(cents, people)
    return [share] * (people - 1) + [share + rest]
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
        self.assertEqual(sum(split(1000, 7)), 1000)
"""
PROJECT = {"bill.py": _SPLIT + _ROUNDS_DOWN, "test_bill.py": _TESTS}


def reproduce(repository: Repository, prompt: str) -> dict[str, Json]:
    repository.write("test_bill.py", _TESTS + _NEW_TEST)
    return {"test": "test_no_cent_is_lost", "cause": "Every share is rounded down."}


def fix(repository: Repository, prompt: str) -> dict[str, Json]:
    if "- review findings: none\n" in prompt:
        repository.write("bill.py", _SPLIT + _LAST_PAYS)
        return {"summary": "The last person pays the spare cents."}
    repository.write("bill.py", _SPLIT + _SPREADS)
    return {"summary": "Spare cents are spread, one to a person."}


def revise(repository: Repository, prompt: str) -> dict[str, Json]:
    typed = re.findall(r"^They answered:\n`+\n(.*)", prompt, re.MULTILINE)[0]
    repository.append("bill.py", f"# TODO: {printable(typed)}\n")
    return {"summary": "Spare cents are spread. Your request is left as a TODO."}


def review(repository: Repository, prompt: str) -> dict[str, Json]:
    shares = json.loads(repository.output_of(*_PYTHON, "-E", "-c", "import bill; print(bill.split(1000, 7))"))
    if max(shares) - min(shares) > 1:
        return {"blocking": True, "findings": f"One pays {max(shares)}, the rest {min(shares)}. Spread the cents."}
    return {"blocking": False, "findings": ""}


BY_STEP: dict[str, Callable[[Repository, str], dict[str, Json]]] = {
    "reproduce": reproduce,
    "fix": fix,
    "revise": revise,
    "review": review,
}
