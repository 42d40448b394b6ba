"""Find the approved work that `ship` is to ship, and where it goes. Nothing is pushed here."""

from __future__ import annotations

import os
import re
from typing import Iterator, TypedDict

from everyday.runs import workflow_of
from maestroctl import api
from maestroctl.api import Json, git

APPROVED = "approval.approve"
_TITLE_WIDTH = 72
_MAX_FILES = 40


class Work(TypedDict):
    run: str
    branch: str
    commit: str
    base: str
    title: str
    summary: str
    issue: str
    repository: str
    remote: str
    push_remote: str
    earlier: list[str]  # the runs of `ship` that have had this branch before
    handled: list[str]  # the comments that those have dealt with


def find(run: str, remote: str) -> Json:
    """`run` is a slug or a branch. Empty, it means the latest work that is not shipped."""
    root = api.root()
    forge = api.call("forge", "repo", path=root, remote=remote or None)
    runs = sorted(api.call("runs")["runs"], key=lambda row: (row["updated_at"] or "", row["slug"]), reverse=True)
    others = [row for row in runs if row["status"] != "unreadable" and row["slug"] != os.environ.get("MAESTRO_SLUG")]
    shippings = [api.call("status", slug=row["slug"]) for row in others if workflow_of(row) == "ship"]
    status, made = _choose(run, [row for row in others if workflow_of(row) != "ship"], shippings)
    slug, summary = status["slug"], str(made.get("summary") or "")
    title = str(
        made.get("title") or api.clip(re.split(r"\.\s|\.?$", summary.strip(), maxsplit=1)[0], _TITLE_WIDTH) or slug
    )
    branch = made["branch"]
    commit = made.get("commit") or _commit_for(slug, branch, f"{title}\n\n{summary}")
    if "/local/" in status["dir"]:
        raise api.CheckFailed(f"the run `{slug}` has `state: local`, so its ledger cannot go with the pull request")
    if not git.commit_of(root, commit):
        raise api.CheckFailed(
            f"the project's own repository lacks commit {commit[:12]}, which `{slug}` made on {branch}"
        )
    require_proof(slug, commit)

    base = _base(made.get("base"), forge["default_branch"])
    target = fetch(forge["remote"], base)
    if target is None or base == branch:
        raise api.CheckFailed(f"{forge['remote']} has no branch {base} to take {branch}. Push it, and retry")
    commits = git.log(root, "%h %s", f"{target}..{commit}")
    if not commits:
        raise api.CheckFailed(f"{base} of {forge['repository']} has commit {commit[:12]} already")
    earlier = [each["slug"] for each in shippings if _work_of(each).get("branch") == branch]
    work = Work(
        run=slug,
        branch=branch,
        commit=commit,
        base=base,
        title=title,
        summary=summary,
        issue=str(made.get("issue") or ""),
        repository=forge["repository"],
        remote=forge["remote"],
        push_remote=forge["push_remote"],
        earlier=earlier,
        # A round was dealt with if its run came back to look again.
        handled=[comment for each in earlier for comments in rounds_of(each)[:-1] for comment in comments],
    )
    cautions = " ".join(_cautions(work, status, target))
    return {"work": work, "commits": commits, "cautions": cautions, "earlier": _earlier_work(work, status, target)}


def _earlier_work(work: Work, status: Json, target: str) -> list[str]:
    """The person's own uncommitted files, which came into a run in their checkout. If in doubt, any file may be one."""
    if status["worktrees"]:
        return []
    pushed, earlier = git.differing(api.root(), f"{target}...{work['commit']}"), api.earlier_work(work["run"])
    if earlier is None:
        return pushed
    prefix = git.prefix_of(api.root()) or ""
    own = {os.path.normpath(prefix + path) for path in earlier}
    return [path for path in pushed if path in own]


def require_proof(slug: str, commit: str) -> Json:
    """The report on the run. Raises CheckFailed if it does not prove the commit."""
    report = api.call("verify", slug=slug, commit=commit, require=APPROVED)
    if not report["ok"]:
        faults = [finding["message"] for finding in report["findings"]]
        raise api.CheckFailed(f"the run `{slug}` does not prove that {commit[:12]} was approved", faults)
    return report["runs"][0]


def proof_of(commit: str, work: Work) -> Json:
    """The report on a run that proves the commit. One that only came with the branch could be anybody's."""
    ours = (work["run"], *work["earlier"], os.environ.get("MAESTRO_SLUG"))
    runs = api.call("verify", commit=commit, require=APPROVED)["runs"]
    return next((run for run in runs if run["ok"] and run["slug"] in ours), None)


def rounds_of(slug: str) -> list[list[str]]:
    """The comments that each look of a run of `ship` has given it to handle."""
    events = api.call("log", slug=slug, outputs=True)["events"]
    return [event["outputs"].get("comments", []) for event in events if event["step"] == "ci" and event["outputs"]]


