"""Each real host: how it is pointed at the scripted model and started, and how a model uses its tools.

A tool's use is a generator. It yields each call, is sent the text that came back, and returns the result.
"""

import html
import json
import os
import re
import subprocess
from pathlib import Path

from model_server import Call

KEY = "a-dummy-key"
PATIENCE_MS = 600_000


class Program:
    roles = ("implementer", "general")  # one of ours, and the one for steps that name none
    refusal = "is for a person"

    def __init__(self, url):
        self.env = {**os.environ, "PWD": os.getcwd(), **self.settings(url)}
        self.conversation = None

    def turn(self, text="", skill=None):
        """Say something, or invoke a skill with it. This goes on with the conversation, if there is one."""
        argv, stdin = self.command(text, skill)
        done = subprocess.run(argv, env=self.env, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout[-3000:], done.stderr[-3000:])
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        self.conversation = next(event[self.conversation_key] for event in events if self.conversation_key in event)

    def resuming(self, word):
        return [word, self.conversation] if self.conversation else []


class ClaudeCode(Program):
    conversation_key = "session_id"

    def settings(self, url):
        quiet = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        access = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "MCP_TIMEOUT": str(PATIENCE_MS)}
        return {**access, **dict.fromkeys(quiet, "1")}

    def command(self, text, skill):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools=Bash,mcp__maestro"]
        argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", *allowed, *self.resuming("--resume")]
        return argv, f"/{skill} {text}" if skill else text

    def shell(self, command):
        return (yield Call("Bash", {"command": command, "timeout": PATIENCE_MS}))

    def overwrite(self, path):
        yield Call("Read", {"file_path": os.path.abspath(path)})
        return (yield Call("Write", {"file_path": os.path.abspath(path), "content": "overwritten\n"}))

    def create(self, path):
        return (yield Call("Write", {"file_path": str(path), "content": "new\n"}))

    def mcp(self, tool, arguments):
        """It begins without a server that a busy machine is slow to start, and adds the tools later."""
        for _ in range(120):
            heard = yield Call(f"mcp__maestro__{tool}", arguments)
            if "No such tool" not in heard:
                break
            yield from self.shell("sleep 1")
        return heard

    def subagent(self, role, prompt, background=False):
        task = {"description": "One step", "subagent_type": role, "prompt": prompt, "run_in_background": background}
        heard = yield Call("Agent", task)
        while background and "<result>" not in heard:
            heard = yield "I am waiting for the worker."
        return html.unescape(heard.partition("<result>")[2]) if background else heard


class Codex(Program):
    conversation_key = "thread_id"
    # It adds to the project's entry. Left alone, Codex begins without a server that a busy machine is slow to start.
    PATIENT_WITH_MCP = "\n[mcp_servers.maestro]\nrequired = true\nstartup_timeout_sec = 300\n"

    def settings(self, url):
        config = Path.home() / ".codex/config.toml"
        config.parent.mkdir()
        config.write_text(
            f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            feedback.enabled = false
            features = {{plugins = false, apps = false}}
            # Or the sandbox makes a /tmp/.git during each command, which other tests take for their repository.
            sandbox_workspace_write.exclude_slash_tmp = true

            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"

            [projects.{json.dumps(os.getcwd())}]
            trust_level = "trusted"
        """
            + self.PATIENT_WITH_MCP * Path(".codex/config.toml").exists()
        )
        return {"SCRIPTED_KEY": KEY}

    def command(self, text, skill):
        trusted = "--dangerously-bypass-hook-trust"  # a person approves them once, under /hooks
        argv = ["codex", "exec", "--json", "-s", "workspace-write", trusted, *self.resuming("resume"), "-"]
        return argv, f"${skill} {text}" if skill else text

    def shell(self, command):
        heard = printed = yield Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        while running := re.search(r"^Process running with session ID (\d+)", heard, re.MULTILINE):
            heard = yield Call("write_stdin", {"session_id": int(running[1]), "yield_time_ms": 300_000})
            printed += "\n" + heard
        return printed

    def overwrite(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+overwritten\n*** End Patch"
        return self.shell(f"apply_patch <<'END'\n{patch}\nEND")

    create = overwrite

    def mcp(self, tool, arguments):
        return (yield Call(tool.replace("-", "_"), arguments, "mcp__maestro"))

    def subagent(self, role, prompt):
        started = yield Call("spawn_agent", {"agent_type": role, "message": prompt}, "multi_agent_v1")
        agent = first_object(started)["agent_id"]
        ended = yield Call("wait_agent", {"targets": [agent], "timeout_ms": PATIENCE_MS}, "multi_agent_v1")
        yield Call("close_agent", {"target": agent}, "multi_agent_v1")
        return first_object(ended)["status"][agent]["completed"]


class OpenCode(Program):
    conversation_key = "sessionID"
    refusal = "a rule which prevents you|unavailable tool"

    def settings(self, url):
        dear = {"cost": {"input": 2, "output": 10}, "variants": {"high": {"reasoningEffort": "high"}}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"scripted": {}, "dear": dear},
        }
        config = {"model": "local/scripted", "enabled_providers": ["local"], "provider": {"local": provider}}
        config["experimental"] = {"mcp_timeout": PATIENCE_MS}
        quiet = (
            f"OPENCODE_DISABLE_{name}" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        )
        return {"OPENCODE_CONFIG_CONTENT": json.dumps({**config, "share": "disabled"}), **dict.fromkeys(quiet, "1")}

    def command(self, text, skill):
        argv = ["opencode", "run", "--format", "json", *self.resuming("--session")]
        return ([*argv, "--command", skill, *text.split()], "") if skill else (argv, text)

    def shell(self, command):
        return (yield Call("bash", {"command": command, "description": "Run it", "timeout": PATIENCE_MS}))

    def create(self, path):
        return (yield Call("write", {"filePath": str(path), "content": "new\n"}))

    def mcp(self, tool, arguments):
        return (yield Call(f"maestro_{tool}", arguments))

    def subagent(self, role, prompt):
        return (yield Call("task", {"description": "One step", "subagent_type": role, "prompt": prompt}))


PROGRAMS = {"claude-code": ClaudeCode, "codex": Codex, "opencode": OpenCode}


def first_object(text, having=""):
    """The first JSON object in a text, or the first that has this key."""
    for brace in re.finditer(r'\{\s*"', text):
        try:
            found = json.JSONDecoder().raw_decode(text, brace.start())[0]
        except ValueError:
            continue
        if not having or having in found:
            return found
    raise AssertionError(f"no JSON object with {having or 'any key'} in: {text}")
