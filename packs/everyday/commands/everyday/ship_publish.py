"""Push approved code with its proof, and open or update its pull request. Each call is safe to repeat."""

from __future__ import annotations

import os
import subprocess
import textwrap

from everyday.ship_work import APPROVED, Work, fetch, proof_of, require_proof
from maestroctl import api
from maestroctl.api import Json, git


def publish(work: Work, proved: str = "", mend: str = "") -> Json:
    """Publish the work's commit, or else a `mend` that this run has approved on top of `proved`.

    The reply's `commit` is the latest that is pushed and proved. If the branch has other code by now, nothing is
    pushed, and the wait that follows tells the person.
    """
    own = os.environ.get("MAESTRO_SLUG", "")
    slug, commit = (own, mend) if mend else (work["run"], work["commit"])
    proof = require_proof(slug, commit)
    pull, tip = _pull_request(work), fetch(work["push_remote"], work["branch"])
    if pull and pull["state"] != "open":
        if mend:
            raise api.CheckFailed(f"{pull['url']} is {pull['state']}, so the mend is not pushed. It is on ship/{own}")
        if git.is_ancestor(api.root(), commit, pull["commit"]):
            return _reply(pull, pull["commit"] if proof_of(pull["commit"], work) else commit)
        pull = None  # of earlier work, on a branch of the same name

    if tip is None or tip == commit or git.is_ancestor(api.root(), tip, commit):
        head = api.commit_with_proof(proof, commit)
    elif git.is_ancestor(api.root(), commit, tip) and (proof := proof_of(tip, work)):
        slug = proof["slug"]
        head = tip if proof["in_commit"] else api.commit_with_proof(proof, tip)
    elif pull and (mend or git.is_ancestor(api.root(), commit, tip)):
        return _reply(pull, proved or commit)
    else:
        where = f"{work['branch']} of {work['push_remote']}"
        hint = "Nothing is ever forced. Rename or delete that branch, and retry."
        raise api.CheckFailed(f"{where} has other commits than those approved, up to {tip[:12]}", hint=hint)
    opened = api.call(
        "forge",
        "open",
        path=api.root(),
        remote=work["remote"],
        push_remote=work["push_remote"],
        branch=work["branch"],
        commit=head,
        base=work["base"],
        rewrite=True,
        title=work["title"],
        body=_description(work, slug, head),
    )
    return _reply(opened, head)


def catch_up(proved: str, commit: str) -> Json:
    """In the worktree: move to the pull request's head, with any commits that were approved and never pushed."""
    if not git.is_ancestor(".", commit):
        try:
            git.run_long(".", "rebase", "--quiet", "--no-autosquash", "--onto", commit, proved)
        except git.GitFailed as failure:
            if git.unfinished_operation("."):
                git.run(".", "rebase", "--abort")
            cure = f"Run `git rebase --onto {commit[:12]} {proved[:12]}` in {os.getcwd()}, settle it, and retry"
            raise api.CheckFailed(f"the mend does not fit the branch as it is now. {cure}", [failure.said]) from None
    return {"ok": True}


def _reply(pull: Json, commit: str) -> Json:
    return {"number": pull["number"], "url": pull["url"], "commit": commit}


def _pull_request(work: Work) -> Json:
    """The branch's latest, in any state, with its commits fetched. None if it has none."""
    try:
        return api.call("forge", "pull", path=api.root(), remote=work["remote"], branch=work["branch"], fetch=True)
    except api.Problem as problem:
        if problem.code != "no_pull":
            raise
        return None


def _description(work: Work, slug: str, head: str) -> str:
    """An agent wrote the summary, so it is fenced. There it can mention nobody, and close no issue."""
    summary = "\n".join(textwrap.fill(line, 100, break_long_words=False) for line in work["summary"].splitlines())
    since = f"The run `{work['run']}` approved {work['commit']}. What came after was approved in the run below."
    parts = [
        summary and api.fenced(summary),
        work["issue"] and f"Closes {_short(work['issue'], work['repository'])}",
        since if slug != work["run"] else "",
        _proof_page(slug, head),
    ]
    return "\n\n".join(filter(None, parts))


def _short(issue: str, repository: str) -> str:
    """#12 for an issue of that repository. Any other keeps its address."""
    place, _, number = issue.rpartition("/issues/")
    return f"#{number}" if place.lower().endswith(f"/{repository.lower()}") else issue


def _proof_page(slug: str, head: str) -> str:
    engine = [os.environ["MAESTRO_PYTHON"], os.environ["MAESTRO_ENGINE"], "verify", f"--root={api.root()}"]
    flags = [f"--slug={slug}", f"--commit={head}", f"--require={APPROVED}", "--format=markdown"]
    page = subprocess.run([*engine, *flags], stdout=subprocess.PIPE, encoding="utf-8")
    if page.returncode:
        raise api.CheckFailed(f"with its ledger, {head[:12]} is not verified", page.stdout.splitlines())
    return page.stdout.strip()
