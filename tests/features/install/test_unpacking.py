"""The engine's archive, and the copies of it that a project's launcher makes."""

import hashlib
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from harness import Repo
from maestroctl.features.install import launchers, package, unpack
from maestroctl.system.project.assets import LAUNCHER

# It waits for its input to end, and only then loads its version.
MAIN = b"""
import sys
def run():
    print("started", flush=True)
    sys.stdin.read()
    from maestroctl.late import VERSION
    print(VERSION)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    repo = Repo(tmp_path.resolve() / "project")
    repo.git("init")
    for path, data in launchers.BESIDE_THE_ARCHIVE.items():
        repo.write(path, data)
    release(repo, 1)
    repo.git("add", ".")
    repo.git("commit", "--message", "Install")
    return repo


def release(project, version):
    files = {"__init__.py": b"", "__main__.py": MAIN, "late.py": f"VERSION = {version}".encode()}
    project.write(package.ARCHIVE, package.archive({f"maestroctl/{name}": data for name, data in files.items()}))


def start(root):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-S", f"{root}/{LAUNCHER}"], text=True, **pipes)


def finish(child):
    """The version that ran, or else the error."""
    out, err = child.communicate()
    return err or int(out.split()[-1])


def running(project):
    child = start(project.root)
    assert child.stdout.readline() == "started\n"
    return child


def copies(project):
    return [Path(copy) for copy in unpack.copies(str(project.root))]


def test_the_archive_is_a_zip_file_with_the_same_bytes_on_every_python():
    files = {"b/é.txt": b"two\n", "a.py": b"one\n"}
    archive = package.archive(files)
    assert hashlib.sha256(archive).hexdigest()[:16] == "d011d5b3199a7eed"
    assert zipfile.ZipFile(io.BytesIO(archive)).testzip() is None and unpack.contents(archive) == files


def test_first_calls_at_once_share_one_copy(project):
    assert [finish(child) for child in [start(project.root) for _ in range(6)]] == [1] * 6
    assert len(copies(project)) == 1 and project.git("status", "--porcelain") == ""


def test_a_kill_while_unpacking_leaves_nothing_that_is_used_or_kept(project):
    kill = f"import os, unpack; os.fsync = lambda _: os._exit(9); unpack.use({str(project.root)!r})"
    assert subprocess.run([sys.executable, "-c", kill], cwd=project.root / ".maestro/engine").returncode == 9
    assert copies(project) == [] and finish(start(project.root)) == 1
    (copy,) = copies(project)
    assert set(os.listdir(copy.parent)) == {".lock", copy.name}


@pytest.mark.parametrize("git_is_writable", [True, False])
def test_git_clean_in_the_middle_of_a_call_does_no_harm(project, git_is_writable):
    if not git_is_writable:
        project.write(".git/maestroctl", "")
    child = running(project)
    assert project.git("status", "--porcelain") == ""
    project.git("clean", "-fdx")
    assert finish(child) == 1


def test_each_branch_runs_its_own_engine_and_old_copies_go_unless_in_use(project):
    first = running(project)
    for version in range(2, 7):
        release(project, version)
        assert finish(start(project.root)) == version
    assert len(copies(project)) == 4 and finish(first) == 1
    project.git("restore", ".")
    assert finish(start(project.root)) == 1


def test_the_copy_of_a_project_that_has_moved_goes_after_a_month(project):
    finish(start(project.root))
    (old,) = copies(project)
    os.utime(old / unpack.PROJECT, (0, 0))
    moved = project.root.rename(project.root.with_name("moved"))
    assert finish(start(moved)) == 1 and not list(moved.glob(f".git/maestroctl/engines/{old.name}"))


def test_a_linked_worktrees_copy_goes_with_it(project, tmp_path):
    project.git("worktree", "add", str(tmp_path / "linked"))
    assert finish(start(tmp_path / "linked")) == 1 and list(project.root.glob(".git/**/late.py"))
    project.git("worktree", "remove", str(tmp_path / "linked"))
    assert not list(project.root.glob(".git/**/late.py"))


def test_a_checkout_that_cannot_be_written_uses_the_cache_and_then_a_private_temporary_folder(project, tmp_path):
    for path in (".git/maestroctl", ".maestro/local"):  # a file in the way stops even root
        project.write(path, "")
    assert finish(start(project.root)) == 1
    assert [copy.parent for copy in copies(project)] == [tmp_path / "home/.cache/maestroctl/engines"]
    (tmp_path / "home/.cache").rename(tmp_path / "gone")
    (tmp_path / "home/.cache").write_text("")
    assert finish(start(project.root)) == 1
    (copy,) = copies(project)
    assert copy.parent.parent == tmp_path / "tmp"
    copy.parent.chmod(0o777)
    assert "others can write to it" in finish(start(project.root))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data.replace(b"\n", b"\r\n"), lambda data: data[:99]]
)
def test_a_damaged_archive_is_named_and_not_unpacked(project, damage):
    project.write(package.ARCHIVE, damage((project.root / package.ARCHIVE).read_bytes()))
    assert "it is damaged. Restore it with git" in finish(start(project.root)) and copies(project) == []


def compiled_by_a_call(project):
    """The names of the project's files that Python had to compile."""
    argv = [sys.executable, "-SBv", f"{project.root}/{LAUNCHER}"]
    done = subprocess.run(argv, input="", capture_output=True, text=True)
    assert done.stdout.split() == ["started", "1"]
    sources = [line for line in done.stderr.splitlines() if line.startswith(f"# code object from {project.root}")]
    return {os.path.basename(line) for line in sources}


def test_a_python_that_writes_no_bytecode_compiles_the_engine_only_once(project):
    assert compiled_by_a_call(project) == {"unpack.py"}
    assert compiled_by_a_call(project) == set()
    os.utime(project.root / launchers.UNPACKER, (0, 0))  # as by a checkout
    assert [compiled_by_a_call(project) for _ in range(2)] == [{"unpack.py"}, set()]
    assert project.git("status", "--porcelain") == ""


def test_it_compiles_no_more_than_it_needs_where_nothing_can_be_kept(project):
    copy = Path(unpack._copy(str(project.root)))
    (copy / ".compiling").mkdir()  # which not even root can open for writing
    assert compiled_by_a_call(project) == {"unpack.py", "__init__.py", "__main__.py", "late.py"}
    assert not [*copy.rglob("*.pyc")]
