"""A staged run as its helpers see it: the approved plan, its units, and which of them is next."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Iterator, NamedTuple

from maestroctl.errors import CheckFailed
from maestroctl.packs.staged import documents, forms, plan
from maestroctl.packs.staged.forms import Fault
from maestroctl.packs.staged.journal import Journal
from maestroctl.packs.staged.plan import Plan, Run, Task
from maestroctl.packs.staged.reviews import ACCEPT, ESCALATE, Freeze
from maestroctl.packs.staged.tree import Checkout
from maestroctl.record import Json
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore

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
    def __init__(self, project: Project, slug: str) -> None:
        state = RunStore(project, slug).load()
        self.project, self.slug, self.folder = project, slug, state.folder
        self.journal = Journal.of(state)
        self.stint = self.journal.since("began")  # what has happened to the unit that is under way

    def file(self, name: str) -> str:
        return self.project.path(self.folder, name)

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.project, self.slug)

    @cached_property
    def criteria(self) -> list[str]:
        return documents.criteria(self.file(documents.SPEC))

    @cached_property
    def plan(self) -> Plan:
        """Checked at every use, since a person may accept an edit to it."""
        data = documents.data(self.file(documents.PLAN))
        forms.refuse(plan.faults(data, self.criteria), "the plan")
        whole = forms.read(Plan, data, "the plan")
        forms.refuse(self._dropped_work(whole), "the plan")
        return whole

    def _dropped_work(self, whole: Plan) -> Iterator[Fault]:
        tasks = {
            Unit(run, task).key: (f"$.runs[{r}].tasks[{t}]", plan.fingerprint(task))
            for r, run in enumerate(whole.runs)
            for t, task in enumerate(run.tasks)
        }
        for closed in (entry for entry in self.journal.every("closed") if "/" in entry["key"]):
            path, fingerprint = tasks.get(closed["key"], ("$.runs", None))
            if fingerprint != closed["fingerprint"]:
                yield Fault(path, f"{closed['key']} is committed, so it must stay as it was; add a task to change it")

    def units(self) -> list[Unit]:
        return [*(Unit(run, task) for run in self.plan.runs for task in (*run.tasks, None)), Unit(None, None)]

    def approved_commands(self) -> set[str]:
        """The plan's items, word for word, and what has been allowed and has passed in this run.

        An item with a backtick may be prose, whose quoted words a shell would run.
        """
        planned = (item for unit in self.units() for item in unit.verification if "`" not in item)
        return {*planned, *(each for entry in self.journal.every("verified") for each in entry.get("commands", ()))}

    def closed(self, unit: Unit) -> Json:
        """Its entry, if that is about the unit as the plan now has it."""
        entry = (self.journal if unit.run else self.journal.since("approved")).last("closed", unit.key)
        return entry if entry and entry["fingerprint"] == unit.fingerprint else None

    def next_unit(self) -> Unit | None:
        """The last Run and the finish vouch for the branch as a whole, so they count only at its tip."""
        units, head = self.units(), self.checkout.head()
        for place, unit in enumerate(units):
            closed = self.closed(unit)
            done = unit.key in self.commits if unit.task else closed
            if not done or (place >= len(units) - 2 and closed["commit"] != head):
                return unit
        return None

    @cached_property
    def commits(self) -> dict[str, str]:
        """Of the tasks that are done, oldest first, as the branch has them. Raises CheckFailed if it lacks one."""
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
        """The one that is under way."""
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
        if git.is_ancestor(self.project.root, base) and not self.is_rewritten:
            return base
        first = next(commit for key, commit in self.commits.items() if key.startswith(prefix))
        return git.commit_of(self.project.root, f"{first}^") or base

    def freeze(self, unit: Unit) -> Freeze | None:
        """There is one from the moment that round 1 has asked for a fix. Only a newly approved plan lifts it."""
        freezes = map(Freeze.of, self.journal.since("approved").every("ruled", unit.key))
        return next((freeze for freeze in freezes if freeze.having(ACCEPT, ESCALATE)), None)

    def refuse_a_third_round(self, unit: Unit) -> None:
        reviews = self.journal.since("approved").every("reviewed", unit.key)
        if any(entry["round"] == 2 and entry["review"]["verdict"] != "PASS" for entry in reviews):
            raise CheckFailed(f"{unit.key} has had its two rounds of review, and there is no third", hint="Replan it.")

    def halt(self) -> Json:
        return self.journal.since("approved", "decided", "closed", "began").last("halted")
