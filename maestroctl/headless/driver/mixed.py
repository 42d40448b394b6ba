"""The runtimes of one run: the person's, and those that its steps name."""

from __future__ import annotations

from contextlib import ExitStack

from maestroctl.core.workflow.model import RUNTIMES
from maestroctl.errors import Problem, Usage
from maestroctl.headless import runtimes
from maestroctl.headless.driver.contract import Options, Runtime
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project


class LacksRuntime(Usage):
    def __init__(self, what: str) -> None:
        super().__init__("usage", f"{what} needs --runtime", f"Give one of {', '.join(RUNTIMES)}.")


class MixedRuntime(Runtime):
    """Hands each step to its runtime. A workflow gives only a runtime's name: all else comes from the person."""

    def __init__(self, project: Project, options: Options, processes: ProcessTree, default: str, priced: bool) -> None:
        """`default` is for steps that name none, and may be empty. With `priced`, each must report costs."""
        super().__init__(project, options, processes)
        self.default, self.priced = default, priced
        self._made: dict[str, Runtime] = {}

    def prepare(self, steps: dict[str | None, str]) -> MixedRuntime:
        """Find out now what would keep these runtimes from working. Each comes with a step that names it."""
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            if self.default:
                self.for_step("", None)
            for name, step in steps.items():
                self.for_step(step, name)
            on_failure.pop_all()
        return self

    def for_step(self, step: str, name: str | None) -> Runtime:
        name = name or self.default
        if not name:
            raise LacksRuntime(f"the agent step `{step}`")
        if name not in self._made:
            try:
                made = self._made[name] = runtimes.named(name)(self.project, self._options(name), self.processes.part())
            except Problem as problem:
                if name != self.default:
                    problem.message = f"the step `{step}` has `runtime: {name}`, and {problem.message}"
                    problem.hint = problem.hint.replace("choose another --runtime", "change the step's `runtime`")
                raise
            self.KEYS = (*self.KEYS, *made.KEYS)
        if self.priced and not self._made[name].REPORTS_COST:
            message = f"the runtime `{name}` reports no cost, so --max-cost could not be kept"
            raise Usage("usage", message, "Use --max-steps or --max-time.")
        return self._made[name]

    def _options(self, name: str) -> Options:
        """A model's name and a host's arguments mean nothing to another host."""
        own = self.options if name == self.default else self.options._replace(model=None, host_args=())
        return own if name == "command" else own._replace(command=None)

    def close(self) -> None:
        with ExitStack() as stack:
            for runtime in self._made.values():
                stack.callback(runtime.close)
