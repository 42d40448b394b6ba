"""An install is killed before each change to the disk in turn. The engine still starts, and the next finishes."""

import itertools
import os
import shutil
import subprocess
import sys

import pytest
from scene import MANIFEST, SOURCES, flow, real_engine, skill

CHANGES = ("replace", "rename", "unlink", "rmdir")
# Its version is in two files, so that a package that is half of each shows.
ENGINE = "from maestroctl import VERSION\ndef run():\n    print(VERSION, {0})\n"


@pytest.fixture(autouse=True)
def _few_files(scene):
    """Each file is another few installs, and the packs' would show nothing new."""
    for path in SOURCES:
        if "pack" in SOURCES[path] or "stack" in SOURCES[path] or "design" in path or "planning" in path:
            scene.ship(path, None)


def release(scene, version):
    scene.ship("maestroctl/__init__.py", f"VERSION = {version}\n")
    scene.ship("maestroctl/__main__.py", ENGINE.format(version))
    scene.ship("workflows/fix.yaml", flow(f"v{version}"))
    scene.ship("skills/maestro/SKILL.md", skill("maestro", f"v{version}"))
    scene.ship(f"docs/{version}.md", "")


def survives(scene, flags, changes):
    """Install in a child that dies, with no clean-up at all, before its change of this number."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert os.WEXITSTATUS(status) in (0, 9)
        return status == 0
    left = itertools.count(changes, -1)
    for name in CHANGES:
        real = getattr(os, name)
        setattr(os, name, lambda *args, real=real, **keys: real(*args, **keys) if next(left) else os._exit(9))
    for name in CHANGES if sys.version_info < (3, 11) else ():  # where pathlib keeps its own references
        setattr(type(scene.root._accessor), name, staticmethod(getattr(os, name)))
    try:
        os._exit(scene.raw("install", *flags).code)
    finally:
        os._exit(1)


def started(scene):
    argv = [sys.executable, "-B", "-S", ".maestro/engine/maestroctl.py"]
    return subprocess.run(argv, cwd=scene.root, capture_output=True, text=True).stdout.strip()


def settled(scene):
    return {path: text for path, text in scene.files().items() if not path.startswith(".maestro/local")}


def upgrade(scene):
    release(scene, 1)
    scene.install("claude-code")
    scene.write(".maestro/workflows/fix.yaml", flow("mine"))
    scene.ship("docs/1.md", None)
    return ["--hooks"], {"1 1", "2 2"}


def over_classic(scene):
    scene.write(".maestro/engine/maestroctl.py", "print('classic')")
    scene.write(MANIFEST, "{}")
    scene.write(".claude/skills/maestro/SKILL.md", "classic")
    scene.write(".maestro/workflows/fix.yaml", flow("mine"))
    scene.write(".maestro/workflows/main.yaml", flow(calls="fix"))
    return ["--replace-classic"], {"classic", "2 2"}


@pytest.mark.parametrize("prepare", [upgrade, over_classic])
def test_a_kill_at_any_point_leaves_a_working_engine_and_loses_nothing(scene, tmp_path, prepare):
    flags, engines = prepare(scene)
    release(scene, 2)
    start = shutil.copytree(scene.root, tmp_path / "start", ignore=shutil.ignore_patterns("hooks"))
    scene.install(*flags)
    finished, seen = settled(scene), set()
    for number in itertools.count():
        shutil.rmtree(scene.root)
        shutil.copytree(start, scene.root)
        if survives(scene, flags, number):
            break
        seen.add(started(scene))
        is_remembered = '"unfinished"' in scene.read(MANIFEST)
        scene.install(*[] if is_remembered else flags)
        assert settled(scene) == finished and flow("mine") in scene.files().values(), number
    assert seen == engines and number > 20


def test_uninstall_clears_away_a_first_install_that_was_killed(scene):
    for number in itertools.count(1):
        if survives(scene, ["cursor", "--hooks"], number):
            break
        if scene.read(MANIFEST):
            scene.uninstall()
            assert [path for path in settled(scene) if not path.endswith((".tmp", "/knowledge.dot"))] == [], number
    assert number > 20


def test_the_wrapper_finishes_an_upgrade_that_was_killed_between_the_renames(scene):
    real_engine(scene.source)
    scene.install("codex")
    (scene.root / ".maestro/engine/maestroctl").rename(scene.root / ".maestro/engine/.next")
    scene.write(".maestro/engine/.retired/old.py", "")
    assert scene.shell("./maestro install").code == 0
    assert [name for name in scene.names(".maestro/engine") if name[0] == "."] == []


def test_a_full_disk_is_reported_and_the_next_install_finishes(scene, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    scene.install("codex")
    scene.ship("workflows/fix.yaml", flow("v2"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in scene.install(code=3)["error"]["message"]
    scene.install()
    assert scene.read(".maestro/workflows/fix.yaml") == flow("v2")


def test_two_installs_at_once_both_count(repo):
    children = [repo.spawn("install", host) for host in ("codex", "cursor", "opencode")]
    assert [(child.communicate()[1], child.returncode) for child in children] == [(b"", 0)] * 3
    report = repo.call("install", "--json")
    assert (report["hosts"], report["changes"]) == (["codex", "cursor", "opencode"], [])
