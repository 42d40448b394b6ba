"""Plugins in a scratch project, and their tools called as the built-in agent calls them."""

import json
import sys
from pathlib import Path

import pytest

from maestroctl.headless.chat.tool import ToolError
from maestroctl.headless.driver.contract import Job, Role
from maestroctl.headless.plugins import Plugins
from maestroctl.system.project import Project
from maestroctl.system.project.trust import TRUSTED, Answers

FAKE = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("fake_mcp.py"))]}


def load(repo):
    return Plugins(Project(str(repo.root)))


def trust(repo):
    """As `trust --yes` does."""
    answers = Answers(Project(str(repo.root)))
    for code in load(repo).code():
        answers.record(code, TRUSTED)


def write_tool(repo, name="t", script="cat", plugin="p", **keys):
    described = {"name": name, "description": "A tool.", "run": ["sh", "-c", script], **keys}
    repo.write(f"plugins/{plugin}/tools/{name}.json", json.dumps({k: v for k, v in described.items() if v is not None}))


def write_servers(repo, plugin="p", **servers):
    repo.write(f"plugins/{plugin}/plugin.json", json.dumps({"mcpServers": servers}))


class Started:
    def __init__(self, repo, processes, trusting=True):
        if trusting:
            trust(repo)
        plugins, self.told = load(repo), []
        self.problems = plugins.problems
        self.tools = {tool.name: tool for tool in plugins.tools(processes, self.told.append)}
        self.job = Job("s", "a", Role("main", "", True), None, None, str(repo.root), "", processes.part(), None)

    def call(self, tool, /, **arguments):
        return self.tools[tool].run(self.job, arguments)

    def failure(self, tool, /, **arguments):
        with pytest.raises(ToolError) as raised:
            self.call(tool, **arguments)
        return str(raised.value)
