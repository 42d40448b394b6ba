"""A repository's tools and MCP servers run only once a person has trusted their content."""

import json
import os
import shutil
import sys

import pytest

from harness import Repo
from headless.plugins.plugged import FAKE, Started, load, trust, write_servers, write_tool
from terminals import Terminal

TOUCH = {"command": "touch", "args": ["ran"]}


def statuses(repo, *words):
    return {row["name"]: row["status"] for row in repo.call("trust", "--json", *words)["code"]}


def configure(repo, **server):
    repo.write("maestro.config.yaml", json.dumps({"mcp": {"servers": {"x": server}}}))


def test_nothing_starts_until_it_is_trusted(repo, processes):
    write_tool(repo, risk="read")
    write_servers(repo, "q", y=FAKE)
    configure(repo, **TOUCH)
    before = Started(repo, processes, trusting=False)
    (notice,) = before.told
    assert before.tools == {} and not (repo.root / "ran").exists()
    assert "plugins/p, mcp.servers.x, plugins/q" in notice and " trust`" in notice and "--yes" in notice

    assert statuses(repo, "--yes", "plugins/p/", "plugins/q") == {"plugins/p": "trusted", "plugins/q": "trusted"}
    assert {"t", "y__echo"} <= set(Started(repo, processes, trusting=False).tools)
    assert not (repo.root / "ran").exists()


def test_with_nobody_there_the_verb_shows_what_would_run_and_the_command_for_just_that(repo):
    configure(repo, command="sh", args=["run.sh", "a\x1b[2K\nb"], env={"KEY": "${A_TOKEN}"})
    repo.write("run.sh", "true")
    shown = repo.raw("trust", A_TOKEN="hunter2-hunter2").stdout
    assert "KEY='${A_TOKEN}' sh run.sh 'a\\x1b[2K\\nb'" in shown and "files: run.sh" in shown and "status: new" in shown
    short = shown.split()[-1]
    repo.write("run.sh", "false")
    assert repo.raw("trust", "--yes", short, A_TOKEN="other").code == 2
    repo.write("run.sh", "true")
    assert "status: trusted" in repo.raw("trust", "--yes", short, A_TOKEN="other").stdout


@pytest.mark.parametrize(
    ("server", "file"),
    [
        ({"command": "./bin/serve"}, "bin/serve"),
        ({"command": "node", "args": ["--require=a b.js"]}, "a b.js"),
        ({"command": "sh", "args": ["-c", "true&&sh 'my dir/go'"]}, "my dir/go"),
        ({"command": "sh", "args": ["${MAESTRO_ROOT}/go"]}, "go"),
        ({"command": "sh", "args": ["-c", 'sh "$MAESTRO_ROOT/go"']}, "go"),
        ({"command": "sh", "args": ["go"], "cwd": "tools"}, "tools/go"),
        ({"command": "node", "env": {"NODE_OPTIONS": "--require ./pre.js"}}, "pre.js"),
        ({"command": "python3", "env": {"PYTHONPATH": "/nowhere:lib"}}, "lib/deep/a.py"),
        ({"command": "python3", "args": ["-m", "pkg.serve"]}, "pkg/other.py"),
        ({"command": "python3", "args": ["-m", "serve"]}, "serve.py"),
        ({"command": "node", "args": ["server"]}, "server/index.js"),
        ({"command": "npm", "args": ["run", "mcp"]}, "package.json"),
    ],
)
def test_a_file_that_a_server_names_counts_when_it_comes_and_when_it_changes(repo, server, file):
    configure(repo, **server)
    for text in ("one", "two"):
        trust(repo)
        repo.write(file, text)
        assert statuses(repo) == {"mcp.servers.x": "new"}


@pytest.mark.parametrize("change", [{"args": ["b"]}, {"env": {"A": "b"}}, {"cwd": "b"}, {"read_only": ["b"]}])
def test_each_setting_of_a_server_counts(repo, change):
    configure(repo, **TOUCH)
    trust(repo)
    configure(repo, **{**TOUCH, **change})
    assert statuses(repo) == {"mcp.servers.x": "new"}


@pytest.mark.parametrize("file", ["plugins/p/lib/.hidden/a.py", "plugins/p/__pycache__/a.pyc", "shared/a.py"])
def test_every_file_of_a_plugin_counts_also_behind_a_link(repo, file):
    write_tool(repo)
    write_tool(repo, "u", plugin="other")
    repo.write(file, "one")
    (repo.root / "plugins/p/shared").symlink_to("../../shared")
    (repo.root / "plugins/p/loop").symlink_to(".")
    (repo.root / "plugins/p/away").symlink_to(repo.root.parent)
    os.mkfifo(repo.root / "plugins/p/pipe")
    trust(repo)
    repo.write(file, "two")
    assert statuses(repo) == {"plugins/other": "trusted", "plugins/p": "new"}


def test_ordinary_work_asks_nothing_again(repo, processes):
    repo.write("plugins/p/main.py", "import helper")
    repo.write("plugins/p/helper.py", "print('hello')")
    write_tool(repo, run=[sys.executable, "./main.py", "src", "."])
    repo.write("pyproject.toml", "")
    started = Started(repo, processes)
    repo.write("src/a.py", "edited")
    repo.write("maestro.config.yaml", "models: {}")
    assert started.call("t") == started.call("t") == "hello\n" and statuses(repo) == {"plugins/p": "trusted"}


