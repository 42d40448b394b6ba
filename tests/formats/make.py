"""Have this release write two projects in its formats, for all later ones to open:  python3 tests/formats/make.py NAME

A folder that it has made is never changed again. A release that changes a format adds one.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent.parent), str(HERE.parent), str(HERE.parent / "support")]

from formats import depot  # noqa: E402
from formats.shop import KEPT, LOOKS, finish, until_midway  # noqa: E402
from formats.stored import keep, lay_down  # noqa: E402
from harness import Repo  # noqa: E402

CONFIG = "shop: {currency: EUR}\nmemory: {promote_threshold: 2}\n"
SHIP = """
    inputs:
      ticket: {required: true}
      parts: {type: list, default: [cart, till]}
    defaults: {max_visits: 4}
    policies: [{step: publish, requires: approval.approve}]
    nodes:
      - id: intake
        type: interview
        sections:
          - {id: store, title: Storage, prompt: Where do carts live?, proposal: PostgreSQL}
          - {id: scope, title: Scope, prompt: What is left out?}
        next: plan
      - id: plan
        instruction: Plan ${inputs.ticket} in ${config.shop.currency}. ${memory.knowledge.api}
        artifact: ${run.dir}/plan.md
        outputs: {size: number, risky: boolean}
        check: {run: [test, -s, "${run.dir}/plan.md"]}
        next: approval
      - id: approval
        type: gate
        prompt: Go on? ${steps.intake.outputs.summary}
        options:
          - {id: approve, to: build, approves: "${run.dir}/plan.md"}
          - {id: revise, to: plan, input: feedback}
      - id: build
        type: parallel
        for_each: ${inputs.parts}
        steps:
          - {id: part, type: subworkflow, workflow: part, inputs: {name: "${item}"}}
        next: docs
      - id: docs
        type: parallel
        branches:
          - {id: guide, steps: [{id: write, instruction: Write the guide.}]}
          - {id: notes, steps: [{id: write, instruction: Write the notes.}]}
        next: publish
      - {id: publish, type: script, run: [echo, '{"tag": "v1"}'], outputs: [tag]}
    outputs: {tag: "${steps.publish.outputs.tag}", size: "${steps.plan.outputs.size}"}
"""
PART = """
    inputs: {name: {required: true}}
    nodes:
      - {id: code, instruction: "Build ${inputs.name}. ${steps.review.outputs.findings:-}", next: review}
      - id: review
        instruction: Review it.
        outputs: [blocking, findings]
        routes: [{when: "${steps.review.outputs.blocking} == true", to: code}, {to: end}]
    outputs: {findings: "${steps.review.outputs.findings}"}
"""


def offer(repo, slug, *lessons):
    rows = [dict(zip(("domain", "key", "text", "authoritative"), lesson)) for lesson in lessons]
    repo.write(f".maestro/memory/incoming/{slug}.json", json.dumps({"slug": slug, "lessons": rows}, indent=2) + "\n")


def learn(repo):
    repo.write(".maestro/memory/knowledge/api.md", "# The API\n\nA person wrote this line.\n")
    offer(repo, "first", ("api", "retry", "Retry on 503."), ("web", "locale", "Prices are in €.", True))
    offer(repo, "second", ("api", "retry", "Retry on 503."), ("api", "empty-cart", "Totals must handle an empty cart."))
    repo.call("memory", "consolidate")
    offer(repo, "third", ("api", "empty-cart", "Totals must handle an empty cart."))


def fill(repo):
    repo.git("init")
    repo.write(".maestro/workflows/ship.yaml", SHIP)  # the project's own, which holds back the shipped one
    repo.call("install", "claude-code", "codex", "--hooks", "--mcp", "--stack", "go", "--json")
    repo.write("maestro.config.yaml", CONFIG)
    repo.write(".maestro/workflows/part.yaml", PART)
    learn(repo)
    for slug in ("finished", "midway"):
        repo.write(".maestro/workflows/ship.yaml", SHIP.replace("Write the guide.", "Write a guide."))
        until_midway(repo, slug)
        repo.write(".maestro/workflows/ship.yaml", SHIP)
        repo.call("rebase", "--slug", slug)
    finish(repo, "finished")


def save_looks(folder, repo, looks, file):
    """What is said of the project as it is kept, which is without its logs."""
    lay_down(folder, repo)
    replies = {line: repo.call(*line.split()) for line in looks}
    seen = {line: {key: reply[key] for key in looks[line]} for line, reply in replies.items()}
    file.write_text(json.dumps(seen, indent=1) + "\n")


def make(folder, scratch):
    folder.mkdir()
    repo = Repo(scratch / "shop")
    fill(repo)
    keep(repo, KEPT, folder / "project")
    save_looks(folder / "project", repo, LOOKS, folder / "seen.json")
    repo = Repo(scratch / "depot")
    depot.fill(repo)
    keep(repo, depot.KEPT, folder / "depot")
    save_looks(folder / "depot", repo, depot.LOOKS, folder / "depot.json")


if __name__ == "__main__":
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "owner", f"GIT_{who}_EMAIL": depot.OWNER})
    with tempfile.TemporaryDirectory() as scratch:
        make(HERE / sys.argv[1], Path(scratch).resolve())
