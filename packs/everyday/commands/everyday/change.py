"""The scripts of `change`. Those here settle where it is made, and deal with its plan and its hand-over."""

from __future__ import annotations

import os
import re
from datetime import date
from typing import Callable

from everyday import change_checks, change_commit, next_steps
from maestroctl import api
from maestroctl.api import CheckFailed, Json, git

PIPELINE = "sdlc-main"
PLAN_LINES, PLAN_BYTES, PLAN_WIDTH = 45, 2200, 400  # so that the gate shows all of it
_INSTALLED = re.compile(
    r"(^|/)(\.(maestro|claude|codex|cursor|opencode|agents)/|\.gitattributes$|maestro(\.config\.yaml)?$)"
)


def step(name: str, given: dict[str, Json]) -> dict[str, Json]:
    steps: dict[str, Callable[..., dict[str, Json]]] = {
        "prepare": prepare,
        "survey": change_checks.survey,
        "trouble": change_checks.trouble,
        "read-plan": read_plan,
        "answered": answered,
        "hand-over": hand_over,
        "as-backlog": as_backlog,
        "release": release,
        "commit": change_commit.commit,
        "without": change_checks.without,
        "checks": change_checks.checks,
    }
    return steps[name](**given)


def prepare(request: str, base: str, branch: str, repo: str) -> dict[str, Json]:
    """Where the change is to be made. `repo` is empty in the reply if there are several, and none was named."""
    if not request.strip():
        raise CheckFailed("the request is empty", hint="Start again, and say what is to change.")
    known = api.repositories()
    paths = [path for _, path in known]
    chosen = [each for each in known if not repo or repo.rstrip("/") in each]
    if not chosen:
        raise CheckFailed(f"there is no repository `{repo}`. The project has {api.listed(paths)}")
    if len(chosen) > 1:
        return {"repo": "", "repositories": paths}
    name, path = chosen[0]
    folder = os.path.join(api.root(), path)
    head = git.commit_of(folder, "HEAD")
    commit = _commit_to_start_from(folder, base, head)
    branch = _free_branch(folder, branch)
    issue = re.match(r"Resolve (https?://\S+)\n", request)
    base = base or git.current_branch(folder) or commit
    return {
        "repo": path,
        "name": name,
        "repositories": paths,
        "branch": branch,
        "base": base,
        "next": next_steps.for_one(path, base, branch),
        "commit": commit,
        "left_out": _left_out(folder) if commit == head else "",
        "plan": _place_for_a_plan(branch),
        "limits": {size: str(limit) for size, limit in change_commit.LIMITS.items()},
        "has_pipeline": PIPELINE in api.workflows(),
        "issue": issue[1] if issue else "",
    }


def _place_for_a_plan(branch: str) -> str:
    """Inside another workflow, several changes may share the run's folder."""
    name = "plan" if os.environ["MAESTRO_STEP"] == "prepare" else f"plan-{branch.replace('/', '-')}"
    return os.path.relpath(f"{os.environ['MAESTRO_RUN_DIR']}/{name}.md", api.root())


def _commit_to_start_from(folder: str, base: str, head: str | None) -> str:
    if not head:
        raise CheckFailed("a change needs a git repository with a commit", hint="Run `git init`, commit, and retry.")
    if not git.knows_committer(folder):
        raise CheckFailed("git does not know who commits", hint="Set its `user.name` and `user.email`, and retry.")
    commit = (git.commit_of(folder, base) or git.commit_of(folder, f"refs/remotes/origin/{base}")) if base else head
    if commit is None:
        raise CheckFailed(f"there is no branch or commit `{base}` to start from", hint="Fetch it, and retry.")
    return commit


def _free_branch(folder: str, wanted: str) -> str:
    """The work is squashed, so it must never land on a branch that exists. Nor can git have both `a` and `a/b`."""
    taken = {re.sub("^refs/(heads|remotes/[^/]+)/", "", ref) for ref in git.refs(folder, "refs/heads", "refs/remotes")}
    if any(wanted.startswith(f"{name}/") for name in taken):
        wanted = wanted.replace("/", "-")
    return api.unused_name(wanted, lambda name: any(f"{other}/".startswith(f"{name}/") for other in taken))


