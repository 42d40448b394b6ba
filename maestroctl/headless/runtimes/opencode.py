"""OpenCode as the worker: a session for each job, on one server for them all.

OpenCode allows nearly everything unless told otherwise, so a session is told to ask. `--allow` then answers those
requests, and so can never undo a `deny` of the person's own.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import threading
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Iterator

from maestroctl.headless.driver.contract import ALL, Job, Option, Options, Unavailable, Worker, WorkerFailed
from maestroctl.headless.plugins import how_to_trust, opencode_settings
from maestroctl.headless.runtimes import hosted, providers
from maestroctl.headless.runtimes.grants import EXEC, FETCH, READ, WRITE, Grants
from maestroctl.headless.runtimes.opencode_server import PASSWORD, OpenCodeServer, Rejected
from maestroctl.record import Json
from maestroctl.syntax.values import dig, show
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project, trust
from maestroctl.wording import listed

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_PROVIDERS = "OPENCODE ANTHROPIC OPENAI OPENROUTER GEMINI GOOGLE_GENERATIVE_AI AZURE DEEPSEEK GROQ MISTRAL XAI"
_ANSWERS = (Option("once", "Allow it"), Option("reject", "Deny it"))
_TIME_TO_ABORT = 10
_MOST_CUTS = 3  # it would ask again for ever
_OUTSIDE = "external_directory"
_READERS = ("read", "glob", "grep", "list", "lsp")
_UNASKED = (*_READERS, "edit", "skill", "todowrite", "invalid")
_NEVER = ("question", "plan_enter", "plan_exit", "task")  # a subagent would inherit no `ask`
_NAMES = {"bash": EXEC, "edit": WRITE, "webfetch": FETCH, "websearch": FETCH, **dict.fromkeys(_READERS, READ)}
# OpenCode asks nobody about a command that names no program, so even a reviewer could empty a file with `> FILE`.
_NOT_RUN = "Not run: begin the command with a program, not with a redirection."
_NO_BARE_REDIRECTION = f"""
if expr "x$2" : 'x[[:space:]({{0-9&]*>' >/dev/null; then
  echo "{_NOT_RUN}" >&2
  exit 1
