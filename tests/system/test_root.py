"""Where things are: the root, slugs, bare names, local state and the config."""

import shutil

import pytest

from harness import Repo, at

ONE = "nodes: [{id: a, instruction: Work}]"
TWO = "nodes: [{id: a, instruction: Work, artifact: '${run.dir}/a.md', next: b}, {id: b, instruction: More}]"


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def root_used_from(repo, cwd, *args):
    repo.write(f"{cwd}/w.yaml", ONE)
    repo.verb("init", "--workflow", "w.yaml", *args, cwd=cwd)
    [ledger] = repo.root.glob("**/.maestro/runs/s/state.yaml")
    return str(ledger.parents[3].relative_to(repo.root))


@pytest.fixture
def unused(repo):
    """A folder that Maestro has never been used in."""
    shutil.rmtree(repo.root / ".maestro")
    return repo


@pytest.mark.parametrize("mark", ["runs", "workflows", "engine", "local"])
def test_root_is_the_nearest_used_ancestor(repo, mark):
    (repo.root / "inner/.maestro" / mark).mkdir(parents=True)
    assert root_used_from(repo, "inner/src/deep") == "inner"


def test_another_tools_dot_maestro_is_passed_over(repo):
    repo.write("app/.maestro/login.yaml", "appId: example")
    assert root_used_from(repo, "app") == "."


def test_a_used_ancestor_wins_over_a_nearer_git_repository(repo):
    repo.git("init", "vendor")
    assert root_used_from(repo, "vendor/src") == "."


def test_root_is_else_the_git_top_level(unused):
    unused.git("init")
    assert root_used_from(unused, "src/deep") == "."


def test_root_is_else_the_current_folder(unused):
    assert root_used_from(unused, "src") == "src"


def test_the_root_flag_wins(repo):
    (repo.root / "other").mkdir()
    assert root_used_from(repo, "src", "--root", "../other") == "other"


@pytest.mark.parametrize("line", ["--root @ next --slug s", "next --root @ --slug s", "next --slug s --root=@"])
def test_the_root_flag_goes_anywhere(repo, line):
    repo.start(ONE)
    at(repo.call(*line.replace("@", "project").split(), cwd=".."), "a")


@pytest.mark.parametrize("slug", ["a", "7", "a.b_c-d", "a.", "x" * 160])
def test_good_slugs(repo, slug):
    repo.write("w.yaml", ONE)
    assert repo.call("init", "--slug", slug, "--workflow", "w.yaml")["slug"] == slug
    assert repo.call("complete", "--slug", slug, "--step", "a")["action"] == "done"


@pytest.mark.parametrize("slug", ["", "A", "-a", ".a", "_a", "a..b", "a/b", "../a", "a b", "a\n", "é", "x" * 161])
@pytest.mark.parametrize("verb", ["init --workflow w.yaml", "status"])
def test_bad_slugs(repo, verb, slug):
    repo.write("w.yaml", ONE)
    assert repo.call(*verb.split(), "--slug", slug, code=3)["error"]["code"] == "bad_slug"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("init --slug s", 3),
        ("init --slug s --force", 3),
        ("init --slug S --workflow w.yaml", 3),
        ("init --slug s --workflow absent", 3),
        ("init --slug s --workflow bad.yaml", 1),
        ("init --slug s --workflow w.yaml --input other=1", 3),
        ("init --slug s --workflow w.yaml --root absent", 3),
        ("init --slug s --workflow fix", 3),
        ("next --slug s --exec", 3),
        ("complete --slug s --step a", 3),
        ("complete-batch --slug s --results []", 3),
        ("fail --slug s --step a --reason x", 3),
        ("gate-record --slug s --step a --option x", 3),
        ("note --slug s --text x", 3),
        ("reset --slug s --all", 3),
        ("rebase --slug s", 3),
        ("repair --slug s", 3),
        ("status --slug s", 3),
        ("validate bad.yaml", 1),
        ("validate w.yaml", 0),
        ("graph w.yaml", 0),
        ("runs", 0),
    ],
)
def test_a_call_that_fails_or_only_reads_creates_nothing(unused, line, code):
    unused.write("w.yaml", ONE)
    unused.write("bad.yaml", "nodes: []")
    unused.call(*line.split(), code=code)
    assert tree(unused.root) == ["bad.yaml", "w.yaml"]


@pytest.mark.parametrize("file", ["fix.yaml", "fix.yml"])
def test_a_bare_name_is_the_projects_before_it_is_shipped(repo, file):
    assert repo.call("graph", "fix")["start"] == "commands"
    repo.write(f".maestro/workflows/{file}", ONE)
    assert repo.call("graph", "fix")["start"] == "a"


