"""The brief for talking over one question of an interview."""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run import actions, decisions
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.serving.prompt import bullets, sectioned
from maestroctl.syntax.template import render_text, render_value
from maestroctl.syntax.values import as_text

if TYPE_CHECKING:
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Inquiry, State
    from maestroctl.core.workflow.model import Interview

_WEIGH = """Look for evidence in the project. Then reply in a few short paragraphs: what you found, what each real
choice costs, which you would take and why. Change no file, and record nothing: the person decides."""
_TALK = """Talk it over with the person, and look for evidence in the project as you go. Change no file. Once they
have stated their decision, and only then, record it:

    {command} ANSWER --discussion 'what led to it, in two sentences'

ANSWER is `--accept` for the proposal, `--option N` for an alternative, `--answer 'THEIR WORDS'`, `--assume` to go on
with the proposal unconfirmed, or `--defer 'WHY'`. Add `--raise 'TEXT'` for each further point of their own."""


def brief(
    state: State, location: StepLocation, node: Interview, question: Inquiry, facts: Facts, mode: str
) -> actions.Discuss:
    values, file = Values(state, location.sequence, recall=True), state.attempts[location.path].artifacts[0]
    record = facts.command("interview-record", "--step", location.path, "--section", question.section, "--peek")
    alternatives = (
        f"{n}. {a['label']}" + (f": {a['tradeoff']}" if a["tradeoff"] else "")
        for n, a in enumerate(question.alternatives, 1)
    )
    decided = (
        f"{row.entry['title']}: {row.entry['answer']} ({row.entry['source']})" for row in decisions.made(state, file)
    )
    prompt = {
        "": f"Help a person decide one question of the run `{state.slug}`. Paths are from the project's root.",
        f"Question: {question.title}": question.prompt,
        "Why it matters": question.why or "",
        "An answer should settle": bullets(question.must_resolve),
        "Proposal": question.proposal or "",
        "Alternatives": "\n".join(alternatives),
        "Background": as_text(render_value(node.context, values)),
        "Inputs": bullets(
            f"{name}: {as_text(value)}" for name, value in render_value(node.discuss.inputs, values).items()
        ),
        f"Decided so far (also in {file})": bullets(decided),
        "What to do": _TALK.format(command=record) if mode == "side" else _WEIGH,
    }
    model, models = render_text(node.discuss.model or "", values), location.sequence.flow.models
    return actions.Discuss(
        step=location.path,
        section=question.section,
        mode=mode,
        agent_type=render_text(node.discuss.agent, values),
        model=models.aliases.get(model, model) or None,
        prompt=sectioned(prompt),
    )
