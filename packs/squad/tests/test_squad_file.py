"""`maestro.yaml`: how it is read, the workflow that it gives, and how `squad init` writes it."""

import json
import re
from pathlib import Path

import pytest
from wishlist import FILE, UNASKED

from squad import launch, workflow
from squad.model import ROLES

PACK = Path(__file__).parents[1]

MANUAL = re.findall(r"(?s)```yaml\n(.*?)```", (PACK / "docs/squad.md").read_text(encoding="utf-8"))[0]
AS_PEOPLE_WRITE_IT = """\
version: 2
name: shop
description: >
  A web shop.
tools: claude
agents:
  architect:
  api: {role: backend-engineer, description: Go and Postgres, model: large}
  web: frontend-engineer
  code-reviewer: {}
  qa-engineer: {phase: quality}
workflow:
  build:
    parallel: no
    modules:
      - {name: Cart API, agent: api, depends_on: architect}
      - {name: Orders, agent: api, depends_on: [Cart API]}
      - {name: web, depends_on: [api], description: The pages}
      - {name: docs}
  quality: {commands: make test, max_retries: 0}
"""


def show(repo, text):
    repo.write("maestro.yaml", text)
    return repo.raw("squad", "show")


def test_the_file_as_people_write_it(repo):
    shown = show(repo, AS_PEOPLE_WRITE_IT)
    assert [line.split(" is ignored")[0] for line in shown.stderr.splitlines()] == [
        "maestro.yaml:1:1: warning: the key `version`",
        "maestro.yaml:8:63: warning: the key `model`",
    ]
    settings = workflow.settings_in(shown.stdout)
    assert settings["tasks"] == [
        {"id": "cart-api", "owner": "api"},
        {"id": "orders", "owner": "api", "depends_on": ["cart-api"]},
        {"id": "web", "owner": "web", "what": "The pages", "depends_on": ["cart-api", "orders"]},
        {"id": "docs"},
    ]
    assert [judge["id"] for judge in settings["judges"]] == ["qa-engineer", "code-reviewer"]
    wanted = {"project": "shop: A web shop.", "tools": ["claude-code"], "builders-at-once": 1, "on-failure": "stuck"}
    assert wanted.items() <= settings.items() and settings["commands"] == [{"id": "make-test", "command": "make test"}]
    assert show(repo, b"\xef\xbb\xbf" + AS_PEOPLE_WRITE_IT.replace("\n", "\r\n").encode()) == shown


def test_the_manuals_example_has_no_finding(repo):
    assert show(repo, MANUAL)[::2] == (0, "")


def test_a_tool_that_has_no_host_is_left_out_beside_one_that_has(repo):
    shown = show(repo, "tools: [amp, opencode]\nagents: {api: {role: backend-engineer}}\n")
    assert "1:9: warning: the tool `amp` has no host here" in shown.stderr
    assert shown.code == 0 and workflow.settings_in(shown.stdout)["tools"] == ["opencode"]


def test_every_fault_is_reported_at_once_and_nothing_starts(repo):
    text = """
        tools: [opencod]
        agents:
          architect: {phase: discovry}
          api: {role: backend-enginer}
          web: {role: frontend-engineer}
          ops: {role: devops-sre}
          critic: {role: code-reviewer, phase: build}
          helper: {role: general}
          scout: {role: general, phase: discovery}
        workflow:
          build:
            tasks:
              - {agent: wbe}
              - {agent: web, depends_on: [ops]}
              - {agent: ops, depends_on: [web, wep]}
              - {agent: scout}
              - {name: a}
              - {name: a}
              - {depends_on: []}
          quality_gate: {commands: [make || true], max_retrys: 2, max_retries: many, on_failure: retry}
          quality: {commands: [make || true]}
    """
    repo.write("maestro.yaml", text)
    outcome = repo.raw("squad", "run", "Add a wishlist", "--command", "cat")
    assert outcome.code == 1 and [line.partition("maestro.yaml:")[2] for line in outcome.stderr.splitlines()[:-1]] == [
        "1:9: error: an item of `tools` cannot be `opencod`; did you mean `opencode`? [type]",
        "3:22: error: `phase` cannot be `discovry`; did you mean `discovery`? [type]",
        "4:15: error: there is no role `backend-enginer`; did you mean `backend-engineer`? [unknown-role]",
        "7:18: error: `critic` cannot build: the role `code-reviewer` may not write [read-only]",
        "8:3: error: `helper` needs a `phase`: discovery, build, quality [missing-key]",
        "13:17: error: `agents` has no `wbe`; did you mean `web`? [unknown-agent]",
        "14:22: error: `depends_on` has a cycle: `web`, `ops` wait for each other [cycle]",
        "15:40: error: no task has the name or the agent `wep`; did you mean `web`? [unknown-task]",
        "16:17: error: `scout` has `phase: discovery`, so it cannot build [not-a-builder]",
        "18:16: error: two tasks have the name `a` [duplicate-id]",
        "19:9: error: this task needs an `agent` or a `name` [missing-key]",
        "20:44: warning: the key `max_retrys` is ignored here; did you mean `max_retries`? [unknown-key]",
        "20:72: error: `max_retries` must be a whole number, not `many` [type]",
        "20:90: error: `on_failure` cannot be `retry`; expected one of: fix_and_retry, ask [type]",
        "21:3: error: `quality` is `quality_gate`; keep one [duplicate-key]",
        "21:24: warning: this command cannot fail, so it checks nothing [cannot-fail]",
    ]
    assert not (repo.root / ".maestro/local/runs").exists()


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("", "1:1: error: maestro.yaml must be a mapping, not empty"),
        ("agents: [", "error: "),
        ("name: café".encode("latin-1"), "1:1: error: the file is not UTF-8"),
        ("name: x", "1:1: error: this squad needs `agents`"),
        ("agents: 3\nworkflow: {build: {tasks: [a]}}", "1:9: error: `agents` must be a list of names or a mapping"),
        ("agents: [architect]", "1:1: error: no agent has `phase: build`"),
        ("agents: {Big Name: devops-sre}", "1:10: error: a name in `agents` must be up to 60 lower-case"),
        ("agents: {a: ../x}", "1:13: error: the role of `a` must be up to 128 letters"),
        ("agents: [devops-sre]\nworkflow: [build]", "2:11: error: `workflow` must be a mapping"),
        ("agents: [devops-sre]\nworkflow: {build: {tasks: [{name: a, depends_on: a}]}}", "`a` waits for itself"),
        ("agents: [devops-sre]\nworkflow: {build: {tasks: [" + "devops-sre," * 51 + "]}}", "at most 50 tasks"),
    ],
)
def test_a_bad_file(repo, text, finding):
    shown = show(repo, text)
    assert shown.code == 1 and finding in shown.stderr and "has 1 error" in shown.stderr


