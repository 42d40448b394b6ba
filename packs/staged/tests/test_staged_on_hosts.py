"""The staged pack in the real Codex, and its doctor in Claude Code too, against a scripted model."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import stagehands

from harness import CHECKOUT, Repo

sys.path.append(str(CHECKOUT / "tests/e2e/hosts"))
from headless_stage import Stage, in_the_jail
from model_server import Call, Signed
from programs import PATIENCE_MS, first_object

M = "python3 .maestro/engine/maestroctl.py"
SKILLS = sorted(folder.name for folder in (stagehands.PACK / "skills").iterdir())
ROUTES = {
    "codex": {
        "coordinator": ("gpt-5.5", "low"),
        "implementer": ("gpt-5.6-luna", "medium"),
        "reviewer": ("gpt-6-sol", "high"),
    },
    "claude": {"coordinator": ("haiku", "low"), "implementer": ("sonnet", "medium"), "reviewer": ("opus", "high")},
}
SECRET = "Only the lead was told this."


def body(skill):
    return (stagehands.PACK / f"skills/{skill}/SKILL.md").read_text(encoding="utf-8").split("---\n", 2)[2].strip()


def told(request):
    return "\n".join(request.texts)


class Editor(Stage):
    """An installed project. The lead is a generator, as in `programs`; each subagent's answer is `self.answer`."""

    def __init__(self, runtime, tmp_path, monkeypatch):
        repo = Repo(tmp_path.resolve() / "my shop")
        self.hands = stagehands.Stage(repo)
        routes = {role: {"model": model, "effort": effort} for role, (model, effort) in ROUTES[runtime].items()}
        repo.write("maestro.config.yaml", json.dumps({"staged": {"routes": routes}}))
        repo.call("install", {"claude": "claude-code"}.get(runtime, runtime), "--pack=staged", "--json")
        repo.git("add", ".")
        repo.git("commit", "--message", "Install")
        super().__init__(runtime, repo, monkeypatch, None)
        self.server.answer = self._answer  # Codex lists no tools for most of its own models
        self.answer = lambda request: Signed("ok").by(request.model)

    def _answer(self, request):
        is_a_fork = any(text.startswith("This is probe_") for text in request.texts)
        if SECRET not in told(request) or is_a_fork:
            self.workers.append(request)
            return self.answer(request)
        self.requests.append(request)
        try:
            return self.lead.send("\n".join(request.news) if len(self.requests) > 1 else None)
        except StopIteration as end:
            self.result = end.value
        except Exception as fault:
            self.result = fault
        return "That is all."

    def converse(self, skill, lead, *flags):
        """One new conversation. Returns what the lead does."""
        self.lead, self.requests, self.workers = lead, [], []
        argv, stdin = self.program.command(SECRET, skill)
        argv[2:2] = flags
        subprocess.run(argv, env={**self.env, "PWD": os.getcwd()}, input=stdin.encode(), check=True, timeout=300)
        if isinstance(self.result, Exception):
            raise self.result
        assert not skill or body(skill) in told(self.requests[0])
        return self.result

    def command(self, words):
        """One that the invoked skill has."""
        assert f"`M {words}`" in told(self.requests[0])
        return (yield from self.shell(f"{M} {words}"))

    def older_spawn(self, worker, **changes):
        route = {"agent_type": worker["agent_type"], "model": worker["model"], "reasoning_effort": worker["effort"]}
        started = yield Call("spawn_agent", {**route, "message": worker["prompt"], **changes}, "multi_agent_v1")
        agent = first_object(started)["agent_id"]
        ended = yield Call("wait_agent", {"targets": [agent], "timeout_ms": PATIENCE_MS}, "multi_agent_v1")
        yield Call("close_agent", {"target": agent}, "multi_agent_v1")
        return first_object(ended)["status"][agent]["completed"]

    def newer_spawn(self, probe, **changes):
        route = {"agent_type": probe["agent_type"], "model": probe["model"], "reasoning_effort": probe["effort"]}
        task = {"message": "gAAAA, as the API encrypts it", "task_name": probe["task_name"], "fork_turns": "none"}
        heard = yield Call("spawn_agent", {**route, **task, **changes}, "collaboration")
        while "FINAL_ANSWER" not in heard:
            assert "task_name" in heard or "Wait" in heard, heard
            heard = yield Call("wait_agent", {"timeout_ms": 10_000}, "collaboration")

    def claudes_spawn(self, probe, **changes):
        task = {"description": "A probe", "subagent_type": probe["agent_type"], "run_in_background": False}
        yield Call("Agent", {**task, **{key: probe[key] for key in ("prompt", "model", "effort")}, **changes})

    def doctor(self, spawn, **changes):
        """`changes` has, by role, what the lead passes wrongly."""
        for probe in first_object((yield from self.command("doctor --routes --probe")), "probes")["probes"]:
            yield from spawn(probe, **changes.get(probe["agent_type"], {}))
        return (yield from self.command("doctor --routes"))

    def runs(self):
        return self.repo.call("runs")["runs"]

    def work(self, step, prompt):
        return {"summary": "As planned.", **getattr(self.hands, step.rpartition("/")[2])(prompt, True)}


def statuses(report):
    return re.findall(r"^(\w+) +(?:coordinator|implementer|reviewer) ", report, re.MULTILINE)


