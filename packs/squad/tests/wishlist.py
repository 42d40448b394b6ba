"""A project with a squad, whose agents follow a script."""

import json
import shlex
import sys
from pathlib import Path

import understudy

from harness import MAESTROCTL, Repo

FILE = """\
name: shop
tools: [opencode]
agents:
  architect: {role: architect, phase: discovery}
  researcher: {role: researcher, phase: discovery}
  backend: {role: backend-engineer, phase: build}
  frontend: {role: frontend-engineer, phase: build}
  qa: {role: qa-engineer, phase: quality}
workflow:
  discovery: {parallel: true}
  synthesis: {approval: true}
  build:
    parallel: true
    tasks:
      - {agent: backend, depends_on: []}
      - {agent: frontend, depends_on: [backend]}
  quality_gate:
    commands:
      - cat api.txt; grep -q good api.txt
      - grep -q good page.txt
    on_failure: fix_and_retry
    max_retries: 3
"""
UNASKED = FILE.replace("approval: true", "approval: false")
API = {"id": "api", "owner": "backend", "what": "Serve the list.", "files": ["api.txt"], "depends_on": []}
PAGE = {"id": "page", "owner": "frontend", "what": "Show the list.", "files": ["page.txt"], "depends_on": ["api"]}
BUILD_API, BUILD_PAGE = "build[api]/implement", "build[page]/implement"
QA, REVIEW = "testing[qa]/judge", "quality[code-reviewer]/judge"
MEND_API, MEND_PAGE = "fix[backend]/mend", "fix[frontend]/mend"


def plan(*milestones):
    return {"approach": "A list for each user.", "milestones": list(milestones)}


def fixes(blocker="", **failures):
    given = [{"owner": owner, "failures": ids, "instructions": f"Over to {owner}."} for owner, ids in failures.items()]
    return {"fixes": given, "blocker": blocker}


def writes(name, text):
    return {"write": {name: text}, "files": [name]}


GOOD = {"plan": [plan(PAGE, API)], BUILD_API: [writes("api.txt", "good")], BUILD_PAGE: [writes("page.txt", "good")]}
BAD_API = {BUILD_API: [writes("api.txt", "total is wrong")], "triage": [fixes(backend=["F1"])]}


class Shop(Repo):
    def __init__(self, folder, text=FILE, parts=()):
        super().__init__(folder.resolve() / "shop")
        self.stage = folder
        self.understudy = shlex.join([sys.executable, "-S", understudy.__file__, str(folder)])
        self.write("maestro.yaml", text)
        self.git("init")
        self.git("add", ".")
        self.git("commit", "--message", "Start")
        (folder / "parts.json").write_text(json.dumps({**GOOD, **dict(parts)}))

    def run(self, *args, code):
        """Headless. Returns the last event."""
        self.last = self.process("squad", "run", *args, "--command", self.understudy, "--json")
        assert self.last.code == code, self.last
        return json.loads(self.last.stdout.splitlines()[-1])

    def begin(self, objective="Add a wishlist"):
        return self.call("squad", "start", objective, "--slug", "s")

    def lead(self, action=None):
        """With plain verbs, up to a gate or the end. The helpers run in this process, which is quicker."""
        action = action or self.begin()
        while action["action"] in ("run_agent", "run_agents", "run_script"):
            if action["action"] != "run_script":
                for worker in action.get("agents", [action]):
                    action = self.answer(worker, self._reply_to(worker))
            elif action["argv"][:2] == MAESTROCTL:
                done = self.raw(*action["argv"][2:])
                self.complaint = done.stderr
                action = self.answer(action, done.stdout, "--exit-code", done.code)
            else:
                done = self.shell(action["env"]["SQUAD_COMMAND"])
                action = self.answer(action, "", "--exit-code", done.code)
        return action

    def _reply_to(self, worker):
        prompt = (self.root / worker["prompt_file"]).read_text("utf-8") if "prompt_file" in worker else worker["prompt"]
        return understudy.play(self.stage, self.root, worker["step"], prompt=prompt, role=worker["agent_type"])

    def calls(self, step=None):
        return [call for call in understudy.calls_in(self.stage) if step in (None, call["step"])]

    def steps(self):
        return [call["step"] for call in self.calls()]

    def standing(self, *args):
        return self.call("squad", "status", "--json", *args)

    def report(self, name):
        [path] = [path for path in self.standing()["reports"] if Path(path).name == f"{name}-report.md"]
        return (self.root / path).read_text("utf-8")
