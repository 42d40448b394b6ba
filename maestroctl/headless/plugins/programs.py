"""A plugin's tools: each is a program, described by a JSON file."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from maestroctl.core.validation import flaws
from maestroctl.headless.chat.arguments import for_the_api
from maestroctl.headless.chat.tool import Excerpt, Tool, ToolError
from maestroctl.headless.driver.contract import ALL, Job
from maestroctl.headless.plugins import launches, model
from maestroctl.headless.plugins.discovery import PluginFiles, read_json
from maestroctl.record import Json
from maestroctl.system import redaction
from maestroctl.system.processes.tree import Overdue
from maestroctl.wording import listed

BUILT_IN: tuple[str, ...] = ("exec", "read_file", "write_file", "web_fetch", "think", "wait_for_input", "spawn_agent")
BUILT_IN += ("list_files", "search_files", "read_git")
_OF_NODE = re.compile(r"(package(-lock)?|[jt]sconfig(\..*)?)\.json")


def load(plugin_files: PluginFiles) -> list[Program]:
    owners = {**dict.fromkeys(BUILT_IN, "a built-in tool"), ALL: "--allow"}
    found = []
    for file in (file for plugin in plugin_files.plugins for file in plugin_files.listed(plugin / "tools")):
        with plugin_files.reading(file):
            if declared := _declared(file):
                if declared.name in owners:
                    raise ValueError(f"the name `{declared.name}` is taken by {owners[declared.name]}")
                found.append(Program(declared, file.parent.parent, plugin_files))
                owners[declared.name] = plugin_files.source(file)
    return found


def _declared(file: Path) -> model.Tool | None:
    """The tool that a file declares. None for a file that is plainly about something else."""
    if file.suffix != ".json" or _OF_NODE.fullmatch(file.name):
        return None
    value = read_json(file)
    written = {key.lower() for key in value} if isinstance(value, dict) else set()
    if not (written & {"run", "risk"} or len(written & {"name", "description", "parameters"}) > 1):
        return None
    value.pop("$schema", None)
    return model.checked(model.Tool, value)


class Program:
    def __init__(self, declared: model.Tool, home: Path, plugin_files: PluginFiles) -> None:
        """Raises ValueError if no call could work."""
        root, self.project = plugin_files.root, plugin_files.project
        self.argv = launches.argv(declared.run, home)
        self.timeout = declared.timeout
        asked = {name: value for name in declared.env if (value := launches.granted(name)) is not None}
        self.env = {**launches.environment(home, root), **asked}
        schema = for_the_api(declared.parameters)
        self.tool = Tool(declared.name, declared.description, schema, declared.risk, self.run)
        _check_schema(schema)
        _check_program(declared.run[0], str(root / self.argv[0]) if "/" in self.argv[0] else self.argv[0])
        shown = f"the tool `{declared.name}` ({declared.risk}) runs: {shlex.join(declared.run)}"
        if declared.env:
            shown += f", and is given {', '.join(declared.env)}"
        settings = json.dumps(declared.dump())
        self.launch: launches.Launch | None = None  # the user's own has none, since it needs no trust
        if not plugin_files.is_the_users(home):
            self.launch = launches.Launch(plugin_files.source(home), home, shown, settings, self.argv, {}, str(root))
        self.trusted_files: dict[str, str] = {}

    def run(self, job: Job, given: dict[str, Json]) -> str:
        """The agent has checked the arguments, before it asked for approval."""
        if self.launch and (names := launches.changed_programs(self.project, self.launch, job.cwd, self.trusted_files)):
            changed = listed(names)
            raise ToolError(f"{self.tool.name} was not run, since a person has not trusted this version of {changed}")
        printed, stderr = Excerpt(), ""
        try:
            with job.processes.part_for(self.timeout) as part:
                code, stderr = part.run(self.argv, job.cwd, json.dumps(given) + "\n", printed.add, self.env)
        except (OSError, ValueError) as error:
            raise ToolError(f"{self.tool.name} could not be started: {error}") from None
        except Overdue:
            how = f"was ended after {self.timeout:g} s"
        else:
            if code == 0:
                return str(printed)
            how = f"exited with {code}"
        said = [f"{self.tool.name} {how}", str(printed).strip(), redaction.redact(stderr)]
        raise ToolError("\n".join(filter(None, said)))


def _check_schema(schema: dict[str, Json]) -> None:
    if schema["type"] != "object":
        raise ValueError("`parameters` must be of type object")
    if not schema["properties"] and any(isinstance(part, dict) and "type" in part for part in schema.values()):
        raise ValueError("`parameters` must have the arguments under `properties`")
    if flaw := next(flaws(schema, "parameters", strict=False), None):
        raise ValueError(flaw.sentence)


def _check_program(word: str, program: str) -> None:
    if not shutil.which(program):
        is_there = "/" in program and os.path.exists(program)
        raise ValueError(f"the program `{word}` {'is not executable' if is_there else 'cannot be found'}")
