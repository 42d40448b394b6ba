"""The verbs that write a pack, and share one between projects."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, field
from maestroctl.verbs.registry import AsText, verb


@verb("pack new", "verbs.packs.handlers:new", "pack new release")
class New(AsText):
    """Write a small working pack, with a command, a workflow and its test."""

    POSITIONAL = "name"
    VIEW = "sharing:created"

    name: str = field(TEXT, "Its name: lower-case letters and digits, with `-` between words.")
    into: str | None = field(TEXT, "The folder to write it as. NAME, if left out.", default=None)


class Changing(AsText):
    """A verb that changes the project's packs."""

    FOR_A_PERSON = True
    VIEW = "sharing:changed"

    dry_run: bool = field(FLAG, "Say what would change, and change nothing.", default=False)


class Fetching(Changing):
    """A verb that brings in code."""

    yes: bool = field(FLAG, "Do not ask, as in CI.", default=False)


@verb("pack add", "frontends.cli.sharing:add", "pack add git@example.com:platform/release.git@v1")
class Add(Fetching):
    """Check a pack, show what it would run, and ask. Then copy it into the project, and lock it."""

    POSITIONAL = "source"

    source: str = field(TEXT, "A git URL or a folder. `@REF` after it names a branch, a tag or a commit.")


@verb("pack list", "verbs.packs.handlers:listing", "pack list")
class List(AsText):
    """Show each added pack's source, ref and commit, and whether its files still match the lock."""

    VIEW = "sharing:listing"


@verb("pack update", "frontends.cli.sharing:update", "pack update release@v2")
class Update(Fetching):
    """Fetch added packs again, and move their locks. Asks as `pack add` does, and keeps your edits."""

    POSITIONAL = "name"

    name: str | None = field(TEXT, "A pack, with `@REF` to follow another ref. All, if left out.", default=None)


@verb("pack remove", "verbs.packs.handlers:remove", "pack remove release")
class Remove(Changing):
    """Remove an added pack, its lock, and its skills and roles. Keeps your edits."""

    POSITIONAL = "name"

    name: str = field(TEXT, "The pack.")
