"""The verbs for lessons and codebase maps."""

from __future__ import annotations

from maestroctl.record import TEXT, field
from maestroctl.verbs.registry import AsTextOnTerminal, Verb, verb


@verb("memory consolidate", "verbs.memory.handlers:consolidate", "memory consolidate")
class MemoryConsolidate(AsTextOnTerminal):
    """Fold the runs' lessons in, and publish those that are trusted."""

    VIEW = "memory:consolidated"


@verb("memory list", "verbs.memory.handlers:list_", "memory list --domain backend")
class MemoryList(AsTextOnTerminal):
    """List the lessons, trusted or not, with the runs that gave them."""

    VIEW = "memory:listed"

    domain: str | None = field(TEXT, "Only this domain's.", default=None)


@verb("memory check", "verbs.memory.handlers:check", "memory check .maestro/memory/incoming/crash.json")
class MemoryCheck(Verb):
    """Check that `memory consolidate` could take a file of lessons."""

    POSITIONAL = "file"

    file: str = field(TEXT, "The file, from the root.")


class Mapping(AsTextOnTerminal):
    repo: str | None = field(TEXT, "Only this repository.", default=None)


@verb("map plan", "verbs.memory.handlers:plan", "map plan")
class MapPlan(Mapping):
    """Say whether each repository's map is absent, current or stale, and what has changed."""

    VIEW = "memory:planned"


@verb("map record", "verbs.memory.handlers:record", "map record --repo api")
class MapRecord(Mapping):
    """Stamp a refreshed map with the commit that it reflects."""

    VIEW = "memory:recorded"

    commit: str | None = field(TEXT, "The commit that the map reflects (HEAD).", default=None)
