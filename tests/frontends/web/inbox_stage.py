"""A project in which each kind of need stands, each a minute younger than the one before."""

import json
import os
import time
from unittest import mock

from maestroctl.headless.tasks import journal
from maestroctl.system.project import Project

GATE = "{id: approval, type: gate, prompt: 'Ship it?', options: [{id: go, to: end}, {id: later, pause: true}]}"
WORK = "nodes: [{id: build, instruction: x, retries: 0, next: check}, {id: check, instruction: y}]"
BESIDE = f"""nodes: [{{id: p, type: parallel, branches: [
    {{id: x, steps: [{{id: a, instruction: x}}]}}, {{id: y, steps: [{GATE}]}}]}}]"""
ITEMS = f"""nodes: [{{id: items, type: parallel, steps: [{GATE}],
    for_each: [{{id: one, title: Add a --json flag}}, {{id: two, title: Mend the pager}}]}}]"""
VOTE = "nodes: [{id: release, type: gate, options: [{id: go, to: end, quorum: 2}]}]"
INTERVIEW = """nodes:
  - {id: intake, type: interview, questions_artifact: questions.json, batch_size: %d, next: build}
  - {id: build, instruction: x}
"""
QUESTIONS = [
    {
        "id": "store",
        "title": "Storage",
        "question": "Where do carts live?",
        "why": "It sets the cost.",
        "proposal": "PostgreSQL",
        "alternatives": [{"label": "Redis", "tradeoff": "May lose carts."}],
        "must_resolve": ["how long a cart lasts"],
    },
    {"id": "name", "title": "Name", "question": "What is <b>it</b> called?", "why": "It is in the address."},
    {"id": "tax", "title": "Tax", "question": "Is tax shown?", "why": "The law.", "proposal": "Yes, in each price"},
    {"id": "day", "title": "Launch", "question": "When?", "why": "To plan.", "proposal": "In May"},
]


def start(repo, slug, workflow):
    repo.write(f"{slug}.yaml", workflow)
    repo.call("init", "--slug", slug, "--workflow", f"{slug}.yaml")


def gate(repo, slug):
    start(repo, slug, f"nodes: [{GATE}]")


def interview(repo, slug, batch_size=1):
    repo.write("questions.json", json.dumps({"schema_version": 2, "questions": QUESTIONS}))
    start(repo, slug, INTERVIEW % batch_size)


def paused(repo, slug):
    gate(repo, slug)
    repo.call("gate-record", "--slug", slug, "--step", "approval", "--option", "later")


def recovery(repo, slug):
    start(repo, slug, WORK)
    repo.call("fail", "--slug", slug, "--step", "build", "--reason", "the compiler is missing")


def votes(repo, slug):
    repo.git("init")
    repo.git("config", "user.email", "reviewer@example.com")
    start(repo, slug, VOTE)
    repo.call("gate-record", "--slug", slug, "--step", "release", "--option", "go")


def parked(repo, slug):
    repo.write(f"{slug}.yaml", WORK)
    repo.raw("run", f"{slug}.yaml", "--slug", slug, "--runtime", "command", "--command", "echo {}", "--max-steps", "1")


def halted(repo, slug):
    start(repo, slug, WORK)
    repo.write(f"{slug}.yaml", BESIDE)
    return f"{slug}.yaml"


def damaged(repo, slug):
    start(repo, slug, WORK)
    repo.write(f".maestro/runs/{slug}/state.yaml", "nonsense")
    return f".maestro/runs/{slug}/state.yaml"


def deleted(repo, slug):
    start(repo, slug, WORK)
    (repo.root / f".maestro/runs/{slug}/state.yaml").unlink()
    return f".maestro/runs/{slug}"


def task(repo, _):
    made = journal.Task.create(Project(str(repo.root)))
    asked = {"event": "task:waiting", "text": "May I run `make deploy`?", "options": [{"id": "yes", "label": "Yes"}]}
    with made.locked():
        made.record(journal.status("queued", settings={"agent": "sre"}), journal.log("message", "Why is it slow?"))
        made.record(asked, journal.status("waiting"))


STAGES = {
    "votes": votes,
    "beside": lambda repo, slug: start(repo, slug, BESIDE),
    "task": task,
    "recovery": recovery,
    "items": lambda repo, slug: start(repo, slug, ITEMS),
    "interview": interview,
    "paused": paused,
    "parked": parked,
    "halted": halted,
    "damaged": damaged,
    "deleted": deleted,
    "working": lambda repo, slug: start(repo, slug, WORK),
}


def every_need(repo):
    """A stage returns the file whose time its need goes by, if there is one."""
    real, began = time.gmtime, time.time() - 3600
    for minute, (slug, stage) in enumerate(STAGES.items()):
        moment = began + 60 * minute
        with mock.patch.object(time, "gmtime", lambda seconds=moment: real(seconds)):
            file = stage(repo, slug)
        if file:
            os.utime(repo.root / file, (moment, moment))
