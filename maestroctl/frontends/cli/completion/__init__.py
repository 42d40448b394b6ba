"""`completion`: Tab in bash, zsh and fish.

A shell's script knows no verb. At each Tab it hands the line to the program that is being typed, and shows the answer.
So one saved script serves every project, whatever version of the engine that has.
"""

from __future__ import annotations

from maestroctl.frontends.cli.completion import offers, quoting
from maestroctl.frontends.cli.completion.scripts import SCRIPTS
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context


def completion(context: Context, verb: setup.Completion) -> dict[str, Json]:
    """For a line: `files` if the shell should add its own, else `words`, and then one offer a line."""
    if verb.line is None:
        return {"lines": SCRIPTS[verb.shell].splitlines()}
    *before, typed = quoting.split(verb.line).words
    found = offers.after(context, before[1:], typed)
    fitting = {word: text for word, text in found.words.items() if word.startswith(typed) and word.isprintable()}
    if verb.shell == "bash":
        kept = quoting.split(verb.line[: len(verb.line) - len(verb.word)])
        lines = [quoting.escaped(word[len(kept.words[-1]) :], kept.open_quote) for word in fitting]
    else:
        lines = [f"{word}\t{printable(' '.join(text.split()))}" for word, text in fitting.items()]
    return {"lines": ["files" if found.files else "words", *lines]}
