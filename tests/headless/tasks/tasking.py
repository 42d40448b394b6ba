"""Tasks as their users see them."""

import json
from contextlib import contextmanager

from headless.driver.driving import AWAIT, is_alive, until
from terminals import Terminal

ECHO = 'echo "got $(tail -n 1)"'
# It starts a daemon, writes down both pids, and waits for the file `go`.
BLOCK = 'said=$(tail -n 1); setsid sleep 1000 >/dev/null 2>&1 & printf "%s\\n" $$ $! >>pids; await go; echo "got $said"'


def agent(repo, script):
    """The flags for an agent that is this shell script."""
    repo.write("agent.sh", AWAIT + script)
    return ["--command", "sh agent.sh"]


def submit(repo, *words, **env):
    return repo.call("task", "submit", *words, **env)["id"]


def view(repo, id):
    return repo.call("task", "view", id)


def at_rest(repo, id, status="completed"):
    task = until(lambda: (task := view(repo, id))["status"] not in ("queued", "running") and task)
    assert task["status"] == status, task
    return task


def pid_of(repo, id):
    return until(lambda: [e["pid"] for e in view(repo, id)["events"] if "pid" in e])[-1]


def texts(task, kind):
    return [event["text"] for event in task["events"] if event.get("kind", event["event"]) == kind]


def events_in(outcome):
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def all_gone(pids):
    return until(lambda: not any(map(is_alive, pids)))


def cancel_all(repo):
    for task in repo.call("task", "list")["tasks"]:
        if task["status"] in ("queued", "running"):
            repo.call("task", "cancel", task["id"])


@contextmanager
def terminal(repo, *words, **options):
    opened = Terminal(repo, *words, **options)
    try:
        yield opened
    finally:
        opened.close()
        cancel_all(repo)
