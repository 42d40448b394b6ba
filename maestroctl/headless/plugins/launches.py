"""What a tool or a server is started with, and the repository's files that it would run, by which it is trusted."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from maestroctl.features.install.unpack import ARCHIVE
from maestroctl.headless.driver import keys
from maestroctl.record import Json
from maestroctl.syntax.values import walk
from maestroctl.system.project import Project, assets, trust

_IN_A_WORD = re.compile(r"""[^\s=:,;|&<>()'"`]+""")
_FROM_A_ROOT = re.compile(r"^\$\{?(?:MAESTRO_ROOT|PWD)\}?/")
_ENTRY_POINTS = ("__main__.py", "index.js", "package.json", "pyproject.toml", "main.go", "Cargo.toml")
_READ_BY = {
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn", "bun"), ("package.json", ".npmrc")),
    **dict.fromkeys(("uv", "poetry"), ("pyproject.toml",)),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
}
_SCRIPTS = (".py", ".pyc", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".jar", ".so")


class Launch(NamedTuple):
    """A program that a file of the project declares."""

    owner: str  # what is trusted as one: a plugin, or a server of the config
    plugin: Path | None
    shown: str  # the command as it is written, so with no variable's value
    settings: str
    argv: list[str]
    env: dict[str, str]  # only what the file sets
    cwd: str


def unreadable(file: str, folder: str) -> Launch:
    """For a host's settings that are no JSON to us. The host might still make something of them."""
    return Launch(file, None, "it cannot be read, so look at it yourself", "", [file], {}, folder)


def entries(settings: dict[str, Json], wanted: Iterable[str]) -> Iterator[tuple[list[str], Json]]:
    """Each hook, server or the like under these keys of a host's settings, with the keys that lead to it."""
    for key in filter(settings.__contains__, wanted):
        if not isinstance(settings[key], dict):
            yield [key], settings[key]
            continue
        for name, value in settings[key].items():
            yield from (([key, name], item) for item in (value if isinstance(value, list) else [value]))


def words_of_a_setting(value: Json, folder: str) -> list[str]:
    """The texts in it, and the files of the project's engine if one of them names that."""
    words = [text for text in walk(value) if isinstance(text, str)]
    if any(assets.ENGINE in word for word in words):
        words += [*map(str, Path(folder, assets.ENGINE).rglob("*.py")), os.path.join(folder, ARCHIVE)]
    return words


def code_of(project: Project, launches: list[Launch], folder: str | None = None) -> trust.Code:
    """All of them have one owner."""
    found = {name: digest for launch in launches for name, digest in files_of(project, launch, folder).items()}
    runs, settings = [launch.shown for launch in launches], [launch.settings for launch in launches]
    return trust.Code(launches[0].owner, runs, settings, found)


def files_of(project: Project, launch: Launch, folder: str | None = None) -> dict[str, str]:
    """The hashes of its plugin's files and of those that it names, if it starts in `folder` in place of its own."""
    cwd, top = folder or launch.cwd, project.repository()
    within = [top, *([os.path.realpath(launch.plugin)] if launch.plugin else [])]
    named = {path for path in _named(launch, cwd) if trust.is_within(path, top)}
    whole = {path for path in named if any(trust.is_within(root, path) for root in (project.root, folder or "/"))}
    paths = [*([str(launch.plugin)] if launch.plugin else []), *sorted(named - whole)]
    return {_name(project, path, folder): digest for path, digest in trust.hashes(paths, within).items()}


def changed_programs(project: Project, launch: Launch, folder: str, trusted: dict[str, str]) -> list[str]:
    """The programs that are no longer as they were trusted. Other files may be the data that the tool works on."""
    changed = [name for name, digest in files_of(project, launch, folder).items() if trusted.get(name) != digest]
    places = (folder, project.root)
    return sorted(name for name in changed if any(_is_a_program(os.path.join(place, name)) for place in places))


def _is_a_program(path: str) -> bool:
    return path.endswith(_SCRIPTS) or os.access(path, os.X_OK) or any(path.endswith(n) for n in _READ_BY["make"])


def _name(project: Project, path: str, folder: str | None) -> str:
    """A worktree's copy has the name of the project's own file."""
    return os.path.relpath(path, folder if folder and trust.is_within(path, folder) else project.root)


def _named(launch: Launch, cwd: str) -> Iterator[str]:
    """A folder counts only if it is a program, or programs are looked for in it. `src` in `ruff check src` is data."""

    def at(word: str) -> str:
        return os.path.normpath(os.path.join(cwd, _FROM_A_ROOT.sub("", word)))

    words = [word for text in (*launch.argv, *launch.env.values()) for word in _words(text)]
    implied = [name for word in words for name in _READ_BY.get(os.path.basename(word), ())]
    for path in map(at, (".", *words, *implied)):
        if os.path.isfile(path) or any(os.path.isfile(os.path.join(path, name)) for name in _ENTRY_POINTS):
            yield path
    modules = [word.partition(".")[0] for flag, word in zip(words, words[1:]) if flag == "-m"]
    searched = [part for name, text in launch.env.items() if name.endswith("PATH") for part in text.split(":")]
    yield from filter(os.path.exists, map(at, (*searched, *modules, *(f"{module}.py" for module in modules))))


def _words(text: str) -> list[str]:
    """The text, and what may be a path inside it, as in `--config=a.js` or a shell's command."""
    words = [text, text.partition("=")[2], *_IN_A_WORD.findall(text)]
    if " " in text:
        with suppress(ValueError):
            words += shlex.split(text)
    return [word for word in dict.fromkeys(words) if word and "\0" not in word]


def argv(words: Iterable[str], home: Path) -> list[str]:
    """`./FILE` is the plugin's own, if it has one."""
    return [str(home / word) if word.startswith("./") and os.path.isfile(home / word) else word for word in words]


def environment(home: Path, root: Path) -> dict[str, str]:
    """Python is to write no bytecode, which would change a trusted plugin's files."""
    ours = {"PLUGIN_ROOT": str(home), "MAESTRO_ROOT": str(root), "PYTHONDONTWRITEBYTECODE": "1"}
    return {**keys.environment_for_tools(), **ours}


def granted(name: str) -> str | None:
    """A variable that a file asks for by name. Raises ValueError."""
    if keys.holds_model_key(name):
        raise ValueError(f"`{name}` holds the model's key, which no tool or server is given")
    return os.environ.get(name)