def _left_out(folder: str) -> str:
    files = [file for file in git.uncommitted(folder) if not _INSTALLED.search(file)]
    return f"Your uncommitted work is not part of this change: {api.listed(files, 3)}." if files else ""


def read_plan(path: str, one_page: bool) -> dict[str, Json]:
    text = re.sub(r"\n\s*\n", "\n\n", api.read_text(os.path.join(api.root(), path))).strip()
    lines = [line for line in text.splitlines() if line]
    if one_page and any(len(line) > PLAN_WIDTH for line in lines):
        raise CheckFailed(f"the plan has a line of over {PLAN_WIDTH} characters. Break it")
    if one_page and (len(lines) > PLAN_LINES or len(text.encode()) > PLAN_BYTES):
        has = f"{len(lines)} lines and {len(text.encode()):,} bytes"
        raise CheckFailed(f"the plan has {has}. Cut it to one page: {PLAN_LINES} lines and {PLAN_BYTES:,} bytes")
    return {"text": text, "quoted": f"\n{api.fenced(text)}"}  # so that its headings are none of a prompt's


def answered(reports: list[Json], answers: list[Json]) -> dict[str, Json]:
    """Each question so far with its answer, since an answer alone may be no more than "the second"."""
    return {"talk": [{"asked": question, "answered": answer} for question, answer in _talk(reports, answers)]}


def _talk(reports: list[Json], answers: list[Json]) -> list[tuple[str, str]]:
    questions = [each["why"] for each in reports if each["size"] == "unclear"]
    latest_first = zip(questions[::-1], answers[::-1])
    return [(question, each["answer"]) for question, each in latest_first if "answer" in each][::-1]


def release(worktree: str, prepared: dict[str, Json]) -> dict[str, Json]:
    """Free the branch, and delete it if nothing was built on it."""
    if worktree and api.call("worktree", "release", worktree)["released"]:
        folder, branch = os.path.join(api.root(), prepared["repo"]), prepared["branch"]
        if git.commit_of(folder, f"refs/heads/{branch}") == prepared["commit"]:
            git.line(folder, "branch", "--delete", "--force", "--", branch)
    return {}


def as_backlog(items: str, prepared: dict[str, Json]) -> dict[str, Json]:
    slug = api.unused_slug(f"backlog-{date.today()}")  # it is in each item's branch, so it tells of none
    inputs = [f"items={items}", f"base={prepared['base']}", f"repo={prepared['repo']}"]
    api.call("init", slug=slug, workflow="backlog", input=inputs)
    return {"slug": slug, "next": f"Go on with `/maestro {slug}`, which is a run of backlog."}


def hand_over(
    request: str, prepared: dict[str, Json], reports: list[list[Json]], answers: list[Json], outgrown: str
) -> dict[str, Json]:
    """Start a run of the pipeline, with all that has been learnt. Whoever resumes it runs its first step."""
    notes = [text for visits in reports for each in visits[-1:] for text in (each.get("why"), each["summary"]) if text]
    if outgrown:
        notes.append(f"{outgrown} That work is on the branch {prepared['branch']} of {prepared['name']}.")
    if os.path.exists(plan := os.path.join(api.root(), prepared["plan"])):
        notes.append(f"## The plan so far\n\n{api.read_text(plan)}")
    slug = api.unused_slug(f"{api.name_from(prepared['branch'].rpartition('/')[2]) or 'change'}-feature")
    findings = "\n\n".join(["# What a first look at the code has found", *notes])
    api.write_file(f".maestro/runs/{slug}/requirement/findings.md", f"{findings}\n")
    talk = (f"Asked: {question}\nAnswered: {answer}" for question, answer in _talk(reports[0], answers))
    requirement = "\n\n".join([request, *talk])
    api.call("init", slug=slug, workflow=PIPELINE, input=[f"requirement={requirement}"])
    return {"slug": slug, "next": f"Go on with `/maestro {slug}`, which is a run of {PIPELINE}."}
