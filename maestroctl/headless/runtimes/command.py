"""Any program as the worker: a shell command that reads the prompt on stdin, and prints the reply."""

from __future__ import annotations

import os
import threading
from pathlib import Path

from maestroctl.core.run import telemetry
from maestroctl.core.workflow.model import MAX_FILE_BYTES, MAX_OUTPUT_BYTES
from maestroctl.errors import Usage
from maestroctl.headless.driver.contract import Job, Options, Runtime, Unavailable, Worker, WorkerFailed
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project

_CANNOT_START = (126, 127)


class CommandRuntime(Runtime):
    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        super().__init__(project, options, processes)
        if not (options.command or "").strip():
            raise Usage("usage", "the runtime `command` needs --command", "Give a shell command that reads stdin.")
        if options.host_args:
            raise Usage("usage", "the runtime `command` has no use for --host-arg", "Put it in --command.")

    def worker(self, job: Job) -> Worker:
        return _Program(self.options.command or "", self.project.root, job)


class _Program(Worker):
    """A program has no memory, so a second message comes after the first and its reply."""

    def __init__(self, command: str, root: str, job: Job) -> None:
        self.command = command
        self.job = job
        self.earlier = ""
        self.report = Path(f"{job.memory}.telemetry")  # where it may say what one call has used
        self._collecting = threading.Lock()
        facts = {
            "SLUG": job.slug,
            "STEP": job.step,
            "ROLE": job.role.name,
            "ROLE_PROMPT": job.role.prompt,
            "WRITES": str(job.role.writes).lower(),
            "MODEL": job.model or "",
            "EFFORT": job.effort or "",
        }
        in_utf8 = {f"MAESTRO_{name}": os.fsdecode(value.encode()) for name, value in facts.items()}
        self.env = {**os.environ, "MAESTRO_ROOT": root, "MAESTRO_TELEMETRY": str(self.report), **in_utf8}

    def say(self, text: str) -> str:
        printed = bytearray()

        def take(line: str) -> None:
            printed.extend(line.encode())
            if len(printed) > MAX_FILE_BYTES:
                raise WorkerFailed("the command printed more than the limit of 8 MB")

        prompt = self.earlier + text
        self._collect()  # what a driver that was killed has left
        try:
            code, stderr = self.job.processes.run(["sh", "-c", self.command], self.job.cwd, prompt, take, self.env)
        finally:
            self._collect()
        if stderr:
            self.job.callbacks.tell("notice", stderr)
        if code in _CANNOT_START:
            raise Unavailable(f"the command could not be started: {stderr}", "Check --command, and PATH.")
        if code:
            raise WorkerFailed(": ".join([f"the command exited with {code}", *stderr.splitlines()[-1:]]))
        reply = printed.decode("utf-8-sig")
        self.earlier = f"{prompt}\n## Your earlier reply\n{reply}\n\n## What is wrong with it\n"
        return reply

    def stop(self) -> None:
        self._collect()

    def _collect(self) -> None:
        """Pass on what the command has reported, once. A bad report leaves the cost unknown, and the reply good."""
        with self._collecting:
            if not self.report.is_file():
                return
            with self.report.open("rb") as file:
                data = file.read(MAX_OUTPUT_BYTES)
            self.report.unlink()
            reported, faults = _read_report(data)
            for fault in faults:
                self.job.callbacks.tell("notice", f"$MAESTRO_TELEMETRY: {fault}")
            tokens = (int(reported.get(key, 0)) for key in ("input_tokens", "output_tokens"))
            self.job.callbacks.spend(next(tokens), next(tokens), reported.get(telemetry.COST))


def _read_report(data: bytes) -> tuple[dict[str, Json], list[str]]:
    try:
        reported = jsontext.decode(data.decode("utf-8-sig").strip())
    except ValueError as error:
        return {}, [f"it cannot be read as JSON: {error}"]
    return telemetry.sifted(reported) if isinstance(reported, dict) else ({}, ["it must hold a JSON object"])


RUNTIME = CommandRuntime
