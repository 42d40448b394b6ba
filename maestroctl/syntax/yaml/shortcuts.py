"""Patterns for the commonest entries, so that each takes one match.

They accept a subset of what the general functions accept, with the same result, and never report an error.
"""

from __future__ import annotations

import re

from .nodes import Scalar

_KEY = r'(\w[\w-]*|"[^"\\\n]*")'
_QUOTED = r""""[^"\\\n]*"|'[ -&(-~]*'"""
_BLOCK_VALUE = rf"""([\w$./](?:[ -"$-~\w]*[!"$-~\w])?|{_QUOTED})"""
_FLOW_VALUE = rf"([\w./](?:[ \w./=-]*[\w./=-])?|{_QUOTED})"

# Groups: the key; then, if the value is simple and the next line is neither a comment nor a marker, the value and
# the indentation of that line.
BLOCK_ENTRY = re.compile(rf"{_KEY}:(?: +{_BLOCK_VALUE}\n+( *)(?=[\w\"]|- )|(?=[ \n]))")
# Groups: the key; then, if it is simple, the value. The match includes the comma.
FLOW_ENTRY = re.compile(rf"[ \n]*{_KEY}:(?: +{_FLOW_VALUE}(?:,|(?=[ \n]*\}}))|(?= ))")
FLOW_ITEM = re.compile(rf"(?: +|\n +|(?<=[\[,])){_FLOW_VALUE}(?:,|(?=[ \n]*\]))")


def scalar(found: re.Match[str], group: int) -> Scalar:
    text = found[group]
    start, end = found.span(group)
    return Scalar(text[1:-1], False, start, end) if text[0] in "\"'" else Scalar(text, True, start, end)
