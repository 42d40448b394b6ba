"""What every test has, be it the engine's or a pack's."""

import gc
import os
import shutil
import signal
import sys

import pytest

import forking_supervisor
from harness import CHECKOUT, Repo
from installs import programs, wheel  # noqa: F401
from maestroctl.system.processes import launch
from maestroctl.system.project import leads, workers

# With it, each of the thousands of processes that the tests start would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)  # or looking for garbage among all the collected tests takes a tenth of the time
# Under `nohup` or `&` these are ignored, and so would be in every process that a test sends them to.
for number, handler in {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}.items():
    signal.signal(number, handler)


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    """The tests themselves may be run from an agent's shell."""
    for name in (*leads.MARKERS, leads.WORKER, workers.STARTED_BY):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def away_from_the_users_folders(tmp_path_factory):
    """No test sees the user's own plugins, or touches what they have trusted."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        yield


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """No test cuts the power. Those of durability put their own `fsync` in place, and look at what it is given."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # which still fails for a closed file
        yield


@pytest.fixture(scope="module")
def forked_scripts():
    """A script that calls the engine is a fork, and no new Python. Calls that are real processes stay as they are."""
    launch.dismiss_supervisor()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "_PROGRAM", forking_supervisor.PROGRAM)
        yield
    launch.dismiss_supervisor()


@pytest.fixture
def repo(tmp_path):
    """A scratch project. Its calls go through the real command line, inside this process."""
    return Repo(tmp_path.resolve() / "project")


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The working tree as a repository of its own, so that edits count before they are committed."""
    copy = Repo(tmp_path_factory.mktemp("source"))
    shutil.copytree(CHECKOUT, copy.root, ignore=shutil.ignore_patterns(".*", "__pycache__"), dirs_exist_ok=True)
    for name in (".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, copy.root)
    copy.git("init")
    copy.git("add", ".")
    copy.git("commit", "--no-verify", "--message", "All of it")
    return copy.root


@pytest.fixture
def host_on_path(tmp_path_factory, monkeypatch):
    """A `claude` to be found, which cannot be run."""
    folder = tmp_path_factory.mktemp("host")
    (folder / "claude").touch(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
