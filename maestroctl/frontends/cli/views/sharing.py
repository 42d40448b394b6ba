"""The verbs that bring code into a project: `pack`, and `trust` for its plugins and servers."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views import setup
from maestroctl.frontends.cli.views.layout import MAX_LINES, page, titled
from maestroctl.record import Json
from maestroctl.wording import listed

_SHORT_COMMIT = 12


def created(report: Json) -> str:
    head = printable(f"Wrote the pack {report['name']} in {report['folder']}")
    return page([[head, *(f"  {file}" for file in report["files"])], titled("Next", [*map(printable, report["next"])])])


def described(pack: Json) -> list[str]:
    """What a pack brings and would run. No command is cut short."""
    rows = [f"{_title(pack)}, from {_origin(pack)}", *([f"  {pack['description']}"] if pack["description"] else [])]
    if pack["previous"]:
        rows.append(f"  Was: {_origin(pack['previous'])}")
    lists = {"workflows": "Workflows", "skills": "Skills", "roles": "Roles", "programs": "Programs", "news": "Changed"}
    rows += [f"  {title}: {', '.join(pack[key])}" for key, title in lists.items() if pack[key]]
    rows.append("  It would run:" if pack["runs"] else "  It has no command or script.")
    for each in pack["runs"]:
        rows += [f"    {each['where']}", *(f"      {line}" for line in each["run"].split("\n"))]
    return [printable(row) for row in rows]


def changed(report: Json) -> str:
    sections = [section for pack in report["packs"] for section in _changed(pack, report["dry_run"])]
    if report["dry_run"]:
        last = ["Nothing was changed."]
    else:
        last = ["Commit these files."] if any(pack["changes"] for pack in report["packs"]) else []
    notes = [row for each in (*report["packs"], report) for row in setup.notes(each)]
    return page([*(sections or [["No pack has been added."]]), titled("Notes", notes), last])


def _changed(pack: Json, dry_run: bool) -> list[list[str]]:
    if "hash" not in pack:
        head = [f"{'Would remove' if dry_run else 'Removed'} {pack['name']}"]
    elif not pack["changes"]:
        head = [printable(f"{_title(pack)} is up to date, at {_origin(pack)}")]
    else:
        did = ("Would update", "Updated") if pack["previous"] else ("Would add", "Added")
        first, *rest = described(pack)
        head = [f"{did[0] if dry_run else did[1]} {first}", *rest]
    return [head, *setup.sections({**pack, "dry_run": dry_run, "notes": []})]


def listing(report: Json) -> str:
    sections = [_listed(pack) for pack in report["packs"]] or [["No pack has been added."]]
    kinds = {"own": "The project's own", "shipped": "With the engine"}
    return page([*sections, [printable(f"{title}: {', '.join(report[k])}") for k, title in kinds.items() if report[k]]])


def _listed(pack: Json) -> list[str]:
    if pack["error"]:
        status = paint(printable(pack["error"]), "red")
    else:
        status = paint("matches the lock", "green") if pack["matches"] else paint("differs from the lock", "yellow")
    rows = [*([_origin(pack)] if pack["source"] else []), *(f"changed: {path}" for path in pack["changed"])]
    return [f"{paint(printable(_title(pack)), 'bold')}: {status}", *(f"  {printable(row)}" for row in rows)]


def _title(pack: Json) -> str:
    return " ".join(filter(None, (pack["name"], pack["version"])))


def _origin(pack: Json) -> str:
    commit = f"commit {pack['commit'][:_SHORT_COMMIT]}" if pack["commit"] else "no commit"
    return f"{'@'.join(filter(None, (pack['source'], pack['ref'])))} ({commit})"


def trust(reply: Json) -> str:
    sections = [[*described_code(code), f"  status: {code['status']}"] for code in reply["code"]]
    problems = titled("Problems", [printable(problem) for problem in reply["problems"]])
    command = titled("To trust these as they are now", [printable(reply["command"])] if reply["command"] else [])
    return page([*(sections or [["This project has no tool or MCP server to trust."]]), problems, command])


def described_code(code: Json) -> list[str]:
    """The lines that show what would run. No command is cut short, since its end runs too."""
    rows = [code["name"], *(f"  {command}" for command in code["runs"])]
    if code["files"]:
        rows.append(f"  files: {listed(code['files'], MAX_LINES)}")
    return [printable(row) for row in rows]