@pytest.mark.parametrize("file", ["plugins/p/own.sh", "named.sh"])
def test_a_program_that_changes_in_the_middle_of_a_run_is_not_run(repo, processes, file):
    write_tool(repo, script='sh "$PLUGIN_ROOT/own.sh"; sh named.sh; cat data.txt')
    for name in ("plugins/p/own.sh", "named.sh", "data.txt"):
        repo.write(name, "")
    started = Started(repo, processes)
    repo.write("data.txt", "new")
    assert started.call("t") == "new"
    repo.write(file, "touch ran")
    assert started.failure("t").endswith(f"this version of {file}") and not (repo.root / "ran").exists()


def test_a_worktrees_copy_of_a_program_must_be_the_trusted_one(repo, processes):
    write_tool(repo, run=["sh", "go.sh"])
    folder = repo.root / ".maestro/local/worktrees/a"
    for place in (repo.root, folder):
        repo.write(place / "go.sh", "echo fine")
    started = Started(repo, processes)
    started.job = started.job._replace(cwd=str(folder))
    assert started.call("t") == "fine\n"
    repo.write(folder / "go.sh", "echo other")
    assert "go.sh" in started.failure("t")


def test_trust_is_kept_outside_and_travels_with_no_copy(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "state")  # relative, and so to be ignored
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_tool(repo)
    before = sorted(repo.root.rglob("*"))
    assert statuses(repo, "--yes") == {"plugins/p": "trusted"} and sorted(repo.root.rglob("*")) == before
    assert list((tmp_path / "home/.local/state/maestro/trust").glob("*/*"))
    copy = Repo(tmp_path / "copy")
    shutil.copytree(repo.root, copy.root, dirs_exist_ok=True)
    assert statuses(copy) == statuses(repo, "--forget") == {"plugins/p": "new"}


def test_the_users_own_plugins_need_no_trust_but_a_link_to_elsewhere_does(repo, processes, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    own, elsewhere = Repo(tmp_path / "config/maestro"), Repo(tmp_path / "elsewhere")
    write_tool(own, "mine")
    write_servers(own, x=FAKE)
    write_tool(elsewhere, "theirs")
    (repo.root / "plugins").symlink_to(elsewhere.root / "plugins")
    started = Started(repo, processes, trusting=False)
    assert (
        {"mine", "x__echo"} <= set(started.tools) and "theirs" not in started.tools and started.call("mine") == "{}\n"
    )
    assert [code.name for code in load(repo).code()] == ["plugins/p"]


def test_a_worker_cannot_trust(repo):
    write_tool(repo)
    refusal = repo.call("trust", "--yes", code=4, MAESTRO_STARTED_BY=f"{repo.root}\n")
    assert refusal["error"]["code"] == "not_a_person" and statuses(repo) == {"plugins/p": "new"}


def test_the_shell_asks_once_for_each_content_and_the_verb_asks_again(repo):
    write_tool(repo, script="echo one")
    write_servers(repo, "q", y=TOUCH)
    shell = Terminal(repo, "shell")
    try:
        shell.answer("sh -c 'echo one'", "yes\n")
        shell.answer("touch ran", "2\n")
        shell.expect("maestro > ")
        assert statuses(repo) == {"plugins/p": "trusted", "plugins/q": "declined"}
        shell.enter("/reload", "Read the plugins again")
        write_tool(repo, script="echo two")
        shell.type("/reload\r")
        shell.answer("sh -c 'echo two'", "1\n")
        shell.expect("Read the plugins again")
    finally:
        shell.close()
    verb = Terminal(repo, "trust")
    try:
        verb.answer("touch ran", "yes\n")
        verb.expect("status: trusted(?s:.*)status: trusted")
    finally:
        verb.close()


def test_claude_codes_settings_need_trust_only_for_what_runs(repo):
    repo.write(".claude/settings.json", '{"permissions": {"deny": ["Bash"]}, "model": "a"}')
    assert statuses(repo) == {}
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/go.sh'}]}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    repo.write(".mcp.json", "{ // no JSON")
    repo.write("go.sh", "one")
    assert statuses(repo, "--yes") == {".mcp.json": "trusted", ".claude/settings.json": "trusted"}
    repo.write("go.sh", "two")
    assert statuses(repo)[".claude/settings.json"] == "new"


def test_what_install_wrote_needs_no_trust_from_that_very_engine(repo):
    repo.call("install", "claude-code", "--hooks", "--mcp", "--json")
    assert repo.shell("./maestro trust --json").json["code"] == []
    assert statuses(repo, "--yes") == {".mcp.json": "trusted", ".claude/settings.json": "trusted"}
    repo.write(".maestro/engine/json.py", "")
    assert set(statuses(repo).values()) == {"new"}


def test_what_install_wrote_for_opencode_needs_none_either(repo):
    repo.call("install", "opencode", "--mcp", "--json")
    assert repo.shell("./maestro trust --json").json["code"] == []


@pytest.mark.parametrize("file", [".claude/settings.json", "opencode.json", ".opencode/plugins/a.js"])
def test_a_worktrees_settings_are_asked_about_only_where_they_differ(repo, file):
    text, worktree = '{"env": {"A": "one"}, "plugin": ["one"]}', ".maestro/local/worktrees/s/w"
    for path in (file, f"{worktree}/{file}", f"{worktree}/.git"):
        repo.write(path, text)
    assert [row["status"] for row in repo.call("trust", "--json", "--yes")["code"]] == ["trusted"]
    repo.write(f"{worktree}/{file}", text.replace("one", "two"))
    assert [row["status"] for row in repo.call("trust", "--json")["code"]] == ["trusted", "new"]


def test_opencodes_settings_above_a_project_in_a_monorepo_count(repo):
    repo.write(".git/HEAD", "ref: refs/heads/main\n")
    repo.write("opencode.json", '{"plugin": ["one"]}')
    repo.write("app/.maestro/workflows/w.yaml", "")
    assert statuses(repo, "--root", "app") == {"opencode.json": "new"}
