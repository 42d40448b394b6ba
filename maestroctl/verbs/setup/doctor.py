"""`doctor`: whether the machine, the install and the workflows fit together."""

from __future__ import annotations

from typing import Iterable, Iterator

from maestroctl.errors import Setup
from maestroctl.features.install import checks, hosts, package, required_skills, survey
from maestroctl.features.install.catalog import Catalog
from maestroctl.features.install.checks import OK, PROBLEM, WARNING, Finding
from maestroctl.features.install.manifest import Manifest
from maestroctl.record import Json
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import Project
from maestroctl.system.project.settings import setting
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.setup import health, routes
from maestroctl.wording import first_of


def doctor(context: Context, verb: setup.Doctor) -> dict[str, Json]:
    own = health.own_context(context)
    if verb.routes or verb.probe:
        return routes.report(own, verb.probe)
    findings = [
        {"check": check, "level": level, "message": message, "cure": own.spell_out(cure)}
        for check, found in _checks(context)
        for level, message, cure in found
    ]
    problems = [finding for finding in findings if finding["level"] == PROBLEM]
    report: dict[str, Json] = {"ok": not problems, "root": context.project.root, "findings": findings}
    if problems:
        message = first_of([problem["message"] for problem in problems])
        report["error"] = Failure(code="unhealthy", message=message, hint="Each of `findings` has a `cure`.").dump()
    return report


def _checks(context: Context) -> Iterator[tuple[str, Iterable[Finding]]]:
    project = context.project
    what = "The project has a classic install." if survey.is_classic(project) else "Maestro is not installed here."
    try:
        manifest, lack = survey.installed(project), Finding(PROBLEM, what, "Run `maestroctl install`.")
    except Setup as problem:
        manifest, lack = None, Finding(PROBLEM, f"{problem.message}.", problem.hint)
    yield "python", checks.python()
    yield "git", _git(project, manifest or Manifest())
    if manifest is None:
        yield "files", [lack]
        return
    yield "hosts", checks.programs(project, manifest)
    yield "files", checks.files(project, manifest)
    yield "settings", checks.wiring(project, manifest)
    workflows = health.Workflows(context)
    yield "workflows", _workflows(context, workflows)
    flows = [flow for flow, _ in workflows.compiled.values() if flow]
    with package.installed_assets(project) as home:
        catalog = Catalog(home, project) if home else None
    repos = setting(project, "repos") if flows else None  # with a broken config, no workflow compiles
    yield "skills", required_skills.check(flows, hosts.named(project, manifest.hosts), catalog, manifest.stacks, repos)
    yield "routes", routes.findings(project) if flows else ()


def _git(project: Project, manifest: Manifest) -> Iterator[Finding]:
    try:
        yield from checks.repository(project, manifest)
    except GitFailed as failure:
        yield Finding(PROBLEM, f"{failure.message}.", failure.hint)


def _workflows(context: Context, workflows: health.Workflows) -> Iterator[Finding]:
    count = len(workflows.compiled)
    valid = Finding(OK, "1 workflow is valid." if count == 1 else f"{count} workflows are valid.")
    yield from [Finding(PROBLEM, *note) for note in workflows.faults()] or [valid]
    yield from (Finding(WARNING, *note) for note in health.stale_runs(context).values())
