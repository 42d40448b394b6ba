"""A project's own commands and hooks, as a pack's helper runs them: to a log, of which the end is shown."""

from __future__ import annotations

import os

from maestroctl.run.state import Command
from maestroctl.system import logs, process


def run_logged(
    argv: list[str], folder: str, log: str, timeout: float, env: dict[str, str], lock: int | None = None
) -> str | None:
    """How it failed, if it did. The log has stdout and stderr as they came."""
    command = Command(argv=["sh", "-c", 'exec "$@" 2>&1', "sh", *argv], timeout=timeout, env=env)
    code, fault = process.run(command, folder, log, os.devnull, lock)
    return (fault or f"exited with {code}") if code else None


def last_lines(log: str, size: int) -> list[str]:
    return logs.without_colours(logs.read_end(log, size)[0]).expandtabs(4).splitlines()
