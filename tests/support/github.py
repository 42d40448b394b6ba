"""A stand-in for GitHub Actions: a bare remote, and a player for the jobs of a workflow file.

Each job gets a fresh folder, and its `run` steps go to a real bash. The three actions that our workflows use, the
expressions and `gh` are imitated from GitHub's manual, so this proves the steps, and not that GitHub reads them so.
"""

import os
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path
from typing import NamedTuple

from harness import Repo, clone_of
from maestroctl.syntax import yaml

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
_TOKEN = re.compile(r"'[^']*'|[=!]=|&&|\|\||!|\d+|[\w.-]+(?:\(\))?")
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "always()": "True", "cancelled()": "False"}


def evaluate(expression, context):
    def in_python(token):
        if token in _OPERATORS or not token[0].isalpha():
            return _OPERATORS.get(token, token)
        value = context
        for key in token.split("."):
            value = value.get(key, "") if value else ""
        return repr(value)

    return eval(" ".join(map(in_python, _TOKEN.findall(expression))))


def filled(text, context):
    return _EXPRESSION.sub(lambda found: str(evaluate(found[1], context)), str(text))


def is_wanted(part, context, has_failed):
    """An `if` that asks for no status also asks that nothing has failed."""
    condition = _EXPRESSION.sub(r"\1", part.get("if", "1"))
    return (not has_failed or "()" in condition) and evaluate(condition, context)


class Job(NamedTuple):
    result: str
    log: str = ""
    summary: str = ""
    outputs: dict = {}


class GitHub:
    def __init__(self, repo):
        """The repository's commits become the remote's, and it becomes a person's clone."""
        self.home, self.numbers = repo.root.parent / "github", count(1)
        self.remote = Repo(self.home / "remote.git")
        self.remote.git("init", "--bare", "--initial-branch=main")
        repo.git("remote", "add", "origin", self.remote.root.as_uri())
        repo.git("push", "--set-upstream", "origin", "HEAD:main")
        self.variables, self.secrets = {}, {}
        self.remote.write("../bin/gh", f'#!/bin/sh\necho "$*" >> "{self.home}/gh.log"\n')
        (self.home / "bin/gh").chmod(0o755)

    def branches(self):
        return self.remote.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def tip(self, branch):
        return self.remote.git("rev-parse", branch).strip()

    def clone(self, branch):
        return clone_of(self.remote, self.home / f"clone-{next(self.numbers)}", "--branch", branch)

    def start(self, file, event_name, event=(), **inputs):
        return WorkflowRun(self, file, event_name, event, inputs)

    def dispatched(self):
        """The file and the inputs of each `gh workflow run` since the last look."""
        log = self.home / "gh.log"
        calls = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        assert all(call[:2] == ["workflow", "run"] and set(call[3::2]) == {"--raw-field"} for call in calls), calls
        return [(call[2], dict(field.split("=") for field in call[4::2])) for call in calls]


class WorkflowRun:
    def __init__(self, github, file, event_name, event, inputs):
        self.github, self.jobs, self.id = github, {}, str(next(github.numbers))
        self.workflow = yaml.load(github.remote.git("show", f"main:.github/workflows/{file}"))
        assert event_name in self.workflow["on"]
        declared = self.workflow["on"][event_name]["inputs"] if inputs else {}
        inputs = {name: text == "true" if declared[name].get("type") else text for name, text in inputs.items()}
        event = {"repository": {"default_branch": "main"}, **dict(event)}
        facts = {"event_name": event_name, "event": event, "sha": github.tip("main"), "token": "the-jobs-token"}
        self.context = {"github": facts, "inputs": inputs, "vars": github.variables, "secrets": github.secrets}
        self.artifacts = github.home / f"artifacts-{self.id}"

    @property
    def results(self):
        return {name: job.result for name, job in self.jobs.items() if job.result != "skipped"}

    @property
    def log(self):
        return "".join(job.log for job in self.jobs.values())

    def play(self, *names):
        """These jobs, also if they have run before, or else all that are left."""
        for name in names or [name for name in self.workflow["jobs"] if name not in self.jobs]:
            job = self.workflow["jobs"][name]
            needs = job.get("needs", [])
            needs = {each: self.jobs[each]._asdict() for each in ([needs] if isinstance(needs, str) else needs)}
            context = {**self.context, "needs": needs}
            wanted = is_wanted(job, context, any(need["result"] != "success" for need in needs.values()))
            self.jobs[name] = Runner(self, job, context).play() if wanted else Job("skipped")
        return self

    def lose_the_runner_of(self, name):
        self.jobs[name] = Job("failure")
        return self


