"""Where a pack comes from, and its files as they are there. Nothing is checked out, so no hook or filter runs."""

from __future__ import annotations

import io
import os
import re
import stat
import unicodedata
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Iterator, NamedTuple

from maestroctl.errors import Setup, Usage
from maestroctl.features.install import content
from maestroctl.features.install.plan import UPSTREAM
from maestroctl.syntax.values import show
from maestroctl.system import files, git, git_runner
from maestroctl.system.project import Project
from maestroctl.system.project.packs import MANIFEST
from maestroctl.wording import first_of

MAX_MEGABYTES, MAX_FILES = 50, 5000
_CLONE_SECONDS = 600
_HOST = re.compile(r"[\w+.-]+://[^/]*|[^/:]+:")  # of a URL, or of git's short form for ssh
_LOGIN = re.compile(r"(?i)(?<=^http://)[^/]*@|(?<=^https://)[^/]*@")
_PASSWORD = re.compile(r"(://[^/:]*):[^/]*@")


class Source(NamedTuple):
    place: str  # a URL, or a folder. A relative one is from the project's root.
    ref: str = ""

    @property
    def public_place(self) -> str:
        """The place without a token or a password, fit to be shown and committed."""
        return _PASSWORD.sub(r"\1@", _LOGIN.sub("", self.place))


class Fetched(NamedTuple):
    files: dict[str, bytes]
    executables: frozenset[str]
    commit: str = ""


class _Entry(NamedTuple):
    name: str
    mode: int
    size: int
    address: str  # git's name for its content, or its path


def parse(project: Project, typed: str) -> Source:
    """Read `URL[@REF]`. An `@` before the host, or at the start of a name, begins no ref."""
    cuts = [found.start() for found in re.finditer("(?<=[^/:])@|(?<=/)@(?=[^/]*$)", typed)]
    for cut in (len(typed), *reversed(cuts)):
        if os.path.isdir(folder := os.path.expanduser(typed[:cut])):
            place = os.path.abspath(folder)
            return Source(place if os.path.isabs(folder) else _dotted(project.relative(place)), typed[cut + 1 :])
    if not (host := _HOST.match(typed)):
        raise Usage("usage", f"{show(typed)} is neither a folder nor a git URL", "Give a folder with a pack.yaml.")
    cut = next((cut for cut in cuts if cut > host.end()), len(typed))
    return Source(typed[:cut], typed[cut + 1 :])


def _dotted(path: str) -> str:
    """A relative path that cannot be taken for a URL."""
    return path if path.split("/")[0] in (".", "..") else f"./{path}"


def fetch(project: Project, source: Source) -> Fetched:
    """A source's files. A folder with no ref is taken as it is now, and has a commit only if it is just that."""
    if source.place.startswith("-") or not f"{source.place}{source.ref}".isprintable():
        raise Usage("usage", f"{show(source.public_place)} is no git URL or folder, or has an odd ref", "Check it.")
    if _HOST.match(source.place):
        return _from_git(project, source)
    folder = os.path.normpath(project.path(source.place))
    if not os.path.isdir(folder):
        raise Setup("no_source", f"there is no folder {folder}", "Bring it back, or add the pack anew from elsewhere.")
    if source.ref or (os.path.isdir(f"{folder}/objects") and os.path.isfile(f"{folder}/HEAD")):
        return _from_git(project, Source(folder, source.ref))
    return _from_folder(project, folder)


def _from_git(project: Project, source: Source) -> Fetched:
    with TemporaryDirectory() as clone:
        words = ("clone", "--quiet", "--bare", "--no-local", "--template=", "--", source.place, clone)
        git_runner.run_long(project.root, *words, timeout=_CLONE_SECONDS)
        wanted = f"{source.ref or 'HEAD'}^{{commit}}\n".encode()
        commit = _git(clone, "cat-file", "--batch-check=%(objectname)", stdin=wanted).decode().strip()
        if not re.fullmatch("[0-9a-f]+", commit):
            what = f"no branch, tag or commit {show(source.ref)}" if source.ref else "no commit on its default branch"
            raise Setup("no_ref", f"{source.public_place} has {what}", "Name one that it has after an `@`.")
        entries = _kept(list(_entries(_git(clone, "ls-tree", "-r", "-z", "--long", commit))))
        addresses = "".join(f"{each.address}\n" for each in entries).encode()
        stream = io.BytesIO(_git(clone, "cat-file", "--batch", stdin=addresses))
    contents = []
    for each in entries:
        stream.readline()  # a heading. Another line end follows the content.
        contents.append(stream.read(each.size + 1)[:-1])
    return _fetched(entries, contents, commit)


