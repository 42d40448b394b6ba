"""What a repository is written in, and the commands that build and test it.

`folders` walks the repository. Each kind of manifest has a reader, which turns a folder into a `Part` or into nothing.
`proposal` joins the parts. Nothing here runs a project's code.
"""

from __future__ import annotations

import shlex
from typing import Iterable, NamedTuple, Sequence

from maestroctl.record import Json
from maestroctl.syntax.values import dig

KINDS = ("setup", "build", "test", "lint", "typecheck", "e2e")


class Part(NamedTuple):
    """What one manifest gives. A member of a workspace or multi-module build has no commands: its top has."""

    manifest: str
    stacks: Sequence[str]
    commands: dict[str, str]  # to run in the manifest's folder. An empty one is none.
    notes: Sequence[str] = ()


def within(path: str, command: str) -> str:
    if path == "." or not command:
        return command
    folder = f"./{path}" if path.startswith("-") else path
    return f"(cd {shlex.quote(folder)} && {command})"


def chain(commands: Iterable[str]) -> str:
    return " && ".join(filter(None, commands))


def table(manifest: Json, *keys: str) -> dict[str, Json]:
    """The mapping under these keys. Anything else there counts as an empty one."""
    value = dig(manifest, list(keys))
    return value if isinstance(value, dict) else {}
