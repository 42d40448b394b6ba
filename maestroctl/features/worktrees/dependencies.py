"""Tell when a `setup` that passed on one commit holds for another: it only fetches the same dependencies."""

from __future__ import annotations

import posixpath
import re

from maestroctl.errors import Setup
from maestroctl.system import git, test_files

_FLAGS = r"(?: -[\w=.-]+)*"
_CHOSEN = r"(?: --(?:extras?|group|with) \S+| -[\w=.-]+)*"
# A project is installed only as a link to its files. A copy of them would go stale.
_PIP = r"(?: -q| --quiet| -U| --upgrade| (?:-e|-r|-c|--editable|--group) \S+| '?[A-Za-z][\w.,\[\]<>=!~*-]*'?)+"
_FETCHES = re.compile(
    r"(?:env |-u \w+ |\w+=\S+ )*(?:"
    rf"\S*python[\d.]* -m venv{_FLAGS} \S+|(?:\S*python[\d.]* -m |\S*/|uv )?pip3? install{_PIP}"
    r"|echo '\*' > \S+/\.gitignore"
    rf"|(?:uv sync|poetry install|pdm (?:sync|install)|pipenv (?:sync|install)){_CHOSEN}"
    rf"|(?:npm ci|(?:npm|pnpm|yarn|bun) install){_FLAGS}|go mod download|cargo fetch{_FLAGS}|bundle install{_FLAGS})"
)
_COPIES = re.compile(r"--no-editable|--install-links")
_READ_AS_IT_IS = re.compile(r"\.(pyi?|[cm]?[jt]sx?|rb|go|md|rst)$")  # C and Rust may be compiled into a package
# By manifest: the signs that an install builds or copies some of the project's own code.
_TAKES_OWN_CODE = {
    ("package.json",): r'"((pre|post)?(install|prepare)|prepublish)"[[:space:]]*:|"file:',
    ("setup.py", "pyproject.toml", "Pipfile"): r"mypyc|[Cc]ython|file:|[{,][[:space:]]*path[[:space:]]*=",
    ("req*.txt", "req*.in"): r"^[[:space:]]*(\.|[[:alnum:]_-]+/)|file:",
}
_SCRIPTS = re.compile(r"setup\.py|\w*build\w*\.py|_*version_*\.py|\.pnpmfile\.cjs")


def are_the_same(folder: str, command: str, then: str) -> bool:
    """In any doubt the answer is no, which costs only time."""
    if _COPIES.search(command) or not all(_FETCHES.fullmatch(part.strip()) for part in command.split("&&")):
        return False
    try:
        changed = git.paths(folder, "diff", "--name-only", "--no-renames", "-z", then, "HEAD", "--")
        return all(map(_is_no_manifest, changed)) and all(
            git.ask(folder, "grep", "-qE", sign, "HEAD", "--", *(f":/*{name}" for name in names)) is None
            for names, sign in _TAKES_OWN_CODE.items()
        )
    except Setup:  # that commit is gone
        return False


def _is_no_manifest(path: str) -> bool:
    is_script = _SCRIPTS.fullmatch(posixpath.basename(path))
    return bool(_READ_AS_IT_IS.search(path)) and not (is_script or test_files.is_setting(path))
