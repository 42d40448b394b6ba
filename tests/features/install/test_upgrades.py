"""The rules of an upgrade: each for a workflow, a skill and a role, with LF and CRLF, in a path with spaces."""

import json
from typing import NamedTuple

import pytest
from scene import MANIFEST, changes, flow, notes, role, skill


class Stock(NamedTuple):
    source: str
    path: str
    text: object  # from a version's mark

    def release(self, project, version):
        project.ship(self.source, self.text(version))
        return project.install()

    def edit(self, project):
        project.write(self.path, project.read(self.path) + "# mine\n")
        return project.read(self.path)

    @property
    def upstream(self):
        return f"{self.path}.upstream"


KINDS = {
    "workflow": Stock("workflows/fix.yaml", ".maestro/workflows/fix.yaml", flow),
    "skill": Stock("skills/maestro/SKILL.md", ".claude/skills/maestro/SKILL.md", lambda v: skill("maestro", v)),
    "role": Stock("skills/roles/reviewer.md", ".codex/agents/reviewer.toml", lambda v: role("reviewer", v)),
}
each_kind = pytest.mark.parametrize("stock", KINDS.values(), ids=KINDS)


@pytest.fixture
def project(checkout):
    checkout.install("claude-code", "codex", "opencode", "--hooks", "--mcp")
    return checkout


def test_installing_twice_changes_nothing(project):
    project.raw("--version")
    before = {path: path.stat().st_mtime_ns for path in project.root.rglob("*") if path.is_file()}
    project.crlf = False
    report = project.install()
    assert (report["changes"], report["notes"], report["edited"], report["backup"]) == ([], [], [], None)
    assert {path: path.stat().st_mtime_ns for path in project.root.rglob("*") if path.is_file()} == before


@each_kind
def test_a_missing_file_is_added(project, stock):
    text = project.read(stock.path)
    (project.root / stock.path).unlink()
    assert changes(project.install()) == {stock.path: "added"}
    assert project.read(stock.path) == text


@each_kind
def test_a_stock_copy_is_replaced_and_keeps_its_line_ends(project, stock):
    assert changes(stock.release(project, "v2"))[stock.path] == "updated"
    assert "v2" in project.read(stock.path) and project.read(stock.upstream) is None
    assert (b"\r\n" in (project.root / stock.path).read_bytes()) == project.crlf


@each_kind
def test_any_earlier_stock_copy_is_replaced(project, stock):
    first = project.read(stock.path)
    stock.release(project, "v2")
    stock.release(project, "v3")
    project.write(stock.path, first)
    assert changes(project.install()) == {stock.path: "updated"}
    assert "v3" in project.read(stock.path)


@each_kind
def test_a_byte_order_mark_is_no_edit(project, stock):
    project.write(stock.path, b"\xef\xbb\xbf" + project.read(stock.path).encode())
    assert stock.release(project, "v2")["edited"] == []
    assert "v2" in project.read(stock.path)


@each_kind
def test_an_edit_is_kept_with_nothing_beside_it_while_ours_is_the_same(project, stock):
    mine = stock.edit(project)
    report = project.install()
    assert (report["changes"], report["edited"], report["notes"]) == ([], [stock.path], [])
    assert (project.read(stock.path), project.read(stock.upstream)) == (mine, None)


@each_kind
def test_an_edit_is_kept_with_ours_beside_it_once_ours_changes(project, stock):
    mine = stock.edit(project)
    report = stock.release(project, "v2")
    assert project.read(stock.path) == mine and "v2" in project.read(stock.upstream)
    assert f"{stock.path} has your edits" in notes(report)
    assert project.install()["changes"] == []
    assert stock.release(project, "v3")["backed_up"] == []
    assert project.read(stock.path) == mine and "v3" in project.read(stock.upstream)


@each_kind
def test_an_upstream_that_was_deleted_does_not_come_back(project, stock):
    stock.edit(project)
    stock.release(project, "v2")
    (project.root / stock.upstream).unlink()
    report = project.install()
    assert (report["changes"], report["notes"]) == ([], [])


