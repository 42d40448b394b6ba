"""An install is killed before a change to the disk. The engine still starts, and the next finishes.

MAESTRO_SEEDS=1000 tries each change in turn.
"""

import shutil
import subprocess
import sys
from unittest import mock

import pytest
from scene import GRAPH, MANIFEST, SOURCES, as_format_1, flow, skill

from maestroctl.system.files import draft_of
from maestroctl.system.project import assets
from mishaps import SEEDS, kill, some, steps_of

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


def killed(scene, flags, seed):
    """Yields after each kill, which befalls the project as it is now."""
    start = shutil.copytree(scene.root, scene.root.with_name("start"), ignore=shutil.ignore_patterns("hooks"))
    with mock.patch.object(assets, "PACKAGE", str(scene.source.root / "maestroctl")):
        steps, finished = steps_of(scene, ["install", *flags]), settled(scene)
        for step in some(range(steps), 2, seed):
            shutil.rmtree(scene.root)
            shutil.copytree(start, scene.root)
            kill(scene, ["install", *flags], step)
            yield finished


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


def upgrade_from_a_folder(scene):
    flags, engines = upgrade(scene)
    as_format_1(scene)
    return flags, engines


def over_classic(scene):
    scene.write(".maestro/engine/maestroctl.py", "print('classic')")
    scene.write(MANIFEST, "{}")
    scene.write(".claude/skills/maestro/SKILL.md", "classic")
    scene.write(".maestro/workflows/fix.yaml", flow("mine"))
    scene.write(".maestro/workflows/main.yaml", flow(calls="fix"))
    return ["--replace-classic"], {"classic", "2 2"}


@pytest.mark.parametrize("prepare", [upgrade, upgrade_from_a_folder, over_classic])
def test_a_kill_at_any_point_leaves_a_working_engine_and_loses_nothing(scene, prepare, record_property):
    flags, engines = prepare(scene)
    release(scene, 2)
    seen = []
    for finished in killed(scene, flags, prepare.__name__):
        seen.append(started(scene))
        is_remembered = '"unfinished"' in scene.read(MANIFEST)
        scene.install(*[] if is_remembered else flags)
        assert settled(scene) == finished and flow("mine") in scene.files().values()
    assert set(seen) == engines if SEEDS else set(seen) <= engines
    record_property("kills before a step", len(seen))


def test_uninstall_clears_away_a_first_install_that_was_killed(scene, record_property):
    cleared = 0
    for _ in killed(scene, ["cursor", "--hooks"], "first"):
        if scene.read(MANIFEST):
            scene.uninstall()
            assert settled(scene).keys() <= {GRAPH, draft_of(GRAPH)}
            cleared += 1
    assert cleared
    record_property("kills before a step", cleared)


def test_two_installs_at_once_both_count(repo):
    children = [repo.spawn("install", host) for host in ("codex", "cursor", "opencode")]
    assert [(child.communicate()[1], child.returncode) for child in children] == [(b"", 0)] * 3
    report = repo.call("install", "--json")
    assert (report["hosts"], report["changes"]) == (["codex", "cursor", "opencode"], [])
