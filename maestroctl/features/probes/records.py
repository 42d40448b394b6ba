"""What a host has recorded of its subagents, and how that holds against their routes."""

from __future__ import annotations

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.features.install.hosts import Host
from maestroctl.features.probes.wanted import Route
from maestroctl.record import Json
from maestroctl.syntax.values import dig

MAX_BYTES = 8 << 20  # of one record. A probe's has about 100 KB.
_CLOCK_SLACK_S = 5  # a file's time is coarser than the clock
VERIFIED, UNVERIFIED, MISMATCH = "verified", "unverified", "mismatch"
_WORST_FIRST = (MISMATCH, UNVERIFIED, VERIFIED)


class Turn(NamedTuple):
    model: str | None
    effort: str | None


class Worker(NamedTuple):
    task: str  # its name and what it was told, in which a nonce is looked for
    role: str | None
    version: str | None  # the host's
    is_fresh: bool
    turns: list[Turn]
    has_answered: bool
    is_whole: bool  # whether all of its record was read


class Recorder:
    """One host, as a witness."""

    TITLE: str
    MARKER: str  # the variable in which its shell has the conversation's id
    SKILL_MARK: str  # what the person types there before a skill's name
    ADVICE: str  # on what overrides a route
    OVERRIDES: str  # a pattern for the variables that can change a subagent's model or effort

    def __init__(self, host: Host) -> None:
        self.host = host

    @property
    def conversation(self) -> str | None:
        """The one whose shell started this process."""
        found = os.environ.get(self.MARKER, "")
        return found if re.fullmatch(r"[\w-]+", found) else None

    def version(self) -> str | None:
        """An editor may bring its own copy of the host, so the one on PATH is asked only from outside."""
        found = re.search(r"\d+\.\d+\.\d+\S*", (self.conversation and self.running_version()) or self._ask_version())
        return found[0] if found else None

    def _ask_version(self) -> str:
        if program := self.host.program():
            with suppress(OSError, subprocess.TimeoutExpired):
                done = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
                return done.stdout.decode(errors="replace")
        return ""

    def settings(self) -> list[Json]:
        """What each of its files of settings says, less what the host itself notes there in daily use."""
        raise NotImplementedError

    def running_version(self) -> str | None:
        raise NotImplementedError

    def transcripts(self, conversation: str) -> Iterator[Path]:
        raise NotImplementedError

    def workers(self, conversation: str, since: float) -> Iterator[Worker]:
        """Those that a conversation has started. Records that are older than `since` are not opened."""
        raise NotImplementedError

    def is_model(self, recorded: str, wanted: str) -> bool:
        return recorded == wanted


def changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def newer(paths: Iterator[Path], since: float) -> list[Path]:
    return sorted(path for path in paths if changed_at(path) >= since - _CLOCK_SLACK_S)


def entries(file: Path) -> Iterator[dict[str, Json]]:
    """Each line that is a JSON object, in the first MAX_BYTES. The host may be in the middle of the last."""
    with suppress(OSError), file.open("rb") as stream:
        while line := stream.readline(MAX_BYTES - stream.tell()):
            with suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(line), dict):
                    yield entry


def fits(file: Path) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) <= MAX_BYTES


def text_at(entry: Json, *keys: str) -> str | None:
    found = dig(entry, list(keys))
    return found if isinstance(found, str) and found else None


def words_of(content: Json) -> str:
    """A message's own text, without the results of tools."""
    if isinstance(content, list):
        return "\n".join(text_at(part, "text") or "" for part in content)
    return content if isinstance(content, str) else ""


class Verdict(NamedTuple):
    status: str
    detail: str


def worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))


def judge(recorder: Recorder, version: str, role: str, route: Route, workers: list[Worker]) -> Verdict:
    """Every worker that had the probe must pass, so a second try does not hide the first."""
    if not workers:
        return Verdict(UNVERIFIED, f"{recorder.TITLE} has recorded no subagent with this probe")
    if faults := [fault for worker in workers for fault in _faults(recorder, version, role, route, worker)]:
        status = worst(faults).status
        return Verdict(status, "; ".join(dict.fromkeys(fault.detail for fault in faults if fault.status == status)))
    model, effort = workers[0].turns[0]
    ran_on = f"{model} at {effort} effort" if effort else model
    return Verdict(VERIFIED, f"ran on {ran_on}, in a fresh context")


def _faults(recorder: Recorder, version: str, role: str, route: Route, worker: Worker) -> Iterator[Verdict]:
    if not worker.is_fresh:  # its record then has the lead's turns too
        yield Verdict(MISMATCH, "it inherited the lead's conversation")
        return
    if worker.role != role:
        yield Verdict(UNVERIFIED, f"it was not started as `{role}`, so that role's file was not tried")
    if worker.version != version:
        yield Verdict(UNVERIFIED, f"its record is not from {recorder.TITLE} {version}")
    if not worker.is_whole:
        yield Verdict(UNVERIFIED, "its record is too long to be a probe's")
    if not (worker.has_answered and worker.turns):
        yield Verdict(UNVERIFIED, "no finished turn of it is recorded")
    for turn in worker.turns:
        if turn.model is None:
            yield Verdict(UNVERIFIED, "its model is not recorded")
        if turn.effort is None and route.effort:
            yield Verdict(UNVERIFIED, "its effort is not recorded")
        if turn.model and route.model and not recorder.is_model(turn.model, route.model):
            yield Verdict(MISMATCH, f"its model was {turn.model}, not {route.model}")
        if turn.effort and route.effort and turn.effort != route.effort:
            yield Verdict(MISMATCH, f"its effort was {turn.effort}, not {route.effort}")
