"""A question that waits for a person, and all that they are shown of it. `shown.py` records their answer."""

from __future__ import annotations

from maestroctl.core.run import actions, serving, showing, votes
from maestroctl.core.run.actions import Section
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import PAUSED
from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.model import SIGNED, TERMINAL, Gate
from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.system import identity
from maestroctl.verbs import replies
from maestroctl.verbs.answering.shown import Shown, grounds_of, looking_at, run_id
from maestroctl.verbs.inspect import needs
from maestroctl.verbs.session import Session, file_sections, last_look
from maestroctl.verbs.session.code_sections import CodeSections

__all__ = ["Waiting", "looking_at", "steps_of"]


def steps_of(session: Session) -> list[str]:
    """The steps that wait for a person, oldest first. A hold hides all others."""
    return [occasion.step for occasion in needs.asked(session) if occasion.kind != PAUSED]


class Waiting:
    """One of `steps_of`, as it is shown."""

    def __init__(self, session: Session, step: str) -> None:
        self.session, self.slug, self.step = session, session.state.slug, step
        state, self._facts = session.state, session.facts()
        self._builder = serving.ActionBuilder(session.flow, state, self._facts)
        hold = session.hold()
        self._question = hold or state.questions.get(step)
        self._refusals: dict[str, Refused] = {}  # of the options that have no ballot
        self.ballots = {} if self._question else self._ballots_at(step)  # first, so that no later edit is in them
        grounds = grounds_of(session, self._question) if self._question else ""
        action = self._builder.recovery_gate(hold) if hold else self._builder.other(step)
        session.remember_hold(action)
        self.action: dict[str, Json] = replies.redacted(actions.ACTION.dump(action))
        self.claim: str = self.action["claim"]
        subjects = {option: ballot.subject for option, ballot in self.ballots.items()}
        self.shown = Shown(self.slug, run_id(state), step, self.claim, subjects, grounds)
        self.resumes = hold is not None  # its answer is to list every pending worker
        self.is_interview = isinstance(action, actions.Interviewing)

    def _ballots_at(self, step: str) -> dict[str, votes.Ballot]:
        location, ballots = location_at(self.session.flow, step), {}
        for option in location.node.options.values() if isinstance(location.node, Gate) else ():
            try:
                ballots[option.id] = votes.Ballot(self.session.state, location, option, self._facts.files)
            except Refused as refusal:
                self._refusals[option.id] = refusal
        return ballots

    def papers(self) -> list[Section]:
        """What there is to read beyond the question: all that it had to shorten, the files to approve, and the diff."""
        if self._question:
            return self._at_full_length(self._builder.recovery_sections(self._question))
        if not self.ballots:
            return []
        state, location = self.session.state, location_at(self.session.flow, self.step)
        attempt, paths = state.attempts[self.step], last_look.up_for_approval(state, location, self._facts.files)
        papers = [
            *self._at_full_length(self._builder.sections(location, attempt)),
            *file_sections.texts(self.session.store, paths),
            *([CodeSections(self.session).whole_change(attempt.trees)] if attempt.trees else []),
        ]
        return [paper for paper in papers if paper.lines]

    def _at_full_length(self, sections: list[Section]) -> list[Section]:
        return [whole for whole, short in zip(sections, showing.shortened(sections)) if whole.lines != short.lines]

    def way_for(self, option: str, via: str) -> str:
        """How a choice is to be recorded. Raises Refused if it would not count, before any text is asked for."""
        if option in self._refusals:
            raise self._refusals[option]
        if not (ballot := self.ballots.get(option)):
            return via
        if via == TERMINAL and not restrictions.is_allowed(ballot.option, via) and SIGNED in ballot.option.via:
            via = SIGNED
        ballot.admit(identity.email(self.session.context.project.root), via)
        return via