def test_a_missing_file(repo):
    assert "squad init" in repo.call("squad", "start", "Add a wishlist", code=3)["error"]["hint"]


def test_a_role_of_the_projects_own(repo):
    repo.write(".claude/agents/dba.md", "---\ntools: Read, Grep\n---\nYou know databases.")
    shown = show(repo, "agents: {devops-sre: , dba: {phase: quality}}")
    assert workflow.settings_in(shown.stdout)["judges"] == [{"id": "dba", "role": "dba"}]
    assert "only agents will judge the work [no-commands]" in shown.stderr


@pytest.mark.parametrize(
    "text", [FILE, UNASKED, MANUAL, AS_PEOPLE_WRITE_IT, "agents: [devops-sre]", FILE.replace(": 3", ": 100")]
)
def test_the_workflow_is_clean_and_the_schema_agrees(repo, text):
    repo.write("w.yaml", show(repo, text).stdout)
    assert repo.raw("validate", "--strict", "w.yaml").stderr == ""
    schema = json.loads((PACK / "schemas/squad.schema.json").read_text(encoding="utf-8"))
    checker = pytest.importorskip("jsonschema").Draft202012Validator(schema)
    errors = list(checker.iter_errors(pytest.importorskip("yaml").safe_load(text)))
    assert len(errors) == repo.raw("squad", "show").stderr.count("[unknown-key]")


def test_scenarios_take_every_route(repo):
    repo.write("squad.yaml", show(repo, FILE).stdout)
    repo.write("squad.test.yaml", Path(__file__).with_name("routes.test.yaml").read_bytes())
    outcome = repo.raw("test", "--require-coverage", "squad.test.yaml")
    assert outcome.code == 0, outcome.stdout


def test_the_runtime_is_that_of_the_first_tool_on_path(repo, monkeypatch):
    repo.write("bin/opencode", "")
    (repo.root / "bin/opencode").chmod(0o755)
    monkeypatch.setenv("PATH", str(repo.root / "bin"))
    choices = (["cursor", "codex", "opencode"], ["claude-code", "codex"], ["cursor"])
    assert [launch.usual_runtime(tools) for tools in choices] == ["opencode", "claude", None]


def test_init_writes_the_file_and_the_roles_and_keeps_edits(repo):
    repo.write("go.mod", "module shop\n")
    repo.write("main.go", "package main\n")
    commands = "{build: 'true', lint: 'vet \"${X}\": a # b', typecheck: echo none, e2e: drive}"
    repo.write("maestro.config.yaml", f"repos: {{shop: {{commands: {commands}}}}}")
    first = repo.call("squad", "init", "opencode", "--json")
    assert first["written"] and first["tools"] == ["opencode"] and first["agents"] == ROLES
    assert first["commands"] == ['vet "${X}": a # b', "go test ./..."]
    assert repo.shell("./maestro squad show").stderr == ""
    writes = {role["name"]: role["writes"] for role in repo.call("roles")["roles"]}
    assert {role for role in (*ROLES, "squad-orchestrator") if writes[role]} == {
        *(role for role, phase in ROLES.items() if phase == "build"),
        "qa-engineer",
    }

    edited = FILE.replace("[opencode]", "[opencode, codex]")
    repo.write("maestro.yaml", edited)
    repo.write(".opencode/agents/architect.md", "Mine.")
    assert "Kept your maestro.yaml, for opencode, codex" in repo.raw("squad", "init").stdout
    assert (repo.root / "maestro.yaml").read_text() == edited
    assert (repo.root / ".opencode/agents/architect.md").read_text() == "Mine."
    assert 'sandbox_mode = "read-only"' in (repo.root / ".codex/agents/architect.toml").read_text()
    assert all((repo.root / f".opencode/agents/{role}.md").exists() for role in ROLES)


@pytest.mark.parametrize(("file", "code"), [("maestro.yaml", 1), (".maestro/engine/old.py", 3)])
def test_init_changes_nothing_beside_a_bad_file_or_the_classic_engine(repo, file, code):
    repo.write(file, "agents: 3")
    before = sorted(repo.root.rglob("*"))
    repo.call("squad", "init", "opencode", code=code)
    assert sorted(repo.root.rglob("*")) == before
