"""The engine's invariants, checked after every event of random runs of random workflows.

MAESTRO_SEEDS=5000 makes a long run of it.
"""

import copy
import json
import os
import random

import pytest

from maestroctl.core.run import claims, engine, holds, ledger, policies, serving, sleeps, transitions
from maestroctl.core.run.actions import ACTION
from maestroctl.core.run.events import (
    EVENT,
    Answer,
    Cancelled,
    Chose,
    Completed,
    Decided,
    Failed,
    Forked,
    Noted,
    Ran,
    Rebased,
    Reset,
    Restarted,
    Resumed,
    Signalled,
    Started,
    Waited,
    Woke,
)
from maestroctl.core.run.facts import Facts
from maestroctl.core.run.ledger import damage, narration, skimming
from maestroctl.core.run.locations import find_sequence, is_within, location_at
from maestroctl.core.run.state import PENDING, Step
from maestroctl.core.workflow.model import MODES
from maestroctl.errors import Refused
from maestroctl.syntax import durations, yaml
from random_runs import AWKWARD, FILES, QUEUE, SIGNALS, Author, MemoryFiles, compiled

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "75"))
EVENTS = 50


class Lead:
    """Follows the replies and nothing else, while workers, people, the files and the clock behave at random."""

    is_classic = False

    def __init__(self, seed, after_each):
        self.rng = random.Random(seed)
        self.documents = Author(self.rng, self.is_classic, has_time=not self.is_classic).documents
        self.flow = compiled(self.documents)
        self.after_each = after_each
        self.contents = dict.fromkeys(FILES, b"0")
        self.state = None
        self.flows = []  # the one that each event was applied to
        self.in_flight = {}  # step -> claim
        self.dispatched = set()
        self.cleanups = CleanupWatch()
        self.now = "2026-01-01T00:00:00Z"
        self.write_queue()
        mode = self.rng.choice(MODES)
        self.send(Started(slug="s", folder="run", epoch=1, mode=mode, workflow="w", pin="p"), resume=True)

    def write_queue(self):
        texts = dict.fromkeys(("title", "question", "why", "proposal"), AWKWARD[1])
        questions = [{"id": name, **texts} for name in self.rng.sample("pqrst", self.rng.randint(0, 2))]
        self.contents[QUEUE] = json.dumps(
            {"schema_version": self.rng.choice([1, 2, 2, 3]), "questions": questions}
        ).encode()

    def send(self, event, resume=False):
        before = self.state and ledger.dumps(self.state)
        event.at = self.now
        if self.state and not self.state.hold and isinstance(event, (Answer, Reset, Resumed, Woke)):
            event.hold = self.served_hold
        try:
            files = MemoryFiles(self.contents)
            state, recorded = engine.apply(self.flow, self.state, event, files)
            self.contents.update({path: text.encode() for path, text in files.to_write.items()})
        except Refused:
            state = None
        assert before == (self.state and ledger.dumps(self.state)), "apply changed the state that it was given"
        if state is None:
            return False
        check_signals(self.state, state, recorded)
        self.state = state
        self.flows.append(self.flow)
        self.in_flight.pop(getattr(event, "step", None) if hasattr(event, "claim") else None, None)
        for move in recorded.trace:
            if move.did == "cancel":
                self.in_flight.pop(move.step, None)
        if not isinstance(event, (Noted, Signalled)):
            self.take(None if resume else [recorded.seq])
        if getattr(recorded, "claim", None):
            assert claims.repeated(state, recorded).seq == recorded.seq
        check_shape(self.flow, state, rebased=self.flow is not self.flows[0])
        check_times(state, recorded)
        self.cleanups.see(self.flow, state, recorded)
        self.after_each(state)
        return True

    def take(self, calls):
        """Read a reply. A lead that resumes has lost its workers, and dispatches the pending ones anew."""
        facts = Facts(MemoryFiles(self.contents))
        action, in_flight = serving.next_action(self.flow, self.state, facts, calls=calls, fresh=True)
        self.action = ACTION.dump(action)
        kind = self.action["action"]
        unwritten = self.action.get("synthesized") in holds.KINDS and not self.state.hold
        self.served_hold = serving.hold_on(self.flow, self.state, facts, resuming=True) if unwritten else None
        if calls is None:
            self.dispatched -= {attempt.claim for _, attempt in self.state.attempts.items()}
            self.in_flight.clear()
        else:
            assert set(in_flight) == set(self.in_flight), "the reply and the lead disagree on what is in flight"
        for agent in self.action.get("agents", [self.action] * (kind == "run_agent")):
            assert agent["claim"] not in self.dispatched, "dispatched twice"
            self.dispatched.add(agent["claim"])
            self.in_flight[agent["step"]] = agent["claim"]
        pending = {path: attempt.claim for path, attempt in serving.open_attempts(self.state, "worker")}
        if kind != "paused" and self.action.get("synthesized") not in holds.KINDS:
            assert pending == self.in_flight, "a worker is stranded"
        assert (kind in ("done", "failed")) == self.state.is_over
        assert kind != "wait" or self.in_flight, "nothing to serve, and nothing to wait for"

    def step(self):
        action, roll = self.action, self.rng.random()
        stopped = action["action"] == "paused" or action.get("synthesized") in holds.KINDS
        if self.state.wakes_at and self.rng.random() < 0.25:
            self.now = durations.after(self.now, self.rng.choice([1, 59, 60, 600, 7200]))
        if roll < 0.12 or self.state.is_over:
            self.meddle(stopped)
        elif roll < 0.2 and self.state.wakes_at:
            self.signal(self.rng.choice(SIGNALS))
        elif sleeps.ended(self.state, self.now):  # as a call does before it takes any answer
            self.wake(stopped)
        elif action["action"] == "sleep":
            self.sleep(self.rng.choice(action["steps"]))
        elif self.in_flight and (action["action"] in ("wait", "run_agent", "run_agents") or roll < 0.4):
            self.work(*self.rng.choice(sorted(self.in_flight.items())))
        elif action["action"] == "paused":
            assert self.send(Resumed(), resume=True)
        elif action["action"] == "run_lead":
            self.work(action["step"], action["claim"])
        elif action["action"] == "run_script":
            code = self.rng.choice([0, 0, 0, 0, 0, 1, 124])
            assert self.send(Ran(step=action["step"], claim=action["claim"], exit_code=code, outputs=self.outputs()))
        elif action["action"].startswith("ask_interview"):
            response = self.rng.choice([{"answer": AWKWARD[2]}, {"defer": "Later."}])
            responses = {self.rng.choice(action.get("questions", [action]))["section"]: response}
            raised = ["A point."] * self.rng.randint(0, 1)
            assert self.send(Decided(step=action["step"], claim=action["claim"], responses=responses, raised=raised))
            self.write_queue()
        else:
            self.ask(action)

    def wake(self, stopped, looked=()):
        claims_before = {attempt.claim for _, attempt in self.state.attempts.items()}
        assert self.send(Woke(looked=[*looked]), resume=stopped)
        assert claims_before - {attempt.claim for _, attempt in self.state.attempts.items()}, "it woke for nothing"

    def sleep(self, step):
        """Bring about one of the things that end this step's sleep."""
        attempt = self.state.attempts[step]
        way = self.rng.choice([key for key in ("until", "signal", "poll") if getattr(attempt.sleep, key)])
        if way == "poll":
            assert self.send(Waited(step=step, claim=attempt.claim, outputs=self.outputs()))
        elif way == "signal":
            assert self.signal(attempt.sleep.signal)
            assert sleeps.ended(self.state, self.now), "a signal that is waited for moves nothing"
        else:
            self.now = max(self.now, attempt.sleep.until)
            self.wake(stopped=False, looked=[attempt.claim])

    def signal(self, name):
        return self.send(Signalled(name=name, outputs={"serial": self.state.seq + 1}))

    def outputs(self):
        return {
            "again": self.rng.random() < 0.4,
            "n": self.rng.choice([0, 1, "2", None]),
            "x": self.rng.choice(AWKWARD),
        }

    def work(self, step, claim):
        if self.rng.random() < 0.25:
            assert self.send(Failed(step=step, claim=claim, reason="it broke"))
        elif not self.send(Completed(step=step, claim=claim, outputs=self.outputs())):
            self.contents.update({path: str(self.rng.random()).encode() for path in self.state.steps[step].baseline})
            assert self.send(Completed(step=step, claim=claim, outputs=self.outputs()))

    def ask(self, action):
        options = [option["id"] for option in action.get("options", ())] or [None]
        option = self.rng.choice([o for o in options if o != "abort" or self.rng.random() < 0.1])
        text = "please" if option is None or self.rng.random() < 0.5 else None
        event = Chose(step=action["step"], claim=action["claim"], option=option, input=text, by="person")
        if not self.send(event, resume="--resume" in action["reply"]):
            assert option == "on", "only a missing file may refuse an offered option"
            self.contents.update({path: self.contents.get(path, b"back") for path in FILES})

    def meddle(self, stopped):
        rng = self.rng
        path = rng.choice([*self.state.steps, "nowhere"])
        newer = [] if self.is_classic else ["cancel", "signal"]
        kind = rng.choice(["reset", "reset", "restart", "note", "file", "crash", "stray", "rebase", "mode", *newer])
        if kind == "file":
            self.contents[rng.choice(FILES)] = b"edited"
            self.contents.pop(rng.choice(FILES), None)
        elif kind == "crash":
            self.take(None)
        elif kind == "mode" and not self.state.is_over:
            assert self.send(Resumed(mode=rng.choice(MODES)), resume=True)
        elif kind == "cancel" and not self.state.is_over:
            assert self.send(Cancelled(), resume=stopped)
            assert self.state.is_over or self.state.frames["."].ending
        elif kind == "signal":
            self.signal(rng.choice(SIGNALS))
        elif kind == "note":
            assert self.send(Noted(text=rng.choice(AWKWARD[1:3])))
        elif kind == "stray":
            assert not self.send(Completed(step=path, claim="c0-0"))
            assert not self.send(Chose(step=path, option="maybe", by="person"))
        elif kind == "rebase":
            self.rebase()
        else:
            self.send(Reset(step=path) if kind == "reset" else Restarted(workflow="w", pin="p"), resume=stopped)

    def rebase(self):
        """Onto the same workflow with one node renamed, or onto a quite different one."""
        before = self.flow, self.documents
        if self.rng.random() < 0.5:
            old = self.rng.choice(self.documents["w"]["nodes"])["id"]
            text = json.dumps(self.documents).replace(f'"{old}"', f'"{old}x"').replace(f".{old}.", f".{old}x.")
            self.documents, renames = json.loads(text), {old: f"{old}x"} if old in self.state.steps else {}
        else:
            self.documents, renames = Author(self.rng, has_time=True).documents, {}
        self.flow = compiled(copy.deepcopy(self.documents))
        if not self.send(Rebased(workflow="w", pin="p", renames=renames), resume=True):
            self.flow, self.documents = before


