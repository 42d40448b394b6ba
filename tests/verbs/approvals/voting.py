"""A release that two people must approve, and the means to answer as somebody."""

import os
from unittest import mock

from maestroctl.core.run.events import Chose
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.session import Session, choice

OWNER, SECURITY, LEGAL, INTERN = (f"{role}@example.com" for role in ("owner", "security", "legal", "intern"))


def release(rule=f"approvers: [{OWNER}, {SECURITY}, {LEGAL}], quorum: 2", gate=""):
    return f"""
    nodes:
      - {{id: write, instruction: Write., next: approval}}
      - id: approval
        type: gate
        {gate}
        options:
          - {{id: approve, to: ship, approves: plan.md, {rule}}}
          - {{id: revise, to: write, input: notes}}
          - {{id: later, pause: true}}
          - {{id: reject, to: abort}}
      - {{id: ship, instruction: Ship.}}
    """


def at_the_gate(repo, workflow=None, *flags):
    repo.write("plan.md", "The plan.\n")
    repo.start(workflow or release(), *flags)
    return repo.complete("write")


def in_git(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-q", "-b", "main")
    commit(repo)
    return repo


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Go on")


def vote(repo, who, option="approve", text=None, *flags, **options):
    """Through the lead."""
    return repo.choose("approval", option, text, *flags, GIT_AUTHOR_EMAIL=who, **options)


def refusal(repo, who, option="approve", *flags):
    before = repo.ledger.read_bytes()
    error = vote(repo, who, option, None, *flags, code=4)["error"]
    assert repo.ledger.read_bytes() == before
    return error


def answer(repo, who, via, option="approve", *, key=None, step="approval", **fields):
    """As a front end does that has asked the person itself."""
    session = Session(Context(Project(str(repo.root)), ["maestroctl"], print), OnRun(slug="s"))
    with mock.patch.dict(os.environ, GIT_AUTHOR_EMAIL=who):
        choice.record(session, Chose(step=step, option=option, by="person", **fields), via, key=key and str(key))


def voters(repo):
    return [each["who"] for row in repo.status()["waiting"] for each in row.get("votes", [])]


def shown(repo, verb):
    return repo.raw(verb, "--slug", "s").stdout
