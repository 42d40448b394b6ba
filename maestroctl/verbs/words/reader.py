"""Which run or workflow a person's words name. Where they could mean two things, the person is asked.

The words are `[SLUG] [WORKFLOW] [SETTING...] [TEXT]`. Since a plain request can open with any word, a word counts as a
slug or a workflow only where the rest bears that out. A colon after a workflow's name always does.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from maestroctl.core.run.state import is_slug
from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import closest
from maestroctl.syntax.values import clip
from maestroctl.verbs.words import settings
from maestroctl.verbs.words.choices import DEFAULT_KEY, Choices, Offer
from maestroctl.verbs.words.unclear import Unclear
from maestroctl.verbs.words.vocabulary import OPENERS, VERBS
from maestroctl.wording import listed

_COURTESY = re.compile(r"^(?:(?:please|(?:can|could|would|will) you),?\s+)+", re.IGNORECASE)
_A_NAME = re.compile(r"\w[\w./-]*", re.ASCII)
_GO_ON = ("resume", "continue")


class Request(NamedTuple):
    """What the words ask for. With neither a workflow nor a pack, it is to resume `slug`."""

    slug: str | None = None
    workflow: Offer | None = None
    pack: str | None = None
    text: str = ""  # for the workflow's first input, or for the pack
    inputs: Sequence[str] = ()  # each as NAME=VALUE
    mode: str | None = None


def read(choices: Choices, words: str, slug: str | None = None, workflow: str | None = None) -> Request:
    """A `slug` or a `workflow` has come by its flag, so the words are not searched for one."""
    if workflow is not None:
        return _filled(choices.offer(workflow), words.strip())._replace(slug=slug)
    return _Reader(choices).read(words.strip(), slug)


class _Reader:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices

    def read(self, words: str, slug: str | None) -> Request:
        bare = _COURTESY.sub("", words)
        first, rest = _split(bare)
        if slug is not None:
            return self._with_slug(slug, words)
        if not first or (first.lower() in _GO_ON and not rest):
            raise self._nothing_named()
        if first.lower() in _GO_ON and rest in self.choices.slugs:
            return Request(rest)
        is_run = first in self.choices.slugs and (first in self.choices.unfinished or not self._name_in(first))
        if is_run and (resumed := self._resumed(first, rest)):
            return resumed
        if request := self._slug_first(first, rest) or self._named(bare):
            return request
        self._refuse_a_slip(first, rest)
        return self._plain_or_slug(words, first, rest)

    def _with_slug(self, slug: str, words: str) -> Request:
        if slug in self.choices.slugs and (resumed := self._resumed(slug, words)):
            return resumed
        if request := self._named(words):
            return request._replace(slug=slug)
        if not words:
            raise self._no_run(slug)
        self._refuse_a_slip(*_split(words))
        return self._plain(words)._replace(slug=slug)

    def _resumed(self, slug: str, rest: str) -> Request | None:
        """None if the rest is more than settings. The run's own workflow is none, though it be called `design`."""
        if rest and rest == self.choices.workflow_of(slug):
            return None
        inputs, mode, text = settings.read(rest)
        return None if text and text.lower() not in _GO_ON else Request(slug, inputs=inputs, mode=mode)

    # Words that name a workflow

    def _name_in(self, word: str) -> str | None:
        """The workflow or pack that a word is, also with a capital at the start of a sentence."""
        spellings = (word.rstrip(":"), word.rstrip(":.!").lower())
        return next(
            (name for name in spellings if self.choices.takes_words(name) or self.choices.is_workflow(name)), None
        )

    def _named(self, words: str, *, is_sure: bool = False) -> Request | None:
        """The request, if the words open with a workflow or a pack and mean it. None if they are a plain request."""
        first, rest = _split(words)
        name = self._name_in(first)
        if name is None:
            return None
        if self.choices.takes_words(name):
            return Request(pack=name, text=rest)
        offer, is_sure = self.choices.offer(name), is_sure or first.endswith(":") or _is_coined(name)
        request = _filled(offer, rest)
        if not request.text:
            return request
        if offer.for_words is None:
            return request if is_sure else None
        declared = offer.inputs[offer.for_words]
        if not is_sure and name == self.choices.default and request.text == rest:
            return request._replace(text=words)  # its name is the sentence's verb
        may_decline = not is_sure and request.text == rest and self.choices.default
        if may_decline and declared.not_words and re.search(declared.not_words, request.text, re.IGNORECASE):
            return None
        if match := _own_words(offer, request.text):
            return request._replace(text=next(filter(None, match.groups()), "")) if match.groups() else request
        if is_sure or request.text != rest or not _split(rest)[1]:
            return request
        raise Unclear(f"`{name}` is a workflow. Is it meant? If so, {_how_to_ask_for(offer)}.{self._else()}")

    def _slug_first(self, first: str, rest: str) -> Request | None:
        """The request, if the words are a slug and then a workflow."""
        second, text = _split(rest)
        name = self._name_in(second)
        if not (name and is_slug(first)) or (first in OPENERS and first not in self.choices.slugs):
            return None
        if self._name_in(first) and name != first:  # as in `fix review`
            return None
        is_sure = _is_coined(name) or second.endswith(":") or text[:1].isupper() or first in self.choices.slugs
        if text and not is_sure:  # it may be a sentence, as `rate-limit task creation` is
            offer = None if self.choices.takes_words(name) else self.choices.offer(name)
            is_prose = offer is None or _filled(offer, text).text == text
            if offer and is_prose and (offer.for_words is None or name == self.choices.default):
                return None
            if is_prose and not (_is_coined(first) and _is_meant_for(offer, text)):
                question = f"`{name}` is a workflow. Is `{first}` to be a run of it?"
                raise Unclear(f"{question} If so, put a colon after `{name}`.{self._else()}")
        if first not in self.choices.slugs:
            self._refuse_a_near_slug(first)
        request = self._named(rest, is_sure=True)
        if request and request.workflow:
            inputs, mode, text = settings.after_the_text(request.text, request.workflow)
            request = request._replace(text=text, inputs=[*request.inputs, *inputs], mode=mode or request.mode)
        return request and request._replace(slug=first)

    # Words that name none

    def _plain(self, words: str) -> Request:
        for offer in self.choices.with_sentences():
            pattern = offer.inputs[str(offer.for_words)].sentences
            if pattern and (match := re.fullmatch(pattern, _COURTESY.sub("", words), re.IGNORECASE | re.DOTALL)):
                if match.lastindex:
                    return Request(workflow=offer, text=next(filter(None, match.groups()), ""))
                question = f"this may be for the workflow `{offer.name}`. If so, {_how_to_ask_for(offer)}."
                raise Unclear(f"{question}{self._else()}")
        if self.choices.default is None:
            names = listed(self.choices.names, 30)
            raise Unclear(f"{CONFIG_FILE} has no `{DEFAULT_KEY}`. Which workflow is to take this: {names}?")
        return _filled(self.choices.offer(self.choices.default), words)

    def _plain_or_slug(self, words: str, first: str, rest: str) -> Request:
        """A plain request may have a slug before it, as in `cart Let shoppers save a cart`."""
        if is_slug(first) and first not in OPENERS and "." not in first:
            if _opens_a_sentence(rest):
                return self._plain(rest)._replace(slug=first)
            is_over = first in self.choices.slugs and first not in self.choices.unfinished
            if "-" in first and _split(rest)[0] in VERBS and not is_over:
                return self._plain(words)._replace(slug=first)  # the text keeps it, since it may be the subject
        if first in self.choices.unfinished:
            raise Unclear(f"`{first}` is an unfinished run. Is it to go on? If so, say `{first}`.{self._else()}")
        return self._plain(words)

    # Slips

    def _refuse_a_slip(self, first: str, rest: str) -> None:
        """Raise if the words look like a mistyped slug or workflow more than like a request."""
        if not settings.read(rest).text and _A_NAME.fullmatch(first) and not first.isdigit():
            raise self._no_run(first)
        if first.lower() in _GO_ON and " " not in rest and (meant := closest(rest, self.choices.slugs)):
            raise Unclear(f"there is no run {_quoted(rest)}. Did you mean `{meant}`?", "no_run")
        if first.lower() in OPENERS or self._name_in(first):
            return
        for name in self._names_near(first):
            if first.endswith(":") or self._is_clear(f"{name} {rest}"):
                raise self._no_workflow(first, name)
        if not is_slug(first):
            return
        if first not in self.choices.slugs and (_is_coined(first) or _opens_a_sentence(rest) or rest in _GO_ON):
            self._refuse_a_near_slug(first)
        self._refuse_a_slip_after_a_slug(first, rest)

    def _refuse_a_slip_after_a_slug(self, first: str, rest: str) -> None:
        second, text = _split(rest)
        if second.lower() in OPENERS or not _A_NAME.fullmatch(second.rstrip(":")):
            return
        has_slug, is_all = "-" in first or first in self.choices.slugs, not settings.read(text).text
        meant = next(iter(self._names_near(second)), None)
        is_in_its_place = (has_slug and is_all) or _opens_a_sentence(text)
        if is_in_its_place or (meant and (has_slug or is_all or _is_coined(meant) or text[:1].isupper())):
            raise self._no_workflow(second, meant or closest(second, self.choices.names))

    def _names_near(self, word: str) -> list[str]:
        names = [*self.choices.names, *self.choices.pack_names]
        return [name for name in names if _is_one_slip(word.lower().rstrip(":"), name) and self._name_in(name)]

    def _is_clear(self, words: str) -> bool:
        try:
            return self._named(words) is not None
        except Unclear:
            return False

    def _refuse_a_near_slug(self, word: str) -> None:
        """Slugs that differ in a number, as `v2` and `v3` do, are no slips of each other."""
        for slug in self.choices.unfinished:
            if len(slug) > 3 and _is_one_slip(word, slug) and re.sub(r"\d", "", word) != re.sub(r"\d", "", slug):
                new = f"For a new run of that name, leave it out of the words and add --slug {word}."
                raise Unclear(f"there is no run `{word}`. Did you mean `{slug}`? {new}", "no_run")

    # Questions

    def _else(self) -> str:
        default = self.choices.default
        return f" If this is a request, put `{default}:` before the words." if default else ""

    def _no_workflow(self, word: str, meant: str | None) -> Unclear:
        question = f"Did you mean `{meant}`?" if meant else "Which is meant?"
        return Unclear(f"there is no workflow {_quoted(word)}. {question}{self._else()}", "no_workflow")

    def _no_run(self, word: str) -> Unclear:
        known = [*self.choices.slugs, *self.choices.names, *filter(self.choices.takes_words, self.choices.pack_names)]
        meant = next((name for name in known if _is_one_slip(word, name)), None) or closest(word, known)
        question = f"Did you mean `{meant}`? If not, what" if meant else "What"
        return Unclear(f"there is no run or workflow {_quoted(word)}. {question} is to be done?", "no_run")

    def _nothing_named(self) -> Unclear:
        rows = [_described(row, self.choices.workflow_of(slug)) for slug, row in self.choices.unfinished.items()]
        if not rows:
            return Unclear("no run is unfinished. What is to be done?", "no_words")
        return Unclear(f"these runs are unfinished: {listed(rows, 20)}. Which is to go on, or what is new?", "no_words")


