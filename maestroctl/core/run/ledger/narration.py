"""A history in words. Every sentence comes from a recorded move, so nothing here decides anything a second time."""

from __future__ import annotations

from typing import Callable, Iterable, Iterator, NamedTuple

from maestroctl.core.run.events import Chose, Event, Forked, Move, Pinning, Rebased, Reset, Restarted, Upgraded
from maestroctl.core.run.facts import is_hash
from maestroctl.core.run.gates import AFTER_A_FAILURE
from maestroctl.core.run.locations import find_location, is_within
from maestroctl.core.run.renames import renamed
from maestroctl.core.run.state import FAILED, PENDING, ROOT, SKIPPED
from maestroctl.core.run.votes import is_same
from maestroctl.core.workflow.model import AUTOPILOT, Flow, Routed
from maestroctl.record import Json

REACHED, VOTED = "reached", "voted"
CARRIED = "carried"  # from a classic ledger: this engine neither saw it nor can replay it
MAX_NAMED = 12


class Remark(NamedTuple):
    """`kind` is REACHED, or the `did` of the move. `move` is the one that decided it, where there was one."""

    step: str
    kind: str
    text: str
    event: Event
    move: Move | None = None


def tell(
    events: Iterable[Event], flow_of: Callable[[str], Flow | None], flow: Flow | None = None
) -> Iterator[tuple[Event, list[Remark]]]:
    """`flow_of` gives a pinned definition, which only adds the text of conditions. `flow` is the one in force."""
    for event in events:
        flow = flow_of(event.pin) if isinstance(event, Pinning) else flow
        yield event, list(_Teller(flow, event).remarks())


def accounts(told: Iterable[tuple[Event, list[Remark]]]) -> dict[str, list[Remark]]:
    """For each step, under its present name, all that has been said of it since the run last came to it."""
    found: dict[str, list[Remark]] = {}
    for event, remarks in told:
        if isinstance(event, Restarted):
            found = {}
        elif isinstance(event, Rebased):
            found = {renamed(path, event.renames): account for path, account in found.items()}
        for remark in remarks:
            if remark.kind == REACHED:
                found[remark.step] = []
            found.setdefault(remark.step, []).append(remark)
    return found


def choices(events: Iterable[Event]) -> Iterator[dict[str, Json]]:
    """Every choice at a gate, be it a person's or autopilot's. One that took a quorum lists its `votes`."""
    cast: dict[str, list[Chose]] = {}  # by gate, while a vote goes on
    for event in events:
        when = {"at": event.at, "seq": event.seq}
        for old in event.choices if isinstance(event, Upgraded) else ():
            yield {"input": None, **old.dump(), "seq": event.seq, "recovery": None, "source": CARRIED}
        if isinstance(event, Chose) and not event.awaits_input:
            standing = (vote for vote in cast.pop(event.step, []) if vote.subject == event.subject)
            earlier = [vote for vote in standing if not is_same(vote.who, event.who)]
            if event.awaits_votes:
                cast[event.step] = [*earlier, event]
                continue
            said = {"step": event.step, "option": event.option, "input": event.input, "by": event.by}
            votes = {"votes": [{**_origin(vote), "seq": vote.seq} for vote in (*earlier, event)]} if earlier else {}
            yield {**said, **_origin(event), **votes, **when, "recovery": event.recovery}
        for move in event.trace:
            if move.did == "auto" and move.option:
                yield {
                    "step": move.step,
                    "option": move.option,
                    "input": None,
                    "by": AUTOPILOT,
                    **when,
                    "recovery": None,
                }


def _origin(choice: Chose) -> dict[str, Json]:
    return {"who": choice.who, "via": choice.via} if choice.via else {}


def by_whom(choice: Chose) -> str:
    """Such as " (owner@example.com, signed)". Empty for a choice of format 1."""
    return f" ({', '.join(filter(None, [choice.who, choice.via]))})" if choice.via else ""


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:MAX_NAMED]) + more


def _taken_over(event: Upgraded) -> Iterator[Remark]:
    for path, step in event.snapshot.steps.items():
        if step.status != PENDING or path in event.snapshot.questions:
            yield Remark(path, REACHED, "it was carried over from the classic engine", event)
        else:
            yield Remark(path, "undone", f"`{path}` had been reset when the run was upgraded", event)
    for caveat in event.caveats:
        yield Remark(caveat.step or "", CARRIED, caveat.text, event)
    for path, question in event.snapshot.questions.items():
        yield Remark(path, "ask", f"the `{question.kind}` gate asks a person about `{path}`: {question.reason}", event)


