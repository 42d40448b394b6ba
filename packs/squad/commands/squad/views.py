"""The text that `squad init` and `squad status` print for people."""

from __future__ import annotations

from collections import Counter

from maestroctl.api import Json, layout

from .spelling import result_of


def init(reply: Json) -> str:
    installed, agents = reply["install"], reply["agents"]
    head = f"Wrote {reply['file']}" if reply["written"] else f"Kept your {reply['file']}"
    phases = [[phase, ", ".join(n for n in agents if agents[n] == phase)] for phase in dict.fromkeys(agents.values())]
    steps = [layout.printable(reply["next"])]
    if installed["hosts"]:
        steps.append("or in your agent: /maestro squad Add a wishlist")
    return layout.page(
        [
            [f"{head}, for {', '.join(reply['tools']) or 'no host'}"],
            layout.titled("Agents", layout.table(phases)),
            layout.titled("The quality gate runs", [layout.line(command, 200) for command in reply["commands"]]),
            layout.titled("Installed", _changes(installed["changes"])),
            layout.titled("Kept with your edits", list(map(layout.printable, installed["edited"]))),
            layout.titled("Notes", [layout.printable(row) for note in installed["notes"] for row in _note(note)]),
            layout.titled(f"Look {reply['file']} over, then give the squad an objective", steps),
        ]
    )


def _changes(changes: list[Json]) -> list[str]:
    """Say where the files are, and how many."""
    counts = Counter((change["did"], "/".join(change["path"].split("/")[:2])) for change in changes)
    rows = (f"{did:<8} {f'{count} in {home}/' if count > 1 else home}" for (did, home), count in counts.items())
    return list(map(layout.printable, rows))


def _note(note: Json) -> list[str]:
    return [note["message"], f"  {note['cure']}"] if note["cure"] else [note["message"]]


def status(run: Json) -> str:
    working = [f"{row['step']}, on {row['on']}" for row in run["waiting"] if not row.get("question")]
    ways = [layout.printable(run["next"] or "")]
    if run["status"] != "failed":
        ways.append(f"or in your agent: /maestro {run['slug']}")
    return layout.page(
        [
            [layout.run_title(run), layout.line(run["objective"], 200)],
            layout.titled(
                "Phases", layout.table([[phase["name"], phase["status"], ""] for phase in run["phases"]], painted=1)
            ),
            layout.titled("Milestones", layout.table([_milestone(each) for each in run["milestones"]], painted=1)),
            layout.titled("Quality gate", [*(row for each in run["rounds"] for row in _round(each)), *_outcome(run)]),
            layout.titled("Reports", run["reports"]),
            layout.titled("Why it failed", layout.lines(run["reason"] or "")),
            layout.titled("Halted", layout.lines("\n".join(run["halted"].values())) if run["halted"] else []),
            layout.titled("Waiting", working),
            *(_question(row) for row in run["waiting"] if row.get("question")),
            layout.titled("Next", ways if run["next"] else []),
            layout.titled("Other unfinished runs", run["other_unfinished"]),
        ]
    )


def _question(row: Json) -> list[str]:
    why = f"  after {layout.line(row['why'], 120)}" if row.get("why") else ""
    rows = layout.titled(f"Waiting on a person at {row['step']}{why}", layout.lines(row["question"]))
    for option in row["options"]:
        rows += ["", f"  {layout.line(option['label'], 100)}", f"    {layout.printable(option['command'])}"]
    return rows


def _milestone(milestone: Json) -> list[str]:
    after = f"after {', '.join(milestone['depends_on'])}" if milestone["depends_on"] else ""
    return [milestone["id"], milestone["status"], milestone["owner"], after, layout.line(milestone["what"], 80)]


def _round(round_: Json) -> list[str]:
    failures = round_["failures"]
    sent = f", sent to {', '.join(round_['sent_to'])}" if round_["sent_to"] else ""
    head = f"round {round_['number']}: {result_of(len(failures))}{sent}"
    return [head, *(f"  {layout.line(failure, 110)}" for failure in failures)]


def _outcome(run: Json) -> list[str]:
    return [f"outcome: {run['outcome']}"] if run["outcome"] else []
