"""What an agent is told unasked: failures, and text that a person typed at a gate.

An item waits on its frame until an agent there succeeds. A container takes a copy of its frame's items in with it,
and hands back what no agent inside used up.

An item also ends with the work that it was about: when a person skips that work, when its branch is cancelled, and
when a loop goes on to other work. The rounds of a gate end when it is left by another way.
"""

from __future__ import annotations

from maestroctl.run.sites import is_within
from maestroctl.run.state import DONE, FAILED, PENDING, RUNNING, SKIPPED, Feedback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.run.sites import Sequence, Site
    from maestroctl.run.state import State, Step
    from maestroctl.run.transition import Transition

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


def end(t: Transition, sequence: Sequence, is_over: Callable[[Feedback], bool]) -> None:
    """Tell no agent of this sequence the items that are waiting there, and are over."""
    state = t.state
    _withdraw(t, sequence, {key for key in state.frames[sequence.path].feedback if is_over(state.feedback[key])})


def _withdraw(t: Transition, sequence: Sequence, keys: set[str]) -> None:
    state = t.state
    if t.is_format_1 or not keys:
        return
    put(state, sequence, [key for key in state.frames[sequence.path].feedback if key not in keys])
    for path in (sequence.prefix + node_id for node_id in sequence.nodes):
        if (step := state.steps.get(path)) and not keys.isdisjoint(step.told):
            state.steps.edit(path).told = [key for key in step.told if key not in keys]


def end_rounds(t: Transition, gate: Site) -> None:
    """What has been typed at this gate so far is dealt with. Its next text is a first round."""
    state = t.state
    if (said := state.steps[gate.path].said) and not t.is_format_1:
        _withdraw(t, gate.sequence, {said, *earlier_rounds(state, state.feedback[said])})
        state.steps.edit(gate.path).said = None


def end_if_work_is_new(t: Transition, site: Site, has_a_way_out: bool) -> None:
    """A step has succeeded. If a loop came back to it for other work, the failures of the last lap are over."""
    state = t.state
    if state.frames[site.sequence.path].feedback and _names_new_work(state.steps[site.path], has_a_way_out):
        end(t, site.sequence, lambda item: _is_about_a_reset_failure(state, site.sequence, item))


def _names_new_work(step: Step, has_a_way_out: bool) -> bool:
    """Other outputs mean other work. A step that names nothing, and says whether the loop goes on, is a queue's."""
    if step.previous is None or step.previous.status != DONE:
        return False
    named = [name for name, value in step.outputs.items() if name != "exit_code" and not isinstance(value, bool)]
    return step.outputs != step.previous.outputs if named else has_a_way_out


def _is_about_a_reset_failure(state: State, sequence: Sequence, item: Feedback) -> bool:
    """That includes text which was typed at the failure's recovery gate."""
    if not item.step.startswith(sequence.prefix):
        return False
    node_id = item.step[len(sequence.prefix) :].partition("/")[0].partition("[")[0]
    holder, source = state.steps.get(sequence.prefix + node_id), state.steps.get(item.step)
    has_failed = source is None or (source.previous is not None and source.previous.status in (FAILED, SKIPPED))
    return holder is not None and holder.status == PENDING and (item.kind == "failure" or has_failed)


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
    items = [state.feedback[key] for key in keys if key not in earlier]
    return [item for item in items if not _is_for_another_item(state, site, item)]


def _is_for_another_item(state: State, site: Site, item: Feedback) -> bool:
    """When a `for_each` runs again, each item hears only of its own last try. The step's failure speaks of them all."""
    for branch in site.sequence.outward():
        loop = branch.owner
        if loop is None or not state.steps[loop.path].iterates:
            continue
        if item.step == loop.path and item.kind == "failure":
            return True
        if item.step.startswith(loop.path + "[") and not is_within(item.step, branch.path):
            return True
    return False


def earlier_rounds(state: State, item: Feedback) -> list[str]:
    """The keys of the same gate's earlier texts, oldest first."""
    keys: list[str] = []
    while item.after:
        keys.append(item.after)
        item = state.feedback[item.after]
    return keys[::-1]
