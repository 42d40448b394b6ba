"""The commands of `impl`, `qa`, `delivery` and `archive`."""

from __future__ import annotations

import os
import shlex

from maestroctl import api
from maestroctl.api import CheckFailed, Json, did_you_mean
from sdlc.building import amendments, archive, commands, pages, qa, readiness, release, results, reviews, tasks
from sdlc.designing import overview
from sdlc.feature import AMENDMENTS, Feature
from sdlc.project import repositories
from sdlc.repos import Repo, affected, describe


def configured(config: Json) -> dict[str, Json]:
    """List the repositories that have their commands. One is enough, since only the HLD will say which matter."""
    names = [repo.name for repo in repositories()]
    fit = [name for name in names if not any(commands.faults(config, name))]
    if not fit:
        commands.refuse_if_unfit(config, names)
    return {"repos": fit}


def prove(feature: Feature, config: Json) -> dict[str, Json]:
    """Prove the commands of each repository that has them, since only the HLD will say which matter."""
    repos = [describe(feature, each) for each in feature.all_repositories()]
    fit = [repo for repo in repos if not any(commands.faults(config, repo.name))]
    proofs = {repo.name: api.call("commands", prove=True, repo=repo.path, base=repo.commit) for repo in fit}
    if failed := [name for name, proof in proofs.items() if not proof["ok"]]:
        lines = [line for name in failed for line in proofs[name]["summary"].splitlines()]
        raise CheckFailed(f"the commands of {', '.join(failed)} are not proved", lines, commands.WAYS_ON)
    return {"repos": list(proofs)}


def ready(feature: Feature, config: Json, for_: str) -> dict[str, Json]:
    repos = affected(feature)
    readiness.refuse_if_undesigned(feature, repos)
    commands.refuse_if_unfit(config, [repo.name for repo in repos])
    for repo in repos:
        readiness.refuse_if_git_is_unready(feature, repo)
        if for_ == "qa":
            readiness.refuse_if_unbuilt(feature, repo)
    doubt, documents = readiness.doubt_about_the_design(feature), overview.design_files(feature)
    return {**_for_the_stage(feature, repos), "documents": documents, "approved": not doubt, "doubt": doubt}


def _for_the_stage(feature: Feature, repos: list[Repo]) -> dict[str, Json]:
    return {"repos": [repo._asdict() for repo in repos], "story": overview.story(feature)}


def _named(repos: list[Repo], name: str) -> Repo:
    by_name = {repo.name: repo for repo in repos}
    if name not in by_name:
        message = f"the feature affects no repository `{name}`{did_you_mean(name, by_name)}"
        raise api.Setup("no_repository", message, "`sdlc repos` lists those that it does.")
    return by_name[name]


def check_tasks(feature: Feature, repo: str) -> dict[str, Json]:
    repos = affected(feature)
    return {"tasks": tasks.read(feature, _named(repos, repo), len(repos) == 1)}


def commit(since: str, message: str, new: bool, repo: str, feature: Feature | None = None) -> dict[str, Json]:
    head = api.call("worktree", "commit", since=since, message=message, require_new=new)["commit"]
    if feature is None:
        return {"commit": head}
    review = reviews.latest(feature, repo)
    return {"commit": head, "reviewed": review.commit == head}


def run(repo: str, config: Json, for_: str, baseline: bool, feature: Feature | None = None) -> dict[str, Json]:
    found = feature and _named(affected(feature), repo)
    try:
        result = commands.run(config, repo, for_ == "qa", feature)
    except CheckFailed as failure:
        if baseline:
            failure.hint = f"{failure.hint} {commands.WAYS_ON}".strip()
        raise
    if feature and found:
        result["changes"] = results.changes(feature, found, result["commit"], result["commands"]["test"])
        result["changes"] += results.idle_tests(found, result, commands.timeout_of(config, repo))
        result["account"] = " ".join([f"{result['counts']['test']}.", *result["changes"]])
        results.forget_those_between(feature, found, result["commit"])
    return {"result": result}


