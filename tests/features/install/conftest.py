import shutil
import sys

import pytest
from scene import Scene

from maestroctl.features.install import catalog


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH. It has this Python and what a shell script needs, and no host."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "python3").symlink_to(sys.executable)
    for name in ("git", "sh", "bash", "cat", "dirname", "mktemp", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "MAESTRO_SOURCE", "MAESTRO_REF", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def no_default_pack(monkeypatch):
    """So that a made-up source's packs come only when a test asks."""
    monkeypatch.setattr(catalog.Catalog, "default_packs", [])


@pytest.fixture
def scene(tmp_path, no_default_pack):
    return Scene(tmp_path.resolve())


@pytest.fixture(params=["lf", "crlf"])
def checkout(tmp_path, request, no_default_pack):
    """A scene, once with each kind of line end."""
    return Scene(tmp_path.resolve(), crlf=request.param == "crlf")
