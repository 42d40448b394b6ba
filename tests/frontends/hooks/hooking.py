"""Call a hook as a host does: a new process, with an event on stdin."""

import json
import os
import subprocess
import sys

from harness import CHECKOUT


def start_hook(repo, name, prelude="", **env):
    program = f"import sys\n{prelude}\nfrom maestroctl.frontends.hooks.{name} import main\nmain(sys.argv[1])"
    env = {**os.environ, "PYTHONPATH": str(CHECKOUT), "MAESTRO_DEBUG": "1", **env}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-S", "-c", program, repo.root], cwd="/", env=env, **pipes)


def hook(repo, name, event, **options):
    """Its answer, or None. A hook is also silent when it crashes, so that is told apart here."""
    with start_hook(repo, name, **options) as child:
        stdout, stderr = child.communicate(event if isinstance(event, bytes) else json.dumps(event).encode(), 120)
    assert (child.returncode, stderr.decode()) == (0, "")
    return json.loads(stdout) if stdout else None


def stop(repo, conversation="one", env=(), **fields):
    """The reason for which Claude Code or Codex is kept going, or None."""
    event = {"session_id": conversation, "hook_event_name": "Stop", "stop_hook_active": False, **fields}
    answer = hook(repo, "stop", event, **dict(env))
    assert answer is None or (set(answer), answer["decision"]) == ({"decision", "reason"}, "block")
    return answer and answer["reason"]


def cursor_stop(conversation="one", status="completed"):
    return {"conversation_id": conversation, "hook_event_name": "stop", "status": status, "loop_count": 0}