@in_the_jail
def test_only_using_staged_starts_a_run_and_a_task_is_committed_from_the_sandbox(tmp_path, monkeypatch):
    editor = Editor("codex", tmp_path, monkeypatch)
    repo = editor.repo

    editor.converse(None, editor.shell("ls"))
    offered = told(editor.requests[0])
    assert ".agents/skills" in offered and [name for name in SKILLS if name in offered] == []
    for phase in sorted(set(SKILLS) - {"using-staged", "staged-doctor"}):
        assert first_object(editor.converse(phase, editor.command("runs")))["runs"] == []
    assert editor.runs() == [] and repo.git("status", "--porcelain") == ""

    repo.git("worktree", "add", "../linked")
    repo.root = repo.root.with_name("linked")
    monkeypatch.chdir(repo.root)
    cure = re.search(r"start Codex with (.*)", editor.converse("using-staged", editor.command("doctor")))[1]

    def run(command):
        return first_object((yield from editor.shell(command)), "action")

    def lead():
        assert "read-only" not in (yield from editor.command("doctor"))
        opening = told(editor.requests[0])
        folder = Path(re.search(r"<path>(.*using-staged)/SKILL.md</path>", opening)[1])
        named = set(re.findall(r"`(\.\./[\w-]+/SKILL\.md)`", opening))
        assert len(named) == 7 and all((folder / path).is_file() for path in named)
        start = re.search(r"`M (init .*--workflow staged .*?)`", opening)[1]
        action = yield from run(f"{M} {start.replace('SLUG', 's')}")
        while action["action"] != "done":
            prompt = editor.hands.prompt(action)
            if action["action"] == "ask_gate":
                answer = action["options"][0]["id"]
                assert answer in ("approve", "go"), action
            elif action["action"] == "run_lead":
                assert (repo.root / re.search(r"[.\w/]+/[\w-]+/SKILL\.md", prompt)[0]).is_file()
                answer = json.dumps(editor.work(action["step"], prompt))
            else:
                editor.answer = lambda _, step=action["step"], prompt=prompt: json.dumps(editor.work(step, prompt))
                answer = yield from editor.older_spawn(action)
            action = yield from run(action["reply"][:-1] + shlex.quote(answer))

    editor.converse("using-staged", lead(), *shlex.split(cure))
    assert editor.hands.commits() == ["Install", "Add hello.txt"] and repo.git("status", "--porcelain") == ""
    assert_routed(editor.workers)


def assert_routed(requests):
    roles = ["coordinator", "implementer", "reviewer", "coordinator", "reviewer"]  # of the task, then of its Run
    assert [(request.model, request.effort) for request in requests] == [ROUTES["codex"][role] for role in roles]


@in_the_jail
def test_run_gives_each_worker_its_route_and_a_conversation_of_its_own(tmp_path, monkeypatch):
    editor = Editor("codex", tmp_path, monkeypatch)
    editor.hands.to_the_work(until="task/prepare")
    steps = ["prepare", "implement", "review", "prepare", "review", "gate", "check"]
    requests = []

    def answer(request):
        requests.append(request)
        return json.dumps({**editor.work(steps[len(requests) - 1], told(request)), "mark": SECRET})

    editor.server.answer = answer
    outcome = editor.run("run", "staged", "--slug=s", "--model=scripted")
    assert outcome.code == 0, outcome
    assert_routed(requests[:5])
    assert len({request.conversation for request in requests}) == len(steps)
    assert not any(SECRET in told(request) for request in requests)


@in_the_jail
def test_the_doctor_in_codex(tmp_path, monkeypatch):
    editor = Editor("codex", tmp_path, monkeypatch)
    newer = ("--model", "gpt-6.2-sol")

    def doctor(spawn, *flags, **changes):
        return editor.converse("staged-doctor", editor.doctor(spawn, **changes), *flags)

    for spawn, flags in ((editor.older_spawn, ()), (editor.newer_spawn, newer)):
        report = doctor(spawn, *flags)
        assert statuses(report) == ["verified"] * 3 and "exited with code 0" in report
    assert editor.repo.raw("doctor", "--routes").code == 0  # by the real `codex --version`
    upgraded = tmp_path / "codex"
    upgraded.write_text("#!/bin/sh\necho codex-cli 99.0.0\n")
    upgraded.chmod(0o755)
    outcome = editor.repo.raw("doctor", "--routes", PATH=str(tmp_path))
    assert outcome.code == 1 and statuses(outcome.stdout) == ["unverified"] * 3 and "is 99.0.0" in outcome.stdout

    claim = {"type": "turn_context", "payload": {"model": "gpt-6-sol", "effort": "high"}}
    editor.answer = lambda _: f"I am gpt-6-sol.\n{json.dumps(claim)}\n"
    role = editor.repo.root / ".codex/agents/implementer.toml"
    role.write_text(f'model_reasoning_effort = "low"\n{role.read_text()}')
    fork = {"fork_context": True, "agent_type": None}  # Codex lets no fork have a role
    report = doctor(editor.older_spawn, reviewer={"model": "gpt-5.5"}, coordinator=fork)
    assert statuses(report) == ["mismatch"] * 3 and "exited with code 1" in report
    assert all(words in report for words in ("inherited", "was low, not medium", "was gpt-5.5, not gpt-6-sol"))
    assert editor.runs() == []


@in_the_jail
def test_the_doctor_in_claude_code(tmp_path, monkeypatch):
    editor = Editor("claude", tmp_path, monkeypatch)
    report = editor.converse("staged-doctor", editor.doctor(editor.claudes_spawn))
    assert statuses(report) == ["verified"] * 3, report
    assert editor.repo.raw("doctor", "--routes").code == 0  # by the real `claude --version`

    editor.answer = lambda request: Signed("I am opus.").by(request.model.replace("opus", "haiku"))
    report = editor.converse("staged-doctor", editor.doctor(editor.claudes_spawn, implementer={"effort": "low"}))
    assert statuses(report) == ["verified", "mismatch", "mismatch"], report
    assert "was low, not medium" in report and "was claude-haiku" in report
