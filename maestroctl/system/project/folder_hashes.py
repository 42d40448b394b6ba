"""The hash of a folder, for which only the files that may have changed are read.

.maestro/local/cache/folders/ has a note of each large folder: its hash, and each file's hash and stamp. A write gives
a file another stamp, unless it comes in the same tick of the file system's clock as the write before. So, as in git, a
file is noted only if that tick was over before the file was read.
"""

from __future__ import annotations

import marshal
import os
from contextlib import suppress
from hashlib import sha256

from maestroctl import __version__
from maestroctl.system import files
from maestroctl.system.project import LOCAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from maestroctl.system.project import Project

    Stamp = tuple[int, int, int, int, int]  # device, inode, size, mtime and ctime

_NOTES = ("cache", "folders")
_PLAIN = 2  # the last version of marshal's format in which equal values give equal bytes
_NO_NOTE = "", marshal.dumps({}, _PLAIN), ""
MANY_FILES, MANY_BYTES = 100, 2**20  # with less of both, a folder is read as quickly as its note is kept


def stamps_in(folder: str) -> Iterator[dict[str, Stamp]]:
    """The regular files of each folder under this one, by their paths from it, in a fixed order.

    A link to a file is that file, and a link to a folder is left out, as is a folder that cannot be listed.
    """
    ahead = [""]
    while ahead:
        prefix, stamps, folders = ahead.pop(), {}, []
        try:
            descriptor = os.open(f"{folder}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            continue
        try:
            entries = {entry.name: entry for entry in os.scandir(descriptor)}
            for name in sorted(entries):
                entry = entries[name]
                try:
                    if entry.is_file():
                        it = entry.stat()
                        stamps[prefix + name] = it.st_dev, it.st_ino, it.st_size, it.st_mtime_ns, it.st_ctime_ns
                    elif entry.is_dir(follow_symlinks=False):
                        folders.append(f"{prefix}{name}/")
                except OSError:  # it has just gone, or is a link in a circle
                    continue
        finally:
            os.close(descriptor)
        ahead += reversed(folders)
        yield stamps


def hash_of(project: Project, folder: str, hash_file: Callable[[str], str], method: str | None) -> str | None:
    """The hash of a folder's names and their files' hashes. None if it has no file.

    `method` tells this `hash_file` from others in the notes. Without one, every file is read.
    """
    stamps: dict[str, Stamp] = {}
    for some in stamps_in(project.path(folder)):
        stamps.update(some)
    if not stamps:
        return None
    is_large = len(stamps) >= MANY_FILES or sum(stamp[2] for stamp in stamps.values()) >= MANY_BYTES
    is_noted = method is not None and is_large and os.path.isdir(project.path(LOCAL))
    name = sha256(os.fsencode(f"{method} {folder}")).hexdigest()
    whole, listing, packed = _read_note(project.path(LOCAL, *_NOTES, name)) if is_noted else _NO_NOTE
    if whole and listing == marshal.dumps(stamps, _PLAIN):
        return whole

    now, noted = _clock(project) if is_noted else None, marshal.loads(listing)
    known = {file: digest for (file, stamp), digest in zip(noted.items(), packed.split()) if stamps.get(file) == stamp}
    hashes = {file: known.get(file) or hash_file(project.path(folder, file)) for file in stamps}
    whole = sha256(os.fsencode("".join(f"{file}\0{digest}\0" for file, digest in hashes.items()))).hexdigest()
    if now:
        device, tick = now.st_dev, now.st_ctime_ns  # another device may have another clock
        settled = {file: stamp for file, stamp in stamps.items() if stamp[0] == device and max(stamp[3:]) < tick}
        packed = " ".join(hashes[file] for file in settled)
        note = whole if len(settled) == len(stamps) else "", marshal.dumps(settled, _PLAIN), packed
        _write_note(project, name, marshal.dumps(note, _PLAIN))
    return whole


def _clock(project: Project) -> os.stat_result | None:
    """A file that is changed just now. None where nothing can be written."""
    try:
        with open(project.local_for_writing(*_NOTES, "clock"), "ab") as file:
            os.utime(file.fileno())
            return os.fstat(file.fileno())
    except OSError:
        return None


def _read_note(path: str) -> tuple[str, bytes, str]:
    """The folder's hash, if all its files are noted; their stamps; and their hashes. Nothing if it is damaged."""
    with suppress(OSError):
        checksum, _, body = (files.read_bytes(path) or b"").partition(b"\n")
        if checksum == _checksum(body):
            note: tuple[str, bytes, str] = marshal.loads(body)
            return note
    return _NO_NOTE


def _write_note(project: Project, name: str, body: bytes) -> None:
    with suppress(OSError):
        files.write_whole(project.local_for_writing(*_NOTES, name), [_checksum(body), b"\n", body], 0o600)


def _checksum(body: bytes) -> bytes:
    return f"{__version__} {files.fingerprint(body)}".encode()
