"""Whose choice counts at a gate: `approvers`, `via` and `quorum`.

A vote is for a subject: one option, at one visit of one run under one pinned workflow, with the files and the code as
they then were. Only votes with the same subject add up, so any change of these lets the earlier ones fall.
"""

from __future__ import annotations

from maestroctl.core.run.facts import is_there
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import Vote
from maestroctl.core.run.transitions import prepare
from maestroctl.core.workflow.model import BOARD, HOST, RELAYED, SIGNED, TERMINAL
from maestroctl.errors import Refused
from maestroctl.syntax import jsontext, template
from maestroctl.syntax.values import as_text, clip
from maestroctl.wording import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Chose
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.workflow.model import Gate, Option
    from maestroctl.record import Json

MAX_NAMED = 12

# How a choice came, in words that follow "chosen".
IN_WORDS = {
    RELAYED: "through the lead agent",
    TERMINAL: "at a terminal",
    BOARD: "on the board",
    HOST: "in the host's own dialog",
    SIGNED: "with a signature",
}
_HOW_TO_ANSWER = {
    RELAYED: "tells their lead agent",
    TERMINAL: "runs `maestroctl answer {slug}` in their own terminal",
    BOARD: "answers on the board",
    HOST: "answers when their host asks them itself, over MCP",
    SIGNED: "runs `maestroctl answer {slug} --sign` in their own terminal",
}


class Ballot:
    """An option of a waiting gate, with all that a vote for it is a vote for. Raises Refused if it cannot be chosen."""

    def __init__(self, state: State, location: StepLocation, option: Option, files: Files) -> None:
        self.state, self.step, self.option = state, location.path, option
        values = Values(state, location.sequence)
        self.approvers = approvers(option, values)
        self.files = _approved_files(option, values, files)

    @property
    def subject(self) -> str:
        from hashlib import sha256  # 3 ms, which a choice that anybody may make should not pay

        state, option = self.state, self.option
        about: dict[str, Json] = {
            "run": [state.slug, state.id, state.epoch, state.pin],
            "visit": [self.step, state.steps[self.step].order],
            "option": [option.id, option.to, self.approvers, option.quorum, option.via],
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
        if option.approvers and len(self.approvers) < option.quorum:
            message = f"{name} needs {option.quorum} of its `approvers`, and this run has {len(self.approvers)}"
            raise Refused("too_few_approvers", message, "Mend the workflow or its values, and `rebase` the run.")
        if who is None and (option.approvers or option.quorum > 1 or via == SIGNED):
            hint = "The person sets their own address with `git config user.email ADDRESS`, and answers again."
            raise Refused("no_identity", f"{name} must be recorded with who chose it, and git has no user.email", hint)
        if option.approvers and not any(is_same(who, each) for each in self.approvers):
            message = f"{name} is for {self._named()}, and git's user.email here is {who}"
            hint = f"Commit and push the run's folder. In their own clone, an approver {self._how()}."
            raise Refused("not_an_approver", message, hint)
        if not is_allowed(option, via):
            wanted = " or ".join(IN_WORDS[way] for way in option.via)
            message = f"{name} counts only if it is chosen {wanted}, and this came {IN_WORDS[via or RELAYED]}"
            raise Refused("wrong_way", message, f"Nothing was recorded. The person {self._how()}.")

    def _named(self) -> str:
        return clip(", ".join(first_few(self.approvers, MAX_NAMED)), 1000)

    def _how(self) -> str:
        ways = self.option.via or [TERMINAL, RELAYED]
        return ", or ".join(_HOW_TO_ANSWER[way].format(slug=self.state.slug) for way in ways)


def is_restricted(gate: Gate) -> bool:
    return any(option.is_restricted for option in gate.options.values())


def is_same(one: str | None, other: str | None) -> bool:
    """Whether two addresses are one person's."""
    return (one or "").lower() == (other or "").lower()


def is_allowed(option: Option, via: str | None) -> bool:
    """Whether an option takes choices that come this way. A signature is made at a terminal, so it counts as that."""
    return not option.via or via in option.via or (via == SIGNED and TERMINAL in option.via)


def approvers(option: Option, values: Values) -> list[str]:
    """Each person once. A reference to a list stands for its items, and one with no value for nobody."""
    filled = (template.render_value(text, values) for text in option.approvers)
    items = (item for value in filled for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(filter(None, (as_text(item).strip().lower() for item in items))))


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
