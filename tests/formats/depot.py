"""The second project of each fixture from format 2 on: runs that hold proof, waits and endings, and a locked pack."""

import json

KEPT = [".maestro/runs/**/*", ".maestro/packs/**/*", ".maestro/*lock*", ".maestro/workflows/*", "*.sh", "*.txt"]
SLUGS = ("proved", "voting", "asleep", "cancelled", "forked", "rewound")
LOOKS = {f"status --slug {slug} --json": ["status", "cursors", "steps", "gates"] for slug in SLUGS}
OWNER, SECOND = "owner@example.invalid", "second@example.invalid"
NOTES = "A long line of notes. " * 1000  # kept beside the ledger, for its size

RELEASE = f"""
    budget: {{cost_usd: 5, steps: 20}}
    nodes:
      - {{id: baseline, type: script, run: [sh, tests.sh], tests: {{expect: any}}, next: build}}
      - {{id: build, instruction: Set the price., writes: [price.txt], outputs: [notes], next: test}}
      - id: test
        type: script
        run: [sh, tests.sh]
        binds: tree
        tests: {{passed: has a price, baseline: baseline}}
        next: approval
      - id: approval
        type: gate
        binds: tree
        options:
          - {{id: approve, to: deployed, approvers: [{OWNER}, {SECOND}], quorum: 2}}
          - {{id: reject, to: abort}}
      - {{id: deployed, type: wait, signal: deployed, outputs: [url]}}
    finally:
      - {{id: tidy, type: script, run: ["true"]}}
    outputs: {{url: "${{steps.deployed.outputs.url}}", notes: "${{steps.build.outputs.notes}}"}}
"""
TESTS = """
    echo 1..1
    if [ -s price.txt ]; then echo "ok 1 - has a price"; else echo "not ok 1 - has a price"; exit 1; fi
"""


def vote(repo, slug, who):
    flags = ["--step", "approval", "--option", "approve", "--exec"]
    return repo.call("gate-record", "--slug", slug, *flags, GIT_AUTHOR_EMAIL=who, GIT_COMMITTER_EMAIL=who)


def deploy(repo, slug):
    """The last action."""
    repo.call("signal", "--slug", slug, "--name", "deployed", "--outputs", '{"url": "/shop"}')
    return repo.call("next", "--slug", slug, "--exec")


def commit(repo):
    repo.git("add", "--all")
    repo.git("commit", "--message", "All of it")


def fill(repo):
    repo.git("init")
    repo.call("pack", "new", "notes", "--into", "../notes", "--json")
    repo.call("pack", "add", "../notes", "--yes", "--json")
    repo.write(".maestro/workflows/release.yaml", RELEASE)
    repo.write("tests.sh", TESTS)
    commit(repo)
    for slug in ("proved", "voting", "asleep", "cancelled", "rewound"):
        repo.write("price.txt", "")
        repo.call("init", "--slug", slug, "--workflow", "release", "--exec")
        repo.write("price.txt", "12\n")
        result = ["--outputs", json.dumps({"notes": NOTES}), "--telemetry", '{"cost_usd": 0.25}']
        repo.call("complete", "--slug", slug, "--step", "build", "--exec", *result)
        vote(repo, slug, OWNER)
    for slug in ("proved", "asleep"):
        vote(repo, slug, SECOND)
    deploy(repo, "proved")
    repo.call("cancel", "--slug", "cancelled", "--exec")
    repo.call("reset", "--slug", "rewound", "--step", "baseline")
    repo.call("fork", "--slug", "proved", "--step", "approval", "--as", "forked", "--on-top")
