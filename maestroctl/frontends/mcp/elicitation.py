"""The tool `answer`: the host itself asks the person, in a form, and their choice is recorded `via: host`.

The choice comes from the client and is no argument of the tool, so the model cannot supply or alter it. For the same
reason this one tool runs in the server's own process: a command line that carried the choice could be typed by anyone.
"""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Dict, Generator, Iterator

from maestroctl.core.workflow.model import HOST
from maestroctl.errors import Problem, Refused, Setup
from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.mcp import calls
from maestroctl.headless.driver import dialogue
from maestroctl.headless.driver.contract import Question
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system.project import Project
from maestroctl.verbs import admission, replies
from maestroctl.verbs.answering import Answer
from maestroctl.verbs.answering.waiting import Waiting, looking_at, steps_of
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Next
from maestroctl.verbs.session import Session

Form = Dict[str, Json]  # the parameters of `elicitation/create`
_FIELD = "answer"


def is_offered(capabilities: Json) -> bool:
    """Whether a client shows forms. One that names no mode means just that one."""
    modes = capabilities.get("elicitation") if isinstance(capabilities, dict) else None
    return isinstance(modes, dict) and (not modes or "form" in modes)


class Call:
    """One call of the tool, from its first form to its outcome."""

    def __init__(self, context: Context, arguments: dict[str, Json], meta: dict[str, Json], has_forms: bool) -> None:
        self.context = Context(Project(context.project.root), context.program, lambda line: None)
        self.context.is_over_mcp = True
        self.arguments = arguments
        self._environment = calls.environment(context, meta)
        self._steps = self._ask(has_forms)

    def go_on(self, result: Json = None) -> Form | calls.Outcome:
        """Take the client's result for the last form. Returns the next form, or the outcome."""
        try:
            with _environment(self._environment):
                return self._steps.send(result)
        except StopIteration as end:
            outcome: calls.Outcome = end.value
            return outcome
        except OSError as error:
            return calls.failure(Setup("io_error", str(error), "No ledger was harmed. Mend this, and call again."))
        except Problem as problem:
            problem.hint = self.context.spell_out(problem.hint)
            return calls.failure(problem)

    def _ask(self, has_forms: bool) -> Generator[Form, Json, calls.Outcome]:
        verb = Answer(**calls.checked(Answer, self.arguments))
        admission.admit(self.context.project, verb)
        waiting = self._gate(verb)
        if not has_forms:
            raise Refused("no_elicitation", "this host cannot ask the person itself", _other_ways(waiting))
        questions = dialogue.at_gate(waiting, HOST)
        try:
            question = next(questions)
            while True:
                question = questions.send(_said(waiting, question, (yield _form(waiting, question))))
        except StopIteration as end:
            return self._record(verb, waiting, end.value)

    def _gate(self, verb: Answer) -> Waiting:
        if verb.slug is None:
            raise verb.misuse("answer needs `slug`")
        session = looking_at(self.context, verb.slug)
        asked = (Waiting(session, step) for step in steps_of(session) if verb.step in (None, step))
        if gate := next((waiting for waiting in asked if not waiting.is_interview), None):
            return gate
        hint = "`next` shows what is due. An interview's questions are for you to ask."
        raise Refused("inactive_step", f"no gate of `{verb.slug}` is waiting" + (" there" if verb.step else ""), hint)

    def _record(self, verb: Answer, waiting: Waiting, choice: dialogue.Choice) -> calls.Outcome:
        session = Session(
            self.context, Next(slug=waiting.slug, serial=verb.serial, terse=verb.terse), resuming=waiting.resumes
        )
        made = waiting.shown.choose(session, *choice)
        notices = [*map(self.context.spell_out, self.context.project.notices)]
        reply = replies.redacted({**session.reply(), **({"notices": notices} if notices else {})})
        told = f"The person chose `{choice.option}`, and that is recorded."
        if made and made.awaits_votes:
            told += " The gate waits for other people's votes, so do not ask this person again."
        return calls.Outcome([jsontext.encode(reply), told, *calls.advice_on(reply)], failed=False)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Have the environment that a call's own process would have. What the call adds to it is kept for its next step."""
    servers = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        variables.update(os.environ)
        os.environ.clear()
        os.environ.update(servers)


def _form(waiting: Waiting, question: Question) -> Form:
    """Its one field is required and has no default, since a host may accept an empty form unasked.

    A host may show only the message's first two lines, so the question comes first, and each option has its own text.
    """
    lines = f"{waiting.slug}, at {waiting.step}: {question.text.strip()}".split("\n")
    field: dict[str, Json] = {"title": "Your words", "minLength": 1}
    if question.options:
        ids, labels = zip(*question.options)
        field = {"title": "Your choice", "enum": [*ids], "enumNames": [*map(printable, labels)]}
    return {
        "message": "\n".join(printable(line.expandtabs()) for line in lines),
        "requestedSchema": {
            "type": "object",
            "properties": {_FIELD: {"type": "string", **field}},
            "required": [_FIELD],
        },
    }


def _said(waiting: Waiting, question: Question, result: Json) -> str:
    content = result.get("content") if isinstance(result, dict) and result.get("action") == "accept" else None
    said = content.get(_FIELD) if isinstance(content, dict) else None
    if isinstance(said, str) and (said.strip() if question.free else said in (each.id for each in question.options)):
        return said.encode(errors="replace").decode()
    message = "the host's form was declined, closed or left empty, so nothing was recorded"
    raise Refused("not_answered", message, f"That is no choice. {_other_ways(waiting)}")


def _other_ways(waiting: Waiting) -> str:
    own = f"`maestroctl answer {waiting.slug}` in a terminal of their own"
    return f"Ask the person yourself, and use `gate-record`. For an option whose `via` lacks `relayed`, they run {own}."
