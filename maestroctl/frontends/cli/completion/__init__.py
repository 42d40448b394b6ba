"""`completion`: Tab in bash, zsh and fish.

A shell's script knows no verb. At each Tab it hands the line to the program that is being typed, and shows the answer.
So one saved script serves every project, whatever version of the engine that has.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.frontends.cli.completion import offers
from maestroctl.frontends.cli.completion.scripts import SCRIPTS
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context

_SPECIAL = {"": r"[^\w+./:,@%=-]", "'": "'", '"': r'["$`\\!]'}


def completion(context: Context, verb: setup.Completion) -> dict[str, Json]:
    """For a line: `files` if the shell should add its own, else `words`, and then one offer a line."""
    if verb.line is None:
        return {"lines": SCRIPTS[verb.shell].splitlines()}
    *before, typed = _split(verb.line).words
    found = offers.after(context, before[1:], typed)
    fitting = {word: text for word, text in found.words.items() if word.startswith(typed) and word.isprintable()}
    if verb.shell == "bash":
        kept = _split(verb.line[: len(verb.line) - len(verb.word)])
        lines = [_escaped(word[len(kept.words[-1]) :], kept.open_quote) for word in fitting]
    else:
        lines = [f"{word}\t{printable(' '.join(text.split()))}" for word, text in fitting.items()]
    return {"lines": ["files" if found.files else "words", *lines]}


class Typed(NamedTuple):
    words: list[str]  # the last is the one under the cursor, and may be empty
    open_quote: str


def _split(line: str) -> Typed:
    """Split a command line that is still being typed. `shlex` would refuse its open quote."""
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


def _escaped(text: str, open_quote: str) -> str:
    """Bash puts an offer on the line as it is. zsh and fish quote theirs."""
    return re.sub(_SPECIAL[open_quote], lambda found: f"{open_quote}\\{found[0]}{open_quote}", text)
