"""The tools that a runtime's workers share, the built-in ones and the project's, and which calls of them may run."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import Collection

from maestroctl.errors import Usage, did_you_mean
from maestroctl.headless.chat.tool import READ, Need, Tool, ToolError
from maestroctl.headless.chat.tools import files, git, programs, search
from maestroctl.headless.driver.contract import ALL, Job, Option, SetAside, WorkerCallbacks
from maestroctl.headless.plugins import Plugins
from maestroctl.headless.plugins.programs import BUILT_IN
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project

_OF_A_SERVER = "__"  # between its name and its tool's
_ALLOWABLE = "It takes exec, write_file, web_fetch, read_file, a tool of a plugin or an MCP server, or all."


class Toolbox:
    def __init__(self, project: Project, processes: ProcessTree, allowed: Collection[str]) -> None:
        """Raises Usage if `allowed` has a name that no tool can have."""
        self.root = Path(project.root).resolve()
        self.plugins = Plugins(project)
        self._processes, self._named = processes, allowed
        self._allowed = set(allowed)  # an `always` adds to it, and so holds for all workers until the driver ends
        self._tools: list[Tool] | None = None
        self._lock = threading.Lock()
        for name in allowed:
            if _OF_A_SERVER not in name and (slip := _slip(name, self.plugins.tool_names)):
                problems = "".join(f" (a plugin has a problem: {each})" for each in self.plugins.problems[:1])
                raise Usage("usage", slip + problems, _ALLOWABLE)

    def tools(self, callbacks: WorkerCallbacks) -> list[Tool]:
        """The first to ask waits for the servers to start, and is told what is wrong."""
        with self._lock:
            if self._tools is None:
                for problem in self.plugins.problems:
                    callbacks.tell("notice", problem)
                added = self.plugins.tools(self._processes, lambda text: callbacks.tell("notice", text))
                for slip in filter(None, (_slip(name, [tool.name for tool in added]) for name in self._named)):
                    callbacks.tell("notice", slip)
                root = self.root
                self._tools = [programs.EXEC, *files.tools(root), *search.tools(root), git.tool(root), *added]
            return self._tools

    def approve(self, tool: Tool, job: Job, given: dict[str, Json]) -> None:
        """Have a call approved, if its tool and path need that. What a command seems to do never counts.

        Raises ToolError if the person says no, and SetAside if there is none.
        """
        need = tool.need(job, given) if tool.need else _by_risk(tool, given)
        if need is None or self._allowed & {ALL, need.allow}:
            return
        options = [Option("yes", "Yes"), Option("no", "No")]
        if need.allow != ALL:
            options.append(Option("always", f"Always, as with --allow {need.allow}"))
        answer = job.callbacks.ask(f"May it {need.action}?\n{need.details}".rstrip("\n"), tuple(options))
        if answer is None:
            quoted = f" ({show(redaction.redact(need.details), 120)})" if need.is_brief else ""
            raise SetAside(f"wants to {need.action}{quoted}, which needs a person's approval or --allow {need.allow}")
        if answer == "always" and need.allow != ALL:
            self._allowed.add(need.allow)
        elif answer != "yes":
            raise ToolError("the person did not allow this call. Do not seek another way to do the same thing.")


def _slip(name: str, added: list[str]) -> str | None:
    known = [ALL, *BUILT_IN, *added]
    return None if name in known else f"--allow names {show(name)}, which is no tool{did_you_mean(name, known)}"


def _by_risk(tool: Tool, given: dict[str, Json]) -> Need | None:
    details = json.dumps(given, indent=2, ensure_ascii=False)
    return None if tool.risk == READ else Need(tool.name, f"call `{tool.name}` (risk: {tool.risk})", details)
