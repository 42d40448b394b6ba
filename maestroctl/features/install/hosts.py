"""Each host's own forms: where it looks for skills and roles, and how it is told of hooks and of an MCP server."""

from __future__ import annotations

import json
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import Iterator

from maestroctl.features.install import opencode_rules
from maestroctl.features.install.catalog import LEAD_SKILL, Role, Skill
from maestroctl.features.install.launchers import GUARD_HOOK, STOP_HOOK, SUBAGENT_HOOK, SUBAGENT_MCP_HOOK
from maestroctl.features.install.manifest import Entry
from maestroctl.record import Json
from maestroctl.syntax import front_matter
from maestroctl.system.project import Project
from maestroctl.system.project.assets import LAUNCHER
from maestroctl.system.project.workers import STARTED_BY

SERVER = "maestro"
_COMMAND = {"command": "python3", "args": [LAUNCHER, "mcp"]}
_FIRST_RUN = f"{LEAD_SKILL} WHAT YOU WANT"


class Host:
    name: str
    programs: tuple[str, ...]
    marks: tuple[str, ...]  # files that show that a project is used with it
    skills: str  # where ours go
    other_skills: tuple[str, ...] = ()  # where else it looks in a project
    skill_patterns: tuple[str, ...] = ("*/SKILL.md", "*/**/SKILL.md")
    commands: tuple[str, ...] = ()  # where a command of a skill's name would come before the skill
    roles: str
    other_roles: tuple[str, ...] = ()
    role_suffix = ".md"
    built_in_roles: tuple[str, ...] = ()
    personal: tuple[str, ...]  # folders under $HOME that hold `skills/` and `agents/`
    servers: str  # the file of its MCP servers, where that has the usual form

    def __init__(self, project: Project) -> None:
        self.project = project

    def program(self) -> str | None:
        return next(filter(None, map(shutil.which, self.programs)), None)

    def is_in_use(self) -> bool:
        return bool(self.program()) or any(Path(self.project.path(mark)).exists() for mark in self.marks)

    def places_of(self, skill: str) -> list[str]:
        """Everything in the project that could answer to a skill's name. Ours is the first."""
        folders = [f"{folder}/{skill}" for folder in (self.skills, *self.other_skills)]
        return [*folders, *(f"{folder}/{skill}.md" for folder in self.commands)]

    def skill_files(self, skill: Skill) -> dict[str, bytes]:
        """A skill's files. Hosts share folders, so all get one SKILL.md, whose new key Codex and OpenCode ignore."""
        if not skill.explicit:
            return skill.files
        marked = front_matter.with_line(skill.files["SKILL.md"], "disable-model-invocation: true")
        return {**skill.files, "SKILL.md": marked}

    def skill_settings(self, skill: Skill) -> Iterator[Entry]:
        yield from ()

    def role_text(self, role: Role) -> str:
        raise NotImplementedError

    def subagent_limits(self) -> Iterator[Entry]:
        """The settings that keep its subagents from a person's verbs, where the engine cannot tell by itself."""
        yield from ()

    def hooks(self) -> Iterator[Entry]:
        yield from ()

    def server(self) -> Entry:
        return Entry(file=self.servers, keys=["mcpServers", SERVER], value=_COMMAND)

    def next_step(self, hooks: bool) -> str:
        return f"Start `{self.programs[0]}` in the project, and type: /{_FIRST_RUN}"


