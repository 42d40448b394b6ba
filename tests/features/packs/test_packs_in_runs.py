"""What a run gives a pack's scripts, and how it pins their code."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from harness import at
from maestroctl.features.packs import code
from maestroctl.verbs.session import pinning

HOME = ".maestro/packs/toy"
SHOW = """'env | grep ^MAESTRO_ > "$MAESTRO_ROOT/seen"; cp "$MAESTRO_CONTEXT" "$MAESTRO_ROOT/context"'"""


@pytest.fixture
def toy(repo):
    repo.write(f"{HOME}/pack.yaml", "name: toy\ncommands: {go: {description: Go., run: [sh, commands/go.sh]}}")
    repo.write(f"{HOME}/commands/go.sh", "echo '{}'\n")
    return repo


def seen(repo):
    return dict(line.partition("=")[::2] for line in (repo.root / "seen").read_text().splitlines())


def context(repo):
    return json.loads((repo.root / "context").read_text())


@pytest.mark.parametrize("folder", [f"{HOME}/workflows", ".maestro/workflows"])
def test_a_script_is_told_where_it_is_whoever_runs_it(toy, folder):
    toy.write("maestro.config.yaml", "shop: {tax: 7}")
    workflow = f"inputs: {{n: }}\nnodes: [{{id: a, type: script, env: {{TAX: '${{config.shop.tax}}'}}, run: {SHOW}}}]"
    for home in (f"{HOME}/workflows", folder):
        toy.write(f"{home}/play.yaml", workflow)
    action = toy.verb("init", "--workflow", "play", "--input", "n=one")
    subprocess.run(action["argv"], env={**os.environ, **action["env"]}, check=True)
    by_the_lead = seen(toy), context(toy)
    (toy.root / "seen").unlink()
    toy.verb("next", "--exec")
    wanted = {"ROOT": toy.root, "SLUG": "s", "STEP": "a", "RUN_DIR": toy.ledger.parent, "PACK_DIR": toy.root / HOME}
    for variables, given in (by_the_lead, (seen(toy), context(toy))):
        assert {name: variables[f"MAESTRO_{name}"] for name in wanted} == {k: str(v) for k, v in wanted.items()}
        assert given == {"slug": "s", "inputs": {"n": "one"}, "config": {"shop": {"tax": 7}}}


def test_a_check_has_the_reply_and_no_outer_runs_pack(repo):
    repo.start(f"nodes: [{{id: a, instruction: x, outputs: [n], check: [{{run: {SHOW}}}]}}]")
    repo.verb("complete", "--step", "a", "--outputs", '{"n": 1}', "--exec", MAESTRO_PACK_DIR="/outer")
    assert (context(repo)["reply"], seen(repo)["MAESTRO_PACK_DIR"]) == ({"n": 1}, "")


def test_scripts_share_one_context_that_has_no_outputs(repo):
    nodes = [{"id": f"s{n}", "type": "script", "run": ["echo", '{"x": 1}'], "next": f"s{n + 1}"} for n in range(3)]
    repo.start(json.dumps({"nodes": [*nodes, {"id": "s3", "instruction": "x"}]}), "--exec")
    [file] = repo.root.glob(".maestro/local/contexts/s/*")
    assert json.loads(file.read_text()) == {"slug": "s", "inputs": {}, "config": {}}


def test_a_command_with_a_slug_is_told_of_that_run(toy):
    toy.start("nodes: [{id: a, instruction: x}]")
    command = {"description": "A.", "parameters": {"properties": {"slug": {}}}, "run": ["env"]}
    toy.write(f"{HOME}/pack.yaml", json.dumps({"name": "toy", "commands": {"go": command}}))
    outer = {"MAESTRO_ROOT": str(toy.root), "MAESTRO_SLUG": "other", "MAESTRO_STEP": "b"}
    lines = toy.raw("toy", "go", "--slug", "s", **outer).stdout.splitlines()
    assert {"MAESTRO_SLUG=s", f"MAESTRO_RUN_DIR={toy.ledger.parent}", "MAESTRO_STEP="} <= set(lines)


def start(repo, run="[maestroctl, toy, go]", home=HOME):
    text = f"nodes: [{{id: a, instruction: x, next: b}}, {{id: b, type: script, run: {run}}}]"
    repo.write(f"{home}/workflows/play.yaml", text)
    return repo.verb("init", "--workflow", f"{home}/workflows/play.yaml")


def halt(repo):
    error = repo.verb("next", code=3)["error"]
    assert error["code"] == "workflow_changed"
    return error["message"]


@pytest.mark.parametrize(
    "run",
    [
        "[maestroctl, toy, go]",
        "[maestroctl, --root, ., toy, go]",
        """'"$MAESTRO_PYTHON" "$MAESTRO_ENGINE" --root="$MAESTRO_ROOT" toy go'""",
        """'"$MAESTRO_PYTHON" "$MAESTRO_ENGINE" toy go'""",
        """'sh "$MAESTRO_PACK_DIR/commands/go.sh"'""",
        f"[sh, {HOME}/commands/go.sh]",
    ],
)
def test_an_edit_to_the_code_halts_the_run_until_a_rebase(toy, run):
    start(toy, run)
    toy.write(f"{HOME}/commands/go.sh", "echo '{}' # and more\n")
    assert halt(toy).endswith("the code of the pack `toy` changed")
    at(toy.verb("rebase"), "a")
    assert toy.complete("a", "--exec")["action"] == "done"
    assert toy.verb("verify", "--json")["ok"]


def test_a_pack_that_is_being_written_is_pinned_too(toy):
    (toy.root / HOME).rename(toy.root / "toy")
    start(toy, """'sh "$MAESTRO_PACK_DIR/commands/go.sh"'""", "toy")
    toy.write("toy/commands/more.sh", "")
    assert "`./toy` changed" in halt(toy)
    (toy.root / "toy/commands/more.sh").unlink()
    assert toy.complete("a", "--exec")["action"] == "done"


def test_what_is_no_code_halts_nothing(toy):
    start(toy)
    for path in ("README.md", "docs/toy.md", "tests/a.sh", "skills/a/SKILL.md", "commands/__pycache__/a.pyc"):
        toy.write(f"{HOME}/{path}", "x")
    toy.write(f"{HOME}/commands/go.sh.upstream", "x")
    toy.write(f"{HOME}/commands/go.sh", b"echo '{}'\r\n")
    at(toy.verb("next"), "a")
    with mock.patch.object(pinning, "compile_file", side_effect=AssertionError("the stamp was of no use")):
        at(toy.verb("next"), "a")


def test_code_that_the_workflow_does_not_call_halts_nothing(toy):
    start(toy, "[echo, toy]")
    toy.write(f"{HOME}/commands/go.sh", "exit 1")
    at(toy.verb("next"), "a")


def test_a_run_that_pinned_no_code_goes_on(toy):
    with mock.patch.object(code, "hashes", return_value={}):
        start(toy)
    toy.write(f"{HOME}/commands/go.sh", "echo '{}' # and more\n")
    for folder in (toy.root / ".maestro/local/cache", toy.ledger.parent / "pinned"):
        shutil.rmtree(folder)
    assert toy.complete("a", "--exec")["action"] == "done"
    assert toy.verb("verify", "--json")["ok"]


def test_an_installed_workflow_finds_its_packs_schemas(toy):
    toy.write(f"{HOME}/schemas/n.json", '{"type": "integer"}')
    for home in (HOME, ".maestro"):
        toy.write(
            f"{home}/workflows/play.yaml", "nodes: [{id: a, instruction: x, outputs: {n: {schema: schemas/n.json}}}]"
        )
    toy.verb("init", "--workflow", "play")
    assert toy.complete("a", n=1.5, code=4)["error"]["code"] == "bad_outputs"


@pytest.mark.parametrize(
    "link",
    ["requires: {packs: [toy]}", "commands: {go: {description: Go., run: [maestroctl, --root, a b, toy, go]}}"],
)
def test_the_packs_that_a_pack_needs_are_pinned_too(toy, link):
    outer = "{name: outer, requires: {packs: [middle, outer]}, commands: {go: {description: Go., run: [echo]}}}"
    toy.write(".maestro/packs/outer/pack.yaml", outer)
    toy.write(".maestro/packs/middle/pack.yaml", f"name: middle\n{link}")
    start(toy, "[maestroctl, outer, go]")
    toy.write(f"{HOME}/commands/go.sh", "exit 1")
    assert halt(toy).endswith("the code of the pack `toy` changed")


@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("[sh, skills/s/x.sh]", "[maestroctl, toy, go]"),
        ("[echo]", """'sh "$MAESTRO_PACK_DIR/skills/s/x.sh"'"""),
        ("[echo]", f"[sh, {HOME}/skills/s/x.sh]"),
    ],
)
def test_a_file_that_is_run_is_code_wherever_it_lies(toy, command, run):
    toy.write(f"{HOME}/pack.yaml", f"name: toy\ncommands: {{go: {{description: Go., run: {command}}}}}")
    toy.write(f"{HOME}/skills/s/x.sh", "true")
    start(toy, run)
    at(toy.verb("next"), "a")
    toy.write(f"{HOME}/skills/s/x.sh", "exit 1")
    assert halt(toy).endswith("the code of the pack `toy` changed")
