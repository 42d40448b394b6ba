"""What `validate` and `knowledge validate` found, as a SARIF 2.1.0 log or as the commands of GitHub Actions."""

from __future__ import annotations

import os
import re
from functools import partial
from typing import Callable
from urllib.parse import quote

from maestroctl import __version__
from maestroctl.core.workflow.lint import RULES
from maestroctl.features.knowledge import checks
from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.cli.views import summaries
from maestroctl.record import Json
from maestroctl.syntax import jsontext

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# A command starts only where a line does. In a property, `,` would start another one and `::` the message.
_IN_MESSAGE = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n"}
_IN_PROPERTY = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n:,"}


def sarif(report: Json, rules: dict[str, str] = RULES) -> str:
    described = [_rule(name, text) for name, text in rules.items()]
    run = {
        "tool": {"driver": {"name": "maestroctl", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, report["findings"])),
    }
    return jsontext.encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(name: str, text: str) -> dict[str, Json]:
    """GitHub wants all three texts."""
    return {"id": name, **dict.fromkeys(("shortDescription", "fullDescription", "help"), _message(text))}


def _result(finding: Json) -> dict[str, Json]:
    region = {"startLine": finding["line"], "startColumn": finding["column"]}
    return {
        "ruleId": finding["rule"],
        "level": finding["level"],
        "message": _message(finding["message"]),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(finding["file"]), "region": region}}],
    }


def _artifact(file: str) -> dict[str, str]:
    uri = quote(os.fsencode(file))
    return {"uri": f"file://{uri}"} if os.path.isabs(file) else {"uri": uri, "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}


def github(report: Json, summary: Callable[[Json], str] = summaries.validate) -> str:
    """The commands by which GitHub shows each finding beside its line."""
    return "\n".join([*map(_command, report["findings"]), summary(report)])


def _command(finding: Json) -> str:
    """The job's log shows only the message, so that repeats the position."""
    file, line, column = finding["file"], finding["line"], finding["column"]
    properties = f"file={file.translate(_IN_PROPERTY)},line={line},col={column},title={finding['rule']}"
    message = f"{file}:{line}:{column}: {finding['message']}".translate(_IN_MESSAGE)
    return printable(f"::{finding['level']} {properties}::{message}")


def graph_summary(report: Json) -> str:
    return summaries.validate(report, {"nodes": "node", "edges": "edge"})


graph_sarif = partial(sarif, rules=checks.RULES)
graph_github = partial(github, summary=graph_summary)
