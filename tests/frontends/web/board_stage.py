"""Runs for the board to show."""

import json
import urllib.error
import urllib.request

FLOW = """
    inputs: {bug: {default: It crashes}}
    nodes:
      - {id: fix, label: "Fix: ${inputs.bug}", instruction: Fix it., outputs: [summary], artifact: fix.md, next: test}
      - id: test
        type: script
        run: [sh, -c, "echo testing; printf '\\\\033[31mslow\\\\033[0m' >&2"]
        next: approve
      - id: approve
        type: gate
        prompt: Is "${steps.fix.outputs.summary}" right?
        options: [{id: again, to: fix, input: why}, {id: ship, to: each, approves: fix.md}, {id: rush, to: each}]
      - id: each
        type: parallel
        for_each: [{id: api}, {id: web, depends_on: [api]}]
        steps: [{id: deliver, type: subworkflow, workflow: deliver.yaml}]
    outputs: {summary: "${steps.fix.outputs.summary}"}
"""
DELIVER = """
    nodes:
      - {id: push, instruction: Push., next: announce}
      - {id: announce, instruction: Announce.}
"""


def begin(repo):
    repo.write("deliver.yaml", DELIVER)
    repo.start(FLOW)


def fix(repo, summary="Mended", page=None):
    """Leaves the run at its gate, two events on."""
    repo.write("fix.md", page or f"# {summary}\n")
    repo.complete("fix", "--exec", "--telemetry", '{"cost_usd": 0.25, "input_tokens": 1000}', summary=summary)


def to_the_branches(repo):
    """Seven events, with one return to `fix`."""
    begin(repo)
    fix(repo, "First")
    repo.choose("approve", "again", "Too hasty")
    fix(repo, "Second")
    repo.choose("approve", "ship")


def ask(server, call, **given):
    """The answer, or the error."""
    headers = {"X-Maestro-Token": server.token}
    request = urllib.request.Request(f"http://{server.hosts[0]}/api/{call}", json.dumps(given).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        assert refusal.code < 500, refusal.read()
        return json.load(refusal)["error"]


def visit(page, server, place):
    script = f"if (location.host === '{server.hosts[0]}') localStorage['maestro.token'] ??= '{server.token}'"
    page.add_init_script(script)
    page.goto(f"http://{server.hosts[0]}/#/{place}")
