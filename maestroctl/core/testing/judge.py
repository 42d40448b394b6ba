"""Compare a played case with what it expects."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Iterator, NamedTuple

from maestroctl.core.run import actions, node_types
from maestroctl.core.run.events import Event
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.locations import StepLocation, find_location, location_at
from maestroctl.core.run.state import DONE, ROOT, RUNNING
from maestroctl.core.testing.play import Play, Stuck, is_meant_by
from maestroctl.core.workflow.analysis.trails import in_words
from maestroctl.core.workflow.findings import Span, span_of
from maestroctl.core.workflow.model import Flow, Parallel, Subworkflow, split_branch
from maestroctl.errors import did_you_mean
from maestroctl.syntax import durations
from maestroctl.syntax.values import clip, same, show
from maestroctl.wording import counted

MAX_QUOTED = 2000  # characters of a prompt


class Mismatch(NamedTuple):
    at: Span
    message: str
    details: list[str]


def run_case(play: Play) -> list[Mismatch]:
    case = play.case
    try:
        play.run()
    except Stuck as stuck:
        at = span_of(stuck.answer) if stuck.answer else span_of(case, "answers" if play.events else "inputs")
        return [Mismatch(at, str(stuck), [f"path: {in_words(entered(play))}"] if play.events else [])]
    # Once the path is wrong, the rest is only its echo.
    return list(_path_faults(play)) or [
        *_ending_faults(play),
        *_count_faults(play),
        *_prompt_faults(play),
        *_idle_answers(play),
    ]


def entered(play: Play) -> list[str]:
    return [move.step for event in play.events for move in event.trace if move.did == "enter"]


def _path_faults(play: Play) -> Iterator[Mismatch]:
    expect = play.case.expect
    if expect.path is None:
        return
    path = entered(play)
    shown = _as_written(play.flow, path, expect.path)
    actual = _by_branch([(path[index], index) for index in shown])
    wanted = _by_branch([(step, index) for index, step in enumerate(expect.path)])
    pairs = zip([*actual, ("", 0)], [*wanted, ("", 0)])
    position = next((n for n, (got, want) in enumerate(pairs) if got[0] != want[0]), None)
    if position is None:
        return
    after = f"after `{actual[position - 1][0]}`" if position else "at the start"
    want = expect.path[wanted[position][1]] if position < len(wanted) else None
    got = f"went to `{actual[position][0]}`" if position < len(actual) else "went no further"
    why = _arrivals(play)[actual[position][1]] if position < len(actual) else _how_it_stopped(play)
    details = [
        f"why:      {why}",
        f"expected: {_around([step for step, _ in wanted], position)}",
        f"actual:   {_around([step for step, _ in actual], position)}",
    ]
    message = f"{after} the run {got}, and {f'`{want}`' if want else 'no further step'} was expected"
    yield Mismatch(span_of(want) if want else span_of(expect, "path"), message, details)


def _as_written(flow: Flow, path: list[str], expected: list[str]) -> list[int]:
    """The entries that the expected path speaks of. It may name a container, the steps inside it, or both."""
    named = set(expected)
    opened = {outer.path for step in named for outer in _containers(flow, step)}
    kept = []
    for index, step in enumerate(path):
        is_container = isinstance(location_at(flow, step).node, (Parallel, Subworkflow))
        is_hidden = any(outer.path in named - opened for outer in _containers(flow, step))
        if not is_hidden and (step in named or not is_container):
            kept.append(index)
    return kept


def _containers(flow: Flow, step: str) -> list[StepLocation]:
    location = find_location(flow, step)
    return list(location.outward())[1:] if location else []


def _by_branch(steps: list[tuple[str, int]], depth: int = 0) -> list[tuple[str, int]]:
    """Branches run side by side, so how their steps interleave means nothing: each one's are put together."""

    def part(entry: tuple[str, int]) -> str:
        folders = entry[0].split("/")[:-1]
        return folders[depth] if depth < len(folders) else ""

    ordered: list[tuple[str, int]] = []
    for container, inside in groupby(steps, lambda entry: split_branch(part(entry))[0]):
        branches = [list(branch) for _, branch in groupby(sorted(inside, key=part), part)]
        ordered += [entry for branch in branches for entry in (_by_branch(branch, depth + 1) if container else branch)]
    return ordered


def _around(steps: list[str], position: int) -> str:
    start = max(position - 6, 0)
    return in_words(["...", *steps[start:]] if start else steps) or "(no step)"


