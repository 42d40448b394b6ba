"""`trust`."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.cli.views.layout import MAX_LINES, page, titled
from maestroctl.record import Json
from maestroctl.wording import listed


def listing(reply: Json) -> str:
    sections = [[*described(code), f"  status: {code['status']}"] for code in reply["code"]]
    problems = titled("Problems", [printable(problem) for problem in reply["problems"]])
    command = titled("To trust these as they are now", [printable(reply["command"])] if reply["command"] else [])
    return page([*(sections or [["This project has no tool or MCP server to trust."]]), problems, command])


def described(code: Json) -> list[str]:
    """The lines that show what would run. No command is cut short, since its end runs too."""
    rows = [code["name"], *(f"  {command}" for command in code["runs"])]
    if code["files"]:
        rows.append(f"  files: {listed(code['files'], MAX_LINES)}")
    return [printable(row) for row in rows]
