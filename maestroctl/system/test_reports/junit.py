"""Read JUnit XML, as a stream: what the tests printed can make it large."""

from __future__ import annotations

import re
from xml.parsers import expat

from maestroctl.system.test_reports import names
from maestroctl.system.test_reports.cases import ERROR, FAILED, PASSED, SKIPPED, Case, Report, unread

MAX_TAG_BYTES = 2**24
MAX_DEPTH = 100
_TRACE_CHARACTERS = 2**16
_STATUSES = {"failure": FAILED, "skipped": SKIPPED, "error": ERROR}  # a later one prevails: a todo may also fail
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}
_STAND_INS = {"", "initializationError", "classMethod", "executionError"}  # for a class that could not be set up


class _OtherXml(Exception):
    pass


def read(path: str, cwd: str, runner: str) -> Report | None:
    """The file's results. None if it is XML of another kind."""
    reader, parser = _Reader(cwd), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = reader.text, _refuse_declarations
    parser.buffer_text = True
    try:
        with open(path, "rb") as file:
            while chunk := file.read(2**20):
                parser.Parse(chunk)
                if file.tell() - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    return unread(runner)
        parser.Parse(b"", True)
    except _OtherXml:
        return None
    except (expat.ExpatError, ValueError, LookupError):
        return unread(runner)
    return Report((runner,), tuple(reader.cases), reader.is_whole)


def _refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: int) -> None:
    if has_declarations:
        raise ValueError("entities and default values can make a small file huge")


class _Reader:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.cases: list[Case] = []
        self.is_whole = True
        self.open: list[tuple[str, dict[str, str]]] = []
        self.marks: set[str] = set()  # the tags within the open test
        self.trace = ""  # of its failure

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open and tag not in ("testsuites", "testsuite"):
            raise _OtherXml
        if len(self.open) > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if tag == "testcase":
            self.marks, self.trace = set(), ""
        elif tag in _STATUSES and self.open[-1][0] == "testcase":
            self.marks.add(tag)
            self.is_whole &= attributes.get("message") != "collection failure"
        self.open.append((tag, attributes))

    def text(self, text: str) -> None:
        if self.open[-1][0] in ("error", "failure") and len(self.trace) < _TRACE_CHARACTERS:
            self.trace += text

    def end(self, tag: str) -> None:
        attributes = self.open.pop()[1]
        if tag == "testcase":
            self.cases.append(self._case(attributes))

    def _case(self, attributes: dict[str, str]) -> Case:
        group, title = attributes.get("classname", ""), re.sub(r"(?<=\w)\(\)$", "", attributes.get("name", ""))
        file = names.from_folder(self.cwd, attributes.get("file"))
        status = self._status(attributes, group, title)
        if status in (FAILED, ERROR) and (title in _STAND_INS or (title == group and " " not in title)):
            self.is_whole = False
            return Case(group, ERROR, file, names.split_class(group))
        if group in ("", "test", title):  # it says nothing, as in Node's reports and Jest's
            suites = [suite.get("name", "") for tag, suite in self.open if tag == "testsuite" and group != title]
            titles = (*filter(None, suites), title)
            return Case(" > ".join(titles), status, file, titles)
        if re.search(r"\s|\.[cm]?[jt]sx?$", group):
            return Case(f"{group} > {title}", status, file, (*group.split("/"), *title.split(" > ")))
        return Case(f"{group}.{title}", status, file, (*names.split_class(group), title))

    def _status(self, attributes: dict[str, str], group: str, title: str) -> str:
        unmarked = SKIPPED if _NOT_RUN & {attributes.get("status"), attributes.get("result")} else PASSED
        status = [unmarked, *(each for tag, each in _STATUSES.items() if tag in self.marks)][-1]
        method = re.split(r"[\[({]", title)[0]
        # Surefire calls every exception but an assertion's an error, and Gradle none. The stack says whose it was.
        if status == ERROR and f"{group}.{method}(" in self.trace:
            return FAILED
        is_method = attributes.get("name") == f"{method}()"
        is_elsewhere = (
            f"\tat {group}." in self.trace and method not in self.trace and len(self.trace) < _TRACE_CHARACTERS
        )
        return ERROR if status == FAILED and is_method and is_elsewhere else status
