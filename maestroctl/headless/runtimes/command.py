"""Any program as the worker: a shell command that reads the prompt on stdin, and prints the reply."""

from __future__ import annotations

import os

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Usage
from maestroctl.headless.driver.contract import Job, Options, Runtime, Unavailable, Worker, WorkerFailed
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project

_CANNOT_START = (126, 127)


class CommandRuntime(Runtime):
    REPORTS_COST = False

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
        self.env = {**os.environ, "MAESTRO_ROOT": root, **in_utf8}

    def say(self, text: str) -> str:
        printed = bytearray()

        def take(line: str) -> None:
            printed.extend(line.encode())
            if len(printed) > MAX_FILE_BYTES:
                raise WorkerFailed("the command printed more than the limit of 8 MB")

        prompt = self.earlier + text
        code, stderr = self.job.processes.run(["sh", "-c", self.command], self.job.cwd, prompt, take, self.env)
        if stderr:
            self.job.callbacks.tell("notice", stderr)
        if code in _CANNOT_START:
            raise Unavailable(f"the command could not be started: {stderr}", "Check --command, and PATH.")
        if code:
            raise WorkerFailed(": ".join([f"the command exited with {code}", *stderr.splitlines()[-1:]]))
        reply = printed.decode("utf-8-sig")
        self.earlier = f"{prompt}\n## Your earlier reply\n{reply}\n\n## What is wrong with it\n"
        return reply


RUNTIME = CommandRuntime
