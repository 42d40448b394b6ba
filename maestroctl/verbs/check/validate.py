"""`validate`: every finding in some workflows, and whether they pass."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.findings import Finding
from maestroctl.errors import did_you_mean
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.verbs import check
from maestroctl.verbs.check import reporting, selection
from maestroctl.verbs.context import Context


def validate(context: Context, verb: check.Validate) -> dict[str, Json]:
    library = Library(context.project)
    paths, changed = selection.split_changes(context.project, verb.paths) if verb.changed else (verb.paths, None)
    files, fruitless = selection.workflows(library, paths)
    checked = list(_checked(context.project, files, changed))
    findings = sorted({_nothing_at(library, path) for path in fruitless}.union(*checked))
    return reporting.report(context, verb, findings, {"files": len(checked)}, "invalid_workflow")


def _checked(project: Project, files: list[str], changed: set[str] | None) -> Iterator[list[Finding]]:
    """Each workflow's findings. Given the real paths of changed files, only of those that depend on one."""
    for file in files:
        library = Library(project)
        findings = compile_flow(file, library)[1]
        sought = (*library.sources, *(finding.file for finding in findings))
        if changed is None or any(os.path.realpath(library.path(source)) in changed for source in sought):
            yield findings


def _nothing_at(library: Library, path: str) -> Finding:
    fault = "the folder has no workflows" if os.path.isdir(path) else "there is no such workflow"
    name = library.name_of(os.path.abspath(path))
    return Finding(name, 1, 1, "error", fault + did_you_mean(path, library.names()), "file")
