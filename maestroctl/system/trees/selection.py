"""Which files count as code: not what runs write, and of the untracked ones neither caches nor the ignored."""

from __future__ import annotations

import os
import re

from maestroctl.system import caches, files
from maestroctl.system.git_layout import common_folder
from maestroctl.system.project import UMBRELLA, linked_git_folder
from maestroctl.system.trees.repository import Repository, name_for, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

# Under any `.maestro/`, what runs write. Workflows, packs and the engine are code, and other tools have such a folder.
RUN_STATE = ("runs", "local", "memory", "index")
_IN_RUN_STATE = re.compile(rf"(^|[\t/])\.maestro/(?:{'|'.join(RUN_STATE)})/".encode())
_LITTER = "maestroctl-litter"  # ignore rules for one checkout alone, in its own git folder
_RULES = ".gitignore"
_SHOW_RULES = f"--exclude=!{_RULES}"  # it outranks every file of rules, but opens no ignored folder
_NEVER_NEW = (
    *caches.NAMES,
    *(f"*{suffix}" for suffix in caches.SUFFIXES),
    *(f"**/.maestro/{name}/" for name in RUN_STATE),
    *(".*.sw[a-p]", ".#*", ".*.maestro.tmp"),  # there only while a file is open in an editor, or being written
    "**/.claude/settings.local.json",  # which that host writes, and has git ignore, when a person allows a command
    "**/.husky/_/",  # which `npm install` writes
    "**/.opencode/.gitignore",  # which that host writes as it starts
)


def is_run_state(path: bytes) -> bool:
    """The path may follow a tab, as in git's listings."""
    return b".maestro/" in path and bool(_IN_RUN_STATE.search(path))


def private_ignore_rules(repository: Repository) -> str:
    """A file with the ignore rules that no commit shows, as they were when the store first met the repository.

    A rule that is added there later hides nothing. One that is added to a `.gitignore` is itself a change.
    """
    path = f"{repository.store}/ignore-{name_for(repository.common)}"
    if not os.path.exists(path):
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
        users = repository.line("config", "--type=path", f"--default={usual}", "--get", "core.excludesFile")
        sources = (os.path.join(repository.top, users), f"{repository.common}/info/exclude")
        texts = (files.read_bytes(each) or b"" for each in sources if os.path.isfile(each) and os.access(each, os.R_OK))
        files.write_unharmed(path, b"\n".join(re.sub(b"^\xef\xbb\xbf", b"", text) for text in texts))
    return path


def note_litter(git_folder: str, paths: Iterable[str]) -> None:
    """Leave these files and folders out of one checkout's trees, for as long as git does not track them."""
    rules = ("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    files.write_whole(f"{git_folder}/{_LITTER}", os.fsencode("\n".join(rules)))


def note_private_rules(repository: Repository) -> None:
    """Note the ignore rules that no commit shows, so that later ones hide nothing."""
    if not os.path.exists(_note_of_hidden_rules(repository)):
        index = f"{repository.own}/index"
        _hidden_rules(repository, index, _others(repository, index, _SHOW_RULES, f":(glob)**/{_RULES}"))


def _others(repository: Repository, index: str, *arguments: str, **variables: str) -> list[bytes]:
    """The untracked files that no rule ignores."""
    rules = [f"--exclude-from={private_ignore_rules(repository)}", "--exclude-per-directory=.gitignore"]
    rules += (f"--exclude={pattern}" for pattern in _NEVER_NEW)
    if os.path.exists(litter := f"{repository.own}/{_LITTER}"):
        rules.append(f"--exclude-from={litter}")
    return split(repository.git("ls-files", "--others", "-z", *rules, *arguments, index=index, stdin=b"", **variables))


def untracked(repository: Repository, index: str) -> tuple[list[bytes], list[bytes]]:
    """The untracked files that count, and the untracked repositories that do.

    A `.gitignore` that ignores itself counts, unless the store met it as it is. Else nothing would show its rules.
    """
    found = _others(repository, index, _SHOW_RULES)
    old = _hidden_rules(repository, index, found)
    found = [path for path in found if path not in old]
    cache_folders = _cache_folders(repository, index, found)
    found = [path for path in found if not path.startswith(cache_folders)]
    ignored = _ignored_from_above(repository, _rule_files(found))
    found = [path for path in found if path not in ignored]
    nested = [path[:-1] for path in found if path.endswith(b"/") and not _stands_alone(repository, path[:-1])]
    return [path for path in found if not path.endswith(b"/")], nested


def _rule_files(paths: list[bytes]) -> list[bytes]:
    ending = f"/{_RULES}".encode()
    return [path for path in paths if (b"/" + path).endswith(ending)]


def _note_of_hidden_rules(repository: Repository) -> str:
    return f"{repository.store}/hidden-{name_for(repository.common)}"


def _hidden_rules(repository: Repository, index: str, found: list[bytes]) -> set[bytes]:
    """The ignored `.gitignore` files among these that are as when the store first met the repository."""
    note = _note_of_hidden_rules(repository)
    rows = {path: b"%s %s" % (name_for(repr(_text_of(repository, path))).encode(), path) for path in _rule_files(found)}
    if not os.path.exists(note):
        shown = set(_others(repository, index, f":(glob)**/{_RULES}") if rows else ())
        files.write_unharmed(note, b"\0".join(row for path, row in rows.items() if path not in shown))
    noted = set(split(files.read_bytes(note) or b""))
    return {path for path, row in rows.items() if row in noted}


def _text_of(repository: Repository, rules: bytes) -> bytes:
    """Git follows no link to a `.gitignore`, and passes over one that it cannot read."""
    path = repository.path(rules)
    is_read = os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK)
    return (is_read and files.read_bytes(path)) or b""


