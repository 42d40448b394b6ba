"""Claude Code as the worker: one `claude -p` for each turn."""

from __future__ import annotations

import os
import shlex

from maestroctl.headless.driver.contract import Job, Options, SetAside, Worker
from maestroctl.headless.plugins import claude_settings, not_trusted
from maestroctl.headless.runtimes import hosted, providers
from maestroctl.headless.runtimes.grants import COMMITTING, EXEC, FETCH, READ
from maestroctl.record import Json
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project

_TOOLS = {EXEC: ("Bash",), FETCH: ("WebFetch", "WebSearch"), READ: ("Read", "Glob", "Grep")}
_MCP = "mcp__"
_EDITORS = "Edit,Write,NotebookEdit"
_BEFORE_COMMANDS = "CLAUDE_ENV_FILE"  # a script that its shell reads before each command
_INPUTS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_STATUSES = {"authentication_failed": hosted.NO_LOGIN, "billing_error": 402, "connection_failed": hosted.NO_SERVICE}


class Claude(hosted.Hosted):
    TITLE, PROGRAM, PACKAGE = "Claude Code", "claude", "@anthropic-ai/claude-code"
    LOGIN = "Log in with `claude auth login`, or set a valid ANTHROPIC_API_KEY."
    KEYS = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_FOUNDRY_API_KEY",
        "AWS_BEARER_TOKEN_BEDROCK",
        "CLAUDE_CODE_OAUTH_TOKEN",
    )

    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        super().__init__(project, options, processes)
        own = os.environ.get(_BEFORE_COMMANDS, "")
        lines = [f". {shlex.quote(os.path.abspath(own))}"] if os.path.isfile(own) else []
        lines.append(" ".join(["unset", _BEFORE_COMMANDS, *self.secrets()]))
        self.env[_BEFORE_COMMANDS] = self.script("without-keys.sh", "\n".join(lines))
        self._told: dict[tuple[str, ...], Job] = {}  # each set of files that was left out, with the job that said so

    def keys_of_providers(self) -> list[str]:
        return providers.of_claude(self.project)

    def worker(self, job: Job) -> Worker:
        return _Session(self, job)

    def limits(self, job: Job) -> claude_settings.Limits:
        """For one turn, since Claude Code reads its folder's settings anew for each."""
        limits = claude_settings.limits(self.project, job.cwd)
        if limits.left_out and self._told.setdefault(tuple(limits.left_out), job) is job:
            job.callbacks.tell("notice", not_trusted(self.project, limits.left_out))
        return limits


class _Session(hosted.Piped):
    GONE = "No conversation found"
    host: Claude

    def __init__(self, host: Claude, job: Job) -> None:
        super().__init__(host, job)
        self._calls: dict[str, str] = {}  # by id, until the result has come
        self._status: int | None = None  # behind the latest error
        self._share: float | None = None  # of --max-cost, for this turn

    def turn(self, text: str) -> str:
        """Claude Code tells its cost only at the end, so it is given a share, and another if that runs out."""
        while True:
            cost_before = self.totals[2]
            with self.callbacks.share_of_money() as self._share:
                if self._share == 0:
                    raise hosted.out_of_money()
                is_all = self._share == self.callbacks.money_left()
                try:
                    return super().turn(text)
                except SetAside:
                    if is_all or self.totals[2] == cost_before:
                        raise
            text = hosted.GO_ON

    def argv(self) -> list[str]:
        job, money, limits = self.job, self._share, self.host.limits(self.job)
        flags = {
            "output-format": "stream-json",
            "permission-mode": "acceptEdits" if job.role.writes else "dontAsk",
            "allowedTools": ",".join(self._allowed()),
            "disallowedTools": ",".join(limits.denied if job.role.writes else [_EDITORS, *limits.denied]),
            "setting-sources": limits.sources,
            "settings": limits.sandboxed and '{"sandbox": {"enabled": true}}',
            "add-dir": self.grants.in_worktree and self.host.project.path(".maestro"),
            "append-system-prompt": job.role.prompt,
            "model": job.model,
            "effort": job.effort,
            "max-budget-usd": money and f"{money:.8f}",
            "resume": self.id,
        }
        given = (f"--{name}={value}" for name, value in flags.items() if value)
        return [self.host.program, "-p", "--verbose", *given, *self.host.options.host_args]

    def _allowed(self) -> list[str]:
        """The tools to allow. Claude Code knows for itself which commands only read."""
        granted = [tool for name, tools in _TOOLS.items() if self.grants.has(name) for tool in tools]
        git = [f"Bash(git {verb}:*)" for verb in self.grants.git_verbs() if verb in COMMITTING]
        return [*granted, *git, *(_MCP + name for name in self.grants.mcp_tools())]

    def hear(self, event: Json) -> None:
        kind = event.get("subtype") if event["type"] == "system" else event["type"]
        if kind == "init":
            self._status = None
            self.remember(event["session_id"])
        elif kind == "assistant" and event.get("error"):
            self._status = _STATUSES.get(event["error"]) or _STATUSES.get(event.get("api_error"))
        elif kind in ("assistant", "user") and isinstance(event["message"]["content"], list):
            for block in event["message"]["content"]:
                self._hear_block(kind, block)
        elif kind == "permission_denied":
            self.tell_denial(self._calls.get(event["tool_use_id"], event["tool_name"]), _cure(event["tool_name"]))
        elif kind == "api_retry":
            self._hear_retry(event)
        elif kind == "model_fallback":
            self.callbacks.tell("notice", event["content"])
        elif kind == "result":
            self._hear_result(event)

    def _hear_block(self, speaker: str, block: Json) -> None:
        if block["type"] == "text" and speaker == "assistant":
            self.tell_work("text", block["text"])
        elif block["type"] == "tool_use":
            self._calls[block["id"]] = call = hosted.described(block["name"], block["input"])
            self.tell_work("tool", call)
        elif block["type"] == "tool_result":
            self._calls.pop(block["tool_use_id"], None)
            said = block.get("content", "")
            self.callbacks.tell("result", said if isinstance(said, str) else "\n".join(b.get("text", "") for b in said))

    def _hear_retry(self, event: Json) -> None:
        status = event["error_status"]
        words = f"HTTP {status} ({event['error']})" if status else "no answer"
        if status == hosted.NO_LOGIN and event["attempt"] > 1:  # the first retry may be with a renewed token
            raise self.host.failure(words, status)
        self.callbacks.tell("notice", f"{words} from the model: retry {event['attempt']} of {event['max_retries']}")

    def _hear_result(self, event: Json) -> None:
        """A command in the background can bring another turn, so the last result counts."""
        if models := event.get("modelUsage", {}).values():
            read = sum(model.get(name, 0) for model in models for name in _INPUTS)
            self.spent_so_far(read, sum(model["outputTokens"] for model in models), event.get("total_cost_usd"))
        self.reply, self.error = event.get("result", ""), self._error_in(event) if event["is_error"] else None

    def _error_in(self, result: Json) -> Exception:
        if result["subtype"] == "error_max_budget_usd":
            return hosted.out_of_money()
        words = result.get("result") or " ".join(result.get("errors", ())) or result["subtype"]
        return self.host.failure(words, self._status or result.get("api_error_status"))


def _cure(tool: str) -> str | None:
    if tool.startswith(_MCP):
        return tool[len(_MCP) :]
    return next((name for name, tools in _TOOLS.items() if tool in tools), None)


RUNTIME = Claude
