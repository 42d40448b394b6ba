"""Read the patch that `git diff` prints: its files, their hunks, and each line with its numbers."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

_HEADER = "diff --git "
_HEADED = re.compile(r"^(@@ [^@\n]* @@) (.*)", re.MULTILINE)
_SURELY_WHOLE = 76  # bytes of a heading. Git also drops a space or half a character at its cut.
_HUNK = re.compile(r"@@ -([0-9]+)(?:,([0-9]+))? \+([0-9]+)(?:,([0-9]+))? @@ ?(.*)")


class Line(NamedTuple):
    old: int | None  # its number before the change, unless it was added
    new: int | None  # its number after the change, unless it was deleted
    text: str

    @property
    def sign(self) -> str:
        return "+" if self.old is None else "-" if self.new is None else " "


class Hunk(NamedTuple):
    heading: str  # the function or section that git takes it to be in
    lines: list[Line]


class FileDiff(NamedTuple):
    """One file's change. It has no hunks if it is binary or empty, or if only its name or its mode has changed."""

    path: str  # from the top of the repository
    old_path: str  # the same, unless it was renamed or copied
    status: str  # added, deleted, renamed, copied or modified
    is_binary: bool
    old_mode: str  # both are empty if the mode stays
    new_mode: str
    hunks: list[Hunk]

    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)

    @property
    def size(self) -> int:
        """How many lines are added or deleted."""
        return sum(line.sign != " " for line in self.lines())


def without_cut_headings(patch: str) -> str:
    """Git heads a hunk with 80 bytes of an earlier line, and a secret that is cut there cannot be redacted."""
    return _HEADED.sub(lambda hunk: hunk[1] if len(hunk[2].encode()) > _SURELY_WHOLE else hunk[0], patch)


def read_diff(patch: str) -> list[FileDiff]:
    """Each file of a patch, once. Raises ValueError if the text is not a whole patch, with git's `a/` and `b/`."""
    before, *parts = f"\n{without_cut_headings(patch)}".split(f"\n{_HEADER}")
    if before.strip() and not parts:
        raise ValueError(f"it has no line that begins with `{_HEADER.strip()}`")
    files: dict[str, FileDiff] = {}
    for file in map(_file, parts):
        if gone := files.get(file.path):  # git shows a file that became a link, or the reverse, as deleted and added
            both = {"is_binary": gone.is_binary or file.is_binary, "hunks": gone.hunks + file.hunks}
            file = FileDiff(**{**file._asdict(), **both, "status": "modified", "old_mode": gone.old_mode})
        files[file.path] = file
    return list(files.values())


def _file(part: str) -> FileDiff:
    head, *hunks = re.split("\n(?=@@ )", part)
    names, *rows = re.split("\r?\n", head.rstrip("\r"))

    def fact(*keys: str) -> str:
        return next((row[len(key) + 1 :] for row in rows for key in keys if row.startswith(f"{key} ")), "")

    if source := fact("rename from", "copy from"):
        old_path, path = _unquoted(source), _unquoted(fact("rename to", "copy to"))
        status = "renamed" if fact("rename from") else "copied"
    else:
        old_path = path = _same_name(names)
        status = "added" if fact("new file mode") else "deleted" if fact("deleted file mode") else "modified"
    modes = fact("old mode", "deleted file mode"), fact("new mode", "new file mode")
    is_binary = bool(fact("Binary files", "GIT binary"))
    return FileDiff(path, old_path, status, is_binary, *modes, [_hunk(path, hunk) for hunk in hunks])


def _same_name(names: str) -> str:
    """The name in `a/NAME b/NAME`. It may have spaces, so only the middle tells where it ends."""
    old, new = _unquoted(names[: len(names) // 2]), _unquoted(names[len(names) // 2 + 1 :])
    if not old.startswith("a/") or new != f"b/{old[2:]}":
        raise ValueError(f"`{_HEADER}{names}` does not name one file as a/NAME b/NAME")
    return old[2:]


def _unquoted(name: str) -> str:
    """Git puts an unusual name in quotes, with the escapes of C."""
    if not name.startswith('"'):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _hunk(path: str, text: str) -> Hunk:
    header, *rows = text.split("\n")
    if not (found := _HUNK.match(header)):
        raise ValueError(f"a hunk of {path} has no line numbers")
    old, olds, new, news = (int(number or 1) for number in found.groups()[:4])
    ends, lines = (old + olds, new + news), []
    for row in rows:
        if (old, new) != ends and not row.startswith("\\"):  # which says that a last line has no line end
            is_old, is_new = not row.startswith("+"), not row.startswith("-")
            lines.append(Line(old if is_old else None, new if is_new else None, row[1:]))
            old, new = old + is_old, new + is_new
    if (old, new) != ends:
        raise ValueError(f"a hunk of {path} does not have the lines that its header counts")
    return Hunk(found[5], lines)
