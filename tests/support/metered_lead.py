"""A scripted lead that does as the `maestro` skill says, and counts what that costs.

It reads each call's stdout: progress on stderr depends on the machine's speed. It types each command, with the answer
in it, and each worker's role and prompt. Paths are counted as if the engine were ENGINE and the project at ROOT.
"""

import json
import shlex
from collections import Counter

from harness import MAESTROCTL

ROOT = "/home/somebody/code/project"
ENGINE = "python3 .maestro/engine/maestroctl.py"
QUESTIONS = ("ask_gate", "ask_input", "ask_interview", "ask_interview_batch")


class MeteredLead:
    """Counts what it reads and types. `work` gets each worker's whole action, which a real one has in its prompt."""

    def __init__(self, repo, work):
        self.repo, self.work = repo, work
        self.actions = []
        self.read = self.typed = self.workers = 0

    def size(self, text):
        return len(text.replace(shlex.join(MAESTROCTL), ENGINE).replace(str(self.repo.root), ROOT).encode())

    def run(self, command):
        done = self.repo.raw(*shlex.split(command)[len(MAESTROCTL) :])
        assert done.code == 0, done
        self.typed += self.size(command)
        self.read += self.size(done.stdout)
        self.actions.append(done.json)
        return done.json

    def drive(self, words):
        action = self.run(f"{shlex.join(MAESTROCTL)} begin {shlex.quote(words)} --exec --terse")
        self.slug = action["slug"]
        while "reply" in action:
            action = self.run(action["reply"][:-1] + shlex.quote(self.answer(action)))
        assert action["action"] == "done", action
        return self

    def answer(self, action):
        if action["action"] == "ask_gate":
            return "approve"
        if action["action"] == "ask_interview_batch":
            return json.dumps({question["section"]: {"accept": True} for question in action["questions"]})
        whole = self.repo.call("next", "--slug", self.slug, "--peek")
        by_step = {worker["step"]: worker for worker in whole.get("agents", [whole])}
        results = []
        for worker in action.get("agents", [action]):
            self.workers += 1
            self.typed += self.size(worker["agent_type"] + worker["prompt"])
            outputs = self.work(by_step[worker["step"]])
            results.append({"step": worker["step"], "claim": worker["claim"], "outputs": outputs})
        return json.dumps(results if "agents" in action else outputs)

    def figures(self):
        kinds = Counter(action["action"] for action in self.actions)
        return {
            "Engine calls": len(self.actions),
            "Agent steps": self.workers,
            "Times that the person is asked": sum(kinds[kind] for kind in QUESTIONS),
            "Bytes read": self.read,
            "Bytes typed": self.typed,
        }


def install(repo):
    assert repo.raw("install", "claude-code").code == 0
    repo.git("add", "--all")
    repo.git("commit", "--message", "Install Maestro")
