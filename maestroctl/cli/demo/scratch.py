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
from maestroctl.system.project import WORKFLOWS


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    def output_of(self, *argv: str, env: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            argv, cwd=self.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        if done.returncode != 0:
            raise Setup("demo_failed", f"{argv[0]} exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def git(self, *arguments: str) -> str:
        """Git without the user's config, and without the variables that would point it at their repository."""
        env = {"PATH": os.pathsep.join(os.get_exec_path()), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
        author = ("-c", "user.name=Maestro demo", "-c", "user.email=demo@example.invalid")
        return self.output_of("git", *author, *arguments, env=env)

    def write(self, path: str, text: str) -> None:
        (self.root / path).write_text(text, encoding="utf-8")

    def append(self, path: str, text: str) -> None:
        self.write(path, (self.root / path).read_text(encoding="utf-8") + text)

    def take_changes(self) -> str:
        """The diff since this was last asked."""
        diff = self.git("diff", "--unified=0")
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
