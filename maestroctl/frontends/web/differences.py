"""The diffs on a gate's page: the change that it asks about, and what is new since the person last looked."""

from __future__ import annotations

from functools import lru_cache
from hashlib import sha256
from itertools import islice
from typing import Iterator

from maestroctl.core.run.state import Attempt, Question
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax.diff import FileDiff, read_diff
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.session import Session, file_sections
from maestroctl.verbs.session.code_sections import CodeSections, Pairs, compared_by
from maestroctl.verbs.session.last_look import holds_settings

MAX_AT_ONCE = 20_000  # lines of one diff. The page asks for each further file as it comes near,
MAX_OF_A_FILE = 3000  # and for one that has more than this only if the person wants it.
MAX_ON_REQUEST = 50_000
MAX_WIDTH = 2000  # characters
_read = lru_cache(2)(read_diff)  # each file that the page asks for is found in the same long patch


class Differences:
    def __init__(self, session: Session, asked: Attempt | Question) -> None:
        self.session, self.asked, self.code, self.secrets = session, asked, CodeSections(session), Secrets()
        self.names = set(asked.strays) if isinstance(asked, Question) else set()

    def change(self) -> dict[str, Json] | None:
        """None if the question is not about code. A diff that cannot be had must not keep it from being asked."""
        try:
            return self._listed(pairs) if (pairs := self._asked_about()) else None
        except (Setup, OSError) as problem:
            return _unshown(problem)

    def since(self) -> dict[str, Json] | None:
        """`code` is a diff, and `papers` has one of each approved file. None if there is no earlier look to go by."""
        asked, store = self.asked, self.session.store
        if isinstance(asked, Question) and asked.kind != "changed":
            return None
        trees, seen = {} if isinstance(asked, Question) else asked.trees, self.session.last_look().get("files", {})
        disk = self.session.facts().files
        changes = file_sections.changes(store, {path: was for path, was in seen.items() if disk.differs(path, was)})
        papers, pairs = [self._paper(changed) for changed in changes], self._since_the_last_look()
        try:
            code = self._listed(pairs) if pairs or (trees and trees.keys() <= self.code.seen.keys()) else None
        except (Setup, OSError) as problem:
            code = _unshown(problem)
        return {"code": code, "papers": papers} if code or papers else None

    def lines_of(self, key: str, whole: bool) -> dict[str, Json] | None:
        for pairs in (self._asked_about(), self._since_the_last_look()):
            for own_key, folder, file in self._files(pairs):
                if own_key == key and not _is_hidden(file):
                    if whole:
                        patch = self.code.store.patch_with_every_line(folder, *pairs[folder], file[:2])
                        file = next(each for each in read_diff(patch) if each.path == file.path)
                    return self._lines(file)
        return None

    def _asked_about(self) -> Pairs:
        asked = self.asked
        return compared_by(asked) if isinstance(asked, Question) else self.code.from_the_base(asked.trees)

    def _since_the_last_look(self) -> Pairs:
        return {} if isinstance(self.asked, Question) else self.code.from_the_last_look(self.asked.trees)

    def _files(self, pairs: Pairs) -> Iterator[tuple[str, str, FileDiff]]:
        """Each with a key that names it between just these two trees, and its folder."""
        for folder, (old, new) in pairs.items():
            for file in _read(self.code.patch_of(folder, old, new, self.names)):
                yield sha256(ascii((folder, old, new, file.path)).encode()).hexdigest()[:16], folder, file

    def _listed(self, pairs: Pairs) -> dict[str, Json]:
        files, room = [], MAX_AT_ONCE
        among = len(pairs if isinstance(self.asked, Question) else self.asked.trees)
        for key, folder, file in self._files(pairs):
            row = {**_facts(file), "key": key, "prefix": self.code.prefix(folder, among), "version": pairs[folder][1]}
            row["secret"] = self.secrets.found_in("\n".join(line.text for line in file.lines() if line.sign == "+"))
            if _is_hidden(file):
                row.update(hunks=[], is_hidden=True)
            elif (length := sum(len(hunk.lines) for hunk in file.hunks)) <= min(room, MAX_OF_A_FILE):
                row.update(self._lines(file))
                room -= length
            else:
                row["is_long"] = length > MAX_OF_A_FILE
            files.append(row)
        return {"files": files, "where": [where[2:] for folder in pairs if (where := self.code.where(folder))]}

    def _paper(self, changed: file_sections.Changed) -> dict[str, Json]:
        is_compared = changed.lines and changed.lines[0].startswith("@@")
        file = read_diff("\n".join(["diff --git a/_ b/_", *(changed.lines if is_compared else ())]))[0]
        status = {"new": "added", "gone": "deleted"}.get(changed.how, "modified")
        why = "Its earlier text is not here." if changed.how == file_sections.LOST else "Its text cannot be compared."
        named = {"path": changed.file, "old_path": changed.file, "status": status, "prefix": ""}
        return {**_facts(file), **self._lines(file), **named, "why_empty": why}

    def _lines(self, file: FileDiff) -> dict[str, Json]:
        hunks, room = [], MAX_ON_REQUEST
        for hunk in file.hunks:
            if lines := [[old, new, self._text(text)] for old, new, text in islice(hunk.lines, room)]:
                hunks.append({"heading": hunk.heading, "lines": lines})
                room -= len(lines)
        return {"hunks": hunks, "left_out": sum(len(hunk.lines) for hunk in file.hunks) - (MAX_ON_REQUEST - room)}

    def _text(self, line: str) -> str:
        """It is redacted before it is cut, since half a secret could not be."""
        if len(line) <= MAX_WIDTH or len(line := self.secrets.redact(line)) <= MAX_WIDTH:
            return line
        return f"{line[:MAX_WIDTH]} … (and {len(line) - MAX_WIDTH:,} more characters)"


def _facts(file: FileDiff) -> dict[str, Json]:
    signs = [line.sign for line in file.lines()]
    facts = {key: value for key, value in file._asdict().items() if key != "hunks"}
    return {**facts, "added": signs.count("+"), "deleted": signs.count("-")}


def _is_hidden(file: FileDiff) -> bool:
    return holds_settings(file.path) or holds_settings(file.old_path)


def _unshown(problem: Exception) -> dict[str, Json]:
    return {"files": [], "where": [], "trouble": f"It cannot be shown: {getattr(problem, 'message', problem)}."}
