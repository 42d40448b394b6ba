"""The lead agent's loop: do what the action asks, and send the answer to the action's own `reply` command.

It knows nothing of the workflow. What comes next is always the engine's decision.
"""

from __future__ import annotations

import json
import shlex
import subprocess
from typing import Callable

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.errors import Setup
from maestroctl.frontends.cli.demo import transcript, workers
from maestroctl.frontends.cli.demo.person import Person
from maestroctl.frontends.cli.demo.scratch import Repository
from maestroctl.record import Json
from maestroctl.system.project import Project, assets
from maestroctl.system.project.store import RunStore

SLUG = "lost-cents"


class Lead:
    def __init__(self, repository: Repository, person: Person) -> None:
        self.repository = repository
        self.person = person
        self.had_to_recover = False

    def drive(self, workflow: str, inputs: dict[str, str]) -> Json:
        """Start a run and see it through. Returns its last action."""
        answer_to: dict[str, Callable[[Json], str]] = {
            "run_agent": self._work,
            "ask_gate": self._choose,
            "ask_input": self.person.type_text,
        }
        given = [f"--input={name}={value}" for name, value in inputs.items()]
        action = self._call([*assets.engine_argv(), "init", "--slug", SLUG, "--workflow", workflow, "--exec", *given])
        while "reply" in action:
            answer = answer_to[action["action"]](action)
            action = self._call(shlex.split(action["reply"]), answer)
        return action

    def show_status(self) -> None:
        arguments = ["status", "--slug", SLUG]
        transcript.command(arguments)
        subprocess.run([*assets.engine_argv(), *arguments], cwd=self.repository.root, check=True)
        transcript.gap()

    def _work(self, action: Json) -> str:
        transcript.heading(action["step"], action.get("say", ""))
        outputs = workers.BY_STEP[action["step"]](self.repository, action["prompt"])
        transcript.work(self.repository.take_changes(), outputs)
        return json.dumps(outputs)

    def _choose(self, action: Json) -> str:
        self.had_to_recover |= "synthesized" in action
        transcript.question(action)
        return self.person.choose(action)

    def _call(self, argv: list[str], answer: str = "") -> Json:
        transcript.call(argv)
        done = subprocess.run(argv, cwd=self.repository.root, input=answer, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise Setup("demo_failed", f"a call exited with {done.returncode}: {done.stderr.strip()}")
        action = json.loads(done.stdout)
        if "ran" in action:
            self._show_scripts(len(action["ran"]))
        return action

    def _show_scripts(self, count: int) -> None:
        """A reply has only exit codes. What the engine read of the tests is in the ledger."""
        store = RunStore(Project(str(self.repository.root)), SLUG)
        for event in ledger.events(store.load(), event="ran")[-count:]:
            assert isinstance(event, Ran)
            transcript.script(event)
