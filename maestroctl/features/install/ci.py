"""The workflows that `install --ci github` writes, from the templates in `github/`."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.features.install import content
from maestroctl.system.project import Project

GITHUB = "github"
# GitHub reads workflows only at a repository's top, so these alone of an install's files may lie above the project.
ABOVE_THE_PROJECT = re.compile(r"(\.\./)+\.github/workflows/maestro-[\w-]+\.yml")


class Runtime(NamedTuple):
    name: str
    package: str  # on npm, at the version that the tests run
    key: str


RUNTIMES = {
    "claude-code": Runtime("claude", "@anthropic-ai/claude-code@2.1.358", "ANTHROPIC_API_KEY"),
    "codex": Runtime("codex", "@openai/codex@0.177.3", "CODEX_API_KEY"),
    "opencode": Runtime("opencode", "opencode-ai@1.19.5", "ANTHROPIC_API_KEY"),
}


def folder_of(project: Project) -> str:
    """Where the project lies in its repository. Empty at the top."""
    return project.root[len(project.repository()) :].strip("/")


def name_of(kind: str, folder: str) -> str:
    """A name for a file or a branch, which tells the projects of one repository apart."""
    return "-".join(["maestro", kind, *re.findall(r"\w+", folder)])


def files(project: Project, hosts: list[str]) -> dict[str, bytes]:
    """Each by its path from the project."""
    folder, runtime = folder_of(project), _runtime(hosts)
    values = {
        "FOLDER": json.dumps(folder or ".", ensure_ascii=False),
        "CHECK": name_of("check", folder),
        "RUN": name_of("run", folder),
        "PACKAGE": runtime and runtime.package,
        "KEY": runtime and runtime.key,
        "RUNTIME": runtime and runtime.name,
    }
    home = os.path.relpath(os.path.join(project.repository(), ".github/workflows"), project.root)
    return {f"{home}/{name_of(kind, folder)}.yml": _filled(kind, values) for kind in ("check", "run")}


def next_step(project: Project, hosts: list[str]) -> str:
    runtime = _runtime(hosts)
    key = f"add the secret {runtime.key} to the repository" if runtime else "name a --runtime there for agent steps"
    return f"Push {name_of('run', folder_of(project))}.yml to the default branch, and {key}."


def _runtime(hosts: list[str]) -> Runtime | None:
    """The first of the hosts that can do a run's agent steps."""
    return next((RUNTIMES[host] for host in RUNTIMES if host in hosts), None)


def need_a_repository(project: Project) -> None:
    if not os.path.exists(os.path.join(project.repository(), ".git")):
        raise Setup("no_repository", f"--ci needs git, and {project.root} is in no repository", "Run `git init`.")
    if "${{" in folder_of(project):
        message = f"GitHub would read the name of {project.root} as an expression"
        raise Setup("bad_root", message, "Rename the folder.")


def _filled(kind: str, values: dict[str, str | None]) -> bytes:
    """A template with each %NAME% filled in. A line whose value is None is left out."""
    text = content.plain((Path(__file__).with_name(GITHUB) / f"{kind}.yml").read_bytes()).decode()
    mark = re.compile("%([A-Z]+)%")
    lines = (line for line in text.splitlines(keepends=True) if all(values[name] for name in mark.findall(line)))
    return os.fsencode(mark.sub(lambda found: values[found[1]] or "", "".join(lines)))
