"""The scripts and checks of the workflow `review`, in the order in which it runs them."""

from __future__ import annotations

from pathlib import Path

from everyday import next_steps
from everyday.review import pages, panel, rulings, targets
from everyday.review.change import Change, excerpt
from maestroctl import api
from maestroctl.api import Json


def prepare(target: str, repository: str, max_lines: float, into: str) -> dict[str, Json]:
    """Fix what is reviewed, write its diff for the reviewers, and choose them."""
    change = Change(targets.resolve(targets.folder_of(repository), target))
    what = change.target.name
    if not change.files:
        return {"subject": {"nothing": change.why_empty()}, "reviewers": [], "pull": ""}
    if change.size > max_lines:
        largest = api.listed([f"{file.path} ({size:,})" for size, file in change.by_size()], 3)
        raise api.CheckFailed(
            f"{what} changes {change.size:,} lines, and the limit is {max_lines:,.0f}. The most are in {largest}. "
            "Review a smaller range, or raise the input `max_lines`"
        )
    api.write_file(f"{into}/change.txt", change.numbered())
    api.write_file(f"{into}/places.patch", change.places())
    return {
        "subject": change.subject(),
        "reviewers": panel.choose(change),
        "pull": change.target.pull.get("url", ""),
        "description": change.target.pull.get("prompt", ""),
    }


def gather(results: list[Json]) -> dict[str, Json]:
    """Number the findings of the reviewers that finished, for the second look."""
    return {"candidates": [{key: each[key] for key in each if key != "by"} for each in rulings.candidates(results)]}


def check_rulings(given: Json) -> dict[str, Json]:
    if faults := rulings.faults(given["rulings"], [each["id"] for each in given["candidates"]]):
        raise api.CheckFailed("each finding needs one ruling", faults)
    return {"ok": True}


def report(given: Json) -> dict[str, Json]:
    subject = given["subject"]
    if "nothing" in subject:
        return {"report": "", "summary": f"Nothing to review: {subject['nothing']}.", "blocking": False, "findings": []}
    if not subject["commit"] and api.difference(subject["folder"], subject["base"])[0] != subject["tree"]:
        subject["name"] += " as it was before its latest edits"
    ruled = given["rulings"] if given["second_look"] == "done" else None
    outcome = rulings.settle(given["results"], ruled)
    path = given["file"]
    api.write_file(path, api.redact(pages.report(subject, outcome)))
    return {
        "report": path,
        "summary": pages.gist(subject, outcome),
        "blocking": outcome.is_blocking,
        "findings": outcome.kept,
        "diff": excerpt(_numbered_beside(path), outcome.kept) if subject["is_pull"] else "",
        "next": next_steps.for_findings(path, subject, given["repository"]) if outcome.kept else "",
    }


def _numbered_beside(report: str) -> str:
    return Path(api.root(), report).with_name("change.txt").read_text("utf-8", "replace")