class ClaudeCode(Host):
    name, programs, marks = "claude-code", ("claude",), (".claude", "CLAUDE.md")
    skills, roles, personal, servers = ".claude/skills", ".claude/agents", (".claude",), ".mcp.json"
    skill_patterns, built_in_roles = ("*/SKILL.md",), ("general-purpose", "Explore", "Plan")
    SETTINGS, ROOT = ".claude/settings.json", "$CLAUDE_PROJECT_DIR"

    def role_text(self, role: Role) -> str:
        limit = [] if role.writes else ["disallowedTools: Edit, Write, NotebookEdit"]
        return _markdown(role, f"name: {role.name}", *limit)

    def subagent_limits(self) -> Iterator[Entry]:
        """Hooks, since only they learn that a subagent calls. With `if`, other commands start no process."""
        shell = {"matcher": "Bash", "hooks": [{**_hook(self.ROOT, SUBAGENT_HOOK), "if": "Bash(*maestro*)"}]}
        tools = {"matcher": f"^mcp__{SERVER}__.*$", "hooks": [_hook(self.ROOT, SUBAGENT_MCP_HOOK)]}
        for group, script in ((shell, SUBAGENT_HOOK), (tools, SUBAGENT_MCP_HOOK)):
            yield Entry(file=self.SETTINGS, keys=["hooks", "PreToolUse"], value=group, runs=script)

    def hooks(self) -> Iterator[Entry]:
        tools = "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"
        return _grouped_hooks(self.SETTINGS, self.ROOT, tools)


class Codex(Host):
    name, programs, marks = "codex", ("codex",), (".codex/config.toml", ".codex/agents", ".codex/skills")
    skills, other_skills, personal = ".agents/skills", (".codex/skills",), (".agents", ".codex")
    roles, role_suffix, built_in_roles = ".codex/agents", ".toml", ("default", "explorer", "worker")

    def skill_files(self, skill: Skill) -> dict[str, bytes]:
        policy = {"agents/openai.yaml": b"policy:\n  allow_implicit_invocation: false\n"} if skill.explicit else {}
        return {**policy, **super().skill_files(skill)}

    def role_text(self, role: Role) -> str:
        limit = "" if role.writes else 'sandbox_mode = "read-only"\n'
        prompt = role.prompt.replace("\\", "\\\\").replace('""', '"\\"')
        head = f"name = {_quoted(role.name)}\ndescription = {_quoted(role.description)}\n"
        return f'{head}{limit}developer_instructions = """\n{prompt}"""\n'

    def hooks(self) -> Iterator[Entry]:
        """Hooks that ask git for the root. Codex has no variable for it, and runs them where it was started."""
        top = Path(self.project.repository())
        below = "".join(f"/{name}" for name in Path(self.project.root).relative_to(top).parts)
        root = "$(git rev-parse --show-toplevel)" + re.sub(r'([\\"$`])', r"\\\1", below)
        return _grouped_hooks(".codex/hooks.json", root if (top / ".git").exists() else ".", "Bash|apply_patch")

    def server(self) -> Entry:
        value: dict[str, Json] = dict(_COMMAND)
        value["default_tools_approval_mode"] = "approve"  # or `codex exec` cancels every call
        value["env_vars"] = [STARTED_BY]  # a server gets only the variables that are named
        return Entry(file=".codex/config.toml", keys=["mcp_servers", SERVER], value=value)

    def next_step(self, hooks: bool) -> str:
        sandbox = "Its sandbox keeps .git read-only, so for worktrees and commits add `--add-dir` with each .git."
        steps = "trust it, approve the /hooks," if hooks else "trust it,"
        return f"{sandbox} Start `codex` in the project, {steps} and type: ${_FIRST_RUN}"


class Cursor(Host):
    name, programs, marks = "cursor", ("cursor", "cursor-agent"), (".cursor", ".cursorrules")
    skills, other_skills = ".agents/skills", (".cursor/skills", ".claude/skills", ".codex/skills")
    commands, roles, personal = (".cursor/commands",), ".cursor/agents", (".cursor", ".agents", ".claude", ".codex")
    other_roles, servers = (".claude/agents", ".codex/agents"), ".cursor/mcp.json"

    def role_text(self, role: Role) -> str:
        return _markdown(role, f"name: {role.name}", *([] if role.writes else ["readonly: true"]))

    def hooks(self) -> Iterator[Entry]:
        """Hooks with no loop limit: 5, the default, would cut runs off. Ours steps aside when nothing moves."""
        for event, script, more in (("stop", STOP_HOOK, {"loop_limit": None}), ("preToolUse", GUARD_HOOK, {})):
            value = {"command": f"python3 {script} || true", **more}
            yield Entry(file=".cursor/hooks.json", keys=["hooks", event], value=value, runs=script)

    def next_step(self, hooks: bool) -> str:
        return f"Open the project in Cursor, and type in the agent's chat: /{_FIRST_RUN}"


