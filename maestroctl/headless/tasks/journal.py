"""A task's files, which lie in its run's folder.

task.jsonl    its events, one a line. It only grows, and is locked for every read and write.
task.lock     held from the moment that the task is queued until its process has recorded how it ended
task.memory   the runtime's memory of the conversation
"""

from __future__ import annotations

import json
import os
from contextlib import contextmanager
from typing import Iterator

from maestroctl.errors import Setup
from maestroctl.headless.tasks.state import CANCELLED, FAILED, LOG, SHOWN, STATUS, TaskState
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files, lock, now, redaction
from maestroctl.system.project import LOCAL, LOCAL_RUNS, Project, store

_LIST_HINT = "`maestroctl task list` lists the tasks."


class Task:
    def __init__(self, project: Project, id: str) -> None:
        self.project = project
        self.id = id
        self.state = TaskState()  # as of the last `locked`
        self.events: list[Json] = []
        self._read_to = 0

    @classmethod
    def create(cls, project: Project) -> Task:
        while True:
            task = cls(project, os.urandom(4).hex())
            try:
                os.mkdir(project.local_for_writing("runs", task.id), 0o700)
            except FileExistsError:
                continue
            os.close(os.open(task.file("jsonl"), os.O_CREAT, 0o666))
            for folder in (f"{LOCAL_RUNS}/{task.id}", LOCAL_RUNS, LOCAL):
                files.sync(project.path(folder))
            return task

    @classmethod
    def find(cls, project: Project, typed: str) -> Task:
        """Find a task by its id, or the start of that."""
        prefix = typed.lower().replace("task-", "", 1)
        found = [id for id in store.task_ids(project) if prefix and id.startswith(prefix)]
        if not found:
            raise Setup("no_task", f"there is no task {show(typed)}", _LIST_HINT)
        if len(found) > 1:
            raise Setup("no_task", f"{show(typed)} could be {' or '.join(found[:5])}", "Type more of the id.")
        return cls(project, found[0])

    def file(self, kind: str) -> str:
        return self.project.path(LOCAL_RUNS, self.id, f"task.{kind}")

    @property
    def began(self) -> int:
        """Finer than its events' times. Nothing is ever written to this file."""
        return os.stat(self.file("lock")).st_mtime_ns if os.path.exists(self.file("lock")) else 0

    @contextmanager
    def locked(self) -> Iterator[TaskState]:
        """Up to date, and staying so. Whoever first finds that the task's process has died records that."""
        with lock.wait_for(self.file("jsonl"), f"another process holds the lock of the task {self.id}"):
            self._catch_up()
            if self.events and self.state.is_active and not self.has_a_process():
                self.record(self._death())
            yield self.state

    def _death(self) -> Json:
        return status(CANCELLED) if self.state.is_cancelling else status(FAILED, reason="its process died", died=True)

    def peek(self) -> TaskState:
        """As `look`, for an onlooker, who takes no lock and records nothing. Call it once."""
        data = files.read_bytes(self.file("jsonl")) or b""
        for line in data.split(b"\n")[:-1]:
            self._apply(line)
        has_ended = self.events and self.state.is_active and not self.has_a_process()
        if has_ended and os.path.getsize(self.file("jsonl")) == len(data):  # else it has just recorded how
            self.state.apply({**self._death(), "at": self.state.updated_at})
        return self.state

    def look(self) -> TaskState:
        with self.locked() as state:
            return state

    def record(self, *events: Json) -> None:
        """Append events, only while the journal is locked. If the disk does not take all the events, none is left."""
        numbered = enumerate(events, len(self.events) + 1)
        lines = (json.dumps({"event": e["event"], "seq": seq, "at": now(), **e}) + "\n" for seq, e in numbered)
        try:
            with open(self.file("jsonl"), "a") as file:
                file.write("".join(lines))
                file.flush()
                if any(map(_must_last, events)):
                    files.flush(file.fileno())
        except OSError as error:
            os.truncate(self.file("jsonl"), self._read_to)
            error.filename = self.file("jsonl")
            raise
        self._catch_up()

    def note_shown(self, question: Json) -> None:
        """A person or a program has been given this question, and so may answer it."""
        with self.locked() as state:
            if state.question and state.question["seq"] == question["seq"] and not state.is_shown:
                self.record({"event": SHOWN})

    def public(self, after: int = 0) -> list[Json]:
        return [{**event, "task": self.id} for event in self.events[after:] if event["event"].startswith("task:")]

    def has_a_process(self) -> bool:
        return lock.is_held(self.file("lock"))

    def _catch_up(self) -> None:
        with open(self.file("jsonl"), "r+b") as file:
            file.seek(self._read_to)
            for line in file:
                if not line.endswith(b"\n"):  # its writer was killed
                    file.truncate(self._read_to)
                    return
                self._apply(line)
                self._read_to += len(line)

    def _apply(self, line: bytes) -> None:
        try:
            event = json.loads(line)
            self.state.apply(event)
        except (ValueError, LookupError, TypeError):
            message = f"line {len(self.events) + 1} of {self.project.relative(self.file('jsonl'))} is damaged"
            raise Setup("bad_task", message, "Mend it, or delete its folder to forget the task.") from None
        self.events.append(event)


def _must_last(event: Json) -> bool:
    """What the agent is doing can be lost to a power cut, but nothing else."""
    return event["event"] != LOG or event["kind"] in ("message", "answer")


def status(word: str, **more: Json) -> Json:
    return {"event": STATUS, "status": word, **more}


def log(kind: str, text: str) -> Json:
    return {"event": LOG, "kind": kind, "text": redaction.recordable(text)}
