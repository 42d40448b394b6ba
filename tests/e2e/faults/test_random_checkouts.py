"""Two clones drive one run of a random workflow, while random git commands and kills interfere.

Each script prints a token, and leaves it outside the checkout. So what has really run is known without the engine.
"""

import json
import random
import shlex

import pytest

import mishaps
from harness import MAESTROCTL, Repo, clone_of
from maestroctl.core.run import ledger
from random_runs import FILES, QUEUE, Author

LAPS = 2
TURNS = 30
WORK = """
    token=$(mktemp ../tokens/XXXXXXXX)
    printf '{"token": "%s", "again": %s, "n": %s}\\n' "${token##*/}" "$(cat ../again)" "$(($$ % 3))"
    echo "${token##*/} $1" >> ../finished
"""
SETBACKS = [
    "reset --hard",
    "reset --hard HEAD~",
    "checkout -f -B other start",
    "checkout -f --detach HEAD~2",
    "stash -u",
    "stash -a",
    "clean -fdx",
    "clean -ffdx",
    "rm -rf .maestro",
]


class Team(Author):
    """Its scripts are real, and no gate approves a file, since git may take any away."""

    def script(self, ids, depth):
        return {"run": ["sh", "work.sh", "other"]}

    def agent(self, ids, depth):
        checks = [{"run": ["sh", "work.sh", "other"]}] * self.chance(0.5)
        return {**super().agent(ids, depth), "artifact": [], "check": checks}

    def interview(self, ids, depth):
        return {"sections": [{"id": "p", "proposal": "Yes."}]}

    def subworkflow(self, ids, depth):
        return {"workflow": super().subworkflow(ids, depth)["workflow"] + ".yaml"}

    def files(self):
        """The random workflow, inside a loop with a cap."""
        lap = {"id": "lap", "type": "script", "run": ["sh", "work.sh", "lap"], "next": "inner"}
        inner = {"id": "inner", "type": "subworkflow", "workflow": "w.yaml", "next": "lap", "on_fail": "lap"}
        loop = {"nodes": [{**lap, "max_visits": LAPS, "on_exhausted": "end"}, inner]}
        flows = {f"{name}.yaml": json.dumps(flow) for name, flow in {**self.documents, "loop": loop}.items()}
        return {**flows, "work.sh": WORK, QUEUE: "[]", **dict.fromkeys(FILES, "text")}


