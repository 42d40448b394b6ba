"""Unpack a project's engine from its archive, once, and put that copy on `sys.path`.

`install` copies this file beside the archive, and every call and hook starts here. So it stands alone, and imports
little until there is something to unpack.

A copy is named after the archive's checksum and the project's path, and appears whole or not at all. Its file `project`
holds that path. A process keeps a shared lock on that file for as long as it uses the copy.
"""

from __future__ import annotations

import fcntl
import os
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

ARCHIVE = ".maestro/engine/maestroctl.archive"  # a zip file, under a name that no usual ignore rule matches
CHECKSUM_LENGTH = 20  # of the archive's last bytes
PROJECT = "project"
_PRIVATE = ".maestro/local/private"
_SPARE_COPIES = 2  # for the engines of other branches
_FORGOTTEN_AFTER = 30 * 24 * 3600


def use(root: str) -> None:
    """Make the engine of the project at `root` importable. Exits with a message if that cannot be done."""
    copy = _copy(root)
    sys.path[:] = [copy, *(folder for folder in sys.path if folder != os.path.dirname(__file__))]
    if sys.dont_write_bytecode:
        _compile_once(copy)


def _compile_once(copy: str) -> None:
    """Give the copy and this file their bytecode. A Python that is told to write none still reads it.

    Nothing is compiled unless it can be kept, and of several first calls only one does it, while the others go on.
    """
    mark = f"{copy}/.compiled-{sys.implementation.cache_tag}-{os.stat(__file__).st_mtime:.0f}"
    if os.access(mark, os.F_OK):
        return
    try:
        with open(f"{copy}/.compiling", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            import compileall

            compileall.compile_dir(copy, quiet=2)
            compileall.compile_file(__file__, quiet=2)
            _write_file(mark, b"")
    except OSError:
        pass


def _copy(root: str) -> str:
    """Find or make the project's copy, and hold it."""
    try:
        with open(f"{root}/{ARCHIVE}", "rb", buffering=0) as archive:
            archive.seek(max(0, archive.seek(0, os.SEEK_END) - CHECKSUM_LENGTH))
            name = name_of(root, archive.read())
            for store in stores(root):
                if _hold(f"{store}/{name}"):
                    return f"{store}/{name}"
            archive.seek(0)
            data = archive.read()
        files = contents(data)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        sys.exit(f"{root}/{ARCHIVE} cannot be read: {cause}. Restore it with git, or install Maestro again.")
    failures = []
    for store in stores(root):
        try:
            return _unpack(root, store, name_of(root, data), files)
        except OSError as error:
            failures.append(f"  {store}: {error.strerror}")
    sys.exit("\n".join(["Maestro's engine must be unpacked, and none of these folders can be written:", *failures]))


def name_of(root: str, archive: bytes) -> str:
    """The name of the project's copy of an archive, of which the end is enough."""
    return f"{_prefix(root)}{archive[-CHECKSUM_LENGTH:].hex()}"


def _prefix(root: str) -> str:
    return f"{zlib.crc32(os.fsencode(root)):08x}-"


def stores(root: str) -> Iterator[str]:
    """The folders that may hold copies, best first. A sandbox may protect `.git`, or the whole checkout."""
    if git := _git_folder(root):
        yield f"{git}/maestroctl/engines"
        yield f"{root}/{_PRIVATE}/engines"
    else:
        yield f"{root}/.maestro/local/engines"
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if os.path.isabs(cache):
        yield f"{cache}/maestroctl/engines"
    yield os.path.abspath(f"{os.environ.get('TMPDIR') or '/tmp'}/maestroctl-engines-{os.getuid()}")


def _git_folder(folder: str) -> str | None:
    """The checkout's own git folder, which goes when a linked worktree does."""
    while not os.path.exists(git := f"{folder}/.git"):
        if not folder:
            return None
        folder = folder.rpartition("/")[0]
    if os.path.isfile(git):
        with open(git, "rb") as file:
            git = os.path.realpath(os.path.join(folder, os.fsdecode(file.readline().strip()[len("gitdir: ") :])))
    return git if os.path.isfile(f"{git}/HEAD") else None


def _is_safe(store: str) -> bool:
    """Whether nobody else can have put code there. Only a store among everybody's temporary files is in doubt."""
    if store.endswith("/engines"):
        return True
    found = os.lstat(store)
    return found.st_uid == os.getuid() and not found.st_mode & 0o022


def _hold(copy: str) -> bool:
    """Keep a copy from being cleared away while this process lives. False if there is none."""
    try:
        if not _is_safe(os.path.dirname(copy)):
            return False
        opened = os.open(f"{copy}/{PROJECT}", os.O_RDONLY)
    except OSError:
        return False
    lock = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, 3)  # it must not take the number of a closed stream
    os.close(opened)
    fcntl.flock(lock, fcntl.LOCK_SH)
    try:
        os.utime(f"{copy}/{PROJECT}")
    except FileNotFoundError:  # it was cleared away meanwhile
        os.close(lock)
        return False
    except OSError:  # a copy that cannot be written serves as well
        pass
    return True


