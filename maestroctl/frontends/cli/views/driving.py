"""How a driven run ended."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import duration, lines, page, painted_status, titled, usage
from maestroctl.frontends.cli.views.status import question
from maestroctl.record import Json
from maestroctl.syntax.values import as_text
from maestroctl.wording import counted


def ending(event: Json) -> str:
    spent = event["spent"]
    cost = ", ".join(filter(None, [counted(spent["steps"], "agent step"), duration(spent["seconds"]), usage(spent)]))
    outputs = (lines(f"{name}: {as_text(value)}") for name, value in event.get("outputs", {}).items())
    sections = [
        [f"{paint(event['slug'], 'bold')}: {painted_status(event['event'])} ({cost})"],
        titled("Outputs", [row for output in outputs for row in output]),
        titled("Why", lines(event.get("reason", ""))),
        *(list(question(row)) for row in event.get("waiting", [])),
    ]
    if "resume" in event:
        ways = [printable(event["resume"]), f"or in your agent: /maestro {event['slug']}"]
        sections.append(titled("To go on", ways))
    return page(sections)
