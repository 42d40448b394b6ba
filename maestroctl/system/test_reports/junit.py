"""Read JUnit XML, as a stream: what the tests printed can make it large."""

from __future__ import annotations

from xml.parsers import expat

from maestroctl.system.test_reports import names
from maestroctl.system.test_reports.cases import ERROR, FAILED, PASSED, SKIPPED, Case, Report, Unreadable

_STATUSES = {"failure": FAILED, "error": ERROR, "skipped": SKIPPED}


def read(path: str, cwd: str, runner: str = "junit") -> Report:
    reader, parser = _Reader(cwd), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.EntityDeclHandler = _refuse
    try:
        with open(path, "rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError) as fault:
        raise Unreadable from fault
    return Report((runner,), tuple(reader.cases), True)


def _refuse(*_: object) -> None:
    raise Unreadable


class _Reader:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.cases: list[Case] = []
        self.open: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open and tag not in ("testsuites", "testsuite"):
            raise Unreadable
        if tag == "testcase":
            group, name = attributes.get("classname", ""), attributes.get("name", "")
            file = names.from_folder(self.cwd, attributes.get("file"))
            self.cases.append(Case(f"{group}.{name}" if group else name, PASSED, file, (*group.split("."), name)))
        elif tag in _STATUSES and self.open[-1] == "testcase":
            self.cases[-1] = self.cases[-1]._replace(status=_STATUSES[tag])
        self.open.append(tag)

    def end(self, tag: str) -> None:
        self.open.pop()
