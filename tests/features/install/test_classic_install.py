"""Over a classic install, and wherever else the user has a pipeline of one of our names."""

import pytest
from scene import MANIFEST, flow, notes

REPLACED = {
    ".maestro/engine/maestroctl.py": "import state\n",
    ".maestro/engine/stop_hook.py": "classic hook\n",
    MANIFEST: '{"version": 1, "workflows": {"design.yaml": "abc"}}\n',
    "maestro": "classic wrapper\n",
    ".claude/skills/maestro/SKILL.md": "classic lead\n",
    ".claude/skills/maestro/reference.md": "more of it\n",
    ".cursor/skills/maestro/SKILL.md": "classic lead\n",
    ".cursor/commands/maestro.md": "a shim\n",
}
CLASHING = {
    ".maestro/workflows/design.yaml": flow("theirs"),
    ".maestro/workflows/design.test.yaml": "workflow: design.yaml\n# theirs\n",
    ".maestro/workflows/main.yaml": flow(calls=".maestro/workflows/design.yaml"),
    ".maestro/workflows/nightly.yml": flow(calls="main"),
    ".claude/agents/reviewer.md": "classic reviewer\n",
}
STAYING = {
    ".maestro/engine/state.py": "a script that their workflows call\n",
    ".maestro/workflows/qa.yaml": flow("theirs"),
    ".maestro/workflows/odd.yaml": "nodes: [\n",
    ".maestro/runs/old/state.yaml": "version: 1\nslug: old\n",
    ".claude/skills/other/SKILL.md": "classic skill\n",
}


@pytest.fixture
def classic(checkout):
    for path, text in {**REPLACED, **CLASHING, **STAYING}.items():
        checkout.write(path, text)
    return checkout


def has(project, files, under=""):
    return {path: project.read(f"{under}{path}") for path in files} == files


def test_what_is_replaced_is_backed_up_and_the_rest_stays(classic):
    report = classic.install("claude-code")
    assert report["classic"] and has(classic, REPLACED, f"{report['backup']}/")
    assert has(classic, {**CLASHING, **STAYING})
    assert not any(classic.read(path) == text for path, text in REPLACED.items())
    assert classic.names(".claude/skills/maestro") == ["SKILL.md"] and classic.read(".maestro/workflows/fix.yaml")
    assert classic.install()["changes"] == []


def test_each_host_that_had_the_classic_lead_gets_ours(classic):
    assert classic.install("claude-code")["hosts"] == ["claude-code", "cursor"]
    assert classic.names(".cursor") == ["agents"] and classic.read(".agents/skills/maestro/SKILL.md")


@pytest.mark.parametrize("at_once", [True, False])
def test_theirs_win_and_nothing_of_the_pack_is_installed(classic, at_once):
    at_once or classic.install()
    said = notes(classic.install("--pack", "sdlc"))
    assert "design.test.yaml are from the classic install, so the pack `sdlc` is not installed" in said
    assert "--replace-classic" in said and has(classic, CLASHING)
    assert not {"ship.yaml", "planning", "planner.md"} & {path.name for path in classic.root.glob(".[acm]*/*/*")}


@pytest.mark.parametrize("at_once", [True, False])
def test_replace_classic_moves_the_whole_pipeline(classic, at_once):
    at_once or classic.install("--pack", "sdlc")
    report = classic.install("--pack", "sdlc", "--replace-classic")
    assert has(classic, CLASHING, f"{report['backup']}/") and has(classic, STAYING)
    ours = ["design.test.yaml", "design.yaml", "fix.test.yaml", "fix.yaml", "odd.yaml", "qa.yaml", "ship.yaml"]
    assert classic.names(".maestro/workflows") == ours
    assert not any(classic.read(path) == text for path, text in CLASHING.items())
    assert classic.install("--replace-classic")["changes"] == []


def test_replace_classic_spares_what_the_user_wrote_afterwards(classic):
    classic.install()
    classic.write(".maestro/workflows/patch.yaml", flow("mine"))
    assert "patch.yaml is your own" in notes(classic.install("--pack", "hotfix", "--replace-classic"))
    assert classic.read(".maestro/workflows/patch.yaml") == flow("mine")


def test_a_classic_skill_of_a_packs_name_keeps_the_pack_out(checkout):
    checkout.write(".maestro/engine/maestroctl.py", "")
    checkout.write(".claude/skills/planning/SKILL.md", "theirs")
    assert "`sdlc` is not installed" in notes(checkout.install("--pack", "sdlc"))
    assert checkout.read(".maestro/workflows/design.yaml") is None


def test_a_dry_run_and_an_uninstall_leave_a_classic_install_alone(classic):
    before = classic.files()
    assert {"maestro", MANIFEST} < set(classic.install("--dry-run")["backed_up"])
    classic.uninstall(code=3)
    assert classic.files() == before


def test_uninstall_leaves_what_was_theirs(classic):
    backup = classic.install("--pack", "sdlc")["backup"]
    classic.uninstall()
    assert has(classic, {**CLASHING, **STAYING}) and has(classic, REPLACED, f"{backup}/")


@pytest.mark.parametrize("name", ["fix.yaml", "fix.yml"])
def test_a_workflow_and_those_that_call_it_give_way_together(checkout, name):
    checkout.write(f".maestro/workflows/{name}", flow("mine"))
    said = notes(checkout.install("codex", "--pack", "hotfix"))
    assert "our fix.yaml is not installed" in said and "our patch.yaml is not installed" in said
    assert checkout.names(".maestro/workflows") == [name] and checkout.read(".agents/skills/maestro/SKILL.md")


def test_a_caller_stays_at_its_old_version_if_the_new_one_clashes(checkout):
    checkout.install("codex", "--pack", "sdlc")
    checkout.write(".maestro/workflows/plan.yaml", flow("mine"))
    before = {name: checkout.read(f".maestro/workflows/{name}") for name in ("ship.yaml", "design.yaml", "plan.yaml")}
    checkout.ship("packs/sdlc/workflows/design.yaml", None)
    checkout.ship("packs/sdlc/workflows/design.test.yaml", None)
    checkout.ship("packs/sdlc/workflows/plan.yaml", flow())
    checkout.ship("packs/sdlc/workflows/ship.yaml", flow(calls="plan"))
    assert "ship.yaml are not updated" in notes(checkout.install())
    assert has(checkout, before, ".maestro/workflows/")
    (checkout.root / ".maestro/workflows/plan.yaml").unlink()
    assert checkout.install()["notes"] == []
    assert checkout.names(".maestro/workflows") == ["fix.test.yaml", "fix.yaml", "plan.yaml", "ship.yaml"]


def test_a_shipped_workflow_that_is_not_installed_still_calls_its_own_children(scene):
    scene.write(".maestro/workflows/design.yaml", flow("theirs"))
    assert scene.call("init", "--slug", "s", "--workflow", "ship")["skill"] == "planning"
