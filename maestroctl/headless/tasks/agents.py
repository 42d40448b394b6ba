"""Which agent a task has."""

from __future__ import annotations

from maestroctl.errors import Setup, did_you_mean
from maestroctl.headless.plugins import Agent, Plugins
from maestroctl.syntax.values import show

MAIN = "main"


def named(plugins: Plugins, name: str) -> Agent:
    if name not in plugins.agents:
        message = f"there is no agent {show(name)}{did_you_mean(name, plugins.agents)}"
        broken = f" (perhaps since {plugins.problems[0]})" if plugins.problems else ""
        raise Setup("no_agent", message + broken, f"The agents are {', '.join(plugins.agents)}.")
    return plugins.agents[name]
