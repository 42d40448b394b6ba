"""Read `maestro.yaml`. One pass finds every fault, each with its place."""

from __future__ import annotations

import os
import re
from typing import Any

from maestroctl import record as shapes
from maestroctl.core.workflow import read
from maestroctl.core.workflow.commands import lookalike_in
from maestroctl.core.workflow.findings import Findings, Span, span_of
from maestroctl.core.workflow.model import WORD
from maestroctl.errors import Invalid, Setup
from maestroctl.features.install.hosts import HOSTS
from maestroctl.headless.driver import roles
from maestroctl.packs.plans import order
from maestroctl.packs.squad import naming
from maestroctl.packs.squad.model import (
    ALIASES,
    BUILD,
    DISCOVERY,
    FILE,
    PHASES,
    ROLES,
    TOOL_ALIASES,
    Member,
    QualityGate,
    Squad,
    Task,
)
from maestroctl.record import R, Record, Shape
from maestroctl.syntax import about_lookalike, yaml
from maestroctl.syntax.values import as_boolean, clip
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.wording import counted

MAX_TASKS = 50
_HARMLESS = r"""(true|:|exit 0|echo\b("[^"]*"|'[^']*'|[^&;|"'])*)"""
_CANNOT_FAIL = re.compile(rf"({_HARMLESS}\s*&&\s*)*{_HARMLESS}|.*(\|\||;)\s*{_HARMLESS}|#.*|")


def cannot_fail(command: str) -> bool:
    return "\n" not in command.strip() and bool(_CANNOT_FAIL.fullmatch(command.strip()))


def load(project: Project) -> tuple[Squad, list[str]]:
    """The squad, with its aliases and defaults worked out, and the warnings. Raises Invalid or Setup."""
    if not os.path.lexists(project.path(FILE)):
        raise Setup("no_squad", f"there is no {FILE} in {project.root}", "`maestroctl squad init` writes one.")
    findings, library = Findings(), Library(project)
    source = read.open_source(FILE, library, findings)
    tree = read.parse(source, findings) if source else None
    squad = _Reader(source, findings).record(Squad, read.without_anchor_homes(tree), FILE) if source and tree else None
    if isinstance(squad, Squad):
        _Meaning(project, squad, findings).settle()
    lines = [str(finding._replace(file=library.from_here(FILE))) for finding in findings.in_order()]
    if count := len(findings.errors):
        raise Invalid(f"{FILE} has {counted(count, 'error')}", lines)
    assert squad
    return squad, lines


class _Reader(read.Reader):
    """Other tools read this file too, so it may have their keys, and their `yes` and `no`."""

    def read(self, shape: Shape, node: yaml.Node, what: str) -> Any:
        if shape is Squad.FIELDS["tools"].shape and isinstance(node, yaml.Sequence):
            node = self._usable_tools(node)
        meant = as_boolean(node.text) if isinstance(shape, shapes.Flag) and isinstance(node, yaml.Scalar) else None
        return super().read(shape, node, what) if meant is None else meant

    def _usable_tools(self, tools: yaml.Sequence) -> yaml.Sequence:
        """Without those that have no host here, if there is one that has."""
        known = (*HOSTS, *TOOL_ALIASES)
        named = [item for item in tools.items if isinstance(item, yaml.Scalar)]
        lacking = [item for item in named if item.text not in known]
        if len(lacking) == len(named):
            return tools
        for item in lacking:
            advice = self.findings.suggestion(item.text, known)
            message = f"the tool `{clip(item.text, 40)}` has no host here, and is left out{advice}"
            self.findings.warning(Span(self.source, item.start, item.end), "unknown-tool", message)
        return yaml.Sequence([item for item in tools.items if item not in lacking], tools.start, tools.end)

    def unknown_key(self, cls: type[Record], key: yaml.Scalar, variant: shapes.Variant | None) -> None:
        advice = self.findings.suggestion(key.text, [name for name in cls.FIELDS if name not in ALIASES.get(cls, ())])
        at = Span(self.source, key.start, key.end)
        self.findings.warning(at, "unknown-key", f"the key `{clip(key.text, 60)}` is ignored here{advice}")

    def record(self, cls: type[R], node: yaml.Node, what: str, variant: shapes.Variant | None = None) -> Any:
        record = super().record(cls, node, what, variant)
        for alias, key in ALIASES.get(cls, {}).items():
            if record is not read.BAD and alias in vars(record):
                if key in vars(record):
                    self.findings.error(span_of(record, alias), "duplicate-key", f"`{alias}` is `{key}`; keep one")
                setattr(record, key, vars(record).pop(alias))
        return record


