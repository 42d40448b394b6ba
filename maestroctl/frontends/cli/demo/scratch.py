"""The demo's git repository, which lasts only as long as the demo."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from maestroctl.errors import Setup
from maestroctl.system import git_runner
from maestroctl.system.project import WORKFLOWS, assets

NAME = "bills"
_NOBODYS_GIT = {
    **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"), os.devnull),
    **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Maestro demo"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "demo@example.invalid"),
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
}


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    def run(self, argv: list[str], stdin: str = "") -> subprocess.CompletedProcess[str]:
        """The engine commits here, which must not ask for the user's signing key or run their hooks."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env = {**inherited, **_NOBODYS_GIT, "TMPDIR": str(self.root.parent)}  # what a stopped call leaves goes too
        return subprocess.run(argv, cwd=self.root, env=env, input=stdin, capture_output=True, encoding="utf-8")

    def maestroctl(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run([*assets.engine_argv(), *arguments])

    def git(self, *arguments: str) -> str:
        """Git without the user's config, attributes and ignore rules."""
        return git_runner.run(str(self.root), *arguments, env=_NOBODYS_GIT).decode()

    def write(self, path: str, text: str) -> None:
        (self.root / path).write_text(text, encoding="utf-8")

    def read(self, path: str) -> str:
        return (self.root / path).read_text(encoding="utf-8")

    def take_changes(self) -> str:
        """The diff since this was last asked."""
        diff = self.git("diff", "--no-ext-diff", "--unified=0")
        self.git("add", "--update")
        return diff


@contextmanager
def scratch_repository(files: dict[str, str]) -> Iterator[Repository]:
    if shutil.which("git") is None:
        raise Setup("no_git", "the demo needs git, and there is none on PATH", "Install git, and run it again.")
    with tempfile.TemporaryDirectory(prefix="maestro-demo-") as folder:
        repository = Repository(Path(folder).resolve() / NAME)
        (repository.root / WORKFLOWS).mkdir(parents=True)  # or a Maestro project above it would be taken for the root
        for path, text in files.items():
            repository.write(path, text)
        repository.git("init", "--template=")
        repository.git("add", *files)
        repository.git("commit", "--message", "Start the project")
        yield repository
