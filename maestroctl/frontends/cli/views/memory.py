"""Lessons and codebase maps."""

from __future__ import annotations

from maestroctl.frontends.cli.views.layout import MAX_LINES, line, page, table, titled
from maestroctl.record import Json
from maestroctl.wording import counted, first_few


def _faults(report: Json) -> list[str]:
    return titled("Malformed, and kept", [line(f"{row['file']}: {row['message']}", 400) for row in report["malformed"]])


def consolidated(report: Json) -> str:
    trusted = titled("Now trusted", [line(f"{row['domain']}: {row['key']}", 200) for row in report["trusted"]])
    written = titled("Written", [line(file, 200) for file in report["written"]])
    return page([trusted, written, _faults(report), [f"Folded in {counted(len(report['folded']), 'file')}."]])


def listed(report: Json) -> str:
    rows = [
        [line(row["domain"], 40), line(row["key"], 40), row["status"], _basis(row, report), line(row["text"], 400)]
        for row in report["lessons"]
    ]
    waiting = [f"{counted(len(report['incoming']), 'file')} to consolidate."] if report["incoming"] else []
    lessons = table([["DOMAIN", "KEY", "STATUS", "RUNS", "TEXT"], *rows]) if rows else ["No lessons."]
    return page([lessons, waiting, _faults(report)])


def _basis(lesson: Json, report: Json) -> str:
    return "authoritative" if lesson["authoritative"] else f"{len(lesson['runs'])} of {report['threshold']}"


def planned(report: Json) -> str:
    sections = []
    for repo in report["repos"]:
        why = f"; rescan in full, since {repo['reason']}" if repo["reason"] else ""
        changed = [f"  {line(file, 200)}" for file in first_few(repo["changed"], MAX_LINES)]
        sections.append([line(f"{repo['name']}: {repo['status']}{why}", 400), *changed])
    return page(sections)


def recorded(report: Json) -> str:
    return "\n".join(line(f"{repo['map']} reflects {repo['recorded'][:12]}", 400) for repo in report["repos"])