class CleanupWatch:
    """Holds the trace to this: each `finally` of a workflow that began runs exactly once before its end counts."""

    def __init__(self):
        self.owed = {}  # by frame: None while its work goes on, and then the clean-ups that it has yet to come to
        self.is_lost = False  # a rebase may give or take clean-ups, and a reset to one asks for it to be repeated

    def see(self, flow, state, event):
        moved = [move.step for move in event.trace if move.did == "reset"] + [wish.step for wish in state.returns]
        repeats = any(step.is_cleanup for path in moved for step in location_at(flow, path).outward())
        self.is_lost = self.is_lost or isinstance(event, Rebased) or repeats
        if self.is_lost:
            return
        for move in event.trace:
            frame, _, name = move.step.rpartition("/")
            is_given_up_unentered = move.did == "cancel" and name in (self.owed.get(frame or ".") or ())
            if move.did == "enter" or is_given_up_unentered:
                self.arrive(location_at(flow, move.step))
            elif move.did == "clean":
                assert not self.inside(move.step), "an outer clean-up began before an inner one had run"
                assert self.owed.get(move.step) is None, "its clean-ups began twice"
                self.owed[move.step] = [*find_sequence(flow, move.step).workflow.cleanups]
            elif move.did == "close":
                assert not self.inside(move.step), "it ended before the clean-ups inside it"
                if move.step in self.owed:
                    assert self.owed.pop(move.step) == [], "it ended before its clean-ups"
            elif move.did == "finish":
                assert not [path for path in self.owed if is_within(path, move.step)], "a step went on too early"
        for path in self.owed:
            is_held_at_its_end = path == "." and state.hold and state.frames[path].status == "done"
            assert state.frames[path].status == "running" or is_held_at_its_end, "its clean-ups were dropped"
        assert not (state.is_over and self.owed)

    def arrive(self, location):
        frame = location.sequence.path
        if location.is_cleanup:
            assert self.owed[frame].pop(0) == location.id, "a clean-up was passed over, or ran twice"
        elif location.sequence.branch is None and location.sequence.workflow.cleanups:
            assert self.owed.setdefault(frame, None) is None, "work went on after the clean-ups had begun"

    def inside(self, frame):
        return [path for path in self.owed if path != frame and (frame == "." or is_within(path, frame))]


