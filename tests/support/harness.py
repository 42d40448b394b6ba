"""Drive maestroctl as its users do, in a scratch project."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from maestroctl.frontends.cli.main import main

CHECKOUT = Path(__file__).resolve().parents[2]
MAESTROCTL = [sys.executable, str(CHECKOUT / "maestroctl")]


def shipped(pattern):
    """The files that match in the checkout, and in each of its packs."""
    return sorted([*CHECKOUT.glob(pattern), *CHECKOUT.glob(f"packs/*/{pattern}")])


class Outcome(NamedTuple):
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Repo:
    """The run is always called `s`, and its workflow `w.yaml`.

    With another `program`, such as an installed one, each call is a real process of that.
    """

    program = MAESTROCTL

    def __init__(self, root):
        self.root = Path(root)
        self.ledger = self.root / ".maestro/runs/s/state.yaml"
        (self.root / ".maestro/workflows").mkdir(parents=True)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())

    def git(self, *args, check=True):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *who, *args], cwd=self.root, check=check, capture_output=True, text=True).stdout

    def raw(self, *args, stdin="", cwd=".", **env):
        """One call in this process, with its own stdin, stdout, stderr, folder and environment."""
        if self.program != MAESTROCTL:
            return self.process(*map(str, args), stdin=stdin, cwd=cwd, **env)
        with ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
            streams[0].write(stdin if isinstance(stdin, bytes) else stdin.encode())
            streams[0].seek(0)
            for number, stream in enumerate(streams):
                saved = os.dup(number)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, number)
                os.dup2(stream.fileno(), number)
            stack.callback(os.chdir, os.getcwd())
            os.chdir(self.root / cwd)
            stack.enter_context(mock.patch.dict(os.environ, MAESTRO_DEBUG="1", **env))
            code = main([str(arg) for arg in args])
            return Outcome(code, *(os.pread(s.fileno(), 2**28, 0).decode() for s in streams[1:]))

    def spawn(self, *args, cwd=".", **env):
        """One call as a real process, left running."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*self.program, *args], cwd=self.root / cwd, env={**os.environ, **env}, **pipes)

    def process(self, *args, stdin="", **options):
        """One call as a real process."""
        with self.spawn(*args, **options) as child:
            stdout, stderr = child.communicate(stdin.encode(), timeout=120)
        return Outcome(child.returncode, stdout.decode(), stderr.decode())

    def shell(self, command, stdin=""):
        """A command that the engine has printed, run by a real shell."""
        done = subprocess.run(command, shell=True, cwd=self.root, input=stdin, capture_output=True, encoding="utf-8")
        return Outcome(done.returncode, done.stdout, done.stderr)

    def path_with_the_command(self):
        """A PATH on which `maestroctl` is this checkout, as if pip had installed it."""
        start = f"import sys; sys.path[0] = {str(CHECKOUT)!r}\nfrom maestroctl.__main__ import run\nrun()\n"
        self.write("../bin/maestroctl", f"#!{sys.executable}\n{start}")
        (self.root.parent / "bin/maestroctl").chmod(0o755)
        return f"{self.root.parent / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def call(self, *args, code=0, **options):
        outcome = self.raw(*args, **options)
        assert outcome.code == code, outcome
        return outcome.json

    def verb(self, name, *args, **options):
        return self.call(name, "--slug", "s", *args, **options)

    def start(self, workflow, *args, **options):
        self.write("w.yaml", workflow)
        return self.verb("init", "--workflow", "w.yaml", *args, **options)

    def complete(self, step, *args, code=0, **outputs):
        return self.verb("complete", "--step", step, "--outputs", json.dumps(outputs), *args, code=code)

    def fail(self, step, reason="boom", *args, **options):
        return self.verb("fail", "--step", step, "--reason", reason, *args, **options)

    def choose(self, step, option, text=None, *args, **options):
        typed = [] if text is None else ["--input", text]
        return self.verb("gate-record", "--step", step, "--option", option, *typed, *args, **options)

    def answer(self, action, text="", *args, **options):
        """Send an action's own `reply`, with this on its stdin."""
        words = shlex.split(action["reply"])
        return self.call(*words[len(self.program) :], *args, stdin=text, **options)

    def status(self):
        return self.verb("status", "--json")


def clone_of(repo, folder, *flags):
    clone = Repo(folder)
    shutil.rmtree(folder)
    repo.git("clone", *flags, repo.root.as_uri(), folder)
    return clone


def at(action, step, kind=None):
    """Assert that the action is for this step, and return it."""
    assert action.get("step") == step and kind in (None, action["action"]), action
    return action


def workers(action):
    """The steps that an action dispatches, in its order."""
    served = action.get("agents") or ([action] if action["action"] == "run_agent" else [])
    return [agent["step"] for agent in served]
