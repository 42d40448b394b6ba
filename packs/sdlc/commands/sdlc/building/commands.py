"""Check a repository's commands, and have the engine run them on the worktree's commit."""

from __future__ import annotations

from typing import Iterator

from maestroctl import api
from maestroctl.api import CheckFailed, Json, did_you_mean
from sdlc.building import results
from sdlc.feature import Feature
from sdlc.project import CONFIG, repositories
from sdlc.values import dig

ORDER = ("setup", "build", "lint", "typecheck", "test", "e2e")
WITH_TESTS = ("test", "e2e")
DEFAULT_TIMEOUT = 900  # not left to the engine, which would read the config as it is now
WAYS_ON = (  # for a person, when the commands fail before any change
    f"Nothing is built yet. If a command is wrong, mend {CONFIG} and `rebase` the run, which checks again. "
    "If a tool was missing, retry. If the code is at fault, skip: the feature then has to make them pass."
)


def _text(config: Json, repo: str, name: str) -> str:
    """Give a command as text. YAML reads the commands `true` and `false` as booleans."""
    value = dig(config, [repo, "commands", name])
    return str(value).lower() if isinstance(value, bool) else str(value or "").strip()


def _is_left_to_detection(config: Json, repo: str) -> bool:
    given = dig(config, [repo, "commands"]) or {}
    return isinstance(given, dict) and given.keys() <= {"setup"}


def _texts(config: Json, repo: str) -> dict[str, str]:
    """Give the pinned config's commands, or else the detected ones. In a worktree, those are read from its base."""
    if _is_left_to_detection(config, repo):
        found = api.call("commands", repo=repo if len(repositories()) > 1 else None)["commands"]
        return {name: found[name] for name in ORDER if name in found}
    return {name: text for name in ORDER if (text := _text(config, repo, name))}


def faults(config: Json, repo: str) -> Iterator[str]:
    """Find what is wrong with a repository's commands. `config` is the `repos` section, as the run pinned it."""
    given, timeout = dig(config, [repo, "commands"]), dig(config, [repo, "timeout_s"])
    given = given if isinstance(given, dict) else {}
    for name, text in given.items():
        if name in ORDER and not isinstance(text, (str, bool, type(None))):
            yield f"`repos.{repo}.commands.{name}` must be a shell command"
        elif name not in ORDER and (advice := did_you_mean(name, set(ORDER) - given.keys())):
            yield f"`repos.{repo}.commands.{name}` would never be run{advice}"
    if "test" not in _texts(config, repo):
        yield f"`repos.{repo}.commands.test` is missing"
    if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
        yield f"`repos.{repo}.timeout_s` must be a number of seconds"


def refuse_if_unfit(config: Json, repos: list[str]) -> None:
    if found := [fault for repo in repos for fault in faults(config, repo)]:
        example = f"repos: {{{repos[0]}: {{commands: {{build: make, test: make test}}}}}}"
        hint = (
            "`maestroctl detect-stack --write` adds the commands that it can find. Or write them, of which only `test` "
            f"is required: `{example}`. Then take the edit into the run with `rebase`."
        )
        raise CheckFailed(f"{CONFIG} must say how to test each repository", found, hint)


def timeout_of(config: Json, repo: str) -> float:
    return float(dig(config, [repo, "timeout_s"]) or DEFAULT_TIMEOUT)


def run(config: Json, repo: str, with_e2e: bool, feature: Feature | None) -> dict[str, Json]:
    """Run the commands in the worktree around the current folder. Returns what passed, and on which commit."""
    refuse_if_unfit(config, [repo])
    worktree = api.call("worktree", "show")  # which refuses a user's own checkout
    texts = {name: text for name, text in _texts(config, repo).items() if with_e2e or name != "e2e"}
    reports = feature and results.folder(feature, repo, worktree["commit"])
    passed = api.call("worktree", "check", commands=texts, timeout=timeout_of(config, repo), reports=reports)
    counts = {name: tests["tests_summary"] for name, tests in passed["tests"].items()}
    return {"counts": counts, **{key: passed[key] for key in ("commit", "commands", "beside")}}
