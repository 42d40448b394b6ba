"""The package as users get it: installed into a bare venv, away from the checkout, with no network."""

import json
import os
import shlex
import zipfile

import pytest

from harness import at
from installs import run
from maestroctl import __version__


def test_the_wheel_has_every_module_and_asset_and_no_more(source, wheel):
    def files(folder):
        return {path.relative_to(source).as_posix() for path in (source / folder).rglob("*") if path.is_file()}

    shipped = {"install.sh"}.union(*map(files, ("workflows", "skills", "schemas", "docs", "packs")))
    shipped = {path for path in shipped if path.split("/")[2:3] != ["tests"]}
    assets = {f"maestroctl/_assets/{path}" for path in shipped}
    assert {"maestroctl/_assets/workflows/fix.yaml", "maestroctl/_assets/schemas/workflow.schema.json"} <= assets
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files("maestroctl") | assets


def test_the_wheel_needs_only_python(wheel):
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(f"maestroctl-{__version__}.dist-info/METADATA").decode().partition("\n\n")[0]
    assert "Requires-Python: >=3.8" in metadata and "Requires-Dist" not in metadata


def test_version(programs, tmp_path):
    assert run(programs / "maestroctl", "--version", cwd=tmp_path) == f"maestroctl {__version__}\n"
    assert run(programs / "python", "-m", "maestroctl", "--version", cwd=tmp_path) == f"maestroctl {__version__}\n"


def test_demo(programs, tmp_path):
    transcript = run(programs / "maestroctl", "demo", cwd=tmp_path)
    assert "lost-cents: done" in transcript and "Only the approved code has the proof." in transcript
    assert list(tmp_path.iterdir()) == []


def test_install_lays_down_what_a_checkout_does(programs, source, tmp_path):
    manifests = []
    for name, installer in (("a", [programs / "maestroctl", "install"]), ("b", [source / "install.sh"])):
        (tmp_path / name).mkdir()
        run(*installer, "claude-code", "--root", name, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1")
        manifests.append((tmp_path / name / ".maestro/workflow-manifest.json").read_text())
    assert manifests[0] == manifests[1] and run("./maestro", "doctor", cwd=tmp_path / "a")


@pytest.mark.parametrize("on_path", [True, False])
def test_served_replies_work(programs, repo, on_path):
    path = f"{programs}{os.pathsep}{os.defpath}" if on_path else os.defpath
    program = "maestroctl" if on_path else str(programs / "maestroctl")

    def shell(command, stdin=""):
        return json.loads(run("sh", "-c", command, cwd=repo.root, stdin=stdin, PATH=path))

    repo.write(
        "w.yaml",
        """
        nodes:
          - {id: work, instruction: Work., next: lint}
          - {id: lint, type: script, run: [maestroctl, validate, fix], next: ask-them}
          - {id: ask-them, type: gate, options: [{id: ok, to: end}]}
        """,
    )
    work = shell(f"{shlex.quote(program)} init --slug s --workflow w.yaml --exec")
    assert shlex.split(work["reply"])[:2] == [program, "complete"]
    gate = at(shell(work["reply"], "{}"), "ask-them", "ask_gate")
    assert gate["ran"] == [{"step": "lint", "exit_code": 0}]
    assert shell(gate["reply"], "ok")["action"] == "done"
