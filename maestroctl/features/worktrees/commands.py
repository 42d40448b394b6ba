"""Run a project's commands one after another, each to a log of its own, of which a failed one's end is shown."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Collection, Iterable, Mapping, Sequence, Union

from maestroctl.core.workflow.model import WORD
from maestroctl.errors import Usage
from maestroctl.features.worktrees.preparing import DEFAULT_TIMEOUT
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import lock
from maestroctl.system.processes.logged import last_lines, run_logged

TAIL_BYTES = 1300  # of all failed commands together, so that a prompt's share of a report holds them whole
TAIL_LINES = 40  # of each

Command = Union[str, Sequence[str]]


def run_commands(
    commands: Mapping[str, Command],
    folder: str,
    logs: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    env: Mapping[str, str] | None = None,
    stop_after: Collection[str] | None = None,
) -> list[dict[str, Json]]:
    """Run named commands in `folder`, and give the `name`, `command`, `failure`, `log` and `tail` of each that ran.

    A command is text for `sh -c`, or an argv. `logs` is a folder, which gets NAME.log. Two calls with the same `logs`
    never overlap, even if the first was killed. A failure ends the run; with `stop_after`, only that of those names.
    """
    os.makedirs(logs, exist_ok=True)
    with lock.wait_for(os.path.join(logs, ".lock"), f"the commands that log to {logs} are still running") as held:
        batch = Batch(commands, folder, logs, timeout, env or {}, held)
        for name in commands:
            if not batch.run(name) and (stop_after is None or name in stop_after):
                break
        return batch.results()


class Batch:
    """One run of some commands. Their processes hold the lock too, so that it outlasts the caller's death."""

    def __init__(
        self,
        commands: Mapping[str, Command],
        folder: str,
        logs: str,
        timeout: float,
        env: Mapping[str, str],
        held: lock.Lock,
    ) -> None:
        _refuse_if_unfit(commands)
        self.commands, self.folder, self.logs = commands, folder, logs
        self.timeout, self.env, self.held = timeout, dict(env), held
        self.failures: dict[str, str | None] = {}  # of each that has run
        self.remove_logs(commands)

    def log(self, name: str) -> str:
        return os.path.join(self.logs, f"{name}.log")

    def remove_logs(self, names: Iterable[str]) -> None:
        """Remove an earlier run's logs, which could be taken for this one's."""
        for name in names:
            with suppress(FileNotFoundError):
                os.unlink(self.log(name))

    def run(self, name: str) -> bool:
        """Run one, and say whether it passed."""
        command = self.commands[name]
        argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
        self.failures[name] = run_logged(argv, self.folder, self.log(name), self.timeout, self.env, self.held)
        return self.failures[name] is None

    def results(self) -> list[dict[str, Json]]:
        share = TAIL_BYTES // max(1, sum(map(bool, self.failures.values())))
        return [
            {
                "name": name,
                "command": self.commands[name],
                "failure": failure,
                "log": self.log(name),
                "tail": last_lines(self.log(name), share)[-TAIL_LINES:] if failure else [],
            }
            for name, failure in self.failures.items()
        ]


def _refuse_if_unfit(commands: Mapping[str, Json]) -> None:
    for name, command in commands.items():
        words = command if isinstance(command, (list, tuple)) else [command]
        if not re.fullmatch(WORD.pattern, name):
            raise Usage("bad_command", f"a command's name must be {WORD.expected}, not {show(name)}")
        if not (words and all(isinstance(word, str) and "\0" not in word for word in words) and words[0].strip()):
            raise Usage("bad_command", f"the command `{name}` must be shell text or an argv, not {show(command)}")
