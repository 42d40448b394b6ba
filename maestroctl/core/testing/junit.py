"""A test report as JUnit XML, which CI services show."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from maestroctl.record import Json

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def document(report: dict[str, Json], needs_coverage: bool) -> bytes:
    """Whatever fails the command is a failed test case here, so the two never disagree."""
    suites: dict[str, list[tuple[str, str, list[str]]]] = {}  # each case's name, kind of fault, and lines
    for case in report["cases"]:
        suites.setdefault(case["file"], []).append((case["name"], "failure", failure_lines(case)))
    if report["errors"]:
        suites["files"] = [("the files are well formed", "error", report["errors"])]
    if needs_coverage:
        suites["coverage"] = [("every route and option is taken", "failure", untaken_lines(report))]
    root = Element("testsuites", name="maestroctl test")
    for file, cases in suites.items():
        suite = SubElement(root, "testsuite", name=_text(file))
        for name, kind, lines in cases:
            element = SubElement(suite, "testcase", name=_text(name), classname=_text(file))
            if lines:
                SubElement(element, kind, message=_text(lines[0])).text = _text("\n".join(lines))
    for holder in (root, *root):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error"}
        holder.attrib.update({key: str(len(list(holder.iter(tag)))) for key, tag in counted.items()})
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def failure_lines(case: dict[str, Json]) -> list[str]:
    lines = []
    for failure in case["failures"]:
        lines.append(f"{case['file']}:{failure['line']}:{failure['column']}: {failure['message']}")
        lines += [f"  {detail}" for detail in failure["details"]]
    return lines


def untaken_lines(report: dict[str, Json]) -> list[str]:
    return [f"{way['file']}:{way['line']}:{way['column']}: no case takes {way['what']}" for way in report["untaken"]]


def _text(text: str) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
