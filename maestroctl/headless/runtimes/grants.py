"""What `--allow` and its role let a host's worker do unasked. The names are those of the tools of `chat`."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

from maestroctl.errors import Usage, did_you_mean
from maestroctl.headless.driver.contract import ALL, Role
from maestroctl.syntax.values import show

EXEC, WRITE, FETCH, READ = NAMES = "exec", "write_file", "web_fetch", "read_file"
LOOKING, COMMITTING = ("diff", "log", "show", "status"), ("add", "commit")

_WORD = r"""(?:[\w@%+=:,./^~-]|'[^']*'|"[^"$`\\]*")+"""  # in which a shell finds nothing to run, redirect or glob
_GIT = rf"git(?: +{_WORD})+"
_BEYOND_GIT = re.compile(r"^(--no-i|/|~)|(^|/)\.\.(/|$)")  # a path outside the repository implies --no-index


def is_mcp(name: str) -> bool:
    return bool(re.fullmatch(r"[\w-]+__[\w-]+", name))


def check(allow: tuple[str, ...], host: str, grants_mcp: bool) -> None:
    for name in allow:
        if name not in (*NAMES, ALL) and not (grants_mcp and is_mcp(name)):
            known = ", ".join([*NAMES, "SERVER__TOOL"] if grants_mcp else NAMES)
            message = f"{host} cannot honour --allow {show(name)}{did_you_mean(name, (*NAMES, ALL))}"
            raise Usage("usage", message, f"Give {known} or {ALL}. Anything else is for the host's own settings.")


class Grants(NamedTuple):
    allow: tuple[str, ...]
    role: Role
    in_worktree: bool

    def suits_role(self, name: str) -> bool:
        """A shell can write, and so might a tool that we know nothing of."""
        return self.role.writes or name in (FETCH, READ)

    def has(self, name: str) -> bool:
        return self.suits_role(name) and (name in self.allow or ALL in self.allow)

    def mcp_tools(self) -> list[str]:
        return [name for name in self.allow if is_mcp(name) and self.suits_role(name)]

    def git_verbs(self) -> tuple[str, ...]:
        """The git commands that need no `exec`. Work leaves a worktree only as a commit."""
        return LOOKING + COMMITTING if self.role.writes and self.in_worktree else LOOKING

    def is_plain_git(self, command: str) -> bool:
        """Whether a shell command is nothing but `git_verbs`."""
        if not re.fullmatch(rf"{_GIT}(?: *(?:&&|;|\n) *{_GIT})*", command.strip()):
            return False
        calls = [shlex.split(call) for call in re.findall(_GIT, command)]
        writes_a_file = any(word.startswith("--ou") for call in calls for word in call)  # --output, however short
        reads_any_file = any(_BEYOND_GIT.search(word) for call in calls if call[1] == "diff" for word in call)
        if writes_a_file or (reads_any_file and not self.has(READ)):
            return False
        return all(call[1] in self.git_verbs() for call in calls)

    def advice(self, cure: str | None) -> str:
        if not self.suits_role(cure or ALL):
            return f"the role `{self.role.name}` may not write, so no --allow permits it"
        is_given = cure in self.allow or (ALL in self.allow and cure in NAMES)
        if cure is None or is_given:
            return "the host's own rules forbid it, whatever --allow says"
        return f"`--allow {cure}` permits it"
