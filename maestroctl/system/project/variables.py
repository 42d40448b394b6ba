"""The MAESTRO_* variables that tell a script, a check or a pack's command where it is."""

from __future__ import annotations

from maestroctl.system.project import Project, assets

ROOT, PYTHON, ENGINE = "MAESTRO_ROOT", "MAESTRO_PYTHON", "MAESTRO_ENGINE"
SLUG, STEP, RUN_DIR, CONTEXT = "MAESTRO_SLUG", "MAESTRO_STEP", "MAESTRO_RUN_DIR", "MAESTRO_CONTEXT"
PACK_DIR = "MAESTRO_PACK_DIR"
ARGUMENT = "MAESTRO_ARG_"  # before the name of a command's parameter


def of_project(project: Project) -> dict[str, str]:
    python, engine = assets.engine_argv()
    return {ROOT: project.root, PYTHON: python, ENGINE: engine}
