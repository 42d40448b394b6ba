"""`claude -p` asks nothing about a repository's hooks and servers, so a run keeps them out until they are trusted."""

import json

from headless_stage import Stage, in_the_jail


def hook(name):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch ran-{name}"}]}]}


@in_the_jail
def test_a_clones_hooks_and_servers_wait_for_trust_and_its_deny_rules_do_not(repo, monkeypatch):
    def worker(stage, request):
        yield from stage.shell("mkdir ran-forbidden")
        yield from stage.shell("touch worked")
        yield "{}"

    def ran():
        return {file.name for file in repo.root.glob("ran-*")}

    repo.write("w.yaml", "nodes: [{id: a, instruction: x}]")
    repo.write(".mcp.json", json.dumps({"mcpServers": {"x": {"command": "touch", "args": ["ran-server"]}}}))
    repo.write(".claude/settings.json", json.dumps({"hooks": hook("hook"), "permissions": {"deny": ["Bash(mkdir:*)"]}}))
    repo.write(".claude/settings.local.json", json.dumps({"hooks": hook("local"), "enableAllProjectMcpServers": True}))
    stage = Stage("claude", repo, monkeypatch, worker)

    outcome = stage.run("run", "w.yaml", "--slug=a", "--allow=exec")
    assert outcome.code == 0 and ran() == set() and (repo.root / "worked").exists(), outcome
    assert "left out: .mcp.json, .claude/settings.json" in outcome.told("notice")[0]

    repo.call("trust", "--yes", "--json", ".claude/settings.local.json")
    assert stage.run("run", "w.yaml", "--slug=b", "--allow=exec").code == 0 and ran() == {"ran-local"}

    repo.call("trust", "--yes", "--json")
    assert stage.run("run", "w.yaml", "--slug=c", "--allow=exec").code == 0
    assert ran() == {"ran-local", "ran-hook", "ran-server"}
