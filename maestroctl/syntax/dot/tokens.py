"""A DOT text as a list of tokens.

One `findall` makes the list, and a place in the text is a token's number. Offsets take a second pass, which only an
error, a finding or an edit pays for.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from maestroctl.syntax import CURLY_QUOTES, FENCED, MAX_REPEATS, ODD_SPACES, about_lookalike

MAX_HTML_DEPTH = 8
END = "\0"  # the token at the end of the text

_HTML = "<[^<>]*" + "(?:<[^<>]*" * (MAX_HTML_DEPTH - 1) + ">[^<>]*)*" * (MAX_HTML_DEPTH - 1) + ">"
_LOOKALIKES = CURLY_QUOTES + ODD_SPACES  # Graphviz takes these for letters, which nobody means
_LETTER = rf"[^\x00-@\[-^`{{-\x7f{_LOOKALIKES}]"  # also `_`, and the rest of what is beyond ASCII
_LETTER_OR_DIGIT = rf"[^\x00-/:-@\[-^`{{-\x7f{_LOOKALIKES}]"
_MANY = f"{{0,{MAX_REPEATS}}}"
_BLANK = r"[ \t\r\n\xa0]*(?:(?://[^\r\n\0]*|\#[^\r\n\0]*|/\*.*?\*/)[ \t\r\n\xa0]*)" + _MANY
# What is no token takes the rest of the text, so nothing is scanned twice. It yields "".
_TOKEN = re.compile(
    rf"""{_BLANK}(?:(
        [=,\[\];{{}}:+] | {_LETTER}{_LETTER_OR_DIGIT}* | "[^"\\]*(?:\\.[^"\\]*){_MANY}" | -[->]
        | -?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?!\.|{_LETTER_OR_DIGIT}) | {_HTML} | {END}\Z
    )|.*)""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r'\\[\\"\n]')
_ESCAPED = {"\\\\": "\\\\", '\\"': '"', "\\\n": ""}
_CAUSES = {
    '"': f"this string is never closed, or has over {MAX_REPEATS:,} escapes",
    "<": f"this HTML string is never closed, or nests deeper than {MAX_HTML_DEPTH} levels",
    "/*": f"this comment is never closed, or follows {MAX_REPEATS:,} others",
    **dict.fromkeys(("#", "//"), f"there are over {MAX_REPEATS:,} comments in a row"),
    "``": FENCED,
}


class DotError(Exception):
    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(f"{line}:{column}: {message}")
        self.message = message
        self.line = line
        self.column = column


class Tokens:
    """`words` stops at END, or with "" at the first thing that is no token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._first = int(text.startswith("\ufeff"))
        self.words: list[str] = _TOKEN.findall(text + END, self._first)

    @cached_property
    def _starts(self) -> memoryview:
        starts = memoryview(bytearray(4 * len(self.words))).cast("I")  # a tenth of what a list would take
        for place, match in enumerate(_TOKEN.finditer(self.text + END, self._first)):
            if not match[1]:
                blank = re.compile(_BLANK, re.DOTALL).match(self.text, match.start())
                assert blank
                starts[place] = blank.end()
                break
            starts[place] = match.start(1)
        return starts

    def start(self, place: int) -> int:
        return self._starts[place]

    def end(self, place: int) -> int:
        return self._starts[place] + len(self.words[place])

    @cached_property
    def _line_starts(self) -> list[int]:
        return [self._first, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def position(self, place: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, self.start(place))
        return line, self.start(place) - self._line_starts[line - 1] + 1

    def error(self, place: int, message: str) -> DotError:
        return DotError(message, *self.position(place))

    def unexpected(self, place: int, expected: str) -> DotError:
        found = self.words[place] or self.text[self.start(place) :][:40]
        if self.words[place] == END or not found:
            return self.error(place, f"expected {expected}, but the file ends")
        if self.words[place]:
            return self.error(place, f"expected {expected}, not `{found.splitlines()[0][:40]}`")
        cause = _CAUSES.get(found[0]) or _CAUSES.get(found[:2]) or about_lookalike(found[0])
        stray = re.split(r"[\s,;\]]", found)[0] or ascii(found[0])[1:-1]
        return self.error(place, cause or f"cannot read `{stray}`; put the whole name or value in double quotes")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unquoted(token: str) -> str:
    """The text of a quoted or HTML string. Only `\\"` and a backslash at the end of a line are escapes."""
    text = with_plain_line_ends(token[1:-1]) if "\r" in token else token[1:-1]
    return _ESCAPE.sub(lambda match: _ESCAPED[match[0]], text) if "\\" in text and token[0] == '"' else text
