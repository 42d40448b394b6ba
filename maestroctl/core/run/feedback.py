"""What an agent is told unasked: failures, and text that a person typed at a gate.

An item waits on its frame until an agent there succeeds. A container takes a copy of its frame's items in with it,
and hands back what no agent inside used up.

An item also ends with the work that it was about: when a person skips that work, when its branch is cancelled, and
when a loop goes on to other work. The rounds of a gate end when it is left by another way.
"""

from __future__ import annotations

from maestroctl.core.run.locations import is_within
from maestroctl.core.run.state import DONE, FAILED, PENDING, RUNNING, SKIPPED, Feedback
from maestroctl.core.workflow.model import ABORT, ASK, Gate, Routed, Tests, tests_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Node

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


def end_rounds(t: Transition, gate: StepLocation) -> None:
    """What has been typed at this gate so far is dealt with. Its next text is a first round."""
    state = t.state
    if (said := state.steps[gate.path].said) and not t.is_format_1:
        _withdraw(t, gate.sequence, {said, *earlier_rounds(state, state.feedback[said])})
        state.steps.edit(gate.path).said = None


def end_if_work_is_new(t: Transition, location: StepLocation) -> None:
    """A step has succeeded. If a loop came back to it for other work, the failures of the last lap are over."""
    state, sequence = t.state, location.sequence
    if state.frames[sequence.path].feedback and _names_new_work(state, location):
        lap = _leading_back_to(state, location)
        end(t, sequence, lambda item: _is_about_a_failure(state, item) and _node_of(item, sequence) in lap)


def _names_new_work(state: State, location: StepLocation) -> bool:
    """Other outputs mean other work. A step that names nothing, and can end the loop, takes it from a queue."""
    step, node = state.steps[location.path], location.node
    assert isinstance(node, Routed)
    if step.previous is None or step.previous.status != DONE:
        return False
    counts = Tests.OUTPUTS if tests_of(node) else {}  # they name no work
    now, before = (
        {name: each[name] for name in each.keys() - counts} for each in (step.outputs, step.previous.outputs)
    )
    if any(name != "exit_code" and not isinstance(value, bool) for name, value in now.items()):
        return now != before
    return bool(node.routes) or node.on_fail not in (None, ASK, ABORT)


def _leading_back_to(state: State, location: StepLocation) -> set[str]:
    """The nodes ahead whose success comes round to this step too. One that only fails back to it asks for a new try."""
    sources: dict[str | None, list[str]] = {}
    for name, node in location.sequence.nodes.items():
        step = state.steps.get(location.sequence.prefix + name)
        if step is None or step.status == PENDING:
            for target in _ways_on(node):
                sources.setdefault(target, []).append(name)
    found: set[str] = set()
    ahead = [location.node.id]
    while ahead:
        names = sources.pop(ahead.pop(), [])
        found.update(names)
        ahead += names
    return found


def _ways_on(node: Node) -> list[str | None]:
    if isinstance(node, Gate):
        return [option.to for option in node.options.values()]
    assert isinstance(node, Routed)
    return [node.default_target, *(route.to for route in node.routes)]


def _is_about_a_failure(state: State, item: Feedback) -> bool:
    """Whether it is a failure, or text that was typed at the recovery gate of a step or a branch."""
    source = state.steps.get(item.step)
    if item.kind == "failure" or source is None:
        return True
    return source.previous is not None and source.previous.status in (FAILED, SKIPPED)


def _node_of(item: Feedback, sequence: Sequence) -> str | None:
    """The node of this sequence that an item comes from, or from inside."""
    if not item.step.startswith(sequence.prefix):
        return None
    return item.step[len(sequence.prefix) :].partition("/")[0].partition("[")[0]


def hand_back(state: State, location: StepLocation, inner: list[Sequence], succeeded: bool) -> None:
    """When a container ends. If it succeeded, what it took in is used up once any branch has used it."""
    taken = state.frames[location.sequence.path].feedback
    left = [state.frames[sequence.path].feedback for sequence in inner if state.frames[sequence.path].cursor]
    keys = [key for keys in left for key in keys if key not in taken]
    if succeeded:
        taken = without_failures_of(state, location.path, [key for key in taken if all(key in keys for keys in left)])
    put(state, location.sequence, [*taken, *keys])


def for_agent(state: State, location: StepLocation) -> list[Feedback]:
    """The feedback for an agent, in order.

    Of one gate's texts only the latest is here, since it names the rounds before it.
    """
    told = [key for step in location.outward() for key in state.steps[step.path].told]
    keys = sorted({*told, *state.frames[location.sequence.path].feedback}, key=int)
    earlier = {key for latest in keys for key in earlier_rounds(state, state.feedback[latest])}
    items = [state.feedback[key] for key in keys if key not in earlier]
    return [item for item in items if not _is_for_another_item(state, location, item)]


def _is_for_another_item(state: State, location: StepLocation, item: Feedback) -> bool:
    """When a `for_each` runs again, each item hears only of its own last try. The step's failure speaks of them all."""
    for branch in location.sequence.outward():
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
