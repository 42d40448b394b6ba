"""The Stats view's one call: what the verb `stats` says of a workflow, and the levels of its graph to lay that over.

It reads every run, so it is not polled, and gives all the levels at once.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from typing import Iterator, NamedTuple

from maestroctl.core.run.ledger.statistics import Way, WorkflowSums
from maestroctl.core.run.ledger.visits import Exit
from maestroctl.core.run.locations import Sequence, StepLocation
from maestroctl.core.run.renames import in_any_branch
from maestroctl.core.workflow.model import Flow, Parallel, Subworkflow
from maestroctl.errors import Invalid
from maestroctl.frontends.web.calls import Given, call
from maestroctl.frontends.web.levels import edge_of
from maestroctl.record import Json
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs.check.outline import ANY_ITEM, drawn_edges
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import stats
from maestroctl.verbs.inspect.runs import summary
from maestroctl.verbs.session import pinning

_KEPT_WORKFLOWS = 8


class _Figures(NamedTuple):
    sums: WorkflowSums
    report: dict[str, Json]
    skipped: list[Json]


@call("stats")
def stats_(context: Context, given: Given) -> Json:
    """Of `workflow`, or else of the one that has the most runs."""
    stores = [RunStore(context.project, slug) for slug in slugs(context.project, or_lost=True)]
    stamps = tuple(store.stamp() for store in stores)
    runs = Counter(filter(None, (summary(store)["workflow"] for store in stores)))
    workflow = _chosen(context, given.maybe("workflow", str), [file for file, _ in runs.most_common()])
    sums, report, skipped = _figures(context, workflow, stamps)
    flow, version = _definition(context, workflow, sums) if sums.pins else (None, None)
    return {
        "workflows": [{"workflow": file, "runs": count} for file, count in runs.most_common()],
        "report": report,
        "skipped": skipped,
        "version": version,
        "levels": _Levels(sums).of(flow) if flow else [],
        "start": context.command("init", "--help"),
    }


def _chosen(context: Context, typed: str | None, with_runs: list[str]) -> str:
    if not typed or typed in with_runs:
        return typed or next(iter(with_runs), "")
    return next(filter(stats.meant_by(context, typed), with_runs), None) or pinning.find_workflow(context, typed)


@lru_cache(_KEPT_WORKFLOWS)
def _figures(context: Context, workflow: str, stamps: object) -> _Figures:
    found, skipped = stats.gather(context, lambda file: file == workflow)
    sums = found.get(workflow) or WorkflowSums()
    return _Figures(sums, stats.report(context, workflow, sums), skipped)


def _definition(context: Context, workflow: str, sums: WorkflowSums) -> tuple[Flow | None, Json]:
    """The workflow as its file has it now, or else as its latest run had it, and how many runs had another."""
    flow: Flow | None
    try:
        compiled = pinning.compile_file(context, workflow)
        flow, pin, file = compiled.flow, compiled.pin, "valid"
    except Invalid:
        store = RunStore(context.project, sums.latest[1])
        state = store.find().state
        flow, pin = pinning.read_pinned(store, state), state.pin
        file = "invalid" if Library(context.project).find_typed(workflow) else "gone"
    return flow, {"file": file, "other_runs": sum(sums.pins.values()) - sums.pins[pin]}


class _Levels:
    """A level is a sequence, or the fixed branches of a parallel step. A step that no run entered has none inside."""

    def __init__(self, sums: WorkflowSums) -> None:
        self.sums = sums
        self.entered = {in_any_branch(step) for step in sums.steps}
        self.ways_from: dict[str, list[Way]] = defaultdict(list)
        for way in sums.taken:
            self.ways_from[way.step].append(way)

    def of(self, flow: Flow) -> list[Json]:
        return list(self._sequence(Sequence.root(flow), None, flow.workflow.name or flow.entry))

    def _sequence(self, sequence: Sequence, above: str | None, title: str) -> Iterator[Json]:
        locations = [sequence.location(name) for name in sequence.nodes]
        inside = {location.id: list(self._inside(location)) for location in locations}
        yield {
            "path": sequence.path,
            "above": above,
            "title": title,
            "start": sequence.start,
            "nodes": [_step(location, inside[location.id]) for location in locations],
            "edges": [edge for location in locations for edge in self._edges(location)],
        }
        for levels in inside.values():
            yield from levels

    def _inside(self, location: StepLocation) -> Iterator[Json]:
        node, above = location.node, location.sequence.path
        if in_any_branch(location.path) not in self.entered:
            return
        if isinstance(node, Subworkflow):
            yield from self._sequence(location.enter(), above, _title(location))
        elif isinstance(node, Parallel) and node.steps:
            yield from self._sequence(location.enter(ANY_ITEM), above, f"{_title(location)}, all items")
        elif isinstance(node, Parallel):
            branches = {name: location.enter(name) for name in node.branches}
            nodes = [
                {"id": name, "path": branch.path, "type": "branch", "title": name, "opens": branch.path}
                for name, branch in branches.items()
            ]
            yield {"path": location.path, "above": above, "title": _title(location), "nodes": nodes, "edges": []}
            for name, branch in branches.items():
                yield from self._sequence(branch, location.path, name)

    def _edges(self, location: StepLocation) -> Iterator[Json]:
        """`times` is how often an arrow was taken, and `returns` whether that sent work back."""
        drawn, ways = drawn_edges(location), defaultdict(list)
        for way in self.ways_from[location.path]:
            ways[edge_of(Exit(way.to, way.by, way.route, way.option), drawn, location.sequence.prefix)].append(way)
        for place, edge in enumerate(drawn):
            yield {
                "id": f"{location.id}:{place}",
                "from": location.id,
                **edge._asdict(),
                "times": sum(self.sums.taken[way] for way in ways[place]),
                "returns": any(way in self.sums.causes for way in ways[place]),
            }


def _step(location: StepLocation, inside: list[Json]) -> Json:
    return {
        "id": location.id,
        "path": location.path,
        "type": location.node.type,
        "title": _title(location),
        "finally": location.is_cleanup,
        "opens": inside[0]["path"] if inside else None,
    }


def _title(location: StepLocation) -> str:
    """A label with references reads differently in each run."""
    label = location.node.label
    return label if label and "${" not in label else location.id
