"""Run a unit's commands and git's hooks. Their output goes to local logs, and its end to whoever must mend it."""

from __future__ import annotations

import os

from maestroctl.errors import CheckFailed
from maestroctl.packs.staged.tree import Checkout
from maestroctl.syntax.values import clip
from maestroctl.system.processes.logged import last_lines, run_logged

EXCERPT_BYTES = 1500


class Runner:
    def __init__(self, checkout: Checkout, timeout: float) -> None:
        self.checkout = checkout
        self.timeout = timeout
        self.folder = os.path.dirname(checkout.index)

    def shell(self, number: int, text: str) -> None:
        """Raises CheckFailed if it fails."""
        self._run(f"`{clip(text, 200)}`", f"command-{number}", ["sh", "-c", text], self.checkout.root, {})

    def hook(self, name: str, *arguments: str, staged: bool = True) -> None:
        """If the repository has it. With `staged`, it finds the latest candidate in git's index."""
        if command := self.checkout.hook(name):
            env = {"GIT_EDITOR": ":", **({"GIT_INDEX_FILE": self.checkout.index} if staged else {})}
            self._run(f"git's {name} hook", name, [*command, *arguments], self.checkout.top, env)

    def _run(self, what: str, name: str, argv: list[str], folder: str, env: dict[str, str]) -> None:
        log = os.path.join(self.folder, f"{name}.log")
        if failure := run_logged(argv, folder, log, self.timeout, env):
            raise CheckFailed(f"{what} {failure}", last_lines(log, EXCERPT_BYTES), f"All of its output is in {log}.")
