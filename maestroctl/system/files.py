"""Reading and writing whole files."""

from __future__ import annotations

import os
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.run.state import Chunk


def read_bytes(path: str) -> bytes | None:
    """None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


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
    """After a crash the file is whole, old or new; after this returns it is new. The caller holds the run's lock."""
    folder, name = os.path.split(path)
    if not os.path.isdir(folder):
        _make_durably(folder)
    _replace(path, os.path.join(folder, f".{name}.tmp"), data, sync=True, mode=mode)
    sync(folder)


def rewrite(path: str, data: bytes) -> None:
    """Durably, for a file that is the user's: a link to it stays a link, and it keeps its mode."""
    real = os.path.realpath(path)
    write_durably(real, data, os.stat(real).st_mode & 0o7777 if os.path.exists(real) else None)


def write_whole(path: str, data: bytes | list[Chunk], mode: int | None = None) -> None:
    """For a file that can be made again: no reader sees half of it, but a power cut may lose it."""
    _replace(path, f"{path}.{os.getpid()}.tmp", data, sync=False, mode=mode)


def _replace(path: str, temporary: str, data: bytes | list[Chunk], *, sync: bool, mode: int | None = None) -> None:
    try:
        with open(temporary, "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.writelines(data if isinstance(data, list) else [data])
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise


def _make_durably(folder: str) -> None:
    parent = os.path.dirname(folder)
    if not os.path.isdir(parent):
        _make_durably(parent)
    os.makedirs(folder, exist_ok=True)
    sync(parent)


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
