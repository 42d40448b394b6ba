"""Headless runs whose workers are a shell script."""

import json
import os
import time
from pathlib import Path

PATIENCE = 120
# For workers: block until a file is there.
AWAIT = 'await() { until [ -e "$1" ]; do sleep 0.02; done; }\n'


def flags(repo, workflow, worker):
    repo.write("w.yaml", workflow)
    repo.write("worker.sh", AWAIT + worker)
    return ["run", "w.yaml", "--slug", "s", "--command", 'sh "$MAESTRO_ROOT/worker.sh"']


def drive(repo, workflow, worker, *more, code=0, **options):
    """Its events."""
    outcome = repo.raw(*flags(repo, workflow, worker), "--json", *more, **options)
    assert outcome.code == code, outcome
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def steps(events, kind):
    return [event["step"] for event in events if event.get("event") == kind]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def pids(repo, count):
    """Of the processes that have each written theirs to the file `pids`."""
    file = repo.root / "pids"
    until(lambda: file.exists() and file.read_text().count("\n") >= count)
    return [int(word) for word in file.read_text().split()]


def is_alive(pid):
    try:
        os.kill(pid, 0)
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False