def check_shape(flow, state, rebased):
    """Each running sequence rests on exactly one thing, and nothing else is open."""
    resting = set()
    for path, frame in state.frames.items():
        sequence = find_sequence(flow, path)
        running = [
            n for n in sequence.nodes if getattr(state.steps.get(sequence.prefix + n), "status", "") == "running"
        ]
        assert running in ([], [frame.cursor] * (frame.status in ("running", "pending"))), (path, running)
        if frame.status == "running":
            step = sequence.prefix + frame.cursor
            holds_more = state.steps[step].status == "running" and state.steps[step].type in ("parallel", "subworkflow")
            rests_on = (step in state.attempts) + (step in state.questions) + holds_more
            assert rests_on == 1 or (state.returns and not rests_on), step
            assert sequence.owner is None or state.steps[sequence.owner.path].status == "running"
            resting.add(step)
    assert {*state.attempts, *(path for path in state.questions if not path.endswith("]"))} <= resting
    for path, step in state.steps.items():
        assert location_at(flow, path).node.type == step.type
        statuses = [state.frames[f"{path}[{name}]"].status for name in step.branches]
        check_slots(state, path, location_at(flow, path).node, rebased)
        assert step.running == statuses.count("running")
    assert state.is_over or state.cursors


def check_slots(state, path, node, rebased):
    """No more branches are at work than may be, and none waits for a slot that only a person's question holds."""
    if not (limit := getattr(node, "max_parallel", None)):
        return
    step = state.steps[path]
    asked = {*state.questions, *(at for at, row in state.attempts.items() if row.wants in ("gate", "interview"))}
    served = {
        at for at, row in state.attempts.items() if row.wants in ("worker", "lead", "script") and not row.is_queued
    }
    running = [f"{path}[{name}]/" for name in step.branches if state.frames[f"{path}[{name}]"].status == "running"]
    cursors = [{at for at in (*state.attempts, *state.questions) if at.startswith(branch)} for branch in running]
    assert sum(bool(each & served) for each in cursors) <= limit or rebased
    if node.takes_turns:
        assert step.running <= 1 or rebased
    elif step.status == "running" and not (rebased or step.stopping or state.returns or state.hold):
        needs = (state.frames[f"{path}[{name}]"].needs for name in step.queue)
        if step.returning or not all(needs):
            assert sum(not each or not each <= asked for each in cursors) >= limit, "a slot is left unused"


