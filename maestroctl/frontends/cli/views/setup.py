"""`install`, `uninstall`, `doctor`, `detect-stack` and `commands`."""

from __future__ import annotations

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import line, page, titled
from maestroctl.frontends.cli.views.summaries import verdict
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.wording import counted

_FEW = 3  # more changes of one kind than this, in one folder, are counted and not listed
_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}
_STYLES.update(verified="green", unverified="yellow", mismatch="red")

_OF_RUNS = "Each run keeps its record in .maestro/runs/. Commit that too: it is the proof that `verify` reads."


def install(report: Json) -> str:
    parts = [*report["hosts"], *(f"pack {name}" for name in report["packs"])]
    stacks = report["stacks"]
    parts += [counted(len(stacks), "stack")] if len(stacks) > _FEW else [f"stack {name}" for name in stacks]
    parts += [name for name in ("hooks", "mcp", "ci") if report[name]]
    steps = [f"{host}: {step}" for host, step in report["next"].items()]
    commit = ["Commit these files, and your teammates have nothing to install.", _OF_RUNS] if report["changes"] else []
    head = [printable(_outcome(report)), *([printable(f"With: {', '.join(parts)}")] if parts else [])]
    if report["dry_run"]:
        return page([head, *sections(report), ["Nothing was changed."]])
    return page([head, *sections(report), [_validated(report["workflows"])], titled("Next", [*commit, *steps])])


def uninstall(report: Json) -> str:
    what = "part of Maestro" if report["version"] else "Maestro"
    if report["dry_run"]:
        head = f"Would remove {what} from {report['root']}"
        return page([[printable(head)], *sections(report), ["Nothing was changed."]])
    head = f"Removed {what} from {report['root']}" if report["changes"] else "There was nothing of that to remove"
    return page([[printable(head)], *sections(report), [] if report["version"] else ["Runs and memory are kept."]])


def doctor(report: Json) -> str:
    rows = []
    for finding in report["findings"]:
        message, *cure = _with_cure(finding["message"], finding["cure"])
        level = paint(f"{finding['level']:<8}", _STYLES[finding["level"]])
        rows += [f"{level} {finding['check']:<10} {message}", *(" " * 18 + row for row in cure)]
    levels = [finding["level"] for finding in report["findings"]]
    counts = ", ".join(counted(levels.count(level), level) for level in ("problem", "warning"))
    return page([rows, [f"{verdict(report['ok'])}: {counts}"]])


def routes(report: Json) -> str:
    rows = []
    for route in report["routes"]:
        asked = ", ".join(filter(None, [route["model"] or "any model", route["effort"]]))
        status = paint(f"{route['status']:<10}", _STYLES[route["status"]])
        rows.append(f"{status} {route['role']:<12} " + printable(f"{asked}: {route['detail']}"))
    versions = f"{report['host']} {report['host_version']}, Maestro {report['maestro_version']}"
    outcome = report["error"]["hint"] if "error" in report else versions
    return page([rows, [f"{paint(report['status'], _STYLES[report['status']])}: {printable(outcome)}"]])


def _outcome(report: Json) -> str:
    old, new, where = report["previous_version"], f"Maestro {report['version']}", f"in {report['root']}"
    if not report["changes"]:
        return f"{new} is up to date {where}"
    if old is None:
        over = ", over the classic install" if report["classic"] else ""
        return f"{'Would install' if report['dry_run'] else 'Installed'} {new} {where}{over}"
    was = f", from {old}" if old != report["version"] else ""
    return f"{'Would update' if report['dry_run'] else 'Updated'} {new} {where}{was}"


def notes(report: Json) -> list[str]:
    return [row for note in report["notes"] for row in _with_cure(note["message"], note["cure"])]


def sections(report: Json) -> list[list[str]]:
    backups = f"Backed up in {report['backup']}/" if report["backup"] else "Would back up"
    return [
        [f"  {printable(row)}" for row in changed_files(report["changes"], whole=report["dry_run"])],
        titled("Kept with your edits", list(map(printable, report["edited"]))),
        titled(backups, list(map(printable, report["backed_up"]))),
        titled("Notes", notes(report)),
    ]


def changed_files(changes: list[Json], whole: bool) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        groups.setdefault((change["did"], "/".join(change["path"].split("/")[:2])), []).append(change["path"])
    return [
        f"{did:<8} {row}"
        for (did, folder), paths in groups.items()
        for row in (paths if whole or len(paths) <= _FEW else [f"{len(paths)} in {folder}/"])
    ]


def _validated(counts: Json) -> str:
    errors, warnings = counted(counts["errors"], "error"), counted(counts["warnings"], "warning")
    return f"Validated {counted(counts['files'], 'workflow')}: {errors}, {warnings}."


def _with_cure(message: str, cure: str) -> list[str]:
    return [printable(message), f"  {printable(cure)}"] if cure else [printable(message)]


def detected(report: Json) -> str:
    if report["written"]:
        closing = f"Added what is marked + to {CONFIG_FILE}."
    elif any(repo["new"] for repo in report["repos"]):
        closing = f"With --write, what is marked + is added to {CONFIG_FILE}."
    else:
        closing = f"Nothing to add to {CONFIG_FILE}." if report["ok"] else ""
    return page([*map(_repository, report["repos"]), [closing] if closing else []])


def commands(report: Json) -> str:
    source = f"from {CONFIG_FILE}" if report["source"] == "config" else "detected"
    rows = [f"{name:<9}  {printable(command)}" for name, command in report["commands"].items()]
    title = line(f"{report['repo']}: {source if rows else 'no commands were found'}", 400)
    listing = titled(title, [*rows, *(line(note, 400) for note in report["notes"])]) or [title]
    return page([listing, [printable(row) for row in report.get("summary", "").splitlines()]])


def _repository(repo: Json) -> list[str]:
    proposed = {"stack": repo["stacks"][0]} if repo["stacks"] else {}
    proposed.update({f"commands.{kind}": command for kind, command in repo["commands"].items()})
    rows = []
    for key, value in proposed.items():
        rows.append(f"{'+' if key in repo['new'] else ' '} {key.rpartition('.')[2]:<9}  {printable(value)}")
        if key in repo["kept"]:
            rows.append(f"{'':13}{line('the config keeps ' + show(repo['kept'][key]), 400)}")
    rows += [line(f"Found no {kind} command. Set repos.{repo['name']}.commands.{kind}.", 400) for kind in repo["lacks"]]
    rows += [line(note, 400) for note in repo["notes"]]
    title = line(f"{repo['name']}: {', '.join(repo['stacks']) or 'no known stack'}", 400)
    return titled(title, rows) or [title]
