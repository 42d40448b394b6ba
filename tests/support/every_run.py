"""Small random workflows, and every state that the real engine can reach in them."""

import json

from maestroctl.core.run import engine, gates
from maestroctl.core.run.events import Cancelled, Chose, Completed, CutOff, Failed, Ran, Reset, Started, Waited, Woke
from maestroctl.core.run.state import History
from maestroctl.errors import Refused

MAX_STATES = 400
START = "2026-01-01T00:00:00Z"


class SmallAuthor:
    """Its gates offer `yes` and `no`, and its other steps report `v`. A subworkflow hands on one value."""

    def __init__(self, rng, reads=False):
        self.rng = rng
        self.reads = reads  # whether scripts need other steps' outputs
        self.documents = {}
        self.paths = {}  # each step, as a policy writes it, with its type
        self.documents["w"] = self.workflow("")

    def chance(self, share):
        return self.rng.random() < share

    def workflow(self, prefix):
        nodes = self.sequence(prefix)
        outputs = {"v": self.value_of(self.rng.choice(nodes))}
        cleanups = self.cleanups(prefix) if self.chance(0.2) else None
        return {"defaults": {"max_visits": 2}, "nodes": nodes, "outputs": outputs, "finally": cleanups}

    def cleanups(self, prefix):
        names = [f"f{n}" for n in range(self.rng.randint(1, 2))]
        self.paths.update({prefix + name: "agent" for name in names})
        return [{"id": name, **self.agent(prefix + name, [])} for name in names]

    def value_of(self, node):
        part = {"gate": "outputs.choice", "parallel": "status"}.get(node["type"], "outputs.v")
        return f"${{steps.{node['id']}.{part}}}"

    def sequence(self, prefix):
        count = self.rng.randint(1, 2) if prefix else self.rng.randint(3, 5)
        kinds = ["agent", "script", "gate", "gate", "wait"] + ["subworkflow", "parallel"] * (not prefix)
        nodes = [{"id": f"{'m' if prefix else 'n'}{n}", "type": self.rng.choice(kinds)} for n in range(count)]
        for node, after in zip(nodes, [*(node["id"] for node in nodes[1:]), "end"]):
            self.paths[prefix + node["id"]] = node["type"]
            self.link(node, after, nodes)
            node.update(getattr(self, node["type"])(prefix + node["id"], nodes))
        return nodes

    def link(self, node, after, nodes):
        def anywhere():
            return self.rng.choice([*(other["id"] for other in nodes), "end", "abort"])

        if self.chance(0.25):
            node.update(max_visits=self.rng.randint(1, 3), on_exhausted=anywhere())
        ways = self.rng.sample([after, anywhere()], 2)
        if node["type"] in ("gate", "wait") and self.chance(0.4):
            node.update(timeout=self.rng.choice(["1m", "1h"]), on_timeout=self.rng.choice([after, anywhere()]))
        if node["type"] == "gate":
            node["options"] = [{"id": name, "to": to} for name, to in zip(("yes", "no"), ways)]
            return
        if self.chance(0.3):
            node["on_fail"] = "skip" if self.chance(0.3) else anywhere()
        if self.chance(0.5):
            node["routes"] = [{"when": self.condition(self.rng.choice(nodes)), "to": ways[0]}, {"to": ways[1]}]
        else:
            node["next"] = after

    def condition(self, node):
        sign = self.rng.choice(["==", "==", "!="])
        if node["type"] == "parallel" or self.chance(0.25):
            return f"${{steps.{node['id']}.status}} {sign} done"
        values = ["yes", "no"] if node["type"] != "subworkflow" else ["yes", "no", "''"]
        return f"{self.value_of(node)} {sign} {self.rng.choice(values)}"

    def agent(self, path, nodes):
        return {"instruction": "Work.", "retries": 0, "outputs": ["v"]}

    def script(self, path, nodes):
        arguments = [f"--after={self.value_of(self.rng.choice(nodes))}"] * self.reads
        return {"run": ["work", *arguments], "outputs": ["v"], "once": self.chance(0.3)}

    def gate(self, path, nodes):
        return {"auto": {"option": self.rng.choice(["yes", "no"])}} if self.chance(0.2) else {}

    def wait(self, path, nodes):
        return {"until": {"run": ["look"]}, "outputs": ["v"]}

    def subworkflow(self, path, nodes):
        self.documents[f"child-{path}"] = self.workflow(path + "/")
        return {"workflow": f"child-{path}"}

    def parallel(self, path, nodes):
        how = {
            "join": self.rng.choice(["all", "all", "any"]),
            "on_branch_fail": self.rng.choice(["fail_all", "continue", "ask"]),
        }
        if self.chance(0.3):
            how = {"join": self.rng.choice(["settled", 1, 2]), "on_branch_fail": self.rng.choice(["continue", "ask"])}
        if self.chance(0.3):
            return {**how, "for_each": ["x", "y"][: self.rng.randint(0, 2)], "steps": self.sequence(path + "/")}
        names = "ab"[: self.rng.randint(1, 2)]
        return {**how, "branches": [{"id": name, "steps": self.sequence(f"{path}[{name}]/")} for name in names]}


