"""The `forge` verbs."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

from maestroctl.errors import Setup
from maestroctl.features.forge import checks, comments, issues, posts, pulls
from maestroctl.features.forge.remotes import Clone
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.verbs.forge import (
    ForgeChecks,
    ForgeComments,
    ForgeIssue,
    ForgeIssues,
    ForgeOpen,
    ForgePost,
    ForgePull,
    ForgeRepo,
    OnForge,
)


def _clone(context: Context, verb: OnForge) -> Clone:
    """A caller who stands in no repository, and has named the project with --root, means that."""
    folder = os.path.abspath(verb.path)
    if not os.path.isdir(folder):
        raise verb.misuse(f"--path: there is no folder {verb.path}")
    return Clone(context.project.root if verb.path == "." and not git.is_repository(folder) else folder, verb.remote)


def _commit(clone: Clone, name: str, must_be_here: bool = False) -> str:
    if not must_be_here and re.fullmatch("[0-9a-f]{40}", name):
        return name
    if found := git.commit_of(clone.folder, name):
        return found
    raise Setup("no_commit", f"{clone.folder} has no commit `{name}`")


def repo(context: Context, verb: ForgeRepo) -> dict[str, Json]:
    clone = _clone(context, verb)
    github = clone.github
    return {
        "ok": True,
        "repository": github.facts["full_name"],
        "host": github.repository.host,
        "url": github.facts["html_url"],
        "remote": clone.remote,
        "push_remote": clone.pushed_to(verb.push_remote)[0],
        "default_branch": github.facts["default_branch"],
        "user": github.user,
    }


def issue(context: Context, verb: ForgeIssue) -> dict[str, Json]:
    return {"ok": True, **issues.read(*_clone(context, verb).find(verb.target), verb.limit)}


def labelled(context: Context, verb: ForgeIssues) -> dict[str, Json]:
    if not verb.label or not all(label.strip() and "," not in label for label in verb.label):
        raise verb.misuse("each --label takes one name, which GitHub cannot look for if it is empty or has a comma")
    return {"ok": True, **issues.labelled(_clone(context, verb).github, verb.label, verb.limit)}


def pull(context: Context, verb: ForgePull) -> dict[str, Json]:
    if bool(verb.target) == bool(verb.branch):
        raise verb.misuse("name a pull request, or give --branch")
    clone = _clone(context, verb)
    github, number = (
        clone.find(verb.target) if verb.target else (clone.github, pulls.number_for(clone, str(verb.branch)))
    )
    found = pulls.read(github, number, verb.limit)
    if verb.fetch:
        found["merge_base"] = pulls.fetch(clone, github, found["commit"], found["base_commit"])
    return {"ok": True, **found}


def open_(context: Context, verb: ForgeOpen) -> dict[str, Json]:
    clone = _clone(context, verb)
    if not verb.title.strip():
        raise verb.misuse("--title is empty")
    if not git.is_branch_name(clone.folder, verb.branch):
        raise verb.misuse(f"`{verb.branch}` cannot be a branch's name")
    commit = _commit(clone, verb.commit, must_be_here=True)
    proposal = pulls.Proposal(verb.branch, commit, verb.base or None, verb.title, verb.body, verb.draft, verb.rewrite)
    return {"ok": True, **pulls.publish(clone, verb.push_remote, proposal)}


def ci(context: Context, verb: ForgeChecks) -> dict[str, Json]:
    clone = _clone(context, verb)
    github, commit = clone.github, _commit(clone, verb.commit)
    is_early = verb.grace > 0 and _seconds_since_first_look(context.project, commit) < verb.grace
    return checks.of_commit(github, commit, verb.base or github.facts["default_branch"], is_early, verb.limit)


def _seconds_since_first_look(project: Project, commit: str) -> float:
    """GitHub does not say when a commit was pushed."""
    path = project.local_for_writing("forge", commit)
    with suppress(FileExistsError):
        open(path, "x").close()
    return time.time() - os.path.getmtime(path)


def discussion(context: Context, verb: ForgeComments) -> dict[str, Json]:
    return {"ok": True, **comments.read(*_clone(context, verb).find(verb.target), verb.skip, verb.only, verb.limit)}


def post(context: Context, verb: ForgePost) -> dict[str, Json]:
    remarks = _remarks(verb)
    if verb.reply_to and verb.commit:
        raise verb.misuse("a post is a reply or a review, so give --reply-to or --commit")
    if verb.findings is not None and not verb.commit:
        raise verb.misuse("--findings needs --commit, the commit whose lines they name")
    if not (verb.body.strip() or remarks):
        raise verb.misuse("there is nothing to post; give --body")
    clone = _clone(context, verb)
    github, number = clone.find(verb.target)
    if verb.commit:
        return {"ok": True, **posts.review(github, number, verb.body, _commit(clone, verb.commit), remarks)}
    if verb.reply_to:
        return {"ok": True, **posts.reply(github, number, verb.body, verb.reply_to)}
    return {"ok": True, **posts.comment(github, number, verb.body)}


def _remarks(verb: ForgePost) -> list[posts.Remark]:
    try:
        findings = jsontext.decode("[]" if verb.findings is None else verb.findings)
    except ValueError as error:
        raise verb.misuse(f"--findings is not JSON: {error}") from None
    if not isinstance(findings, list):
        raise verb.misuse("--findings must be a list")
    remarks = []
    for at, each in enumerate(findings, 1):
        file, line, text = map(each.get, ("file", "line", "text")) if isinstance(each, dict) else (None, None, None)
        if not (isinstance(file, str) and isinstance(text, str) and (line is None or type(line) is int)):
            raise verb.misuse(f"finding {at} needs `file` and `text`, and its `line` must be a whole number")
        severity = f"**{each['severity']}:** " if each.get("severity") else ""
        remarks.append(posts.Remark(file, line, severity + text, is_old=each.get("side") == "old"))
    return remarks
