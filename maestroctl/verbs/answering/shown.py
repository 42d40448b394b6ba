"""What a person was shown of a question, and their answer to just that.

Nothing is locked while they read. An answer names the claim and the subject that were shown, so the engine refuses it
if the question has changed by then.
"""

from __future__ import annotations

from hashlib import sha256
from typing import NamedTuple

from maestroctl.core.run.events import Chose, Decided
from maestroctl.core.run.locations import find_location
from maestroctl.core.run.state import Question, State
from maestroctl.core.workflow.model import Gate
from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Next, serve
from maestroctl.verbs.drive.answer import checked_text
from maestroctl.verbs.interview.answers import record_decisions
from maestroctl.verbs.session import Session, choice

_UNSEEN = "unseen"  # in place of the subject of an option whose files were not there to be shown
_LOOK_AGAIN = "Nothing was recorded. Look at it again, and then choose."


def looking_at(context: Context, slug: str) -> Session:
    """The run as it is now, without becoming its lead."""
    session = Session(context, Next(slug=slug, peek=True), resuming=True)
    session.load()
    return session


def run_id(state: State) -> str:
    """Tells a run from any other that has had its slug."""
    return state.id or str(state.epoch)


def insist_on_the_run(state: State, shown: str) -> None:
    if run_id(state) != shown:
        raise Refused("stale", f"`{state.slug}` has been started afresh since it was shown", _LOOK_AGAIN)


def grounds_of(session: Session, question: Question) -> str:
    """A hash of the files and the code that a recovery gate asks about."""
    approved = session.state.approvals[question.step].files if question.kind == "changed" else {}
    about = [question.compared, [*map(session.facts().files.look, approved)]]
    return sha256(jsontext.encode(about, sort=True).encode()).hexdigest()


class Shown(NamedTuple):
    slug: str
    run: str
    step: str
    claim: str
    subjects: dict[str, str]  # of a gate's ballots, by option
    grounds: str  # of a recovery gate, which has no subject

    def choose(self, session: Session, option: str, text: str | None, via: str, key: str | None = None) -> Chose | None:
        """Record a choice in a new session. Returns its event, or None if that very choice had been made meanwhile."""
        now = looking_at(session.context, self.slug)
        self._refuse_if_outdated(now)
        if text is None and self._needs_text(now, option):
            text = ""  # which is refused. With None the option would be half chosen, and wait for its text
        subject = self.subjects.get(option) or _UNSEEN
        event = Chose(step=self.step, claim=self.claim, option=option, by="person", subject=subject)
        event.input = text and checked_text("the text", text)
        made = choice.record(session, event, via, key=key)
        serve.run_scripts(session)
        return made

    def decide(self, session: Session, responses: dict[str, Json], raised: list[str], via: str) -> None:
        """Record answers to an interview, in a new session."""
        insist_on_the_run(session.store.load(), self.run)
        event = Decided(step=self.step, claim=self.claim, responses=responses, raised=raised, via=via)
        record_decisions(session, event)
        serve.run_scripts(session)

    def _needs_text(self, now: Session, option: str) -> bool:
        location = find_location(now.flow, self.step) if option in self.subjects else None
        options = location.node.options if location and isinstance(location.node, Gate) else {}
        return option in options and bool(options[option].input)

    def _refuse_if_outdated(self, now: Session) -> None:
        """A hold keeps its claim while its files go on changing. Of a claim that is gone, the engine says why."""
        insist_on_the_run(now.state, self.run)
        hold = now.hold()
        asked = now.state.questions.get(self.step) or now.state.attempts.get(self.step)
        if hold and hold.step != self.step and asked and asked.claim == self.claim:
            raise Refused(
                "stale", f"a newer question, about `{hold.step}`, now comes before `{self.step}`", _LOOK_AGAIN
            )
        question = hold if hold and hold.step == self.step else now.state.questions.get(self.step)
        if question and question.claim == self.claim and grounds_of(now, question) != self.grounds:
            raise Refused("stale", f"what `{self.step}` asks about has changed since it was shown", _LOOK_AGAIN)
