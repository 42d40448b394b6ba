"""`run --json` into a pipe that nobody reads for the time being."""

import json
import os
import re
import signal
import subprocess
import tracemalloc
from contextlib import closing, contextmanager

import pytest

from harness import MAESTROCTL
from headless.driver.driving import PATIENCE, flags, is_alive, pids, steps, until
from maestroctl.frontends.cli.headless import relay

ITEMS = 45  # each tells of 2,000 characters, so together they overfill a pipe
WORKFLOW = f"""
nodes:
  - {{id: p, type: parallel, for_each: {list(range(ITEMS))}, steps: [{{id: w, instruction: x}}], next: last}}
  - {{id: last, instruction: x, timeout: TIMEOUT, retries: 0, on_fail: abort}}
"""
WORKER = """
if [ "$MAESTRO_STEP" = last ]; then echo $$ >> pids; await go; fi
printf '%02000d' 0 >&2; echo '{"summary": "x"}'
"""


@contextmanager
def unread(repo, timeout, stderr=subprocess.PIPE):
    line = [*MAESTROCTL, *flags(repo, WORKFLOW.replace("TIMEOUT", str(timeout)), WORKER), "--json"]
    with subprocess.Popen(line, cwd=repo.root, stdout=subprocess.PIPE, stderr=stderr, text=True) as driver:
        try:
            yield driver
        finally:
            driver.kill()


def test_the_work_and_its_timeouts_go_on_and_every_event_arrives(repo):
    with unread(repo, timeout=0.3) as driver:
        until(lambda: repo.ledger.exists() and repo.status()["status"] == "failed")
        assert driver.poll() is None
        events = [json.loads(line) for line in driver.communicate(timeout=PATIENCE)[0].splitlines()]
    assert len(set(steps(events, "finished"))) == len(steps(events, "activity")) == ITEMS
    assert "timed out" in events[-2]["reason"] and (events[-1]["event"], driver.returncode) == ("failed", 1)


@pytest.mark.parametrize("stderr", [subprocess.PIPE, subprocess.STDOUT])
def test_a_signal_ends_it_and_the_loss_is_told(repo, stderr):
    with unread(repo, 1000, stderr) as driver:
        [worker] = pids(repo, 1)
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(PATIENCE) == 130 and not is_alive(worker)
        delivered = [json.loads(line) for line in driver.stdout]
        if driver.stderr:
            lost = int(re.search(r"lacks the last (\d+) lines", driver.stderr.read())[1])
            assert len(delivered) + lost == 1 + 3 * ITEMS + 3  # driving; then started, stopped and the error


def test_what_waits_is_not_kept_in_memory():
    lines = [b"%01023d\n" % number for number in range(8 * 1024)]
    reading, writing = os.pipe()
    with open(reading, "rb") as reader, open(writing, "wb"), closing(relay.Relay(writing)) as queue:
        tracemalloc.start()
        for line in lines:
            queue.put(line)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert most < 3 * relay.MAX_IN_MEMORY and [reader.readline() for _ in lines] == lines
