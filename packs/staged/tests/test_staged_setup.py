"""What installing the pack changes, and which routes its workers are served with."""

import json

import pytest
from stagehands import PACK

SKILLS = sorted(folder.name for folder in (PACK / "skills").iterdir())
ROUTES = """
    models: {default: small, aliases: {small: small-1, large: large-1}}
    staged:
      routes:
        implementer: {effort: high}
        reviewer: {model: large, effort: low}
"""


@pytest.mark.parametrize("defaults", ["", "    defaults: {model: other, effort: max}\n"])
def test_the_doctor_probes_the_routes_that_the_engine_serves(stage, repo, tmp_path, defaults):
    def routes(actions):
        return {(action["agent_type"], action["model"], action["effort"]) for action in actions}

    repo.write("maestro.config.yaml", ROUTES + defaults)
    repo.git("add", ".")
    repo.git("commit", "--message", "Route")
    assert stage.to_the_work()["action"] == "done"
    served = routes(action for action in stage.served if action["action"] == "run_agent")
    assert served == {
        ("coordinator", "small-1", None),
        ("implementer", "small-1", "high"),
        ("reviewer", "large-1", "low"),
    }
    in_codex = {"CODEX_THREAD_ID": "lead", "CODEX_VERSION": "1.2.3", "CODEX_HOME": str(tmp_path)}
    assert routes(repo.call("doctor", "--routes", "--probe", code=1, **in_codex)["probes"]) == served
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("host", ["claude-code", "codex", "cursor", "opencode"])
def test_the_pack_adds_only_its_own_files_and_no_hook_run_or_marker(repo, tmp_path, monkeypatch, host):
    def files():
        return {str(path.relative_to(repo.root)) for path in repo.root.rglob("*") if path.is_file()}

    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    repo.git("init")
    repo.call("install", host, "--json")
    repo.git("add", ".")
    repo.git("commit", "--message", "Install")
    before = files()
    repo.call("install", "--pack=staged", "--json")
    rows = repo.git("status", "--porcelain", "--untracked-files=all").splitlines()
    added, changed = ({row[3:] for row in rows if row.startswith(mark)} for mark in ("??", " M"))

    assert files() - before == added and len(added | changed) == len(rows)
    assert [name for name in added if "staged" not in name and "/agents/coordinator." not in name] == []
    assert changed == {".maestro/workflow-manifest.json", *["opencode.json"] * (host == "opencode")}
    assert not {".codex/hooks.json", ".cursor/hooks.json", "AGENTS.md", "CLAUDE.md"} & files()
    assert repo.call("runs")["runs"] == [] and not (tmp_path / "home").exists()

    skills = sorted(repo.root / name for name in added if name.endswith("/SKILL.md"))
    assert sorted(file.parent.name for file in skills) == SKILLS and len(SKILLS) == 7
    assert all("disable-model-invocation: true" in file.read_text() for file in skills)
    if host == "opencode":
        denied = json.loads((repo.root / "opencode.json").read_text())["permission"]["skill"]
        assert {denied[name] for name in SKILLS} == {"deny"}
