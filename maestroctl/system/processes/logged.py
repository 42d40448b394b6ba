"""A project's own commands and hooks, as a pack's helper runs them: to a log, of which the end is shown."""

from __future__ import annotations

import os
from typing import Mapping

from maestroctl.core.run.state import Command
from maestroctl.syntax import without_escapes
from maestroctl.syntax.values import clip
from maestroctl.system import logs
from maestroctl.system.lock import Lock
from maestroctl.system.processes import command


def run_logged(
    argv: list[str],
    folder: str,
    log: str,
    timeout: float,
    env: dict[str, str],
    lock: Lock | int | None = None,
    *,
    base_env: Mapping[str, str] | None = None,
) -> str | None:
    """Run a command, and say how it failed, if it did. The log has stdout and stderr as they came.

    `env` is added to `base_env`, or else to this process's environment. If this process is killed, the command is
    ended with all that it has started, and `lock` is held until then. Raises Setup if the supervisor is killed.
    """
    merged = Command(argv=["sh", "-c", 'exec "$@" 2>&1', "sh", *argv], timeout=timeout, env=env)
    locks = lock.descriptors if isinstance(lock, Lock) else [] if lock is None else [lock]
    with open(log, "wb") as out, open(os.devnull, "wb") as err:
        outcome = command.run(merged, folder, (out.fileno(), err.fileno()), env=base_env, locks=locks)
    if outcome is None:
        raise command.cut_off(f"`{clip(' '.join(argv), 200)}`")
    return (outcome.fault or f"exited with {outcome.code}") if outcome.code else None


def last_lines(log: str, size: int) -> list[str]:
    return without_escapes(logs.read_end(log, size)[0]).expandtabs(4).splitlines()