def reviewed(feature: Feature, repo: str, commit: str, review: dict[str, Json]) -> dict[str, Json]:
    worktree = api.call("worktree", "show")
    if worktree["uncommitted"]:
        raise CheckFailed("only a commit can be checked. Commit or remove these", worktree["uncommitted"])
    if worktree["commit"] != commit:
        raise CheckFailed(f"the branch has moved since the commands passed on {commit[:12]}")
    reviews.record(feature, _named(affected(feature), repo).name, reviews.from_outputs(commit, review))
    return {"commit": commit}


def tested(feature: Feature, results: Json) -> dict[str, Json]:
    lines = []
    for repo in qa.tested(affected(feature), results):
        lines.append(f"- {repo.name}: {repo.worktree}, where `git diff {repo.since[:12]}...HEAD` is the feature")
        lines += [f"  - {name}: {repo.commands[name]}" for name in commands.ORDER if name in repo.commands]
        lines += [f"  - {line}" for line in pages.of_the_tests(repo)]
    return {"listing": "\n".join(lines)}


def evidence(feature: Feature, results: Json) -> dict[str, Json]:
    repos = qa.tested(affected(feature), results)
    failed = [each for each in qa.findings(feature, repos) if each.status == qa.FAILED]
    faulty = []
    for repo in affected(feature):
        if notes := [f"- {each.id or 'A defect'}: {each.note}" for each in failed if each.repo == repo.name]:
            faulty.append({**repo._asdict(), "request": "\n".join(["Mend what QA has found:", *notes])})
    return {"faulty": faulty, "failures": [f"{each.id or 'A defect'}: {each.note}" for each in failed]}


def verdict(feature: Feature, results: Json) -> dict[str, Json]:
    repos = qa.tested(affected(feature), results)
    found = qa.judge(feature, repos)
    feature.write(qa.REPORT, pages.report(feature, found))
    found.save(feature)
    if found.faults:
        raise CheckFailed(f"QA has failed, as {feature.file(qa.REPORT)} tells", list(qa.staleness(feature, repos)))
    return {"summary": pages.tally(feature, found), "commits": {repo.name: repo.commit for repo in repos}}


def amended(feature: Feature, request: str) -> dict[str, Json]:
    feature.refuse_if_faulty(AMENDMENTS, list(amendments.faults(feature)))
    tips = {repo.name: readiness.tip_of(feature, repo) or repo.commit for repo in affected(feature)}
    amendments.record(feature, request, tips)
    return {"amended": list(amendments.differences(feature))}


def deliverable(feature: Feature, config: Json) -> dict[str, Json]:
    repos = affected(feature)
    readiness.refuse_if_untraceable(feature)
    release.refuse_if_blocked(feature, repos, release.way_of(config))
    found = qa.standing_verdict(feature, repos)
    doubt = found if isinstance(found, str) else ""
    return {**_for_the_stage(feature, repos), "tested": not doubt, "doubt": doubt}


def pack(feature: Feature, config: Json) -> dict[str, Json]:
    way = release.way_of(config)
    return {"summary": release.prepare(feature, way)}


def deliver(feature: Feature, dry_run: bool) -> dict[str, Json]:
    if dry_run:
        return {"repos": release.approved(feature)["repos"]}
    rows = release.deliver(feature)
    lines = [f"{row['name']}: {row['branch']} at {row['commit'][:12]}. {_way_in(row)}" for row in rows]
    return {"repos": rows, "summary": "\n".join([*lines, "After the merge, `./maestro clean` removes the worktrees."])}


def _way_in(row: dict[str, Json]) -> str:
    place = [] if row["path"] == "." else ["-C", row["path"]]
    merge = shlex.join(["git", *place, "merge", row["branch"]])
    return f"Its pull request is {row['url']}" if "url" in row else f"Merge it with `{merge}`."


def publish(feature: Feature, folder: str) -> dict[str, Json]:
    if not folder:
        return {"summary": f"The config has no `archive.folder`, so the documents stay in {feature.folder}/."}
    outcome = archive.publish(feature, folder)
    summary = f"The documents are in {os.path.join(folder, feature.name)}/."
    if outcome["kept"]:
        summary += f" These had been edited there, and were not replaced: {', '.join(outcome['kept'])}."
    return {**outcome, "summary": summary}
