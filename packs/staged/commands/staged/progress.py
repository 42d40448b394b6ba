"""A staged run as its commands see it: the approved plan, its units, and which of them is next."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import CheckFailed, Fault, Json, git
from staged import documents, forms, plan
from staged.journal import Journal
from staged.plan import Run, Task
from staged.reviews import ACCEPT, ESCALATE, Freeze
from staged.tree import Checkout

FINISH = "finish"


class Unit(NamedTuple):
    """A task; with no task, its Run's integration; with neither, the finish."""

    run: Run | None
    task: Task | None

    @property
    def key(self) -> str:
        return FINISH if self.run is None else f"{self.run.run_id}/{self.task.id}" if self.task else self.run.run_id

    @property
    def fingerprint(self) -> str:
        part = self.task or self.run
        return plan.fingerprint(part) if part else ""

    @property
    def verification(self) -> list[str]:
        if self.task:
            return self.task.verification_plan
        return self.run.integration_verification_plan if self.run else []

    @property
    def trailers(self) -> str:
        assert self.run and self.task
        return f"Run: {self.run.run_id}\nTask: {self.task.id}\n"

    def entry(self, kind: str, **fields: Json) -> dict[str, Json]:
        return {"kind": kind, "key": self.key, **fields}


class Course:
    def __init__(self, slug: str) -> None:
        log = api.call("log", slug=slug, outputs=True)
        self.root, self.slug, self.folder = api.root(), slug, str(log["dir"])
        self.journal = Journal.of(log["events"])
        self.current = self.journal.since("began")  # what has happened to the unit that is under way

    def file(self, name: str) -> str:
        return os.path.join(self.root, self.folder, name)

    @property
    def failure(self) -> Path:
        """The file that says why the latest verification failed, if it did. A command that fails records nothing."""
        return Path(self.file("failure.txt"))

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.root, self.slug)

    @cached_property
    def criteria(self) -> list[str]:
        return documents.criteria(self.file(documents.SPEC))

    @cached_property
    def runs(self) -> list[Run]:
        """The plan's Runs. It is checked at every use, since a person may accept an edit to it."""
        data = api.read_json(self.file(documents.PLAN))
        forms.refuse(plan.faults(data, self.criteria), "the plan")
        runs = plan.runs_of(data)
        forms.refuse(self._dropped_work(runs), "the plan")
        return runs

    def _dropped_work(self, runs: list[Run]) -> Iterator[Fault]:
        tasks = {
            Unit(run, task).key: (f"$.runs[{r}].tasks[{t}]", plan.fingerprint(task))
            for r, run in enumerate(runs)
            for t, task in enumerate(run.tasks)
        }
        for closed in (entry for entry in self.journal.every("closed") if "/" in entry["key"]):
            path, fingerprint = tasks.get(closed["key"], ("$.runs", None))
            if fingerprint != closed["fingerprint"]:
                yield Fault(path, f"{closed['key']} is committed, so it must stay as it was; add a task to change it")

    def units(self) -> list[Unit]:
        return [*(Unit(run, task) for run in self.runs for task in (*run.tasks, None)), Unit(None, None)]

    def approved_commands(self) -> set[str]:
        """The plan's items, word for word, and what has been allowed and has passed in this run.

        An item with a backtick may be prose, whose quoted words a shell would run.
        """
        planned = (item for unit in self.units() for item in unit.verification if "`" not in item)
        return {*planned, *(each for entry in self.journal.every("verified") for each in entry.get("commands", ()))}

    def closed(self, unit: Unit) -> Json:
        """Find the entry that closed a unit, if that is about the unit as the plan now has it."""
        entry = (self.journal if unit.run else self.journal.since("approved")).last("closed", unit.key)
        return entry if entry and entry["fingerprint"] == unit.fingerprint else None

    def next_unit(self) -> Unit | None:
        """Find the first unit that is not done. The last Run and the finish count only at the branch's tip."""
        units, head = self.units(), self.checkout.head()
        for place, unit in enumerate(units):
            closed = self.closed(unit)
            done = unit.key in self.commits if unit.task else closed
            if not done or (place >= len(units) - 2 and closed["commit"] != head):
                return unit
        return None

    @cached_property
    def commits(self) -> dict[str, str]:
        """The commits of the tasks that are done, oldest first. Raises CheckFailed if it lacks one."""
        tasks, found = {unit.key: unit for unit in self.units() if unit.task}, {}
        for closed in (entry for entry in self.journal.every("closed") if entry["key"] in tasks):
            key, made = closed["key"], closed["commit"]
            if not (commit := self.checkout.successor(made, tasks[key].trailers)):
                hint = (
                    f"Check out the branch that has it, or bring it back with `git cherry-pick {made[:12]}`. "
                    "If you have squashed it, plan what is left under another slug."
                )
                raise CheckFailed(f"{key} was committed as {made[:12]}, which HEAD no longer has", hint=hint)
            found[key] = commit
        return found

    @property
    def is_rewritten(self) -> bool:
        return any(commit != self.journal.last("closed", key)["commit"] for key, commit in self.commits.items())

    @cached_property
    def unit(self) -> Unit:
        """The unit that is under way."""
        began = self.journal.last("began")
        for unit in self.units():
            if began and (unit.key, unit.fingerprint) == (began["key"], began["fingerprint"]):
                return unit
        hint = f"`maestroctl reset --slug {self.slug} --step next` takes up what the plan now says."
        raise CheckFailed("the plan no longer has the work that is under way", hint=hint)

    @property
    def is_superseded(self) -> bool:
        """Whether an edit to the plan, which a person has accepted, has changed or broken the work under way."""
        with suppress(CheckFailed):
            return not self.unit
        return bool(self.journal.last("began"))

    @property
    def base(self) -> str:
        """The commit under the unit's work: for a Run that of its first task, and for the finish that of all."""
        if self.unit.task:
            return str(self.journal.last("began")["base"])
        prefix = f"{self.unit.key}/" if self.unit.run else ""
        base = next(str(entry["base"]) for entry in self.journal.every("began") if entry["key"].startswith(prefix))
        if git.is_ancestor(self.root, base) and not self.is_rewritten:
            return base
        first = next(commit for key, commit in self.commits.items() if key.startswith(prefix))
        return git.commit_of(self.root, f"{first}^") or base

    @property
    def untestable(self) -> str:
        return str((self.current.last("implemented") or {}).get("untestable", ""))

    def freeze(self, unit: Unit) -> Freeze | None:
        """Find the freeze that began when round 1 asked for a fix. Only a newly approved plan lifts it."""
        freezes = map(Freeze.of, self.journal.since("approved").every("ruled", unit.key))
        return next((freeze for freeze in freezes if freeze.having(ACCEPT, ESCALATE)), None)

    def refuse_a_third_round(self, unit: Unit) -> None:
        reviews = self.journal.since("approved").every("reviewed", unit.key)
        if any(entry["round"] == 2 and entry["review"]["verdict"] != "PASS" for entry in reviews):
            raise CheckFailed(f"{unit.key} has had its two rounds of review, and there is no third", hint="Replan it.")

    def halt(self) -> Json:
        return self.journal.since("approved", "decided", "closed", "began").last("halted")
