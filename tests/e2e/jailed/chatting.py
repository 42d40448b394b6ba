"""Runs through `chat`, and a worker of it with callbacks that a test controls."""

import json
import os
from contextlib import contextmanager
from unittest import mock

from e2e.jailed.chat_server import KEY, ChatServer
from maestroctl.headless.driver.contract import Job, Options, Role
from maestroctl.headless.runtimes.chat import Chat
from maestroctl.system.processes import tree
from maestroctl.system.project import Project

ONE = "nodes: [{id: a, instruction: Do it.}]"
TWO = "nodes: [{id: a, instruction: First., next: b}, {id: b, instruction: Second.}]"
RUN = ["run", "w.yaml", "--slug", "s", "--runtime", "chat", "--json"]


def run(repo, *script, workflow=ONE, flags=(), code=0, trial="OK", **env):
    """The events, and what the model was asked. The whole script must be used."""
    repo.write("w.yaml", workflow)
    with ChatServer(*script, trial=trial) as server:
        outcome = repo.raw(*RUN, *flags, **{**server.env, **env})
    assert outcome.code == code and all(map(callable, server.script)), outcome
    assert KEY not in outcome.stdout + outcome.stderr and files_with_the_key(repo) == []
    return [json.loads(line) for line in outcome.stdout.splitlines()], server.requests


def files_with_the_key(repo):
    return [file for file in repo.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def notices(events):
    return [event["text"] for event in events if event.get("kind") == "notice"]


def failures(events):
    return [event["reason"] for event in events if event.get("event") == "step_failed"]


class Callbacks:
    def __init__(self, *answers):
        self.answers = list(answers)
        self.told, self.asked, self.spent, self.inbox = [], [], [], []

    def tell(self, kind, text):
        self.told.append((kind, text))

    def spend(self, *usage):
        self.spent.append(usage)

    def money_left(self):
        return None

    def ask(self, text, options=()):
        self.asked.append((text, [option.id for option in options]))
        return self.answers.pop(0) if self.answers else None

    def messages(self):
        said, self.inbox = self.inbox, []
        return said


@contextmanager
def worker(repo, *script, callbacks=None, allow=(), writes=True):
    """With its server. Each has the same memory."""
    with ChatServer(*script) as server, mock.patch.dict(os.environ, server.env), tree.supervised() as processes:
        runtime = Chat(Project(str(repo.root)), Options(allow=allow), processes.part())
        memory = str(repo.root.parent / "memory")
        job = Job(
            "s",
            "a",
            Role("r", "", writes),
            None,
            None,
            str(repo.root),
            memory,
            processes.part(),
            callbacks or Callbacks(),
        )
        yield runtime.worker(job), server


def results(repo, *calls, **options):
    """What the model is told of each call."""
    with worker(repo, *calls, "Done.", **options) as (agent, server):
        assert agent.say("Go.") == "Done."
    return server.requests[-1].results[-len(calls) :]
