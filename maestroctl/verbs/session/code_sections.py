"""The sections of a gate that tell how the code differs: from its base, from the last look, or from a result's."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING, Callable, Dict, Iterator, Tuple

from maestroctl.core.run import writes
from maestroctl.core.run.actions import Section
from maestroctl.core.run.facts import MISSING
from maestroctl.core.run.state import Attempt, Question
from maestroctl.errors import Setup
from maestroctl.syntax.diff import without_cut_headings
from maestroctl.system import git, redaction
from maestroctl.system.trees import TreeStore
from maestroctl.verbs.session.last_look import holds_settings

if TYPE_CHECKING:
    from maestroctl.verbs.session import Session

Pairs = Dict[str, Tuple[str, str]]  # by folder: an old tree, and a new one
MAX_FILES = 100_000
SMALL_DIFF = 1900  # bytes, with its diffstat. A gate shows such a one whole.
_HEADER = "diff --git "


def compared_by(question: Question) -> Pairs:
    return {folder: (old, new) for folder, (old, new) in question.compared.items() if new != MISSING}


class CodeSections:
    def __init__(self, session: Session) -> None:
        self.state, self.seen = session.state, session.last_look().get("trees", {})
        self.store = TreeStore(session.context.project, self.state.id or self.state.slug)
        self.worktrees = {row.path: row for _, row in self.state.worktrees.items() if not row.retired}

    def at(self, asked: Attempt | Question) -> list[Section]:
        sections = [self._at_recovery_gate(asked)] if isinstance(asked, Question) else self._at_bound_gate(asked.trees)
        return [section for section in sections if section.lines]

    def _at_bound_gate(self, trees: dict[str, str]) -> list[Section]:
        since = self.from_the_last_look(trees)
        sections = [
            self._section("code", "The change", lambda: self._change(trees) or ["none"]),
            self._section("uncommitted", "Of that, not committed to its branch", lambda: self._uncommitted(trees)),
            self._section("since", "Code changed since you last looked", lambda: self._stat_and_patch(since)),
        ]
        if self.seen.keys() >= trees.keys() and not since:
            sections[-1].lines = ["none"]
        return sections

    def _change(self, trees: dict[str, str]) -> list[str]:
        """The diffstat, with a small diff at a first look, or else with the command that shows the diff."""
        pairs = self.from_the_base(trees)
        stat = self._stat(pairs)
        if len("\n".join(stat)) < SMALL_DIFF / 2 and not self.seen.keys() >= trees.keys():
            whole = [*stat, *self._patch(pairs)]
            if len("\n".join(whole).encode(errors="replace")) <= SMALL_DIFF:
                return whole
        changed = [folder for folder, (old, new) in pairs.items() if old != new]
        commands = [f"To read it: {text}" for folder in changed if (text := self._git_diff(folder, trees[folder]))]
        return [*stat[: len(changed)], *commands, *stat[len(changed) :]]

    def _git_diff(self, folder: str, tree: str) -> str | None:
        base, row = self._base_of(folder), self.worktrees.get(folder)
        if not self.store.of_commit(folder, base):
            return None
        head = self.store.of_commit(folder, "HEAD")
        is_committed = bool(head and head.tree == tree)
        where, tip = (row.repo, [row.branch]) if row and is_committed else (folder, [])
        command = shlex.join(["git", *(["-C", where] if where != "." else []), "diff", base[:12], *tip])
        return command if is_committed else f"{command} (which lacks any untracked file)"

    def _base_of(self, folder: str) -> str:
        return self.worktrees[folder].base if folder in self.worktrees else self.state.bases.get(folder, "HEAD")

    def _at_recovery_gate(self, question: Question) -> Section:
        pairs = compared_by(question)
        if question.kind == "writes":
            strays = set(question.strays[:MAX_FILES])
            return self._section("difference", "What it changed in those files", lambda: [*self._patch(pairs, strays)])
        return self._section("difference", "What has changed", lambda: self._stat_and_patch(pairs))

    def whole_change(self, trees: dict[str, str]) -> Section:
        return self._section("code", "The whole change", lambda: list(self._patch(self.from_the_base(trees))))

    def _section(self, kind: str, title: str, lines: Callable[[], list[str]]) -> Section:
        """A difference that cannot be had must not keep the gate from being asked."""
        try:
            text = "\n".join(lines())
        except (Setup, OSError) as problem:
            text = f"It cannot be shown: {getattr(problem, 'message', problem)}."
        return Section(kind=kind, title=title, lines=redaction.recordable(text).split("\n") if text else [])

    def from_the_base(self, trees: dict[str, str]) -> Pairs:
        pairs = {}
        for folder, tree in trees.items():
            base = self._base_of(folder)
            code = self.store.of_commit(folder, base)
            pairs[folder] = code.tree if code else base, tree  # where there was no commit, the base is a tree
        return pairs

    def from_the_last_look(self, trees: dict[str, str]) -> Pairs:
        return {folder: (old, tree) for folder, tree in trees.items() if (old := self.seen.get(folder, tree)) != tree}

    def _uncommitted(self, trees: dict[str, str]) -> list[str]:
        """Only in worktrees, whose work goes on as a branch, and so without these files."""
        heads = {folder: self.store.of_commit(folder, "HEAD") for folder in trees if folder in self.worktrees}
        return [
            f"{self.prefix(folder, len(trees))}{git.shown(change.path)}"
            for folder, head in heads.items()
            if head and head.tree != trees[folder]
            for change in self.store.changes(folder, head.tree, trees[folder])
        ]

    def _stat(self, pairs: Pairs) -> list[str]:
        """All the totals come first, so that they are the last to be left out."""
        totals, files = [], []
        for folder, (old, new) in pairs.items():
            if stat := self.store.diffstat(folder, old, new, MAX_FILES):
                *rows, total = (row.strip() for row in stat.split("\n"))
                totals.append(total + self.where(folder))
                files += [self.prefix(folder, len(pairs)) + row for row in rows]
        return [*totals, *files]

    def _stat_and_patch(self, pairs: Pairs) -> list[str]:
        return [*self._stat(pairs), *self._patch(pairs)]

    def _patch(self, pairs: Pairs, names: set[str] | None = None) -> Iterator[str]:
        for folder, (old, new) in pairs.items():
            is_hidden = is_before_hunks = False
            for line in without_cut_headings(self.patch_of(folder, old, new, names)).split("\n"):
                if line.startswith(_HEADER):
                    is_hidden, is_before_hunks = any(holds_settings(word.strip('"')) for word in line.split()), True
                    yield self.prefix(folder, len(pairs)) + line + (" (its text is not shown)" if is_hidden else "")
                elif line and not is_hidden:
                    is_before_hunks = is_before_hunks and not line.startswith("@@")
                    if not (is_before_hunks and line.startswith(("index ", "--- ", "+++ "))):
                        yield line[:-1] if line.endswith("\r") else line

    def patch_of(self, folder: str, old: str, new: str, names: set[str] | None = None) -> str:
        """The diff of all files, or of those that a worker knows by these names."""
        changes = self.store.changes(folder, old, new) if names else []
        only = [each.path for each in changes if writes.name_of(folder, git.shown(each.path)) in (names or ())]
        return self.store.patch(folder, old, new, only) if only or not names else ""

    def where(self, folder: str) -> str:
        if row := self.worktrees.get(folder):
            return f", on the branch {row.branch}" + ("" if row.repo == "." else f" of {row.repo}")
        return "" if folder == "." else f", in {folder}"

    def prefix(self, folder: str, among: int) -> str:
        return "" if among == 1 or folder == "." else f"[{os.path.basename(folder)}] "
