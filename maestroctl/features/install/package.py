"""The project's own copy of this package, with its assets. It is only ever replaced as a whole."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from maestroctl.features.install import content
from maestroctl.features.install.launchers import NEXT
from maestroctl.system import files
from maestroctl.system.project import assets

if TYPE_CHECKING:
    from maestroctl.system.project import Project

FOLDER = f"{assets.ENGINE}/maestroctl"
ASSETS = f"{FOLDER}/_assets"
_SHIPPED_FOLDERS = ("workflows", "skills", "schemas", "docs")
_IGNORE = b"""\
# A teammate needs every file here, whatever the project ignores. Bytecode is left out.
!*/
!*.py
!*.yaml
!/_assets/**
!/frontends/web/page/**
!.gitignore
__pycache__/
.DS_Store
"""
_UNFINISHED, _RETIRED = ".unfinished", ".retired"


def ours() -> dict[str, bytes]:
    """The running engine, in the form that a wheel has."""
    found = content.tree(Path(assets.PACKAGE))
    for folder in _SHIPPED_FOLDERS:
        shipped = content.tree(Path(assets.shipped(folder)))
        found.update({f"_assets/{folder}/{name}": data for name, data in shipped.items()})
    return {**found, "_assets/install.sh": content.plain(Path(assets.shipped("install.sh")).read_bytes())}


def digest(tree: dict[str, bytes]) -> str:
    """Empty for no files."""
    rows = "".join(f"{name} {content.digest(data)}\n" for name, data in sorted(tree.items()))
    return rows and content.digest(rows.encode(errors="surrogateescape"))


def installed_digest(project: Project) -> str:
    return digest(content.tree(Path(project.path(FOLDER))))


def is_running(project: Project) -> bool:
    return Path(project.path(FOLDER)).resolve() == Path(assets.PACKAGE).resolve()


def replace(project: Project, tree: dict[str, bytes]) -> None:
    """Between the last two renames there is no package. The launcher makes the second itself, if it has to."""
    engine, package = Path(project.path(assets.ENGINE)), Path(project.path(FOLDER))
    tidy(project)
    try:
        _write_tree(engine / _UNFINISHED, {**tree, ".gitignore": _IGNORE})
    except OSError:  # a disk that it has filled is better off without it
        tidy(project)
        raise
    (engine / _UNFINISHED).rename(engine / NEXT)
    with suppress(FileNotFoundError):
        package.rename(engine / _RETIRED)
    with suppress(FileNotFoundError):
        (engine / NEXT).rename(package)
    files.sync(str(engine))
    tidy(project)


def _write_tree(folder: Path, tree: dict[str, bytes]) -> None:
    """Nobody reads it until it is renamed, so it needs no drafts, and reaches the disk in one pass at the end."""
    files.make_durably(str(folder))
    for name, data in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    for path in (*folder.rglob("*"), folder):
        files.sync(str(path))


def remove(project: Project) -> None:
    tidy(project)
    with suppress(FileNotFoundError):
        Path(project.path(FOLDER)).rename(project.path(assets.ENGINE, _RETIRED))
    tidy(project)


def tidy(project: Project) -> None:
    """Finish or clear away whatever a replacement has left."""
    engine, package = Path(project.path(assets.ENGINE)), Path(project.path(FOLDER))
    if (engine / NEXT).exists() and not package.exists():
        (engine / NEXT).rename(package)
    for folder in (engine / name for name in (_RETIRED, NEXT, _UNFINISHED)):
        if folder.is_symlink():
            folder.unlink()
        elif folder.exists():
            remove_tree(folder)


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except OSError as error:
        error.filename = str(folder)  # in place of a bare name from somewhere inside
        raise
