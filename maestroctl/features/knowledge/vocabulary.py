"""The attributes of a knowledge graph, and how retrieval reads the words that people put in them."""

from __future__ import annotations

from functools import lru_cache

TYPES = ("pattern", "rule", "component", "interface", "abstraction", "datastore", "external")
LEVELS = ("architecture", "implementation")
STATUSES = ("current", "deprecated", "future", "legacy")
PRIORITIES = ("critical", "high", "medium", "low")
RELATIONS = (
    *("calls", "uses", "implements", "configured_with", "must_follow", "must_not_use"),
    *("supersedes", "superseded_by", "coexists_with"),
)
RETIRED = ("deprecated", "legacy")

ENUMS = {"type": TYPES, "level": LEVELS, "status": STATUSES, "priority": PRIORITIES, "relation": RELATIONS}
REQUIRED = ("type", "level", "status", "description")
TEXTS = ("description", "tag", "component", "path", "example")
FIELDS = ("type", "level", "status", "priority", *TEXTS)

# Attributes that change only the picture.
_DRAWING = """
arrowhead arrowsize arrowtail class color colorscheme constraint dir fillcolor fixedsize fontcolor fontname fontsize
group headport height lhead ltail margin minlen penwidth peripheries pos shape style tailport weight width
"""
DRAWING = frozenset(_DRAWING.split())

_ALSO = {
    "status": {
        "current": "active stable accepted approved live implemented",
        "deprecated": "obsolete retired superseded replaced removed inactive archived rejected",
        "future": "planned proposed draft todo",
        "legacy": "old",
    },
    "level": {"architecture": "arch architectural system", "implementation": "impl code"},
    "type": {"rule": "rules constraint policy principle standard", "datastore": "database", "component": "service"},
    "priority": {"critical": "blocker highest p0"},
    "relation": {"supersedes": "replaces", "superseded_by": "replaced_by", "uses": "depends_on"},
}
_MEANT = {
    name: {other: word for word, others in words.items() for other in others.split()} for name, words in _ALSO.items()
}


def meant(name: str, written: str) -> str:
    """The word of an enum that was meant, else the word as written, in lower case."""
    if written in ENUMS[name]:
        return written
    plain = "_".join(written.lower().replace("-", " ").split())
    return _MEANT[name].get(plain) or _misspelt(name, plain) or plain


@lru_cache(maxsize=None)
def _misspelt(name: str, plain: str) -> str | None:
    """A `depreciated` node must not be served as current, nor a `critcal` rule be left out.

    A relation is never guessed, since `must_use` is as near to its opposite as a slip would be.
    """
    from difflib import get_close_matches  # a sound graph is spared it

    return next(iter(get_close_matches(plain, ENUMS[name], 1, 0.8)), None) if name in ("status", "priority") else None
