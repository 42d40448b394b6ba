"""New tests are tried in a copy of the old code, which borrows the checkout's packages."""

import errno
import os
import sys
import tempfile

import pytest

from maestroctl.features.worktrees.old_code import idle_tests
from maestroctl.system import saved_reports
from maestroctl.system.project import Project, variables

RUN = f"{sys.executable} -B -m unittest"


@pytest.fixture
def try_out(project):
    """Change the code, add a test that asserts this, and give the idle files."""
    project.write("src/rate.py", "RATE = 1\n")
    project.write(".gitignore", "node_modules\n.env\n")
    project.git("add", "src", ".gitignore")
    project.git("commit", "-m", "Rate")
    project.start("nodes: [{id: a, instruction: x}]")

    def call(claim, command=RUN):
        project.write("src/rate.py", "RATE = 2\n")
        project.write("src/new.py", "")
        project.write(
            "test_a.py", f"import os, unittest, rate\nclass T(unittest.TestCase):\n def test(_): assert {claim}"
        )
        return idle_tests(Project(str(project.root)), "s", ".", [command], [], "HEAD", 60)

    return call


def test_an_editable_install_does_not_lead_to_the_new_code(project, try_out, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    assert try_out("rate.RATE == 2") == try_out("os.path.exists('src/new.py')") == []
    assert try_out("rate.RATE") == ["test_a.py"]


def test_the_copy_has_the_packages_and_cannot_remove_them(project, try_out):
    project.write("node_modules/@shop/a/index.js", "")
    project.write(".env", "")
    os.symlink("../../src", project.root / "node_modules/@shop/own")
    needs = "test -f .env -a -f node_modules/@shop/a/index.js && grep 1 node_modules/@shop/own/rate.py"
    assert try_out("True", f"{needs} && rm -r node_modules && {RUN}") == ["test_a.py"]
    assert (project.root / "node_modules/@shop/a/index.js").exists()
    assert (project.root / "src/rate.py").read_text() == "RATE = 2\n"


def test_a_command_whose_results_are_not_read_accuses_nobody(try_out):
    assert try_out("True", "true") == []


def test_tests_that_reach_the_checkouts_code_from_the_copy_are_not_accused(project, try_out):
    """As through an editable install of another folder than `src`, a container or a running server."""
    project.write("node_modules/shop.pth", "")
    reaching = f'PYTHONPATH="$(dirname "$(realpath node_modules/shop.pth)")/../src:$PYTHONPATH" {RUN}'
    assert try_out("rate.RATE == 2", reaching) == []


def test_the_copy_may_lie_on_another_file_system(project, try_out, monkeypatch):
    def within_one(move):
        def checked(old, new):
            if len({str(path).startswith(str(project.root)) for path in (old, new)}) == 2:
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            move(old, new)

        return checked

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, within_one(getattr(os, name)))
    assert try_out("rate.RATE") == ["test_a.py"]


def test_failures_on_the_old_code_are_not_the_results_of_the_step_around(project, try_out, monkeypatch):
    project.write("tmp/.gitignore", "*\n")
    monkeypatch.setattr(tempfile, "tempdir", str(project.root / "tmp"))
    monkeypatch.setenv(variables.ROOT, str(project.root))
    monkeypatch.setenv(saved_reports.INBOX, str(project.root / "tmp/inbox"))
    assert try_out("rate.RATE == 2") == [] and not (project.root / "tmp/inbox").exists()
