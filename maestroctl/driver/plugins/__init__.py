"""What a project adds to the built-in agent: agents, skills, tools and MCP servers, loose or bundled as plugins.

`agents`, `skills`, `programs` and `servers` each read one kind. A file that cannot be used goes on the `shelf`'s list
of problems, and costs nothing else.
"""

from __future__ import annotations

from typing import Callable

from maestroctl.driver.chat.tool import Tool
from maestroctl.driver.plugins import agents, matching, programs, servers, skills
from maestroctl.driver.plugins.agents import Agent
from maestroctl.driver.plugins.shelf import Shelf
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project

__all__ = ["Agent", "Plugins"]


class Plugins:
    def __init__(self, project: Project) -> None:
        """It reads every file, and starts nothing."""
        shelf = Shelf(project)
        self.agents = agents.load(shelf)
        self._skills = skills.load(shelf)
        self._programs = programs.load(shelf)
        self._servers = servers.load(shelf)
        self.problems = shelf.problems
        self.tool_names = [tool.name for tool in self._programs]  # those of servers are known only once they start

    def skills_for(self, prompt: str) -> str:
        """The text to add to a system prompt. It is empty if no skill matches."""
        return skills.as_prompt(matching.best(self._skills, prompt))

    def tools(self, processes: ProcessTree, tell: Callable[[str], None]) -> list[Tool]:
        """It starts the MCP servers among `processes`, and tells of each that fails."""
        return [*self._programs, *servers.start(self._servers, processes, tell, {tool.name for tool in self._programs})]
