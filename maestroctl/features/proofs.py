"""Commits that carry their proof: a copy of a run's ledger, which `verify --commit` reads from the commit itself.

The copy is no run. So it is never listed or resumed, and git can check it out beside the run that it was taken from.
Making a commit here touches no branch, index or working file.
"""

from __future__ import annotations

import os
import tempfile
from contextlib import contextmanager
from typing import Iterable, Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.ledger import excerpt, proof
from maestroctl.core.run.state import State, is_slug
from maestroctl.errors import CheckFailed
from maestroctl.system import files, git
from maestroctl.system.project import LEDGER, TRACKED_RUNS, Project
from maestroctl.system.project.store import RunStore
from maestroctl.system.trees import Code, TreeStore, UnknownTree
from maestroctl.system.trees.repository import Repository, split

PROOFS = f"{TRACKED_RUNS}/_proofs"  # where nothing is code, under a name that no slug can have
_OF_AN_ITEM = "@"  # in a copy's name, after the slug
_ATTRIBUTES = b"* linguist-generated\n"  # a code host folds such files in a pull request


def unpack(project: Project, code: Code, slug: str | None, scratch: str) -> list[tuple[Project, str]]:
    """The copies that a commit carries, each as the only run of a project in an empty folder, and with its slug.

    A branch gathers many, so these are only that slug's, and of them only those that name the code, if any does.
    """
    if not git.run(project.root, "ls-tree", "-d", str(code.commit), "--", PROOFS):
        return []
    repository, index = Repository(project.root, scratch, []), f"{scratch}/index"
    home = f"{code.commit}:{git.prefix_of(project.root)}{PROOFS}"
    os.makedirs(f"{scratch}/objects")
    repository.git("read-tree", home, index=index)
    names = split(repository.git("ls-files", "-z", index=index))
    folders = {name.partition(b"/")[0] for name in names if name.split(b"/")[1:] == [LEDGER.encode()]}
    folders = {each for each in folders if is_slug(_slug_of(each)) and slug in (None, _slug_of(each))}
    wanted = folders & _naming(repository, home, code.tree) or folders
    listing = b"".join(name + b"\0" for name in names if name.partition(b"/")[0] in wanted)
    checkout = ("checkout-index", f"--prefix={scratch}/copies/", "-z", "--stdin")
    repository.git("-c", "core.symlinks=false", *checkout, index=index, stdin=listing)
    copies = []
    for number, folder in enumerate(sorted(wanted)):
        copies.append((own := Project(f"{scratch}/{number}"), _slug_of(folder)))
        os.renames(f"{scratch}/copies/{os.fsdecode(folder)}", own.path(TRACKED_RUNS, _slug_of(folder)))
    return copies


def _slug_of(folder: bytes) -> str:
    return os.fsdecode(folder).partition(_OF_AN_ITEM)[0]


def _naming(repository: Repository, home: str, tree: str) -> set[bytes]:
    found = git.ask(repository.top, "grep", "-lz", "--fixed-strings", "-e", tree, home, "--", f"*/{LEDGER}")
    return {row[len(os.fsencode(home)) + 1 :].partition(b"/")[0] for row in split(found or b"")}


def attach(project: Project, slug: str, commit: str, item: str | None = None, cautions: Iterable[str] = ()) -> str:
    """A new commit on top of that one, with the same code and a copy of the run as it now stands, or of one item."""
    state = RunStore(project, slug).load()
    if not state.folder.startswith(TRACKED_RUNS):
        raise CheckFailed(f"the run `{slug}` has `state: local`, so its ledger must stay out of git")
    home = f"{git.prefix_of(project.root)}{PROOFS}/{slug}"
    if item:  # the pull requests of two items must not add the same file
        state, home = excerpt.of_item(state, item, cautions), f"{home}{_OF_AN_ITEM}{commit[:12]}"
    with _index_of(project, commit) as index:
        for name, data in {**_contents(project, state), ".gitattributes": _ATTRIBUTES}.items():
            blob = git.run(project.root, "hash-object", "-w", "--stdin", stdin=data).decode().strip()
            entry = os.fsencode(f"100644 {blob}\t{home}/{name}\0")
            git.run(project.repository(), "update-index", "-z", "--index-info", stdin=entry, env=index)
        return _commit(project, index, commit, f"Add the proof of {commit[:12]}\n\nFrom the Maestro run {slug}.")


def _contents(project: Project, state: State) -> dict[str, bytes]:
    """What `verify` reads of a run's folder. The rest is not published."""
    made = {LEDGER: ledger.dumps(state), **state.files.unsaved}
    names = [ledger.pinned_name(state.pin)]
    for folder in () if state.excerpt else ("pinned", "outputs"):
        names += [f"{folder}/{name}" for name in files.names_in(project.path(state.folder, folder))]
    for path in (path for _, approval in state.approvals.items() for path in approval.files):
        if path.startswith(f"{state.folder}/") and os.path.isfile(project.path(path)):
            names.append(os.path.relpath(path, state.folder))
    return {**{name: files.read_bytes(project.path(state.folder, name)) or b"" for name in names}, **made}


def commit_work(project: Project, slug: str, message: str) -> str:
    """A commit of the checkout's code as the run last bound it, on top of where the run began. Raises UnknownTree."""
    state = RunStore(project, slug).load()
    seen = [each.tree for each in proof.all_seen(state) if each.folder == "." and each.tree]
    trees = TreeStore(project, state.id or slug)
    base = trees.of_commit(".", state.bases["."]) if seen and "." in state.bases else None
    if not (base and base.commit):
        raise CheckFailed(f"the run `{slug}` has bound no code in this checkout's repository")
    if base.tree == seen[-1]:
        raise CheckFailed(f"the run `{slug}` has changed no code")
    patch = trees.whole_patch(".", base.tree, seen[-1], [])
    with _index_of(project, base.commit) as index:
        git.run(project.repository(), "apply", "--cached", "--whitespace=nowarn", stdin=patch, env=index)
        return _commit(project, index, base.commit, message)


def earlier_work(project: Project, slug: str) -> list[str] | None:
    """The files that were uncommitted in the checkout when the run first tested it. None if that is not known."""
    state = RunStore(project, slug).load()
    tested = sorted((step.order, step.tests.tree) for _, step in state.steps.items() if step.tests and step.tests.tree)
    trees = TreeStore(project, state.id or slug)
    base = trees.of_commit(".", state.bases["."]) if tested and "." in state.bases else None
    try:
        return [change.path for change in trees.changes(".", base.tree, tested[0][1])] if base else None
    except UnknownTree:
        return None


@contextmanager
def _index_of(project: Project, commit: str) -> Iterator[dict[str, str]]:
    """The variables that have git use a scratch index, which starts as that commit."""
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run(project.root, "read-tree", commit, env=index)
        yield index


def _commit(project: Project, index: dict[str, str], parent: str, message: str) -> str:
    tree = git.run(project.root, "write-tree", env=index).decode().strip()
    signs = git.line(project.root, "config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    flags = ["-p", parent, *(["--gpg-sign"] if signs else [])]
    return git.run(project.root, "commit-tree", *flags, tree, stdin=f"{message}\n".encode()).decode().strip()
