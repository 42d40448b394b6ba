"""The core's questions that only a feature can answer. A feature is imported when its first question comes."""

from __future__ import annotations

import os
from contextlib import suppress

from maestroctl.core.run.state import DONE, WORKTREES
from maestroctl.errors import Problem, Setup
from maestroctl.syntax.template import Unusable
from maestroctl.system.project.disk import DiskFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from maestroctl.core.run.state import Attempt, State, Worktree
    from maestroctl.core.workflow.model import Flow
    from maestroctl.features.worktrees.checkout import Checkout
    from maestroctl.system.project import Project
    from maestroctl.system.project.store import RunStore
    from maestroctl.verbs.session import Session


class ProjectFiles(DiskFiles):
    def answer(self, topic: str, *details: Any) -> str:
        if topic == "artifact":
            from maestroctl.verbs.session.artifacts import check_artifact

            check_artifact(self.project, *details)
            return ""
        if topic == "tests":
            from maestroctl.verbs.session.script_tests import edits

            return edits(self.project, *details)
        if topic == "knowledge":
            return self._pack(*details)
        return self._set_aside(*details) if topic == "set aside" else self._of_a_worktree(topic, *details)

    def _pack(self, story: str, level: str | None) -> str:
        from maestroctl.features.knowledge.pack import for_prompt

        try:
            return for_prompt(self.project, story, level)
        except Problem as problem:  # working on without the project's rules would be a silent fault
            raise Unusable(f"the knowledge graph cannot be read: {problem.message}") from None

    def _set_aside(self, slug: str, rows: dict[str, Worktree]) -> str:
        from maestroctl.features.worktrees import afresh

        afresh.set_aside(self.project, slug, rows)
        return ""

    def _of_a_worktree(self, topic: str, slug: str, name: str, row: Worktree, *rest: Any) -> str:
        from maestroctl.features.worktrees import setups, worktrees
        from maestroctl.features.worktrees.checkout import Checkout

        checkout = Checkout(self.project, slug, name)
        if topic == "commit" and (problem := _restore(checkout, row)):
            raise problem  # the result is about work that this clone lacks, so it must be sent again
        ways: dict[str, Callable[..., str]] = {
            "worktree": worktrees.ensure,
            "commit": worktrees.note_head,
            "setup": setups.serve,
            "set up": setups.accept,
        }
        try:
            return ways[topic](checkout, row, *rest)
        except Problem as problem:  # of git, or of the config
            raise Unusable(f"{problem.message}. {problem.hint}") from None


def other_run_deciding_in(project: Project, own: str, path: str) -> str | None:
    """The slug of an open run, other than `own`, that has this decision file."""
    from maestroctl.system.project.store import RunStore, slugs

    for store in (RunStore(project, slug) for slug in slugs(project) if slug != own):
        with suppress(Setup):  # a run that cannot be read writes nothing
            if not store.is_surely_over() and _decides_in(store.find().state, path):
                return store.slug
    return None


def _decides_in(state: State, path: str) -> bool:
    asking = (attempt.artifacts[0] for _, attempt in state.attempts.items() if attempt.agenda)
    return not state.is_over and path in {*asking, *(row.file for _, row in state.decisions.items())}


def set_aside_replaced(store: RunStore, workflow: str) -> None:
    """Set aside the work of the run that `init --force` replaces with one of this workflow.

    A finished run of another workflow is an earlier stage, whose branches the new run may build on.
    """
    from maestroctl.features.worktrees import afresh

    try:
        old = store.find().state
    except Setup:
        return afresh.set_aside(store.project, store.slug, None)
    is_earlier_stage = old.status == DONE and old.workflow != workflow
    rows = {name: row for name, row in old.worktrees.items() if not row.retired}
    return afresh.set_aside(store.project, store.slug, rows, keep_branches=is_earlier_stage)


def restore_worktrees(
    project: Project, flow: Flow, state: State, *, every: bool, for_people: bool
) -> tuple[Setup | None, list[str]]:
    """Rebuild those that this clone lacks.

    Returns why one that a waiting step is in cannot be rebuilt, and the names of such ones that lack their `setup`.
    Unless `for_people`, a worktree that only waits for a person is looked into only if its folder is gone.
    """
    from maestroctl.core.run.locations import find_location
    from maestroctl.core.run.state import NOT_FOR_PEOPLE
    from maestroctl.features.worktrees.checkout import Checkout

    waiting = state.attempts if for_people else state.attempts.keys_in(NOT_FOR_PEOPLE)
    locations = filter(None, (find_location(flow, path) for path in waiting))
    needed = {name for location in locations for name in location.worktrees(state)}
    _follow_start_over(project, state)
    home = project.path(WORKTREES, state.slug)
    present = set() if every or not os.path.isdir(home) else set(os.listdir(home))
    first, unready = None, []
    for name, row in state.worktrees.items():
        if row.commit and not row.retired and (name in needed or name not in present):
            checkout = Checkout(project, state.slug, name)
            if (problem := _restore(checkout, row)) and name in needed:
                first = first or problem
            elif name in needed and checkout.stamp.get("setup_is"):
                unready.append(name)
    return first, unready


def steps_before_setup(session: Session, unready: list[str]) -> list[str]:
    """The steps that would next be set to work in one of these worktrees. Work that is under way is left to report."""
    from maestroctl.core.run.locations import location_at
    from maestroctl.features.worktrees.checkout import DUE, Checkout
    from maestroctl.system.project import running

    project, state = session.context.project, session.state
    stands = {name: Checkout(project, state.slug, name).stamp.get("setup_is") for name in unready}

    def is_early(path: str, attempt: Attempt) -> bool:
        setup_is = stands.get(next(iter(location_at(session.flow, path).worktrees(state)), ""))
        if not setup_is or (attempt.setup and setup_is != DUE):
            return False
        if attempt.command:
            return not running.Running(project, running.name_of(state, attempt.claim)).was_started()
        return attempt.wants == "lead" or (attempt.wants == "worker" and session.would_serve(attempt))

    early = [(not row.setup, row.order, path) for path, row in state.attempts.items() if is_early(path, row)]
    return [path for *_, path in sorted(early)]


def _follow_start_over(project: Project, state: State) -> None:
    """Set aside the work that this clone has from before the run was started over in another."""
    from maestroctl.features.worktrees.checkout import Checkout

    stamps = {name: Checkout(project, state.slug, name).stamp for name, row in state.worktrees.items() if row.retired}
    if rows := {name: state.worktrees[name] for name, stamp in stamps.items() if stamp and not stamp.get("retired")}:
        from maestroctl.features.worktrees import afresh

        afresh.set_aside(project, state.slug, rows)


def _restore(checkout: Checkout, row: Worktree) -> Setup | None:
    """Rebuild it, unless it is as the ledger has it. Returns what has prevented that, if anything has."""
    if checkout.is_as_recorded(row):
        return None
    from maestroctl.features.worktrees import worktrees

    try:
        worktrees.restore(checkout, row, [])
    except (Unusable, Problem) as fault:
        hint = f"Then `maestroctl init --slug {checkout.slug}` resumes the run."
        return Setup("no_worktree", f"the worktree {checkout.shown} cannot be rebuilt: {fault}", hint)
    return None
