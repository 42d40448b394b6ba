"""The run that a person means when they name none."""

from __future__ import annotations

from maestroctl.core.run.state import ENDS
from maestroctl.errors import Usage
from maestroctl.system.project import Project
from maestroctl.verbs.inspect.runs import summaries
from maestroctl.wording import listed


def obvious_run(project: Project, verb: str) -> str:
    """The only run, or else the only unfinished one. Raises Usage if a person must choose."""
    every: dict[str, str] = {row["slug"]: row["status"] for row in summaries(project)}
    unfinished = [slug for slug, status in every.items() if status not in ENDS]
    choices = unfinished or [*every]
    if len(choices) == 1:
        return choices[0]
    if not choices:
        raise Usage("usage", f"{verb} needs --slug, and the project has no run", "`maestroctl do WORDS` starts one.")
    message = f"{verb} needs --slug, since {'several runs are unfinished' if unfinished else 'there are several runs'}"
    raise Usage("usage", f"{message}: {listed(choices)}", "`maestroctl runs` lists them all.")
