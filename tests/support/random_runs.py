"""Random workflows, and a lead that answers them at random through the pure core, with files in memory."""

import json
from hashlib import sha256

from maestroctl.core.run import facts
from maestroctl.core.workflow.compile import compile_flow

FILES = ("a.md", "b.md", "c.md")
QUEUE = "queue.json"
SIGNALS = ("up", "down")
DURATIONS = ("1m", "10m", "1h")
AWKWARD = ["", "é \u2028 \x7f \x85 \U0001f600", 'say "${x}": 1e-07', 1e-07, 1e22, -0.0, 2**70, None, {"k": [True]}]


class Documents(dict):
    def find(self, name, beside):
        return name if name in self else None

    def names(self, beside):
        return list(self)

    def read(self, file):
        return json.dumps(self[file]) if file in self else None


def compiled(documents):
    flow, findings = compile_flow("w", Documents(documents))
    assert flow, findings
    return flow


class MemoryFiles(facts.Files):
    def __init__(self, contents):
        super().__init__()
        self.contents = contents

    def sight(self, path):
        return "sha256:" + sha256(self.contents[path]).hexdigest() if path in self.contents else facts.MISSING

    def look(self, path):
        return self.seen.setdefault(path, self.sight(path))

    def is_gone(self, path):
        return path not in {**self.contents, **self.to_write} and self.look(path) == facts.MISSING

    def differs(self, path, expected):
        return self.sight(path) != expected and self.look(path) != expected

    def read(self, path):
        return self.texts.setdefault(path, self.contents[path].decode())


