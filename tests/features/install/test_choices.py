"""Hosts, packs and stacks: what each lays down, and how a choice is remembered and undone."""

import json

import pytest
from scene import flow, notes, role

from harness import shipped
from maestroctl.features.install import catalog, hosts
from maestroctl.syntax import yaml
from maestroctl.verbs import setup
from oracles import read_toml

CORE = ["fix.test.yaml", "fix.yaml"]
SDLC = ["design.test.yaml", "design.yaml", *CORE, "ship.yaml"]


def head(text):
    return yaml.load(text.split("---\n")[1])


def test_the_verbs_offer_every_host():
    assert setup.Install.FIELDS["hosts"].shape.item.words == tuple(hosts.HOSTS)


def test_only_the_core_and_the_projects_stacks_are_installed_unasked(scene):
    scene.write(".maestro/workflows/mine.yaml", flow(skill="go"))
    scene.install("claude-code")
    assert scene.names(".") == [".claude", ".git", ".gitattributes", ".maestro", "maestro"]
    assert scene.names(".maestro") == [
        "docs",
        "engine",
        "knowledge.dot",
        "schemas",
        "ui",
        "workflow-manifest.json",
        "workflows",
    ]
    assert scene.names(".maestro/workflows") == [*CORE, "mine.yaml"]
    assert (scene.names(".claude"), scene.names(".claude/skills")) == (
        ["agents", "settings.json", "skills"],
        ["go", "maestro"],
    )
    assert scene.names(".claude/agents") == ["general.md", "reviewer.md"]


def test_an_explicit_skill_gets_each_hosts_means_and_no_other_skill_does(scene):
    scene.install("claude-code", "codex", "cursor", "opencode", "--stack", "go")
    for home in (".claude", ".agents"):
        assert head(scene.read(f"{home}/skills/maestro/SKILL.md"))["disable-model-invocation"] is True
        assert scene.read(f"{home}/skills/go/SKILL.md") == (scene.source.root / "skills/go/SKILL.md").read_text()
    policy = yaml.load(scene.read(".agents/skills/maestro/agents/openai.yaml"))
    assert policy == {"policy": {"allow_implicit_invocation": False}} and scene.names(".agents/skills/go") == [
        "SKILL.md"
    ]
    assert json.loads(scene.read("opencode.json"))["permission"] == {"skill": {"maestro": "deny"}}


@pytest.mark.parametrize(
    ("host", "file", "always", "limit"),
    [
        ("claude-code", ".claude/agents/x.md", {"name": "x"}, {"disallowedTools": "Edit, Write, NotebookEdit"}),
        ("codex", ".codex/agents/x.toml", {"name": "x"}, {"sandbox_mode": "read-only"}),
        ("cursor", ".cursor/agents/x.md", {"name": "x"}, {"readonly": True}),
        ("opencode", ".opencode/agents/x.md", {"mode": "subagent"}, {"permission": {"edit": "deny"}}),
    ],
)
@pytest.mark.parametrize("writes", [True, False])
def test_a_role_takes_each_hosts_form(scene, host, file, always, limit, writes):
    prompt = 'Say """this""""" and \'\'\'that\'\'\', with a \\n and é.\\\nEnd."'
    scene.ship("skills/roles/x.md", role("x", prompt, writes))
    scene.install(host)
    text = scene.read(file)
    keys = read_toml(text) if host == "codex" else {**head(text), "developer_instructions": text.split("---\n\n")[1]}
    expected = {"description": 'A role: "quoted".', "developer_instructions": prompt + "\n"}
    expected.update({**always, **({} if writes else limit)})
    if host == "opencode":
        rules = json.loads(scene.read("opencode.json"))["agent"]["general"]["permission"]
        expected["permission"] = {**expected.get("permission", {}), **rules}
    assert keys == expected


def test_opencodes_subagents_are_denied_what_a_pack_keeps_for_a_person(scene):
    flags = {"properties": {name: {"type": "string"} for name in ("mode", "wipe_all", "slug")}}
    command = {"description": "Do.", "run": ["sh"], "parameters": flags}
    commands = {"look": command, "sign": {**command, "person": True}}
    commands["go"] = {**command, "person_flags": ["wipe_all"], "resumes": True}
    scene.write(".maestro/packs/ours/pack.yaml", json.dumps({"name": "ours", "commands": commands}))
    scene.install("opencode")
    denied = head(scene.read(".opencode/agents/reviewer.md"))["permission"]["bash"]
    patterns = [pattern.partition(" ours ")[2] for pattern in denied if " ours " in pattern]
    assert patterns == ["sign *", "go *--wipe-all*", "go *--mode*"]


