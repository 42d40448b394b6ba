"""Files by their content. Git and editors change line ends and add byte order marks, and neither is an edit."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from hashlib import sha256
from pathlib import Path


def plain(data: bytes) -> bytes:
    """Text with LF and no byte order mark. Like git, it takes a file with a NUL for binary, and leaves that alone."""
    if b"\0" in data:
        return data
    return (data[len(BOM_UTF8) :] if data.startswith(BOM_UTF8) else data).replace(b"\r\n", b"\n")


def digest(data: bytes) -> str:
    return sha256(plain(data)).hexdigest()[:16]


def is_script(data: bytes) -> bool:
    return data.startswith(b"#!")


def is_runnable(script: Path) -> bool:
    """Whether a script is executable, and has no CRLF to break it."""
    data = script.read_bytes()
    return data == plain(data) and bool(script.stat().st_mode & 0o100)


def tree(folder: Path) -> dict[str, bytes]:
    """The files under a folder, by their paths from it, less hidden ones and what Python and editors leave behind."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__" and name[0] != "."]
        for file in (Path(parent, name) for name in names if name[0] != "." and name[-1] != "~"):
            found[file.relative_to(folder).as_posix()] = plain(file.read_bytes())
    return dict(sorted(found.items()))


def write_tree(scratch: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(data)
