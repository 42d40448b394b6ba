"""Markdown and TOML that would take a quadratic scan many minutes, or a recursive one its whole stack."""

import pytest

from maestroctl.features.memory import pages
from maestroctl.syntax import markdown, toml

MANY = 400_000


@pytest.mark.parametrize(
    "text", ["<!--\n" * (MANY // 4), "`" * MANY + " `", "# a" + " " * MANY + "b"], ids=["comments", "ticks", "spaces"]
)
def test_markdown_is_scanned_once(text):
    assert markdown.sections(text + "\n## Last ##  ")[-1].heading[1:3] == ("Last", 2)


def test_a_page_of_lessons_is_scanned_once():
    page = "a" + " " * MANY + "b\n"
    assert pages.with_lessons(page, "api", {}) == page


def test_toml_may_not_nest_without_end():
    assert toml.load("a = " + "[" * 100 + "]" * 100)
    with pytest.raises(ValueError, match="line 1: expected at most 100 levels"):
        toml.load("a = " + "[" * MANY)
