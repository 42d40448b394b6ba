"""A squad's runs, as `status` shows them."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import Json

from . import workflow

DONE, FAILED, PENDING, SKIPPED = "done", "failed", "pending", "skipped"
ENDS = (DONE, FAILED, "cancelled")


def workflow_of(slug: str) -> str:
    return f".maestro/local/runs/{slug}/{workflow.NAME}.yaml"


class Branch(NamedTuple):
    """One item of a `for_each`, and what has come of its one step."""

    item: Json
    status: str
    outputs: dict[str, Json]
    reason: str
    log: str


class Run:
    def __init__(self, slug: str) -> None:
        self.slug, self.status = slug, api.call("status", slug=slug)
        if (other := self.status["workflow"]) != workflow_of(slug):
            raise api.Setup("other_workflow", f"`{slug}` is a run of {other}, not a squad's", "Check --slug.")
        self.steps: dict[str, Json] = self.status["steps"]
        self.objective: str = self.status["inputs"]["objective"]
        self.is_over = self.status["status"] in ENDS
        self.workflow = Path(api.root(), workflow_of(slug))

    def settings(self) -> Json:
        return workflow.settings_in(self.workflow.read_text("utf-8-sig"))

    def status_of(self, path: str) -> str:
        return str(self.steps[path]["status"]) if path in self.steps else PENDING

    def outputs_of(self, path: str) -> dict[str, Json]:
        return dict(self.steps[path]["outputs"]) if path in self.steps else {}

    def milestones(self) -> list[Json]:
        """List those of the plan that has passed its check, in an order in which they can be built."""
        return list(self.outputs_of("plan")["work"]) if self.status_of("plan") == DONE else []

    def branches(self, node: str, step: str) -> Iterator[Branch]:
        for name, branch in self.steps.get(node, {}).get("branches", {}).items():
            path = f"{node}[{name}]/{step}"
            began = self.steps[path] if self.status_of(path) != PENDING else branch
            outputs = began.get("outputs", {}) if began["status"] == DONE else {}
            yield Branch(branch["item"], began["status"], outputs, began["reason"] or "", began.get("log") or "")

    def path(self, name: str) -> str:
        """Return the path from the root of a file in its folder."""
        return f"{self.status['dir']}/{name}"

    def file(self, name: str) -> Path:
        return Path(api.root(), self.path(name))

    def write(self, name: str, text: str) -> None:
        api.write_file(str(self.file(name)), api.redact(text))


def every() -> list[Json]:
    """List the squad's rows of `runs`, oldest first. A run whose ledger is damaged is left to `repair`."""
    rows = [row for row in api.call("runs")["runs"] if row["workflow"] == workflow_of(row["slug"])]
    return sorted(rows, key=lambda row: (row["created_at"], _written_at(row["slug"])))


def unfinished(rows: list[Json]) -> list[str]:
    return [row["slug"] for row in rows if row["status"] not in ENDS]


def _written_at(slug: str) -> float:
    with suppress(OSError):
        return Path(api.root(), workflow_of(slug)).stat().st_mtime
    return 0


def find(slug: str) -> Run | None:
    try:
        return Run(slug)
    except api.Setup as problem:
        if problem.code != "no_run":
            raise
    return None


def is_same(objective: str, other: str) -> bool:
    return objective.split() == other.split()


def new_slug(objective: str) -> str:
    title = api.name_from(objective.strip().split("\n")[0]) or workflow.NAME
    slug = f"{time.strftime('%Y-%m-%d')}-{title}"
    file = Path(api.root(), workflow_of(slug))
    was_refused = [*file.parent.glob("*")] == [file]  # an earlier call wrote the workflow, and could not start it
    return slug if was_refused else api.unused_slug(slug)
