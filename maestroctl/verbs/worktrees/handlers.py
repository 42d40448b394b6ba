"""`clean` and `worktree merge`."""

from __future__ import annotations

import os

from maestroctl.features.worktrees import cleaning, merging
from maestroctl.record import Json
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.worktrees import Clean, WorktreeMerge


def clean(context: Context, verb: Clean) -> dict[str, Json]:
    slugs = [slug for slug in cleaning.slugs_with_worktrees(context.project) if verb.slug in (None, slug)]
    if verb.slug is not None and not slugs:
        RunStore(context.project, verb.slug).existing_folder()
    rows = [
        row
        for slug in slugs
        for row in cleaning.clean(context.project, slug, dry_run=verb.dry_run, ignored=verb.ignored)
    ]
    return {
        "ok": True,
        "dry_run": verb.dry_run,
        "removed": [row["path"] for row in rows if not row["kept"]],
        "kept": [{"path": row["path"], "branch": row["branch"], "reason": row["kept"]} for row in rows if row["kept"]],
    }


def merge(context: Context, verb: WorktreeMerge) -> dict[str, Json]:
    inner, outer = merging.around(context.project, os.getcwd())
    try:
        return {"ok": True, "branch": outer.stamp["branch"], "commit": merging.merge(inner, outer)}
    except merging.Unmerged as fault:
        error = Failure(code="unmerged", message=" ".join(str(fault).split()), hint="Settle it, and run this again.")
        return {"ok": False, "files": fault.files[:200], "error": error.dump()}
