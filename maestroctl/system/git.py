"""Questions to git. None, False and an empty list are git's own answers: if it cannot answer, GitFailed is raised."""

from __future__ import annotations

import os
import re
import shlex

from maestroctl.system import git_hook, git_layout, git_runner
from maestroctl.system.git_runner import GitFailed, NoRepository, ask, run, run_long

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

__all__ = ["GitFailed", "ask", "run", "run_long"]  # packs reach the runner through this module

MAX_COMMITS = 200
UNTRACKED, IN_CONFLICT = "??", {"DD", "AU", "UD", "UA", "DU", "AA", "UU"}  # in a `status`


def line(folder: str, *arguments: str) -> str:
    return os.fsdecode(run(folder, *arguments)).rstrip("\n")


def paths(folder: str, *arguments: str) -> list[str]:
    """What a command lists under `-z`, fit to be opened."""
    return [os.fsdecode(name) for name in run(folder, *arguments).split(b"\0") if name]


def shown(path: str) -> str:
    """One of those paths, fit to be shown and stored."""
    return os.fsencode(path).decode(errors="replace")


def _names(folder: str, *arguments: str) -> list[str]:
    """What a command lists under `-z`, fit to be shown and stored."""
    return _split(run(folder, *arguments))


def _split(listing: bytes | None) -> list[str]:
    return [name.decode(errors="replace") for name in (listing or b"").split(b"\0") if name]


def _line_if_any(folder: str, *arguments: str) -> str | None:
    found = ask(folder, *arguments)
    return None if found is None else os.fsdecode(found).rstrip("\n")


def _line_in_a_repository(folder: str, *arguments: str) -> str | None:
    try:
        return _line_if_any(folder, *arguments)
    except NoRepository:
        return None


