"""`test`: play the cases of test files. It runs no script and writes nothing but a JUnit report, if asked for one."""

from __future__ import annotations

import os

from maestroctl.core.testing import judge, junit, load
from maestroctl.core.testing.coverage import Coverage
from maestroctl.core.testing.model import Suite
from maestroctl.core.testing.play import Play
from maestroctl.core.workflow.analysis.dataflow import steering_outputs
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.findings import Finding, Findings, span_of
from maestroctl.core.workflow.model import CONFIG_FILE, Flow
from maestroctl.core.workflow.read import open_source
from maestroctl.errors import did_you_mean
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.verbs import check
from maestroctl.verbs.check import selection
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.session import pinning
from maestroctl.wording import tally


def test(context: Context, verb: check.Test) -> dict[str, Json]:
    run = _Run(context.project)
    files, beside, fruitless = selection.tests(run.library, verb.paths)
    for path in fruitless:
        fault = "there is no *.test.yaml file for it" if os.path.exists(path) else "there is no such file"
        name = run.library.name_of(os.path.abspath(path))
        run.errors.add(Finding(name, 1, 1, "error", fault + did_you_mean(path, run.library.names()), "file"))
    for file in files:
        run.play_file(file)
    for file in set(beside) - run.compiled:  # a workflow with no tests at all is the least covered
        flow, found = compile_flow(file, run.library)
        if flow:
            run.coverage.ask_for(flow)
        elif verb.require_coverage:
            run.errors.update(finding for finding in found if finding.level == "error")
    report = run.report(verb.require_coverage)
    if verb.junit is not None:
        os.makedirs(os.path.dirname(os.path.abspath(verb.junit)), exist_ok=True)
        with open(verb.junit, "wb") as stream:
            stream.write(junit.document(report, verb.require_coverage))
    return report


class _Configured(Library):
    """The project's files, with a test's config in place of the project's."""

    def __init__(self, project: Project, config: dict[str, Json]) -> None:
        super().__init__(project)
        self.config = config

    def read(self, file: str) -> str | None:
        return jsontext.encode(self.config) if file == CONFIG_FILE else super().read(file)


class _Run:
    def __init__(self, project: Project) -> None:
        self.library = Library(project)
        self.errors: set[Finding] = set()
        self.cases: list[dict[str, Json]] = []
        self.coverage = Coverage()
        self.compiled: set[str] = set()

    def play_file(self, file: str) -> None:
        findings = Findings()
        source = open_source(file, self.library, findings)
        suite = load.read_suite(source, findings) if source else None
        flow = self._flow_of(suite, file, findings) if suite else None
        if suite and flow:
            load.check_suite(suite, flow, findings)
            self.compiled.update(flow.workflows)
        self.errors.update(findings.errors)
        if suite and flow and not findings.errors:
            self.coverage.ask_for(flow)
            steering = steering_outputs(flow)
            self.cases += [self._play(file, Play(flow, steering, case)) for case in suite.cases]

    def _flow_of(self, suite: Suite, beside: str, findings: Findings) -> Flow | None:
        file = self.library.find_beside(suite.workflow, beside)
        if file is None:
            advice = findings.suggestion(suite.workflow, self.library.names(beside))
            findings.error(span_of(suite.workflow), load.RULE, f"there is no workflow `{suite.workflow}`{advice}")
            return None
        documents = self.library if suite.config is None else _Configured(self.library.project, suite.config)
        flow, found = compile_flow(file, documents)
        for error in (finding for finding in found if finding.level == "error"):
            if error.file == CONFIG_FILE and suite.config is not None:
                findings.error(span_of(suite, "config"), error.rule, error.message)
            else:
                self.errors.add(error)
        return flow

    def _play(self, file: str, play: Play) -> dict[str, Json]:
        faults = judge.run_case(play)
        if not faults:  # a case that fails has shown nothing about the ways that it took
            self.coverage.count(play)
        failures = []
        for at, message, details in faults:
            line, column = at.source.position(at.start)
            failures.append({"line": line, "column": column, "message": message, "details": details})
        return {"file": self.library.from_here(file), "name": play.case.name, "ok": not faults, "failures": failures}

    def report(self, needs_coverage: bool) -> dict[str, Json]:
        failed = sum(not case["ok"] for case in self.cases)
        untaken = [way._replace(file=self.library.from_here(way.file))._asdict() for way in self.coverage.untaken]
        faults = {
            "error": len(self.errors),
            "failed case": failed,
            "untaken way": len(untaken) if needs_coverage else 0,
        }
        summary = tally(faults)
        report: dict[str, Json] = {
            "ok": not summary,
            "passed": len(self.cases) - failed,
            "failed": failed,
            "errors": [pinning.describe(self.library, error) for error in sorted(self.errors)],
            "cases": self.cases,
            "ways": len(self.coverage.ways),
            "untaken": untaken,
        }
        if summary:
            report["error"] = Failure(code="tests_failed", message=summary, hint="They are listed here.").dump()
        return report
