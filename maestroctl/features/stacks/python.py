"""Python. A fresh worktree has no environment, so `setup` makes one, and the other commands run in it."""

from __future__ import annotations

import os
import re
import shlex

from maestroctl.features.stacks import Part, table
from maestroctl.features.stacks.folders import Folder

_PROJECTS = ("pyproject.toml", "setup.py", "Pipfile")
_REQUIREMENTS = re.compile(r"((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt")
_EXTRAS = ("dev", "test", "tests", "testing", "lint")
_TEST_FILE = re.compile(r"test.*\.py|.*_test\.py")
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
# Only from Python 3.13 on does venv keep itself out of git.
_NEW_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore"


def read(folder: Folder) -> Part | None:
    manifest = folder.first(*_PROJECTS, "requirements.txt")
    if manifest is None or not any(name.endswith(".py") for each in folder.and_below() for name in each.files):
        return None
    if folder.is_under(lambda top: _covers(top, manifest)):
        return Part(manifest, ["python"], {})
    return Part(manifest, ["python"], _Project(folder).commands())


def in_checkout(command: str, location: str) -> str:
    """A command for the person's own checkout, where no `setup` has run, and their environment may lie elsewhere."""

    def own(use: re.Match[str]) -> str:
        folder = os.path.join(location, *shlex.split(use[2] or ""))
        pythons = {f"{name}/bin/python": f"{name}/bin/python" for name in (".venv", "venv", "env")}
        pythons.update({lock: f"{manager} run python" for lock, manager in _LOCKS.items() if manager != "uv"})
        found = (python for sign, python in pythons.items() if os.path.exists(os.path.join(folder, sign)))
        return (use[1] or "") + next(found, "python3")

    return _USE_OF_VENV.sub(own, command)


def _covers(top: Folder, manifest: str) -> bool:
    if manifest == "requirements.txt":
        return bool(top.first(*_PROJECTS))
    return "workspace" in table(top.toml("pyproject.toml"), "tool", "uv")


class _Project:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.pyproject = folder.toml("pyproject.toml")
        self.tools = table(self.pyproject, "tool")
        self.requirements = sorted(filter(_REQUIREMENTS.fullmatch, folder.files))
        self.extras = [name for name in _EXTRAS if name in table(self.pyproject, "project", "optional-dependencies")]
        self.manager = _LOCKS.get(folder.first(*_LOCKS) or "") or ("poetry" if "poetry" in self.tools else "pip")
        self.declared = re.sub("#.*", "", folder.text(*_PROJECTS, "setup.cfg", *self.requirements))

    def commands(self) -> dict[str, str]:
        sources = " ".join(shlex.quote(("./" if name.startswith("-") else "") + name) for name in self._sources())
        modules = {
            "build": sources and f"-m compileall -q {sources}",
            "test": self._test(),
            "lint": "-m ruff check ."
            if self._uses("ruff")
            else ("-m flake8 --extend-exclude .venv" if self._uses("flake8") else ""),
            "typecheck": self._mypy(sources) if self._uses("mypy") else ("-m pyright" if self._uses("pyright") else ""),
        }
        needed = [tool for tool in _OWN_FILES if any(words.split()[1:2] == [tool] for words in modules.values())]
        setup = self._pip(needed) if self.manager == "pip" else f"{_INTO_VENV[self.manager]} {self._sync()}"
        python = VENV_PYTHON if setup else "python3"
        return {"setup": setup, **{kind: words and f"{python} {words}" for kind, words in modules.items()}}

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
        extras = self.extras
        if self.manager == "uv":
            every = " --all-packages" if "workspace" in table(self.tools, "uv") else ""
            return f"uv sync --locked{every}" + "".join(f" --extra {name}" for name in extras)
        if self.manager == "poetry":
            return "poetry install --no-interaction" + "".join(f" --extras {name}" for name in extras)
        if self.manager == "pdm":
            return "pdm sync" + "".join(f" --group {name}" for name in extras)
        return "pipenv sync --dev" if "Pipfile.lock" in self.folder.files else "pipenv install --dev"

    def _pip(self, tools: list[str]) -> str:
        extras = self.extras
        wanted = [f"-r {name}" for name in self.requirements]
        if "setup.py" in self.folder.files or {"project", "build-system"} & {*self.pyproject}:
            wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
        wanted += tools
        return f"{_NEW_VENV} && .venv/bin/python -m pip install -q {' '.join(wanted)}" if wanted else ""
