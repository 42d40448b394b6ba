"""An issue's number or address among a person's words."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.verbs.words.choices import Choices, Offer


class Issue(NamedTuple):
    heading: str  # the person's words, with the issue's address
    quoted: str  # what the issue says, marked as data
    slug: str

    @property
    def text(self) -> str:
        return self.heading + self.quoted


def named_in(choices: Choices, offer: Offer, text: str) -> Issue | None:
    return None
