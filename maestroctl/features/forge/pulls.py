"""Read and fetch a pull request, or push one commit and see that one shows it. Nothing is forced or written over."""

from __future__ import annotations

import os
from typing import NamedTuple

from maestroctl.errors import CheckFailed, Problem, Setup
from maestroctl.features.forge import issues, leaks, outgoing, quoting
from maestroctl.features.forge.github import GitHub, Rejected
from maestroctl.features.forge.remotes import Clone
from maestroctl.record import Json
from maestroctl.system import git


class Moved(Problem):
    """Somebody else has pushed to the branch."""

    exit_code = 1


class Proposal(NamedTuple):
    branch: str
    commit: str
    base: str | None
    title: str
    body: str
    draft: bool
    rewrite: bool


def get(github: GitHub, number: int) -> Json:
    try:
        return github.get(f"pulls/{number}")
    except Rejected as refusal:
        if refusal.status != 404:
            raise
        message = f"{github.repository.name} has no pull request #{number}"
        raise Setup("no_pull", message, f"It may be an issue. If not: {refusal.hint}") from None


def read(github: GitHub, number: int, limit: int) -> dict[str, Json]:
    pull = get(github, number)
    head, base = pull["head"], pull["base"]
    return {
        **issues.summary(pull, github.user),
        "state": _state(pull),
        "draft": pull.get("draft", False),
        "branch": head["ref"],
        "commit": head["sha"],
        "base": base["ref"],
        "base_commit": base["sha"],
        "from_fork": _source(pull) != base["repo"]["full_name"],
        "mergeable": pull["mergeable"],
        "prompt": quoting.all_as_data([issues.opening("Pull request", pull, github.user)], limit),
    }


def _state(pull: Json) -> str:
    return "merged" if pull["merged_at"] else str(pull["state"])


def _source(pull: Json) -> str | None:
    return (pull["head"]["repo"] or {}).get("full_name")  # a fork may have been deleted


def _from_branch(github: GitHub, source: GitHub, branch: str) -> list[Json]:
    """The pull requests that a branch has had, newest first."""
    name = source.facts["full_name"]
    found = github.every("pulls", head=f"{name.partition('/')[0]}:{branch}", state="all")
    return [pull for pull in found if (_source(pull), pull["head"]["ref"]) == (name, branch)]


def number_for(clone: Clone, branch: str) -> int:
    """The branch's open pull request, or else its latest."""
    known = _from_branch(clone.github, clone.pushed_to(None)[1], branch)
    if not known:
        raise Setup("no_pull", f"{clone.github.repository.name} has no pull request from the branch `{branch}`")
    return int(min(known, key=lambda pull: pull["state"] != "open")["number"])


def fetch(clone: Clone, github: GitHub, head: str, base: str) -> str:
    """Get both commits by their hashes, so that no ref moves. Returns where they part."""
    if missing := [commit for commit in (head, base) if not git.commit_of(clone.folder, commit)]:
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        git.run_long(clone.folder, "fetch", *quietly, "--", clone.source_of(github.repository), *missing)
    if found := git.ask(clone.folder, "merge-base", base, head):
        return found.decode().strip()
    hint = "Run `git fetch --unshallow`." if git.is_shallow(clone.folder) else ""
    raise Setup("no_merge_base", "this clone has no commit that the pull request and its base share", hint)


def publish(clone: Clone, push_remote: str | None, proposal: Proposal) -> dict[str, Json]:
    """Push the commit, and open its pull request or tell the open one of it."""
    github, (remote, source) = clone.github, clone.pushed_to(push_remote)
    branch, commit = proposal.branch, proposal.commit
    base = proposal.base or github.facts["default_branch"]
    if branch == source.facts["default_branch"] or (source is github and branch == base):
        message = f"a push to `{branch}` would change {source.repository.name} with no pull request"
        raise CheckFailed(message, hint="Name a branch of the change's own.")
    known = [pull for pull in _from_branch(github, source, branch) if proposal.base in (None, pull["base"]["ref"])]
    with_commit = {_state(pull): pull for pull in known if pull["head"]["sha"] == commit}
    if "merged" in with_commit:
        return _published(with_commit["merged"], commit)
    pull = next((each for each in known if each["state"] == "open"), None)
    if "closed" in with_commit and not pull:
        message = f"{with_commit['closed']['html_url']} has this very commit, and was closed"
        raise CheckFailed(message, hint="Reopen it, and retry.")
    leaks.refuse(clone.folder, commit, [remote, clone.remote], base)
    _push(clone.folder, remote, branch, commit)
    if pull:
        _update(github, pull, proposal)
        return _published(pull, commit)
    body = outgoing.description(proposal.body, commit)
    title = " ".join(outgoing.safe(proposal.title).split())[: outgoing.MAX_TITLE]
    head = f"{source.facts['full_name'].partition('/')[0]}:{branch}"
    pull = github.post("pulls", title=title, body=body, head=head, base=base, draft=proposal.draft)
    return _published(pull, commit, created=True)


def _update(github: GitHub, pull: Json, proposal: Proposal) -> None:
    """Rewrite our part of the description, or else say in a comment what the new commit brings."""
    if not proposal.body.strip():
        return
    old, comments = pull["body"] or "", f"issues/{pull['number']}/comments"
    ours = outgoing.DESCRIPTION.search(old)
    if ours and proposal.rewrite:
        new = old[: ours.start()] + outgoing.description(proposal.body, proposal.commit) + old[ours.end() :]
        if new != old:
            github.post(f"pulls/{pull['number']}", method="PATCH", body=new)
        return
    is_described = ours is not None and ours["key"] == proposal.commit
    if not (is_described or outgoing.posted_as(proposal.commit, github.every(comments), github.user)):
        github.post(comments, body=outgoing.marked(proposal.body, proposal.commit))


def _push(folder: str, remote: str, branch: str, commit: str) -> None:
    holder = git.worktree_on(folder, branch)
    folder = holder if holder and os.path.isdir(holder) else folder  # a push's hooks should see this code
    try:
        git.run_long(folder, "push", "--no-follow-tags", "--", remote, f"{commit}:refs/heads/{branch}")
    except git.GitFailed as failure:
        if "[rejected]" in failure.said or "Updates were rejected" in failure.said:
            message = f"`git push` failed: {branch} on `{remote}` has commits that {commit[:12]} lacks"
            raise Moved("moved", message, "Nothing is forced. Merge them, and retry.") from None
        hint = "Mend that and retry; nothing is done twice. To push to a fork, name its remote with --push-remote."
        raise CheckFailed(f"`git push` failed for {branch}", [failure.said], hint) from None


def _published(pull: Json, commit: str, created: bool = False) -> dict[str, Json]:
    """GitHub learns of a push a moment later, so the commit is not taken from its answer."""
    ends = {"branch": pull["head"]["ref"], "commit": commit, "base": pull["base"]["ref"]}
    return {"number": pull["number"], "url": pull["html_url"], "state": _state(pull), **ends, "created": created}