def checksum(data: bytes) -> bytes:
    """What an archive's last bytes must be, given all before them."""
    from hashlib import sha256

    return sha256(data).hexdigest()[:CHECKSUM_LENGTH].encode()


def contents(archive: bytes) -> dict[str, bytes]:
    """The files in an archive. Raises ValueError if it is damaged."""
    from io import BytesIO
    from zipfile import ZipFile

    if checksum(archive[:-CHECKSUM_LENGTH]) != archive[-CHECKSUM_LENGTH:]:
        raise ValueError("it is damaged")
    with ZipFile(BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def _unpack(root: str, store: str, name: str, files: dict[str, bytes]) -> str:
    """Make the copy and hold it. Of several first calls one does the work, and the others wait."""
    _make_store(root, store)
    copy = f"{store}/{name}"
    with open(f"{store}/.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _hold(copy):
            _discard(copy)
            try:
                _write(f"{store}/.draft", {**files, PROJECT: os.fsencode(root)})
                os.rename(f"{store}/.draft", copy)
            finally:
                _discard(f"{store}/.draft")
            _hold(copy)
            _clear_away(root, store)
    return copy


def _make_store(root: str, store: str) -> None:
    """Make a store. In the working tree it is ignored, and looks like a repository, which `git clean` spares."""
    needed = {}
    if store.startswith(f"{root}/.maestro/"):
        needed[".maestro/local/.gitignore"] = b"*\n"
    if store.startswith(f"{root}/{_PRIVATE}/"):
        needed.update({f"{_PRIVATE}/.git/{folder}/.keep": b"" for folder in ("objects", "refs")})
        needed[f"{_PRIVATE}/.git/HEAD"] = b"ref: refs/heads/none\n"
    for path, data in needed.items():
        if not os.path.exists(f"{root}/{path}"):
            _write_file(f"{root}/{path}", data)
    os.makedirs(store, 0o777 if store.endswith("/engines") else 0o700, exist_ok=True)
    if not _is_safe(store):
        raise PermissionError(0, "others can write to it")


def _write(folder: str, files: dict[str, bytes]) -> None:
    """Write the files, and wait for the disk: a power cut must not leave empty ones under a finished copy's name."""
    _discard(folder)
    for name, data in files.items():
        _write_file(f"{folder}/{name}", data)
    for parent, _, names in os.walk(folder):
        for name in (*names, "."):
            descriptor = os.open(f"{parent}/{name}", os.O_RDONLY)
            try:
                os.fsync(descriptor)
                if sys.platform == "darwin" and name == ".":  # there, fsync leaves it in the drive's own cache
                    try:
                        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                    except OSError:  # not every file system has it
                        pass
            finally:
                os.close(descriptor)


def _write_file(path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)
    if data.startswith(b"#!"):
        mode = os.stat(path).st_mode
        os.chmod(path, mode | (mode & 0o444) >> 2)


def _clear_away(root: str, store: str) -> None:
    """Remove the project's copies but the latest few, and any project's that has long gone unused."""
    import time

    last_used = {}
    for name in os.listdir(store):
        if os.path.isfile(f"{store}/{name}/{PROJECT}"):
            last_used[name] = os.path.getmtime(f"{store}/{name}/{PROJECT}")
    own = sorted((name for name in last_used if name.startswith(_prefix(root))), key=last_used.__getitem__)
    forgotten = [name for name, when in last_used.items() if when < time.time() - _FORGOTTEN_AFTER]
    for name in {*own[: -1 - _SPARE_COPIES], *forgotten}:
        try:
            with open(f"{store}/{name}/{PROJECT}", "r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _discard(f"{store}/{name}")
        except OSError:  # it is in use, or another user's
            continue


def copies(root: str) -> list[str]:
    """All of the project's copies on this machine."""
    readable = (store for store in stores(root) if os.access(store, os.R_OK) and _is_safe(store))
    return [f"{store}/{name}" for store in readable for name in os.listdir(store) if name.startswith(_prefix(root))]


def remove_copies(root: str) -> None:
    """Remove the project's copies where they can be written, and the stores that this empties."""
    for copy in copies(root):
        store = os.path.dirname(copy)
        if os.access(store, os.W_OK):
            _discard(copy)
            if os.listdir(store) == [".lock"]:
                os.remove(f"{store}/.lock")
                os.rmdir(store)


def _discard(folder: str) -> None:
    """Remove a folder. It loses its name first, so a kill leaves no half copy in its place."""
    from shutil import rmtree

    trash = f"{os.path.dirname(folder)}/.trash"
    rmtree(trash, ignore_errors=True)
    if os.path.exists(folder):
        os.rename(folder, trash)
        rmtree(trash, ignore_errors=True)
