"""The project that each fixture holds: what is kept of it, and how its runs are answered."""

import json

from harness import workers

STOCK = [".maestro/workflows/merge.yaml", ".claude/settings.json", ".mcp.json", ".codex/config.toml"]
KEPT = [".maestro/runs/**/*", ".maestro/memory/**/*", ".maestro/workflow-manifest.json", "maestro.config.yaml"]
KEPT += [".maestro/workflows/ship.yaml", ".maestro/workflows/part.yaml", *STOCK]
_STATUS = ["status", "cursors", "steps", "gates", "notes"]
LOOKS = {  # calls, and the fields of their replies that must stay as they were
    "status --slug finished --json": _STATUS,
    "status --slug midway --json": _STATUS,
    "memory list": ["threshold", "lessons", "incoming"],
}
AWKWARD = {"texts": ["yes", "1.10", "", "é😀\u2028", "two\nlines"], "numbers": [1e-7, -3, 10**20], "none": None}


def _on(repo, slug):
    return lambda verb, *args: repo.call(verb, "--slug", slug, *args)


def _complete(call, step, *flags, **outputs):
    return call("complete", "--step", step, "--exec", "--outputs", json.dumps(outputs), *flags)


def until_midway(repo, slug):
    """One part is done. The other was sent back by its review, and its worker has failed once since."""
    call = _on(repo, slug)
    call("init", "--workflow", "ship", "--input", "ticket=T-1")
    call("interview-record", "--step", "intake", "--section", "store", "--accept")
    call("interview-record", "--step", "intake", "--section", "scope", "--answer", "Refunds.", "--raise", "Taxes?")
    for text, choice in (("A plan.", ["revise", "--input", "Smaller, please."]), ("A smaller plan.", ["approve"])):
        repo.write(f".maestro/runs/{slug}/plan.md", text + "\n")
        _complete(call, "plan", "--telemetry", '{"input_tokens": 900, "cost_usd": 0.02}', size=3, risky="no", **AWKWARD)
        call("gate-record", "--step", "approval", "--option", *choice)
    call("note", "--text", "Keep the old till working.")
    for part, blocking in (("cart", False), ("till", True)):
        _complete(call, f"build[{part}]/part/code")
        _complete(call, f"build[{part}]/part/review", blocking=blocking, findings="It rounds twice." * blocking)
    call("fail", "--step", "build[till]/part/code", "--reason", "The worker timed out.")


def finish(repo, slug):
    """The last action."""
    call = _on(repo, slug)
    while steps := workers(action := call("init", "--exec")):
        _complete(call, steps[0], blocking=False, findings="")
    return action
