"""Python. A fresh worktree has no environment, so `setup` makes one, and the other commands run in it."""

from __future__ import annotations

import os
import re
import shlex
from typing import Iterable

from maestroctl.features.stacks import Part, chain, table
from maestroctl.features.stacks.folders import Folder, walk
from maestroctl.features.stacks.python_needs import Needs
from maestroctl.features.stacks.sources import OnDisk

_PROJECTS = ("pyproject.toml", "setup.py", "Pipfile")
_TEST_FILE = re.compile(r"test.*\.py|.*_test\.py")
_TESTS = re.compile(r"tests?|testing|conftest\.py|test_.*\.py")
_HAS_PROGRAMS = re.compile(r"(?m)^\[(project|tool\.poetry)\.scripts\]|^scripts[ .=]|console_scripts")
_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv", "Pipfile": "pipenv"}
_OWN_FILES = {
    "pytest": ("pytest.ini", "conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
}
VENV_PYTHON = ".venv/bin/python"
# Unless it is told, each manager installs into whichever environment the person has activated or configured.
_INTO_VENV = {
    "uv": "UV_PROJECT_ENVIRONMENT=.venv",
    "poetry": "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true",
    "pdm": "PDM_IGNORE_ACTIVE_VENV=1 PDM_USE_VENV=1 PDM_VENV_IN_PROJECT=1",
    "pipenv": "PIPENV_IGNORE_VIRTUALENVS=1 PIPENV_VENV_IN_PROJECT=1",
}
_USE_OF_VENV = re.compile(r"""(\(cd ('[^']*'|\S+) && [^()]*?)?(?<![\w./])\.venv/bin/python(?![\w.])""")
_PROBE = """import importlib.util, os, sys
for spec in filter(None, map(importlib.util.find_spec, sys.argv[1:])):
    if spec.origin and not os.path.realpath(spec.origin).startswith(os.getcwd() + os.sep):
        print(spec.name, "from", os.path.dirname(spec.origin))"""
# Only from Python 3.13 on does venv keep itself out of git.
_NEW_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore"


def read(folder: Folder) -> Part | None:
    manifest = folder.first(*_PROJECTS, "requirements.txt")
    if manifest is None or not any(name.endswith(".py") for each in folder.and_below() for name in each.files):
        return None
    if folder.is_under(lambda top: _covers(top, manifest)):
        return Part(manifest, ["python"], {})
    project = _Project(folder)
    return Part(manifest, ["python"], project.commands(), project.needs.notes)


def in_checkout(command: str, location: str) -> str:
    """A command for the person's own checkout, where no `setup` has run, and their environment may lie elsewhere."""

    def own(use: re.Match[str]) -> str:
        folder = os.path.join(location, *shlex.split(use[2] or ""))
        pythons = {f"{name}/bin/python": f"{name}/bin/python" for name in (".venv", "venv", "env")}
        pythons.update({lock: f"{manager} run python" for lock, manager in _LOCKS.items() if manager != "uv"})
        found = (python for sign, python in pythons.items() if os.path.exists(os.path.join(folder, sign)))
        return (use[1] or "") + next(found, "python3")

    return _USE_OF_VENV.sub(own, command)


def import_probe(test: str, location: str) -> str | None:
    """If a test command uses the person's own Python: one that prints each package which that finds elsewhere."""
    program = re.match(r"(python[\d.]*) -m |pytest\b", test)
    project = walk(OnDisk(location), [])[0] if program else None
    if not (program and project) or "pythonpath" in project.text(
        "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"
    ):
        return None
    homes = [project, *(project.children[name] for name in ("src", "lib") if name in project.children)]
    packages = [name for home in homes for name, child in home.children.items() if "__init__.py" in child.files]
    # A bare `pytest` looks in the current folder only for a conftest.py there, or for tests that are a package.
    looks_here = program[1] or "conftest.py" in project.files or any(map(_TESTS.fullmatch, packages))
    own = [name for name in packages if name.isidentifier() and not _TESTS.fullmatch(name)]
    return shlex.join([program[1] or "python3", *([] if looks_here else ["-I"]), "-c", _PROBE, *own])


def _covers(top: Folder, manifest: str) -> bool:
    if manifest == "requirements.txt":
        return bool(top.first(*_PROJECTS))
    return "workspace" in table(top.toml("pyproject.toml"), "tool", "uv")


def _paths(names: list[str]) -> str:
    return " ".join(shlex.quote(("./" if name.startswith("-") else "") + name) for name in names)


def _flags(flag: str, values: Iterable[str]) -> str:
    return "".join(f" {flag} {shlex.quote(value)}" for value in values)


class _Project:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.pyproject = folder.toml("pyproject.toml")
        self.tools = table(self.pyproject, "tool")
        self.needs = Needs(folder, self.pyproject)
        self.manager = _LOCKS.get(folder.first(*_LOCKS) or "") or ("poetry" if "poetry" in self.tools else "pip")
        self.declared = re.sub("#.*", "", "\n".join([folder.text(*_PROJECTS, "setup.cfg"), *self.needs.files.values()]))

    def commands(self) -> dict[str, str]:
        sources = _paths(self._sources())
        typed = _paths([name for name in self._sources() if not _TESTS.fullmatch(name)]) or sources
        modules = {
            "build": sources and f"-m compileall -q {sources}",
            "test": self._test(),
            "lint": self._lint(),
            "typecheck": self._mypy(typed) if self._uses("mypy") else ("-m pyright" if self._uses("pyright") else ""),
        }
        needed = [tool for tool in _OWN_FILES if any(words.split()[1:2] == [tool] for words in modules.values())]
        setup = self._pip(needed) if self.manager == "pip" else f"{_INTO_VENV[self.manager]} {self._sync()}"
        python = VENV_PYTHON if setup else "python3"
        commands = {kind: words and f"{python} {words}" for kind, words in modules.items()}
        if setup and commands["test"] and _HAS_PROGRAMS.search(self.declared):  # or a test would find the person's own
            commands["test"] = f'PATH="$PWD/.venv/bin:$PATH" {commands["test"]}'
        return {"setup": setup, **commands}

    def _is_configured(self, tool: str) -> bool:
        sections = re.findall(r"(?m)^\[(?:tool:)?(\w+)\]", self.folder.text("setup.cfg", "tox.ini"))
        return tool in (*self.tools, *sections) or bool(self.folder.first(*_OWN_FILES[tool]))

    def _is_required(self, tool: str) -> bool:
        return bool(re.search(rf"""(?m)(^\s*|["']){tool}\b""", self.declared))

    def _uses(self, tool: str) -> bool:
        """Whether the project has a tool. Another manager's environment has only what the project requires."""
        return self._is_required(tool) or (self.manager == "pip" and self._is_configured(tool))

    def _sources(self) -> list[str]:
        children = self.folder.children
        packages = [name for name, child in children.items() if name == "src" or "__init__.py" in child.files]
        scripts = sorted(name for name in self.folder.files if name.endswith(".py") and name != "setup.py")
        holding = [name for name, child in children.items() if any(file.endswith(".py") for file in child.files)]
        return packages or scripts or holding

    def _lint(self) -> str:
        """Few projects pass flake8's defaults: one without settings for it gives flags that are not known here."""
        if self._uses("ruff"):
            return "-m ruff check ."
        return "-m flake8 --extend-exclude .venv" if self._uses("flake8") and self._is_configured("flake8") else ""

    def _mypy(self, sources: str) -> str:
        has_files = re.search(r"(?m)^(files|packages) *=", self.folder.text(*_OWN_FILES["mypy"]))
        return "-m mypy" if has_files or {"files", "packages"} & {*table(self.tools, "mypy")} else f"-m mypy {sources}"

    def _test(self) -> str:
        """The test command. unittest passes on finding nothing, so it serves only where it finds every test."""
        if self._uses("pytest"):
            return "-m pytest"
        if "manage.py" in self.folder.files:
            return "manage.py test --noinput"
        tests = [(each, name) for each in self.folder.and_below() for name in each.files if _TEST_FILE.fullmatch(name)]
        if not tests:
            return ""
        home = tests[0][0]
        if not all(each is home and name.startswith("test") and "TestCase" in each.text(name) for each, name in tests):
            return "-m pytest"
        start = shlex.quote(f"./{self.folder.path_to(home)}") + (" -t ." if "__init__.py" in home.files else "")
        return "-m unittest discover" if home is self.folder else f"-m unittest discover -s {start}"

    def _sync(self) -> str:
        extras, groups = self.needs.extras, self.needs.groups
        if self.manager == "uv":
            every = " --all-packages" if "workspace" in table(self.tools, "uv") else ""
            others = (name for name in groups if name != "dev")
            return f"uv sync --locked{every}{_flags('--extra', extras)}{_flags('--group', others)}"
        if self.manager == "poetry":
            groups = [name for name in groups if table(self.tools, "poetry", "group", name).get("optional")]
            return f"poetry install --no-interaction{_flags('--extras', extras)}{_flags('--with', groups)}"
        if self.manager == "pdm":  # which installs its groups for development unasked, and only what is locked
            locked = self.folder.text("pdm.lock").partition("[[package]]")[0]
            return "pdm sync" + _flags("--group", (name for name in extras if f'"{name}"' in locked))
        return "pipenv sync --dev" if "Pipfile.lock" in self.folder.files else "pipenv install --dev"

    def _pip(self, tools: list[str]) -> str:
        """Beside a file with hashes, pip would refuse whatever has none."""
        extras, pip = self.needs.extras, f"{VENV_PYTHON} -m pip install -q"
        groups = [name for name in self.needs.groups if name in table(self.pyproject, "dependency-groups")]
        wanted = _flags("--group", groups)
        if "setup.py" in self.folder.files or {"project", "build-system"} & {*self.pyproject}:
            wanted += _flags("-e", [f".[{','.join(extras)}]" if extras else "."])
        wanted += "".join(f" {shlex.quote(each)}" for each in dict.fromkeys([*tools, *self.needs.loose()]))
        files = _flags("-r", self.needs.files)
        installs = [files, wanted] if "--hash" in "".join(self.needs.files.values()) else [files + wanted]
        steps = [pip + words for words in (" 'pip>=25.1'" if groups else "", *installs) if words]  # for --group
        return chain([_NEW_VENV, *steps]) if steps else ""