def test_a_bare_name_is_not_a_script_of_that_name(repo):
    repo.write("build", "#!/bin/sh")
    repo.write(".maestro/workflows/build.yaml", ONE)
    assert repo.verb("init", "--workflow", "build")["workflow"] == ".maestro/workflows/build.yaml"


def test_a_misspelled_name_gets_a_suggestion(repo):
    repo.write(".maestro/workflows/release.yaml", ONE)
    assert "did you mean `release`" in repo.verb("init", "--workflow", "relaese", code=3)["error"]["message"]


def test_a_workflow_is_stored_by_its_path_from_the_root(repo):
    repo.write("flows/w.yaml", ONE)
    assert repo.verb("init", "--workflow", "w.yaml", cwd="flows")["workflow"] == "flows/w.yaml"
    assert repo.verb("init", "--workflow", repo.root / "flows/w.yaml")["created"] is False


def test_a_root_reached_through_a_link_is_the_same_root(repo):
    link = repo.root.parent / "link"
    link.symlink_to(repo.root)
    repo.write("w.yaml", ONE)
    assert repo.verb("init", "--root", link, "--workflow", link / "w.yaml")["workflow"] == "w.yaml"


@pytest.mark.parametrize("how", ["moved", "cloned", "cloned with CRLF"])
def test_a_run_resumes_in_another_place(repo, how):
    repo.git("init")
    repo.write("w.yaml", TWO + "\n")
    repo.verb("init", "--workflow", repo.root / "w.yaml")
    repo.write(".maestro/runs/s/a.md", "plan\n")
    claim = repo.complete("a")["claim"]
    repo.git("add", ".")
    repo.git("commit", "-m", "half way")
    assert not repo.git("grep", "-F", str(repo.root), check=False)
    other = Repo(repo.root.parent / "other")
    shutil.rmtree(other.root)
    if how == "moved":
        repo.root.rename(other.root)
    else:
        repo.git("clone", "-c", f"core.autocrlf={'CRLF' in how}", ".", str(other.root))
    assert at(other.verb("init"), "b")["claim"] == claim
    assert other.complete("b")["action"] == "done"


def test_git_sees_only_the_runs_folder(repo):
    repo.git("init")
    repo.start("nodes: [{id: a, type: script, run: echo log}]", "--exec")
    seen = repo.git("ls-files", "--others", "--exclude-standard", ".maestro").split()
    assert ".maestro/runs/s/state.yaml" in seen
    assert all(path.startswith(".maestro/runs/s/") for path in seen)


def test_local_state_stays_out_of_git(repo):
    repo.git("init")
    assert repo.start("state: local\n" + TWO)["artifacts"] == [".maestro/local/runs/s/a.md"]
    assert (repo.root / ".maestro/local/runs/s/state.yaml").is_file()
    assert repo.git("status", "--porcelain") == "?? w.yaml\n"
    assert [run["slug"] for run in repo.call("runs")["runs"]] == ["s"]


def test_a_tracked_run_needs_nothing_local(repo):
    first = repo.start(ONE)
    shutil.rmtree(repo.root / ".maestro/local")
    assert repo.answer(first, "{}")["action"] == "done"


def test_any_config_key_is_readable(repo):
    repo.write("maestro.config.yaml", "tool: {python: 3.10, colour: no, flags: [a, b], mode: 0755}")
    fields = ", ".join(f"'${{config.tool.{key}}}'" for key in ("python", "colour", "flags.1", "mode"))
    assert repo.start(f"nodes: [{{id: a, type: script, run: [echo, {fields}]}}]")["argv"][1:] == [
        "3.10",
        "no",
        "b",
        "0755",
    ]


@pytest.mark.parametrize("text", ["", "# only a comment", "---\n", "defaults:\nmodels:\n"])
def test_a_config_may_be_empty(repo, text):
    repo.write("maestro.config.yaml", text)
    at(repo.start(ONE), "a")


@pytest.mark.parametrize(
    ("text", "where"),
    [(b"a: 1\na: 2", "2:1"), (b"- a", "1:1"), (b"defaults: {max_visits: x}", "1:24"), ("a: 1".encode("utf-16"), "1:1")],
)
def test_a_bad_config_is_a_finding_in_its_own_file(repo, text, where):
    repo.write("maestro.config.yaml", text)
    assert f"maestro.config.yaml:{where}: error" in repo.start(ONE, code=1)["error"]["message"]


@pytest.mark.parametrize("verb", ["rebase", "reset --all"])
def test_a_change_to_local_state_is_carried_out_or_refused(repo, verb):
    repo.start(ONE)
    repo.write("w.yaml", "state: local\n" + ONE)
    outcome = repo.raw(*verb.split(), "--slug", "s")
    assert outcome.code != 0 or not repo.ledger.exists()
