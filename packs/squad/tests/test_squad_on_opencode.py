"""The squad through the real OpenCode. The scripted model knows only what its prompts and its tools tell it."""

import json
import re

from headless_stage import Stage, in_the_jail, other_processes
from model_server import Call

from harness import Repo

TEAM = """
    name: shop
    tools: [opencode]
    agents: [architect, backend-engineer, frontend-engineer]
    workflow:
      build:
        tasks:
          - {agent: backend-engineer, depends_on: []}
          - {agent: frontend-engineer, depends_on: [backend-engineer]}
      quality_gate:
        commands: [python3 -B check_api.py, python3 -B check_page.py]
"""
FILES = {"backend-engineer": "api.py", "frontend-engineer": "page.py"}
CODE = {"api.py": "def total(prices):\n    return prices[0]\n", "page.py": "TITLE = 'Total'\n"}


class Team:
    def __init__(self, root):
        self.root = root
        self.met = []  # each conversation's role and first request

    def __call__(self, stage, request):
        prompt = request.news[-1]
        role = re.search("You are the `(.+?)` agent", prompt)[1]
        self.met.append((role, request))
        fields = re.findall(r"^- `(\w+)` \(", prompt.partition("## Your reply")[2], re.MULTILINE)
        yield json.dumps((yield from getattr(self, f"give_{fields[0]}")(role, prompt)))

    def read(self, path):
        return (yield Call("read", {"filePath": str(self.root / path)}))

    def read_input(self, name, prompt):
        return self.read(re.search(f"^- {name}: (.*)", prompt, re.MULTILINE)[1])

    def give_findings(self, role, prompt):
        return {"findings": f"It must pass this:\n{(yield from self.read('check_api.py'))}"}

    def give_approach(self, role, prompt):
        assert "from api import total" in (yield from self.read_input("the discovery report", prompt))
        tasks = json.loads(re.search("^- the usual tasks: (.*)", prompt, re.MULTILINE)[1])
        milestones = [{**task, "what": "Write it.", "files": [FILES[task["owner"]]]} for task in tasks]
        return {"approach": "As usual.", "milestones": milestones}

    def give_summary(self, role, prompt):
        file = FILES[role]
        if "AssertionError: the total is 1" in prompt:
            yield from self.read(file)
            yield Call(
                "edit", {"filePath": str(self.root / file), "oldString": "prices[0]", "newString": "sum(prices)"}
            )
        else:
            yield Call("write", {"filePath": str(self.root / file), "content": CODE[file]})
        return {"summary": f"Wrote {file}.", "files": [file]}

    def give_report(self, role, prompt):
        assert "page.py" in (yield Call("bash", {"command": "git status --short", "description": "See the work"}))
        return {"report": "All is well.", "defects": []}

    def give_fixes(self, role, prompt):
        [(failure, module)] = re.findall(r"\*\*(F\d)\.\*\* `python3 -B check_(\w+)\.py` failed", prompt)
        report = yield from self.read_input("who changed what", prompt)
        owner = re.findall(r", by ([\w-]+)", report.partition(f"`{module}.py`")[0])[-1]
        return {"fixes": [{"failures": [failure], "owner": owner, "instructions": "Add them all."}], "blocker": ""}


@in_the_jail
def test_a_failed_check_goes_back_to_the_right_builder(tmp_path, monkeypatch):
    shop = Repo(tmp_path.resolve() / "shop")
    shop.write("maestro.yaml", TEAM)
    shop.write("check_api.py", "from api import total\nassert total([1, 2]) == 3, f'the total is {total([1, 2])}'\n")
    shop.write("check_page.py", "from page import TITLE\n")
    shop.git("init")
    shop.call("squad", "init", "--json")
    shop.git("add", ".")
    shop.git("commit", "--message", "Open the shop")
    team = Team(shop.root)
    stage = Stage("opencode", shop, monkeypatch, team)

    outcome = stage.finish(shop.spawn("squad", "run", "Show the total", "--mode=auto", "--json", **stage.env))
    assert outcome.code == 0 and outcome.events[-1]["outputs"]["quality_gate"] == "passed in round 2", outcome
    assert outcome.of("driving")[0]["runtime"] == "opencode" and other_processes() == []
    assert [role for role, _ in team.met] == [
        *("architect", "squad-orchestrator", "backend-engineer", "frontend-engineer", "code-reviewer"),
        *("squad-orchestrator", "backend-engineer", "code-reviewer"),
    ]
    for role, request in team.met:
        text = (shop.root / f".opencode/agents/{role}.md").read_text(encoding="utf-8").split("---\n", 2)[2]
        assert text.strip() in "\n".join(request.texts)
        assert bool({"edit", "write"} & {*request.tools}) == (role in FILES)
    assert "Add them all." in team.met[-2][1].news[-1] and "sum(prices)" in (shop.root / "api.py").read_text()
    assert len(shop.call("squad", "status", "--json")["reports"]) == 4
