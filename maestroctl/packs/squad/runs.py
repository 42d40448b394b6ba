"""A squad's runs: which one a command means, and what its ledger holds."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.core.run.state import DONE, PENDING, ROOT
from maestroctl.errors import Setup
from maestroctl.packs.squad import naming, workflow
from maestroctl.record import Json
from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL_RUNS, Project, journal
from maestroctl.system.project.store import RunStore, slugs


def workflow_of(slug: str) -> str:
    return f"{LOCAL_RUNS}/{slug}/{workflow.NAME}.yaml"


class Branch(NamedTuple):
    """One item of a `for_each`, and what has come of its one step."""

    item: Json
    path: str
    status: str
    outputs: dict[str, Json]
    reason: str


class Run:
    def __init__(self, project: Project, slug: str) -> None:
        self.project, self.slug = project, slug
        self.store = RunStore(project, slug)
        self.state = self.store.load()
        if self.state.workflow != workflow_of(slug):
            raise Setup("other_workflow", f"`{slug}` is a run of {self.state.workflow}, not a squad's", "Check --slug.")
        self.objective: str = self.state.frames[ROOT].inputs["objective"]

    def settings(self) -> Json:
        return workflow.settings_in(_workflow_file(self.store).read_text("utf-8-sig"))

    def status_of(self, path: str) -> str:
        return self.state.steps[path].status if path in self.state.steps else PENDING

    def outputs_of(self, path: str) -> dict[str, Json]:
        return self.state.steps[path].outputs if path in self.state.steps else {}

    def milestones(self) -> list[Json]:
        """Of the plan that has passed its check, in an order in which they can be built."""
        return self.outputs_of("plan")["work"] if self.status_of("plan") == DONE else []

    def branches(self, node: str, step: str) -> Iterator[Branch]:
        for name in self.state.steps[node].branches if self.status_of(node) != PENDING else ():
            frame, path = self.state.frames[f"{node}[{name}]"], f"{node}[{name}]/{step}"
            began = self.state.steps[path] if self.status_of(path) != PENDING else frame
            yield Branch(frame.item, path, began.status, began.outputs if began.status == DONE else {}, began.reason)

    def path(self, name: str) -> str:
        """Of a file in its folder, from the root."""
        return f"{self.state.folder}/{name}"

    def write(self, name: str, text: str) -> None:
        with self.store.lock():
            files.write_durably(self.project.path(self.path(name)), redaction.redact(text).encode())


def every(project: Project) -> list[Run]:
    """Oldest first. One whose ledger is damaged is left to `runs` and `repair`."""
    found = []
    for slug in slugs(project):
        if _workflow_file(RunStore(project, slug)).exists():
            with suppress(Setup):
                found.append(Run(project, slug))
    return sorted(found, key=lambda run: (run.state.created_at, _workflow_file(run.store).stat().st_mtime))


def _workflow_file(store: RunStore) -> Path:
    """The record's copy, if `git clean` has removed the run's own."""
    copies = [Path(path) for path in store.copies_of(*os.path.split(workflow_of(store.slug)))]
    return next(filter(Path.exists, copies), copies[0])


def is_same(objective: str, other: str) -> bool:
    return objective.split() == other.split()


def new_slug(project: Project, objective: str) -> str:
    title = naming.of(objective.strip().split("\n")[0], workflow.NAME)
    return naming.unused(
        f"{time.strftime('%Y-%m-%d')}-{title}", [*slugs(project, or_lost=True), *journal.recorded_slugs(project)]
    )
