"""What `install` and `doctor` both look at: the project's workflows and its runs."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from maestroctl.core.workflow.compile import compile_flow
from maestroctl.errors import Setup
from maestroctl.features.install import content, launchers, package
from maestroctl.features.install.plan import Note
from maestroctl.system.files import read_bytes
from maestroctl.system.project import Project, assets
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, slugs
from maestroctl.verbs.check import selection
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning
from maestroctl.wording import listed


def own_context(context: Context) -> Context:
    """A context whose commands start the project's own engine. The running one may be a clone that is about to go."""
    project = context.project
    if not package.is_there(project):
        return context
    words = assets.launcher_words(project.root)
    wrapper = Path(project.path(launchers.WRAPPER))
    if not _can_start(project):
        words = assets.engine_argv()
    elif words == ["python3", assets.LAUNCHER] and wrapper.is_file() and content.is_runnable(wrapper):
        words = [f"./{wrapper.name}"] if wrapper.read_bytes() == launchers.WRAPPER_TEXT else words
    if Project.find(None).root != project.root:
        words = [*words, "--root", project.root]
    return Context(project, words, context.tell)


def _can_start(project: Project) -> bool:
    """Whether the project's launcher is as we write it, and has an engine to start."""
    paths = (assets.LAUNCHER, launchers.UNPACKER)
    saved = {path: content.plain(read_bytes(project.path(path)) or b"") for path in paths}
    return saved.items() <= launchers.BESIDE_THE_ARCHIVE.items() and bool(package.installed_files(project))


class Workflows:
    """All of the project's workflows, compiled."""

    def __init__(self, context: Context) -> None:
        homes = selection.homes(context.project)
        files = selection.workflows(Library(context.project), homes)[0] if homes else []
        self.compiled = {file: compile_flow(file, Library(context.project)) for file in files}

    def counts(self) -> dict[str, int]:
        levels = [finding.level for finding in {each for _, findings in self.compiled.values() for each in findings}]
        return {"files": len(self.compiled), "errors": levels.count("error"), "warnings": levels.count("warning")}

    def faults(self) -> Iterator[Note]:
        if broken := [file for file, (flow, _) in self.compiled.items() if flow is None]:
            message = f"{listed(broken)} {'has' if len(broken) == 1 else 'have'} errors, and cannot be run."
            yield Note(message, "Mend what `maestroctl validate` lists.")


def stale_runs(context: Context) -> dict[str, Note]:
    """The unfinished runs whose workflow no longer means what they pinned."""
    found = {}
    for slug in slugs(context.project):
        store = RunStore(context.project, slug)
        try:
            state = store.load()
        except (Setup, OSError):
            continue  # `runs` lists it, and any verb on it names the cure
        compiled, changes = (None, []) if state.is_over else pinning.edits(context, store, state)
        if changes:
            message = f"The run `{slug}` is halted, since its workflow has changed: {listed(changes)}."
            lead = "Carry on" if compiled else "Mend it, then carry on"
            keep = "" if state.keeps_pin else ", or add --keep to finish on the workflow that it pinned"
            found[slug] = Note(message, f"{lead} with `maestroctl rebase --slug {slug}`{keep}.")
    return found
