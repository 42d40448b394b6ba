"""What `impl` and `qa` need, found out before any model is asked."""

from __future__ import annotations

from maestroctl.api import CheckFailed, git
from sdlc import project
from sdlc.building import amendments, approvals
from sdlc.designing import overview
from sdlc.feature import HLD, PRD, TEST_CASES, Feature, Unready, lld_of
from sdlc.repos import Repo


def doubt_about_the_design(feature: Feature) -> str:
    return approvals.lack_of_approval(feature, overview.design_files(feature))


def refuse_if_undesigned(feature: Feature, repos: list[Repo]) -> None:
    for name in (PRD, HLD, *(lld_of(repo.name) for repo in repos)):
        feature.need(name)
    refuse_if_untraceable(feature)


def refuse_if_untraceable(feature: Feature) -> None:
    """Refuse a criterion that has no test case, since QA would pass it unseen."""
    criteria, cases = [criterion.id for criterion in amendments.criteria(feature)], amendments.cases(feature)
    if not criteria:
        raise Unready(f"{feature.file(PRD)} has no criteria", "List them as AC-01... under `## Acceptance criteria`.")
    ids, covered = [case.id for case in cases], {id_ for case in cases for id_ in case.covers}
    faults = [f"no test case covers {id_}" for id_ in criteria if id_ not in covered]
    faults += [f"there are two test cases {id_}" for id_ in sorted(set(ids)) if ids.count(id_) > 1]
    if faults:
        raise CheckFailed(f"{feature.file(TEST_CASES)} is not complete", faults, "The workflow `design` writes it.")


def refuse_if_git_is_unready(feature: Feature, repo: Repo) -> None:
    folder = project.path(repo.path)
    if git.commit_of(folder, repo.commit) is None:
        raise Unready(f"`{repo.name}` lacks the pinned commit {repo.commit[:12]}", "Run `git fetch` in it.")
    if not git.knows_committer(folder):
        raise Unready(f"git cannot commit in `{repo.name}`", "Set user.name and user.email with `git config`.")


def refuse_if_unbuilt(feature: Feature, repo: Repo) -> None:
    if not is_built(feature, repo):
        hint = "The workflow `impl` builds it. If it was built in another clone, push the branch there and fetch it."
        raise Unready(f"`{repo.name}` has no work on the branch {repo.branch}", hint)


def tip_of(feature: Feature, repo: Repo) -> str | None:
    return git.commit_of(project.path(repo.path), f"refs/heads/{repo.branch}")


def is_built(feature: Feature, repo: Repo) -> bool:
    tip = tip_of(feature, repo)
    return tip is not None and not git.is_ancestor(project.path(repo.path), tip, repo.commit)