def check_times(state, event):
    """No call that trusts `wakes_at` misses anything, and a timeout stands for nobody's choice."""
    for _, attempt in state.attempts.items() if state.status == "running" else ():
        if sleep := attempt.sleep:
            signals = [signal.at for _, signal in state.signals.items() if signal.name == sleep.signal]
            for due in filter(None, [sleep.until, sleep.poll and sleep.since, *signals]):
                assert state.wakes_at and state.wakes_at <= due, "it would oversleep"
    last_moves = {move.step: move for move in event.trace}
    for path in (path for path, move in last_moves.items() if move.by == "on_timeout" and path in state.steps):
        assert isinstance(event, Woke) and "choice" not in state.steps[path].outputs and path not in state.approvals
        assert not any(policies.is_met(state, path + option) for option in ("", ".on", ".back"))


def check_signals(before, state, event):
    """Each signal is kept until one wait takes it, and the oldest of a name goes first."""
    if before is None or isinstance(event, (Restarted, Forked)):
        assert not state.signals
        return
    assert {*state.signals} - {*before.signals} == ({str(event.seq)} if isinstance(event, Signalled) else set())
    gone = {key: signal.name for key, signal in before.signals.items() if key not in state.signals}
    assert sorted(gone.values()) == sorted(move.reason.split("`")[1] for move in event.trace if move.did == "signal")
    assert all(int(key) < int(kept) for key in gone for kept, other in state.signals.items() if other.name == gone[key])
    taken = [str(step.outputs["serial"]) for _, step in state.steps.items() if "serial" in step.outputs]
    assert len({*taken, *state.signals}) == len(taken) + len(state.signals), "a signal counts twice"