@each_kind
def test_an_upstream_that_was_edited_is_backed_up(project, stock):
    stock.edit(project)
    stock.release(project, "v2")
    project.write(stock.upstream, "half merged")
    report = stock.release(project, "v3")
    assert project.read(f"{report['backup']}/{stock.upstream}") == "half merged"


@each_kind
def test_taking_the_upstream_makes_a_file_stock_again(project, stock):
    stock.edit(project)
    stock.release(project, "v2")
    project.write(stock.path, project.read(stock.upstream))
    assert changes(project.install()) == {stock.upstream: "removed"}
    stock.release(project, "v3")
    assert "v3" in project.read(stock.path)


@each_kind
def test_a_file_of_the_users_own_is_never_touched(checkout, stock):
    checkout.write(stock.path, flow("mine"))
    report = checkout.install("claude-code", "codex")
    assert f"{stock.path.replace('/SKILL.md', '')} is your own" in notes(report)
    stock.release(checkout, "v2")
    checkout.install("--replace-classic")
    checkout.uninstall()
    assert checkout.left() == {stock.path: flow("mine")}


@each_kind
def test_a_stock_file_that_is_no_longer_shipped_is_removed(project, stock):
    project.ship(stock.source, None)
    assert changes(project.install())[stock.path] == "removed"
    assert project.read(stock.path) is None and stock.path not in project.read(MANIFEST)


@each_kind
def test_an_edited_file_that_is_no_longer_shipped_becomes_the_users(project, stock):
    mine = stock.edit(project)
    stock.release(project, "v2")
    project.ship(stock.source, None)
    assert "You edited it, so it stays" in notes(project.install())
    assert (project.read(stock.path), project.read(stock.upstream)) == (mine, None)
    assert project.install()["notes"] == []


@each_kind
def test_a_link_in_a_stock_files_place_is_an_edit(project, stock):
    (project.root / stock.path).rename(project.root / "shared")
    (project.root / stock.path).symlink_to(project.root / "shared")
    stock.release(project, "v2")
    assert (project.root / stock.path).is_symlink() and "v1" in project.read("shared")


@each_kind
def test_a_lost_manifest_costs_no_edit_and_no_upgrade(project, stock):
    mine = stock.edit(project)
    (project.root / MANIFEST).unlink()
    project.ship("docs/workflows.md", "new\n")
    report = stock.release(project, "v2")
    assert (report["hosts"], report["hooks"], report["mcp"]) == (["claude-code", "codex", "opencode"], True, True)
    assert (project.read(stock.path), project.read(".maestro/docs/workflows.md")) == (mine, "new\n")


def test_a_copy_of_ours_made_by_hand_is_adopted(checkout):
    checkout.write(".maestro/workflows/fix.yaml", flow("v1"))
    assert checkout.install("codex")["notes"] == []
    KINDS["workflow"].release(checkout, "v2")
    assert checkout.read(".maestro/workflows/fix.yaml") == flow("v2")


def test_nothing_is_added_to_a_skill_of_the_users(checkout):
    checkout.write(".agents/skills/maestro/SKILL.md", "mine")
    checkout.install("codex", "opencode")
    assert checkout.names(".agents/skills/maestro") == ["SKILL.md"] and "skill" not in checkout.read("opencode.json")


@pytest.mark.parametrize("path", ["maestro", "maestro/flow.yaml"])
def test_the_users_own_maestro_stays_and_commands_do_without_it(checkout, path):
    checkout.write(path, "mine")
    report = checkout.install()
    assert checkout.read(path) == "mine" and "maestro is your own" in notes(report)
    assert "`python3 .maestro/engine/maestroctl.py install claude-code`" in notes(report)


@pytest.mark.parametrize("path", [".maestro/engine/maestroctl.archive", ".maestro/engine/stop_hook.py"])
def test_an_edit_to_the_engine_is_backed_up(project, path):
    project.write(path, "patched")
    report = project.install()
    assert project.files()[path] != "patched" and project.read(f"{report['backup']}/{path}") == "patched"


def test_a_new_engine_leaves_nothing_of_the_old(project):
    project.ship("maestroctl/old.py", "")
    project.install()
    project.ship("maestroctl/old.py", None)
    project.ship("maestroctl/new.py", "")
    assert project.install()["backup"] is None
    assert {name.split("/")[1] for name in project.engine()} == {"__init__.py", "_assets", "new.py"}


