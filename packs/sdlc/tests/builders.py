"""Scripted workers for `impl` to `retrospect`. They know only their prompts, and really edit and commit.

The code that they write is shell, so that its commands are quick: each test case gets `src/tc-01.sh` and a test of it.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from sdlc.reading import cases_in

COMMANDS = {
    "build": 'for file in src/*.sh; do sh -n "$file" || exit; done',
    "test": (  # which prints TAP, and names each test by its first line
        'set -- tests/*.sh; echo "1..$#"; for file; do read -r _ name <"$file"; n=$((n + 1)); '
        'sh "$file" || { echo "not ok $n - $name"; echo "FAILED $file"; exit 1; }; echo "ok $n - $name"; done'
    ),
}
SEED = {"src/old.sh": "echo old\n", "tests/old.sh": '# is old\ntest "$(sh src/old.sh)" = old\n'}


def isolate_git(monkeypatch):
    """An identity, and none of this machine's settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def commit(folder, files, message="Work"):
    write(folder, files)
    git(folder, "add", "--", *files)
    git(folder, "commit", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def seed(folder):
    """A repository on which COMMANDS pass."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    return commit(folder, SEED, "Begin")


class Job:
    """One served agent step."""

    def __init__(self, root, action):
        self.root = root
        self.step = action["step"]
        self.kind = self.step.rpartition("/")[2]
        self.agent = action["agent_type"]
        file = action.get("prompt_file")
        self.prompt = (root / file).read_text(encoding="utf-8") if file else action["prompt"]
        self.folder = root / action.get("cwd", ".")
        self.artifacts = [root / path for path in action.get("artifacts", ())]

    def input(self, name):
        return re.search(rf"^- {re.escape(name)}: (.*)", self.prompt, re.MULTILINE)[1]

    @property
    def repo(self):
        return Path(self.input("LLD")).stem

    def cases(self):
        return cases_in((self.root / self.input("test cases")).read_text(encoding="utf-8-sig"))

    def leave(self, value):
        write(self.artifacts[0].parent, {self.artifacts[0].name: json.dumps(value)})


def files_of(case, says="right"):
    name = case.lower()
    return {
        f"src/{name}.sh": f"echo {says}\n",
        f"tests/{name}.sh": f'# shows {case}\ntest "$(sh src/{name}.sh)" = right\n',
    }


class Builders:
    """A method for each kind of step, named by its node. Subclass it for workers that err."""

    def __init__(self):
        self.jobs = []

    def __call__(self, job):
        self.jobs.append(job)
        return getattr(self, job.kind)(job) or {}

    def did(self, kind):
        return [job for job in self.jobs if job.kind == kind]

    def plan(self, job):
        """A task for each test case. The last depends on the others."""
        cases = [case.id for case in job.cases() if job.repo in (case.repositories or [job.repo])]
        tasks = [{"id": c.lower(), "what": f"Build {c}.", "files": list(files_of(c)), "cases": [c]} for c in cases]
        tasks[-1]["depends_on"] = [task["id"] for task in tasks[:-1]]
        job.leave({"tasks": tasks})
        return {"summary": "A task for each case."}

    def code(self, job):
        for case in json.loads(job.input("your test cases")):
            commit(job.folder, files_of(case), f"Build {case}")

    def fix(self, job):
        """Mends the test that the feedback names."""
        name = re.search(r"^FAILED tests/(\S+)", job.prompt, re.MULTILINE)[1]
        commit(job.folder, {f"src/{name}": "echo right\n"}, f"Mend {name}")

    def review(self, job):
        return {"blocking": False, "findings": ""}

    def revise(self, job):
        commit(job.folder, {"NOTES.md": f"{len(self.jobs)}: {job.input('findings')}\n"}, "Settle the findings")
        return {"answer": "Done as asked."}

    def change(self, job):
        commit(job.folder, {"CHANGES.md": f"Change {len(self.jobs)}\n"}, "Change it as asked")
        return {"summary": "Changed."}

    def write(self, job):
        """Of the amendments."""
        job.artifacts[0].write_text("The request changes no criterion.\n")

    def evidence(self, job):
        worktrees = dict(re.findall(r"^- (\S+): (\.maestro/local/\S+), where", job.prompt, re.MULTILINE))
        return [
            {"id": case.id, "status": "tested", "repo": repo, "file": file, "test": f"shows {case.id}"}
            for case in job.cases()
            for repo, folder in worktrees.items()
            if (job.root / folder / (file := f"tests/{case.id.lower()}.sh")).exists()
        ]

    def assess(self, job):
        job.leave({"summary": "Read each test.", "cases": self.evidence(job)})
        return {"summary": "It passes."}

    def draw(self, job):
        job.leave({"lessons": [{"domain": "review", "key": "quote", "text": "Quote each variable."}]})

    def extend(self, job):
        copy = job.root / re.search(r"Edit (\S+),", job.prompt)[1]
        status = re.search(r"`status=(\w+)`", job.prompt)[1]
        node = f'totals [type=component level=architecture status={status} description="Adds up a cart"]'
        copy.write_text(f"{copy.read_text().rpartition('}')[0]}{node}\n}}\n")

    def refresh(self, job):
        job.artifacts[0].write_text(job.artifacts[0].read_text() + "- src/tc-01.sh: totals\n")


def drive(repo, action, workers):
    """Play the lead until a person is needed, or the run is over. Returns that action."""
    due = []
    while True:
        due += action.get("agents") or ([action] if action["action"] == "run_agent" else [])
        if not due:
            return action
        agent = due.pop(0)
        action = repo.answer(agent, json.dumps(workers(Job(repo.root, agent))))
