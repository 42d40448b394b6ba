"""A release: the commits that QA passed and where they are to go, written down for a person to approve.

Delivery reads only that file, and names commits by their hashes, so it can deliver nothing else.
"""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import CheckFailed, Json, clip, did_you_mean, git, markdown
from sdlc import project
from sdlc.building import amendments, approvals, pages, qa, readiness, reviews
from sdlc.feature import PRD, Feature, Unready
from sdlc.project import bad_setting
from sdlc.repos import Repo, affected
from sdlc.values import commits, quoted

PACK, RELEASE, DELIVERED = "delivery/review-pack.md", "delivery/release.json", "delivery/delivered.json"
BRANCH, PULL_REQUEST = MODES = "branch", "pull-request"
MAX_LINES, MAX_WIDTH = 12, 400
_KEYS = ("mode", "remote", "base")


class Way(NamedTuple):
    mode: str
    remote: str


def way_of(config: Json) -> Way:
    """`config` is the `delivery` section, as the run pinned it."""
    if not isinstance(config, dict):
        raise bad_setting("delivery", "a mapping, such as `{mode: pull-request}`")
    for key in config.keys() - _KEYS:
        if advice := did_you_mean(key, _KEYS):
            raise bad_setting(f"delivery.{key}", f"one of {', '.join(_KEYS)}{advice}")
    way = Way(config.get("mode") or BRANCH, config.get("remote") or "origin")
    if way.mode not in MODES:
        raise bad_setting("delivery.mode", " or ".join(MODES))
    if not isinstance(way.remote, str):
        raise bad_setting("delivery.remote", "a remote's name")
    return way


def refuse_if_blocked(feature: Feature, repos: list[Repo], way: Way) -> None:
    """Refuse a release that cannot be made, before anybody approves it."""
    faults = []
    for repo in repos if way.mode == PULL_REQUEST else []:
        try:
            api.call("forge", "repo", path=project.path(repo.path), remote=way.remote, push_remote=way.remote)
        except api.Setup as problem:
            faults.append(f"`{repo.name}`: {problem.message}. {problem.hint}".strip())
        if not repo.base:
            faults.append(f"`{repo.name}` has no base branch; set `delivery.base`")
    if faults:
        raise CheckFailed("no pull request can be opened", faults, "Mend that, or set `delivery.mode` to `branch`.")


def _passed(feature: Feature, repos: list[Repo]) -> qa.Verdict:
    verdict = qa.standing_verdict(feature, repos)
    if isinstance(verdict, str):
        raise Unready(f"{feature.name} cannot be delivered: {verdict}", "Run the workflow `delivery` from its start.")
    return verdict


def prepare(feature: Feature, way: Way) -> str:
    """Write the pack and the release. Returns what the person must know."""
    repos = affected(feature)
    verdict, title = _passed(feature, repos), _title(feature)
    pairs = list(zip(repos, verdict.repos))
    cautions = [caution for repo, at in pairs for caution in _cautions(feature, repo, at.commit, way)]
    cautions += _doubts_about_the_tests(feature, verdict)
    if doubt := readiness.doubt_about_the_design(feature):
        cautions.insert(0, f"The design is not approved: {doubt}.")
    rows = [
        {"name": r.name, "path": r.path, "branch": r.branch, "commit": at.commit, "base": r.base} for r, at in pairs
    ]
    feature.write(PACK, pages.pack(feature, title, verdict, cautions))
    feature.write_json(RELEASE, {"title": title, **way._asdict(), "repos": rows})
    will = f"pushes these to `{way.remote}`, and opens a pull request for each"
    return "\n".join(
        [
            f"QA passed. {pages.tally(feature, verdict)}",
            f"A release {will if way.mode == PULL_REQUEST else 'pushes nothing, and leaves these for you to merge'}:",
            *(_line(repo, at) for repo, at in pairs),
            *cautions,
            *_listed("Amended since the design", pages.of_the_amendments(feature)),
            *(line for at in verdict.repos for line in _of_a_repository(feature, at)),
        ]
    )


def _of_a_repository(feature: Feature, at: qa.Tested) -> list[str]:
    return [
        *_listed(f"The tests of {at.name}", pages.of_the_tests(at)),
        *_listed(f"Open findings in {at.name}", reviews.latest(feature, at.name).titles),
    ]


