import os
import sys
from collections import Counter

import pytest
from deeds import DEEDS, Trial

from features.install.scene import Scene
from maestroctl.features.install import catalog
from maestroctl.system.project import assets
from mishaps import SEEDS


def _ship_only_its_few_files(scene, monkeypatch):
    monkeypatch.setattr(catalog.Catalog, "default_packs", [])
    monkeypatch.setattr(assets, "PACKAGE", str(scene.source.root / "maestroctl"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # `install` starts python3
    return scene


@pytest.fixture
def scene(tmp_path, monkeypatch):
    return _ship_only_its_few_files(Scene(tmp_path.resolve()), monkeypatch)


@pytest.fixture(scope="session")
def trials():
    """Each deed is set up once."""
    return {}


@pytest.fixture(params=DEEDS)
def trial(request, trials, tmp_path_factory, monkeypatch):
    name = request.param
    scene = trials[name].repo if name in trials else Scene(tmp_path_factory.mktemp(name).resolve())
    _ship_only_its_few_files(scene, monkeypatch)
    if name not in trials:
        trials[name] = Trial(scene, DEEDS[name])
    trials[name].rewind()
    return trials[name]


def pytest_terminal_summary(terminalreporter):
    """The long mode says how many faults of each kind it made."""
    counts = Counter()
    for report in terminalreporter.getreports("passed") if SEEDS else ():
        counts.update(dict(report.user_properties))
    for kind, count in sorted(counts.items()):
        terminalreporter.write_line(f"{count:6,} {kind}")
