"""The branches of a parallel step: which there are, which may start, and when the join is decided."""

from __future__ import annotations

from maestroctl.core.run.locations import branch_path
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import CANCELLED, DONE, FAILED, PENDING, RUNNING, SKIPPED, Frame
from maestroctl.core.run.table import ALL
from maestroctl.core.run.transitions import rewind
from maestroctl.core.run.transitions.line_up import LineUp, may_start, without
from maestroctl.core.workflow.model import ID, MAX_ITEMS, WORD
from maestroctl.errors import did_you_mean
from maestroctl.syntax import regex, template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text, clip, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable

    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.workflow.model import Parallel
    from maestroctl.record import Json


def lay_out(state: State, location: StepLocation, node: Parallel) -> None:
    """Freeze a `for_each` list: each item gets a pending frame."""
    frames = _item_frames(_items(state, location, node))
    for name, frame in frames.items():
        state.frames[branch_path(location.path, name)] = frame
    step = state.steps.edit(location.path)
    step.branches, step.iterates = list(frames), True


def _items(state: State, location: StepLocation, node: Parallel) -> list[Json]:
    items = template.render_value(node.for_each, Values(state, location.sequence))
    if not isinstance(items, list):
        found = "missing" if items is None else show(items)
        raise Unusable(f"`for_each` needs {node.for_each} to be a list, and it is {found}")
    if len(items) > MAX_ITEMS:
        raise Unusable(f"`for_each` takes at most {MAX_ITEMS:,} items, and was given {len(items):,}")
    return items


def _item_frames(items: list[Json]) -> dict[str, Frame]:
    from maestroctl.core import task_graph

    names: dict[str, str] = {}  # from the id that `depends_on` uses, to the one in the path
    frames: dict[str, Frame] = {}
    word, id_ = regex(WORD.pattern), regex(ID.pattern)
    for position, item in enumerate(items, 1):
        own = as_text(item.get("id")) if isinstance(item, dict) else ""
        fits = word.fullmatch(own) or (type(item) in (str, int) and id_.fullmatch(str(item)))
        name = fits[0] if fits else str(position)
        if name in frames or own in names:
            raise Unusable(f"`for_each` has two items with the id {show(own or name)}")
        names[own or name] = name
        frames[name] = Frame(status=PENDING, item=item)
    for name, frame in frames.items():
        needs = task_graph.needs_of(frame.item)
        for need in needs:
            if need not in names:
                raise Unusable(f"the item `{name}` depends on {show(need)}, an unknown id{did_you_mean(need, names)}")
        frame.needs = list(dict.fromkeys(names[need] for need in needs))
    can_start = set(task_graph.in_order({name: frame.needs for name, frame in frames.items()}))
    if stuck := [name for name in frames if name not in can_start]:
        raise Unusable(f"`depends_on` has a cycle, so these items could never start: {clip(', '.join(stuck), 200)}")
    return frames


def downstream(state: State, location: StepLocation, names: Iterable[str], among: list[str]) -> list[str]:
    """Those of `among` that depend on one of these branches, however indirectly."""
    return _behind(names, LineUp.of(among, _frames_of(state, location)), lambda name: True)


def _behind(names: Iterable[str], line_up: LineUp, counts: Callable[[str], bool]) -> list[str]:
    found: dict[str, None] = {}
    ahead = list(names)
    while ahead:
        fresh = [name for name in line_up.dependents.get(ahead.pop(), ()) if name not in found and counts(name)]
        found.update(dict.fromkeys(fresh))
        ahead += fresh
    return list(found)


def _frames_of(state: State, location: StepLocation) -> Callable[[str], Frame]:
    return lambda name: frame_of(state, location, name)


def _line_up(state: State, location: StepLocation) -> LineUp:
    step = state.steps.edit(location.path)
    step.line_up = step.line_up or LineUp.of(step.queue, _frames_of(state, location))
    return step.line_up


def frame_of(state: State, location: StepLocation, name: str) -> Frame:
    return state.frames[branch_path(location.path, name)]


def afresh(state: State, location: StepLocation, names: list[str]) -> None:
    """Make these branches, which are not active, pending again. Each keeps the feedback that it ended with."""
    state.steps.edit(location.path).line_up = None
    for name in names:
        old, path = frame_of(state, location, name), branch_path(location.path, name)
        rewind.clear(state, [location.enter(name)])
        state.questions.discard(path)
        state.frames[path] = Frame(status=PENDING, item=old.item, needs=old.needs, feedback=old.feedback)


def recount(state: State, location: StepLocation, node: Parallel) -> None:
    """Work out what is queued and what is running. A fixed branch that has no frame yet is queued."""
    step = state.steps.edit(location.path)
    for name in node.branches:
        if branch_path(location.path, name) not in state.frames:
            state.frames[branch_path(location.path, name)] = Frame(status=PENDING)
            step.branches = [*step.branches, name]
    statuses = {name: frame_of(state, location, name).status for name in step.branches}
    step.queue, step.line_up = [name for name, status in statuses.items() if status == PENDING], None
    step.resting, step.returning = (
        [name for name in names if statuses.get(name) == RUNNING] for names in (step.resting, step.returning)
    )
    step.running = sum(status == RUNNING for status in statuses.values())
    if node.join.isdecimal():
        step.successes = sum(status == DONE for status in statuses.values())
    lost = [name for name, status in statuses.items() if status in (FAILED, SKIPPED, CANCELLED)]
    give_up_on(state, location, [name for name in lost if branch_path(location.path, name) not in state.questions])


