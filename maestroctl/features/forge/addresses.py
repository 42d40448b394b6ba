"""Read the names of repositories, issues and pull requests: a remote's URL, a page's address, or a number."""

from __future__ import annotations

import re
import subprocess
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

GITHUB = "github.com"
_ALSO_GITHUB = ("ssh.github.com", "www.github.com")
_NAME = r"(?P<name>[\w-][\w.-]*/(?!\.+(?:[/#]|$))[\w.-]+?)"
_NUMBER = r"(?P<number>[1-9][0-9]{0,9})"
_SHORT = re.compile(rf"(?:{_NAME}#|#)?{_NUMBER}", re.ASCII)
_PAGE = re.compile(
    rf"(?:https?://)?(?P<host>\w[\w-]*\.[\w.-]+)/{_NAME}/(?:issues|pull)/{_NUMBER}(?:[/?#]\S*)?", re.ASCII
)
_PATH = re.compile(rf"/*{_NAME}(?:\.git)?/*", re.ASCII)


class Repository(NamedTuple):
    host: str  # empty in `owner/name#12`, where it is the remote's
    name: str  # as `owner/name`

    def __str__(self) -> str:
        return f"{self.host}/{self.name}"

    def is_same(self, other: Repository) -> bool:
        return str(self).lower() == str(other).lower()


def reference(word: str) -> tuple[Repository | None, int] | None:
    """Read `12`, `#12`, `owner/name#12`, or the address of an issue or a pull request. None for anything else."""
    if short := _SHORT.fullmatch(word.strip()):
        return Repository("", short["name"]) if short["name"] else None, int(short["number"])
    if page := _PAGE.fullmatch(word.strip()):
        return Repository(_api_host(page["host"]), page["name"]), int(page["number"])
    return None


def repository_at(url: str) -> Repository | None:
    """The repository that a remote's URL names. None for a folder, or anything else that no forge serves."""
    like_scp = re.fullmatch(r"([^/:]+):(?!//)(.*)", url)
    try:
        parts = urlsplit(f"ssh://{like_scp[1]}/{like_scp[2]}" if like_scp else url)
        path = _PATH.fullmatch(parts.path)
        if not path or not parts.hostname:
            return None
        host = _behind_alias(parts) if "ssh" in parts.scheme else parts.hostname
    except ValueError:  # a port that is no number, or a bracket left open
        return None
    return Repository(_api_host(host), path["name"])


def _api_host(host: str) -> str:
    return GITHUB if host.lower() in _ALSO_GITHUB else host.lower()


def _behind_alias(url: SplitResult) -> str:
    """Find the host in ssh's config. A tunnel to github.com is not where its API is, so that name stays."""
    written = url.hostname or ""
    if written == GITHUB:
        return written
    port = ["-p", str(url.port)] if url.port else []
    destination = re.sub(r":\d*$", "", url.netloc)  # with its user and its case, which the config may match
    try:
        said = subprocess.run(["ssh", "-G", *port, "--", destination], stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:  # git can be given another program for it
        return written
    found = re.search(r"^hostname (\S+)", said.stdout.decode(errors="replace"), re.MULTILINE)
    return found[1] if found else written