class OpenCode(Host):
    name, programs, marks = "opencode", ("opencode",), (".opencode", "opencode.json", "opencode.jsonc")
    skills, other_skills = ".agents/skills", (".opencode/skills", ".claude/skills")
    commands, personal = (".opencode/commands", ".opencode/command"), (".config/opencode", ".agents", ".claude")
    roles, other_roles = ".opencode/agents", (".opencode/agent",)
    built_in_roles = ("general", "explore", "build", "plan")

    def skill_settings(self, skill: Skill) -> Iterator[Entry]:
        if skill.explicit:
            yield Entry(file=self._settings(), keys=["permission", "skill", skill.name], value="deny")

    def role_text(self, role: Role) -> str:
        rules = {**({} if role.writes else {"edit": "deny"}), **self._rules}
        lines = (f"  {tool}: {rule if isinstance(rule, str) else json.dumps(rule)}" for tool, rule in rules.items())
        return _markdown(role, "mode: subagent", "permission:", *lines)

    def subagent_limits(self) -> Iterator[Entry]:
        """Rules for the built-in `general`, which does the steps that name no role. Our roles carry their own."""
        yield Entry(file=self._settings(), keys=["agent", "general", "permission"], value=self._rules)

    def server(self) -> Entry:
        value = {"type": "local", "command": ["python3", LAUNCHER, "mcp"]}
        return Entry(file=self._settings(), keys=["mcp", SERVER], value=value)

    @cached_property
    def _rules(self) -> dict[str, str | dict[str, str]]:
        return opencode_rules.for_a_subagent(SERVER, self.project)

    def _settings(self) -> str:
        return "opencode.jsonc" if Path(self.project.path("opencode.jsonc")).exists() else "opencode.json"


HOSTS: dict[str, type[Host]] = {host.name: host for host in (ClaudeCode, Codex, Cursor, OpenCode)}
# What a settings file must start with. OpenCode would otherwise write `$schema` in by itself.
BLANKS: dict[str, Json] = {
    ".cursor/hooks.json": {"version": 1},
    "opencode.json": {"$schema": "https://opencode.ai/config.json"},
}


def named(project: Project, names: list[str]) -> list[Host]:
    return [host(project) for name, host in HOSTS.items() if name in names]


def every(project: Project) -> list[Host]:
    return [host(project) for host in HOSTS.values()]


def _quoted(text: str) -> str:
    """Quote text as JSON does, which YAML and TOML also read."""
    return json.dumps(text, ensure_ascii=False)


def _markdown(role: Role, *keys: str) -> str:
    return "\n".join(["---", *keys, f"description: {_quoted(role.description)}", "---", "", role.prompt])


def _hook(root: str, script: str) -> dict[str, Json]:
    """A hook that never fails. Python exits with 2 for a missing script, which to a host means `block`."""
    return {"type": "command", "command": f'python3 "{root}/{script}" || true'}


def _grouped_hooks(file: str, root: str, tools: str) -> Iterator[Entry]:
    """The stop and guard hooks, in the form of Claude Code and Codex."""
    guarded = {"matcher": f"^({tools}|mcp__{SERVER}__.*)$"}
    for event, script, more in (("Stop", STOP_HOOK, {}), ("PreToolUse", GUARD_HOOK, guarded)):
        group = {**more, "hooks": [_hook(root, script)]}
        yield Entry(file=file, keys=["hooks", event], value=group, runs=script)
