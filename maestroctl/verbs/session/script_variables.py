"""The variables and the context that a run gives a script, a check or a setup."""

from __future__ import annotations

import os

from maestroctl.core.run.locations import location_at
from maestroctl.syntax import jsontext
from maestroctl.system import files
from maestroctl.system.project import LOCAL, packs, variables
from maestroctl.system.project.library import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.verbs.session import Session


def of(session: Session, step: str) -> dict[str, str]:
    """What to add to the environment for a step's open attempt. One that does not apply is emptied, if it is set."""
    project, location = session.context.project, location_at(session.flow, step)
    file = next(file for file, workflow in session.flow.workflows.items() if workflow is location.sequence.workflow)
    if file not in session.pack_folders:
        pack = Library(project).pack_of(file)
        session.pack_folders[file] = pack and packs.folder_of(project, pack)
    found = {
        **variables.of_project(project),
        variables.SLUG: session.state.slug,
        variables.STEP: step,
        variables.RUN_DIR: project.path(session.state.folder),
        variables.CONTEXT: _context_file(session, location),
        variables.PACK_DIR: session.pack_folders[file],
    }
    return {name: value or "" for name, value in found.items() if value or name in os.environ}


def _context_file(session: Session, location: StepLocation) -> str | None:
    """Write the context, and return its path. Its name comes from its content, so most scripts share one file."""
    state = session.state
    *_, top = location.sequence.in_file()
    context = {"slug": state.slug, "inputs": state.frames[top.path].inputs, "config": session.flow.config}
    if state.attempts[location.path].check is not None:
        context["reply"] = state.steps[location.path].outputs
    data = jsontext.encode(context, sort=True).encode()
    parts = ("contexts", state.slug, f"{files.fingerprint(data)}.json")
    path = session.context.project.path(LOCAL, *parts)
    return path if files.read_bytes(path) == data or session.store.write_spare(data, *parts) else None
