"""Who reviews a change, by what is in it."""

from __future__ import annotations

import os
import re

from everyday.file_kinds import is_docs
from everyday.review.change import Change, installed, size_of
from maestroctl.api import FileDiff, Json

SMALL = 150  # changed lines. Up to here, one reviewer takes all the code and its tests.
MOST_STACKS = 3
_STACKS = {  # for each ending, the first of these that is installed
    ".py .pyi": "python",
    ".go": "go",
    ".rs": "rust",
    ".java": "java android",
    ".kt .kts": "kotlin android",
    ".dart": "flutter",
    ".vue": "vue",
    ".jsx .tsx": "react node",
    ".js .mjs .cjs .ts .mts .cts": "node react vue angular",
}
_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic|db/changelog)/|\.(sql|prisma)$", re.IGNORECASE)
_SENSITIVE_WORD = re.compile(
    "o?auth[nz]?|authenticat.*|authori[sz].*|login|sessions?|passwords?|tokens?|secrets?|credentials?|crypto.*|"
    "permissions?|acl|rbac|jwt|sso|saml|csrf|cors|tls|ssl|security|sanitize.*|sandbox|payments?|billing|uploads?"
)
_SENSITIVE_FILE = re.compile(  # what runs with a person's or CI's rights, or says what is installed
    r"(^|/)(\.github/(workflows|actions)/|\.husky/|\.claude/|\.codex/|\.opencode/|\.gitlab-ci|\.env|\.gitmodules$|"
    r"Dockerfile|Jenkinsfile|package\.json$|setup\.py$|requirements[^/]*\.txt$|go\.mod$|build\.rs$)|\.(pem|key|tf)$"
)
_CODE = "wrong results, lost data, errors that pass unseen, callers that it breaks, and docs that it makes untrue"
_TESTS = "behaviour that it changes with no test, tests that it weakens or removes, and tests that cannot fail"
_SECURITY = (
    "ways to get round a check of identity or rights, untrusted input that reaches a command, a query, a path or a "
    "page, secrets that leak, and new dependencies or CI steps that should not be trusted"
)
_MIGRATIONS = "lost data, long locks, a schema that the running release cannot use, and a step that cannot be undone"


def choose(change: Change) -> list[Json]:
    """Each reviewer's `id`, `role`, what to look for as `focus`, and its `files`. Every file has a reviewer."""
    stacks, files = installed().get("stacks", []), change.files
    shares = _by_stack(files, stacks)
    has_code = any(not is_docs(file.path) for file in files)
    if change.size <= SMALL:
        focus = f"{_CODE}; also {_TESTS}" if has_code else _CODE
        panel = [_reviewer("code", next(iter(shares)), focus, files)]
    else:
        panel = [_reviewer(stack or "code", stack, _CODE, share) for stack, share in shares.items()]
        panel.append(_reviewer("tests", "", _TESTS, files if has_code else []))
    migrations = [file for file in files if _MIGRATION.search(file.path)]
    panel.append(_reviewer("security", "", _SECURITY, list(filter(_is_sensitive, files))))
    panel.append(_reviewer("migrations", "db" if "db" in stacks else "", _MIGRATIONS, migrations))
    return [
        {**reviewer, "files": "all"} if len(reviewer["files"]) == len(files) else reviewer
        for reviewer in panel
        if reviewer["files"]
    ]


def _reviewer(name: str, stack: str, focus: str, files: list[FileDiff]) -> Json:
    role = f"reviewer-{stack}" if stack else "reviewer"
    return {"id": name, "role": role, "focus": focus, "files": [file.path for file in files]}


def _by_stack(files: list[FileDiff], stacks: list[str]) -> dict[str, list[FileDiff]]:
    """The files of the largest stacks, largest first. The rest go under "", or with the first if they are few."""
    shares: dict[str, list[FileDiff]] = {}
    for file in files:
        shares.setdefault(_stack_of(file.path, stacks), []).append(file)
    largest = sorted(filter(None, shares), key=lambda stack: -sum(map(size_of, shares[stack])))[:MOST_STACKS]
    rest = [file for stack, share in shares.items() if stack not in largest for file in share]
    chosen = {stack: shares[stack] for stack in largest}
    chosen.setdefault(largest[0] if largest and sum(map(size_of, rest)) <= SMALL else "", []).extend(rest)
    return chosen


def _stack_of(path: str, stacks: list[str]) -> str:
    ending = os.path.splitext(path)[1]
    fitting = next((names.split() for endings, names in _STACKS.items() if ending in endings.split()), [])
    return next((name for name in fitting if name in stacks), "")


def _is_sensitive(file: FileDiff) -> bool:
    """By whole words of its name, before or after a rename, so that `authors.py` is not."""
    paths = [path for path in (file.path, file.old_path) if not is_docs(path)]
    words = (word.lower() for path in paths for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path))
    return any(map(_SENSITIVE_WORD.fullmatch, words)) or any(map(_SENSITIVE_FILE.search, (file.path, file.old_path)))
