"""Whose choice counts at a gate: `approvers`, `via` and `quorum`.

A vote is for a subject: one option, at one visit of one run under one pinned workflow, with the files and the code as
they then were. Only votes with the same subject add up, so any change of these lets the earlier ones fall.
"""

from __future__ import annotations

from maestroctl.core.run.events import Chose
from maestroctl.core.run.facts import Files, is_there
from maestroctl.core.run.locations import StepLocation
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import State, Vote
from maestroctl.core.run.transitions import prepare
from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.model import BOARD, HOST, RELAYED, SIGNED, TERMINAL, Gate, Option
from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.syntax import jsontext, template
from maestroctl.syntax.values import clip

_HOW_TO_ANSWER = {
    RELAYED: "tells their lead agent",
    TERMINAL: "runs `maestroctl answer {slug}` in their own terminal",
    BOARD: "answers on the board, having started `maestroctl ui` in their own terminal",
    HOST: "answers when their host asks them itself, over MCP",
    SIGNED: "runs `maestroctl answer {slug} --sign` in their own terminal",
}


class Ballot:
    """An option of a waiting gate, with all that a vote for it is a vote for. Raises Refused if it cannot be chosen."""

    def __init__(self, state: State, location: StepLocation, option: Option, files: Files) -> None:
        self.state, self.step, self.option = state, location.path, option
        self.approvers = restrictions.approvers(option, location.sequence.flow.config)
        self.needs = restrictions.needs(option, location.sequence.flow.config)
        self.files = _approved_files(option, Values(state, location.sequence), files)

    @property
    def subject(self) -> str:
        from hashlib import sha256  # 3 ms, which a choice that anybody may make should not pay

        state, option = self.state, self.option
        about: dict[str, Json] = {
            "run": [state.slug, state.id, state.epoch, state.pin],
            "visit": [self.step, state.steps[self.step].order],
            "option": [option.id, self.approvers, option.quorum, option.via],
            "files": self.files,
            "trees": state.attempts[self.step].trees,
        }
        return "sha256:" + sha256(jsontext.encode(about, sort=True).encode()).hexdigest()

    def votes(self) -> list[Vote]:
        """The votes so far that count for it."""
        cast = self.state.steps[self.step].votes
        subject = self.subject if cast else None
        return [vote for vote in cast if vote.subject == subject]

    def joined_by(self, event: Chose, text: str | None) -> list[Vote]:
        """The votes with this one, which takes the place of the same person's earlier one."""
        if event.via is None:  # format 1 kept none
            return []
        vote = Vote(seq=event.seq, option=self.option.id, who=event.who, via=event.via, subject=event.subject)
        if self.option.quorum == 1:
            return [vote]
        vote.input = text
        return [*(other for other in self.votes() if not is_same(other.who, vote.who)), vote]

    def admit(self, who: str | None, via: str | None) -> None:
        """Raise Refused unless this person's choice counts when it comes this way."""
        option, name = self.option, f"`{self.option.id}` at `{self.step}`"
        if who is None and (option.approvers or option.quorum > 1 or via == SIGNED):
            hint = "The person sets their own address with `git config user.email ADDRESS`, and answers again."
            raise Refused("no_identity", f"{name} must be recorded with who chose it, and git has no user.email", hint)
        if option.approvers and not any(is_same(who, each) for each in self.approvers):
            message = f"{name} needs {self.needs}, and git's user.email here is {who}"
            raise Refused("not_an_approver", message, f"Nothing was recorded. {self.how_others_answer}")
        if not restrictions.is_allowed(option, via):
            came = restrictions.IN_WORDS[via or RELAYED]
            message = f"{name} counts only if it is chosen {restrictions.ways(option)}, and this came {came}"
            raise Refused("wrong_way", message, f"Nothing was recorded. The person {self._how()}.")

    @property
    def how_others_answer(self) -> str:
        person = "an approver" if self.approvers else "another person"
        pushed = f"{self.state.folder}/" + (" and the code" if self.state.attempts[self.step].trees else "")
        pushed += "".join(f" and {path}" for path in self.files if not path.startswith(f"{self.state.folder}/"))
        return f"Commit and push {clip(pushed, 400)}. In their own clone, {person} pulls, and {self._how()}."

    def _how(self) -> str:
        ways = self.option.via or [TERMINAL, RELAYED]
        return ", or ".join(_HOW_TO_ANSWER[way].format(slug=self.state.slug) for way in ways)


def under_way(state: State, location: StepLocation, files: Files) -> Ballot | None:
    """What the latest votes at a waiting gate were cast for, if there are any. They may have fallen since."""
    gate, step = location.node, state.steps[location.path]
    if not (isinstance(gate, Gate) and step.votes and location.path in state.attempts):
        return None
    try:
        option = gate.options.get(step.votes[0].option)
        return Ballot(state, location, option, files) if option else None
    except Refused:  # what they approved is gone
        return None


def so_far(state: State, location: StepLocation, files: Files) -> list[str]:
    """For a waiting gate: what each restricted option needs, and who has voted for it."""
    gate, ballot = location.node, under_way(state, location, files)
    assert isinstance(gate, Gate)
    cast, standing, lines = state.steps[location.path].votes, ballot.votes() if ballot else [], []
    for option in (option for option in gate.options.values() if option.is_restricted):
        line = f"`{option.id}` needs {restrictions.needs(option, location.sequence.flow.config)}."
        if cast and cast[0].option == option.id:
            names = ", ".join(f"{vote.who} ({vote.via})" for vote in cast)
            fallen = f"What it approves has changed, so these votes no longer count: {names}."
            line += f" So far {len(standing)} of {option.quorum}: {names}." if standing else f" {fallen}"
        lines.append(line)
    return lines


def is_same(one: str | None, other: str | None) -> bool:
    """Whether two addresses are one person's."""
    return (one or "").lower() == (other or "").lower()


def _approved_files(option: Option, values: Values, files: Files) -> dict[str, str]:
    try:
        paths = prepare.paths(option.approves, values, files, "`approves`")
    except template.Unusable as fault:
        raise Refused("nothing_to_approve", str(fault), "Choose another option.") from None
    sights = {path: files.look(path) for path in paths}
    for path, sight in sights.items():
        if not is_there(sight):
            hint = "Put the file in place and choose again, or choose another option."
            raise Refused("nothing_to_approve", f"`{option.id}` approves {path}, which is {sight}", hint)
    return sights