def unfinished(state: State, location: StepLocation) -> list[str]:
    """What a retry runs again. Skipped branches stay skipped, unless nothing has succeeded."""
    statuses = {name: frame_of(state, location, name).status for name in state.steps[location.path].branches}
    kept = (DONE, SKIPPED) if DONE in statuses.values() else ()
    return [name for name, status in statuses.items() if status not in kept]


def give_up_on(state: State, location: StepLocation, names: list[str]) -> None:
    """These branches will not succeed, so those that wait for them never start."""
    if names and state.steps[location.path].queue:
        lost = _behind(names, _line_up(state, location), lambda name: frame_of(state, location, name).status == PENDING)
        cancel_queued(state, location, lost, "a branch that it depends on did not succeed")


def cancel_queued(state: State, location: StepLocation, names: list[str], reason: str) -> None:
    for name in names:
        frame = state.frames.edit(branch_path(location.path, name))
        frame.status, frame.reason = CANCELLED, reason
    _take_out(state.steps.edit(location.path), names)


def _take_out(step: Step, names: list[str]) -> None:
    if names:
        step.queue, step.line_up = without(step.queue, names), step.line_up and step.line_up.less(names)


def note_end(state: State, location: StepLocation, name: str) -> None:
    """A branch has ended, so it is not waiting for people or a slot, and those that need it may be ready."""
    step = state.steps.edit(location.path)
    step.resting, step.returning = (
        without(names, [name]) if name in names else names for names in (step.resting, step.returning)
    )
    step.line_up = step.line_up and step.line_up.after(name, _frames_of(state, location))


def take_ready(state: State, location: StepLocation, node: Parallel) -> list[Sequence]:
    """Mark as running the queued branches that may start now."""
    step, frames = state.steps.edit(location.path), _frames_of(state, location)
    room = len(step.queue) if node.max_parallel is None else node.max_parallel - step.running + len(step.resting)
    if room <= 0 or not step.queue:
        return []
    is_plain = not step.line_up and all(may_start(name, frames) for name in step.queue[:room])
    names = (step.queue if is_plain else _line_up(state, location).ready)[:room]
    ready = [location.enter(name) for name in names]
    waiting = state.frames[location.sequence.path].feedback
    for sequence in ready:
        frame = state.frames.edit(sequence.path)
        frame.status, frame.feedback = RUNNING, sorted({*frame.feedback, *waiting}, key=int)
    _take_out(step, names)
    step.running += len(names)
    return ready


def is_open(state: State, location: StepLocation) -> bool:
    """Whether a branch is running, or waits at its recovery gate or for a reset."""
    return bool(state.steps[location.path].running) or _waits_for_a_person(state, location)


def _waits_for_a_person(state: State, location: StepLocation) -> bool:
    """A reset waits for clean-ups, so a join that is part of one does not wait for the reset."""
    is_ending = state.returns and any(state.frames[each.path].ending for each in location.sequence.outward())
    is_wished_for = not is_ending and any(wish.step.startswith(location.path + "[") for wish in state.returns)
    return is_wished_for or bool(state.questions and state.questions.keys_in(ALL, prefix=location.path + "["))


def is_hopeless(state: State, location: StepLocation, node: Parallel) -> bool:
    """Whether too few branches are left for the number that `join` asks for."""
    step = state.steps[location.path]
    if not node.join.isdecimal() or step.successes + step.running + len(step.queue) >= int(node.join):
        return False
    is_asked_about = any(branch_path(location.path, name) in state.questions for name in step.branches)
    return not (is_asked_about or any(wish.step.startswith(location.path + "[") for wish in state.returns))


def failure(state: State, location: StepLocation, node: Parallel) -> str | None:
    """Why a join that waits for no more branches fails, if it does."""
    if node.join == "settled":
        return None
    frames = {name: frame_of(state, location, name) for name in state.steps[location.path].branches}
    succeeded = not frames or any(frame.status == DONE for frame in frames.values())
    failures = [f"branch `{name}` failed: {frame.reason}" for name, frame in frames.items() if frame.status == FAILED]
    if node.join.isdecimal() and state.steps[location.path].successes < int(node.join):
        return clip("; ".join([f"fewer than {node.join} of {len(frames):,} branches can succeed", *failures]), 2000)
    if not succeeded:
        return clip("; ".join(["no branch succeeded", *failures]), 2000)
    return failures[0] if failures and fails_fast(node) else None


def fails_fast(node: Parallel) -> bool:
    return node.join == "all" and node.on_branch_fail == "fail_all"


def results(state: State, location: StepLocation, *, is_format_1: bool = False) -> dict[str, Json]:
    step = state.steps[location.path]
    rows: list[dict[str, Json]] = []
    for name in step.branches:
        frame = frame_of(state, location, name)
        row = {"id": name, "status": frame.status, "outputs": frame.outputs}
        if frame.worktree:
            row["worktree"] = state.worktrees[frame.worktree].facts()
        if step.iterates and not is_format_1:
            row["item"] = frame.item
        if frame.status != DONE and not is_format_1:
            last = state.steps.get(f"{branch_path(location.path, name)}/{frame.last}")
            row["reason"] = frame.reason or (last and last.reason) or "it was skipped"
        rows.append(row)
    return {"results": rows}
