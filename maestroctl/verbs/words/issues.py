"""An issue's number or address among a person's words."""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.errors import Problem
from maestroctl.features.forge.addresses import reference
from maestroctl.record import Json
from maestroctl.verbs.forge import ForgeIssue, handlers
from maestroctl.verbs.words import naming
from maestroctl.verbs.words.choices import Choices, Offer

_AT_THE_START = re.compile(
    r"(?:please )?(?:(?:address|change|close|do|fix|implement|resolve|work on) )?(issue )?(\S+?)[,.:]?(?:\s+|$)",
    re.IGNORECASE,
)
_IN_A_SENTENCE = re.compile(r"\bissue (#\d+)|(https?://[\w./-]+/issues/\d+)", re.IGNORECASE)


class Issue(NamedTuple):
    heading: str  # what is asked, in the person's words
    facts: dict[str, Json]  # from `forge issue`
    is_the_task: bool  # else it is only mentioned

    @property
    def text(self) -> str:
        return f"{self.heading}\n\n{self.facts['prompt']}"

    @property
    def opening(self) -> str:
        """As much of `text` as stays the same when the issue is edited."""
        return f"{self.heading}\n\n{self.facts['prompt'].splitlines()[0]}"

    @property
    def slug(self) -> str:
        return f"issue-{self.facts['number']}-{naming.from_words(self.facts['title'])}".rstrip("-")

    @property
    def doubt(self) -> str | None:
        """Why its number may have been mistyped."""
        if self.is_the_task and self.facts["is_pull"]:
            return f"{self.facts['url']} is a pull request, and no issue"
        return f"{self.facts['url']} is closed" if self.is_the_task and self.facts["state"] == "closed" else None


def named_in(choices: Choices, offer: Offer, text: str) -> Issue | None:
    """Read the issue that the text names. Raises Problem if it is the task, and cannot be read."""
    pattern = offer.inputs[offer.for_words].words if offer.for_words else ""
    if offer.takes_a_value:  # such as the number itself
        return None
    if (match := _AT_THE_START.match(text)) and reference(match[2]):
        rest = text[match.end() :]
        is_all_that_is_asked = not rest and (match[1] or pattern or offer.name == choices.default)
        if is_all_that_is_asked or not match[2].isdigit():
            facts = _read(choices, match[2])
            return Issue(f"Resolve {facts['url']}\n\n{rest}".strip(), facts, is_the_task=True)
    if match := _IN_A_SENTENCE.search(text):
        try:
            return Issue(text, _read(choices, match[1] or match[2]), is_the_task=False)
        except Problem as problem:
            choices.context.project.notify(f"The issue that the words mention was not read: {problem.message}.")
    return None


def _read(choices: Choices, target: str) -> dict[str, Json]:
    return handlers.issue(choices.context, ForgeIssue(target=target))