def fetch(remote: str, branch: str) -> str | None:
    """The tip of a remote's branch, which this clone then has. None if there is no such branch."""
    ref = f"refs/heads/{branch}"
    rows = (row.split("\t") for row in git.line(api.root(), "ls-remote", "--", remote, ref).splitlines())
    tip = next((commit for commit, name in rows if name == ref), None)
    if tip and not git.commit_of(api.root(), tip):
        git.run_long(api.root(), "fetch", "--quiet", "--no-tags", "--", remote, ref)
    return tip


def _work_of(shipping: Json) -> Json:
    return shipping["steps"].get("find", {}).get("outputs", {}).get("work", {})


def _choose(wanted: str, runs: list[Json], shippings: list[Json]) -> tuple[Json, Json]:
    """A run's status, and what it made."""
    if named := next((row for row in runs if row["slug"] == wanted), None):
        status = api.call("status", slug=wanted)
        found = _made_by(status)
        if not found and named["status"] != "done":
            raise api.CheckFailed(f"the run `{wanted}` is {named['status']}, and only one that is done can be shipped")
        if len(found) > 1:
            raise api.CheckFailed(f"the run `{wanted}` made several branches. Ship one by its name", [*found])
        if not found:
            raise api.CheckFailed(f"the run `{wanted}` has no approved change to ship")
        return status, found.popitem()[1]
    known = [row["slug"] for row in runs]
    for status in (api.call("status", slug=row["slug"]) for row in runs):
        for branch, made in _made_by(status).items():
            if (branch == wanted) if wanted else _is_ready(status, made, shippings):
                return status, made
            known.append(branch)
    if wanted:
        raise api.CheckFailed(f"`{wanted}` is no run, and no finished run's branch{api.did_you_mean(wanted, known)}")
    raise api.CheckFailed("no finished run has an approved change that is not shipped yet")


def _is_ready(status: Json, made: Json, shippings: list[Json]) -> bool:
    if _is_shipped(status["slug"], made["branch"], shippings):
        return False
    return status["status"] == "done" or bool(api.call("verify", slug=status["slug"], commit=made["commit"])["ok"])


def _is_shipped(slug: str, branch: str, shippings: list[Json]) -> bool:
    """Refuses work that is on its way, since the person would hardly mean older work in its place."""
    works = ((each, _work_of(each)) for each in shippings)
    runs = {
        each["status"]: each["slug"] for each, work in works if (work.get("run"), work.get("branch")) == (slug, branch)
    }
    if "running" in runs and "done" not in runs:
        raise api.CheckFailed(f"the run `{runs['running']}` is shipping {branch}. Resume that, or name what to ship")
    return "done" in runs


def _made_by(status: Json) -> dict[str, Json]:
    """By branch: a run's own outputs, or else those of its subworkflows. Uncommitted work has no `commit`.

    Of a run that is not done, only an item can count, and `verify` says whether it does.
    """
    is_done = status["status"] == "done"
    steps, own = status["steps"], (is_done and status["outputs"]) or {}
    ended = (path for path, step in steps.items() if (step["type"], step["status"]) == ("subworkflow", "done"))
    parts = [steps[path]["outputs"] for path in ended if is_done or "]/" in path]
    for results in ([own], parts):
        if found := {each["branch"]: each for each in results if each.get("branch") and each.get("commit")}:
            return found
    is_approved = steps.get("approval", {}).get("outputs", {}).get("choice") == "approve"
    branch = f"{workflow_of(status)}/{status['slug']}"
    is_in_the_checkout = is_approved and own.get("summary") and not status["worktrees"]
    return {branch: {"branch": branch, "summary": own["summary"]}} if is_in_the_checkout else {}


def _commit_for(slug: str, branch: str, message: str) -> str:
    """Give work that was approved in the checkout a branch, once. The person may have committed it themselves."""
    root = api.root()
    if tip := git.commit_of(root, f"refs/heads/{branch}"):
        return tip
    is_committed = api.call("verify", slug=slug, commit="HEAD")["ok"]
    commit = git.line(root, "rev-parse", "HEAD") if is_committed else api.commit_of_work(slug, message)
    git.run(root, "branch", "--", branch, commit)
    return commit


def _base(named: Json, default: str) -> str:
    """A run may have begun at a tag or a commit, which no pull request can be for."""
    for ref in (
        git.refs(api.root(), f"refs/heads/{named}", f"refs/remotes/{named}", f"refs/remotes/*/{named}") if named else ()
    ):
        return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
    return default


def _cautions(work: Work, status: Json, target: str) -> Iterator[str]:
    root, branch, commit = api.root(), work["branch"], work["commit"]
    if git.commit_of(root, f"refs/heads/{branch}") not in (commit, None):
        yield f"Your {branch} has moved since the approval. Only the approved commit, {commit[:12]}, is pushed."
    if any(
        each["branch"] == branch and not git.is_ancestor(root, each["base"], target) for each in status["worktrees"]
    ):
        yield f"It began on commits that {work['remote']}'s {work['base']} lacks, and those go with it."
    if not status["worktrees"]:
        files = api.listed(git.differing(root, f"{target}...{commit}"), _MAX_FILES)
        yield f"It was made in your checkout. Its files: {files}."
    if work["issue"]:
        yield f"Merging it will close {work['issue']}."
