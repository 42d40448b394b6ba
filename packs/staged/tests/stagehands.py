"""A real repository, a plan for it, and scripted workers who carry that out."""

import copy
import json
import re
from pathlib import Path

PACK = Path(__file__).resolve().parents[1]
SPEC = "# Greetings\n\n## Acceptance criteria\n\n- AC-01: hello.txt greets.\n- **AC-02**: bye.txt takes leave.\n"
FOLDER = ".maestro/local/runs/s"


def task(id_, file, criterion="AC-01", **more):
    return {
        "id": id_,
        "title": f"Add {file}",
        "objective": f"{file} says the right thing.",
        "depends_on": [],
        "acceptance_criteria": [criterion],
        "target_files": [file],
        "implementation_steps": ["Write it."],
        "design_decisions": ["Plain text."],
        "verification_plan": [f"grep -q right {file}"],
        "review_focus": ["Its words."],
        "expected_evidence": ["The grep passes."],
        "open_questions": [],
        **more,
    }


def run(id_, criteria, *tasks):
    return {
        "run_id": id_,
        "title": "Some words",
        "goal": "They are there.",
        "acceptance_criteria": criteria,
        "architectural_invariants": [],
        "non_goals": [],
        "integration_verification_plan": [f"test -f {tasks[0]['target_files'][0]}"],
        "main_gate_questions": ["Does the plan hold?"],
        "tasks": list(tasks),
    }


def plan(*runs):
    return {"schema_version": 2, "runs": copy.deepcopy(list(runs))}


def one_task(**more):
    return plan(run("R001", ["AC-01", "AC-02"], task("T001", "hello.txt", **more)))


def finding(id_="F1", severity="major", **more):
    words = dict.fromkeys(("location", "summary", "evidence", "required_change"), f"About {id_}")
    return {"id": id_, "severity": severity, "category": "correctness", **words, **more}


def blocks(*findings, **more):
    return {"verdict": "CHANGES_REQUESTED", "findings": list(findings), **more}


def read(repo, name):
    return (repo.root / name).read_text()


class Stage:
    """`script` maps the end of a step's path to a list, used in turn: fields that are laid over the usual reply, or a
    function that acts in the usual worker's place and may return such fields."""

    def __init__(self, repo, first_plan=None):
        self.repo, self.planned = repo, first_plan or one_task()
        self.script, self.served = {}, []
        repo.git("init", "--initial-branch=main")
        for key, value in (("user.name", "test"), ("user.email", "test@example.invalid"), ("commit.gpgsign", "false")):
            repo.git("config", key, value)
        repo.write("README", "Mine\n")
        repo.git("add", ".")
        repo.git("commit", "--message", "First")

    def start(self):
        return self.go(self.repo.verb("init", "--workflow", "staged", "--input", "goal=Greet", "--exec"))

    def to_the_work(self, until=None):
        return self.choose(self.choose(self.choose(self.start(), "approve"), "approve"), "go", until=until)

    def choose(self, gate, option, text=None, until=None):
        return self.go(self.repo.answer(gate, option, *(["--input", text] if text else [])), until)

    def go(self, action, until=None):
        """Up to a gate, the end, or the step `until`."""
        while action["action"] in ("run_agent", "run_lead") and action["step"] != until:
            action = self.do(action)
        return action

    def do(self, action, accept=(), **fields):
        """`accept` are files whose changes a person takes as their own."""
        self.served.append(action)
        step, prompt = action["step"], self.prompt(action)
        turns = self.script.get(step)
        turn = turns.pop(0) if turns else {}
        usual = getattr(self, step.rpartition("/")[2])
        reply = {"summary": "As planned.", **usual(prompt, not callable(turn))}
        reply.update((turn() or {}) if callable(turn) else turn)
        return self.repo.answer(action, json.dumps({**reply, **fields}), *(f"--accept={file}" for file in accept))

    def prompt(self, action):
        pointer = re.fullmatch(r"Read (.+) and do what it says\.", action["prompt"])
        return (self.repo.root / pointer[1]).read_text() if pointer else action["prompt"]

    def prompts(self, step):
        return [self.prompt(action) for action in self.served if action["step"] == step]

    def commits(self):
        return self.repo.git("log", "--format=%s").splitlines()[-2::-1]

    def _write(self, name, text):
        file = self.repo.root / FOLDER / name
        unchanged = file.exists() and file.read_text() == text
        file.write_text(text)
        return {"unchanged": unchanged}

    def brainstorm(self, prompt, acts):
        return self._write("brainstorm.md", "Only in the conversation.\n")

    def spec(self, prompt, acts):
        return self._write("spec.md", SPEC)

    def plan(self, prompt, acts):
        return self._write("plan.json", json.dumps(self.planned))

    def prepare(self, prompt, acts):
        items = re.search(r"erification plan:\n((?:\d+\. .*\n)+)", prompt)[1]
        return {"status": "READY", "commands": re.findall(r"^\d+\. (.*)", items, re.MULTILINE)}

    def implement(self, prompt, acts):
        file = self.repo.root / re.search(r"Target files:\n1\. (.*)", prompt)[1]
        if acts:
            file.parent.mkdir(exist_ok=True)
            file.write_text((file.read_text() if file.exists() else "") + "right\n")
        return {"status": "DONE"}

    def review(self, prompt, acts):
        frozen = re.findall(r"^- (F\d+) \(", prompt, re.MULTILINE) if "round 2" in prompt else []
        tree = re.search(r"^Tree: (\w+)", prompt, re.MULTILINE)[1]
        return {"tree": tree, "verdict": "PASS", "findings": [], "answers": dict.fromkeys(frozen, "resolved")}

    def rule(self, prompt, acts):
        ids = re.findall(r"^- (F\d+) \(", prompt, re.MULTILINE)
        return {"rulings": {id_: {"ruling": "ACCEPT", "reason": "It is so."} for id_ in ids}}

    def gap(self, prompt, acts):
        return {"decision": "ASK", "reason": "Which?"}

    def gate(self, prompt, acts):
        return {"decision": "CONTINUE", "reason": "All is well.", "answers": ["Yes."]}

    def check(self, prompt, acts):
        return {"criteria": {id_: {"met": True, "evidence": "It is there."} for id_ in ("AC-01", "AC-02")}, "risks": []}
