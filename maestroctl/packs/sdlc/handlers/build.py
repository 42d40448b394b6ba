"""The helpers of `impl`, `qa`, `delivery` and `archive`."""

from __future__ import annotations

import os
import shlex

from maestroctl.errors import CheckFailed, Setup, did_you_mean
from maestroctl.packs.sdlc import build_verbs
from maestroctl.packs.sdlc.building import archive, commands, pages, qa, readiness, release, reviews, tasks
from maestroctl.packs.sdlc.building.worktree import Worktree
from maestroctl.packs.sdlc.designing import overview
from maestroctl.packs.sdlc.feature import Feature
from maestroctl.packs.sdlc.repos import Repo, affected
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, is_true
from maestroctl.system.project.repositories import repositories
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import json_flag


def configured(context: Context, verb: build_verbs.Configured) -> dict[str, Json]:
    """Only the HLD will say which repositories matter, so one that is fit is enough for now."""
    config, names = json_flag("--config", verb.config), [repo.name for repo in repositories(context.project)]
    fit = [name for name in names if not any(commands.faults(config, name))]
    if not fit:
        commands.refuse_if_unfit(config, names)
    return {"repos": fit}


def ready(context: Context, verb: build_verbs.Ready) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    repos = affected(feature)
    readiness.refuse_if_undesigned(feature, repos)
    commands.refuse_if_unfit(json_flag("--config", verb.config), [repo.name for repo in repos])
    for repo in repos:
        readiness.refuse_if_git_is_unready(feature, repo)
        if verb.for_ == "qa":
            readiness.refuse_if_unbuilt(feature, repo)
    doubt, documents = readiness.doubt_about_the_design(feature), overview.design_files(feature)
    return {**_for_the_stage(feature, repos), "documents": documents, "approved": not doubt, "doubt": doubt}


def _for_the_stage(feature: Feature, repos: list[Repo]) -> dict[str, Json]:
    return {"repos": [repo._asdict() for repo in repos], "story": overview.story(feature)}


def _named(repos: list[Repo], name: str) -> Repo:
    by_name = {repo.name: repo for repo in repos}
    if name not in by_name:
        message = f"the feature affects no repository `{name}`{did_you_mean(name, by_name)}"
        raise Setup("no_repository", message, "`sdlc repos` lists those that it does.")
    return by_name[name]


def check_tasks(context: Context, verb: build_verbs.Tasks) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    repos = affected(feature)
    return {"tasks": [task._asdict() for task in tasks.read(feature, _named(repos, verb.repo), len(repos) == 1)]}


def commit(context: Context, verb: build_verbs.Commit) -> dict[str, Json]:
    head = Worktree(context.project, os.getcwd()).commit(verb.since, verb.message, verb.new)
    if verb.feature is None:
        return {"commit": head}
    review = reviews.latest(Feature(context.project, verb.feature), verb.repo)
    return {"commit": head, "reviewed": review.commit == head}


def run(context: Context, verb: build_verbs.Run) -> dict[str, Json]:
    configured = commands.read(json_flag("--config", verb.config), verb.repo, with_e2e=verb.for_ == "qa")
    return {"result": commands.Trial(Worktree(context.project, os.getcwd()), configured).run()}


def reviewed(context: Context, verb: build_verbs.Reviewed) -> dict[str, Json]:
    feature, said = Feature(context.project, verb.feature), json_flag("--review", verb.review, dict)
    if Worktree(context.project, os.getcwd()).clean_head() != verb.commit:
        raise CheckFailed(f"the branch has moved since the commands passed on {verb.commit[:12]}")
    review = reviews.Review(verb.commit, is_true(said.get("blocking")), as_text(said.get("findings")))
    reviews.record(feature, _named(affected(feature), verb.repo).name, review)
    return {"commit": verb.commit}


def _tested(context: Context, verb: build_verbs.WithResults) -> tuple[Feature, list[qa.Tested]]:
    feature = Feature(context.project, verb.feature)
    return feature, qa.tested(affected(feature), json_flag("--results", verb.results, list))


def tested(context: Context, verb: build_verbs.Tested) -> dict[str, Json]:
    lines = []
    for repo in _tested(context, verb)[1]:
        lines.append(f"- {repo.name}: {repo.worktree}, where `git diff {repo.since[:12]}...HEAD` is the feature")
        lines += [f"  - {name}: {repo.commands[name]}" for name in commands.ORDER if name in repo.commands]
    return {"listing": "\n".join(lines)}


def evidence(context: Context, verb: build_verbs.Evidence) -> dict[str, Json]:
    feature, repos = _tested(context, verb)
    failed = [each for each in qa.findings(feature, repos) if each.status == qa.FAILED]
    qa.refuse_if_disturbed(feature, repos)
    faulty = []
    for repo in affected(feature):
        if notes := [f"- {each.id or 'A defect'}: {each.note}" for each in failed if each.repo == repo.name]:
            faulty.append({**repo._asdict(), "request": "\n".join(["Mend what QA has found:", *notes])})
    return {"faulty": faulty}


def verdict(context: Context, verb: build_verbs.Verdict) -> dict[str, Json]:
    feature, repos = _tested(context, verb)
    found = qa.judge(feature, repos)
    feature.write(qa.REPORT, pages.report(feature, found))
    found.save(feature)
    if found.faults:
        raise CheckFailed(f"QA has failed, as {feature.file(qa.REPORT)} tells", list(qa.staleness(feature, repos)))
    return {"summary": pages.tally(feature, found), "commits": {repo.name: repo.commit for repo in repos}}


def deliverable(context: Context, verb: build_verbs.Deliverable) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    repos = affected(feature)
    readiness.refuse_if_untraceable(feature)
    release.refuse_if_blocked(feature, repos, release.way_of(json_flag("--config", verb.config)))
    found = qa.standing_verdict(feature, repos)
    doubt = found if isinstance(found, str) else ""
    return {**_for_the_stage(feature, repos), "tested": not doubt, "doubt": doubt}


def pack(context: Context, verb: build_verbs.Pack) -> dict[str, Json]:
    way = release.way_of(json_flag("--config", verb.config))
    return {"summary": release.prepare(Feature(context.project, verb.feature), way)}


def deliver(context: Context, verb: build_verbs.Deliver) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    if verb.dry_run:
        return {"repos": release.approved(feature)["repos"]}
    rows = release.deliver(feature)
    lines = [f"{row['name']}: {row['branch']} at {row['commit'][:12]}. {_way_in(row)}" for row in rows]
    return {"repos": rows, "summary": "\n".join([*lines, "After the merge, `./maestro clean` removes the worktrees."])}


def _way_in(row: dict[str, Json]) -> str:
    merge = shlex.join(["git", *["-C", row["path"]] * (row["path"] != "."), "merge", row["branch"]])
    return f"Its pull request is {row['url']}" if "url" in row else f"Merge it with `{merge}`."


def publish(context: Context, verb: build_verbs.Archive) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    if not verb.folder:
        return {"summary": f"The config has no `archive.folder`, so the documents stay in {feature.folder}/."}
    outcome = archive.publish(feature, verb.folder)
    summary = f"The documents are in {os.path.join(verb.folder, feature.name)}/."
    kept = f" These had been edited there, and were not replaced: {', '.join(outcome['kept'])}."
    return {**outcome, "summary": summary + kept * bool(outcome["kept"])}
