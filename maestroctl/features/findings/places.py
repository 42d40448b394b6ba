"""What a finding is, and whether it names a real place in a diff."""

from __future__ import annotations

from typing import Iterable

from maestroctl.core.validation import schema_faults
from maestroctl.errors import did_you_mean
from maestroctl.record import Json
from maestroctl.syntax.diff import FileDiff
from maestroctl.wording import listed

SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["file", "severity", "text"],
        "properties": {
            "file": {"type": "string"},
            "line": {"type": ["integer", "null"]},
            "side": {"enum": ["new", "old", None]},
            "missing": {"type": ["boolean", "null"]},
            "severity": {"enum": ["blocking", "minor"]},
            "text": {"type": "string", "pattern": r"\S", "x-expected": "what is wrong, in words"},
        },
    },
}


def side_of(finding: Json, file: FileDiff) -> str:
    """Whether its line is numbered as in the `old` file or the `new` one."""
    return str(finding.get("side") or ("old" if file.status == "deleted" else "new"))


def finding_faults(findings: Json, diff: list[FileDiff]) -> list[str]:
    """A sentence for each finding that is malformed or lies outside the diff, with the places that it could name."""
    if malformed := schema_faults(SCHEMA, findings, "findings"):
        return malformed
    files = {file.path: file for file in diff}
    found = (_fault(finding, files) for finding in findings)
    return [f"findings[{index}]: {fault}" for index, fault in enumerate(found) if fault]


def _fault(finding: Json, files: dict[str, FileDiff]) -> str | None:
    path, line = finding["file"], finding.get("line")
    if finding.get("missing"):
        is_inside = path.strip() and not path.startswith("/") and ".." not in path.split("/")
        return None if is_inside else "`file` must be where the missing thing belongs, from the top of the repository"
    if not (file := files.get(path)):
        if moved := next((each for each in files.values() if each.old_path == path), None):
            return f"{path} is now {moved.path}, so give that as `file`"
        others = f". It has {listed(list(files), 10)}" if files else ", which is empty"
        return f"{path} is not in the diff{did_you_mean(path, files) or others}"
    if not file.hunks:
        return f"the diff shows no lines of {path}, so leave `line` out" if line else None
    side = side_of(finding, file)
    spans = _spans(file, side)
    if line is not None and any(first <= line <= last for first, last in spans):
        return None
    wrong = f"{path} needs a `line`" if line is None else f"line {line} of {path} is not in the diff"
    cure = f"Its {side} lines there are {_spelled(spans)}"
    if side == "new" and any(each.new is None for each in file.lines()):
        cure += f'. For a deleted line, add "side": "old" and give its old number, in {_spelled(_spans(file, "old"))}'
    return f"{wrong}. {cure}"


def _spans(file: FileDiff, side: str) -> list[tuple[int, int]]:
    """The first and the last line of each hunk, on one side."""
    numbered = ([number for line in hunk.lines if (number := getattr(line, side))] for hunk in file.hunks)
    return [(numbers[0], numbers[-1]) for numbers in numbered if numbers]


def _spelled(spans: Iterable[tuple[int, int]]) -> str:
    return listed([f"{first}-{last}" if first < last else str(first) for first, last in spans], 20) or "none"