class Checkout:
    def __init__(self, repo, rng):
        self.repo, self.rng = repo, rng
        self.acknowledged = []  # the history after the latest call that returned
        self.told = ""
        self.action = None
        repo.write("../tokens/.keep", "")
        repo.write("../finished", "")
        self.toss()

    def toss(self):
        self.repo.write("../again", self.rng.choice(["true", "false", "false"]))

    def state(self):
        return ledger.loads(self.repo.ledger.read_bytes())

    def call(self, *args, codes=(0,), **options):
        outcome = self.repo.raw(*args, **options)
        assert outcome.code in codes, outcome
        reply = outcome.json
        self.told += " ".join([*reply.get("notices", ()), reply.get("message", "")])
        return reply

    def go_on(self):
        """A person who meets a divergence chooses either side."""
        reply = self.call("next", "--slug", "s", "--exec", codes=(0, 3))
        if "error" in reply:
            assert reply["error"]["code"] in ("diverged", "bad_ledger") and "repair" in reply["error"]["hint"], reply
            sides = [self.rng.choice(["--ours", "--theirs"])] if "--ours" in reply["error"]["hint"] else []
            self.call("repair", "--slug", "s", *sides)
            reply = self.call("next", "--slug", "s", "--exec")
        self.action = reply
        self.check()

    def answer(self):
        """The arguments of a call that answers what is due, if anything is."""
        self.toss()
        action = self.rng.choice(self.action.get("agents") or [self.action])
        if action["action"] == "paused":
            return ["init", "--slug", "s", "--exec"]
        if "reply" not in action:
            return None
        words = shlex.split(action["reply"])[len(MAESTROCTL) :]
        if action["action"] == "ask_gate":
            options = [option["id"] for option in action["options"] if option["id"] != "abort"]
            return [*words[:-1], self.rng.choice(options), "--input", "Why not."]
        if action["action"] == "ask_interview":
            return [*words, "--accept"]
        outputs = {"again": self.rng.random() < 0.3, "n": self.rng.randrange(3)}
        return [*words[:-1], json.dumps({**outputs, "report": "long " * self.rng.choice([1, 1, 5000])})]

    def work(self):
        if args := self.answer():
            if self.rng.random() < 0.3:
                mishaps.call(self.repo, args, mishaps.killed_before(self.rng.randrange(40)))
            else:
                if self.rng.random() < 0.3:
                    self.set_back()
                self.call(*args, codes=(0, 4))
                self.check_history()

    def set_back(self):
        self.repo.git(*self.rng.choice(SETBACKS).split(), check=False)
        if not (self.repo.root / "loop.yaml").exists():
            self.repo.git("reset", "--hard", "start")

    def commit(self):
        self.repo.git("add", "--all")
        self.repo.git("commit", "--message", "progress", check=False)

    def pull(self, other):
        other.commit()
        self.repo.git("fetch", other.repo.root, "HEAD")
        self.commit()
        self.repo.git(*self.rng.choice(["merge --no-edit", "reset --hard"]).split(), "FETCH_HEAD", check=False)

    def check_history(self):
        """What a call has acknowledged is never gone, and a choice stops counting only if that is announced."""
        state = self.state()
        lines, text = ledger.event_lines(state), ledger.history_text(state)
        for line in set(self.acknowledged) - set(lines):
            event = json.loads(line[2:])
            assert line[2:] in text, "an event is gone"
            assert (
                event["event"] != "chose" or f"`{event['step']}.{event['option']}`" in self.told or " more" in self.told
            )
        self.acknowledged, self.told = lines, ""

    def check(self):
        self.check_history()
        state = self.state()
        finished = dict(line.split() for line in (self.repo.root.parent / "finished").read_text().splitlines())
        text, ran = ledger.history_text(state), ledger.events(state, event="ran")
        assert [token for token in finished if token not in text] == [], "a script finished, and is not on record"
        assert len({event.claim for event in ran}) == len(ran)
        counted = {event.outputs["token"] for event in ran}
        assert sum(event.step == "lap" for event in ran) <= LAPS
        if '"event": "reconciled"' not in text:
            assert finished.keys() <= counted and list(finished.values()).count("lap") <= LAPS


@pytest.mark.parametrize("seed", range(mishaps.SEEDS // 5 or 5))
def test_no_script_runs_twice_no_cap_is_passed_and_no_choice_is_lost(tmp_path, seed, record_property):
    rng, first = random.Random(seed), Repo(tmp_path.resolve() / "one/project")
    for name, text in Team(rng).files().items():
        first.write(name, text)
    first.git("init")
    one = Checkout(first, rng)
    one.commit()
    first.git("tag", "start")
    first.verb("init", "--workflow", "loop.yaml")
    one.commit()
    two = Checkout(clone_of(first, tmp_path.resolve() / "two/project"), rng)
    for checkout in (one, two):
        checkout.go_on()
    for _ in range(TURNS):
        checkout, other = (one, two) if rng.random() < 0.7 else (two, one)
        checkout.work()
        if rng.random() < 0.4:
            checkout.set_back()
        checkout.go_on()
        if rng.random() < 0.3:
            checkout.commit()
        if rng.random() < 0.2:
            checkout.pull(other)
            checkout.go_on()
    for checkout in (one, two):
        checkout.call("repair", "--slug", "s")
        assert checkout.call("verify", "--slug", "s")["ok"]
    record_property("random runs in two clones", 1)
