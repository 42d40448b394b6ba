"""Which steps a policy speaks of. The prover and the engine share this, so they agree on what may be skipped.

A step is given as the parts of its path, from the policy's own file. A policy writes `p/a` for `a` in every item of a
`for_each`.
"""

from __future__ import annotations

from maestroctl.core.workflow.model import Policy, split_branch


def split(requirement: str) -> tuple[str, str | None]:
    """STEP or GATE.OPTION. An item's name and an option may hold dots; a node's id holds none."""
    folder, slash, last = requirement.rpartition("/")
    node_id, dot, option = last.partition(".")
    return folder + slash + node_id, option if dot else None


def names(written: str, parts: list[str]) -> bool:
    *folders, last = written.split("/")
    return len(folders) == len(parts) - 1 and last == parts[-1] and all(map(_holds, folders, parts))


def forbids_skipping(policy: Policy, parts: list[str]) -> bool:
    """Whether a requirement could be lost, or met in name only, if a person skipped this step or branch."""
    for required in (split(requirement)[0] for requirement in policy.requires):
        is_or_holds_it = names(required, parts) or _lies_in(required, parts)
        if is_or_holds_it and not _lies_in(policy.step, parts):
            return True
        for depth, part in enumerate(parts):
            container, branch = split_branch(part)
            around = [*parts[:depth], container]
            if names(required, around) and (branch or depth + 1 < len(parts)):
                return True
            # An item that ends in a skip would cancel those that depend on it, with their required steps.
            is_item = branch is not None and _lies_in(required, around) and required.split("/")[depth] == container
            if is_item and not _lies_in(policy.step, around):
                return True
    return False


def _lies_in(written: str, parts: list[str]) -> bool:
    folders = written.split("/")[:-1]
    return len(folders) >= len(parts) and all(map(_holds, folders, parts))


def _holds(folder: str, part: str) -> bool:
    return folder == part or folder == split_branch(part)[0] or split_branch(folder)[0] == part