def version(folder: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", line(folder, "version"))[:2]))


def is_repository(root: str) -> bool:
    return own_folder(root) is not None


def _is_at_hand(root: str) -> bool:
    import shutil  # slow to load, and a call that takes a tree needs none of it

    return bool(shutil.which("git")) and is_repository(root)


def committed(root: str, file: str) -> Iterator[tuple[str, bytes]]:
    """Each commit of this branch that changed the file, newest first, with the file as it had it."""
    if _is_at_hand(root) and commit_of(root, "HEAD"):
        for commit in line(root, "log", f"-{MAX_COMMITS}", "--full-history", "--format=%h", "--", file).split():
            if (data := file_at(root, commit, file)) is not None:
                yield commit, data


def side_of_merge(root: str, file: str, theirs: bool) -> bytes | None:
    """One side of a merge that is under way."""
    entry = f":{3 if theirs else 2}:./{file}"
    blob = _is_at_hand(root) and _line_if_any(root, "rev-parse", "--verify", "--quiet", entry)
    return run(root, "cat-file", "blob", blob) if blob else None


def staged_deletions(top_level: str) -> list[str]:
    """The absolute paths that the next commit removes, or moves away from. In a hook, that commit has its own index."""
    if not is_repository(top_level):
        return []
    listing = ("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z")
    names = run(top_level, *listing, env=git_hook.variables_for(top_level))
    return [os.path.join(top_level, os.fsdecode(name)) for name in names.split(b"\0") if name]


def ignoring(root: str, files: list[str]) -> list[str]:
    """The rules that keep any of these out of the repository, each as FILE:LINE:PATTERN."""
    real = (os.path.relpath(os.path.realpath(os.path.join(root, path)), root) for path in files)
    inside = [path for path in real if path.split("/")[0] != ".."]  # git refuses a path through a link, or outside
    found = ask(root, "check-ignore", "--verbose", "--", *inside) if inside and _is_at_hand(root) else None
    rules = dict.fromkeys(row.partition("\t")[0] for row in (found or b"").decode(errors="replace").splitlines())
    return [rule for rule in rules if ":!" not in rule]


def ignored(folder: str) -> set[str]:
    """The untracked files and whole folders under this one that git ignores."""
    listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    return {name.rstrip("/") for name in paths(folder, *listing)} if _is_at_hand(folder) else set()


def commit_of(folder: str, revision: str) -> str | None:
    """The commit that a revision names. None if there is no such commit, or no repository."""
    try:
        return git_runner.commit_of(folder, revision)
    except NoRepository:
        return None


def shortstat(folder: str, old: str, new: str) -> str | None:
    """How much two commits differ, in git's words. None if they do not, or if one is not there."""
    found = _line_in_a_repository(folder, "diff-tree", "-r", "-M", "--shortstat", "--end-of-options", old, new)
    return found.strip() if found else None


def is_shallow(folder: str) -> bool:
    return line(folder, "rev-parse", "--is-shallow-repository") != "false"


def is_ancestor(folder: str, commit: str, of: str = "HEAD") -> bool:
    """A commit that this clone lacks is not."""
    try:
        return ask(folder, "merge-base", "--is-ancestor", commit, of) is not None
    except GitFailed:
        if commit_of(folder, of) and not commit_of(folder, commit):
            return False
        raise


def changed_since(folder: str, commit: str) -> list[str]:
    """The files under a folder that differ from a commit, be the change committed or not. Both names of a moved one."""
    diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", commit)
    return sorted({*_names(folder, *diff, "--"), *_names(folder, *diff, "HEAD", "--"), *untracked(folder)})


def knows_committer(folder: str) -> bool:
    try:
        return bool(run(folder, "var", "GIT_COMMITTER_IDENT"))
    except GitFailed as failure:
        if re.search("ident|auto-detect", failure.said):
            return False
        raise


def is_branch_name(folder: str, name: str) -> bool:
    return not name.startswith("-") and ask(folder, "check-ref-format", f"refs/heads/{name}") is not None


def setting(folder: str, name: str) -> str | None:
    return _line_if_any(folder, "config", "--get", name)


def prefix_of(folder: str) -> str | None:
    """Where a folder lies in its repository: empty at the top, and None if there is no repository."""
    return "" if git_layout.own_folder(folder) else _line_in_a_repository(folder, "rev-parse", "--show-prefix")


def top_level(folder: str) -> str:
    return os.path.realpath(folder) if git_layout.own_folder(folder) else line(folder, "rev-parse", "--show-toplevel")


def common_folder(folder: str) -> str | None:
    """The `.git` that all of a repository's worktrees share."""
    if git_layout.is_git_folder(own := git_layout.own_folder(folder) or f"{folder}/.git"):
        return git_layout.common_folder(own)
    found = _line_in_a_repository(folder, "rev-parse", "--git-common-dir")
    return found and os.path.realpath(os.path.join(folder, found))


def own_folder(folder: str) -> str | None:
    """Where git keeps this worktree's index and HEAD. For the main one, that is the common folder."""
    return git_layout.own_folder(folder) or _line_in_a_repository(folder, "rev-parse", "--absolute-git-dir")


def unfinished_operation(folder: str) -> str | None:
    """The mark of a merge, a rebase or the like that is under way."""
    own = own_folder(folder)
    marks = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
    return next((mark for mark in marks if os.path.exists(f"{own}/{mark}")), None)


def _written_by_commits(folder: str) -> list[str]:
    """Codex guards a linked worktree's own folder by itself, though it lies in the common one."""
    return list(dict.fromkeys(filter(None, (common_folder(folder), own_folder(folder)))))


def read_only_folder(folder: str) -> str | None:
    return next((each for each in _written_by_commits(folder) if not os.access(each, os.W_OK)), None)


def sandbox_cure(folder: str) -> str:
    flags = (f"--add-dir {shlex.quote(each)}" for each in _written_by_commits(folder))
    return f"In Codex's sandbox, start Codex with {' '.join(flags)}"


def refs(folder: str, *arguments: str) -> list[str]:
    return line(folder, "for-each-ref", "--format=%(refname)", *arguments).split()


def refs_containing(folder: str, commit: str, *patterns: str) -> list[str]:
    return refs(folder, "--contains", commit, *patterns)


def status(folder: str) -> dict[str, str]:
    """Git's two letters for each changed or new file, from the top level. A folder of new files only is named whole."""
    rows = _names(folder, "status", "--porcelain", "--no-renames", "--untracked-files=normal", "-z")
    found: dict[str, str] = {}
    for row in rows:
        found.setdefault(row[3:], row[:2])  # after `git rm --cached` a file is listed again, as untracked
    return found


def uncommitted(folder: str) -> list[str]:
    """Changed and new files, from the top level."""
    return [*status(folder)]


def untracked(folder: str) -> list[str]:
    return _names(folder, "ls-files", "--others", "--exclude-standard", "-z")


def differing(folder: str, revisions: str) -> list[str]:
    return _names(folder, "diff", "--name-only", "--no-renames", "-z", revisions, "--")


def edited_in(folder: str, commits: str) -> list[str]:
    """The files that were edited by the branch's own commits, and not by what was merged into it."""
    arguments = ("log", "--first-parent", "--no-merges", "--name-only", "--no-renames", "--format=", "-z")
    return _names(folder, *arguments, commits, "--")


def log(folder: str, form: str, *arguments: str) -> list[str]:
    return _names(folder, "log", f"--format={form}", "-z", *arguments, "--")


def file_at(folder: str, commit: str, file: str) -> bytes | None:
    """A file's contents in a commit. None if the commit has no such file."""
    entry = run(folder, "ls-tree", "-z", commit, "--", f"./{os.path.normpath(file)}").split()
    return run(folder, "cat-file", "blob", entry[2].decode()) if entry[1:2] == [b"blob"] and file != "." else None


def worktree_on(folder: str, branch: str) -> str | None:
    """The checkout or worktree that has a branch checked out. Git lets only one have it."""
    entries = (entry.split("\n") for entry in line(folder, "worktree", "list", "--porcelain").split("\n\n"))
    return next((rows[0].partition(" ")[2] for rows in entries if f"branch refs/heads/{branch}" in rows), None)


def unmerged(folder: str) -> dict[str, set[str]]:
    """Each file in conflict, with its stages: 1 the base, 2 ours, 3 theirs."""
    found: dict[str, set[str]] = {}
    for row in _names(folder, "ls-files", "--unmerged", "-z"):
        details, _, file = row.partition("\t")
        found.setdefault(file, set()).add(details[-1])
    return found


def files_with_line(folder: str, text: str) -> list[str]:
    return list(dict.fromkeys(_split(ask(folder, "grep", "--files-with-matches", "--fixed-strings", "-z", "-e", text))))


def current_branch(folder: str) -> str | None:
    if head := git_layout.head(folder):
        return head[1]
    found = _line_in_a_repository(folder, "symbolic-ref", "--quiet", "HEAD")
    return found and found[len("refs/heads/") :]


def remotes(folder: str) -> list[str]:
    return line(folder, "remote").split()


def merge(folder: str, *arguments: str) -> None:
    """Merge as the arguments say, whatever `merge.ff` and the branch's `mergeOptions` ask of the person's merges."""
    options = f"branch.{current_branch(folder)}.mergeOptions="
    run_long(folder, "-c", options, "merge", "--quiet", "--no-edit", "--ff", *arguments)
