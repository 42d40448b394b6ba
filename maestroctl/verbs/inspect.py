"""`validate` and `graph`: the verbs about a workflow, with no run."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Iterator

from maestroctl.errors import Setup, did_you_mean
from maestroctl.system.library import Library, is_workflow_name
from maestroctl.system.project import WORKFLOWS
from maestroctl.verbs import pinning
from maestroctl.verbs.replies import Failure
from maestroctl.workflow.compile import compile_flow
from maestroctl.workflow.findings import Finding
from maestroctl.workflow.graph import edges

if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.table import checking


def validate(context: Context, verb: checking.Validate) -> dict[str, Json]:
    library = Library(context.project)
    if not verb.paths and not os.path.isdir(context.project.path(WORKFLOWS)):
        raise Setup("no_workflow", f"there is no {WORKFLOWS}/ here", "Name the files or folders to validate.")
    findings: set[Finding] = set()
    files: dict[str, None] = {}
    for path in verb.paths or [context.project.path(WORKFLOWS)]:
        found = list(_files(library, path))
        files.update(dict.fromkeys(found))
        if not found:
            fault = "the folder has no workflows" if os.path.isdir(path) else "there is no such workflow"
            name = library.name_of(os.path.abspath(path))
            findings.add(Finding(name, 1, 1, "error", fault + did_you_mean(path, library.names()), "file"))
    for file in files:
        findings.update(compile_flow(file, library)[1])
    for finding in sorted(findings):
        context.tell(pinning.describe(library, finding))
    errors = sum(finding.level == "error" for finding in findings)
    report: dict[str, Json] = {
        "ok": not errors,
        "errors": errors,
        "warnings": len(findings) - errors,
        "files": len(files),
    }
    if errors:
        message = f"found {errors} error{'s' * (errors > 1)}"
        report["error"] = Failure(code="invalid_workflow", message=message, hint="The findings are on stderr.").dump()
    return report


def _files(library: Library, path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield from filter(None, [library.find_typed(path)])
    for folder, folders, names in os.walk(os.path.abspath(path)):
        hidden = ("runs", "local", "engine") if os.path.basename(folder) == ".maestro" else ()
        folders[:] = sorted(f for f in folders if f not in hidden and (f == ".maestro" or not f.startswith(".")))
        yield from (library.name_of(os.path.join(folder, name)) for name in sorted(names) if is_workflow_name(name))


def graph(context: Context, verb: checking.Graph) -> dict[str, Json]:
    file = pinning.find_workflow(context, verb.workflow)
    workflow = pinning.compile_file(context, file).flow.workflow
    nodes = workflow.nodes.values()
    return {
        "name": workflow.name or os.path.splitext(os.path.basename(Library(context.project).path(file)))[0],
        "start": workflow.start,
        "nodes": [{"id": node.id, "type": node.type, "label": node.label or node.id} for node in nodes],
        "edges": [{"from": node.id, **edge._asdict()} for node in nodes for edge in edges(node)],
    }
