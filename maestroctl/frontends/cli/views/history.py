"""`explain`, `log` and `verify`."""

from __future__ import annotations

from collections import Counter

from maestroctl.frontends.cli.terminal import paint
from maestroctl.frontends.cli.views.layout import (
    duration,
    line,
    origin,
    page,
    painted_status,
    run_title,
    table,
    titled,
    usage,
)
from maestroctl.frontends.cli.views.proof import way_of
from maestroctl.frontends.cli.views.summaries import verdict
from maestroctl.record import Json
from maestroctl.wording import counted

MAX_EXPLAINED = 20  # steps
_WIDTH = 600
_DECIDERS = {
    "person": "decided by a person",
    "autopilot": "assumed or deferred by autopilot",
    "agent": "settled by an agent",
}


def explain(run: Json) -> str:
    hidden = len(run["steps"]) - MAX_EXPLAINED
    return page(
        [
            [run_title(run), *([line(run["reason"], _WIDTH)] if run["reason"] else [])],
            *map(_explained, run["steps"][:MAX_EXPLAINED]),
            titled("Take note", [line(text, _WIDTH) for text in run["cautions"]]),
            [f"({hidden:,} more steps are waiting; --step explains any one)"] if hidden > 0 else [],
        ]
    )


def _explained(step: Json) -> list[str]:
    visits = f", visit {step['visits']}" if step["visits"] else ""
    cap = f" (`max_visits` is {step['max_visits']})" if step["visits"] and step["max_visits"] else ""
    reasons = [f"  {paint(reason['at'], 'dim')}  {line(reason['text'], _WIDTH)}" for reason in step["why"]]
    reasons += [f"  {line(text, _WIDTH)}" for text in step["votes"]]
    heading = f"{paint(step['step'], 'bold')}: {painted_status(step['status'])}{visits}{cap}"
    return [heading, *(reasons or ["  The run has not come to it."])]


def log(run: Json) -> str:
    events = run["events"]
    rows = table([_log_row(event) for event in events])
    body = []
    for row, event in zip(rows, events):
        body += [row, *(paint(f"      {line(text, _WIDTH)}", "dim") for text in event["then"])]
    totals = [counted(len(events), "event"), duration(run["seconds"]), usage(run["totals"])]
    summary = ", ".join(filter(None, totals)) + (" (as reported)" if run["totals"] else "")
    return page([[run_title(run)], body, [summary]])


def _log_row(event: Json) -> list[str]:
    took = "" if event["seconds"] is None else duration(event["seconds"])
    return [
        str(event["seq"]),
        event["at"],
        event["step"] or "",
        took,
        usage(event["telemetry"]),
        line(event["what"], 200) + (f" ({line(origin(event), 200)})" if event.get("via") else ""),
    ]


def verify(report: Json) -> str:
    sections = [[run_title(run), *(f"  {text}" for text in _evidence(run))] for run in report["runs"]]
    findings = [line(f"{f['slug'] or 'all runs'}: {f['message']} [{f['rule']}]", _WIDTH) for f in report["findings"]]
    summary = f"{verdict(report['ok'])}: {counted(len(report['runs']), 'run')}, {counted(len(findings), 'finding')}"
    return page([*sections, titled("Findings", findings), [summary]])


def _evidence(run: Json) -> list[str]:
    def name_of(row: Json) -> str:
        path = row["step"].replace(f"{run['item']}/", "", 1) if run["item"] else row["step"]
        return f"{path}.{row['option']}" if "option" in row else str(path)

    def steps(rows: list[Json]) -> str:
        counts = Counter(map(name_of, rows))
        return line(", ".join(f"{name} (x{count})" if count > 1 else name for name, count in counts.items()), _WIDTH)

    carried = [row for row in (*run["results"], *run["choices"]) if row.get("source") == "carried"]
    results, choices = ([row for row in run[key] if row.get("source") != "carried"] for key in ("results", "choices"))
    reported = [row for row in results if row["source"] == "reported"]
    kinds = {
        "in the item": [{"step": run["item"]}] if run["item"] else [],
        "carried over, not replayed": carried,
        "approved without a hash": [{"step": row["file"]} for row in run["unbound"]],
        "observed by the engine": [row for row in results if row["source"] == "observed"],
        "reported for scripts": [row for row in reported if row["kind"] not in ("agent", "signal")],
        "signalled, by anybody": [row for row in reported if row["kind"] == "signal"],
        "reported by agents": [row for row in results if row["kind"] == "agent"],
        "chosen by a person": [row for row in choices if row["by"] == "person"],
        "chosen by autopilot": [row for row in choices if row["by"] != "person"],
    }
    for who, title in _DECIDERS.items():
        kinds[title] = [{"step": row["id"]} for row in run["decisions"] if row["by"] == who]
    for code in (row for row in run["code"] if row["commit"]):
        name = line(code["commit"][:12] + ("" if code["repository"] == "." else f" in {code['repository']}"), _WIDTH)
        kinds[f"saw the code of {name}"] = [row for row in code["steps"] if row["tree"] == code["tree"]]
        kinds[f"saw other code than {name}"] = [row for row in code["steps"] if row["tree"] != code["tree"]]
    remarks = [(f"tests of {name_of(row)}", row["summary"]) for row in run["tests"]]
    remarks += [
        (name_of(gate), f"{vote['who'] or 'an unnamed person'}, {way_of(vote, run['signatures'])}")
        for gate in run["gates"]
        for vote in gate["votes"]
    ]
    remarks += [("take note", text) for text in run["cautions"]]
    rows = [[title, steps(rows)] for title, rows in kinds.items() if rows]
    return table(rows + [[line(title, 60), line(text, _WIDTH)] for title, text in remarks])
