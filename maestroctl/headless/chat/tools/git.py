"""`read_git`: four commands that only read. No word of the model's reaches git as an option."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path

from maestroctl.headless.chat.arguments import flag, number, schema, text
from maestroctl.headless.chat.tool import READ, Excerpt, Tool, ToolError
from maestroctl.headless.chat.tools import need_to_read, path_of, programs
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import git_runner
from maestroctl.system.project import Project

_SETTINGS = ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.quotePath=false", "protocol.allow=never")
_OPTIONS = ("--no-optional-locks", "--literal-pathspecs", *(word for each in _SETTINGS for word in ("-c", each)))
_DIFFING = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short")
_OF_COMMITS = (*_DIFFING, "--no-show-signature", "--format=medium")
_COMMANDS = {
    "status": ("--short", "--branch", "--untracked-files=all"),
    "diff": _DIFFING,
    "log": _OF_COMMITS,
    "show": _OF_COMMITS,
}


def tool(root: Path) -> Tool:
    parameters = schema(
        "command",
        command={"type": "string", "enum": list(_COMMANDS)},
        revision=text("A commit such as HEAD, or a range such as main...HEAD. `diff` without one is what is unstaged."),
        path=text("Only this file or folder, in the repository that holds it. Default: the working folder."),
        stat=flag("Name the changed files, in place of a patch."),
        staged=flag("For `diff`: what is staged."),
        count=number("For `log`: how many commits (20)."),
    )
    about = "Read-only git. A diff leaves out untracked files: `status` names them."
    return Tool("read_git", about, parameters, READ, _git, partial(need_to_read, root))


def ignored(path: Path) -> set[Path]:
    """The untracked files and whole folders under a path that git ignores."""
    if (top := _top(path)) is None:
        return set()
    listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z", "--", str(path))
    return {top / name for name in _ask(top, *listing).split("\0") if name}


def _ask(top: Path, *arguments: str) -> str:
    """Ask git a question that starts no other program. Empty if the answer is no. Raises ToolError."""
    try:
        return os.fsdecode(git_runner.ask(str(top), *_OPTIONS, *arguments) or b"")
    except git_runner.GitFailed as failure:
        raise ToolError(failure.message) from None


def _top(path: Path) -> Path | None:
    """Git starts there. Lower down, it would obey any folder that is laid out like a bare repository."""
    top = Path(Project(str(path)).repository())
    return top if (top / ".git").exists() else None


def _git(job: Job, given: dict[str, Json]) -> str:
    path, command, output = path_of(job, given), given["command"], Excerpt()
    if (top := _top(path)) is None:
        raise ToolError(f"{path} is in no git repository")
    options = [*_COMMANDS[command]]
    if command != "status":
        if given.get("stat", False):
            options.append("--stat=200")
        if command == "diff" and given.get("staged", False):
            options.append("--cached")
        if command == "log":
            options.append(f"--max-count={min(given.get('count', 20), 1000)}")
        options += [_hashes(top, given["revision"])] if given.get("revision") else []
    # These can run a repository's filters, and print without end, so they are run as the model's own commands are.
    argv = ["git", *_OPTIONS, command, *options, "--", *([str(path)] if path != top else [])]
    code, stderr = programs.run(job, argv, str(top), output.add)
    if code:
        raise ToolError(f"git exited with {code}: {stderr}")
    return str(output) or "[Nothing.]"


def _hashes(top: Path, revision: str) -> str:
    """The same commit or range, in a form that can be nothing else."""
    parts = re.split(r"(\.{2,3})", revision, maxsplit=1)
    for position in range(0, len(parts), 2):
        name = f"{parts[position] or 'HEAD'}^{{commit}}"
        said = "" if name.startswith("-") else _ask(top, "rev-parse", "--verify", "--quiet", name)
        if not re.fullmatch(r"[0-9a-f]+\n", said):
            raise ToolError(f"{show(parts[position])} is no commit of {top}. Give a file as `path`.")
        parts[position] = said.strip()
    return "".join(parts)