class Runner:
    def __init__(self, run, job, context):
        self.run, self.job, self.log = run, job, ""
        home = run.github.home / f"runner-{next(run.github.numbers)}"
        self.workspace, self.temp, self.summary, self.output = (home / n for n in ("work", "temp", "summary", "output"))
        self.workspace.mkdir(parents=True)
        self.temp.mkdir()
        self.summary.touch()
        self.context = {**context, "steps": {}, "runner": {"temp": str(self.temp)}}

    def play(self):
        has_failed = False
        for step in self.job["steps"]:
            if is_wanted(step, self.context, has_failed):
                self.output.write_text("")
                passed = self.shell(step) if "run" in step else self.action(step)
                outputs = dict(line.split("=", 1) for line in self.output.read_text().splitlines() if line)
                outcome = "success" if passed else "failure"
                self.context["steps"][step.get("id")] = {"outcome": outcome, "outputs": outputs}
                has_failed |= not passed and not step.get("continue-on-error")
        outputs = {name: filled(text, self.context) for name, text in self.job.get("outputs", {}).items()}
        return Job("failure" if has_failed else "success", self.log, self.summary.read_text(), outputs)

    def shell(self, step):
        levels, github = (self.run.workflow, self.job), self.run.github
        settings = {key: value for level in levels for key, value in level.get("defaults", {}).get("run", {}).items()}
        assert settings["shell"] == "bash" and "${{" not in step["run"]
        env = {
            name: filled(text, self.context) for part in (*levels, step) for name, text in part.get("env", {}).items()
        }
        env.update(PATH=f"{github.home}/bin:{os.environ['PATH']}", HOME=self.temp, RUNNER_TEMP=self.temp)
        env.update(
            GITHUB_OUTPUT=self.output, GITHUB_STEP_SUMMARY=self.summary, GITHUB_SHA=self.context["github"]["sha"]
        )
        env.update(GITHUB_SERVER_URL="https://github.example", GITHUB_REPOSITORY="a/b", GITHUB_RUN_ID=self.run.id)
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        folder = self.workspace / settings.get("working-directory", "")
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(argv, cwd=folder, env=env, encoding="utf-8", timeout=120, **streams)
        self.log += done.stdout
        return done.returncode == 0

    def action(self, step):
        given = {name: filled(value, self.context) for name, value in step["with"].items()}
        return getattr(self, re.fullmatch(r"actions/([a-z-]+)@v\d+", step["uses"])[1].replace("-", "_"))(given)

    def checkout(self, given):
        """Where no credential is kept, the remote is out of reach afterwards."""
        folder, depth, ref = self.workspace / given.get("path", ""), given.get("fetch-depth", "1"), given["ref"]
        is_branch = ref in self.run.github.branches()
        wanted = f"+refs/heads/{ref}:refs/remotes/origin/{ref}" if is_branch else ref
        commands = [
            ["init", "--quiet"],
            ["remote", "add", "origin", self.run.github.remote.root.as_uri()],
            ["fetch", "--quiet", "origin", *([] if depth == "0" else [f"--depth={depth}", wanted])],
            ["checkout", "--quiet", *(["-B", ref, f"origin/{ref}"] if is_branch else [ref])],
        ]
        if given.get("persist-credentials") == "False":
            commands.append(["remote", "set-url", "origin", str(self.temp / "out-of-reach")])
        folder.mkdir(exist_ok=True)
        for words in commands:
            subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
        return True

    def upload_artifact(self, given):
        folder = self.run.artifacts / given["name"]
        folder.mkdir(parents=True, exist_ok=given.get("overwrite") == "True")
        return shutil.copy(given["path"], folder)

    def download_artifact(self, given):
        folder = self.run.artifacts / given["name"]
        return folder.exists() and shutil.copytree(folder, Path(given["path"]))
