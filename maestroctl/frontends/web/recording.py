"""A run as the board holds it: read once for each change of its ledger, and wound back by replay.

It restores no pinned definition or worktree, and writes no cache.
"""

from __future__ import annotations

import threading
from functools import cached_property, lru_cache
from time import monotonic

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Event, Pinning
from maestroctl.core.run.ledger import audit, narration, visits
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import CONFIG_FILE, Flow
from maestroctl.errors import Setup
from maestroctl.frontends.web import watch
from maestroctl.frontends.web.calls import sights
from maestroctl.record import Json
from maestroctl.system.files import stat_of
from maestroctl.system.project.library import Library
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import log, needs
from maestroctl.verbs.inspect.needs import Need
from maestroctl.verbs.session import pinning

_KEPT_RUNS = 8
_KEPT_EVERY = 50  # events, between the states that a replay starts from


class Recording:
    """Hold its `lock` while you use it."""

    def __init__(self, context: Context, slug: str) -> None:
        self.context = context
        self._reader = watch.reader(context, slug)
        self.store = self._reader.stores[slug]
        self.lock = threading.Lock()
        self.seen: object = None
        self._history = ""
        self.told: list[tuple[Event, list[narration.Remark]]] = []
        self._waypoints: list[State] = []
        self._flows: dict[str, tuple[object, Flow | None]] = {}
        self._checked: object = None  # the pin and the workflow's files, when `halt` was worked out
        self._unedited: pinning.Compiled | None = None
        self.halt: Setup | None = None
        self._needs: tuple[object, list[Need]] = None, []

    def refresh(self) -> None:
        """Catch up with the ledger. Raises Setup if there is no such run, or its ledger is damaged."""
        seen = self.store.stamp(), sights(self.store.project.path(f, "pinned") for f in self.store.folders)
        if seen != self.seen:
            self.seen = None
            self._read()
            self.seen = seen
        self._look_for_edits()

    def _read(self) -> None:
        """A history mostly only grows, and then only its new events are decoded."""
        self.state = self.store.load()
        history = ledger.history_text(self.state)
        if not history.startswith(self._history):  # repaired, or begun anew
            self.told, self._waypoints = [], []
        pin = next((event.pin for event, _ in reversed(self.told) if isinstance(event, Pinning)), None)
        news = ledger.events_after(self.state, len(self.told))
        self.told = [*self.told, *narration.tell(news, self.pinned, self.pinned(pin) if pin else None)]
        self._history = history
        self.rows = list(log.timeline(self.told))
        self.now = Moment(self, self.state)

    def pinned(self, pin: str) -> Flow | None:
        """The workflow's files stand in for a lost definition, if they still mean the same."""
        seen = stat_of(self.store.pinned_path(self.state, pin))
        if pin not in self._flows or self._flows[pin][0] != seen:
            self._flows[pin] = seen, pinning.read_pinned(self.store, self.state, pin)
        return self._flows[pin][1] or (self._unedited.flow if self._unedited and self._unedited.pin == pin else None)

    def sources(self) -> object:
        flow, library = self.pinned(self.state.pin), Library(self.context.project)
        files = dict.fromkeys([CONFIG_FILE, self.state.workflow, *(flow.workflows if flow else ())])
        for pack in flow.code if flow else ():
            library.watch_code(pack)
        seen = sights([self.store.pinned_path(self.state), *map(library.path, files)])
        return self.state.pin, self.state.keeps_pin, seen, library.sources

    def _look_for_edits(self) -> None:
        """A run that is done needs its workflow's files only in place of a lost definition."""
        if self.state.status == DONE and self.pinned(self.state.pin):
            self._checked = self.halt = None
        elif (sources := self.sources()) != self._checked:
            self._checked, self._unedited, self.halt = sources, None, None
            try:
                self._unedited = pinning.unedited(self.context, self.store, self.state)
            except Setup as problem:
                self.halt = problem

    def needs(self, watched: object) -> list[Need]:
        """What it needs a person for now. Files beyond the `watched` may hold it back, so the clock counts too."""
        grounds = self.seen, self._checked, watched, monotonic() // watch.LOOK_AGAIN
        if grounds != self._needs[0]:
            self._needs = grounds, needs.of_run(self._reader, self.store.slug)
        return self._needs[1]

    def at(self, seq: int | None) -> Moment:
        """The run after this event, or with None as the snapshot has it. Raises Unreplayable."""
        if seq is None or seq >= len(self.told):
            return self.now
        seq = max(seq, 1)
        passed = self._waypoints[: seq // _KEPT_EVERY]
        state = passed[-1] if passed else None
        events = (event for event, _ in self.told[len(passed) * _KEPT_EVERY : seq])
        for later in audit.replay(events, self.pinned, state):
            state = later
            if state.seq == (len(self._waypoints) + 1) * _KEPT_EVERY:
                self._waypoints.append(state)
        assert state
        return Moment(self, state)


class Moment:
    """A run as it stood after one event."""

    def __init__(self, recording: Recording, state: State) -> None:
        self.recording = recording
        self.state = state
        self.is_now = state is recording.state
        self.told = recording.told[: state.seq]
        self.rows: list[dict[str, Json]] = recording.rows[: state.seq]

    @property
    def flow(self) -> Flow | None:
        return self.recording.pinned(self.state.pin)

    @cached_property
    def accounts(self) -> dict[str, list[narration.Remark]]:
        return narration.accounts(self.told)

    @cached_property
    def visits(self) -> dict[str, list[visits.Visit]]:
        return visits.by_step(self.told)


recording_of = lru_cache(_KEPT_RUNS)(Recording)
