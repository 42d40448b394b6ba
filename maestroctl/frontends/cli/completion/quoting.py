"""A command line that is still being typed. `shlex` would refuse its open quote."""

from __future__ import annotations

import re
from typing import NamedTuple

_SPECIAL = {"": r"[^\w+./:,@%=-]", "'": "'", '"': r'["$`\\!]'}


class Typed(NamedTuple):
    words: list[str]  # the last is the one under the cursor, and may be empty
    open_quote: str


def split(line: str) -> Typed:
    words, quote, in_a_word = [""], "", False
    letters = iter(line)
    for letter in letters:
        if letter in " \t\n" and not quote:
            if in_a_word:
                words.append("")
            in_a_word = False
            continue
        if letter == "\\" and quote != "'":
            following = next(letters, "")
            if following == "\n":
                continue
            words[-1] += following if not quote or following in '"$`\\' else letter + following
        elif letter in (quote or "'\""):
            quote = "" if quote else letter
        else:
            words[-1] += letter
        in_a_word = True
    return Typed(words, quote)


def escaped(text: str, open_quote: str) -> str:
    """Bash puts an offer on the line as it is. zsh and fish quote theirs."""
    return re.sub(_SPECIAL[open_quote], lambda found: f"{open_quote}\\{found[0]}{open_quote}", text)