def test_a_hosts_built_in_role_is_not_replaced(scene):
    scene.install("opencode")
    assert scene.names(".opencode/agents") == ["reviewer.md"]


def test_hosts_are_detected_once_from_programs_and_the_projects_files(scene, programs):
    (programs / "codex").symlink_to(programs / "sh")
    scene.write(".cursor/rules/x.mdc", "")
    report = scene.install()
    assert report["hosts"] == list(report["next"]) == ["codex", "cursor"]
    scene.write("CLAUDE.md", "")
    assert scene.install()["hosts"] == ["codex", "cursor"]


def test_naming_a_host_turns_detection_off(scene):
    scene.write("CLAUDE.md", "")
    assert scene.install("codex")["hosts"] == ["codex"]


def test_with_no_host_the_engine_is_installed_and_the_rest_is_offered(scene):
    assert "`./maestro install claude-code`" in notes(scene.install())
    assert scene.names(".") == [".git", ".gitattributes", ".maestro", "maestro"]


def test_a_choice_is_remembered_and_added_to(scene):
    scene.install("codex", "--pack", "sdlc", "--hooks")
    scene.install("cursor", "--stack", "go", "--mcp")
    report = scene.install()
    chosen = [report[key] for key in ("hosts", "packs", "stacks", "hooks", "mcp", "changes")]
    assert chosen == [["codex", "cursor"], ["sdlc"], ["go"], True, True, []]


@pytest.mark.parametrize(
    ("flags", "skills", "roles"),
    [
        ("--pack sdlc", ["planning"], ["planner"]),
        ("--stack go", ["go"], []),
        ("--pack hotfix,sdlc --stack all", ["go", "planning"], ["go-reviewer", "planner"]),
    ],
)
def test_a_source_needs_both_its_pack_and_its_stack(scene, flags, skills, roles):
    scene.install("claude-code", *flags.split())
    assert scene.names(".claude/skills") == sorted([*skills, "maestro"])
    assert scene.names(".claude/agents") == sorted(f"{name}.md" for name in (*roles, "general", "reviewer"))


def test_a_pack_brings_its_tests_and_its_skills_whole(scene):
    scene.install("claude-code", "--pack", "sdlc")
    assert scene.names(".maestro/workflows") == SDLC
    assert scene.shell(".claude/skills/planning/scripts/count.sh").code == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("install claude", "did you mean `claude-code`"),
        ("install --pack sldc", "did you mean `sdlc`"),
        ("install --stack rust", "The stacks are: go."),
        ("install --pack sdlc,", "no pack"),
    ],
)
def test_an_unknown_name_creates_nothing(scene, line, words):
    outcome = scene.raw(*line.split())
    assert outcome.code == 2 and words in outcome.stderr and scene.names(".") == [".git"]


def test_a_default_pack_reaches_old_installs_but_stays_away_once_uninstalled(scene, monkeypatch):
    scene.install("codex")
    monkeypatch.setattr(catalog.Catalog, "default_packs", ("sdlc",))
    assert scene.install()["packs"] == ["sdlc"]
    scene.uninstall("--pack", "sdlc")
    assert (scene.install()["packs"], scene.names(".maestro/workflows")) == ([], CORE)
    scene.install("--pack", "sdlc")
    assert (scene.install()["packs"], scene.names(".maestro/workflows")) == (["sdlc"], SDLC)


@pytest.mark.parametrize("part", ["cursor", "claude-code", "--pack sdlc", "--stack go", "--hooks", "--mcp"])
def test_uninstalling_a_part_undoes_installing_it(scene, part):
    scene.install("codex", "opencode")
    scene.uninstall("--stack", "all")
    before = scene.files()
    scene.install(*part.split())
    assert scene.files() != before
    scene.ship("workflows/fix.yaml", flow("a newer engine's"))
    scene.uninstall(*part.split())
    manifest = ".maestro/workflow-manifest.json"
    assert {**scene.files(), manifest: ""} == {**before, manifest: ""}


