"""`upgrade-run`."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import line, page, pairs, run_title, table, titled
from maestroctl.record import Json
from maestroctl.wording import counted

_WIDTH = 600


def account(run: Json) -> str:
    heading = [run_title(run), paint(printable(run["workflow"]), "dim")]
    ending = [printable(run["message"]), f"Next: {printable(run['next'])}"]
    if not run["classic"]:
        return page([heading, ending])
    backup = run["backup"]
    copies = f"{counted(len(backup['files']), 'file')} in {backup['folder']}/, and the ledger as {backup['ledger']}"
    return page(
        [
            heading,
            titled("Resumes at", [_place(row) for row in run["resumes"]]),
            titled("Why it failed", [line(run["reason"], _WIDTH)] if run["reason"] else []),
            titled("Carried over, on the classic ledger's word", _carried(run["carried"])),
            titled("Not carried over as it stood", [f"- {line(row['text'], _WIDTH)}." for row in run["caveats"]]),
            titled("Backup", [printable(copies)]),
            ending,
        ]
    )


def _place(row: Json) -> str:
    gate = f" at its `{row['gate']}` gate: {row['reason']}" if row["gate"] else ""
    return line(f"{row['step']}, on {row['on']}{gate}", _WIDTH)


def _carried(carried: Json) -> list[str]:
    rows = {
        "results": line(", ".join(carried["results"]), _WIDTH),
        "choices": line(", ".join(f"{row['step']}.{row['option']}" for row in carried["choices"]), _WIDTH),
        "inputs": pairs(carried["inputs"], 200),
        "notes": f"{carried['notes']:,}" if carried["notes"] else "",
    }
    return table([[name, text] for name, text in rows.items() if text])
