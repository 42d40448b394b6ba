"""`knowledge validate`, `show`, `diff` and `debt`."""

from __future__ import annotations

import os

from maestroctl.core.workflow.findings import Finding
from maestroctl.features.knowledge import changes, checks, graph
from maestroctl.features.knowledge import debt as debts
from maestroctl.features.knowledge.sources import GRAPH, NoGraph
from maestroctl.record import Json
from maestroctl.system.project.library import Library
from maestroctl.verbs.check import reporting
from maestroctl.verbs.context import Context
from maestroctl.verbs.knowledge import KnowledgeDebt, KnowledgeDiff, KnowledgeShow, KnowledgeValidate


def validate(context: Context, verb: KnowledgeValidate) -> dict[str, Json]:
    library = Library(context.project)
    file = context.project.relative(os.path.abspath(verb.file)) if verb.file else GRAPH
    counts = {"nodes": 0, "edges": 0}
    try:
        knowledge = graph.load(library) if file == GRAPH else _alone(library, file)
    except NoGraph:
        findings = {Finding(file, 1, 1, "error", "there is no such file", "file")}
    except graph.Unreadable as fault:
        findings = {Finding(fault.file, fault.line, fault.column, "error", fault.cause, fault.rule)}
    else:
        dot = knowledge.graphs[file]
        counts = {"nodes": sum(node.declared for node in dot.nodes.values()), "edges": len(dot.edges)}
        findings = {
            Finding(file, *dot.tokens.position(fault.place), level, fault.message, fault.rule)
            for level, check in (("error", checks.errors), ("warning", checks.warnings))
            for fault in check(knowledge, file)
        }
    return reporting.report(context, verb, sorted(findings), counts, "invalid_graph")


def _alone(library: Library, file: str) -> graph.Knowledge:
    if (found := graph.read(library, file)) is None:
        raise NoGraph
    return graph.Knowledge({file: found})


def show(context: Context, verb: KnowledgeShow) -> dict[str, Json]:
    return {"ok": True, **described(graph.load(Library(context.project)), verb.node)}


def described(knowledge: graph.Knowledge, id: str) -> dict[str, Json]:
    entry, node = knowledge.entry(id), knowledge.node(id)
    return {
        "id": entry.id,
        "file": entry.file,
        "line": knowledge.graphs[entry.file].tokens.position(node.place)[0],
        "attributes": graph.meaning(node),
        "successors": knowledge.successors(entry.id),
        "edges": [
            {"from": tail, "to": head, "relation": relation, "note": note}
            for tail, relation, head, note in knowledge.links
            if entry.id in (tail, head)
        ],
    }


def diff(context: Context, verb: KnowledgeDiff) -> dict[str, Json]:
    return {"ok": True, **changes.since(context.project, verb.ref)}


def debt(context: Context, verb: KnowledgeDebt) -> dict[str, Json]:
    knowledge = graph.load(Library(context.project))
    return {"ok": True, "retired": debts.retired(knowledge), "missing": debts.missing_paths(context.project, knowledge)}
