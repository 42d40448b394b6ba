"""Maestro as users get it: in a bare venv, away from the checkout and with no network, or over an older install."""

import os
import shutil
import subprocess
import sys
from importlib.util import cache_from_source

import pytest

from harness import CHECKOUT
from maestroctl import __version__
from maestroctl.features.install import unpack
from maestroctl.system.project import assets
from oracles import build_tools

OFFLINE = ["--no-build-isolation", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]


def run(*argv, cwd, stdin="", **env):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    argv = [str(word) for word in argv]
    done = subprocess.run(argv, cwd=cwd, env={**inherited, **env}, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    """Built from the source distribution, as for a release, so that both are tested."""
    folder, tools = tmp_path_factory.mktemp("dist"), {"PYTHONPATH": build_tools()}
    run(sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", folder, cwd=source, **tools)
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, *folder.glob("*.tar.gz"), cwd=folder, **tools)
    return folder / f"maestroctl-{__version__}-py3-none-any.whl"


@pytest.fixture(scope="session", params=["wheel", "git"])
def programs(request, source, tmp_path_factory):
    """The `bin` folder of a fresh venv that has only this package."""
    target = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{source.as_uri()}"
    venv, tools = tmp_path_factory.mktemp("venv"), {"PYTHONPATH": build_tools()}
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=venv)
    flags = ["--ignore-installed", "--no-compile", *OFFLINE]
    run(venv / "bin/python", "-m", "pip", "install", *flags, target, cwd=venv, **tools)
    return venv / "bin"


def unpack_with_bytecode(repo):
    """Unpack a project's engine as its first call would, and spare it the compiling: the checkout has done that."""
    root, archive = str(repo.root), (repo.root / unpack.ARCHIVE).read_bytes()
    copy = repo.root / next(unpack.stores(root)) / unpack.name_of(root, archive)
    for name, data in {**unpack.contents(archive), unpack.PROJECT: os.fsencode(root)}.items():
        repo.write(copy / name, data)
        if name.endswith(".py") and os.path.exists(bytecode := cache_from_source(CHECKOUT / name)):
            shutil.copystat(CHECKOUT / name, copy / name)  # by which Python knows that the bytecode is current
            with open(bytecode, "rb") as file:
                repo.write(cache_from_source(copy / name), file.read())


def upgrade_from_format_1(repo, export, slug, *, keeps_workflows=False):
    """Put a project of that release in the repository's place, and upgrade it as the manual says.

    `export` is from `git fast-export`, and is never changed. That release's `install.sh` set the project up, and its
    engine drove the run. The export lacks that engine's folder, the skills, the manual and any worktrees. Its branch
    `uncommitted` has the other files of the working tree.

    From then on, calls go to the project's own engine. A team that has edited its workflows keeps them as they were.
    """
    shutil.rmtree(repo.root)
    repo.root.mkdir()
    repo.git("init", "--initial-branch=main")
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "test@example.invalid")
    run("git", "fast-import", cwd=repo.root, stdin=export.read_text(encoding="utf-8"))
    repo.git("checkout", "uncommitted", "--", ".")
    repo.git("reset")
    repo.git("branch", "-D", "uncommitted")
    report = repo.call("install", "--json")
    assert report["edited"] == [] and report["workflows"]["errors"] == 0, report
    unpack_with_bytecode(repo)
    repo.program = [sys.executable, assets.LAUNCHER]
    if keeps_workflows:
        repo.git("checkout", ".maestro/workflows")
    repo.git("add", "--all", "--", ".claude", ".gitattributes", ".maestro", "maestro")
    repo.git("commit", "--message", "Upgrade Maestro")
    repo.call("rebase", "--slug", slug)