class _Meaning:
    """What the shapes alone do not say. Like a lint rule, it allows for values that were reported and dropped."""

    def __init__(self, project: Project, squad: Squad, findings: Findings) -> None:
        self.project, self.squad, self.findings = project, squad, findings
        self.agents = squad.agents or {}
        self.roles = roles.names(project)

    def settle(self) -> None:
        squad = self.squad
        squad.tools = list(dict.fromkeys(TOOL_ALIASES.get(tool, tool) for tool in squad.tools))
        for name, member in self.agents.items():
            self._settle_member(name, member)
        phases = {member.phase for member in self.agents.values()}
        if not phases & {BUILD, ""} and not read.is_misread(squad, "agents"):
            self.findings.error(span_of(squad, "agents"), "no-builder", "no agent has `phase: build`")
        if tasks := squad.workflow.build.tasks:
            squad.workflow.build.tasks = self._settled_tasks(tasks)
        self._check_commands(squad.workflow.quality_gate)

    def _settle_member(self, name: str, member: Member) -> None:
        role = member.role = member.role or name
        is_misread = read.is_misread(member, "phase")
        member.phase = member.phase or ("" if is_misread else ROLES.get(role, ""))
        if not re.fullmatch(WORD.pattern, role):
            return
        if role not in self.roles:
            advice = self.findings.suggestion(role, self.roles) or f"; write it, or take one of: {', '.join(ROLES)}"
            self.findings.error(span_of(role), "unknown-role", f"there is no role `{role}`{advice}")
            return
        writes = roles.find(self.project, role).writes
        if not member.phase and not is_misread:
            self.findings.error(span_of(name), "missing-key", f"`{name}` needs a `phase`: {', '.join(PHASES)}")
        elif member.phase == BUILD and not writes:
            self.findings.error(span_of(role), "read-only", f"`{name}` cannot build: the role `{role}` may not write")
        elif member.phase == DISCOVERY and writes:
            message = f"the role `{role}` may write, so only its prompt keeps `{name}` from editing during discovery"
            self.findings.warning(span_of(role), "may-write", message)

    def _settled_tasks(self, tasks: list[Task]) -> list[Task]:
        """Each has an id for its name, and ids in `depends_on`."""
        if len(tasks) > MAX_TASKS:
            self.findings.error(span_of(tasks[MAX_TASKS]), "limit", f"there may be at most {MAX_TASKS} tasks")
            return []
        by_id: dict[str, Task] = {}
        for task in tasks:
            self._settle_owner(task)
            if task.name and any(task.name == other.name for other in by_id.values()):
                self.findings.error(span_of(task.name), "duplicate-id", f"two tasks have the name `{task.name}`")
            by_id[naming.unused(naming.of(task.name or task.agent, "task"), by_id)] = task
        needs = {
            id_: [n for word in task.depends_on for n in self._meant(word, id_, by_id)] for id_, task in by_id.items()
        }
        for cycle in order.cycles(needs):
            self.findings.error(span_of(by_id[cycle[0]], "depends_on"), "cycle", order.describe(cycle))
        return [Task(**{**task.dump(), "name": id_, "depends_on": needs[id_]}) for id_, task in by_id.items()]

    def _settle_owner(self, task: Task) -> None:
        agent = task.agent = task.agent or (task.name if task.name in self.agents else "")
        if not (agent or task.name or read.is_misread(task, "agent", "name")):
            self.findings.error(span_of(task), "missing-key", "this task needs an `agent` or a `name`")
        elif agent and self.agents and agent not in self.agents:
            advice = self.findings.suggestion(agent, self.agents)
            self.findings.error(span_of(agent), "unknown-agent", f"`agents` has no `{clip(agent, 60)}`{advice}")
        elif agent in self.agents and (phase := self.agents[agent].phase) not in (BUILD, ""):
            self.findings.error(span_of(agent), "not-a-builder", f"`{agent}` has `phase: {phase}`, so it cannot build")

    def _meant(self, word: str, own: str, tasks: dict[str, Task]) -> list[str]:
        """The task of that name, else that agent's other tasks. Discovery is over before any task begins."""
        named = [id_ for id_, task in tasks.items() if task.name == word]
        owned = [id_ for id_, task in tasks.items() if task.agent == word]
        if not (named or owned or (word in self.agents and self.agents[word].phase == DISCOVERY)):
            known = dict.fromkeys(name for task in tasks.values() for name in (task.name, task.agent) if name)
            message = f"no task has the name or the agent `{clip(word, 60)}`{self.findings.suggestion(word, known)}"
            self.findings.error(span_of(word), "unknown-task", message)
        return named or [id_ for id_ in owned if id_ != own] or owned

    def _check_commands(self, gate: QualityGate) -> None:
        for command in filter(cannot_fail, gate.commands):
            self.findings.warning(span_of(command), "cannot-fail", "this command cannot fail, so it checks nothing")
        for command in gate.commands:
            if char := lookalike_in(command):
                self.findings.warning(span_of(command).narrowed(char), "shell-lookalike", about_lookalike(char))
        if not gate.commands and not read.is_misread(self.squad, "workflow"):
            message = "`workflow.quality_gate` has no `commands`, so only agents will judge the work"
            at = span_of(gate, "commands") if "origin" in vars(gate) else Span(span_of(self.squad).source, 0, 0)
            self.findings.warning(at, "no-commands", message)
