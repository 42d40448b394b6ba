"""`verify --commit`: hold the code of commits against what a run's steps saw. It needs only the ledger and git."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.core.run.ledger import proof
from maestroctl.core.run.ledger.proof import Seen
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import Flow
from maestroctl.core.workflow.requirements import names, split
from maestroctl.errors import Setup
from maestroctl.features import proofs
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import repositories
from maestroctl.system.trees import Code, TreeStore, UnknownTree
from maestroctl.wording import listed

MAX_EARLIER = 30  # commits that are searched for the code that a step saw
MAX_NAMED = 20


class Commits:
    """The commits that were asked about. Each is REPOSITORY=REVISION, or a revision for every other repository."""

    def __init__(self, project: Project, given: list[str], scratch: str) -> None:
        self.project, self.scratch = project, scratch
        self._found: dict[str, Code | None] = {}
        self._revisions: dict[str | None, str] = {}  # by repository, and under None for the rest
        paths = {each.name: each.path for each in repositories(project)}
        for text in given:
            name, equals, revision = text.partition("=")
            path = paths.get(name, os.path.normpath(name))
            repository = path if equals and os.path.isdir(project.path(path)) else None
            if repository in self._revisions:
                raise Setup("no_commit", "--commit names two commits of one repository", "Verify each by itself.")
            self._revisions[repository] = revision if repository else text
        for repository, revision in self._revisions.items():
            folders = [repository] if repository else [".", *paths.values()]
            if not any(git.commit_of(project.path(folder), revision) for folder in folders):
                hint = "Fetch it first. For one of several repositories, write REPOSITORY=REVISION."
                raise Setup("no_commit", f"--commit: there is no commit {show(revision)}", hint)

    def revision(self, repository: str) -> str | None:
        """None if it was not asked about. The folder that holds a workspace need not be a repository itself."""
        is_no_repository = repository == "." and not os.path.exists(f"{self.project.repository()}/.git")
        return None if is_no_repository else self._revisions.get(repository, self._revisions.get(None))

    def of(self, repository: str) -> Code | None:
        if repository not in self._found:
            revision = self.revision(repository) if os.path.isdir(self.project.path(repository)) else None
            trees = TreeStore(self.project, "", self.scratch)
            self._found[repository] = trees.of_commit(repository, revision) if revision else None
        return self._found[repository]

    def carried(self, slug: str | None) -> list[tuple[Project, str]]:
        """The copies of runs that the commit of the project's own repository carries, each with its slug."""
        code = self.of(".")
        return proofs.unpack(self.project, code, slug, f"{self.scratch}/carried") if code else []

    def own_item(self, flow: Flow, state: State) -> str | None:
        """The item of a `for_each` that made the commits by itself. What the other items did says nothing of them."""
        codes = {seen.repository: self.of(seen.repository) for seen in proof.all_seen(state)}
        needed = (proof.required(flow, state, repository, code.tree) for repository, code in codes.items() if code)
        return proof.own_item(state, [seen for each in needed for seen in each])

    def holds(self, seen: Seen) -> bool:
        """Whether that is the code of its repository's commit."""
        code = self.of(seen.repository)
        return code is not None and code.tree == seen.tree

    def difference(self, state: State, seen: Seen, code: Code) -> list[str] | None:
        """The files in which a commit differs from what a step saw. None if this clone lacks what it saw.

        It has that in the run's store, or else if one of the commits before had just that code.
        """
        trees, folder = TreeStore(self.project, state.id or state.slug, self.scratch), seen.repository
        earlier = iter(git.log(self.project.path(folder), "%H", f"-{MAX_EARLIER}", "--skip=1", str(code.commit)))
        while True:
            try:
                return [git.shown(change.path) for change in trees.changes(folder, seen.tree, code.tree)]
            except UnknownTree:
                if not any(trees.of_commit(folder, commit) == (seen.tree, commit) for commit in earlier):
                    return None

    def faults(self, flow: Flow, state: State, code: list[Json], required_steps: list[str]) -> Iterator[str]:
        """Why a run does not prove them. `code` is from `code_of`."""
        item = self.own_item(flow, state)
        vouching = {step["step"] for row in code if row["commit"] for step in row["steps"] if step["required"]}
        for gate, choice, why in proof.refusals(flow, state, vouching):
            if not proof.is_beside(gate, item) and f"{gate}.{choice}" not in required_steps:
                yield f"`{choice}` was chosen at `{gate}`, {why}"
        if item and (status := state.frames[item].status) != DONE:
            yield f"`{item}` is {status}, and only an item that is done proves a commit"
            return
        if not (proof.stands_alone(flow, item) or proof.is_final(flow, state)):
            yield f"the run is {state.status}, and only one that is done proves a commit"
            return
        for step, why in proof.passed_over(flow, state):
            if not proof.is_beside(step, item):
                yield f"`{step}` binds the code and has no result: {why}"
        bound = [row["repository"] for row in code if any(step["required"] for step in row["steps"])]
        asked = [row for row in code if row["repository"] in bound and self.revision(row["repository"])]
        unbound = [repository for repository in self._revisions if repository and repository not in bound]
        if unbound or not asked:
            yield f"no step with `binds: tree` has seen the whole of the code{_within(', '.join(unbound) or '.')}"
            return
        mismatches = [fault for row in asked for fault in self._mismatches(row)]
        yield from mismatches
        for required in required_steps:
            if not mismatches and not self.were_seen_by(split(required)[0], code):
                yield f"--require {required}: that step's result is not bound to this commit's code"

    def were_seen_by(self, written: str, code: list[Json]) -> bool:
        """Whether that step, or steps inside it, saw each of the commits that `code` compares."""
        depth = written.count("/") + 1
        return all(
            any(
                each["tree"] == row["tree"] and names(written, each["step"].split("/")[:depth]) for each in row["steps"]
            )
            for row in code
            if row["commit"]
        )

    def _mismatches(self, row: Json) -> Iterator[str]:
        where = _within(row["repository"])
        if row["commit"] is None:
            revision = show(self.revision(row["repository"]))
            yield f"there is no commit {revision}{where or ' in the root'}. Name each as --commit REPOSITORY=REVISION"
            return
        steps = [step for step in row["steps"] if step["required"]]
        for step in [step for step in steps if not step["tree"]]:
            yield f"the code{where} changed while `{step['step']}` was at work, so its result stands for none"
        if others := [f"`{step['step']}`" for step in steps if step["tree"] not in ("", row["tree"])]:
            start = f"{row['commit'][:12]}{where} is not the code that {listed(others, MAX_NAMED)} saw"
            if row["differs"] is None:
                yield f"{start}. To name the files, verify it in the checkout where the run was made"
            else:
                yield f"{start}. It differs in {listed(row['differs'], MAX_NAMED)}"


def code_of(flow: Flow, state: State, commits: Commits | None) -> list[Json]:
    """For each repository that the run has bound: the commit, what each step saw, and the files that differ."""
    rows, seen = [], proof.all_seen(state)
    for repository in dict.fromkeys(each.repository for each in seen):
        code = commits.of(repository) if commits else None
        required = proof.required(flow, state, repository, code.tree if code else None)
        others = [each for each in required if code and each.tree not in ("", code.tree)]
        counted, needed = set(required), {each.step for each in required}
        steps = [
            {"step": each.step, "tree": each.tree, "required": each in counted}
            for each in seen
            if each.repository == repository and (each in counted or each.step not in needed)
        ]
        differs = commits.difference(state, others[-1], code) if commits and code and others else []
        commit, tree = (code.commit, code.tree) if code else (None, None)
        rows.append({"repository": repository, "commit": commit, "tree": tree, "steps": steps, "differs": differs})
    return rows


def _within(repository: str) -> str:
    return "" if repository == "." else f" in {repository}"
