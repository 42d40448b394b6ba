"""The agents that a task can have: those of the plugins, and the main one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.driver.contract import Role
from maestroctl.driver.plugins import Agent
from maestroctl.errors import Setup, did_you_mean
from maestroctl.syntax.values import show

if TYPE_CHECKING:
    from maestroctl.driver.plugins import Plugins

MAIN = "main"
_PROMPT = (
    "You help a person with the project in your working folder. Find out rather than guess, do what they ask and no "
    "more, and say plainly what you did and what you could not do. They read on a terminal, so keep it short."
)
_MAIN = Agent(
    name=MAIN, description="Answers whatever names no agent.", model=None, role=Role(MAIN, _PROMPT, True), source=""
)


def every(plugins: Plugins) -> dict[str, Agent]:
    """A plugin may replace the main one."""
    return {MAIN: _MAIN, **plugins.agents}


def named(plugins: Plugins, name: str) -> Agent:
    known = every(plugins)
    if name not in known:
        message = f"there is no agent {show(name)}{did_you_mean(name, known)}"
        broken = f" Some files could not be read: {plugins.problems[0]}" if plugins.problems else ""
        raise Setup("no_agent", message, f"The agents are {', '.join(known)}.{broken}")
    return known[name]
