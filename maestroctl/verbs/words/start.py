"""From a person's words to the flags with which `init` or `run` starts or resumes a run."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Chose, Completed, Decided
from maestroctl.core.run.state import DONE, ROOT
from maestroctl.core.workflow import types
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax import durations
from maestroctl.syntax.template import Unusable
from maestroctl.system import now
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.session import pinning
from maestroctl.verbs.words import issues, naming, outdated
from maestroctl.verbs.words.choices import Choices, Offer, bare_name
from maestroctl.verbs.words.reader import Request
from maestroctl.verbs.words.unclear import Unclear

LATELY = 3600  # seconds


def flags_for(choices: Choices, request: Request, *, afresh: bool, is_led: bool) -> dict[str, Json]:
    """Words that an unfinished run was begun with resume it, unless it is to be `afresh`.

    A lead repeats a call that was cut off, so it is asked before that does finished work a second time.
    """
    offer, slug = request.workflow, request.slug
    if offer is None:
        again = slug and not afresh and _again(choices, slug, request)
        return again or {"slug": slug, "input": request.inputs, "mode": request.mode}
    if request.text and offer.for_words is None:
        raise Unclear(f"`{offer.name}` has no input to take the words. Is it to start without them?")
    issue = issues.named_in(choices, offer, request.text)
    inputs = [
        *request.inputs,
        *([f"{offer.for_words}={issue.text if issue else request.text}"] if request.text else []),
    ]
    among = [] if afresh else [slug] if slug else choices.unfinished
    if same := next(_begun_with(choices, among, offer, inputs, issue), None):
        if again := _again(choices, same, request):
            return again
        if slug is None:
            choices.context.project.notify(f"`{same}` was begun with the same request, and goes on.")
        return {"slug": same, "input": [], "mode": request.mode}
    if issue and issue.doubt and not afresh:
        raise Unclear(f"{issue.doubt}. Is that the one? If so, add --force.")
    name = issue.slug if issue and issue.is_the_task else _name_for(choices, offer, request.text)
    ended = _just_ended(choices, name) if is_led and not (afresh or slug) else ()
    if same := next(_begun_with(choices, ended, offer, inputs, issue), None):
        raise Unclear(
            f"`{same}` was begun with the same words, and is done. Is it to be done again? If so, add --force."
        )
    slug = slug or naming.unused_name(name, choices.is_taken)
    if is_led and offer.name == choices.default:
        choices.context.project.notify(f"The workflow is `{offer.name}`.")
    return {"slug": slug, "workflow": offer.name, "input": inputs, "mode": request.mode}


def _again(choices: Choices, slug: str, request: Request) -> dict[str, Json] | None:
    """The flags that begin a run again, if the code that it was to read has changed."""
    flags = outdated.flags_to_restart(choices, slug)
    if flags is None:
        return None
    anew = {given.partition("=")[0] for given in request.inputs}
    kept = [given for given in flags["input"] if given.partition("=")[0] not in anew]
    return {**flags, "slug": slug, "input": [*kept, *request.inputs], "mode": request.mode or flags["mode"]}


def _name_for(choices: Choices, offer: Offer, text: str) -> str:
    """A slug opens with its workflow's name if that is one word, and not the default. The date stands in for words.

    It also stands in for a list, since the slug is in each item's branch and must not tell of the others.
    """
    name = offer.flow.workflow.name or bare_name(offer.name)
    kind, subject = naming.from_words(name) or "run", naming.from_words(text)
    if not subject or (offer.takes_a_value and re.search(r"[\s;,]", text)):
        return f"{kind}-{now()[:10]}"
    return subject if offer.name == choices.default or "-" in kind else f"{kind}-{subject}"


def _just_ended(choices: Choices, name: str) -> Iterator[str]:
    """The runs of about that name which one call has lately taken to their end. Its caller may have seen no reply."""
    for slug in (slug for slug in choices.slugs if re.fullmatch(rf"{re.escape(name)}(-\d+)?", slug)):
        store = RunStore(choices.context.project, slug)
        run = store.outline()
        is_fresh = run and run.status == DONE and durations.between(run.updated_at, now()) < LATELY
        if is_fresh and not any(isinstance(each, (Completed, Chose, Decided)) for each in ledger.events(store.load())):
            yield slug


def _begun_with(
    choices: Choices, slugs: Iterable[str], offer: Offer, inputs: list[str], issue: issues.Issue | None
) -> Iterator[str]:
    """Those of these runs that have this workflow and these inputs. An issue may have been edited since."""
    for slug in slugs:
        try:
            state = RunStore(choices.context.project, slug).load()
            given = pinning.given_inputs(offer.flow, slug, inputs)
            types.refuse_unknown_inputs(offer.flow.workflow, given)
            if offer.for_words and offer.for_words not in given:
                given[offer.for_words] = offer.inputs[offer.for_words].default
            wanted = {n: None if v is None else types.clean_input(n, offer.inputs[n], v) for n, v in given.items()}
        except (Setup, Unusable):  # what is wrong with the inputs is for `init` to say
            continue
        held = state.frames[ROOT].inputs
        if issue and offer.for_words and str(held.get(offer.for_words)).startswith(issue.opening):
            del wanted[offer.for_words]
        if state.workflow == offer.file and all(held.get(name) == value for name, value in wanted.items()):
            yield slug
