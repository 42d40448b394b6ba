"""One look at a shipped pull request: what has become of it, of its checks and of its comments. It changes nothing."""

from __future__ import annotations

import os
from typing import Iterator, NoReturn, Sequence

from everyday.ship_work import Work, proof_of, rounds_of
from maestroctl import api
from maestroctl.api import Json, git

_MAX_NAMES = 300  # characters


def watch(work: Work, pull: Json, pushes: list[Json], trust: list[str], grace: float) -> Json:
    """`pull` and `pushes` are the replies of `publish`."""
    proved, number = [pull, *pushes][-1]["commit"], str(pull["number"])
    now = _forge(work, "pull", number, fetch=True)
    head = now["commit"]

    def verdict(state: str, message: str, comments: Sequence[str] = (), feedback: str = "") -> Json:
        found = {"state": state, "message": message, "comments": [*comments], "feedback": feedback}
        return {**found, "commit": head, "proved": proved}

    if now["state"] == "merged":
        return verdict(
            "merged", "It is merged." if head == proved else f"It is merged at {head[:12]}, which has no proof."
        )
    if now["state"] == "closed":
        return verdict("blocked", "The pull request was closed without a merge. To go on, reopen it.")
    if head != proved:
        if git.is_ancestor(api.root(), head, proved):
            _not_yet(f"the pull request does not show {proved[:12]} yet")
        if (proof_of(head, work) or {}).get("in_commit"):  # the same code, as after an empty commit to start CI again
            proved = head
    if head != proved:
        authors = api.clip(", ".join(dict.fromkeys(git.log(api.root(), "%an", f"{proved}..{head}"))), _MAX_NAMES)
        return verdict("moved", f"The branch has moved to {head[:12]}, with commits by {authors} that have no proof.")
    if now["mergeable"] is False:
        cure = f"Merge {now['base']} into {work['branch']}, push that, and look again to have it proved."
        return verdict("blocked", f"It conflicts with {now['base']}. {cure}")
    checks = _forge(work, "checks", commit=proved, base=now["base"], grace=int(grace))
    if checks["state"] == "pending":
        _not_yet(f"the checks of {proved[:12]} have not ended")

    handled = [
        *work["handled"],
        *(comment for each in rounds_of(os.environ.get("MAESTRO_SLUG", "")) for comment in each),
    ]
    talk = _comments(work, number, handled, trust)
    waiting = talk["waiting"]
    asked = f"Comments to handle: {len(waiting)}." if waiting else ""
    if checks["state"] == "failed":
        message = f"Failed on {proved[:12]}: {api.clip(', '.join(checks['failed']), _MAX_NAMES)}. {asked}".strip()
        return verdict("failed", message, waiting, f"{checks['prompt']}\n\n{talk['prompt'] if waiting else ''}".strip())
    if waiting:
        return verdict("commented", asked, waiting, talk["prompt"])
    if checks["state"] == "passed":
        return verdict("passed", " ".join([f"CI passed on {proved[:12]}. The merge is yours.", *_remarks(talk)]))
    return verdict("unchecked", " ".join([f"No check has run on {proved[:12]}, which is no pass.", *_remarks(talk)]))


def _forge(work: Work, *words: str, **flags: Json) -> Json:
    return api.call("forge", *words, path=api.root(), remote=work["remote"], **flags)


def _comments(work: Work, number: str, handled: list[str], trust: list[str]) -> Json:
    """`waiting` and `prompt` have the team's, and those of the logins that the person has named."""
    talk, logins = _forge(work, "comments", number, skip=handled), {login.lower() for login in trust}
    unsettled = (each for each in talk["comments"] if each["body"] and not (each["trusted"] or each["resolved"]))
    named = [each["id"] for each in unsettled if each["author"].lower() in logins and each["id"] not in handled]
    if not named:
        return talk
    waiting = [*talk["waiting"], *named]
    return {**talk, "waiting": waiting, "prompt": _forge(work, "comments", number, only=waiting)["prompt"]}


def _not_yet(why: str) -> NoReturn:
    raise api.CheckFailed(why)


def _remarks(talk: Json) -> Iterator[str]:
    if talk["decision"] == "changes_requested":
        yield "A reviewer's request for changes still stands."
    if talk["strangers"]:
        yield f"Comments from outside the team, which no agent has read: {talk['strangers']}."
