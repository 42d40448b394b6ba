"""Run a unit's commands and git's hooks. Their output goes to local logs, and its end to whoever must mend it."""

from __future__ import annotations

import os

from maestroctl.errors import Wanting
from maestroctl.run.state import Command
from maestroctl.staged.tree import Checkout
from maestroctl.syntax.values import clip
from maestroctl.system import logs, process

EXCERPT_BYTES = 1500


class Runner:
    def __init__(self, checkout: Checkout, timeout: float) -> None:
        self.checkout = checkout
        self.timeout = timeout
        self.folder = os.path.dirname(checkout.index)

    def shell(self, number: int, text: str) -> None:
        """Raises Wanting if it fails."""
        self._run(f"`{clip(text, 200)}`", f"command-{number}", ["sh", "-c", text], self.checkout.root, {})

    def hook(self, name: str, *arguments: str, staged: bool = True) -> None:
        """If the repository has it. With `staged`, it finds the latest candidate in git's index."""
        if file := self.checkout.hook(name):
            env = {"GIT_EDITOR": ":", **({"GIT_INDEX_FILE": self.checkout.index} if staged else {})}
            self._run(f"git's {name} hook", name, [file, *arguments], self.checkout.top, env)

    def _run(self, what: str, name: str, argv: list[str], folder: str, env: dict[str, str]) -> None:
        log = os.path.join(self.folder, f"{name}.log")
        command = Command(argv=["sh", "-c", 'exec "$@" 2>&1', "sh", *argv], timeout=self.timeout, env=env)
        code, fault = process.run(command, folder, log, os.devnull)
        if code:
            lines = logs.without_colours(logs.read_end(log, EXCERPT_BYTES)[0]).expandtabs(4).splitlines()
            raise Wanting(f"{what} {fault or f'exited with {code}'}", lines, f"All of its output is in {log}.")
