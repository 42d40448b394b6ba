"""`maestroctl` with a real host as its runtime, and a scripted model behind that.

    @in_the_jail
    def test_it(repo, monkeypatch):
        stage = Stage("opencode", repo, monkeypatch, worker)
        outcome = stage.run("run", "fix", "--slug", "s", "--allow", "exec")

`worker(stage, request)` is called with the first request of each conversation. It is a generator, as in `programs`:
it yields tool calls, as `yield from stage.shell("ls")` does, and text, which ends a turn. It is sent what it hears.
"""

import functools
import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

import jail
import pytest
from model_server import ModelServer
from programs import ClaudeCode, Codex, OpenCode

from harness import CHECKOUT

RUNTIMES = {"claude": ClaudeCode, "codex": Codex, "opencode": OpenCode}


def in_the_jail(test):
    """Outside, the test starts a pytest in the jail, which runs it."""

    @functools.wraps(test)
    def from_outside(**_):
        if not all((jail.HOSTS / program).exists() for program in RUNTIMES):
            pytest.skip("needs the hosts from npm, which .ci/run installs")
        if not jail.is_possible():
            pytest.skip("needs Linux namespaces through unshare")
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", name]
        with jail.temporary_folder() as scratch:
            done = jail.run(argv, Path(scratch), cwd=CHECKOUT, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr

    return test if jail.is_inside() else from_outside


class Outcome(NamedTuple):
    code: int
    events: list
    stderr: str

    def of(self, kind):
        return [event for event in self.events if event.get("event") == kind]

    def told(self, kind):
        return [event["text"] for event in self.of("activity") if event["kind"] == kind]


class Stage:
    def __init__(self, runtime, repo, monkeypatch, worker):
        jail.insist_on_being_inside()
        self.runtime, self.repo, self.worker = runtime, repo, worker
        self.conversations = {}  # by the host's id
        self.server = ModelServer(self._think)
        for name in ("HOME", "TMPDIR"):  # Codex may write all of TMPDIR, so the project must lie outside it
            (repo.root.parent / name).mkdir()
            monkeypatch.setenv(name, str(repo.root.parent / name))
        monkeypatch.chdir(repo.root)
        self.program = RUNTIMES[runtime](self.server.url)
        self.shell, self.env = self.program.shell, self.program.env

    def _think(self, request):
        if request.conversation not in self.conversations:
            self.conversations[request.conversation] = self.worker(self, request)
            return next(self.conversations[request.conversation])
        return self.conversations[request.conversation].send("\n".join(request.news))

    def spawn(self, *args):
        return self.repo.spawn(*args, "--runtime", self.runtime, "--json", **self.env)

    def finish(self, driver):
        with driver:
            try:
                stdout, stderr = driver.communicate(timeout=300)
            finally:
                driver.kill()
        assert not self.server.faults, self.server.faults[0]
        return Outcome(driver.returncode, [json.loads(line) for line in stdout.splitlines()], stderr.decode())

    def run(self, *args):
        """A verb that takes `--runtime` and `--json`, to its end."""
        return self.finish(self.spawn(*args))


def other_processes():
    """The names of those that stay. The supervisor ends only when it sees that the engine has."""
    deadline = time.monotonic() + 10
    while (names := _others_now()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return names


def _others_now():
    """The names of those in the jail, but for this one and those that it came from."""
    stats = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat") as file:
                name, _, rest = file.read().rpartition(")")
        except OSError:
            continue
        stats[int(pid)] = name.partition("(")[2], *rest.split()[:2]
    pid = os.getpid()
    while pid:
        pid = int(stats.pop(pid)[2])
    return [name for name, state, _ in stats.values() if state != "Z"]
