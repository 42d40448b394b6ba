"""Where the files lie, and what is wrong with them."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from maestroctl.errors import Problem
from maestroctl.record import Json
from maestroctl.syntax import file_text, jsontext
from maestroctl.system.project import Project, assets, trust

SHIPPED = "shipped"  # the source of what comes with the engine
_FOR_PEOPLE = ("readme", "changelog", "license", "contributing", "agents", "claude")


class PluginFiles:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = Path(project.root)
        self.shipped = Path(assets.shipped("skills", "agents"))
        self.problems: list[str] = []
        self.users = Path(trust.users_folder("XDG_CONFIG_HOME", "~/.config"), "plugins")
        self.plugins = [*self.listed(self.users), *self.listed(self.root / "plugins")]

    def is_the_users(self, file: Path) -> bool:
        """Whether it is of the user's own plugins, which need no trust."""
        return self.users in file.parents

    def listed(self, folder: Path) -> list[Path]:
        """What it holds, if it is a folder, less what is hidden."""
        with self.reading(folder):
            return sorted(path for path in folder.iterdir() if path.name[0] != ".") if folder.is_dir() else []
        return []

    def markdown(self, folder: Path) -> list[Path]:
        files = (file for file in self.listed(folder) if file.suffix == ".md")
        return [file for file in files if file.stem.lower() not in _FOR_PEOPLE]

    def source(self, file: Path) -> str:
        if self.is_the_users(file):
            return str(file)
        return SHIPPED if file.parent == self.shipped else self.project.relative(str(file))

    def report(self, file: Path, cause: str) -> None:
        self.problems.append(f"{self.source(file)}: {cause}")

    @contextmanager
    def reading(self, file: Path, part: str = "") -> Iterator[None]:
        """What goes wrong in the block ends it, as a problem of this file."""
        try:
            yield
        except OSError as error:
            self.report(file, f"it cannot be read: {error.strerror}")
        except (ValueError, Problem) as error:
            self.report(file, f"{part}{error}")


def read_json(file: Path) -> Json:
    try:
        return jsontext.decode(file_text(file.read_bytes()))
    except jsontext.Malformed as error:
        raise ValueError(f"it is not JSON: {error}") from None


def text_under(keys: dict[str, Json], key: str) -> str:
    """A key's text from front matter, on one line."""
    value = keys.get(key)
    if not isinstance(value, (str, type(None))):
        raise ValueError(f"`{key}` must be text; put it in quotes")
    return " ".join((value or "").split())
