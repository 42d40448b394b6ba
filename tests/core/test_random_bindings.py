"""`binds` and `writes` in random runs of random workflows, while pretended code changes at random.

MAESTRO_SEEDS=5000 makes a long run of it.
"""

import json
import os
import random
from itertools import takewhile

import pytest

from maestroctl.core.run import engine, ledger, serving
from maestroctl.core.run.actions import ACTION
from maestroctl.core.run.events import Answer, Chose, Completed, Failed, Ran, Reset, Restarted, Resumed, Started
from maestroctl.core.run.facts import Facts
from maestroctl.core.run.locations import location_at
from maestroctl.core.workflow.model import MODES
from maestroctl.errors import Refused
from random_runs import Author, MemoryFiles, compiled

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "30"))
EVENTS = 50
CODE = ("app.py", "test.py")


class CodeFiles(MemoryFiles):
    """A tree is the code itself, as JSON."""

    def __init__(self, code):
        super().__init__({})
        self.working = code

    def _take(self, state, folder):
        return self.code.setdefault(folder, tree_of(self.working))

    def answer_about_code(self, question, *details):
        if question not in ("changes", "put_back"):
            return ""
        old, new = map(json.loads, details[2])
        changed = {file: str(new[file]) for file in CODE if old[file] != new[file]}
        if question == "put_back":
            self.working.update({file: old[file] for file in changed if details[3](file)})
            return ""
        return json.dumps({file: blob for file, blob in changed.items() if not details[4] or details[4](file, blob)})


def tree_of(code):
    return json.dumps(code, separators=(",", ":"))


class BindingAuthor(Author):
    def node(self, name, after, ids, depth):
        while (node := super().node(name, after, ids, depth))["type"] == "interview":
            pass
        if node["type"] in ("agent", "script", "gate") and self.chance(0.7):
            node["binds"] = {"anew": True} if self.chance(0.2) else "tree"
        if node["type"] == "agent":
            node["writes"] = self.rng.choice([True, False, ["app.py"]])
        for option in node.get("options", ()):
            option.pop("approves", None)
        return node

    def agent(self, ids, depth):
        return {**super().agent(ids, depth), "artifact": []}


def are_side_by_side(one, other):
    shared = "".join(char for char, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other)))
    return shared.count("[") > shared.count("]")