def _ignored_from_above(repository: Repository, rule_files: list[bytes]) -> set[bytes]:
    """Those that would be ignored even if they were empty, as under `dist/*`. Git is asked about such a copy."""
    ignored: set[bytes] = set()
    for depth in {path.count(b"/") for path in rule_files} - {0}:
        import tempfile

        level = {path for path in rule_files if path.count(b"/") == depth}
        above = {b"/".join([*path.split(b"/")[:end], _RULES.encode()]) for path in level for end in range(depth)}
        with tempfile.TemporaryDirectory() as scratch:
            for path in level | above:
                os.makedirs(os.path.dirname(copy := f"{scratch}/{os.fsdecode(path)}"), exist_ok=True)
                files.write_whole(copy, b"" if path in level else _text_of(repository, path))
            ignored |= level - set(_others(repository, "", GIT_DIR=repository.own, GIT_WORK_TREE=scratch))
    return ignored


def really_new(repository: Repository, tree: str, paths: Iterable[bytes]) -> set[bytes]:
    """Those of these files that a tree would hold, had they been there. Any other may be older than the tree."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        git, index = repository.git, f"{scratch}/.git-index"
        git("read-tree", tree, index=index)
        found = set(paths).intersection(untracked(repository, index)[0])
        rules = git("ls-files", "-z", "--", ":(glob)**/.gitignore", index=index)
        git("checkout-index", f"--prefix={scratch}/", "-z", "--stdin", index=index, stdin=rules)
        git("update-index", "-z", "--index-info", index=index, stdin=b"".join(_any_entry(tree, each) for each in found))
        asked = ("ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore")
        return found - set(split(git(*asked, index=index, GIT_DIR=repository.own, GIT_WORK_TREE=scratch)))


def _any_entry(hashed: str, path: bytes) -> bytes:
    """A row for an index of which only the names are read."""
    return f"100644 {hashed}\t".encode() + path + b"\0"


def _cache_folders(repository: Repository, index: str, new: list[bytes]) -> tuple[bytes, ...]:
    """The folders of these files that are caches by what they hold or lie beside, and have no tracked file."""
    folders: set[bytes] = set()
    for folder in {path.rpartition(b"/")[0] for path in new}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition(b"/")[0]
    found = [folder + b"/" for folder in folders if caches.is_cache(repository.path(folder))]
    tracked = b"\0" + repository.git("ls-files", "-z", index=index) if found else b""
    return tuple(folder for folder in found if b"\0" + folder not in tracked)


def _stands_alone(repository: Repository, nested: bytes) -> bool:
    """Whether it is a repository of a workspace, which has a tree of its own, or another worktree of this one."""
    folder = repository.path(nested)
    own = linked_git_folder(folder)
    is_worktree = own is not None and common_folder(own) == repository.common
    return is_worktree or os.path.basename(os.path.dirname(folder)) == UMBRELLA
