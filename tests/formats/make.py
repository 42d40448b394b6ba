"""Have this release write a project in its formats, for all later ones to open:  python3 tests/formats/make.py NAME

A folder that it has made is never changed again. A release that changes a format adds one.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent.parent), str(HERE.parent), str(HERE.parent / "support")]

from formats.shop import KEPT, LOOKS, finish, until_midway  # noqa: E402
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


def keep(repo, folder):
    """Each leading dot is spelt out, so that no tool takes the folder for a project."""
    folder.mkdir()
    for file in (file for pattern in KEPT for file in repo.root.glob(pattern) if file.is_file()):
        name = str(file.relative_to(repo.root))
        target = folder / "project" / (f"dot-{name[1:]}" if name[0] == "." else name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
    replies = {line: repo.call(*line.split()) for line in LOOKS}
    seen = {line: {key: reply[key] for key in LOOKS[line]} for line, reply in replies.items()}
    (folder / "seen.json").write_text(json.dumps(seen, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        project = Repo(Path(scratch, "shop").resolve())
        fill(project)
        keep(project, HERE / sys.argv[1])
