"""The lead agent's loop: do what the action asks, and send the answer to the action's own `reply` command.

It knows nothing of the workflow. What comes next is always the engine's decision.
"""

from __future__ import annotations

import json
import shlex
from subprocess import CompletedProcess

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.errors import Refused, Setup
from maestroctl.frontends.cli.demo import transcript, workers
from maestroctl.frontends.cli.demo.person import Person
from maestroctl.frontends.cli.demo.scratch import Repository
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.session.pinning import read_pinned

SLUG = "lost-cents"


class Lead:
    def __init__(self, repository: Repository, person: Person) -> None:
        self.repository = repository
        self.person = person
        self.had_to_recover = False

    def drive(self, request: str) -> Json:
        """Start a run from plain words, and see it through. Returns its last action."""
        answer = {"run_agent": self._work, "ask_gate": self._choose, "ask_input": self._type}
        transcript.request(request)
        action = self._read(self.repository.maestroctl("begin", "--slug", SLUG, "--exec", request))
        while "reply" in action:
            action = self._read(answer[action["action"]](action))
        return action

    def _work(self, action: Json) -> CompletedProcess[str]:
        """A worker whose result is refused is told why, and has one more try."""
        transcript.heading(action["step"], action["label"])
        done = self._dispatch(action, action["prompt"])
        if done.returncode == Refused.exit_code:
            refusal = json.loads(done.stdout)["error"]["message"]
            transcript.caught(refusal.partition("\n")[0])
            done = self._dispatch(action, f"{action['prompt']}\n{refusal}")
        return done

    def _dispatch(self, action: Json, prompt: str) -> CompletedProcess[str]:
        worktree = Repository(self.repository.root / action["cwd"])
        words, outputs = workers.BY_ROLE[action["agent_type"]](worktree, prompt)
        transcript.work(worktree.take_changes(), words)
        return self._reply(action, json.dumps(outputs))

    def _choose(self, action: Json) -> CompletedProcess[str]:
        self.had_to_recover |= "synthesized" in action
        transcript.question(action)
        return self._reply(action, self.person.choose(action))

    def _type(self, action: Json) -> CompletedProcess[str]:
        return self._reply(action, self.person.type_text(action))

    def _reply(self, action: Json, answer: str) -> CompletedProcess[str]:
        return self.repository.run(shlex.split(action["reply"]), answer)

    def _read(self, done: CompletedProcess[str]) -> Json:
        if done.returncode != 0:
            raise Setup("demo_failed", f"a call exited with {done.returncode}: {done.stderr.strip()}")
        action = json.loads(done.stdout)
        if "ran" in action:
            self._show_scripts(len(action["ran"]))
        return action

    def _show_scripts(self, count: int) -> None:
        """A reply has only exit codes. What the engine read of the tests is in the ledger."""
        store = RunStore(Project(str(self.repository.root)), SLUG)
        state = store.load()
        flow = read_pinned(store, state)
        labels = {node.id: node.label for node in flow.workflow.nodes.values()} if flow else {}
        for event in ledger.events(state, event="ran")[-count:]:
            assert isinstance(event, Ran)
            transcript.script(labels.get(event.step) or event.step, event)
