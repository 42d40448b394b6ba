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
from maestroctl.system.project import WORKFLOWS

_NOBODYS_GIT = {
    **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"), os.devnull),
    **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Maestro demo"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "demo@example.invalid"),
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "--unified=0",
}


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    def output_of(self, *argv: str) -> str:
        done = subprocess.run(argv, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise Setup("demo_failed", f"{argv[0]} exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def git(self, *arguments: str) -> str:
        """Git without the user's config, attributes and ignore rules."""
        return git_runner.run(str(self.root), *arguments, env=_NOBODYS_GIT).decode()

    def write(self, path: str, text: str) -> None:
        (self.root / path).write_text(text, encoding="utf-8")

    def append(self, path: str, text: str) -> None:
        self.write(path, (self.root / path).read_text(encoding="utf-8") + text)

    def take_changes(self) -> str:
        """The diff since this was last asked."""
        diff = self.git("diff", "--no-ext-diff")
        self.git("add", "--update")
        return diff


@contextmanager
def scratch_repository(files: dict[str, str]) -> Iterator[Repository]:
    if shutil.which("git") is None:
        raise Setup("no_git", "the demo needs git, and there is none on PATH", "Install git, and run it again.")
    with tempfile.TemporaryDirectory(prefix="maestro-demo-") as folder:
        repository = Repository(Path(folder).resolve())
        (repository.root / WORKFLOWS).mkdir(parents=True)  # or a Maestro project above it would be taken for the root
        for path, text in files.items():
            repository.write(path, text)
        repository.git("init", "--template=")
        repository.git("add", *files)
        repository.git("commit", "--message", "Start the project")
        yield repository