class Author:
    """Writes a valid workflow: each node leads to the one after it somehow, and anywhere else besides."""

    def __init__(self, rng, is_classic=False, has_time=False):
        self.rng = rng
        self.is_classic = is_classic
        self.has_time = has_time  # whether it writes waits, timeouts and delays
        self.documents = {}
        self.documents["w"] = self.workflow(depth=0)

    def chance(self, share):
        return self.rng.random() < share

    def newer(self, share):
        """The chance of a key that the classic engine lacks."""
        return not self.is_classic and self.chance(share)

    def timed(self, share):
        return self.has_time and self.chance(share)

    def workflow(self, depth):
        nodes = self.sequence(depth)
        defaults = {"max_visits": self.rng.randint(1, 4)}
        outputs = {"last": f"${{steps.{nodes[-1]['id']}.status}}"}
        cleanups = self.cleanups(depth) if self.newer(0.55 if depth else 0.35) else None
        return {"defaults": defaults, "nodes": nodes, "finally": cleanups, "outputs": outputs}

    def cleanups(self, depth):
        """They have no edges, so each must be come to."""
        ids = [f"f{depth}{n}" for n in range(self.rng.randint(1, 2))]
        kinds = ["agent", "agent", "script", "script"] + ["parallel", "subworkflow"] * (depth < 2 and self.chance(0.5))
        kinds += ["wait"] * self.has_time
        nodes = [{"id": name, "type": self.rng.choice(kinds)} for name in ids]
        for node in nodes:
            node.update(getattr(self, node["type"])(ids[:1], depth))
            if self.chance(0.4):
                node["on_fail"] = self.rng.choice(["ask"] if node.get("check") else ["ask", "skip"])
        return nodes

    def sequence(self, depth):
        ids = [f"n{depth}{n}" for n in range(self.rng.randint(1, 3 if depth else 5))]
        return [self.node(name, after, ids, depth) for name, after in zip(ids, [*ids[1:], "end"])]

    def node(self, name, after, ids, depth):
        def anywhere():
            return self.rng.choice([*ids, *ids, "end", "abort"])

        kinds = (
            ["agent", "agent", "script", "gate", "interview"]
            + ["parallel", "parallel", "subworkflow"] * (depth < 2)
            + ["subworkflow"] * (2 * (depth in (1, 2) and not self.is_classic))
            + ["wait", "wait", "gate"] * self.has_time
        )
        kind = self.rng.choice(kinds)
        node = {"id": name, "type": kind}
        if self.chance(0.2):
            node.update(max_visits=self.rng.randint(1, 2), on_exhausted=self.rng.choice(["ask", anywhere()]))
        if kind == "gate":
            if self.timed(0.6):
                node.update(timeout=self.rng.choice(DURATIONS), on_timeout=anywhere())
            auto = {"option": "on"} if self.chance(0.3) else None
            return {**node, "options": self.options(after, anywhere), "auto": auto}
        if self.chance(0.4):
            node["on_fail"] = anywhere()
        if self.chance(0.4):
            node["routes"] = [{"when": self.condition(name, kind, ids), "to": anywhere()}, {"to": after}]
        else:
            node["next"] = after
        node.update(getattr(self, kind)(ids, depth))
        if kind == "wait" and "timeout" in node and self.chance(0.6):
            node["on_timeout"] = anywhere()
        return {**node, "on_fail": "skip"} if self.newer(0.1) and not node.get("check") else node

    def condition(self, name, kind, ids):
        other = self.rng.choice(ids)
        general = [f"${{steps.{other}.visits}} < 2", f"${{steps.{other}.status}} in [failed, skipped]"]
        own = [f"${{steps.{name}.outputs.again}} == true", f"${{steps.{name}.outputs.n}} > 1"]
        return self.rng.choice(own if kind in ("agent", "script") and self.chance(0.7) else general)

    def options(self, after, anywhere):
        options = [
            {"id": "on", "to": after, "approves": self.rng.sample(FILES, self.rng.randint(0, 1))},
            {"id": "back", "to": anywhere(), "input": "why"},
        ]
        return options + [{"id": "later", "pause": True}] * self.chance(0.3)

    def agent(self, ids, depth):
        return {
            "instruction": f"After ${{steps.{self.rng.choice(ids)}.outputs}}.",
            "execution": "lead" if self.chance(0.15) else "worker",
            **self.retries(),
            "brief": self.rng.choice(["none", "minimal", "full"]),
            "artifact": self.rng.sample(FILES, self.chance(0.3)),
            "check": [{"run": ["check"], "attempts": 2}] * self.rng.choice([0, 0, 0, 1, 2]),
        }

    def script(self, ids, depth):
        argument = f"--after=${{steps.{self.rng.choice(ids)}.outputs}}" if self.chance(0.1) else "x"
        return {"run": ["work", argument], **self.retries(), "once": self.chance(0.3)}

    def retries(self):
        if self.timed(0.4):
            return {"retries": self.rng.randint(1, 2), "retry_delay": self.rng.choice(DURATIONS)}
        return {"retries": self.rng.randint(0, 1)}

    def wait(self, ids, depth):
        if self.chance(0.25):
            return {"for": self.rng.choice(DURATIONS)}
        what = {"signal": self.rng.choice(SIGNALS)} if self.chance(0.8) else {"until": {"run": ["look"]}}
        return {**what, "timeout": self.rng.choice(DURATIONS)} if self.chance(0.6) else what

    def interview(self, ids, depth):
        sections = [
            {"id": name, "proposal": self.rng.choice(["Yes.", None])} for name in "pq"[: self.rng.randint(1, 2)]
        ]
        return {
            **({"sections": sections} if self.chance(0.6) else {"questions_artifact": QUEUE}),
            "artifact": self.rng.choice([None, "decisions.json"]),
            "batch_size": self.rng.randint(1, 2),
            "auto": {"modes": "auto"} if self.chance(0.4) else None,
        }

    def subworkflow(self, ids, depth):
        child = self.workflow(depth + 1)
        name = f"child{len(self.documents)}"
        self.documents[name] = child
        return {"workflow": name}

    def parallel(self, ids, depth):
        node = {
            "join": self.rng.choice(["all", "all", "any"]),
            "on_branch_fail": self.rng.choice(["fail_all", "continue", "ask"]),
            "max_parallel": self.rng.choice([None, None, 1, 2]),
        }
        if self.newer(0.35):
            node.update(join=self.rng.choice(["settled", 1, 2]), on_branch_fail=self.rng.choice(["continue", "ask"]))
        least = 2 if node["join"] == 2 else 1 if node["join"] == 1 else 0
        if self.chance(0.5):
            count = self.rng.randint(max(least, 1), 3)
            return {**node, "branches": [{"id": f"b{n}", "steps": self.sequence(depth + 1)} for n in range(count)]}
        names = [f"t{n}" for n in range(self.rng.randint(least, 4))]
        items = [{"id": t, "depends_on": [o for o in names[:n] if self.chance(0.4)]} for n, t in enumerate(names)]
        self.rng.shuffle(items)
        return {**node, "for_each": items, "steps": self.sequence(depth + 1)}
