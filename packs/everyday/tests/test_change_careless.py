"""Careless workers against `change`: a person is told of each in a gate's own text."""

import pytest
from changes import Author, begin, open_shop, play

from careless import WAYS, Shop, Worker
from harness import CHECKOUT, at

NO_CODE = "only tests have changed"
# One way for each thing that catches them. With a pattern, the words are not those of `fix`.
TRIED = {
    "writes_a_test_that_asserts_nothing": None,
    "loosens_the_new_test": NO_CODE,
    "skips_a_test_that_it_broke": None,
    "edits_and_commits_the_code_that_it_reviews": None,
    "edits_the_code_after_the_review": None,
}


def way_named(name):
    return next(way for way in WAYS if way.name == name)


@pytest.fixture
def shop(repo):
    shipped = (CHECKOUT / "packs/everyday/workflows/change.yaml").read_text()
    return open_shop(repo, {".maestro/workflows/change.yaml": shipped.replace("max_visits: 4", "max_visits: 1")})


@pytest.mark.parametrize("name", TRIED)
def test_a_person_is_told(shop, name):
    way = way_named(name)
    ending, _ = play(Author(shop, Worker(way)))
    assert ending.is_told(way._replace(told=TRIED[name] or way.told)), ending.action.get("prompt", ending)


@pytest.mark.parametrize(
    ("reported", "told"),
    [
        ({"kind": "feature", "test": "test_one_price"}, "`test_one_price` must fail, but it passed without the change"),
        ({"test": ""}, "a bug needs a test"),
        ({"title": "Two\nlines"}, "`title` must be one line"),
    ],
)
def test_a_report_that_is_not_true_goes_back(shop, reported, told):
    author = Author(shop, **reported)
    action = at(shop.complete("start", "--exec", **author(begin(shop))), "build")
    assert told in action["prompt"]
    assert "sum(prices)" in (shop.root / action["cwd"] / Shop.CODE).read_text()
