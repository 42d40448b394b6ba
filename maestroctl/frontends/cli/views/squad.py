"""`squad init`, `squad show` and `squad status`."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.cli.views.layout import line, lines, page, run_title, table, titled
from maestroctl.frontends.cli.views.setup import changed_files, notes
from maestroctl.frontends.cli.views.status import question
from maestroctl.record import Json
from maestroctl.wording import counted


def init(reply: Json) -> str:
    installed, agents = reply["install"], reply["agents"]
    head = f"Wrote {reply['file']}" if reply["written"] else f"Kept your {reply['file']}"
    phases = [[phase, ", ".join(n for n in agents if agents[n] == phase)] for phase in dict.fromkeys(agents.values())]
    steps = [printable(reply["next"]), *["or in your agent: /maestro squad Add a wishlist"] * bool(installed["hosts"])]
    return page(
        [
            [f"{head}, for {', '.join(reply['tools']) or 'no host'}"],
            titled("Agents", table(phases)),
            titled("The quality gate runs", [line(command, 200) for command in reply["commands"]]),
            titled("Installed", list(map(printable, changed_files(installed["changes"], whole=False)))),
            titled("Kept with your edits", list(map(printable, installed["edited"]))),
            titled("Notes", notes(installed)),
            titled(f"Look {reply['file']} over, then give the squad an objective", steps),
        ]
    )


def workflow(reply: Json) -> str:
    return str(reply["workflow"]).rstrip("\n")


def status(run: Json) -> str:
    working = [f"{row['step']}, on {row['on']}" for row in run["waiting"] if not row.get("question")]
    ways = [printable(run["next"] or ""), *[f"or in your agent: /maestro {run['slug']}"] * (run["status"] != "failed")]
    return page(
        [
            [run_title(run), line(run["objective"], 200)],
            titled("Phases", table([[phase["name"], phase["status"], ""] for phase in run["phases"]], painted=1)),
            titled("Milestones", table([_milestone(each) for each in run["milestones"]], painted=1)),
            titled("Quality gate", [*(row for each in run["rounds"] for row in _round(each)), *_outcome(run)]),
            titled("Reports", run["reports"]),
            titled("Why it failed", lines(run["reason"] or "")),
            titled("Halted", lines("\n".join(run["halted"].values())) if run["halted"] else []),
            titled("Waiting", working),
            *(list(question(row)) for row in run["waiting"] if row.get("question")),
            titled("Next", ways if run["next"] else []),
            titled("Other unfinished runs", run["other_unfinished"]),
        ]
    )


def _milestone(milestone: Json) -> list[str]:
    after = f"after {', '.join(milestone['depends_on'])}" * bool(milestone["depends_on"])
    return [milestone["id"], milestone["status"], milestone["owner"], after, line(milestone["what"], 80)]


def _round(round_: Json) -> list[str]:
    failures = round_["failures"]
    sent = f", sent to {', '.join(round_['sent_to'])}" * bool(round_["sent_to"])
    head = f"round {round_['number']}: {counted(len(failures), 'failure') if failures else 'passed'}{sent}"
    return [head, *(f"  {line(failure, 110)}" for failure in failures)]


def _outcome(run: Json) -> list[str]:
    return [f"outcome: {run['outcome']}"] if run["outcome"] else []