def drive(seed, after_each=lambda state: None):
    lead = Lead(seed, after_each)
    for _ in range(EVENTS):
        lead.step()
    return lead


def as_document(state):
    tables = {name: {key: row.dump() for key, row in getattr(state, name).items()} for name in ledger.TABLES}
    history = [EVENT.dump(event) for event in ledger.events(state)]
    return {"format": 2, **state.dump(), **{name: rows for name, rows in tables.items() if rows}, "history": history}


def reads_back(load):
    def check(state):
        document = load(ledger.dumps(state).decode())
        del document["checksum"]
        for path, row in document.get("steps", {}).items():
            if "type" in row.get("previous", ()):  # it was reset whole
                step = document["steps"][path] = Step.load(row).dump()
                assert [row[key] for key in ("status", "type", "visits")] == [
                    PENDING,
                    step["type"],
                    step.get("visits", 0),
                ]
        assert json.dumps(document, sort_keys=True) == json.dumps(as_document(state), sort_keys=True)

    return check


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_run_always_has_a_way_on_and_dispatches_each_attempt_once(seed):
    def reloads(state):
        text = ledger.dumps(state)
        assert ledger.dumps(ledger.loads(text)) == text

    lead = drive(seed, reloads)
    replayed = None
    for flow, event in zip(lead.flows, ledger.events(lead.state)):
        replayed = ledger.loads(ledger.dumps(engine.apply(flow, replayed, event)[0]))
    assert ledger.dumps(replayed) == ledger.dumps(lead.state), "history does not give the snapshot"


@pytest.mark.parametrize("seed", range(3, SEEDS, 10))
def test_a_skim_and_an_outline_tell_what_the_whole_ledger_does(seed):
    def why(events, steps):
        accounts = narration.accounts(narration.tell(events, lambda pin: None))
        return [[said.text for said in accounts.get(step, []) if said.kind in ("reached", "retry")] for step in steps]

    def agrees(state):
        whole, steps = ledger.events(state), state.cursors
        assert why(skimming.about(state, steps), steps) == why(whole, steps)
        assert [*narration.choices(skimming.turning_points(state))] == [*narration.choices(whole)]
        assert ledger.outline_of(ledger.dumps(state)).cursors == steps

    drive(seed, agrees)


@pytest.mark.parametrize("seed", range(0, SEEDS, 15))
def test_the_ledger_reads_back_equal_with_our_yaml_reader(seed):
    state = drive(seed, reads_back(yaml.load)).state
    assert ledger.dumps(damage.read_any(b"# reformatted\n" + ledger.dumps(state))) == ledger.dumps(state)


@pytest.mark.parametrize("seed", range(1, SEEDS, 15))
def test_the_ledger_reads_back_equal_with_pyyaml(seed):
    pyyaml = pytest.importorskip("yaml")
    loader = getattr(pyyaml, "CSafeLoader", pyyaml.SafeLoader)
    state = drive(seed, reads_back(lambda text: pyyaml.load(text, loader))).state
    reformatted = pyyaml.safe_dump(pyyaml.safe_load(ledger.dumps(state).decode()))
    assert ledger.dumps(damage.read_any(reformatted.encode())) == ledger.dumps(state)


@pytest.mark.parametrize("seed", range(2, SEEDS, 5))
def test_no_result_is_refused_however_few_moves_may_follow_it(seed, monkeypatch):
    lead = Lead(seed, lambda state: None)
    send, usual = lead.send, transitions.MAX_MOVES

    def send_within_a_limit(event, **options):
        is_a_result = isinstance(event, Answer) and not isinstance(event, Chose)
        monkeypatch.setattr(transitions, "MAX_MOVES", lead.rng.randint(0, 3) if is_a_result else usual)
        return send(event, **options)

    lead.send = send_within_a_limit
    for _ in range(EVENTS):
        lead.step()  # which asserts that each result is taken, and that the run has a way on
