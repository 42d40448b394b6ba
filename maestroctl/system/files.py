"""Reading and writing whole files."""

from __future__ import annotations

import os
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from maestroctl.core.run.state import Chunk
    from maestroctl.record import Json


def read_bytes(path: str) -> bytes | None:
    """Read a file. None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_end(path: str, most: int) -> bytes | None:
    """The last bytes of a file, or all if it has no more. None if there is no such file.

    It takes few system calls, for callers that read thousands. The one read may come up short, so they check it.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        return os.pread(descriptor, min(size, most), max(size - most, 0))
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)


def names_in(folder: str, ending: str = "") -> list[str]:
    """The names in a folder that have this ending, sorted. None at all if there is no such folder."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [name for name in names if name.endswith(ending)] if ending else names


def has_folder(path: str) -> bool:
    """Whether the folder exists that this file would lie in."""
    return os.access(path[: path.rfind("/") + 1], os.F_OK)


def size_of(path: str) -> int:
    """0 if there is no such file."""
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def stat_of(path: str) -> tuple[int, ...] | None:
    """Changes whenever the file does. None if there is no such file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def fingerprint(data: bytes | None) -> str | None:
    """Tells whether a file was edited. `hashlib` would cost every call 3 ms to import."""
    return None if data is None else f"{len(data)}-{zlib.crc32(data):x}-{zlib.adler32(data):x}"


def has_hash(path: str, recorded: str) -> bool:
    """Whether a file has this SHA-256. A checkout that converts line ends is no edit."""
    from hashlib import sha256

    data = read_bytes(path) if os.path.isfile(path) else None
    if data is None:
        return False
    plain = data.replace(b"\r\n", b"\n")
    forms = (data, plain, plain.replace(b"\n", b"\r\n"))
    return recorded.lower().rpartition(":")[2] in (sha256(form).hexdigest() for form in forms)


def write_durably(path: str, data: bytes | list[Chunk], mode: int | None = None) -> None:
    """Replace a file, and sync it and its folder.

    After a crash the file is whole, old or new; after this returns it is new.
    """
    folder = os.path.dirname(path)
    make_durably(folder)
    _replace(path, data, sync=True, mode=mode)
    sync(folder)


def write_unharmed(path: str, data: bytes | list[Chunk]) -> None:
    """Replace a file, and sync only its contents.

    After a crash the file is whole, but it may be the old one even if this has returned.
    """
    make_durably(os.path.dirname(path))
    _replace(path, data, sync=True, mode=None)


def rewrite(path: str, data: bytes) -> None:
    """Durably, for a file that is the user's: a link to it stays a link, and it keeps its mode."""
    real = os.path.realpath(path)
    write_durably(real, data, os.stat(real).st_mode & 0o7777 if os.path.exists(real) else None)


def write_whole(path: str, data: bytes | list[Chunk], mode: int | None = None) -> None:
    """Replace a file that can be made again: no reader sees half of it, but a power cut may lose it."""
    _replace(path, data, sync=False, mode=mode)


def draft_of(path: str) -> str:
    """Always the same name, so that what a killed writer leaves is used up by the next."""
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}.{name}.maestro.tmp"


def _replace(path: str, data: bytes | list[Chunk], *, sync: bool, mode: int | None) -> None:
    draft = draft_of(path)
    try:
        with _own(draft) as file:
            try:
                if mode is not None:
                    os.fchmod(file.fileno(), mode)
                file.writelines(data if isinstance(data, list) else [data])
                file.flush()
                if sync:
                    flush(file.fileno())
                os.replace(draft, path)
            except BaseException:
                if _is_at(draft, file):
                    os.unlink(draft)
                raise
    except OSError as error:
        error.filename = error.filename if os.path.lexists(draft) else path
        raise


def _own(draft: str) -> BinaryIO:
    """An empty draft that no other writer has, until it is closed."""
    import fcntl  # `next` writes nothing, and so need not load it

    while True:
        file = open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb", 2**16)  # noqa: SIM115
        fcntl.flock(file, fcntl.LOCK_EX)
        if _is_at(draft, file):  # else the writer before has put it in place
            if os.fstat(file.fileno()).st_size:
                file.truncate(0)
            return file
        file.close()


def _is_at(path: str, file: BinaryIO) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    except FileNotFoundError:
        return False


def make_durably(folder: str) -> None:
    if not os.path.isdir(folder):
        make_durably(os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
        sync(os.path.dirname(folder))


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


def flush(descriptor: int) -> None:
    """Wait until what was written is on the disk. On macOS, `fsync` leaves it in the drive's cache."""
    import fcntl  # `next` writes nothing, and so need not load it

    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            import errno

            # Some file systems lack it, such as SMB, WebDAV and ZFS. Any other error means that data may be lost.
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)


def read_object(path: str) -> dict[str, Json]:
    """Read a small JSON file that the engine can do without. Empty if it is missing or damaged, as by a conflict."""
    import json  # `next` and `complete` do without it

    try:
        value = json.loads(read_bytes(path) or b"")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
