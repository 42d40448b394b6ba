"""What an agent is told unasked: failures, and text that a person typed at a gate.

An item waits on its frame until an agent there succeeds. A container takes a copy of its frame's items in with it,
and hands back what no agent inside used up.
"""

from __future__ import annotations

from maestroctl.run.sites import is_within
from maestroctl.run.state import RUNNING, Feedback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.run.sites import Sequence, Site
    from maestroctl.run.state import State

MAX_FAILURES = 10  # waiting on one frame; the latest are kept


def leave(state: State, sequence: Sequence, item: Feedback) -> str:
    """Leave an item for the sequence's next agent. A newer log of the same step replaces an older one."""
    key = str(state.next_tick())
    state.feedback[key] = item
    waiting = state.frames[sequence.path].feedback
    if item.log:
        waiting = [old for old in waiting if not (state.feedback[old].log and state.feedback[old].step == item.step)]
    put(state, sequence, [*waiting, key])
    return key


def spread(state: State, key: str) -> None:
    """Hand an item to every sequence that is running, as if each had taken it in at its start."""
    for path, frame in state.frames.items():
        if frame.status == RUNNING and key not in frame.feedback:
            state.frames.edit(path).feedback = [*frame.feedback, key]


def put(state: State, sequence: Sequence, keys: list[str]) -> None:
    keys = sorted(set(keys), key=int)
    failures = [key for key in keys if state.feedback[key].kind == "failure"]
    dropped = set(failures[:-MAX_FAILURES])
    if keys or state.frames[sequence.path].feedback:
        state.frames.edit(sequence.path).feedback = [key for key in keys if key not in dropped]


def without_failures_of(state: State, path: str, keys: list[str]) -> list[str]:
    """A step that has succeeded makes its earlier failures old news."""
    items = ((key, state.feedback[key]) for key in keys)
    return [key for key, item in items if item.kind != "failure" or not is_within(item.step, path)]


def hand_back(state: State, site: Site, inner: list[Sequence], succeeded: bool) -> None:
    """When a container ends. If it succeeded, what it took in is used up once any branch has used it."""
    taken = state.frames[site.sequence.path].feedback
    left = [state.frames[sequence.path].feedback for sequence in inner if state.frames[sequence.path].cursor]
    keys = [key for keys in left for key in keys if key not in taken]
    if succeeded:
        taken = without_failures_of(state, site.path, [key for key in taken if all(key in keys for keys in left)])
    put(state, site.sequence, [*taken, *keys])


def for_agent(state: State, site: Site) -> list[Feedback]:
    """In order. Of one gate's texts only the latest is here, since it names the rounds before it."""
    told = [key for step in site.outward() for key in state.steps[step.path].told]
    keys = sorted({*told, *state.frames[site.sequence.path].feedback}, key=int)
    earlier = {key for latest in keys for key in earlier_rounds(state, state.feedback[latest])}
    return [state.feedback[key] for key in keys if key not in earlier]


def earlier_rounds(state: State, item: Feedback) -> list[str]:
    """The keys of the same gate's earlier texts, oldest first."""
    keys: list[str] = []
    while item.after:
        keys.append(item.after)
        item = state.feedback[item.after]
    return keys[::-1]
