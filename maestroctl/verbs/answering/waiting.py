"""A question that waits for a person: what they are shown, and their answer to just that.

Nothing is locked while they read. An answer names the claim and the subject that were shown, so the engine refuses it
if the question has changed by then.
"""

from __future__ import annotations

from contextlib import suppress

from maestroctl.core.run import actions, ledger, serving, showing, votes
from maestroctl.core.run.actions import Section
from maestroctl.core.run.events import Chose, Decided
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import PAUSED
from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.model import SIGNED, TERMINAL, Gate
from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.system import identity
from maestroctl.verbs import replies
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Next, serve
from maestroctl.verbs.drive.answer import checked_text
from maestroctl.verbs.inspect import needs
from maestroctl.verbs.session import Session, choice, file_sections, last_look, write
from maestroctl.verbs.session.code_sections import CodeSections


def looking_at(context: Context, slug: str) -> Session:
    """The run as it is now, without becoming its lead."""
    session = Session(context, Next(slug=slug, peek=True), resuming=True)
    session.load()
    return session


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
        self.ballots = {} if self._question else self._ballots_at(step)  # first, so that no later edit is in them
        approved = state.approvals[step].files if hold and hold.kind == "changed" else {}
        self._about = self._question and self._question.compared, [*map(self._facts.files.look, approved)]
        action = self._builder.recovery_gate(hold) if hold else self._builder.other(step)
        session.remember_hold(action)
        self.action: dict[str, Json] = replies.redacted(actions.ACTION.dump(action))
        self.claim: str = self.action["claim"]
        self.resumes = hold is not None  # its answer is to list every pending worker
        self.is_interview = isinstance(action, actions.Interviewing)

    def _ballots_at(self, step: str) -> dict[str, votes.Ballot]:
        location, ballots = location_at(self.session.flow, step), {}
        for option in location.node.options.values() if isinstance(location.node, Gate) else ():
            with suppress(Refused):  # to choose it will say why
                ballots[option.id] = votes.Ballot(self.session.state, location, option, self._facts.files)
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
        if not (ballot := self.ballots.get(option)):
            return via
        if via == TERMINAL and not restrictions.is_allowed(ballot.option, via) and SIGNED in ballot.option.via:
            via = SIGNED
        ballot.admit(identity.email(self.session.context.project.root), via)
        return via

    def choose(self, session: Session, option: str, text: str | None, via: str, key: str | None = None) -> Chose | None:
        """Record a choice in a new session. Returns its event, or None if that very choice had been made meanwhile."""
        if self._question and self._is_outdated(session.context):
            message = f"what `{self.step}` asks about has changed since it was shown"
            raise Refused("stale", message, "Nothing was recorded. Look at it again, and then choose.")
        subject = self.ballots[option].subject if option in self.ballots else None
        event = Chose(step=self.step, claim=self.claim, option=option, by="person", subject=subject)
        event.input = text and checked_text("the text", text)
        choice.record(session, event, via, key=key)
        made = ledger.latest(session.state) if session.written else None
        serve.run_scripts(session)
        return made if isinstance(made, Chose) else None

    def _is_outdated(self, context: Context) -> bool:
        """A recovery gate has no subject, and a hold keeps its claim while its files go on changing."""
        now = looking_at(context, self.slug)
        if self.step not in steps_of(now):
            return False  # the engine says what became of it
        return Waiting(now, self.step)._about != self._about

    def decide(self, session: Session, section: str, response: dict[str, Json]) -> None:
        """Record the answer to a question of an interview, in a new session."""
        write.alone(session, Decided(step=self.step, claim=self.claim, responses={section: response}))
        serve.run_scripts(session)
