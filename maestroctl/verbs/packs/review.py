"""Check fetched packs before any of them is in the project, and say what each would run."""

from __future__ import annotations

import os
import shlex
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.commands import commands_of
from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import CONFIG_FILE, Flow
from maestroctl.errors import Invalid, Setup
from maestroctl.features.install import content
from maestroctl.features.packs import manifest
from maestroctl.features.sharing import locks, sources
from maestroctl.features.sharing.parts import IN_THE_PROJECT, Parts, taken_names, taken_words
from maestroctl.features.sharing.sources import Fetched, Source
from maestroctl.record import Json
from maestroctl.system.project import WORKFLOWS, Project, packs
from maestroctl.system.project.library import Library
from maestroctl.verbs import pack_commands
from maestroctl.verbs.check import selection
from maestroctl.wording import first_of


class Candidate(NamedTuple):
    """A pack that has been fetched, and whose manifest is sound."""

    pack: manifest.Pack
    fetched: Fetched
    lock: locks.Lock


def fetch(project: Project, source: Source, name: str | None = None) -> Candidate:
    """Fetch a pack, and read its manifest. Raises Setup, also if it is not called `name`."""
    fetched = sources.fetch(project, source)
    with TemporaryDirectory() as scratch:
        content.write_tree(Path(scratch), fetched.files)
        try:
            pack = pack_commands.checked(scratch, name)
        except Setup as problem:
            message, *lines = (
                text.replace(f"{scratch}/", "").replace(scratch, source.public_place)
                for text in (problem.message, *problem.lines)
            )
            refusal = Setup(problem.code, message, f"Nothing was changed. {problem.hint}")
            refusal.lines = lines
            raise refusal from None
    lock = locks.Lock(source.public_place, source.ref, fetched.commit, locks.content_hash(fetched.files))
    return Candidate(pack, fetched, lock)


@contextmanager
def rehearsal(project: Project, candidates: list[Candidate]) -> Iterator[Project]:
    """A scratch project that has these packs, and this project's config, workflows and other packs."""
    with TemporaryDirectory() as scratch:
        stage = Project(os.path.realpath(scratch))
        for each in candidates:
            content.write_tree(Path(stage.path(locks.folder(each.pack.name))), each.fetched.files)
        for path in (CONFIG_FILE, WORKFLOWS, *map(locks.folder, packs.added(project))):
            if os.path.exists(project.path(path)) and not os.path.exists(stage.path(path)):
                os.makedirs(os.path.dirname(stage.path(path)), exist_ok=True)
                os.symlink(project.path(path), stage.path(path))
        yield stage


def check(project: Project, stage: Project, candidate: Candidate) -> dict[str, Json]:
    """What a pack brings and would run. Raises a Problem if it has faults, lacks a pack, or takes a name."""
    pack, files = candidate.pack, candidate.fetched.files
    parts = Parts(pack.name, files)
    sources.refuse(parts.faults)
    lacking = [f"it requires the pack `{name}`" for name in pack.requires.packs if name not in packs.every(stage)]
    sources.refuse(lacking, "missing_pack", "Add that first.")
    _refuse_taken_names(project, stage, candidate)
    runs = [
        {"where": f"{word} {name}", "run": shlex.join(command.run)}
        for word, family in pack.families().items()
        for name, command in family.commands.items()
    ]
    steps = dict.fromkeys(step for flow in _flows(stage, pack.name) for step in _steps(flow, pack.name))
    runs += [{"where": where, "run": run} for where, run in steps]
    programs = [file for file, data in files.items() if file.startswith("commands/") or content.is_script(data)]
    return {
        "description": pack.description,
        "workflows": list(parts.workflows),
        "skills": [skill.name for skill in parts.skills],
        "roles": [role.name for role in parts.roles],
        "runs": runs,
        "programs": sorted({*programs, *candidate.fetched.executables}),
    }


def _refuse_taken_names(project: Project, stage: Project, candidate: Candidate) -> None:
    """Only new names count, so a file that the user has since put in the place of one holds back no update."""
    name = candidate.pack.name
    had, folder = locks.offered(project, name).files, locks.folder(name)
    new = Parts(name, {file: data for file, data in candidate.fetched.files.items() if f"{folder}/{file}" not in had})
    taken = [*taken_words(stage, candidate.pack), *taken_names(project, name, new)]
    hint = "Rename one of the two."
    if any(IN_THE_PROJECT in line for line in taken):
        hint += " If yours is an edit that `pack remove` kept, move it away, add the pack, and then move it back."
    sources.refuse(taken or list(taken_names(stage, name, new)), "name_taken", hint)


def _flows(stage: Project, name: str) -> list[Flow]:
    """The pack's workflows, compiled. Raises Invalid."""
    files = selection.workflows(Library(stage), [stage.path(locks.folder(name), "workflows")])[0]
    compiled = [compile_flow(file, Library(stage)) for file in files]
    errors = sorted({finding for _, findings in compiled for finding in findings if finding.level == "error"})
    if lines := [str(finding).replace(f"{locks.folder(name)}/", "") for finding in errors]:
        raise Invalid(f"nothing was changed, since the pack's workflows have errors: {first_of(lines)}", lines)
    return [flow for flow, _ in compiled if flow]


def _steps(flow: Flow, name: str) -> Iterator[tuple[str, str]]:
    """Each script and check of a flow, after where it is."""
    files = {id(workflow): file for file, workflow in flow.workflows.items()}
    for scope, node in all_nodes(flow):
        where = f"{files[id(scope.workflow)].replace(f'{locks.folder(name)}/', '')}: {node.id}"
        for command in commands_of(node):
            variables = [f"{key}={shlex.quote(value)}" for key, value in getattr(command, "env", {}).items()]
            run = command.run if isinstance(command.run, str) else shlex.join(command.run)
            yield where, " ".join([*variables, run.strip(), *([f"<<< {command.stdin}"] if command.stdin else [])])
