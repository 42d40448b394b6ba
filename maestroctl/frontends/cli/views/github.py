"""Findings as the workflow commands of GitHub Actions, which it shows beside their lines."""

from __future__ import annotations

from typing import Callable

from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.cli.views import summaries
from maestroctl.record import Json

# A command starts only where a line does. In a property, `,` would start another one and `::` the message.
_IN_MESSAGE = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n"}
_IN_PROPERTY = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n:,"}


def commands(report: Json, summary: Callable[[Json], str] = summaries.validate) -> str:
    return "\n".join([*map(_command, report["findings"]), summary(report)])


def _command(finding: Json) -> str:
    """The job's log shows only the message, so that repeats the position."""
    file, line, column = finding["file"], finding["line"], finding["column"]
    properties = f"file={file.translate(_IN_PROPERTY)},line={line},col={column},title={finding['rule']}"
    message = f"{file}:{line}:{column}: {finding['message']}".translate(_IN_MESSAGE)
    return printable(f"::{finding['level']} {properties}::{message}")
