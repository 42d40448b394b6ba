"""Read `maestro.yaml`. One pass finds every fault, each with its place."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from maestroctl import api
from maestroctl.api import Json

from .model import BUILD, DISCOVERY, FILE, MAX_TASKS, PHASES, ROLES, TOOL_ALIASES, Member, Squad, Task

_HARMLESS = r"""(true|:|exit 0|echo\b("[^"]*"|'[^']*'|[^&;|"'])*)"""
_CANNOT_FAIL = re.compile(rf"({_HARMLESS}\s*&&\s*)*{_HARMLESS}|.*(\|\||;)\s*{_HARMLESS}|#.*|")


def cannot_fail(command: str) -> bool:
    return "\n" not in command.strip() and bool(_CANNOT_FAIL.fullmatch(command.strip()))


def load() -> tuple[Squad, list[str]]:
    """Return the squad, with its aliases and defaults worked out, and the warnings. Raises a Problem on any error."""
    if not os.path.lexists(os.path.join(api.root(), FILE)):
        raise api.Setup("no_squad", f"there is no {FILE} in {api.root()}", "`maestroctl squad init` writes one.")
    schema = json.loads(Path(api.pack_dir(), "schemas/squad.schema.json").read_bytes())
    tools, schema["$defs"]["tool"] = schema["$defs"]["tool"]["enum"], schema["$defs"]["text"]  # see `_tools`
    file = api.read_yaml(FILE, schema)
    squad = _Meaning(file, tools).squad() if file.data is not None else None
    warnings = file.finish()
    assert squad
    return squad, warnings


def load_and_warn() -> Squad:
    squad, warnings = load()
    for warning in warnings:
        api.tell(warning)
    return squad


class _Meaning:
    """Checks what the schema alone does not say. It allows for values that were reported and dropped."""

    def __init__(self, file: api.YamlFile, known_tools: list[str]) -> None:
        self.file, self.known_tools = file, known_tools
        self.roles = {role["name"]: role for role in api.call("roles")["roles"]}
        written = file.data.get("agents", {})
        members = dict.fromkeys(written) if isinstance(written, list) else written
        self.agents = {name: self._member(name, member or {}) for name, member in members.items()}

    def squad(self) -> Squad:
        data, phases = self.file.data, self.file.data["workflow"]
        has_builder = any(member.phase in (BUILD, "") for member in self.agents.values())
        if not has_builder and not self.file.is_misread(data, "agents"):
            self.file.error(data, "no-builder", "no agent has `phase: build`", key="agents")
        self._check_commands(phases["quality_gate"])
        tasks = self._tasks(phases["build"]["tasks"])
        return Squad(data["name"], data["description"], self._tools(data["tools"]), self.agents, tasks, phases)

    def _tools(self, named: list[str]) -> list[str]:
        """Leave out the tools that have no host here. Other programs read this file too, so one that has is enough."""
        usable = [TOOL_ALIASES.get(tool, tool) for tool in named if tool in self.known_tools]
        for tool in (tool for tool in named if tool not in self.known_tools):
            shown, advice = api.clip(tool, 40), self.file.suggestion(tool, self.known_tools)
            if usable:
                self.file.warning(tool, "unknown-tool", f"the tool `{shown}` has no host here, and is left out{advice}")
            else:
                self.file.error(tool, "type", f"an item of `tools` cannot be `{shown}`{advice}")
        return list(dict.fromkeys(usable))

    def _member(self, name: str, written: Json) -> Member:
        file, role = self.file, written.get("role", name)
        is_misread = file.is_misread(written, "phase")
        phase = written.get("phase") or ("" if is_misread else ROLES.get(role, ""))
        found = self.roles.get(role)
        if found is None:
            if not file.is_misread(written, "role") and not (
                role is name and file.is_misread(file.data, "agents", name)
            ):
                advice = file.suggestion(role, self.roles) or f"; write it, or take one of: {', '.join(ROLES)}"
                file.error(role, "unknown-role", f"there is no role `{role}`{advice}")
        elif found["error"]:
            raise api.Setup("bad_role", found["error"], "Mend it.")
        elif not phase and not is_misread:
            file.error(name, "missing-key", f"`{name}` needs a `phase`: {', '.join(PHASES)}")
        elif phase == BUILD and not found["writes"]:
            file.error(role, "read-only", f"`{name}` cannot build: the role `{role}` may not write")
        return Member(role, phase, written.get("description", "").strip(), bool(found and found["writes"]))

    def _tasks(self, written: list[Json]) -> list[Task]:
        """Give each task an id, and put ids into its `depends_on`."""
        if len(written) > MAX_TASKS:
            self.file.error(written[MAX_TASKS], "limit", f"there may be at most {MAX_TASKS} tasks")
            return []
        by_id: dict[str, Json] = {}
        for task in written:
            self._settle_owner(task)
            if task["name"] and any(task["name"] == other["name"] for other in by_id.values()):
                self.file.error(task["name"], "duplicate-id", f"two tasks have the name `{task['name']}`")
            by_id[api.unused_name(api.name_from(task["name"] or task["agent"]) or "task", lambda id: id in by_id)] = (
                task
            )
        tasks = []
        for id_, task in by_id.items():
            needs = [needed for word in task["depends_on"] for needed in self._meant(word, id_, by_id)]
            tasks.append(Task(id_, task["agent"], task["description"], needs))
        for cycle in api.task_faults([task._asdict() for task in tasks]):  # all else has been seen to
            first = next(task for id_, task in by_id.items() if f"`{id_}`" in cycle)
            self.file.error(first, "cycle", cycle, key="depends_on")
        return tasks

    def _settle_owner(self, task: Json) -> None:
        file = self.file
        agent = task["agent"] = task["agent"] or (task["name"] if task["name"] in self.agents else "")
        if not (agent or task["name"] or file.is_misread(task, "agent", "name")):
            file.error(task, "missing-key", "this task needs an `agent` or a `name`")
        elif agent and self.agents and agent not in self.agents:
            advice = file.suggestion(agent, self.agents)
            file.error(agent, "unknown-agent", f"`agents` has no `{api.clip(agent, 60)}`{advice}")
        elif agent in self.agents and (phase := self.agents[agent].phase) not in (BUILD, ""):
            file.error(agent, "not-a-builder", f"`{agent}` has `phase: {phase}`, so it cannot build")

    def _meant(self, word: str, own: str, tasks: dict[str, Json]) -> list[str]:
        """Find the task of that name, else that agent's other tasks. Discovery is over before any task begins."""
        named = [id_ for id_, task in tasks.items() if task["name"] == word]
        owned = [id_ for id_, task in tasks.items() if task["agent"] == word]
        if not (named or owned or (word in self.agents and self.agents[word].phase == DISCOVERY)):
            known = dict.fromkeys(name for task in tasks.values() for name in (task["name"], task["agent"]) if name)
            message = f"no task has the name or the agent `{api.clip(word, 60)}`{self.file.suggestion(word, known)}"
            self.file.error(word, "unknown-task", message)
        return named or [id_ for id_ in owned if id_ != own] or owned

    def _check_commands(self, gate: Json) -> None:
        for command in filter(cannot_fail, gate["commands"]):
            self.file.warning(command, "cannot-fail", "this command cannot fail, so it checks nothing")
        if not gate["commands"] and not self.file.is_misread(self.file.data, "workflow"):
            message = "`workflow.quality_gate` has no `commands`, so only agents will judge the work"
            self.file.warning(gate, "no-commands", message, key="commands")
