"""What `rebase --map` means. A path without its [branches] stands for the step in every branch."""

from __future__ import annotations

from maestroctl.core.run.locations import branch_path
from maestroctl.core.workflow.model import split_branch


def in_any_branch(path: str) -> str:
    return "/".join(split_branch(part)[0] for part in path.split("/"))


def key_for(old: str, renames: dict[str, str]) -> str | None:
    """The key that renames this step or branch itself."""
    return next((key for key in (old, in_any_branch(old) if old[-1:] != "]" else old) if key in renames), None)


def renamed(path: str, renames: dict[str, str]) -> str:
    """Each part goes by its old path, so two steps can swap their names."""
    above, parts = "", []
    for part in path.split("/"):
        name, branch = split_branch(part)
        if key := key_for(above + name, renames):
            name = renames[key].rpartition("/")[2]
        if branch is not None and (key := key_for(above + part, renames)):
            branch = split_branch(renames[key])[1] or renames[key]
        parts.append(name if branch is None else branch_path(name, branch))
        above += f"{part}/"
    return "/".join(parts)