class _Teller:
    """One event."""

    def __init__(self, flow: Flow | None, event: Event) -> None:
        self.flow = flow
        self.event = event
        self.heading_for: dict[str, tuple[str, Move]] = {}  # each step that an edge has led to, with why
        self.reached: set[str] = set()
        self.automatic: dict[str, str] = {}  # what autopilot did at a step
        self.cleaning: dict[str, str] = {}  # why a frame's clean-ups began
        self.faults: dict[str, str] = {}  # why a step failed, or hit its cap

    def remarks(self) -> Iterator[Remark]:
        if isinstance(self.event, Upgraded):
            yield from _taken_over(self.event)
        if isinstance(self.event, Chose) and self.event.recovery:
            accepted = [f"{path} ({sight[:19]})" for path, sight in self.event.files.items() if not is_hash(path)]
            files = f", with {', '.join(accepted)}" if self.event.option == "accept" and accepted else ""
            yield Remark(self.event.step, "chose", self._choice(self.event, files), self.event)
        if isinstance(self.event, Chose) and self.event.awaits_votes:
            yield Remark(self.event.step, VOTED, self._choice(self.event), self.event)
        for move in self.event.trace:
            step, did = move.step, move.did
            if did in ("enter", "cap", "reset") or move.by == "policy":
                yield from self._arrival(step)
            if did == "enter":
                self.reached.discard(step)
            elif did == "go":
                yield self._departure(move)
            elif did == "reset":
                yield from self._resets(move)
            elif text := self._plainly(move):
                yield Remark(step, did, text, self.event, move)

    def _plainly(self, move: Move) -> str | None:
        if move.did in ("cap", "cancel") or (move.did == "finish" and move.status in (FAILED, SKIPPED)):
            self.faults[move.step] = move.reason or ""
        if move.did == "auto":
            did = f"chose `{move.option}`" if move.option else "assumed the proposals and deferred the rest"
            self.automatic[move.step] = f"autopilot {did} at `{move.step}`"
            return self.automatic[move.step]
        if move.did == "clean":
            whose = "the run" if move.step == ROOT else f"`{move.step}`"
            why = f" ({move.reason})" if move.reason else ""
            self.cleaning[move.step] = f"the work of {whose} ended as {move.status}{why}, so its `finally` began"
            return self.cleaning[move.step]
        reason = move.reason or (self.faults.get(move.step) if move.by in AFTER_A_FAILURE else None)
        return {
            "cap": reason,
            "retry": f"an attempt of `{move.step}` failed, and it is tried again: {reason}",
            "setup": f"`{move.step}` waits for its worktree's setup",
            "signal": f"`{move.step}` took the signal {reason}",
            "sleep": f"`{move.step}` waits for {reason}",
            "redo": f"`{move.step}` starts afresh, since the run was reset into `{move.to}`",
            "cancel": f"`{move.step}` was cancelled: {reason}",
            "ask": f"the `{move.by}` gate asks a person about `{move.step}`" + (f": {reason}" if reason else ""),
        }.get(move.did)

    def _arrival(self, step: str) -> Iterator[Remark]:
        if step not in self.reached:
            self.reached.add(step)
            yield Remark(step, REACHED, self._why_here(step), self.event, self.heading_for.get(step, ("", None))[1])

    def _why_here(self, step: str) -> str:
        event, frame = self.event, step.rpartition("/")[0]
        if step in self.heading_for:
            return self.heading_for[step][0]
        if (frame or ROOT) in self.cleaning:
            return self.cleaning.pop(frame or ROOT)
        if isinstance(event, Reset) and is_within(event.step, step):
            return f"a person reset the run to `{event.step}`"
        if isinstance(event, Forked) and is_within(event.origin.step, step):
            return f"a person forked the run from `{event.origin.slug}` at `{event.origin.step}`"
        if isinstance(event, Chose) and event.recovery and (is_within(event.step, step) or event.recovery == "policy"):
            return self._choice(event)
        return f"`{frame}` began" if frame else "the run began"

    def _choice(self, event: Chose, detail: str = "") -> str:
        gate = f"the `{event.recovery}` gate of `{event.step}`" if event.recovery else f"`{event.step}`"
        did = "voted for" if event.awaits_votes else "chose"
        return f"a person {did} `{event.option}` at {gate}{detail}{by_whom(event)}"

    def _departure(self, move: Move) -> Remark:
        why = self._why_left(move)
        self.heading_for[move.step[: move.step.rfind("/") + 1] + (move.to or "")] = why, move
        self.reached.discard(move.step)
        return Remark(move.step, move.did, f"{why}, so the run went to `{move.to}`", self.event, move)

    def _why_left(self, move: Move) -> str:
        step = move.step
        if move.by == "routes":
            return self._route(move)
        if move.by == "options" and step in self.automatic:
            return self.automatic[step]
        if move.by == "skip" and not (isinstance(self.event, Chose) and self.event.step == step):
            return f"`{step}` failed ({self.faults[step]}), and has `on_fail: skip`"
        if move.by in ("options", "skip") and isinstance(self.event, Chose):
            return self._choice(self.event)
        if move.by == "on_timeout":
            return f"`{step}` got no answer ({self.faults[step]})"
        if move.by == "on_exhausted":
            return self.faults[step]
        return f"`{step}` failed ({self.faults[step]})" if move.by == "on_fail" else f"`{step}` finished"

    def _route(self, move: Move) -> str:
        values = ", ".join(f"{name} is {'missing' if text == 'null' else text}" for name, text in move.values.items())
        read = f" ({values})" if values else ""
        location = find_location(self.flow, move.step) if self.flow else None
        if location is None or not isinstance(location.node, Routed):
            return f"route {move.route} of `{move.step}` matched{read}"
        when = location.node.routes[(move.route or 0) - 1].when
        if when is None:
            return f"`{move.step}` took its last route, since no condition held{read}"
        return f"route {move.route} of `{move.step}` matched, `{' '.join(when.split())}`{read}"

    def _resets(self, move: Move) -> Iterator[Remark]:
        prefix, why = move.step[: move.step.rfind("/") + 1], self._why_here(move.step)
        others = [prefix + name for name in move.steps if prefix + name != move.step]
        if others:
            yield Remark(move.step, move.did, f"going back to `{move.step}` reset {listed(others)}", self.event, move)
        for other in others:
            yield Remark(other, "undone", f"`{other}` was reset on the way back to `{move.step}`: {why}", self.event)