def _described(row: dict[str, str], workflow: str) -> str:
    where = f"at {listed(row['active'], 1)}" if row["active"] and row["status"] == "running" else row["status"]
    return f"`{row['slug']}` ({f'{workflow} {where}'.strip()})"


def _filled(offer: Offer, rest: str) -> Request:
    inputs, mode, text = settings.read(rest, offer)
    return Request(workflow=offer, text=text, inputs=inputs, mode=mode)


def _how_to_ask_for(offer: Offer) -> str:
    """A workflow that takes a name or a list could do nothing with the person's sentence."""
    if not offer.takes_a_value:
        return f"say `{offer.name}:` and then the words"
    what = offer.inputs[str(offer.for_words)].description.strip().rstrip(".") or f"its `{offer.for_words}`"
    return f"say `{offer.name}:` and then only {what}"


def _own_words(offer: Offer, text: str) -> re.Match[str] | None:
    pattern = offer.inputs[offer.for_words].words if offer.for_words else ""
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)


def _is_meant_for(offer: Offer | None, text: str) -> bool:
    """Whether a workflow says that the text is its own, or it is one value such as `2.0`. A pack takes any."""
    return offer is None or bool(_own_words(offer, text)) or (_is_coined(text) and not _split(text)[1])


def _split(words: str) -> tuple[str, str]:
    first, rest = [*words.split(None, 1), "", ""][:2]
    return first, rest


def _quoted(words: str) -> str:
    return f"`{clip(words, 200)}`"


def _opens_a_sentence(text: str) -> bool:
    first = _split(text)[0]
    return first.istitle() and first.lower() in OPENERS


def _is_coined(word: str) -> bool:
    """Whether it is a name that somebody made up, which no sentence would open with by chance."""
    return not word.isalpha()


def _is_one_slip(typed: str, name: str) -> bool:
    """Whether one letter is wrong, missing or extra, or two are swapped."""
    if typed == name or len(name) < 3 or abs(len(typed) - len(name)) > 1:
        return False
    at = next(
        (index for index, (one, other) in enumerate(zip(typed, name)) if one != other), min(len(typed), len(name))
    )
    typed, name = typed[at:], name[at:]
    return name in (typed[1:], name[:1] + typed, name[:1] + typed[1:], typed[1::-1] + typed[2:])