class Lead:
    """Follows the replies, and keeps its own note of the code that each step really saw."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.flow = compiled(BindingAuthor(self.rng).documents)
        self.code = dict.fromkeys(CODE, 0)
        self.state, self.hold = None, None
        self.saw, self.given = {}, {}  # by step, and by claim
        self.send(Started(slug="s", folder="run", epoch=1, mode=self.rng.choice(MODES), workflow="w", pin="p"))

    def send(self, event):
        """Returns the code of a refusal."""
        event.at = "2026-01-01T00:00:00Z"
        if isinstance(event, (Answer, Reset, Resumed)) and not self.state.hold:
            event.hold = self.hold
        try:
            self.state, recorded = engine.apply(self.flow, self.state, event, CodeFiles(self.code))
        except Refused as refusal:
            return refusal.code
        self.saw.update({move.step: tree_of(self.code) for move in recorded.trace if move.did == "auto"})
        self.look()
        return None

    def look(self):
        facts = Facts(CodeFiles(self.code))
        self.action = ACTION.dump(serving.next_action(self.flow, self.state, facts)[0])
        self.hold = serving.hold_on(self.flow, self.state, facts, resuming=True)
        for step, attempt in () if self.hold or self.state.status != "running" else self.state.attempts.items():
            if attempt.claim not in self.given:
                self.given[attempt.claim] = tree_of(self.code)
                if not (attempt.failures or attempt.rejections or attempt.check is not None):
                    self.check_what_it_relies_on(step)

    def binds(self, step):
        return getattr(location_at(self.flow, step).node, "binds", None)

    def check_what_it_relies_on(self, step):
        if not self.binds(step) or self.binds(step).anew:
            return
        cancelled = tuple(path + "/" for path, frame in self.state.frames.items() if frame.status == "cancelled")
        earlier = [
            (row.order, path)
            for path, row in self.state.steps.items()
            if row.status == "done" and self.binds(path)
            if not (path.startswith(cancelled) or are_side_by_side(path, step))
        ]
        for order, path in earlier:
            later = (other for at, other in earlier if at > order and not are_side_by_side(path, other))
            if not any(self.binds(other).anew for other in later):
                assert self.saw[path] == tree_of(self.code), f"{step} goes on, though {path} saw other code"

    def step(self, *, calm=False):
        rng, action = self.rng, self.action
        if self.state.is_over:
            self.send(Restarted(workflow="w", pin="p"))
        elif not calm and rng.random() < 0.05:
            self.send(Reset(step=rng.choice([*self.state.steps])))
        elif not calm and rng.random() < 0.15:
            self.code[rng.choice(CODE)] = rng.randint(0, 2)
            if rng.random() < 0.5 or action["action"] != "ask_gate" or action.get("synthesized"):
                return self.look()
            self.choose(action)  # by someone who has not looked again
        elif action["action"] == "paused":
            assert not self.send(Resumed())
        elif action["action"] in ("ask_gate", "ask_input"):
            self.choose(action, calm)
        else:
            self.work(rng.choice(action.get("agents", [action])), calm)
        return None

    def choose(self, action, calm=False):
        step, kind, now = action["step"], action.get("synthesized"), tree_of(self.code)
        options = [each["id"] for each in action["options"] if each["id"] != "abort"]
        option = "redo" if calm and kind == "stale" else self.rng.choice(options)
        is_other_code = not kind and self.binds(step) and self.given[action["claim"]] != now
        if not kind:
            self.saw[step] = now
        refusal = self.send(Chose(step=step, claim=action["claim"], option=option, input="please", by="person"))
        assert refusal == "stale" if is_other_code else refusal in (None, "stale")
        if refusal:
            self.look()
            assert self.hold, "a refusal leaves a way on"

    def work(self, action, calm):
        step, claim, rng = action["step"], action["claim"], self.rng
        node, outputs = location_at(self.flow, step).node, {"again": rng.random() < 0.3, "n": 1}
        if action["action"] == "run_script":
            self.saw[step] = self.saw[step] if action.get("check") else tree_of(self.code)
            assert not self.send(Ran(step=step, claim=claim, exit_code=int(rng.random() < 0.15), outputs=outputs))
            return
        if not calm and rng.random() < 0.3:
            self.code[rng.choice(CODE)] += 10
        before = json.loads(self.given[claim])
        strays = [f for f in CODE if before[f] != self.code[f] and node.writes is not True and [f] != node.writes]
        is_alone = "[" not in step
        self.saw[step] = tree_of(self.code) if node.writes else self.given[claim]
        refusal = self.send(Completed(step=step, claim=claim, outputs=outputs))
        assert refusal in (None, "bad_writes") and (bool(refusal) == bool(strays) or not is_alone)
        if refusal:
            accepting = Completed(step=step, claim=claim, outputs=outputs, accept=[*CODE])
            assert not self.send(rng.choice([accepting, Failed(step=step, claim=claim, reason="it strayed")]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_step_goes_on_from_a_result_for_other_code_and_history_replays(seed):
    lead = Lead(seed)
    for _ in range(EVENTS):
        lead.step()
    replayed = None
    for event in ledger.events(lead.state):
        replayed = ledger.loads(ledger.dumps(engine.apply(lead.flow, replayed, event)[0]))
    assert ledger.dumps(replayed) == ledger.dumps(lead.state), "history does not give the snapshot"


@pytest.mark.parametrize("seed", range(0, SEEDS, 2))
def test_once_the_code_is_left_alone_no_result_is_stale_twice(seed):
    lead, redone = Lead(seed), []
    for _ in range(EVENTS // 2):
        lead.step()
    for _ in range(EVENTS // 2):
        kind = lead.action.get("synthesized")
        if kind == "writes":  # `revert` changes the code
            redone = []
        elif kind == "stale":
            assert lead.action["step"] not in redone
            redone.append(lead.action["step"])
        lead.step(calm=True)