def _told(play: Play) -> list[tuple[Event, list[narration.Remark]]]:
    return list(narration.tell(play.events, lambda pin: play.flow))


def _arrivals(play: Play) -> list[str]:
    """Why each step of the path was entered."""
    found = []
    for event, remarks in _told(play):
        why = {remark.step: remark.text for remark in reversed(remarks) if remark.kind == narration.REACHED}
        found += [why[move.step] for move in event.trace if move.did == "enter"]
    return found


def _how_it_stopped(play: Play) -> str:
    if isinstance(gate := play.unanswered, actions.AskGate):
        kind = f"the `{gate.synthesized}` gate of `{gate.step}`" if gate.synthesized else f"the gate `{gate.step}`"
        if lacking := play.lacking_votes:
            return f"it waits at {kind} for {counted(lacking, 'more vote')}, and no answer is left with another `who`"
        options, asks = ", ".join(option.id for option in gate.options), clip(gate.prompt, 300)
        return f"it waits at {kind}, and no answer is left that gives one of {options}. It asks: {asks}"
    if request := play.unanswered:
        step = request.step if isinstance(request, actions.Request) else request.steps[0]
        kind = play.state.attempts[step].wants
        return f"it waits at the {kind} `{step}`, which has no answer; {node_types.named(kind).UNANSWERED}"
    departures = [remark.text for _, remarks in _told(play)[-1:] for remark in remarks if remark.kind == "go"]
    return "; ".join([*departures[-3:], f"it is {play.state.status}"])


def _ending_faults(play: Play) -> Iterator[Mismatch]:
    expect, status, root = play.case.expect, play.state.status, play.state.frames[ROOT]
    says_how_it_ends = expect.path is not None or expect.reason is not None
    wanted = expect.status or (status if says_how_it_ends and status != RUNNING else DONE)
    if status != wanted:
        at = span_of(expect, "status") if expect.status else span_of(play.case.name)
        details = [f"why:  {_how_it_stopped(play)}", f"path: {in_words(entered(play))}"]
        yield Mismatch(at, f"the run is {status}, and {wanted} was expected", details)
        return
    if expect.reason is not None and expect.reason not in root.reason:
        message = f"the run's reason lacks {show(expect.reason)}"
        yield Mismatch(span_of(expect.reason), message, [root.reason or "(none)"])
    for name, value in expect.outputs.items():
        if not same(actual := root.outputs.get(name), value):
            yield Mismatch(span_of(name), f"the output `{name}` is {show(actual)}, not {show(value)}", [])


def _count_faults(play: Play) -> Iterator[Mismatch]:
    expect, visits = play.case.expect, Counter(entered(play))
    for written, wanted in expect.visits.items():
        counts = {step: count for step, count in visits.items() if is_meant_by(written, step)} or {written: 0}
        for step, count in counts.items():
            if count != wanted:
                message = f"`{step}` was entered {counted(count, 'time')}, and not {wanted}"
                yield Mismatch(span_of(written), message, [f"path: {in_words(entered(play))}"])
    if expect.elapsed is not None and play.clock.elapsed != durations.seconds(expect.elapsed):
        message = f"the clock has moved by {durations.spelled(play.clock.elapsed)}, and not by {expect.elapsed}"
        yield Mismatch(span_of(expect.elapsed), message, [f"path: {in_words(entered(play))}"])


def _prompt_faults(play: Play) -> Iterator[Mismatch]:
    for written, texts in play.case.expect.prompts.items():
        prompts = {step: prompt for step, prompt in play.prompts.items() if is_meant_by(written, step)}
        if not prompts:
            yield Mismatch(span_of(written), f"`{written}` never ran, so it had no prompt", [])
        for step, prompt in prompts.items():
            if lacking := [text for text in texts if text not in prompt]:
                message = f"the last prompt of `{step}` lacks {', '.join(map(show, lacking))}"
                yield Mismatch(span_of(lacking[0]), message, clip(prompt, MAX_QUOTED).strip().split("\n"))


def _idle_answers(play: Play) -> Iterator[Mismatch]:
    """Report the answers that no step took.

    Only a run shows which items there are, so only now can a mistyped one be told.
    """
    frames = {move.step.rpartition("/")[0] for event in play.events for move in event.trace}
    for written in play.case.answers:
        item = written[: written.rfind("]") + 1]
        siblings = [frame for frame in frames if split_branch(frame)[0] == split_branch(item)[0]]
        if item and siblings and item not in frames and item not in play.state.frames:
            yield Mismatch(span_of(written), f"there was no item `{item}`{did_you_mean(item, siblings)}", [])
