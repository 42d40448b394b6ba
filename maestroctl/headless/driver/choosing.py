"""From a verb's flags to the runtimes and the budget that they ask for."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable, Collection

from maestroctl.core.run.state import State
from maestroctl.core.run.sure_agents import sure_agent
from maestroctl.core.workflow import graph
from maestroctl.core.workflow.model import Agent, Flow
from maestroctl.errors import Problem, Usage
from maestroctl.headless import runtimes
from maestroctl.headless.driver.budget import Budget
from maestroctl.headless.driver.contract import Options, Runtime
from maestroctl.headless.driver.mixed import LacksRuntime, MixedRuntime
from maestroctl.headless.verbs import Driven, WithRuntime
from maestroctl.syntax import durations
from maestroctl.syntax.values import show
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init
from maestroctl.verbs.session import pinning
from maestroctl.verbs.session.alarms import PATIENCE

NONE = ""  # in place of a runtime's name, if no step needs the person to give one


def runtime_name(verb: WithRuntime, default: str, named_by_steps: Collection[str | None] = ()) -> str:
    """The runtime for steps that name none."""
    is_for_some_steps = "command" in named_by_steps
    name = verb.runtime or ("command" if verb.command is not None else default)
    if verb.command is not None and name != "command" and not is_for_some_steps:
        raise Usage("usage", f"the runtime `{name}` has no use for --command", "Leave out one of the two.")
    if name == NONE and any(named_by_steps) and (verb.model or verb.host_arg):
        raise LacksRuntime("--model" if verb.model else "--host-arg")
    if any(redaction.redact(word) != word for word in (verb.command or "", *verb.host_arg)):
        raise Usage("usage", "a flag holds a key, which would be printed and stored", "Name its variable instead.")
    return name


def named_by_steps(context: Context, init: Init, *, only_if_sure: bool = False) -> dict[str | None, str]:
    """Each runtime that an agent step names, or None, with one such step. Nothing is written.

    With `only_if_sure`, a step that names none counts only if the run cannot end well without it.
    """
    try:
        flow, state = _run_of(context, init)
    except Problem:  # starting the run will say so, in its own words
        return {}
    agents = [node for _, node in graph.all_nodes(flow) if isinstance(node, Agent)]
    if only_if_sure:
        agents = [*filter(None, [sure_agent(flow, state)]), *(agent for agent in agents if agent.runtime)]
    return {agent.runtime: agent.id for agent in reversed(agents)}


def _run_of(context: Context, init: Init) -> tuple[Flow, State | None]:
    """The definition that the run has or would be started with, and its state if it goes on."""
    store = RunStore(context.project, init.slug)
    if init.workflow is not None and (init.force or store.folder() is None):
        return pinning.compile_file(context, pinning.find_workflow(context, init.workflow)).flow, None
    state = store.find().state
    pinned = None if init.force else pinning.read_pinned(store, state)
    return pinned or pinning.compile_file(context, state.workflow).flow, None if init.force else state


def all_runtimes(
    project: Project, default: str, verb: Driven, steps: dict[str | None, str]
) -> Callable[[ProcessTree], Runtime]:
    """For a run, whose steps may each name their own."""
    priced = verb.max_cost is not None
    return lambda processes: MixedRuntime(project, _options(verb), processes, default, priced).prepare(steps)


def runtime(project: Project, name: str, verb: WithRuntime) -> Callable[[ProcessTree], Runtime]:
    return partial(runtimes.named(name), project, _options(verb))


def _options(verb: WithRuntime) -> Options:
    allowed = (tool.strip() for tools in verb.allow for tool in tools.split(","))
    return Options(verb.command, verb.model, tuple(filter(None, allowed)), tuple(verb.host_arg))


def budget(verb: Driven) -> Budget:
    return Budget(
        verb.max_cost, None if verb.max_time is None else _seconds("--max-time", verb.max_time), verb.max_steps
    )


def max_sleep(verb: Driven) -> float:
    return PATIENCE if verb.max_sleep is None else _seconds("--max-sleep", verb.max_sleep)


def _seconds(flag: str, text: str) -> float:
    """A duration as a workflow has it, or one with a fraction, such as 1.5h."""
    if fraction := re.fullmatch(r"([0-9]{1,9}\.[0-9]+)([smh]?)", text):
        return float(fraction[1]) * durations.seconds("1" + fraction[2])
    try:
        return durations.seconds(text)
    except ValueError:
        hint = "Give seconds, or a time such as 20m or 1.5h."
        raise Usage("usage", f"{flag} cannot be {show(text)}", hint) from None
