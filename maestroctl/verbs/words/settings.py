"""The inputs and the mode that may come before a request's text."""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.core.workflow.model import MODES
from maestroctl.verbs.words.choices import Offer
from maestroctl.verbs.words.unclear import Unclear

_MODE = "|".join(MODES)
_A_MODE = re.compile(rf"(?:(?:--mode[ =]|mode=)({_MODE})|(?:in )?({_MODE}) mode$|({_MODE})$)(?:\s+|$)")
_AN_INPUT = re.compile(r"""(?:--input\s+)?(['"]?)([\w-]+)=""")
_A_VALUE = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\[[^\]]*\]|\S*))(?:\s+|$)""")


class Settings(NamedTuple):
    inputs: list[str]  # each as NAME=VALUE
    mode: str | None
    text: str  # what follows them


def read(words: str, offer: Offer | None = None) -> Settings:
    """Without a workflow, any NAME=VALUE counts as an input.

    No setting is looked for inside the text: `add a --mode auto flag` must not switch autopilot on.
    """
    inputs, mode = [], None
    while words:
        if match := _A_MODE.match(words):
            mode, words = next(filter(None, match.groups())), words[match.end() :]
        elif (match := _AN_INPUT.match(words)) and (offer is None or match[2] in offer.inputs):
            value, words = _value(
                match[1] + words[match.end() :], offer if offer and offer.for_words == match[2] else None
            )
            inputs.append(f"{match[2]}={value}")
        else:
            break
    return Settings(inputs, mode, words)


def after_the_text(text: str, offer: Offer) -> Settings:
    """The settings that a text ends in, from its first NAME=VALUE of an input on, and the text before them."""
    if (match := _next_input(text, offer)) and not (found := read(text[match.end() :], offer)).text:
        return found._replace(text=text[: match.start()].strip())
    return Settings([], None, text)


def _next_input(text: str, offer: Offer) -> re.Match[str] | None:
    names = "|".join(map(re.escape, offer.inputs))
    return re.search(rf"""\s(?=(?:--input\s+['"]?)?(?:{names})=)""", text)


def _value(words: str, prose_of: Offer | None) -> tuple[str, str]:
    """A setting's value and the rest. That of the input for words needs no quotes: it goes on to the next input."""
    if prose_of and words[:1] not in ("'", '"'):
        end = following.start() if (following := _next_input(words, prose_of)) else len(words)
        end = _before_a_mode(words[:end], prose_of) or end
        return words[:end].strip(), words[end:].strip()
    match = _A_VALUE.match(words)
    assert match
    return next(filter(None, match.groups()), ""), words[match.end() :]


def _before_a_mode(value: str, offer: Offer) -> int | None:
    """Where the value ends if it is one word and a mode, as `2.0 auto` is. `enable auto` may as well be a request."""
    word = re.match(r"(\S+)\s+", value)
    if not (word and _A_MODE.fullmatch(value[word.end() :])):
        return None
    if re.search(r"\d", word[1]):
        return word.end()
    question = f"is `{value[word.end() :].strip()}` the run's mode, or a part of `{offer.for_words}`?"
    raise Unclear(f"{question} Put the value of `{offer.for_words}` in quotes.")