def _listed(title: str, lines: Iterable[str]) -> list[str]:
    """List a few lines for the gate. The pack has them all."""
    items = pages.bullets((clip(" ".join(line.split()), MAX_WIDTH) for line in lines), MAX_LINES)
    return [f"{title}:", items] if items else []


def _doubts_about_the_tests(feature: Feature, verdict: qa.Verdict) -> Iterator[str]:
    """A test will hardly show anything new if it is older than its case, or passes with no change to the code."""
    asked_at = {id_: request.commits for request, ids in amendments.by_request(feature) for id_ in ids}
    for repo in verdict.repos:
        folder = project.path(repo.path)
        tested = [each for each in verdict.findings if (each.status, each.repo) == (qa.TESTED, repo.name)]
        if {*git.differing(folder, f"{repo.since}...{repo.commit}")} <= {each.file for each in tested}:
            yield f"{repo.branch} changes no file but those of its tests."
        for found in tested:
            asked = asked_at.get(found.id, {}).get(repo.name)
            if git.file_at(folder, asked or repo.since, found.file) == git.file_at(folder, repo.commit, found.file):
                since = "the case was amended" if asked else "the feature began"
                yield f"The test of {found.id} is in {quoted(found.file)}, which has not changed since {since}."


def _line(repo: Repo, at: qa.Tested) -> str:
    target = f", for {repo.base}" if repo.base else ""
    return f"- {repo.branch} at {at.commit[:12]}{target} (see {at.worktree})"


def _title(feature: Feature) -> str:
    heading = next((line.text for line in markdown.lines(feature.need(PRD)) if line.level == 1), "")
    kind, colon, rest = markdown.unadorned(heading).partition(":")
    return (rest if colon and kind.strip().upper() == "PRD" else kind + colon + rest).strip()[:200] or feature.name


def _cautions(feature: Feature, repo: Repo, commit: str, way: Way) -> Iterator[str]:
    folder, review = project.path(repo.path), reviews.latest(feature, repo.name)
    if not review.commit:
        yield f"{repo.branch} has not been reviewed."
    elif review.commit != commit:
        yield f"{repo.branch} has changed since its review, which was of {review.commit[:12]}."
    if review.blocking:
        yield f"The review of {repo.branch} blocked it, and was overruled."
    target = f"{way.remote}/{repo.base}" if way.mode == PULL_REQUEST else repo.base
    if tip := git.commit_of(folder, f"refs/{'remotes' if way.mode == PULL_REQUEST else 'heads'}/{target}"):
        if newer := len(git.log(folder, "%h", f"{commit}..{tip}")):
            yield f"In `{repo.name}`, {target} has {commits(newer)} that QA did not test with the feature."
        if older := len(git.log(folder, "%h", f"{tip}..{repo.commit}")):
            yield f"{repo.branch} also brings {commits(older)} from before the feature, which {target} lacks."


def approved(feature: Feature) -> dict[str, Json]:
    """Read the release, if a person has approved it and it is still what QA passed."""
    feature.need(RELEASE, "delivery")
    files = [feature.file(PACK), feature.file(RELEASE)]
    if doubt := approvals.lack_of_approval(feature, files):
        raise Unready(f"the release is not approved: {doubt}", "The workflow `delivery` asks for that.")
    release = feature.read_json(RELEASE) or {}
    passed = [(repo.path, repo.branch, repo.commit) for repo in _passed(feature, affected(feature)).repos]
    if passed != [(row["path"], row["branch"], row["commit"]) for row in release["repos"]]:
        raise Unready(
            "the approved commits are not those that QA passed", "Run the workflow `delivery` from its start."
        )
    return release


def deliver(feature: Feature) -> list[dict[str, Json]]:
    """Carry out the release. It is safe to repeat, also after a failure half way."""
    release = approved(feature)
    rows: list[dict[str, Json]] = release["repos"]
    if release["mode"] == PULL_REQUEST:
        text = {"title": release["title"], "body": feature.need(PACK)}
        remotes = {"remote": release["remote"], "push_remote": release["remote"]}
        for row in rows:
            ends = {key: row[key] for key in ("branch", "commit", "base")}
            row["url"] = api.call("forge", "open", path=project.path(row["path"]), **remotes, **ends, **text)["url"]
    feature.write_json(DELIVERED, {"mode": release["mode"], "repos": rows})
    for row in rows:  # so that the person can check the branch out
        if folder := git.worktree_on(project.path(row["path"]), row["branch"]):
            api.call("worktree", "release", path=folder)
    return rows
