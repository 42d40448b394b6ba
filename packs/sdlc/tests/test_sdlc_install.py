"""The pack in an installed project."""

import json
import re


def test_a_clash_holds_back_only_the_name_and_its_callers(repo):
    repo.write(".maestro/workflows/qa.yml", "nodes: [{id: a, instruction: Mine.}]")
    report = repo.call("install", "claude-code", "--json")
    there = {file.name for file in repo.root.glob(".maestro/workflows/*")}
    assert not there & {"qa.yaml", "qa.test.yaml", "sdlc-main.yaml", "sdlc-main.test.yaml"}
    assert there >= {"design.yaml", "design.test.yaml", "fix.yaml"} and "sdlc-main.yaml" in json.dumps(report["notes"])
    assert (repo.root / ".claude/skills/sdlc-qa").is_dir() and report["workflows"]["errors"] == 0


def test_the_commands_of_maestro_init_work_and_can_be_repeated(repo):
    repo.write("go.mod", "module m\n")
    repo.write("maestro.config.yaml", "repos:\n  app:\n    commands:\n      build: 'true'\n      test: 'true'\n")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message", "Start")
    assert "sdlc" in repo.call("install", "claude-code", "--json")["packs"]
    skill = (repo.root / ".claude/skills/maestro-init/SKILL.md").read_text(encoding="utf-8")
    assert "disable-model-invocation: true" in skill
    commands = re.findall("`M (.*?)`", skill.replace("STACKS", "go").replace("NAME", "app"))
    commands += [command.replace(" --dry-run", "") for command in commands if " --dry-run" in command]
    commands.sort(key=lambda command: command.startswith("init"))
    repo.git("add", ".")
    installed = repo.git("write-tree").strip()
    states = []
    for _ in range(2):
        for command in commands:
            outcome = repo.shell(f"python3 .maestro/engine/maestroctl.py {command}")
            assert outcome.code == 0, outcome
        repo.git("add", ".", ":!.maestro/runs")
        states.append((repo.git("write-tree"), outcome.json["created"]))
    assert repo.git("diff", "--cached", "--name-only", "--diff-filter=a", installed).split() == ["maestro.config.yaml"]
    assert states[0][0] == states[1][0] and [created for _, created in states] == [True, False]
    assert repo.call("install", "claude-code", "--json")["stacks"] == ["go"] and repo.call("doctor", "--json")["ok"]


def test_the_pack_and_its_workflows_are_completed(repo):
    for line, word in (("install --pack sd", "sdlc"), ("graph sdlc", "sdlc-main"), ("sdlc adopt", "adopt-maps")):
        _, *rows = repo.raw("completion", "fish", "--line", f"maestroctl {line}").stdout.splitlines()
        assert [row.split("\t")[0] for row in rows] == [word]