def _git(clone: str, *words: str, stdin: bytes = b"") -> bytes:
    """Run git in a bare clone. It is named, since `safe.bareRepository` may keep git from finding it."""
    return git_runner.run(clone, *words, stdin=stdin, env={"GIT_DIR": clone})


def _entries(listing: bytes) -> Iterator[_Entry]:
    for row in filter(None, os.fsdecode(listing).split("\0")):
        facts, _, name = row.partition("\t")
        mode, _, address, size = facts.split()
        yield _Entry(name, int(mode, 8), int(size) if size.isdigit() else 0, address)


def _from_folder(project: Project, folder: str) -> Fetched:
    _need_manifest(os.path.lexists(f"{folder}/{MANIFEST}"))
    is_repository = os.path.exists(f"{folder}/.git")
    entries = _kept(list(_walk(folder, "", _ignored(folder) if is_repository else set())))
    found = _fetched(entries, [files.read_bytes(each.address) or b"" for each in entries], "")
    with suppress(Setup):  # it has no commit yet, or that is no pack
        if is_repository and (committed := _from_git(project, Source(folder))).files == found.files:
            return found._replace(commit=committed.commit)
    return found


def _ignored(folder: str) -> set[str]:
    """What git ignores there. The repository's own `core.fsmonitor` would start a program, so it is switched off."""
    listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    return {name.rstrip("/") for name in git.paths(folder, "-c", "core.fsmonitor=false", *listing)}


def _walk(folder: str, prefix: str, ignored: set[str]) -> Iterator[_Entry]:
    for name in (prefix + name for name in sorted(os.listdir(f"{folder}/{prefix}"))):
        if _is_kept(name) and name not in ignored:
            facts = os.lstat(f"{folder}/{name}")
            if stat.S_ISDIR(facts.st_mode):
                yield from _walk(folder, f"{name}/", ignored)
            else:
                yield _Entry(name, facts.st_mode, facts.st_size, f"{folder}/{name}")


def _is_kept(name: str) -> bool:
    """Whether a file is part of a pack. Hidden ones are not, nor what Python and editors leave behind."""
    return not (name.endswith("~") or any(part[:1] in ("", ".") or part == "__pycache__" for part in name.split("/")))


def _kept(entries: list[_Entry]) -> list[_Entry]:
    """The entries that make the pack. Raises Setup unless each is a plain file with a plain name."""
    faults = [f"{each.name} leads out of its folder" for each in entries if ".." in each.name.split("/")]
    entries = [each for each in entries if _is_kept(each.name)]
    _need_manifest(any(each.name == MANIFEST for each in entries))
    seen: dict[str, _Entry] = {}
    for each in entries:
        twin = seen.setdefault(unicodedata.normalize("NFC", each.name).casefold(), each)
        if not stat.S_ISREG(each.mode):
            faults.append(f"{each.name} is {'a link' if stat.S_ISLNK(each.mode) else 'no plain file'}")
        elif not each.name.isprintable() or "\\" in each.name or each.name.endswith(UPSTREAM):
            faults.append(f"{each.name!a} is no name for a pack's file")
        elif twin is not each:
            faults.append(f"{twin.name} and {each.name} are one file on macOS")
    if len(entries) > MAX_FILES or sum(each.size for each in entries) > MAX_MEGABYTES << 20:
        faults.append(f"it has over {MAX_FILES} files or {MAX_MEGABYTES} MB")
    refuse(faults)
    return entries


def _need_manifest(is_there: bool) -> None:
    if not is_there:
        hint = "Give the pack's own folder or repository. `maestroctl pack new NAME` writes a pack."
        raise Setup("bad_pack", f"the source has no {MANIFEST} at its top", hint)


def _fetched(entries: list[_Entry], contents: list[bytes], commit: str) -> Fetched:
    found = {each.name: content.plain(data) for each, data in zip(entries, contents)}
    return Fetched(found, frozenset(each.name for each in entries if each.mode & stat.S_IXUSR), commit)


def refuse(faults: list[str], code: str = "bad_pack", hint: str = "Mend the pack.") -> None:
    """Raise Setup if there are faults, with a line for each."""
    if faults:
        problem = Setup(code, f"the pack cannot be used: {first_of(faults)}", f"Nothing was changed. {hint}")
        problem.lines = faults if len(faults) > 1 else []
        raise problem
