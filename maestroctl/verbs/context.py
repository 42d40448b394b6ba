"""What a front end gives every handler."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.system.project import Project
    from maestroctl.system.project.store import RunStore

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%")


def _quoted(word: str) -> str:
    """Quote a word for a shell, as `shlex.quote`, which would import `re`."""
    return word if word and _PLAIN.issuperset(word) else "'" + word.replace("'", "'\"'\"'") + "'"


class Context:
    """`program` starts this engine on this project from a shell. `tell` shows a line to whoever is watching.

    `typed` is how the caller started it, where that is another way. It may work only in the caller's own folder.
    """

    def __init__(
        self, project: Project, program: list[str], tell: Callable[[str], None], typed: list[str] | None = None
    ) -> None:
        self.project = project
        self.program = program
        self.tell = tell
        self.typed = typed
        self.kept_flags: list[str] = []  # the call's own --exec and the like, which its hints keep
        self.is_over_mcp = False
        self.is_driving = False  # its calls are a driver's, so their replies reach no lead
        self.stores: dict[str, RunStore] = {}  # by slug. Calls that share one decode no ledger that it has written.
        self.may_call: list[str] = []  # the verbs that a pack's command makes in a person's name, whoever runs it

    def afresh(self) -> Context:
        """For one call to a server. It shares no notices, and nothing that has been read, with any other."""
        return Context(type(self.project)(self.project.root), self.program, self.tell, self.typed)

    def command(self, *words: str) -> str:
        return " ".join(map(_quoted, (*self.program, *words)))

    def spell_out(self, hint: str) -> str:
        """A hint with its commands as this caller would give them. Only the engine's own words may come here."""
        if "`maestroctl " not in hint:
            return hint
        from maestroctl.verbs import hints

        program = " ".join(map(_quoted, self.typed or self.program))
        return hints.spelled(hint, program, self.kept_flags, as_tools=self.is_over_mcp)
