"""A hint's commands are spelled as the caller started the engine."""

import json
import os
import subprocess
import sys

import pytest

from harness import CHECKOUT
from maestroctl.features.install import launchers
from maestroctl.system.project import assets
from maestroctl.verbs import hints

WORK = "nodes: [{id: a, instruction: x, retries: 0}]"
STALE = ["run-script", "--slug", "s", "--step", "a", "--claim", "c9-9"]


def test_the_wrapper(repo):
    repo.start(WORK)
    repo.write("maestro", launchers.WRAPPER_TEXT)
    repo.write(
        assets.LAUNCHER, f"import sys; sys.path[0] = {str(CHECKOUT)!r}; import maestroctl.__main__ as m; m.run()"
    )
    (repo.root / "maestro").chmod(0o755)
    assert repo.shell("./maestro next --slug s").json["reply"].startswith("./maestro complete ")
    assert "`../maestro runs`" in repo.shell("cd .maestro && ../maestro next --slug t").json["error"]["hint"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "next", "arguments": {"slug": "t"}}}
    assert "`runs` (the tool) lists" in repo.shell("./maestro mcp", json.dumps(call)).stdout
    assert "Usage: ./maestro VERB" in repo.shell("./maestro").stdout


def test_the_module_is_named_in_hints_but_a_reply_works_from_the_root(repo):
    def call(*words):
        argv = [sys.executable, "-m", "maestroctl", "--root", repo.root, *words]
        return json.loads(subprocess.run(argv, cwd=CHECKOUT, capture_output=True).stdout)

    repo.start(WORK)
    typed = f"{os.path.basename(sys.executable)} -m maestroctl --root {repo.root}"
    assert f"{typed} next --slug s --exec`" in call(*STALE, "--exec")["error"]["hint"]
    assert repo.shell(call("next", "--slug", "s")["reply"], "{}").json["action"] == "done"


@pytest.mark.parametrize(
    ("command", "in_a_shell", "over_mcp"),
    [
        ("next --slug s", "`M next --slug s --exec --jobs 2`", "`next` (the tool, with slug: s)"),
        (
            "reset --slug s --all",
            "`M reset --slug s --all --exec --jobs 2`",
            "`reset` (the tool, with slug: s, all: true)",
        ),
        ("rebase --all", "`M rebase --all`", "`rebase` (the tool, with all: true)"),
        ("runs", "`M runs`", "`runs` (the tool)"),
        ("next --help", "`M next --help`", "`M next --help`"),
        ("answer s", "`M answer s`", "`M answer s`"),
        ("install", "`M install`", "`M install`"),
    ],
)
def test_flags_are_kept_and_tools_are_named(command, in_a_shell, over_mcp):
    assert hints.spelled(f"`maestroctl {command}`", "M", ["--exec", "--jobs 2"], as_tools=False) == in_a_shell
    assert hints.spelled(f"`maestroctl {command}`", "M", [], as_tools=True) == over_mcp


@pytest.mark.parametrize("program", ["maestroctl", "maestroctl --root /p"])
def test_to_spell_a_hint_again_changes_nothing(program):
    once = hints.spelled("`maestroctl next --slug s`", program, ["--exec"], as_tools=False)
    assert hints.spelled(once, program, ["--exec"], as_tools=False) == once


def test_a_users_or_an_agents_text_stays_as_it_is(repo):
    text = "run `maestroctl next --slug s` first"
    assert text in repo.start(f"nodes: [{{id: a, instruction: '{text}', retries: 0}}]", "--exec")["prompt"]
    assert text in repo.fail("a", text, "--exec")["prompt"]
    assert text in repo.call("runs", "--waiting")["runs"][0]["needs"][0]["why"]
