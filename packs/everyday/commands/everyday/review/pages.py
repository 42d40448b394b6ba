"""The report, and its gist. The report may be posted, so nothing that an agent or an author wrote may act in it."""

from __future__ import annotations

import re

from everyday.review.rulings import Outcome
from maestroctl import api
from maestroctl.api import Json

GIST_FINDINGS = 5
_ACTIVE = re.compile(
    r"(?P<code>(?<!`)`[^`]+`(?!`))"
    r"|(?P<link>(?:@|#(?=[0-9])|https?://|www\.)[^\s`]*[\w/])"  # GitHub would notify or link, even after a backslash
    r"|[\\`*<\[&~$]|(?<![^\W_])_|_(?![^\W_])"
)


def report(subject: Json, outcome: Outcome) -> str:
    findings = [
        f"{number}. **{each['severity'].capitalize()}**, {_finding(each)}"
        + "".join(f"\n    - Merged with it: {_finding(other)}" for other in each.get("duplicates", ()))
        for number, each in enumerate(outcome.kept, 1)
    ]
    dropped = [f"- {_finding(each)}\n    - Why: {_text(each['reason'])}" for each in outcome.dropped]
    unread = [f"- {_code(path)}: {why}" for path, why in subject["unread"].items()]
    if subject["left_out"]:
        unread.append(f"- {api.counted(subject['left_out'], 'file')} of Maestro's own")
    sections = {
        "Findings": findings,
        "Who looked": [*map(_reviewer, outcome.results), _second_look(outcome)],
        "Dropped at the second look": dropped,
        "Not read": unread,
    }
    parts = [f"# Review of {_text(subject['name'])}", f"**{_verdict(outcome)}**", _covered(subject)]
    parts += [f"## {title}\n\n" + "\n".join(rows) for title, rows in sections.items() if rows]
    return "\n\n".join(parts) + "\n"


def gist(subject: Json, outcome: Outcome) -> str:
    unread = f"; {len(subject['unread'])} not read" if subject["unread"] else ""
    at = f" at {subject['commit'][:12]}" if subject["commit"] and subject["commit"][:12] not in subject["name"] else ""
    rows = [f"{_verdict(outcome)} Reviewed {subject['name']}{at} ({subject['size']}{unread}). No tests were run."]
    for each in outcome.kept[:GIST_FINDINGS]:
        rows.append(api.layout.line(f"{each['severity']}: {_place(each)}: {each['text']}", 200))
    if (more := len(outcome.kept) - GIST_FINDINGS) > 0:
        rows.append(f"The report has {more} more.")
    return "\n".join(rows)


def _verdict(outcome: Outcome) -> str:
    blocking = sum(each["severity"] == "blocking" for each in outcome.kept)
    counts = f"{blocking} blocking, {len(outcome.kept) - blocking} minor, {len(outcome.dropped)} dropped."
    if outcome.gaps:
        return f"INCOMPLETE: {' and '.join(outcome.gaps)} did not finish. So far: {counts}"
    return f"Findings: {counts}" if outcome.kept or outcome.dropped else "No findings."


def _covered(subject: Json) -> str:
    code = f"the commit `{subject['commit']}`" if subject["commit"] else f"the uncommitted tree `{subject['tree']}`"
    base = f"from `{subject['base'][:12]}`" if subject["base"] else "in which every file is new"
    return f"It covers {code}, {base}: {subject['size']}. The reviewers are AI agents, and were told to run nothing."


def _reviewer(result: Json) -> str:
    item = result["item"]
    files = "all files" if item["files"] == "all" else api.counted(len(item["files"]), "file")
    if result["status"] == "done":
        end = api.counted(len(result["outputs"]["findings"]), "finding")
    else:
        end = f"**did not finish**: {_text(result.get('reason') or result['status'])}"
    return f"- {item['id']}, as `{item['role']}`, on {files}: {end}"


def _second_look(outcome: Outcome) -> str:
    if "the second look" in outcome.gaps:
        return "- The second look **did not finish**, so no finding is confirmed."
    if outcome.kept or outcome.dropped:
        return "- A second look ruled on each finding."
    return "- There was nothing for a second look."


def _finding(finding: Json) -> str:
    return f"{_code(_place(finding))} ({', '.join(finding['by'])}): {_text(finding['text'])}"


def _place(finding: Json) -> str:
    line = f":{finding['line']:.0f}" if "line" in finding else ""
    return f"{finding['file']}{line}{', before the change' if line and finding.get('side') == 'old' else ''}"


def _code(text: str) -> str:
    return api.markdown.code_span(api.layout.line(text, 1000))


def _text(text: str) -> str:
    """One line of Markdown that shows these words. Only their code spans keep a meaning."""

    def quieted(found: re.Match[str]) -> str:
        return found["code"] or (f"`{found[0]}`" if found["link"] else f"\\{found[0]}")

    return _ACTIVE.sub(quieted, api.layout.line(text, 1000)).replace("``", "` `")
