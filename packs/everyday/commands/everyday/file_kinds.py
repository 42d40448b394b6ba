"""What a file is, by its path from the top of its repository."""

from __future__ import annotations

import re

from maestroctl import api

CODE, SETTINGS, TESTS, DOCS, LOCKS = "code", "settings", "tests", "docs", "locks"
_DOCS = re.compile(
    r"\.(md|mdx|rst|adoc)$|(^|/)docs?/(?!(.*/)?(requirements|constraints|CMakeLists)).*\.(txt|png|jpg|gif|svg)$"
    r"|(^|/)(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS)(-[A-Z0-9-]+(\.[0-9]+)?)?(\.txt)?$"
)
_LOCKS = re.compile(r"(\.lock|\.lockfile|-lock\.json|-lock\.yaml|(^|/)(go\.sum|npm-shrinkwrap\.json))$")


def is_docs(path: str) -> bool:
    return bool(_DOCS.search(path))


def is_lock(path: str) -> bool:
    return bool(_LOCKS.search(path))


def kind_of(path: str) -> str:
    if api.holds_tests(path):
        return TESTS
    if api.is_test_setting(path):
        return SETTINGS
    return DOCS if is_docs(path) else LOCKS if is_lock(path) else CODE
