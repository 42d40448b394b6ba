"""`answer`: put to the person at the terminal whatever waits for them, and say what happens next."""

from __future__ import annotations

import os
from threading import Event
from typing import Iterator

from maestroctl.core.workflow.model import SIGNED, TERMINAL
from maestroctl.errors import Refused, Setup
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.headless.person import AtTerminal, way_of_this_terminal
from maestroctl.frontends.cli.headless.progress import Progress
from maestroctl.frontends.cli.terminal import ERR, printable
from maestroctl.headless.driver import dialogue
from maestroctl.headless.driver.contract import Option, Question
from maestroctl.system import redaction, ssh
from maestroctl.verbs.answering import Answer
from maestroctl.verbs.answering.outlook import MADE_ALREADY, outlook, receipt
from maestroctl.verbs.answering.waiting import Waiting, looking_at, steps_of
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs, summaries

_ALL = "all"


def answer(context: Context, verb: Answer) -> None:
    _insist_on_a_person(verb)
    if verb.sign and not verb.key:
        ssh.signing_key(context.project.root)  # say that there is none before the person has read it all
    Sitting(context, verb).ask_all()


def _insist_on_a_person(verb: Answer) -> None:
    hint = f"The person runs `maestroctl answer {verb.slug or ''}".rstrip() + "` in a terminal of their own."
    if not (os.isatty(0) and os.isatty(ERR)):
        raise Setup("no_terminal", "`answer` asks at a terminal, and this is none", hint)
    if way_of_this_terminal() != TERMINAL:
        raise Refused("not_a_person", "`answer` is for a person, and this terminal is an agent's", hint)


class Sitting:
    def __init__(self, context: Context, verb: Answer) -> None:
        self.context, self.verb = context, verb
        self.person = AtTerminal(Progress())
        self.slugs: set[str] | None = None  # the runs that had questions at the last look, which alone are asked again
        self.takes_all = False
        self.mentioned: set[tuple[str, str]] = set()
        self.voted: set[tuple[str, str]] = set()  # gates that go on waiting, for other people
        self.refusal: list[str] = []  # said again under what there is to read, which may have pushed it off the screen

    def ask_all(self) -> None:
        """Ask until nothing is left, or the person leaves. After an answer, the same step has the next turn."""
        latest = None
        if not (waiting := list(self._waiting())):
            self._say("Nothing waits for you" + (f" at `{self.verb.step}`." if self.verb.step else "."))
            if self.verb.slug is not None:
                self._say(*outlook(self.context, self.verb.slug).lines())
        for slug in dict.fromkeys(slug for slug, _ in waiting):
            self._say_the_summary(slug)
        while waiting and (latest := latest if latest in waiting else self._pick(waiting)):
            if not self._ask(*latest):
                break
            waiting = list(self._waiting())
            if not any(slug == latest[0] for slug, _ in waiting):
                self._say_the_summary(latest[0])
                self._say(*outlook(self.context, latest[0]).lines())
        if waiting:
            self._say("Left for later. It goes on waiting.")

    def _say_the_summary(self, slug: str) -> None:
        if lines := summaries.lines(looking_at(self.context, slug)):
            self._say("", f"{slug}: {lines[0]}", *map(redaction.redact, lines[1:]))

    def _waiting(self) -> Iterator[tuple[str, str]]:
        """Oldest first."""
        if self.verb.slug is not None:
            places = [(self.verb.slug, step) for step in steps_of(looking_at(self.context, self.verb.slug))]
        else:
            places = self._in_any_run()
        return (place for place in places if self.verb.step in (None, place[1]) and place not in self.voted)

    def _in_any_run(self) -> list[tuple[str, str]]:
        """A run that needs something other than an answer is mentioned, once."""
        needy = (row for row in needs.of_each(self.context) if self.slugs is None or row[0] in self.slugs)
        found = [(slug, need) for slug, _, its_needs in needy for need in its_needs]
        for slug, need in found:
            if not need.is_a_question and (slug, need.id) not in self.mentioned:
                self.mentioned.add((slug, need.id))
                self._say(f"`{slug}` cannot be asked: {need.why}. {self.context.spell_out(need.hint)}")
        found.sort(key=lambda row: row[1].since)
        places = [(slug, need.step) for slug, need in found if need.is_a_question and need.step]
        self.slugs = {slug for slug, _ in places}
        return places

    def _pick(self, waiting: list[tuple[str, str]]) -> tuple[str, str] | None:
        if len(waiting) == 1 or self.takes_all:
            return waiting[0]
        places = {f"{slug} {step}": (slug, step) for slug, step in waiting}
        options = tuple(Option(name, f"{slug}: {step}") for name, (slug, step) in places.items())
        options += (Option(_ALL, "All of them, one after another"),)
        said = self.person.ask(Question("Maestro", f"{len(waiting)} questions wait. Which one?", options), Event())
        self.takes_all = said == _ALL
        return places.get(said, waiting[0]) if said else None

    def _ask(self, slug: str, step: str) -> bool:
        """Returns whether the person is still there."""
        session = looking_at(self.context, slug)
        if step not in steps_of(session):
            return True
        waiting, via = Waiting(session, step), SIGNED if self.verb.sign or self.verb.key else TERMINAL

        def ask(question: Question) -> str | None:
            again, self.refusal = [*self.refusal, ""] if self.refusal and question.papers else [], []
            text = "\n".join([*again, question.text])
            return self.person.ask(question._replace(step=f"{slug}: {step}", text=text), Event())

        try:
            made = dialogue.ask_and_record(waiting, ask, via, self.verb.key)
        except dialogue.LeftForLater:
            return False
        except Refused as refusal:
            self.refusal = [f"Not recorded: {refusal.message}.", *self._advice(refusal)]
            self._say(*self.refusal)
            return True
        if made:
            self._say(*receipt(self.context, slug, made))
            if made.awaits_votes:
                self.voted.add((slug, step))
        elif not waiting.is_interview:
            self._say(MADE_ALREADY)
        return True

    def _advice(self, refusal: Refused) -> list[str]:
        """A hint that points to `next` is for a lead. The person is shown what is due anyway."""
        return [] if "`maestroctl next " in refusal.hint else [self.context.spell_out(refusal.hint)]

    def _say(self, *lines: str) -> None:
        terminal.write("\n".join(map(printable, lines)), ERR)
