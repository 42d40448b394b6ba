"""The diff that is reviewed, and the form in which reviewers read it."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator

from everyday.file_kinds import is_lock
from everyday.review import targets
from everyday.review.targets import Target
from maestroctl import api
from maestroctl.api import FileDiff, Json, git

MANIFEST = ".maestro/workflow-manifest.json"
AROUND, EXCERPT_LINES = 3, 200  # lines of the diff at the posting gate: on each side of a finding, and in all
_NUMBERS = re.compile(r"(?: {5}| *(\d+)) (?: {5}| *(\d+)) [-+ ]")
MAX_MESSAGES, MESSAGE_SIZE = 30, 1000
LINE_WIDTH = 200  # a longer line counts as several, so that a minified file cannot slip under the limit
_SECRETS = re.compile(r"\.env(\.(?!(example|sample|template)$).*)?")


def installed() -> dict[str, Json]:
    """What `install` has noted of its work. Empty if the project has no install."""
    path = os.path.join(api.root(), MANIFEST)
    return dict(api.read_json(path)) if os.path.exists(path) else {}


def why_unread(file: FileDiff) -> str | None:
    """Why reviewers get a file's name, and not its lines."""
    if file.is_binary:
        return "binary"
    if is_lock(file.path):
        return "a lock file"
    return "it may hold secrets" if _SECRETS.fullmatch(os.path.basename(file.path)) else None


def size_of(file: FileDiff) -> int:
    changed = () if why_unread(file) else (line for line in file.lines() if line.sign != " ")
    return sum(1 + len(line.text) // LINE_WIDTH for line in changed) or 1


class Change:
    def __init__(self, target: Target) -> None:
        self._take(target)
        self.fell_back = not self.files and target.is_by_default and target.base is not None
        if self.fell_back:
            self._take(targets.current_branch(target.folder))
        self.size = sum(map(size_of, self.files))

    def _take(self, target: Target) -> None:
        self.target = target
        self.tree, self.patch = api.difference(target.folder, target.base, target.commit)
        every = api.read_diff(self.patch)
        self.left_out = self._run_state(every) if target.commit else self._new_install(every)
        self.files = [file for file in every if file.path not in self.left_out]

    def _new_install(self, files: list[FileDiff]) -> set[str]:
        """What `install` has laid down is none of the person's work, though it is not committed yet."""
        manifest, prefix = installed(), git.prefix_of(api.root()) or ""
        own = (MANIFEST, ".maestro/knowledge.dot", *manifest.get("files", ()), *manifest.get("made", ()))
        return {file.path for file in files if file.status == "added"} & {prefix + path for path in own}

    def _run_state(self, files: list[FileDiff]) -> set[str]:
        """What runs write is no code to the engine, so the diff lacks it."""
        folder, _, base, commit, *_ = self.target
        differing = git.differing(folder, f"{base}..{commit}") if base else []
        return set(differing) - {path for file in files for path in (file.path, file.old_path)}

    def by_size(self) -> list[tuple[int, FileDiff]]:
        return sorted(((size_of(file), file) for file in self.files), key=lambda pair: -pair[0])

    def why_empty(self) -> str:
        tree = "the working tree has no changes, and " if self.fell_back else ""
        own = f" but to {api.counted(len(self.left_out), 'file')} of Maestro's own" if self.left_out else ""
        return f"{tree}{self.target.name} has no changes{own}"

    def subject(self) -> dict[str, Json]:
        """What the prompts and the report say of it."""
        folder, name, base, commit, *_ = self.target
        folder = os.path.relpath(folder, api.root())
        signs = [line.sign for file in self.files for line in file.lines()]
        return {
            "name": name,
            "folder": folder,
            "base": base,
            "commit": commit,
            "tree": self.tree,
            "branch": self.target.branch,
            "is_pull": bool(self.target.pull),
            "size": f"{api.counted(len(self.files), 'file')}, +{signs.count('+'):,} -{signs.count('-'):,}",
            "unread": {file.path: why for file in self.files if (why := why_unread(file))},
            "left_out": len(self.left_out),
            "code": _where_the_code_is(folder, commit),
        }

    def numbered(self) -> str:
        """The diff with each line's numbers, so that a reviewer need not count."""
        rows = ["Each line has its old number, its new number, and + or - if it is added or deleted."]
        return api.redact(
            "\n".join([*self._messages(), *rows, *(row for file in self.files for row in _numbered(file)), ""])
        )

    def _messages(self) -> list[str]:
        """What the commits claim to do. Each line is marked, so that none can pass for a part of the diff."""
        folder, _, base, commit, *_ = self.target
        if commit is None:
            return []
        span = f"{base}..{commit}" if base else commit
        messages = git.paths(
            folder, "log", "-z", "--no-show-signature", "--format=%h %B", f"-{MAX_MESSAGES}", span, "--"
        )
        lines = [f"> {line}" for text in messages for line in api.clip(text.strip(), MESSAGE_SIZE).splitlines()]
        return [f"The commits' messages, newest first and at most {MAX_MESSAGES}:", *map(git.shown, lines), ""]

    def places(self) -> str:
        """The patch less the text of its lines, which may hold secrets. That is all that `check-findings` needs."""
        return re.sub(r"(?m)^([-+ ]|@@ [^@]*@@).*", r"\1", self.patch)


def _where_the_code_is(folder: str, commit: str | None) -> str:
    where = "" if folder == "." else f"Paths are from the repository at {folder}. "
    if commit is None:
        return f"{where}The working files hold the code as it is after the change."
    return (
        f"{where}The working files may be of another version. Read a file as it is after the change with "
        f"`git show {commit}:PATH`, with the path quoted for the shell. Do not check that commit out."
    )


def excerpt(numbered: str, findings: list[Json]) -> str:
    """The lines of a `numbered` diff around each finding. If none names a line, the start of the diff."""
    parts = [part.split("\n") for part in numbered.rstrip().split("\n=== ")[1:]]
    rows: list[str] = []
    for finding in findings:
        heading, *lines = next((part for part in parts if part[0].startswith(_quoted(finding["file"]))), [""])
        side, wanted = 1 if finding.get("side") == "old" else 2, f"{finding.get('line') or 0:.0f}"
        numbers = [found and found[side] for found in map(_NUMBERS.match, lines)]
        if wanted in numbers:
            at = numbers.index(wanted)
            rows += [heading, *lines[max(at - AROUND, 0) : at + AROUND + 1]]
    rows = rows or [row for part in parts for row in part][: EXCERPT_LINES + 1]
    more = ["..."] if rows[EXCERPT_LINES:] else []
    return "\n".join([*(api.clip(row, 200) for row in rows[:EXCERPT_LINES]), *more])


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)


def _numbered(file: FileDiff) -> Iterator[str]:
    facts = [file.status if file.old_path == file.path else f"{file.status} from {_quoted(file.old_path)}"]
    if file.new_mode and (file.old_mode or file.new_mode != "100644"):
        facts.append(f"mode {file.old_mode or 'none'} -> {file.new_mode}")
    if why := why_unread(file):
        facts.append(f"its lines are not shown: {why}")
    yield f"\n=== {_quoted(file.path)} ({'; '.join(facts)})"
    for hunk in [] if why else file.hunks:
        yield f"@@ {hunk.heading}".rstrip()
        for line in hunk.lines:
            text = line.text.rstrip("\r").replace("\r", "\\r")  # else it would seem to begin a line of its own
            yield f"{line.old or '':>5} {line.new or '':>5} {line.sign}{text}"