def _events(flow, state, people_meddle):
    for path, question in state.questions.items():
        options = [option for option in gates.recovery_options(flow, question) if people_meddle or option != "skip"]
        yield from (Chose(step=path, option=option, by="person") for option in options if option != "abort")
    for path, attempt in state.attempts.items():
        for word in ("yes", "no"):
            if attempt.wants == "gate":
                yield Chose(step=path, option=word, by="person")
            elif attempt.wants == "script":
                yield Ran(step=path, exit_code=0, outputs={"v": word})
            elif attempt.wants == "wait":
                yield Waited(step=path, outputs={"v": word})
            else:
                yield Completed(step=path, outputs={"v": word})
        if attempt.command and attempt.command.once:
            yield CutOff(step=path)
        if attempt.sleep and attempt.sleep.until:
            yield Woke(at=attempt.sleep.until, looked=[attempt.claim])
        if attempt.wants == "wait":
            yield Waited(step=path, fault="cannot be run")
        elif attempt.wants != "gate":
            yield Failed(step=path, reason="It broke.")
    if people_meddle and flow.has_cleanups and not state.is_over:
        yield Cancelled()
    yield from (Reset(step=path) for path in state.steps if people_meddle and state.steps[path].status != "pending")


def _essence(state):
    """All of a state that bears on where the run can go: no ticks, times or totals."""

    def step_essence(path, step):
        frame = state.frames[path.rpartition("/")[0] or "."]
        carried = step.previous if step.previous and step.previous.carried == frame.carry is not None else None
        spent = step.spent if step.era == frame.era else 0
        return step.status, step.outputs, step.chose, spent, carried and [carried.status, carried.outputs]

    steps = {path: step_essence(path, step) for path, step in state.steps.items()}
    order = sorted((path for path in steps if steps[path][0] != "pending"), key=lambda path: state.steps[path].order)
    frames = {
        path: [frame.status, frame.cursor, frame.aborted, frame.ending and frame.ending.status]
        for path, frame in state.frames.items()
    }
    frames["returns"] = [wish.step for wish in state.returns]
    by_sequence = sorted(order, key=lambda path: path.rpartition("/")[0])
    return json.dumps([steps, by_sequence, frames, [[path, q.kind] for path, q in state.questions.items()]])


class Exploration:
    """Iterating gives each transition, as the new state and its event. `is_whole` then says if that was all."""

    def __init__(self, flow, people_meddle, continues=True):
        self.flow = flow
        self.continues = continues  # whether people let a step go past its cap
        self.people_meddle = people_meddle  # whether they also skip and reset steps
        self.is_whole = False

    def __iter__(self):
        start = Started(slug="s", folder="r", epoch=1, mode="auto", workflow="w", pin="p", at=START)
        state, event = engine.apply(self.flow, None, start)
        yield state, event
        states, seen = [state], {_essence(state)}
        for state in states:
            state.history = History()
            for event in _events(self.flow, state, self.people_meddle):
                if not self.continues and getattr(event, "option", None) == "continue":
                    continue
                event.at = event.at or START
                try:
                    new, recorded = engine.apply(self.flow, state, event)
                except Refused:
                    continue
                yield new, recorded
                if (essence := _essence(new)) not in seen:
                    seen.add(essence)
                    states.append(new)
            if len(states) > MAX_STATES:
                return
        self.is_whole = True
