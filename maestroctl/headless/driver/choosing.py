"""From a verb's flags to the runtime and the budget that they ask for."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable

from maestroctl.core.workflow import graph
from maestroctl.core.workflow.model import Agent, Flow
from maestroctl.errors import Usage
from maestroctl.headless import runtimes
from maestroctl.headless.driver.budget import Budget
from maestroctl.headless.driver.contract import Options, Runtime
from maestroctl.headless.verbs import RUNTIMES, Driven, WithRuntime
from maestroctl.syntax.values import show
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init
from maestroctl.verbs.session import Session, pinning

NONE = ""  # in place of a runtime's name, for a workflow with no agent step
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


def runtime_name(verb: WithRuntime, default: str | None = None) -> str:
    name = verb.runtime or ("command" if verb.command is not None else default)
    if name is None:
        raise lacks_a_runtime(verb.NAME)
    if verb.command is not None and name != "command":
        raise Usage("usage", f"the runtime `{name}` has no use for --command", "Leave out one of the two.")
    if any(redaction.redact(word) != word for word in (verb.command or "", *verb.host_arg)):
        raise Usage("usage", "a flag holds a key, which would be printed and stored", "Name its variable instead.")
    return name


def lacks_a_runtime(what: str) -> Usage:
    return Usage("usage", f"{what} needs --runtime", f"Give one of {', '.join(RUNTIMES)}.")


def refuse_agent_steps(context: Context, init: Init) -> None:
    """Refuse a workflow that needs an agent, for a run with no runtime, before anything is written."""
    for _, node in graph.all_nodes(_flow_of(context, init)):
        if isinstance(node, Agent):
            raise lacks_a_runtime(f"the agent step `{node.id}`")


def _flow_of(context: Context, init: Init) -> Flow:
    """That the run has, or would be started with."""
    session = Session(context, init)
    if init.workflow is not None and (init.force or session.store.folder() is None):
        return pinning.compile_file(context, pinning.find_workflow(context, init.workflow)).flow
    if init.force:
        return pinning.compile_file(context, session.store.find().state.workflow).flow
    session.load()
    return session.flow


def runtime(project: Project, name: str, verb: WithRuntime) -> Callable[[ProcessTree], Runtime]:
    allowed = (tool.strip() for tools in verb.allow for tool in tools.split(","))
    options = Options(verb.command, verb.model, tuple(filter(None, allowed)), tuple(verb.host_arg))
    return partial(Runtime if name == NONE else runtimes.named(name), project, options)


def budget(verb: Driven) -> Budget:
    return Budget(verb.max_cost, None if verb.max_time is None else _seconds(verb.max_time), verb.max_steps)


def _seconds(text: str) -> float:
    if not (time := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)([smh]?)", text)):
        raise Usage("usage", f"--max-time cannot be {show(text)}", "Give seconds, or a time such as 20m or 1.5h.")
    return float(time[1]) * _SECONDS[time[2]]