def test_uninstalling_a_part_that_is_not_there_is_refused(scene):
    scene.install("codex")
    assert "The hosts are: codex." in scene.uninstall("cursor", code=2)["error"]["hint"]


def test_an_edit_outlasts_taking_its_pack_out_and_in(scene):
    scene.install("codex", "--pack", "sdlc")
    scene.write(".maestro/workflows/design.yaml", flow("mine"))
    scene.uninstall("--pack", "sdlc")
    assert scene.install("--pack", "sdlc")["edited"] == [".maestro/workflows/design.yaml"]
    assert scene.names(".maestro/workflows") == SDLC


def test_two_hosts_may_share_their_skills_through_a_link(scene):
    scene.write(".agents/skills/mine/SKILL.md", "")
    (scene.root / ".claude").mkdir()
    (scene.root / ".claude/skills").symlink_to("../.agents/skills")
    assert scene.install("claude-code", "codex")["notes"] == []
    scene.uninstall("claude-code")
    assert scene.install()["changes"] == []
    scene.uninstall()
    assert scene.names(".claude/skills") == ["mine"]


def test_a_file_where_a_folder_is_needed_stops_everything(scene):
    scene.write(".codex", "")
    assert ".codex is a file" in scene.install("codex", code=3)["error"]["message"]
    assert scene.names(".") == [".codex", ".git"]


def test_the_home_folder_and_the_source_are_no_projects(scene):
    assert "home folder" in scene.install(code=3, HOME=str(scene.root))["error"]["message"]
    assert "own source" in scene.install("--root", scene.source.root, code=3)["error"]["message"]


def test_it_installs_into_the_repository_that_it_is_run_in(scene):
    scene.write("src/x", "")
    assert scene.install(cwd="src")["root"] == str(scene.root)
    scene.git("init", "nested")
    assert scene.install("--root", scene.root, cwd="nested")["root"] == str(scene.root)
    assert scene.install(cwd="nested")["root"] == str(scene.root / "nested")


def test_what_git_would_leave_out_of_a_clone_is_named(scene):
    scene.write(".gitignore", "*.py\n*.archive\n")
    assert scene.install("claude-code")["notes"] == []
    scene.git("add", ".")
    assert set(scene.git("ls-files").split()) == scene.files().keys()
    scene.write(".gitignore", "x\n.agents/\n")
    assert ".gitignore:2:.agents/" in notes(scene.install("codex"))


def test_people_are_told_what_changed_and_what_to_do_next(scene):
    scene.write(".claude/agents/reviewer.md", "mine")
    assert "Would install" in scene.raw("install", "claude-code", "--dry-run").stdout
    shown = scene.raw("install", "claude-code", "codex", "--hooks").stdout
    for words in ("Installed Maestro", "added    maestro\n", "reviewer.md is your own", "Validated 1 workflow"):
        assert words in shown
    claude, codex = shown.splitlines()[-2:]
    assert claude.endswith("/maestro WHAT YOU WANT") and codex.endswith("/hooks, and type: $maestro WHAT YOU WANT")
    assert "is up to date" in scene.raw("install").stdout
    assert "Would remove part of Maestro" in scene.raw("uninstall", "codex", "--dry-run").stdout
    assert "removed  maestro\n" in scene.raw("uninstall").stdout


def test_the_real_sources_install_whole(repo):
    report = repo.call("install", *hosts.HOSTS, "--pack", "all", "--stack", "all", "--hooks", "--mcp", "--json")
    assert (report["notes"], report["workflows"]["errors"]) == ([], 0)
    for folder, pattern in (("workflows", "*"), ("schemas", "*.schema.json")):
        assert {f.name for f in (repo.root / ".maestro" / folder).iterdir()} == {
            f.name for f in shipped(f"{folder}/{pattern}")
        } - {"task.yaml", "task.test.yaml"}  # which only the engine starts
    assert repo.call("doctor", "--json")["ok"]


def test_from_a_subfolder_it_says_where_it_installs(repo):
    repo.git("init")
    repo.write("apps/web/package.json", "{}")
    said = repo.raw("install", "claude-code", "--dry-run", cwd="apps/web").stdout
    assert f"installs in {repo.root}, and not in apps/web/" in said and "--root ." in said
    assert "and not in" not in repo.raw("install", "claude-code", "--dry-run", "--root", ".", cwd="apps/web").stdout
