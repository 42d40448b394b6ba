"""Graphviz's DOT language: `reader.parse` reads it as Graphviz does, and `word` and `quoted` write its words.

Nothing is imported here, so that writing DOT does not pay for compiling the reader's patterns.
"""

from __future__ import annotations

KEYWORDS = frozenset(("strict", "graph", "digraph", "subgraph", "node", "edge"))


def word(text: str) -> str:
    """Bare, if it can be."""
    return text if text.isascii() and text.isidentifier() and text.lower() not in KEYWORDS else quoted(text)


def quoted(text: str) -> str:
    """Spell a text as a DOT string.

    No quoted string holds an odd backslash before a quote, a line end or its own end. An HTML string can.
    """
    spelt: list[str] = []
    odd = False
    for character in (*text, ""):
        if odd and character in ('"', "\n", ""):
            spelt[-1] = '" + <\\> + "'
        spelt.append('\\"' if character == '"' else character)
        odd = character == "\\" and not odd
    return f'"{"".join(spelt)}"'
