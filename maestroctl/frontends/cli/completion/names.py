"""The names that a project has for a flag's value. A flag means the same in every verb, so they go by the flag."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable

from maestroctl import Deferred
from maestroctl.record import Json
from maestroctl.system.project import packs, store
from maestroctl.system.project.library import SUFFIXES, Library
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Answering, GateRecord
from maestroctl.verbs.inspect import Status
from maestroctl.verbs.registry import Verb

if TYPE_CHECKING:
    from maestroctl.features.install import catalog
    from maestroctl.verbs.inspect import status
    from maestroctl.verbs.session import pinning
else:
    catalog = Deferred("features.install.catalog")
    pinning = Deferred("verbs.session.pinning")
    status = Deferred("verbs.inspect.status")


class Names:
    """Each method gives names with their descriptions. `given` holds the values that are already on the line."""

    def __init__(self, context: Context, verb: type[Verb], given: dict[str, str]) -> None:
        self.context = context
        self.verb = verb
        self.given = given

    def slugs(self) -> dict[str, str]:
        return dict.fromkeys(store.slugs(self.context.project), "")

    def tasks(self) -> dict[str, str]:
        return dict.fromkeys(store.task_ids(self.context.project), "")

    def workflows(self) -> dict[str, str]:
        return {name: "" for name in Library(self.context.project).names() if not name.endswith(SUFFIXES)}

    def packs(self) -> dict[str, str]:
        return dict.fromkeys([*packs.every(self.context.project), "all"], "")

    def stacks(self) -> dict[str, str]:
        return dict.fromkeys([*catalog.Catalog().stacks, "all"], "")

    def inputs(self) -> dict[str, str]:
        if "workflow" not in self.given:
            return {}
        flow = pinning.compile_file(self.context, pinning.find_workflow(self.context, self.given["workflow"])).flow
        return {f"{name}=": declared.description for name, declared in flow.workflow.inputs.items()}

    def steps(self) -> dict[str, str]:
        """Only a step that waits can be answered."""
        run = self._run()
        if issubclass(self.verb, Answering):
            return {row["step"]: f"waits on {row['on']}" for row in run["waiting"]}
        return {path: step["status"] for path, step in run["steps"].items()}

    def options(self) -> dict[str, str]:
        waiting = self._run()["waiting"] if issubclass(self.verb, GateRecord) else []
        gates = (row for row in waiting if row["step"] == self.given.get("step", row["step"]))
        return {option["id"]: option["label"] for row in gates for option in row.get("options", [])}

    def _run(self) -> dict[str, Json]:
        return status.status(self.context, Status(slug=self.given.get("slug", "")))


NAMES: dict[str, Callable[[Names], dict[str, str]]] = {
    "slug": Names.slugs,
    "feature": Names.slugs,
    "task": Names.tasks,
    "task_and_text": Names.tasks,
    "workflow": Names.workflows,
    "paths": Names.workflows,
    "pack": Names.packs,
    "stack": Names.stacks,
    "input": Names.inputs,
    "step": Names.steps,
    "option": Names.options,
}
