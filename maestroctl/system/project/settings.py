"""`maestro.config.yaml`, for verbs that have no workflow. A workflow pins its own share of it."""

from __future__ import annotations

import os

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax.values import dig
from maestroctl.system.project import Project


def setting(project: Project, *keys: str) -> Json:
    """The value under these keys, or None. Raises Setup if the config cannot be read."""
    if not os.path.exists(project.path(CONFIG_FILE)):
        return None
    from maestroctl.core.workflow.config import read_config  # a project with no config is spared the YAML reader
    from maestroctl.core.workflow.findings import Findings
    from maestroctl.system.project.library import Library

    findings = Findings()
    config = read_config(Library(project), findings)
    if findings.errors:
        raise Setup("bad_config", str(min(findings.errors)), f"Mend {CONFIG_FILE}.")
    return dig(config.values, list(keys))


def bad_setting(name: str, expected: str) -> Setup:
    return Setup("bad_config", f"in {CONFIG_FILE}, `{name}` must be {expected}", f"Mend {CONFIG_FILE}.")
