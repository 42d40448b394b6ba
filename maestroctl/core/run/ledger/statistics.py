"""Sums over the runs of one workflow, for `stats`. Each history is read once, and nothing is replayed."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from maestroctl.core.run import holds, telemetry
from maestroctl.core.run.events import Answer, Chose, Completed, Discarded, Event, Failed, Move, Pinning, Ran, Reset
from maestroctl.core.run.renames import in_any_branch
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import split_branch
from maestroctl.record import Json
from maestroctl.syntax import durations

_OF_PEOPLE = ("gate", "interview")
_CONTAINERS = ("parallel", "subworkflow")  # their time is that of the steps inside them
_NO_CHOICE = ("next", "skip")


class Way(NamedTuple):
    """How a run went from one step to another."""

    step: str  # that decided it
    to: str
    by: str  # routes, options, next, on_fail, on_exhausted, check, failure, reset, or a recovery gate's kind
    route: int | None = None
    option: str | None = None


class Usage:
    """What agents' attempts have reported."""

    def __init__(self) -> None:
        self.attempts = self.unpriced = 0
        self.sums: dict[str, float] = {}

    def add(self, reported: dict[str, Json]) -> None:
        self.attempts += 1
        self.unpriced += not telemetry.is_priced(reported)
        for key in telemetry.AMOUNTS:
            if (amount := telemetry.amount(reported, key)) is not None:
                self.sums[key] = self.sums.get(key, 0) + amount

    def dump(self) -> dict[str, Json]:
        """An amount that none has reported is null, and not 0."""
        sums = {key: round(self.sums[key], 8) if key in self.sums else None for key in telemetry.AMOUNTS}
        return {"attempts": self.attempts, "unpriced_steps": self.unpriced, **sums}


class Costs:
    """Usage in all, and by model."""

    def __init__(self) -> None:
        self.total = Usage()
        self.by_model: dict[tuple[str, str], Usage] = defaultdict(Usage)

    def add(self, reported: dict[str, Json]) -> None:
        model, runtime = (name if isinstance(name := reported.get(key), str) else "" for key in ("model", "runtime"))
        self.total.add(reported)
        self.by_model[model, runtime].add(reported)

    def dump(self) -> dict[str, Json]:
        dearest = sorted(self.by_model.items(), key=lambda row: (-row[1].sums.get(telemetry.COST, 0), row[0]))
        models = [{"model": model or None, "runtime": runtime or None, **u.dump()} for (model, runtime), u in dearest]
        return {**self.total.dump(), "models": models}


class StepSums:
    def __init__(self) -> None:
        self.type: str | None = None
        self.reached = self.judged = self.first_passes = self.laps = self.retries = 0
        self.seconds = self.waiting_seconds = 0
        self.costs = Costs()

    def dump(self) -> dict[str, Json]:
        return {
            **{key: value for key, value in vars(self).items() if key != "costs"},
            "first_pass_rate": round(self.first_passes / self.judged, 4) if self.judged else None,
            **self.costs.dump(),
        }


class WorkflowSums:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.steps: dict[str, StepSums] = defaultdict(StepSums)  # in the order in which they were first reached
        self.costs = Costs()
        self.pins: Counter[str] = Counter()
        self.latest = ("", "")  # when the newest run was last written, and its slug
        self.taken: Counter[Way] = Counter()  # the workflow's own arrows
        self.causes: Counter[Way] = Counter()  # of work that was done again
        self.runs_with: Counter[Way] = Counter()
        self.examples: dict[Way, tuple[str, str, str]] = {}  # the slug, the pin and the path of each one's latest

    def add(self, state: State, events: list[Event]) -> None:
        """What a fork shares with its source is counted there."""
        shared = state.origin.seq if state.origin else 0
        self.statuses[state.status] += 1
        self.pins[state.pin] += 1
        self.latest = max(self.latest, (state.updated_at, state.slug))
        _Reading(self, state, events[:shared]).read(events[shared:])

    def dump(self) -> dict[str, Json]:
        return {
            "runs": sum(self.statuses.values()),
            "statuses": dict(self.statuses.most_common()),
            "seconds": sum(step.seconds for step in self.steps.values() if step.type != "wait"),
            "waiting_seconds": sum(step.waiting_seconds for step in self.steps.values()),
            **self.costs.dump(),
            "steps": [{"step": name, **step.dump()} for name, step in self.steps.items()],
        }


