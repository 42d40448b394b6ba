"""A reply that cannot be written costs no work, and the call says that the work is done."""

import os
import sys

import pytest

from mishaps import call, some


def closed():
    os.close(1)
    sys.stdout = None  # as Python starts without one


def broken_pipe():
    reader, writer = os.pipe()
    os.dup2(writer, 1)
    os.close(reader)


def full():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_reply_with_nowhere_to_go(trial, record_property):
    mishaps = some([closed, broken_pipe, full], 1, trial.name)
    for mishap in mishaps:
        trial.rewind()
        outcome = call(trial.repo, trial.args, mishap)
        if mishap is broken_pipe:  # its reader wanted no more
            assert outcome.code == 0, outcome
        else:
            assert outcome.code == 3 and "stdout" in outcome.stderr and "was carried out" in outcome.stderr, outcome
        trial.check(outcome._replace(code=0))
    record_property("calls with no stdout", len(mishaps))
