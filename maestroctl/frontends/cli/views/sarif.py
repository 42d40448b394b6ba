"""Findings as a SARIF 2.1.0 log, for code scanning."""

from __future__ import annotations

import os
import re
from urllib.parse import quote

from maestroctl import __version__
from maestroctl.core.workflow.lint import RULES
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json
from maestroctl.syntax import jsontext

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def log(report: Json, rules: dict[str, str] = RULES) -> str:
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