class _Reading:
    """One run's history, on its way into the sums. Times are seconds from its first event."""

    def __init__(self, sums: WorkflowSums, state: State, inherited: list[Event]) -> None:
        self.sums, self.state = sums, state
        self.pin = [state.pin, *(event.pin for event in inherited if isinstance(event, Pinning))][-1]
        rows = [(path, in_any_branch(path), step) for path, step in state.steps.items()]
        self.lists = {general for _, general, step in rows if step.iterates}
        self.types = {self.name_of(path): step.type for path, _, step in rows}
        self.now = self.before = 0  # of this event, and of the one before it
        self.since: dict[str, int] = {}  # the steps that are open, and up to when their time has been counted
        self.asked: dict[str, int] = {}  # when each recovery gate was raised
        self.is_first_pass: dict[str, bool | None] = {}  # None until its first attempt has ended
        self.causes: Counter[Way] = Counter()
        self.choices: dict[str, Way] = {}  # the latest in each sequence, by its prefix

    def name_of(self, path: str) -> str:
        """The items of a `for_each` count together, as `node[*]`. Fixed branches stay apart."""
        if "[" not in path:
            return path
        general, parts = "", []
        for name, branch in map(split_branch, path.split("/")):
            parts.append(name if branch is None else f"{name}[{'*' if general + name in self.lists else branch}]")
            general += f"{name}/"
        return "/".join(parts)

    def step(self, path: str) -> StepSums:
        name = self.name_of(path)
        found = self.sums.steps[name]
        found.type = self.types.get(name, found.type)
        return found

    def read(self, events: list[Event]) -> None:
        for event in events:
            self.before, self.now = self.now, max(durations.between(events[0].at, event.at), self.now)
            self.pin = event.pin if isinstance(event, Pinning) else self.pin
            if isinstance(event, (Answer, Discarded)):
                self._note_answer(event)
            last_go: dict[str, Way] = {}
            for move in event.trace:
                self._note_move(event, move, last_go)
        for path, is_first_pass in self.is_first_pass.items():
            step = self.step(path)
            step.reached += 1
            step.judged += is_first_pass is not None
            step.first_passes += bool(is_first_pass)
        self.sums.causes.update(self.causes)
        self.sums.runs_with.update(self.causes.keys())

    def _note_answer(self, event: Answer | Discarded) -> None:
        if isinstance(event, Chose) and event.recovery:
            return self._note_recovery(event)
        if not isinstance(event, Discarded):
            self._count_time(event.step)
        is_an_agents = isinstance(event, Failed) and self.step(event.step).type == "agent"
        if isinstance(event, Completed) or is_an_agents or event.telemetry:
            self.step(event.step).costs.add(event.telemetry)
            self.sums.costs.add(event.telemetry)
        return None

    def _note_recovery(self, event: Chose) -> None:
        """A hold that `next` raised has no event of its own, so it is taken to have stood since the one before."""
        path, branch = split_branch(event.step)
        asked = self.asked.pop(event.step, self.before)
        waited = self.now - (self.before if event.hold else asked)
        self.step(path).waiting_seconds += waited
        if event.recovery in holds.KINDS:  # the other steps were held back
            self.since = {other: min(since + waited, self.now) for other, since in self.since.items()}
        elif event.option == "retry" or (event.recovery == "writes" and event.option != "abort"):
            self.step(path).retries += 1
            self._sent_back(Way(event.step, event.step, event.recovery or "", option=event.option))
            self.since.update({} if branch else {path: self.now})

    def _count_time(self, path: str, overdue: int = 0) -> None:
        """`overdue` is how long the step had been over when a call noticed that."""
        if path in self.since:
            step, passed, self.since[path] = self.step(path), max(self.now - overdue - self.since[path], 0), self.now
            if step.type in _OF_PEOPLE:
                step.waiting_seconds += passed
            elif step.type not in _CONTAINERS:
                step.seconds += passed

    def _note_move(self, event: Event, move: Move, last_go: dict[str, Way]) -> None:
        path = move.step
        if move.did == "enter":
            self.since[path], is_a_lap = self.now, path in self.is_first_pass
            self.step(path).laps += is_a_lap
            self.is_first_pass[path] = False if is_a_lap else None
        elif move.did in ("finish", "cancel"):
            self._count_time(path, durations.between(move.at, event.at) if move.at else 0)
            self.since.pop(path, None)
            if move.did == "finish" and self.is_first_pass.get(path, False) is None:
                self.is_first_pass[path] = move.status == DONE
        elif move.did == "retry":
            self.step(path).retries += 1
            self.is_first_pass[path] = False
            self._sent_back(Way(path, path, "check" if isinstance(event, Ran) and event.check else "failure"))
        elif move.did == "ask":
            self.asked[path] = self.now
        elif move.did == "go":
            way = self._note_go(event, move)
            last_go[way.to] = way
        elif move.did == "reset":
            self._note_return(event, move, last_go.get(path))

    def _note_go(self, event: Event, go: Move) -> Way:
        option = None
        if go.by == "options":
            chosen = [move.option for move in event.trace if move.did == "auto" and move.step == go.step]
            option = [*chosen, getattr(event, "option", None)][0]
        way = Way(go.step, _prefix_of(go.step) + (go.to or ""), go.by or "", go.route, option)
        self.sums.taken[self._named(way)] += 1
        if way.by not in _NO_CHOICE:
            self.choices[_prefix_of(go.step)] = way
        return way

    def _note_return(self, event: Event, reset: Move, go: Way | None) -> None:
        """A step that had no choice, such as a fix that leads back to the tests, is not why the work is done again."""
        to, prefix = reset.step, _prefix_of(reset.step)
        if go:
            choice = self.choices.get(prefix, go)
            self._sent_back(choice if choice.step[len(prefix) :] in reset.steps and go.by in _NO_CHOICE else go)
        elif isinstance(event, Reset) and event.step == to:
            self._sent_back(Way(to, to, "reset"))
        elif isinstance(event, Chose) and event.recovery and event.option in ("redo", "review"):
            self._sent_back(Way(event.step, to, event.recovery, option=event.option))

    def _sent_back(self, way: Way) -> None:
        cause = self._named(way)
        self.causes[cause] += 1
        self.sums.examples[cause] = self.state.slug, self.pin, way.step

    def _named(self, way: Way) -> Way:
        return Way(self.name_of(way.step), self.name_of(way.to), way.by, way.route, way.option)


def _prefix_of(path: str) -> str:
    """What the paths of a step and of the others in its sequence begin with."""
    return path[: path.rfind("/") + 1]
