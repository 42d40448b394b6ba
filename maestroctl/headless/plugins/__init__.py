"""What a project adds to the built-in agent: agents, skills, tools and MCP servers, loose or bundled as plugins.

`agents`, `skills`, `programs` and `servers` each read one kind. A file that cannot be used goes on a list of
problems, and costs nothing else. A repository's programs and servers start only once their `launches` are trusted.
"""

from __future__ import annotations

from typing import Callable

from maestroctl.errors import Setup, did_you_mean
from maestroctl.headless.chat.tool import Tool
from maestroctl.headless.plugins import agents, launches, programs, servers, skills
from maestroctl.headless.plugins.agents import Agent
from maestroctl.headless.plugins.discovery import PluginFiles
from maestroctl.syntax.values import show
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project, assets, trust
from maestroctl.verbs.context import Context
from maestroctl.wording import listed

__all__ = ["MAIN_AGENT", "Agent", "Plugins", "how_to_trust", "not_trusted"]

MAIN_AGENT = "main"


def not_trusted(project: Project, names: list[str]) -> str:
    """The notice for work that goes on without these."""
    return f"Not trusted, so left out: {listed(names, 3)}. {how_to_trust(project)}"


def how_to_trust(project: Project) -> str:
    command = Context(project, assets.command_words(), lambda line: None).command("trust")
    return f"`{command}` shows what would run, and asks. With --yes it does not ask."


class Plugins:
    def __init__(self, project: Project) -> None:
        """It reads every file, and starts nothing."""
        self._project, plugin_files = project, PluginFiles(project)
        self.agents = agents.load(plugin_files)
        self._skills = skills.load(plugin_files)
        self._programs = programs.load(plugin_files)
        self._servers = servers.load(plugin_files)
        self.problems = plugin_files.problems
        self.tool_names = [each.tool.name for each in self._programs]  # a server's are known only once it starts

    def agent_named(self, name: str) -> Agent:
        """Look an agent up. Raises Setup if there is no such one."""
        if name not in self.agents:
            message = f"there is no agent {show(name)}{did_you_mean(name, self.agents)}"
            broken = f" (perhaps since {self.problems[0]})" if self.problems else ""
            raise Setup("no_agent", message + broken, f"The agents are {', '.join(self.agents)}.")
        return self.agents[name]

    def skills_for(self, prompt: str) -> str:
        """The text to add to a system prompt. It is empty if no skill matches."""
        return skills.as_prompt(skills.best(self._skills, prompt))

    def code(self) -> list[trust.Code]:
        """What needs trust, as its files are now: each plugin that runs anything, and each server of the config."""
        by_owner: dict[str, list[launches.Launch]] = {}
        for launch in [*(each.launch for each in self._programs), *(each.launch for each in self._servers)]:
            if launch:
                by_owner.setdefault(launch.owner, []).append(launch)
        return [launches.code_of(self._project, own) for own in by_owner.values()]

    def tools(self, processes: ProcessTree, tell: Callable[[str], None]) -> list[Tool]:
        """The tools that may run. It starts the MCP servers among `processes`, and tells of each that is left out."""
        codes, tools = self.code(), []
        if left_out := trust.Answers(self._project).untrusted(codes):
            tell(not_trusted(self._project, left_out))
        trusted = {code.name: code for code in codes if code.name not in left_out}
        for program in self._programs:
            if program.launch and program.launch.owner in trusted:
                program.trusted_files = trusted[program.launch.owner].files
            elif program.launch:
                continue
            tools.append(program.tool)
        allowed = [server for server in self._servers if not server.launch or server.launch.owner in trusted]
        return [*tools, *servers.start(allowed, processes, tell, set(self.tool_names))]