def test_a_source_that_was_checked_out_with_crlf_installs_the_same(project):
    for file in (path for path in project.source.root.rglob("*") if path.is_file()):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert project.install()["changes"] == []


def test_workflows_are_validated_and_halted_runs_are_named(project):
    project.write(".maestro/workflows/mine.yaml", flow())
    project.write(".maestro/workflows/broken.yaml", flow(nxet="end"))
    for slug, workflow in (("open", "fix"), ("over", "fix"), ("other", "mine")):
        project.call("init", "--slug", slug, "--workflow", workflow)
    project.call("complete", "--slug", "over", "--step", "a", "--outputs", "{}")
    report = KINDS["workflow"].release(project, "v2")
    assert (report["workflows"], report["rebase"]) == ({"files": 3, "errors": 1, "warnings": 0}, ["open"])
    assert "broken.yaml has errors" in notes(report) and "`./maestro rebase --slug open`" in notes(report)
    project.call("rebase", "--slug", "open")
    assert project.install()["rebase"] == []


def test_a_dry_run_changes_nothing_and_tells_the_truth(project):
    KINDS["role"].edit(project)
    project.ship("skills/roles/reviewer.md", role("reviewer", "v2"))
    project.ship("docs/workflows.md", None)
    before = project.files()
    foretold = project.install("cursor", "--dry-run")
    assert project.files() == before
    report = project.install("cursor")
    assert (foretold["changes"], foretold["notes"]) == (report["changes"], report["notes"])
    after = project.files()
    changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
    assert changed - {MANIFEST} == changes(report).keys()


def test_uninstall_removes_only_what_is_ours(checkout):
    mine = {".claude/agents/mine.md": "a", ".claude/skills/maestro/notes.md": "b", ".maestro/memory/lessons.md": "c"}
    checkout.install("claude-code", "codex", "cursor", "opencode", "--hooks", "--mcp", "--pack", "all")
    checkout.call("init", "--slug", "s", "--workflow", "fix")
    for path, text in mine.items():
        checkout.write(path, text)
    mine[KINDS["role"].path] = KINDS["role"].edit(checkout)
    KINDS["role"].release(checkout, "v2")
    runs = {
        path: text for path, text in checkout.files().items() if path.startswith((".maestro/runs", ".maestro/local"))
    }
    checkout.uninstall()
    assert checkout.left() == {**mine, **runs} and ".maestro/runs/s/state.yaml" in runs


def test_uninstall_leaves_an_untouched_project_as_it_was(project):
    assert project.uninstall("--dry-run")["changes"] == project.uninstall()["changes"]
    assert (project.names("."), project.names(".maestro")) == ([".git", ".maestro"], ["knowledge.dot"])
    assert project.uninstall(code=3)["error"]["code"] == "not_installed"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:200], "line"),
        (lambda text: text.replace('  "hooks"', '<<<<<<< HEAD\n  "hooks"', 1), "merge conflict"),
        (lambda text: "", "not one that this installer wrote"),
        (lambda text: json.dumps({**json.loads(text), "hosts": "codex"}), "`hosts`"),
        (lambda text: json.dumps({**json.loads(text), "settings": [{"file": "x"}]}), "`keys`"),
        (lambda text: json.dumps({**json.loads(text), "files": {"../x": []}}), "no path inside"),
        (lambda text: json.dumps({**json.loads(text), "maestro_manifest": 2}), "newer"),
    ],
)
@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_manifest_that_cannot_be_used_stops_everything(scene, verb, spoil, words):
    scene.install("codex", "--hooks")
    scene.write(MANIFEST, spoil(scene.read(MANIFEST)).encode())
    before = scene.files()
    assert words in scene.call(verb, code=3)["error"]["message"]
    assert scene.files() == before


def test_an_older_engine_does_not_replace_a_newer_unasked(scene):
    scene.install("codex")
    scene.write(MANIFEST, json.dumps({**json.loads(scene.read(MANIFEST)), "version": "999.0.0", "later": 1}))
    assert "--downgrade" in scene.install(code=3)["error"]["hint"]
    assert scene.install("--downgrade")["previous_version"] == "999.0.0"
