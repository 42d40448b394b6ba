"""Codex as the worker: one `codex exec` for each turn, in Codex's own sandbox."""

from __future__ import annotations

import json
import os
import re

from maestroctl.headless.driver.contract import Job, Worker
from maestroctl.headless.runtimes import hosted, providers
from maestroctl.headless.runtimes.grants import EXEC, FETCH
from maestroctl.record import Json
from maestroctl.system import git, redaction

_FOR_COMMITS = ("objects", "refs", "reftable", "logs", "lfs")  # not hooks or config, which run outside the sandbox
_CHOICE_OF_SANDBOX = r"-s.*|--sandbox(=.*)?|--approve-for-me|--dangerously-bypass-approvals-and-sandbox"
_STATUSES = {  # its errors are only text
    r"Missing environment variable|log(ging)? ?(in|out)|sign(ing)? in": hosted.NO_LOGIN,
    r"Quota exceeded": 402,
    r"usage limit|rate limit": 429,
    r"model_not_found|model is not supported": hosted.NO_MODEL,
    r"Connection failed|error sending request|high demand|at capacity": hosted.NO_SERVICE,
}


class Codex(hosted.Hosted):
    TITLE, PROGRAM, PACKAGE = "Codex", "codex", "@openai/codex"
    LOGIN = "Log in with `codex login`, or set a valid CODEX_API_KEY, or the key that your provider's `env_key` names."
    KEYS = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY")
    REPORTS_COST = False
    GRANTS_MCP = False

    def keys_of_providers(self) -> list[str]:
        return providers.of_codex(self.project, self.options.host_args)

    def worker(self, job: Job) -> Worker:
        return _Thread(self, job)


class _Thread(hosted.Piped):
    GONE = "no rollout found"
    _words = ""  # the latest of this turn

    def argv(self) -> list[str]:
        settings = (f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in self._settings())
        model = [f"--model={self.job.model}"] if self.job.model else []
        flags = [*self._sandbox(), *settings, *model, *self.host.options.host_args]
        return [self.host.program, "exec", "--json", *flags, *(["resume", self.id] if self.id else []), "-"]

    def _settings(self) -> list[tuple[str, Json]]:
        wanted = {
            "developer_instructions": self.job.role.prompt,
            "model_reasoning_effort": self.job.effort,
            "web_search": self.grants.has(FETCH) and "live",
        }
        # `set` adds to the person's own policy, where `exclude` would replace their list.
        blanks = [(f"shell_environment_policy.set.{name}", "") for name in self.host.secrets()]
        given = [(key, value) for key, value in wanted.items() if value]
        return [*given, *blanks, ("features.unbounded_connection_retries", False)]

    def _sandbox(self) -> list[str]:
        is_chosen = any(re.fullmatch(_CHOICE_OF_SANDBOX, word) for word in self.host.options.host_args)
        mode = [] if is_chosen else [f"--sandbox={'workspace-write' if self.job.role.writes else 'read-only'}"]
        return [*mode, *(f"--add-dir={folder}" for folder in self._writable() if os.path.isdir(folder))]

    def _writable(self) -> list[str]:
        """Besides its own folder. A commit outside a worktree takes all of .git, so that waits for `exec`."""
        if not self.job.role.writes:
            return []
        folders = [self.host.project.path(".maestro")] if self.grants.in_worktree else []
        shared, own = git.common_folder(self.job.cwd), git.own_folder(self.job.cwd)
        if shared and own and shared != own:
            return [*folders, own, *(os.path.join(shared, name) for name in _FOR_COMMITS)]
        return [*folders, shared] if shared and self.grants.has(EXEC) else folders

    def hear(self, event: Json) -> None:
        kind = event["type"]
        if kind == "thread.started":
            self._words = ""
            self.remember(event["thread_id"])
        elif kind == "item.started" and event["item"]["type"] == "command_execution":
            self.tell_work("tool", hosted.described("shell", event["item"]))
        elif kind == "item.completed":
            self._hear_item(event["item"])
        elif kind == "error":
            self._hear_retry(event["message"])
        elif kind == "turn.failed":
            self.error = self.host.failure(event["error"]["message"], _status(event["error"]["message"]))
        elif kind == "turn.completed":
            self.spent_so_far(event["usage"]["input_tokens"], event["usage"]["output_tokens"], None)
            self.reply = self._words

    def _hear_item(self, item: Json) -> None:
        kind = item["type"]
        if kind == "agent_message":
            self._words = item["text"]
            self.tell_work("text", item["text"])
        elif kind == "command_execution" and item["status"] == "declined":
            self.tell_denial(hosted.described("shell", item), None)
        elif kind == "command_execution":
            self._hear_output(item["aggregated_output"])
        elif kind == "file_change":
            call = " ".join(["edit", *(change["path"] for change in item["changes"])])
            self.tell_work("tool", call)
            if item["status"] != "completed":
                self.callbacks.tell("notice", f"{call} failed, or the sandbox denied it")
        elif kind == "mcp_tool_call":
            self.tell_work("tool", hosted.described(f"{item['server']}.{item['tool']}", item["arguments"] or {}))
            if item.get("error"):
                self.callbacks.tell("notice", f"{item['tool']} failed: {item['error']['message']}")
        elif kind == "web_search":
            self.tell_work("tool", hosted.described(kind, item))
        elif kind == "error":  # a mere warning
            self.callbacks.tell("result", item["message"])

    def _hear_output(self, output: str) -> None:
        self.callbacks.tell("result", output)
        if complaint := re.search(r"^.*: Read-only file system$", output, re.MULTILINE):
            cure = EXEC if ".git/index.lock" in output else None
            self.tell_denial(f"a write ({redaction.quoted(complaint[0])})", cure)

    def _hear_retry(self, words: str) -> None:
        if retry := re.match(r"Reconnecting\W+(\d*)", words):
            if _status(words) == hosted.NO_LOGIN and retry[1] != "1":  # the first may be with a renewed token
                raise self.host.failure(words.partition("(")[2] or words, hosted.NO_LOGIN)
            self.callbacks.tell("notice", redaction.quoted(words))


def _status(words: str) -> int | None:
    if number := re.search(r"\bstatus:? (\d{3})\b", words):
        return int(number[1])
    return next((status for signs, status in _STATUSES.items() if re.search(rf"\b({signs})\b", words, re.I)), None)


RUNTIME = Codex
