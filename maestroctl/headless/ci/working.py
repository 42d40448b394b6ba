"""On the runner that works: go to the run's branch, and afterwards pack all that would be lost with the machine.

A bundle has one commit, `PACKED`. Its parents are the tips to push, and its message names their branches.
"""

from __future__ import annotations

import os
import tempfile

from maestroctl.core.run import serving
from maestroctl.errors import Setup
from maestroctl.features.forge import leaks
from maestroctl.features.worktrees.checkout import checkouts_of
from maestroctl.headless.ci import verbs
from maestroctl.headless.ci.remote import REMOTE, RunBranch, commit_tree
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system import git
from maestroctl.system.project import TRACKED_RUNS, Project, drivers
from maestroctl.system.project.store import slugs
from maestroctl.system.trees import selection
from maestroctl.system.trees.repository import Repository
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import Status
from maestroctl.verbs.repair import Repair, ledgers
from maestroctl.verbs.session import Session, pinning
from maestroctl.verbs.session.scripts import Runner
from maestroctl.wording import listed

PACKED = "refs/maestro/packed"
_MEMORY = ".maestro/memory"


def enter(context: Context, verb: verbs.Run) -> None:
    """Go to the run's branch. Raises Setup if the job may not work, or its work could not be saved."""
    branch = RunBranch(context.project, verb.slug)
    branch.need_lock(verb.lock)
    if verb.workflow:
        file = pinning.find_workflow(context, verb.workflow)
        if pinning.compile_file(context, file).flow.workflow.state == "local":
            message = f"{file} has `state: local`, so its ledger would be lost with the runner"
            raise Setup("local_run", message, "Remove that key, or run it on your own machine.")
    git.run(branch.remote.top, "switch", "--quiet", "--force-create", branch.name)


def inputs_of(verb: verbs.Run) -> list[str]:
    """The inputs as NAME=VALUE. No value names a file or stdin, as that of a flag can."""
    try:
        given = jsontext.decode(verb.input_json.strip() or "{}")
    except ValueError:
        given = None
    if not isinstance(given, dict) or any("=" in name for name in given):
        raise verb.misuse('the inputs must be a JSON object of names and values, such as {"bug": "Empty carts crash"}')
    return [f"{name}={value if isinstance(value, str) else jsontext.encode(value)}" for name, value in given.items()]


def pack(context: Context, verb: verbs.Pack) -> dict[str, Json]:
    project, branch = context.project, RunBranch(context.project, verb.slug)
    remote = branch.remote
    branch.need_lock(verb.lock)
    if drivers.is_driven(project, verb.slug):
        raise drivers.driven(verb.slug)
    for slug in slugs(project):  # the run may have started others
        _complete_ledger(context, slug)
        _commit_worktrees(project, slug)
    if branch.store.ledger_folder() and git.commit_of(remote.top, f"refs/heads/{branch.name}"):
        _commit_checkout(project, branch)
    rows = git.line(remote.top, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/")
    tips = {name: tip for tip, name in (row.split(" ") for row in rows.split("\n") if row) if remote.tip(name) != tip}
    if not branch.store.ledger_folder():  # it never began
        tips.pop(branch.name, None)
    for tip in tips.values():  # a step may have committed a secret itself
        leaks.refuse(remote.top, tip, [REMOTE])
    git.run(remote.top, "update-ref", PACKED, remote.note(jsontext.encode({verb.lock: tips}), tips.values()))
    git.run_long(remote.top, "bundle", "create", os.path.abspath(verb.bundle), PACKED, "--not", f"--remotes={REMOTE}")
    return {"message": f"Packed {listed(list(tips))}." if tips else "No branch has moved."}


def _complete_ledger(context: Context, slug: str) -> None:
    """Record what only this machine knows, such as that a script with `once` was cut off."""
    session = Session(context, Status(slug=slug))
    if session.store.has_record():  # else it was not driven here
        ledgers.repair(context, Repair(slug=slug))  # a worker may have harmed the ledger, and the record stays behind
        session.load(despite_edits=True)
        Runner(session).settle([step for step, _ in serving.open_attempts(session.state, "script")])


def _commit_checkout(project: Project, branch: RunBranch) -> None:
    top, ref = branch.remote.top, f"refs/heads/{branch.name}"
    git.run(project.root, "add", "--force", "--", TRACKED_RUNS)
    _add(project.root, git.paths(project.root, "ls-files", "--others", "--exclude-standard", "-z", "--", _MEMORY))
    left = [] if git.is_ancestor(top, ref) else [ref]  # a script may have switched to another branch
    git.run(top, "update-ref", ref, _commit_all(project, top, f"Save the run {branch.slug}", left))


def _commit_worktrees(project: Project, slug: str) -> None:
    for checkout in (each for each in checkouts_of(project, slug) if each.is_ready and not each.stamp.get("retired")):
        folder, name = checkout.folder, checkout.stamp["branch"]
        if checkout.stamp["repo"] != ".":
            project.notify(f"{checkout.shown} is of another repository, so its work is not saved.")
            continue
        is_in_order = git.current_branch(folder) == name and not git.unfinished_operation(folder)
        commit = _commit_all(project, folder, f"Keep the uncommitted work of the run {slug}", [])
        if is_in_order:
            git.run(folder, "update-ref", f"refs/heads/{name}", commit)
        elif not git.is_ancestor(folder, commit, f"refs/heads/{name}"):  # half a merge must not pass for a whole one
            git.run(folder, "branch", "--force", kept := f"{name}-unfinished-{commit[:8]}", commit)
            project.notify(f"{checkout.shown} was off its branch, or in a merge. Its files are kept on {kept}.")


def _commit_all(project: Project, top: str, message: str, other_parents: list[str]) -> str:
    """A commit of all that counts as code, so that it is what the run's steps saw. HEAD, if that has it all."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Repository(top, scratch, [])
        os.mkdir(f"{scratch}/objects")  # git knows no repository without it
        new, _ = selection.untracked(repository, f"{repository.own}/index")
    git.run(top, "add", "--update")
    _add(top, list(map(os.fsdecode, new)))
    for path, name in leaks.unstage(top).items():
        project.notify(f"{git.shown(path)} holds the value of {name}, so its changes are not saved.")
    tree = git.line(top, "write-tree")
    if tree == git.line(top, "rev-parse", "HEAD^{tree}") and not other_parents:
        return git.line(top, "rev-parse", "HEAD")
    return commit_tree(top, tree, message, ["HEAD", *other_parents])


def _add(folder: str, paths: list[str]) -> None:
    git.run(folder, "update-index", "--add", "-z", "--stdin", stdin=b"".join(os.fsencode(f"{p}\0") for p in paths))
