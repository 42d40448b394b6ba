"""A project's own engine: one archive of this package and its assets, which `unpack` opens on each machine.

Format 1 installs have it as a folder, which an upgrade removes.
"""

from __future__ import annotations

import os
import shutil
import struct
import zlib
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

from maestroctl.features.install import content, unpack
from maestroctl.system.project import Project, assets

ARCHIVE = unpack.ARCHIVE
FOLDER = f"{assets.ENGINE}/maestroctl"
RETIRED = f"{assets.ENGINE}/.retired"  # the folder, while it is being removed
_LEFTOVERS = (RETIRED, f"{assets.ENGINE}/.next", f"{assets.ENGINE}/.unfinished")
_ASSETS = "maestroctl/_assets"
_SHIPPED_FOLDERS = ("workflows", "skills", "schemas", "docs", "packs")


def ours() -> bytes:
    """The running engine as an archive, laid out as a wheel is."""
    found = {f"maestroctl/{name}": data for name, data in content.tree(Path(assets.PACKAGE)).items()}
    for folder in _SHIPPED_FOLDERS:
        for name, data in content.tree(Path(assets.shipped(folder))).items():
            if not (folder == "packs" and name.split("/")[1:2] == ["tests"]):
                found[f"{_ASSETS}/{folder}/{name}"] = data
    found[f"{_ASSETS}/install.sh"] = content.plain(Path(assets.shipped("install.sh")).read_bytes())
    return archive(found)


def archive(files: dict[str, bytes]) -> bytes:
    """A zip file whose bytes follow from these files alone, with its checksum for a comment.

    `zipfile` and `zlib` may write other bytes from one Python to the next, so the headers are made here and nothing is
    compressed. Git compresses it, and can store an upgrade as a small difference.
    """
    body, directory = bytearray(), bytearray()
    version, utf8_names, stored, midnight, first_day_of_1980 = 20, 0x800, 0, 0, 0x21
    for name, data in sorted(files.items()):
        path = name.encode(errors="replace")
        facts = version, utf8_names, stored, midnight, first_day_of_1980, zlib.crc32(data), len(data), len(data)
        header = struct.pack("<5H3L2H", *facts, len(path), 0)
        directory += struct.pack("<4sH26s10xL", b"PK\1\2", version, header, len(body)) + path
        body += b"PK\3\4" + header + path + data
    sizes = len(files), len(files), len(directory), len(body), unpack.CHECKSUM_LENGTH
    end = struct.pack("<4s4x2H2LH", b"PK\5\6", *sizes)
    whole = bytes(body + directory + end)
    return whole + unpack.checksum(whole)


def is_there(project: Project) -> bool:
    return os.path.isfile(project.path(ARCHIVE)) or os.path.isdir(project.path(FOLDER, "_assets"))


def is_running(project: Project) -> bool:
    """Whether this is the project's own engine."""
    return assets.own_project() == project.root


def installed_files(project: Project) -> dict[str, bytes]:
    """The files in the project's archive. None at all, if that is missing or damaged."""
    try:
        return unpack.contents(Path(project.path(ARCHIVE)).read_bytes())
    except (OSError, ValueError):
        return {}


@contextmanager
def installed_assets(project: Project) -> Iterator[Path | None]:
    """A scratch folder with what the project's own engine ships, if its archive can be read."""
    with TemporaryDirectory() as scratch:
        files = installed_files(project)
        content.write_tree(Path(scratch), {name: files[name] for name in files if name.startswith(f"{_ASSETS}/")})
        yield Path(scratch, _ASSETS) if files else None


def changed_copies(project: Project) -> list[str]:
    """The unpacked copies of the project's archive that no longer match it."""
    if not (files := installed_files(project)):
        return []
    name = unpack.name_of(project.root, Path(project.path(ARCHIVE)).read_bytes())
    whole = {**files, unpack.PROJECT: os.fsencode(project.root)}
    current = (Path(copy) for copy in unpack.copies(project.root))
    return [str(copy) for copy in current if copy.name == name and content.tree(copy) != whole]


def folder_digest(project: Project) -> str:
    """The digest of a format 1 install's folder, as its manifest has it. Empty for no files."""
    tree = content.tree(Path(project.path(FOLDER)))
    rows = "".join(f"{name} {content.digest(data)}\n" for name, data in tree.items())
    return rows and content.digest(rows.encode(errors="surrogateescape"))


def remove_folder(project: Project) -> None:
    """Remove a format 1 install's folder. It loses its name first, so that no kill leaves what looks like an edit."""
    _remove_leftovers(project)
    if os.path.lexists(project.path(FOLDER)):
        os.rename(project.path(FOLDER), project.path(RETIRED))
        _remove_leftovers(project)


def _remove_leftovers(project: Project) -> None:
    for path in _LEFTOVERS:
        remove(Path(project.path(path)))


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there."""
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
    except OSError as error:
        error.filename = str(path)  # in place of a bare name from somewhere inside
        raise
