"""Run a unit's commands and git's hooks. Their output goes to local logs, and its end to whoever must mend it."""

from __future__ import annotations

import os

from maestroctl import api
from maestroctl.api import CheckFailed
from staged.tree import Checkout

_MAX_SHOWN = 200  # characters of a command


class Runner:
    def __init__(self, checkout: Checkout, timeout: float) -> None:
        self.checkout = checkout
        self.timeout = timeout
        self.folder = os.path.dirname(checkout.index)

    def shell(self, number: int, text: str) -> None:
        """Run one command of the verification. Raises CheckFailed if it fails."""
        self._run(f"`{api.clip(text, _MAX_SHOWN)}`", f"command-{number}", text, self.checkout.root, {})

    def hook(self, name: str, *arguments: str, staged: bool = True) -> None:
        """Run a hook, if the repository has it. With `staged`, it finds the latest candidate in git's index."""
        if command := self.checkout.hook(name):
            env = {"GIT_EDITOR": ":", **({"GIT_INDEX_FILE": self.checkout.index} if staged else {})}
            self._run(f"git's {name} hook", name, [*command, *arguments], self.checkout.top, env)

    def _run(self, what: str, name: str, command: str | list[str], folder: str, env: dict[str, str]) -> None:
        (result,) = api.run_commands({name: command}, folder, self.folder, timeout=self.timeout, env=env)
        if result["failure"]:
            raise CheckFailed(
                f"{what} {result['failure']}", result["tail"], f"All of its output is in {result['log']}."
            )