fi"""


class OpenCode(hosted.Hosted):
    TITLE, PROGRAM, PACKAGE = "OpenCode", "opencode", "opencode-ai"
    LOGIN = "Log in with `opencode auth login`, or set a valid key for the model's provider."
    KEYS = (*(f"{name}_API_KEY" for name in _PROVIDERS.split()), _CONFIG, "OPENCODE_AUTH_CONTENT", PASSWORD)

    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        super().__init__(project, options, processes)
        _model(options.model)
        self._config = _own_config()
        self._server: OpenCodeServer | None = None
        self._starting = threading.Lock()
        self._trusted: set[str] = set()  # the folders whose settings the server may load, which it does once
        self._refuse_untrusted(project.root)

    def keys_of_providers(self) -> list[str]:
        return providers.of_opencode(self.project, _own_config(), self.options.model)

    def worker(self, job: Job) -> Worker:
        self._refuse_untrusted(job.cwd)
        return _Session(self, job)

    def _refuse_untrusted(self, folder: str) -> None:
        if folder in self._trusted:
            return
        if names := trust.Answers(self.project).untrusted(opencode_settings.code(self.project, folder)):
            message = f"OpenCode would run code of the repository that is not trusted: {listed(names, 3)}"
            raise Unavailable(message, how_to_trust(self.project))
        self._trusted.add(folder)

    def server(self) -> OpenCodeServer:
        with self._starting:
            if self._server and not self._server.is_running():
                self._server.end()  # the commands that it has left behind
                self._server = None
            self._server = self._server or OpenCodeServer(self, self._environment())
            return self._server

    def _environment(self) -> dict[str, str]:
        """The server's environment.

        Its tools get the server's whole environment, so their shell is one that first drops the keys.
        """
        shell = shutil.which("bash") or "/bin/sh"
        unset = " ".join(["unset", _CONFIG, PASSWORD, *self.secrets()])
        lines = ["#!/bin/sh", unset, _NO_BARE_REDIRECTION, f'exec {shlex.quote(shell)} "$@"']
        wrapper = self.script(os.path.basename(shell), "\n".join(lines))
        experimental = {**self._config.get("experimental", {}), "continue_loop_on_deny": True}
        return {**os.environ, _CONFIG: json.dumps({**self._config, "shell": wrapper, "experimental": experimental})}


class _Session(hosted.Conversation):
    host: OpenCode

    def __init__(self, host: OpenCode, job: Job) -> None:
        super().__init__(host, job)
        self._server: OpenCodeServer | None = None
        self._is_stopped = False
        self._calls: dict[str, Json] = {}  # by id: the latest news of each that has not ended
        self._asked: set[str] = set()  # the calls for which it wanted permission
        self._cuts = 0

    def turn(self, text: str) -> str:
        message = {"system": self.job.role.prompt, "model": _model(self.job.model), "variant": self.job.effort}
        self._server = self.host.server()
        message.update(agent=self._open(), parts=[{"type": "text", "text": text}])
        with self._server.events(self.job.cwd) as events:
            if not self._is_stopped:
                self._call("POST", f"/session/{self.id}/prompt_async", {k: v for k, v in message.items() if v})
            self._follow(events)
        return self._last_words()

    def stop(self) -> None:
        self._is_stopped = True
        if self._server and self.id:
            try:
                self._server.call("POST", f"/session/{self.id}/abort", self.job.cwd, {}, _TIME_TO_ABORT)
            except Rejected:
                pass
            except WorkerFailed:  # nothing else would end the worker's command
                self._server.end()

    def _call(self, method: str, path: str, body: Json = None) -> Json:
        assert self._server
        return self._server.call(method, path, self.job.cwd, body)

    def _open(self) -> str:
        """Make the session or find it, give it its rules, and return the name of its agent."""
        try:
            agent = self._call("GET", "/agent")[0]  # the default one
        except Rejected as error:
            raise self.host.false_start(error.words) from None
        rules = _rules_for_session(agent["permission"], self.job.role.writes, self.host.project.path(".maestro"))
        if not self.id:
            title = f"{self.job.slug}: {self.job.step}"
            self.remember(self._call("POST", "/session", {"title": title, "permission": rules})["id"])
            return str(agent["name"])
        try:
            self._call("PATCH", f"/session/{self.id}", {"permission": rules})
        except Rejected as error:
            raise hosted.Gone if error.status == 404 else error from None
        return str(agent["name"])

    def _follow(self, events: Iterator[Json]) -> None:
        is_busy = False  # until then, an `idle` is the last turn's
        while not self._is_stopped and (event := next(events, None)):
            facts = event.get("properties", {})
            if facts.get("sessionID") != self.id:
                continue
            if event["type"] == "session.idle" and is_busy:
                return
            is_busy = is_busy or dig(facts, ["status", "type"]) == "busy"
            self.take(event)
        self.stop()  # the first abort may have come before the prompt
        raise self.host.failure("its events ended before the turn did")

    def hear(self, event: Json) -> None:
        kind, facts = event["type"], event["properties"]
        if kind == "message.part.updated":
            self._hear_part(facts["part"])
        elif kind == "permission.asked":
            self._answer(facts)
        elif kind == "session.status" and facts["status"]["type"] == "retry":
            attempt, said = facts["status"]["attempt"], redaction.quoted(facts["status"]["message"])
            self.callbacks.tell("notice", f"retry {attempt} of the model: {said}")
        elif kind == "session.error" and dig(facts, ["error", "name"]) != "ContextOverflowError":  # it compacts then
            raise self._failure(facts.get("error", {}))

    def _hear_part(self, part: Json) -> None:
        if part["type"] == "text" and dig(part, ["time", "end"]):
            self.tell_work("text", part["text"])
        elif part["type"] == "tool":
            self._hear_call(part)
        elif part["type"] == "step-finish":
            self._hear_answer(part)

    def _hear_answer(self, end: Json) -> None:
        tokens = end["tokens"]
        read, written = tokens["input"] + sum(tokens["cache"].values()), tokens["output"] + tokens["reasoning"]
        if read or written:
            self.callbacks.spend(read, written, end["cost"] or None)  # it says 0 for a model whose price it lacks
        self._cuts = self._cuts + 1 if end["reason"] == "unknown" else 0
        if self._cuts == _MOST_CUTS:
            raise self.host.failure(f"the model's answer was cut short {_MOST_CUTS} times in a row")
        if end["reason"] != "stop" and self.callbacks.money_left() == 0:
            raise hosted.out_of_money()

    def _hear_call(self, part: Json) -> None:
        state, before = part["state"], self._calls.pop(part["callID"], None)
        call = hosted.described(part["tool"], state["input"])
        if state["status"] != "pending" and dig(before, ["state", "status"]) != "running":
            self.tell_work("tool", call)
        if state["status"] in ("pending", "running"):
            self._calls[part["callID"]] = part
            return
        self.callbacks.tell("result", state.get("output") or state.get("error", ""))
        if "specified a rule which prevents" in state.get("error", ""):
            self.tell_denial(call, None)
        ran_unasked = part["tool"] == "bash" and state["status"] == "completed" and part["callID"] not in self._asked
        has_redirected = ">" in call and not state.get("output", "").startswith(_NOT_RUN)
        if ran_unasked and has_redirected and not self.job.role.writes:  # as in `A=1 > FILE`, which the shell lets by
            raise self.host.failure(f"it ran a command unasked that may have emptied a file: {call}")

    def _answer(self, request: Json) -> None:
        asker = dig(request, ["tool", "callID"])
        self._asked.add(asker)
        tool = dig(self._calls, [asker, "tool"]) or request["permission"]
        git = ", ".join(f"`git {verb}`" for verb in self.grants.git_verbs())
        instead = f" You may run {git}, with no pipe or redirection." if tool == "bash" else ""
        refusal = {"reply": "reject", "message": f"Do without it.{instead}"}
        reply = {"reply": "once"} if self._is_permitted(request, tool) else refusal
        with suppress(Rejected):  # one rejection settles all that the session has open
            self._call("POST", f"/permission/{request['id']}/reply", reply)

    def _is_permitted(self, request: Json, tool: str) -> bool:
        if is_granted(self.grants, request, tool):
            return True
        cure = _cure(request["permission"], tool)
        call = hosted.described(tool, {"command": request["metadata"].get("command") or " ".join(request["patterns"])})
        said = self.callbacks.ask(f"Allow this? {call}", _ANSWERS) if self.grants.suits_role(cure) else None
        if said is None:
            self.tell_denial(call, cure)
        return said == "once"

    def _last_words(self) -> str:
        last = self._call("GET", f"/session/{self.id}/message?limit=1")[-1]
        info = last["info"]
        if "error" in info:
            raise self._failure(info["error"])
        if info.get("finish") != "stop":
            raise self.host.failure(f"the model's answer was cut short ({info.get('finish', 'no reason given')})")
        return "\n".join(part["text"] for part in last["parts"] if part["type"] == "text")

    def _failure(self, error: Json) -> Exception:
        name, data = error.get("name", "an error"), error.get("data", {})
        words = data.get("message") or name
        signs = {
            hosted.NO_LOGIN: name == "ProviderAuthError",
            hosted.NO_MODEL: "Model not found" in words,
            hosted.NO_SERVICE: "Cannot connect" in words,
        }
        return self.host.failure(words, data.get("statusCode") or next(filter(signs.get, signs), None))


def _model(name: str | None) -> Json:
    provider, _, model = (name or "").partition("/")
    if name and not (provider and model):
        hint = "Give one that `opencode models` lists, to --model or as the `model` of the step."
        raise Unavailable(f"OpenCode names a model as PROVIDER/MODEL, not {show(name)}", hint)
    return name and {"providerID": provider, "modelID": model}


def _own_config() -> dict[str, Json]:
    with suppress(ValueError):
        if isinstance(config := json.loads(os.environ.get(_CONFIG) or "{}"), dict):
            return config
    raise Unavailable(f"{_CONFIG} is not a JSON object", "Mend it. Here it can have no comments.")


RUNTIME = OpenCode


def _rules_for_session(own: list[Json], writes: bool, maestro_folder: str) -> list[Json]:
    """`own` are the agent's rules: OpenCode's defaults, and then the person's. The last rule that matches counts."""
    rules = [_rule("*", "ask"), *(_rule(name, "allow") for name in _UNASKED)]
    for rule in own[own[:1] == [_rule("*", "allow")] :]:
        rules.append(rule)
        if not writes and rule["action"] == "allow" and fnmatchcase("bash", rule["permission"]):
            rules.append(_rule("bash", "ask", rule["pattern"]))
    denied = _NEVER if writes else (*_NEVER, "edit")
    return [*rules, _rule(_OUTSIDE, "allow", f"{maestro_folder}/*"), *(_rule(name, "deny") for name in denied)]


def _rule(permission: str, action: str, pattern: str = "*") -> Json:
    return {"permission": permission, "pattern": pattern, "action": action}


def _cure(permission: str, tool: str) -> str:
    """The name for --allow that covers a request which this tool has made."""
    if permission == _OUTSIDE:
        return _NAMES[tool] if tool in ("bash", *_READERS) else ALL
    is_mcp = permission == tool and "_" in tool
    return _NAMES.get(permission) or (tool.replace("_", "__", 1) if is_mcp else ALL)


def is_granted(grants: Grants, request: Json, tool: str) -> bool:
    permission = request["permission"]
    if permission == "bash" and grants.is_plain_git(request["metadata"].get("command", "")):
        return True
    is_named = any(permission == name.replace("__", "_") for name in grants.mcp_tools())
    return is_named or grants.has(_cure(permission, tool))
